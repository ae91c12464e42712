//! Connect your agent, on the command line.

mod describing;
mod hosts;
mod interview;
mod models;
mod options;
mod pick;
mod print;
mod stand_in;

use std::path::{Path, PathBuf};

use clap::Args;
use drillbook_core::connect::{ConfirmedEffects, Connection};
use drillbook_core::drill::{Hypothesis, Target};
use drillbook_engine::connect::describe::{ConnectAgent, connect_agent};
use drillbook_engine::connect::propose::{
    CreateDrills, Proposals, ProposeDrills, create_drills, propose_drills, propose_drills_given,
};
use drillbook_engine::run::control::start_baseline;
use drillbook_engine::run::view::{RunInput, RunView};
use drillbook_engine::{Engine, Error, Result};
use serde_json::json;

use self::interview::Interview;
use self::options::Described;
use self::pick::Pick;
use crate::console::Console;
use crate::exit::Exit;
use crate::signals::{exit_on_signal, stop_on_signal};
use crate::watch;

const EXAMPLES: &str = "\
Examples:
  drillbook init                 In a terminal, in the agent's folder: asks for what it needs
  drillbook init --agent 'python agent.py --servers .mcp.json' --import .mcp.json \\
    --openai https://api.openai.com/v1 --input 'Please refund order 1042.'
  drillbook init --from refund-reply-lost.yaml --pick 2,3

The baseline really runs the agent once, with no fault.";

/// Connect your own agent: run a baseline, see what it calls, and write its first drill
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Init {
    /// The folder that the agent runs in, where the drill is written
    #[arg(default_value = ".")]
    folder: PathBuf,
    #[command(flatten)]
    described: Described,
    /// Take the agent and its dependencies from this drill
    #[arg(long, value_name = "FILE", conflicts_with_all = ["Described", "no_baseline", "folder"])]
    from: Option<PathBuf>,
    /// Only write how to reach the agent; start nothing
    #[arg(long)]
    no_baseline: bool,
    /// Which of the proposed drills to write: 2, 1,3 or all [default: 1, the riskiest]
    #[arg(long, value_name = "N")]
    pick: Option<Pick>,
    /// Confirms that these tools change nothing
    #[arg(
        long,
        value_name = "DEPENDENCY.TOOL",
        value_delimiter = ',',
        conflicts_with = "no_baseline"
    )]
    reads: Vec<String>,
    /// Confirms that these tools change something
    #[arg(
        long,
        value_name = "DEPENDENCY.TOOL",
        value_delimiter = ',',
        conflicts_with = "no_baseline"
    )]
    writes: Vec<String>,
    /// What you predict, in your own words
    #[arg(long, value_name = "TEXT")]
    statement: Option<String>,
}

