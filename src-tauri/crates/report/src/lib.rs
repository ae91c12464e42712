//! HTML, Markdown, JUnit, CSV and calendar output.
