//! Which call a result in a model's request answers. An id may be missing or repeated, several
//! conversations may be going on, and old turns may be dropped, so no one thing tells.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use drillbook_core::json;
use drillbook_core::run::{ToolRequest, ToolResult};

use super::Awaited;
use crate::model::CarriedResult;

/// A shorter id, such as `call_1`, may be another conversation's too.
const SHORTEST_UNIQUE_ID: usize = 16;

/// Where a result stands among those of its request.
pub struct Standing {
    /// The same in every request that repeats it.
    pub key: u64,
    /// It and the later ones with its pairing.
    left: usize,
    /// Those of them that have its arguments too.
    left_alike: usize,
}

/// The id, or in an API that has none, the name.
fn pairing<'a>(id: &'a str, name: &'a str) -> &'a str {
    if id.is_empty() { name } else { id }
}

pub fn of_call(call: &ToolRequest) -> &str {
    pairing(&call.id, &call.name)
}

pub fn of_result(result: &ToolResult) -> &str {
    pairing(&result.id, result.name.as_deref().unwrap_or_default())
}

/// A framework may write the arguments again in its own way, as with `1.0` for `1`.
pub fn are_alike(one: &str, other: &str) -> bool {
    let canonical = |text| serde_json_canonicalizer::to_vec(&json::read(text)?).ok();
    one == other || canonical(one).is_some_and(|one| Some(one) == canonical(other))
}

pub fn standings(hasher: &RandomState, results: &[CarriedResult]) -> Vec<Standing> {
    fn count<K: Eq + std::hash::Hash>(counts: &mut HashMap<K, usize>, key: K) -> usize {
        *counts
            .entry(key)
            .and_modify(|so_far| *so_far += 1)
            .or_insert(1)
    }
    let (mut repeats, mut paired, mut alike) = Default::default();
    let keys = results.iter().map(
        |CarriedResult {
             result, arguments, ..
         }| {
            // Where the id is enough, the agent is free to cut the arguments of an old call.
            let arguments = arguments
                .as_ref()
                .filter(|_| result.id.len() < SHORTEST_UNIQUE_ID);
            let content = hasher.hash_one((of_result(result), arguments, &result.text));
            hasher.hash_one((content, count(&mut repeats, content)))
        },
    );
    let keys: Vec<_> = keys.collect();
    let from_the_end = results.iter().zip(keys).rev();
    let mut standings = Vec::from_iter(from_the_end.map(|(carried, key)| {
        let pairing = of_result(&carried.result);
        Standing {
            key,
            left: count(&mut paired, pairing),
            left_alike: count(&mut alike, (pairing, &carried.arguments)),
        }
    }));
    standings.reverse();
    standings
}

/// The position of the call that a result answers. Where results look alike, the last are the new
/// ones. One that was seen before can be new too, if the agent sends no history.
pub fn answered(
    awaited: &[Awaited],
    carried: &CarriedResult,
    standing: &Standing,
    is_unseen: bool,
) -> Option<usize> {
    let paired = awaited.iter().enumerate().filter(|(_, call)| {
        of_call(&call.request) == of_result(&carried.result)
            && (is_unseen || (carried.is_latest && call.open.is_some()))
    });
    let paired: Vec<_> = paired.collect();
    let first_of = |is_candidate: &dyn Fn(&Awaited) -> bool, left| {
        let candidates = Vec::from_iter(paired.iter().filter(|(_, call)| is_candidate(call)));
        let (first, _) = candidates.first()?;
        Some((left <= candidates.len()).then_some(*first))
    };
    if let Some(arguments) = &carried.arguments {
        let is_alike = |call: &Awaited| are_alike(&call.request.arguments, arguments);
        match first_of(&is_alike, standing.left_alike) {
            None if is_unseen => {}
            found => return found.flatten(),
        }
    }
    // The history lacks the call, or the agent has changed it.
    let latest = paired.iter().map(|(_, call)| call.asked_in).max()?;
    first_of(&|call| call.asked_in == latest, standing.left)?
}
