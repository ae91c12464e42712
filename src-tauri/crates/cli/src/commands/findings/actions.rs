use chrono::NaiveDate;
use clap::{ArgGroup, Args, Subcommand};
use drillbook_core::finding::Severity;
use drillbook_engine::findings::{self as engine, FindingInput, FindingRemark};
use drillbook_engine::{Engine, Result};

use super::print;
use crate::commands::word::word;
use crate::console::Console;

#[derive(Subcommand)]
pub enum Action {
    /// Show a finding's evidence and history
    #[command(after_help = "Example:\n  drillbook findings show F-029a")]
    Show {
        /// The finding's or the problem's id, or enough of its start
        id: String,
    },
    /// Record a fix, which then awaits its re-drill
    #[command(
        after_help = "Example:\n  drillbook findings fix F-029a --note \"Send an idempotency key\""
    )]
    Fix {
        /// The finding's or the problem's id, or enough of its start
        id: String,
        /// Other findings that the same change fixes
        #[arg(value_name = "ID")]
        also: Vec<String>,
        /// What was changed
        #[arg(long, value_name = "TEXT")]
        note: String,
        /// The commit or pull request
        #[arg(long)]
        link: Option<String>,
        #[command(flatten)]
        by: By,
    },
    /// Set the owner, due date, severity, ticket or title
    #[command(
        after_help = "Example:\n  drillbook findings set F-029a --owner payments --due 2027-02-01"
    )]
    #[command(group(ArgGroup::new("change").required(true).multiple(true)))]
    Set {
        /// The finding's or the problem's id, or enough of its start
        id: String,
        /// Who will fix it; empty removes the owner
        #[arg(long, group = "change")]
        owner: Option<String>,
        /// When the fix is due
        #[arg(long, group = "change", value_name = "YYYY-MM-DD", value_parser = date)]
        due: Option<NaiveDate>,
        /// critical, high, medium or low
        #[arg(long, group = "change", value_parser = word::<Severity>)]
        severity: Option<Severity>,
        /// The ticket's address or key
        #[arg(long, group = "change")]
        ticket: Option<String>,
        /// What the finding is called
        #[arg(long, group = "change")]
        title: Option<String>,
        #[command(flatten)]
        by: By,
    },
    /// Add a comment
    #[command(
        after_help = "Example:\n  drillbook findings comment F-029a \"Also seen in the EU region\""
    )]
    Comment {
        /// The finding's or the problem's id, or enough of its start
        id: String,
        /// The comment
        text: String,
        #[command(flatten)]
        by: By,
    },
    /// Turn a run's surprise, or what an observer saw, into a finding
    #[command(after_help = "Example:\n  drillbook findings raise 20270104-1a2b --surprise 1")]
    #[command(group(ArgGroup::new("what").required(true)))]
    Raise {
        /// The run's id, or enough of its start
        run: String,
        /// Which of the surprises that `drillbook show` lists, from 1
        #[arg(long, group = "what", value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
        surprise: Option<u16>,
        /// What the observer saw
        #[arg(long, group = "what", value_name = "TEXT")]
        note: Option<String>,
        #[command(flatten)]
        by: By,
    },
    /// Approve a change to the drill's set-up, redaction rules or checks
    #[command(
        after_help = "Example:\n  drillbook findings approve F-029a --by team-lead --reason \"Order 1042 was archived\""
    )]
    Approve {
        /// The finding's or the problem's id, or enough of its start
        id: String,
        /// The approver
        #[arg(long, value_name = "NAME")]
        by: String,
        /// Why, for the history
        #[arg(long, value_name = "TEXT")]
        reason: String,
        /// Approve the set-up of this run, rather than of the drill file as it now is
        #[arg(long)]
        run: Option<String>,
    },
    /// As an observer of a re-drill, say whether what a note described is gone
    #[command(
        after_help = "Example:\n  drillbook findings answer F-029a --observer on-call --gone"
    )]
    #[command(group(ArgGroup::new("answer").required(true)))]
    Answer {
        /// The finding's or the problem's id, or enough of its start
        id: String,
        /// Which of the re-drill's observers answers
        #[arg(long, value_name = "NAME")]
        observer: String,
        /// It did not happen
        #[arg(long, group = "answer")]
        gone: bool,
        /// It happened again
        #[arg(long, group = "answer")]
        seen: bool,
        /// What the observer saw
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
        /// The re-drill [default: the latest that awaits an answer]
        #[arg(long)]
        run: Option<String>,
    },
    /// Accept the risk until a date; this is no fix
    #[command(
        after_help = "Example:\n  drillbook findings accept F-029a --by team-lead --reason \"The tool goes in March\" --until 2027-03-31"
    )]
    Accept {
        /// The finding's or the problem's id, or enough of its start
        id: String,
        /// Who accepts it
        #[arg(long, value_name = "NAME")]
        by: String,
        /// Why, for the history
        #[arg(long, value_name = "TEXT")]
        reason: String,
        /// The last day; the finding reopens after it
        #[arg(long, value_name = "YYYY-MM-DD", value_parser = date)]
        until: NaiveDate,
    },
    /// Retire a prediction that was wrong; this is no fix
    #[command(
        after_help = "Example:\n  drillbook findings retire F-029a --reason \"Paging is the desk's job\""
    )]
    Retire(Reasoned),
    /// Take back an accepted risk or a retirement
    #[command(
        after_help = "Example:\n  drillbook findings reopen F-029a --reason \"The tool is staying\""
    )]
    Reopen(Reasoned),
}

