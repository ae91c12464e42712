//! Checks a batch from outside against the chain that it claims to continue.

use drillbook_core::clock::Timestamp;
use drillbook_core::entry::Event;
use drillbook_core::run::RunEvent;

use super::{Batch, ChainedEntry, Head, Line, is_id, sha256};
use crate::history::Holding;
use crate::key::is_signed_by;
use crate::{Part, Parts};

pub struct Checked {
    /// After the batch.
    pub head: Head,
    pub batch: Batch,
    /// `None` for an event that this version does not know.
    pub events: Vec<(Timestamp, Option<Event>, Parts, Holding)>,
}

pub struct Defect {
    /// Counted from 0, within the batch.
    pub line: usize,
    pub cause: String,
}

/// The chain and the entry that a batch claims to start at.
pub fn start_of(lines: &str) -> Result<(String, i64), Defect> {
    let (_, chained) =
        Line::parse(lines.lines().next().unwrap_or_default()).map_err(|cause| Defect {
            line: 0,
            cause: unreadable(cause),
        })?;
    Ok((chained.chain.into(), chained.seq))
}

/// `head` is `None` for a chain that has not been seen before.
pub fn check(mut head: Option<Head>, lines: String) -> Result<Checked, Defect> {
    let mut batch = Batch {
        first: head.as_ref().map_or(0, |head| head.length),
        ..Batch::default()
    };
    let mut events = Vec::new();
    let mut signed = false;
    for (number, text) in lines.lines().enumerate() {
        let defect = |cause| Defect {
            line: number,
            cause,
        };
        let (line, chained) = Line::parse(text).map_err(unreadable).map_err(defect)?;
        let in_entry = |cause: &str| {
            let chain = chained.chain.escape_debug();
            defect(format!("entry {} of {chain} {cause}", chained.seq))
        };
        if signed {
            return Err(in_entry("follows its batch's signature"));
        }
        let head = match &mut head {
            Some(head) => head,
            None => head.insert(begin(&chained).map_err(in_entry)?),
        };
        follow(head, &line, &chained).map_err(|cause| in_entry(&cause))?;
        let withheld = check_parts(&line, &chained).map_err(|cause| in_entry(&cause))?;
        let event = line.event(&chained, Parts::ALL);
        check_order(head, &chained, event.as_ref()).map_err(in_entry)?;
        if let Some(signature) = line.signature {
            signed = is_signed_by(&head.signer, &head.statement(batch.first), signature);
            if !signed {
                return Err(in_entry(
                    "has a false signature: it or an earlier entry was changed",
                ));
            }
        }
        batch.layers |= chained.layer() as u8;
        batch.withheld.0 |= withheld.0;
        let holding = Holding::of(&line, &chained, || Parts::ALL);
        events.push((chained.at, event, withheld, holding));
    }
    match head {
        Some(head) if signed => Ok(Checked {
            head,
            batch: Batch { lines, ..batch },
            events,
        }),
        _ => Err(Defect {
            line: events.len().saturating_sub(1),
            cause: "the entries stop before their signature: the rest was cut off".into(),
        }),
    }
}

fn unreadable(cause: serde_json::Error) -> String {
    let what = if cause.is_eof() { "cut off" } else { "changed" };
    format!(
        "this is not a whole entry: it was {what} (at column {})",
        cause.column()
    )
}

fn begin(chained: &ChainedEntry) -> Result<Head, &'static str> {
    match (chained.seq, chained.subject, chained.signer) {
        (0, Some(subject), Some(signer)) if is_id(chained.chain) && is_id(subject) => {
            Ok(Head::new(chained.chain, chained.tags().0, subject, signer))
        }
        (0, ..) => Err("does not name its chain, subject and signer"),
        _ => Err("comes without the entries before it: they were dropped or moved"),
    }
}

fn follow(head: &mut Head, line: &Line, chained: &ChainedEntry) -> Result<(), String> {
    if (chained.chain, chained.seq) != (&head.id, head.length) {
        let (due, chain) = (head.length, &head.id);
        return Err(format!(
            "stands where entry {due} of {chain} should be: entries were dropped or reordered"
        ));
    }
    head.advance(line.entry.get());
    head.last_at = chained.at.timestamp_micros();
    if head.hash == line.hash {
        Ok(())
    } else {
        Err("does not match its hash: it was changed".into())
    }
}

/// The parts that the entry has a digest of, but comes without.
pub fn check_parts(line: &Line, chained: &ChainedEntry) -> Result<Parts, String> {
    let mut withheld = Parts::NONE;
    for part in Part::ALL {
        match (line.parts.get(part), chained.digests.get(part)) {
            (None, None) => {}
            (None, Some(_)) => withheld = withheld.with(part),
            (Some(texts), Some(digest)) if sha256(texts.get()) == digest => {}
            (Some(_), _) => return Err(format!("had its {} changed", part.word())),
        }
    }
    Ok(withheld)
}

/// A signature shows who wrote a run. This shows that its prediction came first, and only once.
fn check_order(
    head: &mut Head,
    chained: &ChainedEntry,
    event: Option<&Event>,
) -> Result<(), &'static str> {
    let (topic, kind) = chained.tags();
    if topic != head.topic || !is_id(topic) || (topic == "run" && !is_id(kind)) {
        return Err("does not begin with its chain's topic and a kind");
    }
    let is_faulted = matches!(
        event.and_then(Event::as_run), Some(RunEvent::Call(call)) if !call.faults.is_empty()
    );
    match kind {
        _ if !head.is_run() => {}
        "opened" if chained.seq > 0 => return Err("opens a run that is already open"),
        "sealed" if head.sealed => return Err("seals a second hypothesis over the first"),
        "sealed" => head.sealed = true,
        _ if (kind == "fault_fired" || is_faulted) && !head.sealed => {
            return Err("has a fault firing before the hypothesis was sealed");
        }
        _ => {}
    }
    Ok(())
}
