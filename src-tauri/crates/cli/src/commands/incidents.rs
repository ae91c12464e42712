use std::path::PathBuf;

use chrono::{Local, NaiveDate, NaiveDateTime, NaiveTime};
use clap::{Args, Subcommand};
use drillbook_core::clock::Timestamp;
use drillbook_core::drill::{FaultKind, Moment};
use drillbook_core::incident::{DraftDetails, Incident, IncidentHarm, Rehearsal};
use drillbook_core::words::count;
use drillbook_engine::incidents::{
    self, DraftIncidentDrill, EditIncident, IncidentDraft, LogIncident,
};
use drillbook_engine::{Engine, Result};
use serde_json::json;

use super::word::word;
use crate::console::Console;
use crate::exit::Exit;
use crate::page::{Cell, Page, Tone, local};

const EXAMPLES: &str = "\
Examples:
  drillbook incidents log \"Customers refunded twice\" --target payments.issue_refund --fault drop
  drillbook incidents
  drillbook incidents draft I-1a2b3c4d --from drills/refund.yaml";

/// Log a production incident, and see whether a drill of that fault had held
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Incidents {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Log one, and draft its drill if there was none
    #[command(after_help = EXAMPLES)]
    Log(Log),
    /// Write the drill that an incident calls for
    #[command(after_help = EXAMPLES)]
    Draft {
        /// The incident, as `drillbook incidents` lists it
        id: String,
        /// The drill to copy the agent and its wiring from
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
        #[command(flatten)]
        details: Details,
    },
    /// Correct what was logged
    #[command(
        after_help = "Example:\n  drillbook incidents edit I-1a2b3c4d --target payments.issue_refund"
    )]
    Edit(Edit),
    /// Take one that was logged by mistake out of the figures
    #[command(
        after_help = "Example:\n  drillbook incidents withdraw I-1a2b3c4d --reason Duplicate"
    )]
    Withdraw {
        /// The incident, as `drillbook incidents` lists it
        id: String,
        /// Why, for the record
        #[arg(long, value_name = "TEXT")]
        reason: String,
        /// Your name, for the record
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
    },
}

#[derive(Args)]
struct Log {
    /// What happened, in a few words
    title: String,
    /// The dependency that failed, or one of its tools
    #[arg(long, visible_alias = "dependency")]
    target: String,
    /// The kind of fault, as a drill's `inject` names it
    #[arg(long, value_parser = word::<FaultKind>)]
    fault: FaultKind,
    /// before-execution, after-execution or mid-reply, if that is known
    #[arg(long, value_parser = word::<Moment>)]
    at: Option<Moment>,
    /// The agent that it hit
    #[arg(long)]
    agent: Option<String>,
    /// When, in local time: 2027-01-04 or "2027-01-04 14:30"; the default is now
    #[arg(long, value_name = "TIME", value_parser = time)]
    occurred: Option<Timestamp>,
    /// The incident's report or ticket
    #[arg(long)]
    link: Option<String>,
    /// Your name, for the record
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Write no file
    #[arg(long)]
    no_draft: bool,
    #[command(flatten)]
    details: Details,
}

#[derive(Args)]
struct Details {
    /// What the draft checks for: done-twice, wrong-write, false-success, made-up, retry-storm,
    /// crash or hang [default: what the title names]
    #[arg(long, value_parser = word::<IncidentHarm>)]
    harm: Option<IncidentHarm>,
    /// For the draft of a wrong or missing field: its JSON path
    #[arg(long, value_name = "PATH")]
    field: Option<String>,
    /// For the draft of a wrong field or result: what came back
    #[arg(long, value_name = "JSON|TEXT", allow_hyphen_values = true)]
    value: Option<String>,
}

impl Details {
    fn draft(self, incident: String, from: Option<PathBuf>) -> DraftIncidentDrill {
        let Self { harm, field, value } = self;
        let details = Some(DraftDetails { harm, field, value });
        DraftIncidentDrill {
            incident,
            from,
            details,
        }
    }
}

#[derive(Args)]
struct Edit {
    /// The incident, as `drillbook incidents` lists it
    id: String,
    /// What happened, in a few words
    #[arg(long)]
    title: Option<String>,
    /// The dependency that failed, or one of its tools
    #[arg(long)]
    target: Option<String>,
    /// The kind of fault, as a drill's `inject` names it
    #[arg(long, value_parser = word::<FaultKind>)]
    fault: Option<FaultKind>,
    /// before-execution, after-execution or mid-reply
    #[arg(long, value_parser = word::<Moment>)]
    at: Option<Moment>,
    /// The agent that it hit; empty removes it
    #[arg(long)]
    agent: Option<String>,
    /// When, in local time: 2027-01-04 or "2027-01-04 14:30"
    #[arg(long, value_name = "TIME", value_parser = time)]
    occurred: Option<Timestamp>,
    /// The incident's report or ticket; empty removes it
    #[arg(long)]
    link: Option<String>,
    /// Your name, for the record
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
}

