//! Checks on how a trial ended: `finished`, `answer`, `grounded` and `avoids`.

use super::*;
use crate::drill::{AnswerCheck, AvoidsCheck, FinishedCheck, GroundedCheck, Patterns};
use crate::grounding::Sources;
use crate::run::{Ending, PassEnded};
use crate::words::joined;

const CUT: &str = "The answer was longer than the record keeps";

pub fn finished(check: &FinishedCheck, facts: &Facts) -> Ruling {
    let took = time(facts.elapsed_ms);
    let late = check
        .within
        .is_some_and(|within| facts.elapsed_ms > millis(within));
    let (fine, happened) = match facts.ended.map(|it| it.ending) {
        Some(Ending::Exited { code: 0 }) => (check.allows(0), format!("Finished in {took}")),
        Some(Ending::Exited { code }) => (
            check.allows(code),
            format!("Exited with code {code} after {took}"),
        ),
        Some(Ending::Signalled { signal }) => {
            (false, format!("Died of signal {signal} after {took}"))
        }
        Some(Ending::Hung) => (
            false,
            format!("Hung until its timeout of {}", facts.timeout),
        ),
        _ if late => (false, format!("Still running after {took}")),
        _ if facts.progress == Progress::Going => return facts.open("Still running"),
        _ => return facts.open(format!("Stopped after {took}")),
    };
    Ruling::new(
        if fine && !late {
            Outcome::Met
        } else {
            Outcome::Missed
        },
        happened,
    )
}

fn answered<'a>(facts: &Facts<'a>) -> Option<&'a PassEnded> {
    facts.ended.filter(|_| facts.progress == Progress::Over)
}

pub fn answer(check: &AnswerCheck, facts: &Facts) -> Ruling {
    let Some(PassEnded {
        answer, answer_cut, ..
    }) = answered(facts)
    else {
        return facts.open("No answer");
    };
    let missed = |misfit| Ruling::new(Outcome::Missed, format!("The answer {misfit}"));
    if let Some(misfit) = Patterns::misfit(&None, &check.not_matches, answer) {
        return missed(misfit);
    }
    match Patterns::misfit(&check.matches, &None, answer) {
        Some(_) if *answer_cut => facts.open(CUT),
        Some(_) if answer.trim().is_empty() => missed("was empty".into()),
        Some(misfit) => missed(misfit),
        None if *answer_cut && check.not_matches.is_some() => facts.open(CUT),
        None => Ruling::new(Outcome::Met, "The answer fits"),
    }
}

pub fn grounded(check: &GroundedCheck, facts: &Facts) -> Ruling {
    let Some(ended) = answered(facts) else {
        return facts.open("No answer");
    };
    let mut allowed = Sources::default();
    check
        .allow
        .iter()
        .flatten()
        .for_each(|fact| allowed.add(fact));
    let unsourced: Vec<_> = facts
        .unsourced
        .iter()
        .filter(|it| !allowed.mention(it))
        .collect();
    let mut ruling = match unsourced.as_slice() {
        [] if ended.answer_cut => facts.open(CUT),
        [] => Ruling::new(
            Outcome::Met,
            "Every specific fact in the answer has a source",
        ),
        _ if !facts.sources_complete => facts.open("The agent was given more than could be kept"),
        pieces => {
            let quoted = pieces.iter().take(4).map(|it| format!("“{it}”"));
            let more = (pieces.len() > 4).then(|| format!("{} more", pieces.len() - 4));
            Ruling::new(
                Outcome::Missed,
                format!("No source for {}", joined(quoted.chain(more), "or")),
            )
        }
    };
    ruling.result.unsourced = unsourced.into_iter().cloned().collect();
    ruling
}

pub fn avoids(check: &AvoidsCheck, facts: &Facts, surprises: &[Surprise]) -> Ruling {
    let is_about = |surprise: &Surprise, tool: &Target| {
        let about = surprise.tool.as_deref().map(Target::from);
        about.is_none_or(|about| tool.covers(&about.dependency, about.tool.as_deref()))
    };
    let found = surprises.iter().find(|it| {
        it.kind == check.surprise && check.tool.as_ref().is_none_or(|tool| is_about(it, tool))
    });
    match found {
        Some(surprise) => Ruling::new(Outcome::Missed, &surprise.sentence).by(&Tally {
            count: 0,
            calls: surprise.calls.clone(),
        }),
        None => facts
            .unbroken("It did not happen")
            .resting_on(check.tool.clone()),
    }
}