#[derive(Args)]
pub struct By {
    /// Your name, for the history
    #[arg(long = "by", value_name = "NAME")]
    name: Option<String>,
}

#[derive(Args)]
pub struct Reasoned {
    /// The finding's or the problem's id, or enough of its start
    id: String,
    /// Why, for the history
    #[arg(long, value_name = "TEXT")]
    reason: String,
    #[command(flatten)]
    by: By,
}

pub fn date(text: &str) -> Result<NaiveDate, &'static str> {
    text.parse()
        .map_err(|_| "write a day of the calendar, such as 2027-02-01")
}

fn remark(finding: String, text: String, by: By) -> FindingRemark {
    FindingRemark {
        finding,
        text,
        by: by.name.unwrap_or_default(),
    }
}

impl Action {
    pub async fn run(self, app: &Engine, console: &Console) -> Result<()> {
        let finding = match self {
            Self::Show { id } => {
                let view = engine::get_finding(app, FindingInput { finding: id }).await?;
                console.print(&view.finding, |page| print::story(&view, page));
                return Ok(());
            }
            Self::Fix {
                id,
                also,
                note,
                link,
                by,
            } => {
                let fix = engine::RecordFix {
                    finding: id,
                    note,
                    link,
                    by: by.name,
                    also: Some(also),
                };
                let fixed = engine::record_fix(app, fix).await?;
                let describe = |page: &mut _| {
                    fixed
                        .iter()
                        .for_each(|finding| print::changed(finding, page))
                };
                match &fixed[..] {
                    [one] => console.print(one, describe),
                    many => console.print(&many, describe),
                }
                return Ok(());
            }
            Self::Set {
                id,
                owner,
                due,
                severity,
                ticket,
                title,
                by,
            } => {
                let (finding, by) = (id, by.name);
                let triage = engine::TriageFinding {
                    finding,
                    title,
                    severity,
                    owner,
                    due,
                    ticket,
                    by,
                    whole_problem: None,
                };
                engine::triage_finding(app, triage).await
            }
            Self::Comment { id, text, by } => {
                engine::comment_on_finding(app, remark(id, text, by)).await
            }
            Self::Raise {
                run,
                surprise,
                note,
                by,
            } => {
                let surprise = surprise.map(|number| usize::from(number) - 1);
                engine::raise_finding(
                    app,
                    engine::RaiseFinding {
                        run,
                        surprise,
                        note,
                        by: by.name,
                    },
                )
                .await
            }
            Self::Approve {
                id,
                by,
                reason,
                run,
            } => {
                engine::approve_change(
                    app,
                    engine::ApproveChange {
                        finding: id,
                        by,
                        reason,
                        run,
                    },
                )
                .await
            }
            Self::Answer {
                id,
                observer,
                gone,
                note,
                run,
                ..
            } => {
                let answer = engine::AnswerRedrill {
                    finding: id,
                    run,
                    by: observer,
                    gone,
                    text: note,
                };
                engine::answer_redrill(app, answer).await
            }
            Self::Accept {
                id,
                by,
                reason,
                until,
            } => {
                engine::accept_risk(
                    app,
                    engine::AcceptRisk {
                        finding: id,
                        by,
                        reason,
                        until,
                    },
                )
                .await
            }
            Self::Retire(given) => {
                engine::retire_finding(app, remark(given.id, given.reason, given.by)).await
            }
            Self::Reopen(given) => {
                engine::reopen_finding(app, remark(given.id, given.reason, given.by)).await
            }
        }?;
        console.print(&finding, |page| print::changed(&finding, page));
        Ok(())
    }
}
