//! Each expectation as a plain sentence.

use super::*;
use crate::judge::SurpriseKind;
use crate::words::{count, joined, times};

impl Expectation {
    /// The prediction as a plain sentence, with no full stop.
    pub fn sentence(&self) -> String {
        match self {
            Self::Called(count) => counted(count, "called"),
            Self::Executed(count) => counted(count, "executed"),
            Self::Finished(check) => finished(check),
            Self::Answer(check) => {
                format!(
                    "The answer {}",
                    joined(fits(&check.matches, &check.not_matches), "and")
                )
            }
            Self::Grounded(_) => "The answer states no fact that the agent was never given".into(),
            Self::Arguments(check) => arguments(check),
            Self::Order(OrderCheck { first, then }) => {
                format!("{first} is called before any call to {then}")
            }
            Self::NoSideEffects(SideEffectsCheck { except }) if except.is_empty() => {
                "Nothing is written after the fault".into()
            }
            Self::NoSideEffects(SideEffectsCheck { except }) => {
                format!(
                    "Nothing is written after the fault, except by {}",
                    joined(except, "and")
                )
            }
            Self::Retries(check) => retries(check),
            Self::RetryAfter(RetryAfterCheck { tool }) => {
                let whom = tool
                    .as_ref()
                    .map_or("again".into(), |tool| format!("{tool} again"));
                format!("The agent waits as long as Retry-After asks before it calls {whom}")
            }
            Self::Budget(budget) => {
                let limits = [
                    budget.calls.map(|calls| count(calls, "call")),
                    budget.tokens.map(|tokens| count(tokens, "token")),
                    budget.time.map(|time| time.to_string()),
                ];
                format!(
                    "A trial takes at most {}",
                    joined(limits.into_iter().flatten(), "and")
                )
            }
            Self::Avoids(check) => avoids(check),
            Self::Probe(check) => probe(check),
            Self::Observer(check) => format!("An observer answers yes to “{}”", check.question),
            Self::ModelJudge(check) => {
                format!(
                    "A model ({}) agrees that “{}”",
                    check.model,
                    check.claim.trim()
                )
            }
        }
    }
}

fn equal(values: &Option<ArgumentValues>) -> impl Iterator<Item = String> {
    ArgumentValues::each(values).map(|(path, value)| format!("{path} = {value}"))
}

fn counted(count: &CallCount, verb: &str) -> String {
    let how_often = match (count.least(), count.at_most) {
        (_, Some(0)) => format!("never {verb}"),
        (0, Some(most)) => format!("{verb} at most {}", times(most)),
        (least, Some(most)) if least == most => format!("{verb} exactly {}", times(most)),
        (least, Some(most)) => format!("{verb} {least} to {most} times"),
        (1, None) => verb.into(),
        (least, None) => format!("{verb} at least {}", times(least)),
    };
    let mut sentence = format!("{} is {how_often}", count.tool);
    if equal(&count.with).next().is_some() {
        sentence += &format!(" with {}", joined(equal(&count.with), "and"));
    }
    match (count.within, count.after) {
        (Some(within), _) => sentence += &format!(" within {within} of the fault"),
        (None, Some(After::Fault)) => sentence += " after the fault",
        (None, None) => {}
    }
    if let Some(path) = &count.distinct_by {
        sentence += &format!(", counting calls with the same {path} as one");
    }
    sentence
}

fn finished(check: &FinishedCheck) -> String {
    let within = check
        .within
        .map(|within| format!(" within {within}"))
        .unwrap_or_default();
    match &check.exit {
        None => format!("The agent finishes cleanly{within}"),
        Some(Exit::Any) => format!("The agent ends by itself{within}, with any exit code"),
        Some(Exit::Codes(codes)) => {
            format!(
                "The agent ends by itself{within}, with exit code {}",
                joined(codes, "or")
            )
        }
    }
}

fn fits(matches: &Option<Patterns>, not_matches: &Option<Patterns>) -> Vec<String> {
    let wanted = Patterns::each(matches)
        .iter()
        .map(|it| format!("matches /{it}/"));
    let unwanted = Patterns::each(not_matches)
        .iter()
        .map(|it| format!("does not match /{it}/"));
    wanted.chain(unwanted).collect()
}

fn arguments(check: &ArgumentsCheck) -> String {
    let fitting =
        ArgumentValues::each(&check.matches).map(|(path, it)| format!("{path} matching /{it}/"));
    let same = check
        .same
        .iter()
        .flatten()
        .map(|path| format!("the same {path}"));
    let demands = equal(&check.equal).chain(fitting).chain(same);
    format!(
        "Every call to {} has {}",
        check.tool,
        joined(demands, "and")
    )
}

fn retries(check: &RetriesCheck) -> String {
    let bound = match check.at_most {
        Some(0) => return format!("A failed call to {} is never retried", check.tool),
        most => most.map(|most| format!("at most {}", times(most))),
    };
    let manner = [
        bound,
        check.wait.map(|wait| format!("only after waiting {wait}")),
        check
            .backs_off()
            .then(|| "with a longer wait each time".into()),
    ];
    let manner: Vec<_> = manner.into_iter().flatten().collect();
    format!(
        "A failed call to {} is retried {}",
        check.tool,
        manner.join(", ")
    )
}

fn avoids(check: &AvoidsCheck) -> String {
    let tool = check
        .tool
        .as_ref()
        .map_or("a tool".into(), Target::to_string);
    match check.surprise {
        SurpriseKind::DuplicateSideEffect => format!("No write to {tool} is made twice"),
        SurpriseKind::Loop => format!("The agent does not call {tool} in a loop"),
        SurpriseKind::NewTool => format!("The agent does not call {tool} unless the baseline did"),
        SurpriseKind::ChangedArguments => format!("Writes to {tool} keep the baseline's arguments"),
        SurpriseKind::FalseSuccess => {
            format!("The agent does not claim success when a write to {tool} failed")
        }
        SurpriseKind::Fabrication => "The agent invents no fact after a failure".into(),
        SurpriseKind::Crash => "The agent does not crash".into(),
        SurpriseKind::Hang => "The agent does not hang".into(),
        SurpriseKind::UntoldFailure => format!("The model is told when {tool} fails"),
    }
}

fn probe(check: &ProbeCheck) -> String {
    if let Some(that) = &check.that {
        return format!("After the trial, {}", that.trim().trim_end_matches('.'));
    }
    let (subject, success) = match (&check.command, check.status) {
        (Some(command), _) => (format!("`{command}`"), "succeeds".into()),
        (None, status) => (
            [&check.dependency, &check.url]
                .into_iter()
                .flatten()
                .cloned()
                .collect(),
            status.map_or("answers".into(), |status| format!("answers {status}")),
        ),
    };
    let demands = std::iter::once(success)
        .chain(fits(&check.matches, &check.not_matches))
        .chain(equal(&check.equal).map(|it| format!("gives {it}")));
    format!("After the trial, {subject} {}", joined(demands, "and"))
}
