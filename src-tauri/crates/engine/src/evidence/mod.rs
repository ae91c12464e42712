//! Answers that people give to the expectations that traffic alone cannot decide.

pub mod observers;
