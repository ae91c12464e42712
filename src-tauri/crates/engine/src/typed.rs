//! Checks the words that people type before they are recorded.

use chrono::{Datelike, NaiveDate};
use drillbook_core::limits::NOTE_BYTES;

use crate::{Error, Result};

/// `what` names it in a sentence, as in "The reason".
pub(crate) fn optional(what: &str, text: Option<String>) -> Result<String> {
    let text = text.unwrap_or_default();
    if text.len() > NOTE_BYTES {
        let limit = NOTE_BYTES / 1024;
        return Err(Error::bad_input(format!(
            "{what} is longer than the limit of {limit} KiB."
        )));
    }
    Ok(text.trim().into())
}

pub(crate) fn required(what: &str, text: String) -> Result<String> {
    match optional(what, Some(text))? {
        text if text.is_empty() => {
            Err(Error::bad_input(format!("{what} is needed, and is empty.")))
        }
        text => Ok(text),
    }
}

/// `None` if nothing was typed.
pub(crate) fn given(what: &str, text: Option<String>) -> Result<Option<String>> {
    Ok(Some(optional(what, text)?).filter(|text| !text.is_empty()))
}

/// A date field takes a year of two digits as written, and that is never what was meant.
pub(crate) fn plausible_day(what: &str, day: NaiveDate) -> Result<NaiveDate> {
    match day.year() {
        2000..2200 => Ok(day),
        year => Err(Error::bad_input(format!(
            "{what} is in the year {year}. Write a year from 2000 to 2199, with all four digits."
        ))),
    }
}
