//! HTML, Markdown, JUnit, CSV and calendar output.

pub mod document;
pub mod site;
pub mod story;
