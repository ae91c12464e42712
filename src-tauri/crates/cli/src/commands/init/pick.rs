//! Which of the proposed drills `init` writes.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::str::FromStr;

#[derive(Clone)]
pub enum Pick {
    All,
    /// Counted from 1.
    These(BTreeSet<NonZeroUsize>),
}

impl Pick {
    pub fn riskiest() -> Self {
        Self::These([NonZeroUsize::MIN].into())
    }

    /// `None` if a number is past the last.
    pub fn among<'a, T>(&self, all: &'a [T]) -> Option<Vec<&'a T>> {
        match self {
            Self::All => Some(all.iter().collect()),
            Self::These(numbers) => numbers
                .iter()
                .map(|number| all.get(number.get() - 1))
                .collect(),
        }
    }
}

impl FromStr for Pick {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        let numbers: Result<_, _> = text
            .split(',')
            .map(|number| number.trim().parse())
            .collect();
        numbers
            .map(Self::These)
            .map_err(|_| "write `all`, or numbers from 1, like `2` or `1,3`")
    }
}
