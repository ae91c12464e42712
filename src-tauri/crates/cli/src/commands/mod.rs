//! One module for each command: its arguments, its help, and what it prints.

mod abort;
mod calendar;
mod check;
mod debriefing;
mod discover;
mod doctor;
mod export;
mod findings;
mod gameday;
mod groups;
mod incidents;
mod init;
mod keep;
mod practice;
mod production;
mod publish;
mod reference;
mod run;
mod run_folder;
mod runs;
mod settings;
mod stand_in;
mod status;
mod sweep;
mod team;
mod verify;
mod word;

use clap::{Parser, Subcommand};
use drillbook_engine::Result;

use crate::console::Console;
use crate::exit::{self, Exit};

const EXAMPLES: &str = "\
Examples:
  drillbook practice                              Learn the whole loop on a built-in agent
  drillbook init                                  Connect your own agent
  drillbook run refund.yaml --observer on-call    Go through the checklist, then run the drill
  drillbook abort                                 Stop everything, from any terminal
  drillbook help run                              Read about one command

The record is kept in DRILLBOOK_HOME, or else in the usual data folder.";

/// Game days for AI agents: break a tool on purpose, in staging, and see what the agent does.
#[derive(Parser)]
#[command(name = "drillbook", version, after_help = format!("{EXAMPLES}\n\n{}", exit::HELP))]
#[command(help_template = help_template())]
pub struct Cli {
    /// Print one JSON value on standard output
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    pub fn read() -> Result<Self, clap::Error> {
        abort::asked_for().map_or_else(Self::try_parse, Ok)
    }
}

fn help_template() -> String {
    groups::help_template(&Command::augment_subcommands(clap::Command::new(
        "drillbook",
    )))
}

#[derive(Subcommand)]
pub enum Command {
    Practice(practice::Practice),
    Init(Box<init::Init>),
    Discover(discover::Discover),
    Check(check::Check),
    Baseline(run::Baseline),
    Run(run::RunCommand),
    Sweep(sweep::Sweep),
    StandIn(stand_in::StandIn),
    Abort(abort::Abort),
    Release(abort::Release),
    Doctor(doctor::Doctor),
    Runs(runs::Runs),
    Show(runs::Show),
    Compare(debriefing::Compare),
    Answer(debriefing::Answer),
    Expect(debriefing::Expect),
    Redrill(run::Redrill),
    Gameday(gameday::Gameday),
    Findings(findings::Findings),
    Status(status::Status),
    Incidents(incidents::Incidents),
    Calendar(calendar::Calendar),
    Production(production::Production),
    Archive(status::Archive),
    Settings(settings::Settings),
    Export(export::Export),
    Verify(verify::Verify),
    Import(team::Import),
    Sync(team::Sync),
    Keys(team::Keys),
    Publish(publish::Publish),
    Post(publish::Post),
    Backup(keep::Backup),
    Restore(keep::Restore),
    Prune(keep::Prune),
    Schema(reference::Schema),
    Completions(reference::Completions),
    Man(reference::Man),
}

impl Command {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        match self {
            Self::Practice(command) => command.run(console).await,
            Self::Init(command) => command.run(console).await,
            Self::Discover(command) => command.run(console).await,
            Self::Compare(command) => command.run(console).await,
            Self::Answer(command) => command.run(console).await,
            Self::Expect(command) => command.run(console).await,
            Self::Check(command) => command.run(console),
            Self::Export(command) => command.run(console).await,
            Self::Verify(command) => command.run(console).await,
            Self::Import(command) => command.run(console).await,
            Self::Sync(command) => command.run(console).await,
            Self::Keys(command) => command.run(console).await,
            Self::Publish(command) => command.run(console).await,
            Self::Post(command) => command.run(console).await,
            Self::Backup(command) => command.run(console).await,
            Self::Restore(command) => command.run(console).await,
            Self::Prune(command) => command.run(console).await,
            Self::Gameday(command) => command.run(console).await,
            Self::Findings(command) => command.run(console).await,
            Self::Status(command) => command.run(console).await,
            Self::Incidents(command) => command.run(console).await,
            Self::Calendar(command) => command.run(console).await,
            Self::Production(command) => command.run(console).await,
            Self::Archive(command) => command.run(console).await,
            Self::Settings(command) => command.run(console).await,
            Self::Baseline(command) => command.run(console).await,
            Self::Run(command) => command.run(console).await,
            Self::Sweep(command) => command.run(console).await,
            Self::StandIn(command) => command.run(console),
            Self::Abort(command) => command.run(console).await,
            Self::Release(command) => command.run(console),
            Self::Doctor(command) => command.run(console).await,
            Self::Runs(command) => command.run(console).await,
            Self::Show(command) => command.run(console).await,
            Self::Redrill(command) => command.run(console).await,
            Self::Schema(command) => command.run(console),
            Self::Completions(command) => command.run(console),
            Self::Man(command) => command.run(console),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::Cli;

    fn lacking_help(command: &clap::Command) -> Vec<String> {
        let name = command.get_name();
        let bare = command
            .get_arguments()
            .filter(|argument| argument.get_help().is_none());
        let own = bare.map(|argument| argument.get_id().to_string());
        let about = command.get_about().is_none().then(|| "itself".to_owned());
        let below = command.get_subcommands().flat_map(lacking_help);
        own.chain(about)
            .chain(below)
            .map(|missing| format!("{name} {missing}"))
            .collect()
    }

    #[test]
    fn every_command_and_argument_has_help() {
        Cli::command().debug_assert();
        assert_eq!(lacking_help(&Cli::command()), [""; 0]);
    }
}
