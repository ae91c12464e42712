use clap::{Args, Parser};
use drillbook_core::limits::NOTE_BYTES;
use drillbook_engine::abort::{self, Aborted};
use drillbook_engine::{Result, hold, home};
use serde_json::json;

use super::{Cli, Command};
use crate::console::Console;
use crate::exit::Exit;
use crate::page::{Page, Tone};

/// Stop every live run of this data folder, and return once that is confirmed
#[derive(Args)]
#[command(
    after_help = "Examples:\n  drillbook abort\n  drillbook abort --hold --reason \"payments incident\""
)]
pub struct Abort {
    /// Also freeze runs: refuse every new one until `drillbook release`
    #[arg(long)]
    hold: bool,
    /// Why, for the record and for whoever meets the freeze
    #[arg(long)]
    reason: Option<String>,
    /// Give up on undo commands that keep failing, once you have put things right by hand
    #[arg(long)]
    forget_undos: bool,
}

/// The command line of a stop, which is read without building every other command's parser.
#[derive(Parser)]
struct OnlyAbort {
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    abort: Abort,
}

/// `None` for any other command, and where there is help or a mistake to explain.
pub fn asked_for() -> Option<Cli> {
    let mut words = std::env::args_os().skip(1).peekable();
    words.peek().filter(|word| *word == "abort")?;
    let OnlyAbort { json, abort } = OnlyAbort::try_parse_from(words).ok()?;
    let command = Command::Abort(abort);
    Some(Cli { json, command })
}

impl Abort {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let home = home::locate()?;
        // Cut, not refused: nothing may keep the stop from being pulled.
        let reason = self.reason.as_deref();
        let reason = reason.map(|whole| &whole[..whole.floor_char_boundary(NOTE_BYTES)]);
        if reason != self.reason.as_deref() {
            let limit = NOTE_BYTES / 1024;
            console.warn(&format!("The reason is cut to its limit of {limit} KiB."));
        }
        // A hold that cannot be placed must not keep the stop from happening.
        let held = if self.hold {
            hold::place(&home, reason, chrono::Utc::now())
        } else {
            Ok(())
        };
        if self.forget_undos {
            abort::forget_undos(&home);
        }
        let why = reason.map_or(String::new(), |reason| format!(": {reason}"));
        let why = format!("Someone ran `drillbook abort`{why}");
        let stopping = async { abort::abort_all_blocking(&home, &why) };
        let runs = console.busy("Stopping", stopping).await?;
        abort::insist_confirmed(&runs).map_err(|mut error| {
            if !abort::owed_undos(&home).is_empty() {
                error.message = format!("{}\n{}", error.message, abort::HOW_TO_SETTLE);
            }
            error
        })?;
        held?;
        let hold = hold::current(&home);
        console.print(
            &json!({ "confirmed": true, "runs": runs, "hold": hold }),
            |page| {
                describe(&runs, page);
                if hold.is_some() {
                    page.line("Runs are frozen. `drillbook release` allows them again.");
                }
            },
        );
        Ok(Exit::Done)
    }
}

fn describe(runs: &[Aborted], page: &mut Page) {
    if runs.is_empty() {
        page.line("Nothing is running.");
    }
    for Aborted { run, took_ms, .. } in runs {
        let detail = format!("{run}: its agent is gone and no fault is live ({took_ms:.0} ms).");
        page.words([Tone::Good.of("Stopped"), detail.into()]);
    }
    if !runs.is_empty() {
        page.line("Calls that were already forwarded stand. `drillbook show RUN` lists them; for a sweep, add `--trial N`.");
    }
}

/// Lift the freeze, so that runs can start again
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook release")]
pub struct Release;

impl Release {
    pub fn run(self, console: &Console) -> Result<Exit> {
        let released = hold::release(&home::locate()?)?;
        console.print(&json!({ "released": released }), |page| {
            page.line(match &released {
                Some(_) => "The freeze is lifted. Runs can start again.",
                None => "Runs were not frozen.",
            });
        });
        Ok(Exit::Done)
    }
}