impl Init {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        let interview = Interview::at_terminal(console);
        let (mut described, mut asked) = (None, Vec::new());
        let path = match &self.from {
            Some(path) => path.clone(),
            None => {
                let folder = self.folder.clone();
                let mut connection = self
                    .described
                    .connection(console, &engine, &folder, interview)
                    .await?;
                if let Some(interview) = interview {
                    let is_asked = self.described.is_left_to_questions();
                    if connection.links.is_empty() {
                        asked = interview
                            .discover(&engine, &folder, &mut connection)
                            .await?;
                    } else if is_asked {
                        interview.offer_fence(&engine, &mut connection).await?;
                    }
                    if is_asked {
                        (interview.insist_on_a_dependency(&engine, &folder, &mut connection))
                            .await?;
                    }
                }
                described = Some(connection.clone());
                let connected = connect_agent(&engine, ConnectAgent { folder, connection }).await?;
                if self.no_baseline {
                    console.print(&connected, |page| print::connected(page, &connected));
                    return Ok(Exit::Done);
                }
                connected.path
            }
        };
        let saved = format!(
            "What you gave is in {0}. Correct it there, then run `drillbook init --from {0}`.",
            print::short(&path)
        );
        let with_saved = |error: Error| Error {
            message: format!("{}\n{saved}", error.message),
            ..error
        };
        let baselines = self.baselines(console, &engine, path, interview.zip(described), asked);
        let (path, run, proposals) = baselines.await.map_err(with_saved)?;
        let refused = &run.judgement.refused_hosts;
        if !refused.is_empty() {
            console.warn(&format!(
                "The agent was kept from {}. `--intercept` makes a dependency of one.",
                refused.join(", ")
            ));
        }
        if let Some(problem) = &proposals.problem {
            console.tell(|page| print::proposals(page, &proposals));
            let value = json!({"path": path, "run": run.summary.id, "problem": problem, "refused_hosts": refused, "map": proposals.map});
            console.print(&value, |page| _ = page.line(problem).line(saved.as_str()));
            return Ok(match run.summary.stopped {
                Some(stopped) if stopped.confirmed => Exit::Aborted,
                Some(_) => Exit::StopUnconfirmed,
                None => Exit::Inconclusive,
            });
        }
        exit_on_signal()?;
        let run = run.summary.id;
        let interview = interview.filter(|_| self.pick.is_none());
        let targets = |names: &[String]| {
            names
                .iter()
                .map(|name| Target::from(name.as_str()))
                .collect()
        };
        let mut effects = ConfirmedEffects {
            reads: targets(&self.reads),
            writes: targets(&self.writes),
        };
        if let Some(interview) = interview {
            (interview.confirm_reads(&proposals.map, &mut effects)).map_err(with_saved)?;
        }
        let given = ProposeDrills {
            run: run.clone(),
            effects: effects.clone(),
        };
        let proposals = propose_drills_given(&engine, given)
            .await
            .map_err(with_saved)?;
        console.tell(|page| print::proposals(page, &proposals));
        let create = CreateDrills {
            run: run.clone(),
            picks: self.choose(&proposals, interview).map_err(with_saved)?,
            effects,
        };
        let created = create_drills(&engine, create).await.map_err(with_saved)?;
        let value = json!({
            "path": created[0].path,
            "paths": created.iter().map(|drill| &drill.path).collect::<Vec<_>>(),
            "run": run,
            "to_export": created[0].to_export,
            "map": proposals.map,
            "proposals": proposals.proposals,
        });
        console.print(&value, |page| print::created(page, &created));
        Ok(Exit::Done)
    }

    /// Runs baselines for as long as the agent tries new hosts, and a person says where they lead.
    async fn baselines(
        &self,
        console: &Console,
        engine: &Engine,
        mut path: PathBuf,
        mut asking: Option<(Interview<'_>, Connection)>,
        mut asked: Vec<String>,
    ) -> Result<(PathBuf, RunView, Proposals)> {
        loop {
            let (run, proposals) = baseline(console, engine, &path).await?;
            let mut hosts = run.judgement.refused_hosts.clone();
            hosts.retain(|host| run.summary.stopped.is_none() && !asked.contains(host));
            let Some((interview, connection)) = asking.as_mut().filter(|_| !hosts.is_empty())
            else {
                return Ok((path, run, proposals));
            };
            let exiting = exit_on_signal()?;
            if !interview.place(&hosts, connection)? {
                return Ok((path, run, proposals));
            }
            exiting.abort();
            asked.extend(hosts);
            let (folder, connection) = (self.folder.clone(), connection.clone());
            path = connect_agent(engine, ConnectAgent { folder, connection })
                .await?
                .path;
        }
    }

    /// The id of each proposal to write, with its prediction.
    fn choose(
        &self,
        all: &Proposals,
        interview: Option<Interview>,
    ) -> Result<Vec<(String, Hypothesis)>> {
        let count = all.proposals.len();
        let pick = match interview {
            Some(interview) => interview.pick(&all.proposals)?,
            None => self.pick.clone().unwrap_or_else(Pick::riskiest),
        };
        let too_high = || Error::bad_input(format!("`--pick` goes up to {count}."));
        let picked = pick.among(&all.proposals).ok_or_else(too_high)?;
        if picked.len() > 1 && self.statement.is_some() {
            return Err(Error::bad_input(
                "`--statement` is the prediction of one drill. Pick one, or leave it out.",
            ));
        }
        let mut picks = vec![];
        for proposal in picked.iter().map(|picked| &picked.proposal) {
            let mut hypothesis = proposal.hypothesis.clone();
            hypothesis.statement = self.statement.clone().unwrap_or(hypothesis.statement);
            if let Some(interview) = interview {
                interview.predict(&mut hypothesis, &all.map)?;
            }
            picks.push((proposal.id.clone(), hypothesis));
        }
        Ok(picks)
    }
}

async fn baseline(console: &Console, engine: &Engine, path: &Path) -> Result<(RunView, Proposals)> {
    stop_on_signal(engine)?;
    let started = console
        .busy("Checking staging", start_baseline(engine, path))
        .await?;
    let view = watch::follow(console, engine, started).await?;
    let proposals = propose_drills(
        engine,
        RunInput {
            run: view.summary.id.clone(),
        },
    )
    .await?;
    Ok((view, proposals))
}
