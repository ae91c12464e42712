//! HTML, Markdown, JUnit, CSV and calendar output.

pub mod calendar;
pub mod ci;
mod compat;
pub mod csv;
pub mod document;
pub mod junit;
pub mod program;
pub mod site;
pub mod story;
mod templates;