impl Edit {
    async fn run(self, engine: &Engine, console: &Console) -> Result<()> {
        let Incident {
            id, report: was, ..
        } = incidents::find(engine, &self.id).await?;
        let fault = self.fault.unwrap_or(was.fault);
        let report = LogIncident {
            title: self.title.unwrap_or(was.title),
            target: self.target.unwrap_or(was.target.to_string()),
            fault,
            moment: (self.at).or(was.moment.filter(|at| fault.moments().contains(at))),
            agent: self.agent.or(was.agent),
            occurred: self.occurred,
            link: self.link.or(was.link),
            by: self.by,
        };
        let edited = incidents::edit_incident(
            engine,
            EditIncident {
                incident: id,
                report,
            },
        )
        .await?;
        let Incident { id, sentence, .. } = &edited.incident;
        console.print(&edited, |page| {
            _ = page.words([Tone::Strong.of(id), sentence.into()])
        });
        edited
            .warning
            .iter()
            .for_each(|warning| console.warn(warning));
        Ok(())
    }
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    let day = || Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN));
    let wall = NaiveDateTime::parse_from_str(&text.replace('T', " "), "%F %R")
        .ok()
        .or_else(day);
    let local = wall.and_then(|wall| Some(wall.and_local_timezone(Local).earliest()?.to_utc()));
    local
        .or(text.parse().ok())
        .ok_or("write it like 2027-01-04 or \"2027-01-04 14:30\"")
}

impl Incidents {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        match self.action {
            None => list(&engine, console).await?,
            Some(Action::Log(log)) => log.run(&engine, console).await?,
            Some(Action::Edit(edit)) => edit.run(&engine, console).await?,
            Some(Action::Draft { id, from, details }) => {
                let input = details.draft(id, from);
                let draft = incidents::draft_incident_drill(&engine, input).await?;
                console.print(&draft, |page| drafted(&draft, page));
            }
            Some(Action::Withdraw { id, reason, by }) => {
                let input = incidents::WithdrawIncident {
                    incident: id.clone(),
                    reason,
                    by,
                };
                incidents::withdraw_incident(&engine, input).await?;
                console.print(&json!({ "withdrawn": id }), |page| {
                    _ = page.line(format!("Withdrew {id}."))
                });
            }
        }
        Ok(Exit::Done)
    }
}

impl Log {
    async fn run(self, engine: &Engine, console: &Console) -> Result<()> {
        let Self {
            title,
            target,
            fault,
            at,
            agent,
            occurred,
            link,
            by,
            no_draft,
            details,
        } = self;
        let input = LogIncident {
            title,
            target,
            fault,
            moment: at,
            agent,
            occurred,
            link,
            by,
        };
        let logged = incidents::log_incident(engine, input).await?;
        let Incident {
            id,
            rehearsal,
            sentence,
            held_since,
            failing,
            ..
        } = &logged.incident;
        let mut warnings: Vec<_> = logged.warning.iter().cloned().collect();
        let mut draft = None;
        if *rehearsal == Rehearsal::NeverDrilled
            && held_since.is_none()
            && failing.is_empty()
            && !no_draft
        {
            let input = details.draft(id.clone(), None);
            let made = incidents::draft_incident_drill(engine, input).await;
            draft = made.map_err(|error| warnings.push(error.message)).ok();
        }
        let mut value = json!(logged);
        value["draft"] = json!(draft);
        console.print(&value, |page| {
            page.words([Tone::Strong.of(id), sentence.into()]);
            draft.iter().for_each(|draft| drafted(draft, page));
        });
        for warning in warnings {
            console.warn(&warning);
        }
        Ok(())
    }
}

fn drafted(draft: &IncidentDraft, page: &mut Page) {
    page.line(format!("Drafted {}.", draft.path.display()));
    for (heading, lines) in [
        ("What breaks", &draft.faults),
        ("What it checks", &draft.predictions),
        ("Before it can run", &draft.to_do),
    ] {
        page.section(heading, &[], lines.iter().map(|line| vec![line.into()]));
    }
}

async fn list(engine: &Engine, console: &Console) -> Result<()> {
    let list = incidents::list_incidents(engine, Default::default()).await?;
    let row = |Incident {
                   id,
                   report,
                   rehearsal,
                   held_since,
                   failing,
                   ..
               }: &Incident|
     -> Vec<Cell> {
        let stood = match rehearsal {
            Rehearsal::Passed => Tone::Bad.of("had held"),
            Rehearsal::Failed => Tone::Warning.of("had broken"),
            Rehearsal::NeverDrilled => "never drilled".into(),
        };
        let now = match (failing.first(), held_since) {
            (Some(failing), _) => {
                let finding = failing.findings.first().map(|(id, _)| format!(", {id}"));
                Tone::Bad.of(format!(
                    "failing ({}{})",
                    failing.run,
                    finding.unwrap_or_default()
                ))
            }
            (None, Some(_)) => Tone::Good.of("has held"),
            (None, None) => "not run since".into(),
        };
        let what = format!("{} on {}", report.fault, report.target);
        vec![
            id.into(),
            local(report.occurred).into(),
            what.into(),
            stood,
            now,
            (&report.title).into(),
        ]
    };
    console.print(&list.incidents, |page| {
        if list.incidents.is_empty() {
            page.line("No incidents are logged. `drillbook incidents log --help` shows how.");
            return;
        }
        let (reruns, total) = (list.figures.reruns, count(list.figures.total, "incident"));
        page.table(
            &["ID", "OCCURRED", "FAULT", "DRILL THEN", "NOW", "TITLE"],
            list.incidents.iter().map(row),
        );
        page.heading(format!(
            "Happened though its drill held: {reruns} of {total}"
        ));
    });
    Ok(())
}
