//! What people can do to a finding. Marking it verified is not among them.

use chrono::{Days, NaiveDate};
use drillbook_core::finding::{Finding, FindingEvent, FindingSource, Severity};
use drillbook_core::limits::ACCEPTED_DAYS;
use drillbook_core::words::{list, same_name};
use serde::Deserialize;

use super::{allowing, record, record_each, redrill, say};
use crate::typed::{given, optional, plausible_day, required};
use crate::{Engine, Error, Result};

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct RecordFix {
    pub finding: String,
    /// What was changed.
    pub note: String,
    /// The commit or pull request.
    pub link: Option<String>,
    pub by: Option<String>,
    /// Other findings that the same change fixes.
    pub also: Option<Vec<String>>,
}

/// Returns each finding that now awaits its re-drill.
pub async fn record_fix(engine: &Engine, input: RecordFix) -> Result<Vec<Finding>> {
    let event = FindingEvent::FixRecorded {
        by: optional("The name", input.by)?,
        text: required("A note on what was changed", input.note)?,
        link: given("The link", input.link)?,
    };
    let mut ids = vec![];
    for typed in [input.finding].iter().chain(input.also.iter().flatten()) {
        for id in allowing(engine, typed, &event).await? {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
    }
    record_each(engine, &ids, event).await
}

/// What is left out stays as it is. An empty owner or ticket removes it.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct TriageFinding {
    pub finding: String,
    pub title: Option<String>,
    pub severity: Option<Severity>,
    pub owner: Option<String>,
    pub due: Option<NaiveDate>,
    pub ticket: Option<String>,
    pub by: Option<String>,
    /// Gives the owner, due date and ticket to the rest of its problem too, as a problem's id does.
    pub whole_problem: Option<bool>,
}

pub async fn triage_finding(engine: &Engine, input: TriageFinding) -> Result<Finding> {
    input
        .due
        .map(|day| plausible_day("The due date", day))
        .transpose()?;
    let folded = engine.folded().await?;
    let named = folded.named(&input.finding)?;
    let first = named[0];
    let others = match input.whole_problem {
        Some(true) => folded.named(&first.problem)?,
        _ => named,
    };
    let triaged = triage(engine, first.clone(), input.clone()).await?;
    let shared = TriageFinding {
        title: None,
        severity: None,
        ..input
    };
    for other in others {
        if other.id != first.id && other.state.needs_work() {
            triage(engine, other.clone(), shared.clone()).await?;
        }
    }
    Ok(triaged)
}

