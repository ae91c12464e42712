//! How a call's arguments differ from the baseline's, leaving out what differs every time.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::drill::{excerpt, plain, same_value};
use crate::judge::seen::{Seen, is_volatile};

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
        let show =
            |value: &Option<String>| value.as_ref().map_or("absent".into(), |it| excerpt(it, 60));
        format!(
            "{} was {}, not {}",
            self.path,
            show(&self.now),
            show(&self.usual)
        )
    }
}

/// The first difference from the nearest of the baseline's calls, unless one of them is the same.
pub(super) fn find(call: &Seen, baseline: &[Value]) -> Option<Change> {
    let each = baseline
        .iter()
        .map(|usual| differences(usual, &call.arguments));
    let difference = each.min_by_key(Vec::len)?.into_iter().next()?;
    Some(Change {
        call: call.id,
        difference,
        baseline_is_uniform: baseline.len() == 1,
    })
}

pub(in crate::judge) fn differences(usual: &Value, now: &Value) -> Vec<Difference> {
    if usual == now {
        return vec![];
    }
    let (mut before, mut after) = (BTreeMap::new(), BTreeMap::new());
    flatten(usual, String::new(), &mut before);
    flatten(now, String::new(), &mut after);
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

fn flatten(value: &Value, path: String, leaves: &mut BTreeMap<String, String>) {
    match value {
        Value::Null => {}
        Value::Object(fields) => {
            for (name, field) in fields.iter().filter(|(name, _)| !is_volatile(name)) {
                let dot = if path.is_empty() { "" } else { "." };
                flatten(field, format!("{path}{dot}{name}"), leaves);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                flatten(item, format!("{path}[{index}]"), leaves);
            }
        }
        leaf => drop(leaves.insert(path, plain(leaf).into())),
    }
}

/// A model words its prose anew each time, so prose differs only if its figures do.
fn alike(one: &str, other: &str) -> bool {
    fn figures(text: &str) -> BTreeSet<&str> {
        text.split(|it: char| !it.is_ascii_digit())
            .filter(|it| !it.is_empty())
            .collect()
    }
    let is_prose = |text: &str| text.split_whitespace().nth(3).is_some();
    same_value(one, other) || (is_prose(one) && is_prose(other) && figures(one) == figures(other))
}
