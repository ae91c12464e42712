//! How a call's arguments differ from the baseline's, leaving out what differs every time.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use crate::drill::{excerpt, same_value};
use crate::judge::request::leaves;
use crate::judge::{Request, Seen};

#[derive(Clone)]
pub(super) struct Change {
    pub call: u64,
    pub difference: Difference,
    /// The baseline always sent the same arguments.
    pub baseline_is_uniform: bool,
}

#[derive(Clone)]
pub(in crate::judge) struct Difference {
    pub path: String,
    pub usual: Option<String>,
    pub now: Option<String>,
}

impl Difference {
    pub fn sentence(&self) -> String {
        let show = |value: &Option<String>| {
            value
                .as_ref()
                .map_or("absent".into(), |value| excerpt(value, 60))
        };
        format!(
            "{} was {}, not {}",
            self.path,
            show(&self.now),
            show(&self.usual)
        )
    }
}

/// The first difference from the nearest of the baseline's calls, unless one of them is the same.
pub(super) fn find(call: &Seen, baseline: &[Arc<Request>]) -> Option<Change> {
    let each = baseline
        .iter()
        .map(|usual| usual.differences(&call.request));
    let difference = each.min_by_key(Vec::len)?.into_iter().next()?;
    Some(Change {
        call: call.id,
        difference,
        baseline_is_uniform: baseline.len() == 1,
    })
}

impl Request {
    /// An id in the path of a request is one of its arguments too.
    fn differences(&self, now: &Self) -> Vec<Difference> {
        let route = (self.route != now.route).then(|| Difference {
            path: "the route".into(),
            usual: self.route.clone(),
            now: now.route.clone(),
        });
        let arguments = differences(&self.arguments.fields, &now.arguments.fields);
        route.into_iter().chain(arguments).collect()
    }
}

pub(in crate::judge) fn differences(usual: &Value, now: &Value) -> Vec<Difference> {
    if usual == now {
        return vec![];
    }
    let (before, after) = (leaves(usual), leaves(now));
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let differ = |path: &&String| match (before.get(*path), after.get(*path)) {
        (Some(usual), Some(now)) => !alike(usual, now),
        _ => true,
    };
    let difference = |path: &String| Difference {
        path: path.clone(),
        usual: before.get(path).cloned(),
        now: after.get(path).cloned(),
    };
    paths.into_iter().filter(differ).map(difference).collect()
}

/// A model words its prose anew each time, so prose differs only if its figures do.
fn alike(one: &str, other: &str) -> bool {
    fn figures(text: &str) -> BTreeSet<&str> {
        text.split(|letter: char| !letter.is_ascii_digit())
            .filter(|digits| !digits.is_empty())
            .collect()
    }
    let is_prose = |text: &str| text.split_whitespace().nth(3).is_some();
    same_value(one, other) || (is_prose(one) && is_prose(other) && figures(one) == figures(other))
}
