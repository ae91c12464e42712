//! Turns events into signed batches.

use drillbook_core::clock::Timestamp;
use drillbook_core::entry::Event;
use drillbook_core::limits::BATCH_BYTES;
use serde_json::value::RawValue;

use super::line::write_line;
use super::{Batch, ByPart, ChainedEntry, Head, sha256};
use crate::history::Repeats;
use crate::key::Key;
use crate::parts::{Screen, split};
use crate::{Error, Result};

/// Reading one call means unpacking its batch, so batches stay small.
pub const BATCH_ENTRIES: usize = 512;
const BATCH_TARGET_BYTES: usize = 1024 * 1024;

/// An entry with all the work done that does not need its place in the chain.
pub struct Draft {
    pub at: Timestamp,
    pub event: Event,
    pub topic: String,
    pub bytes: usize,
    repeats: Option<Repeats>,
    skeleton: Box<RawValue>,
    /// Each with its digest.
    parts: [Option<(String, String)>; 5],
}

impl Draft {
    pub fn new(at: Timestamp, event: Event, screen: &mut Screen) -> Result<Self> {
        let split = split(&event, screen)
            .map_err(|cause| Error::Refused(format!("this cannot be recorded: {cause}")))?;
        let bytes = split
            .parts
            .iter()
            .flatten()
            .chain([&split.skeleton])
            .map(String::len)
            .sum();
        if bytes > BATCH_BYTES - 2 * BATCH_TARGET_BYTES {
            return Err(Error::Refused(format!(
                "an entry of {bytes} bytes is too large to record"
            )));
        }
        let with_digest = |part: String| {
            let digest = sha256(&part);
            (part, digest)
        };
        let parts = split.parts.map(|part| part.map(with_digest));
        Ok(Self {
            at,
            event,
            topic: split.topic,
            bytes,
            repeats: None,
            skeleton: RawValue::from_string(split.skeleton).expect("the splitter writes JSON"),
            parts,
        })
    }

    /// Says what its event has had taken out.
    pub fn repeating(self, repeats: Option<Repeats>) -> Self {
        Self { repeats, ..self }
    }
}

/// Seals as many of the drafts as fit in one batch, and moves `head` past them.
pub fn seal(head: &mut Head, key: &Key, drafts: &[Draft]) -> Batch {
    let mut batch = Batch {
        first: head.length,
        ..Batch::default()
    };
    let texts: usize = drafts
        .iter()
        .take(BATCH_ENTRIES)
        .map(|draft| draft.bytes)
        .sum();
    batch.lines.reserve(BATCH_TARGET_BYTES.min(2 * texts));
    for (index, draft) in drafts.iter().enumerate() {
        let is_first = head.length == 0;
        let chained = ChainedEntry {
            chain: &head.id,
            seq: head.length,
            subject: is_first.then_some(&head.subject),
            signer: is_first.then_some(&head.signer),
            at: draft.at,
            event: &draft.skeleton,
            digests: ByPart::from_fn(|part| Some(&*draft.parts[part as usize].as_ref()?.1)),
            repeats: draft.repeats.clone(),
        };
        batch.layers |= chained.layer() as u8;
        head.sealed |= chained.tags() == ("run", "sealed");
        let entry = serde_json::to_string(&chained).expect("an entry has only text keys");
        head.advance(&entry);
        head.last_at = draft.at.timestamp_micros();

        let is_last = index + 1 == drafts.len().min(BATCH_ENTRIES)
            || batch.lines.len() + draft.bytes >= BATCH_TARGET_BYTES;
        let signature = is_last.then(|| key.sign(&head.statement(batch.first)));
        let parts = ByPart::from_fn(|part| Some(&*draft.parts[part as usize].as_ref()?.0));
        write_line(
            &mut batch.lines,
            &entry,
            &head.hash,
            signature.as_deref(),
            parts,
        );
        if is_last {
            break;
        }
    }
    batch
}