async fn triage(engine: &Engine, now: Finding, input: TriageFinding) -> Result<Finding> {
    // Only what differs is recorded, so that two people's edits of other fields both stand.
    let changed = |what, typed: Option<String>, old: Option<&str>| -> Result<_> {
        let typed = typed.map(|text| optional(what, Some(text))).transpose()?;
        Ok(typed.filter(|text| text != old.unwrap_or_default()))
    };
    let title = given("The title", input.title)?.filter(|title| *title != now.title);
    let owner = changed("The owner", input.owner, now.owner.as_deref())?;
    let ticket = changed("The ticket", input.ticket, now.ticket.as_deref())?;
    let severity = input.severity.filter(|severity| *severity != now.severity);
    // The default due date follows the severity, so with a new severity the same date is a change.
    let due = input
        .due
        .filter(|due| *due != now.due || severity.is_some());
    if [&title, &owner, &ticket].iter().all(|text| text.is_none())
        && severity.is_none()
        && due.is_none()
    {
        return Ok(now);
    }
    let by = optional("The name", input.by)?;
    say(
        engine,
        &now.id,
        FindingEvent::Triaged {
            by,
            title,
            severity,
            owner,
            due,
            ticket,
        },
    )
    .await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FindingRemark {
    pub finding: String,
    pub by: String,
    /// The comment, or the reason.
    pub text: String,
}

pub async fn comment_on_finding(engine: &Engine, input: FindingRemark) -> Result<Finding> {
    let (by, text) = (
        optional("The name", Some(input.by))?,
        required("A comment", input.text)?,
    );
    let id = engine.folded().await?.finding(&input.finding)?.id.clone();
    record(engine, &id, FindingEvent::Commented { by, text }).await
}

/// Retires a wrong prediction. That does not count as a fix.
pub async fn retire_finding(engine: &Engine, input: FindingRemark) -> Result<Finding> {
    say_why(engine, input, |by, text| FindingEvent::PredictionRetired {
        by,
        text,
    })
    .await
}

/// Takes back an accepted risk or a retirement.
pub async fn reopen_finding(engine: &Engine, input: FindingRemark) -> Result<Finding> {
    say_why(engine, input, |by, text| FindingEvent::FindingReopened {
        by,
        text,
    })
    .await
}

/// Records a change that needs a reason.
async fn say_why(
    engine: &Engine,
    remark: FindingRemark,
    change: fn(String, String) -> FindingEvent,
) -> Result<Finding> {
    let by = optional("The name", Some(remark.by))?;
    let reason = required("A reason", remark.text)?;
    say(engine, &remark.finding, change(by, reason)).await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct AcceptRisk {
    pub finding: String,
    pub by: String,
    pub reason: String,
    /// The last day. The finding reopens after it.
    pub until: NaiveDate,
}

pub async fn accept_risk(engine: &Engine, input: AcceptRisk) -> Result<Finding> {
    let (today, until) = (engine.now().date_naive(), input.until);
    let latest = today + Days::new(ACCEPTED_DAYS);
    if !(today..=latest).contains(&until) {
        let message =
            format!("A risk is accepted until a day from {today} to {latest}, not {until}.");
        return Err(Error::bad_input(message));
    }
    let by = required("The name of who accepts the risk", input.by)?;
    let text = required("A reason", input.reason)?;
    say(
        engine,
        &input.finding,
        FindingEvent::RiskAccepted { by, text, until },
    )
    .await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct ApproveChange {
    pub finding: String,
    pub by: String,
    pub reason: String,
    /// Approves the set-up that this run had. The default is the drill file as it now is.
    pub run: Option<String>,
}

/// Lets re-drills count although the drill's set-up, redaction rules or checks have changed.
pub async fn approve_change(engine: &Engine, input: ApproveChange) -> Result<Finding> {
    let (by, text) = (
        required("The approver's name", input.by)?,
        required("A reason", input.reason)?,
    );
    let folded = engine.folded().await?;
    let named = folded.named(&input.finding)?;
    let finding = named[0];
    let plan = match input.run {
        Some(run) => {
            let id = engine.store().find_run(&run).await?;
            let run = folded
                .run(&id)
                .filter(|run| run.plan.drill.id == finding.drill);
            let other = || {
                Error::bad_input(format!(
                    "Run {id} is not a judged run of {}.",
                    finding.drill
                ))
            };
            run.ok_or_else(other)?.plan.clone()
        }
        None => redrill::sealed(&redrill::drill_file(engine, &folded, finding, None)?).into(),
    };
    let fits_any = named.iter().any(|member| member.mismatch(&plan).is_none());
    if let Some(why) = finding.mismatch(&plan).filter(|_| !fits_any) {
        return Err(Error::bad_input(format!(
            "No approval can make that drill count: {why}."
        )));
    }
    let mut approved = None;
    for member in named {
        let changes = member.unapproved_changes(&plan);
        let is_closed = member.id != finding.id && !member.state.needs_work();
        if changes.is_empty() || is_closed || member.mismatch(&plan).is_some() {
            continue;
        }
        let approval = FindingEvent::ChangeApproved {
            by: by.clone(),
            text: text.clone(),
            setup: member.approval_key(&plan),
            changes,
        };
        approved.get_or_insert(say(engine, &member.id, approval).await?);
    }
    approved.ok_or_else(|| {
        Error::bad_input(format!(
            "No change to {}'s drill awaits approval.",
            finding.id
        ))
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct AnswerRedrill {
    pub finding: String,
    /// The default is the latest re-drill that awaits an answer.
    pub run: Option<String>,
    /// One of that run's observers.
    pub by: String,
    /// What the note described did not happen.
    pub gone: bool,
    pub text: Option<String>,
}

pub async fn answer_redrill(engine: &Engine, input: AnswerRedrill) -> Result<Finding> {
    let folded = engine.folded().await?;
    let finding = folded.finding(&input.finding)?;
    let id = &finding.id;
    if finding.source != FindingSource::Note {
        let message = format!("{id} is verified by its re-drill's own traffic, not by an answer.");
        return Err(Error::bad_input(message));
    }
    let asked = |run: &&String| {
        input
            .run
            .as_ref()
            .is_none_or(|start| run.starts_with(start))
    };
    let run = finding
        .unanswered
        .iter()
        .rfind(asked)
        .and_then(|run| folded.run(run));
    let run = run.ok_or_else(|| {
        Error::bad_input(format!(
            "No such re-drill of {id} awaits an answer. Record a fix, then re-drill."
        ))
    })?;
    let names: Vec<_> = run
        .observers
        .iter()
        .map(|observer| &observer.name)
        .collect();
    let by = names
        .iter()
        .find(|name| same_name(name, &input.by))
        .ok_or_else(|| {
            Error::bad_input(format!(
                "Only an observer of run {} can answer: {}.",
                run.id,
                list(&names)
            ))
        })?;
    let (by, text) = (by.to_string(), optional("The answer", input.text)?);
    say(
        engine,
        id,
        FindingEvent::RedrillAnswered {
            by,
            text,
            run: run.id.clone(),
            gone: input.gone,
        },
    )
    .await
}
