//! Commands that print Drillbook's own reference material.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use drillbook_engine::{Error, Result};

use super::Cli;
use crate::console::Console;
use crate::exit::Exit;

/// Print the JSON Schema of a drill, for editors
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook schema > drill.schema.json")]
pub struct Schema;

impl Schema {
    pub fn run(self, console: &Console) -> Result<Exit> {
        let schema = drillbook_core::drill::schema();
        console.print(&schema, |page| {
            page.line(format!("{schema:#}"));
        });
        Ok(Exit::Done)
    }
}

/// Print completions for a shell
#[derive(Args)]
#[command(after_help = "Example:\n  source <(drillbook completions bash)")]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
}

impl Completions {
    pub fn run(self, console: &Console) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "drillbook", &mut script);
        console.document(&String::from_utf8_lossy(&script));
        Ok(Exit::Done)
    }
}

/// Print the manual page
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook man | man -l -")]
pub struct Man;

impl Man {
    pub fn run(self, console: &Console) -> Result<Exit> {
        let mut manual = Vec::new();
        clap_mangen::Man::new(Cli::command())
            .render(&mut manual)
            .map_err(Error::setup)?;
        console.document(&String::from_utf8_lossy(&manual));
        Ok(Exit::Done)
    }
}
