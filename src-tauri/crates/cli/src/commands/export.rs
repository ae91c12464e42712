use std::path::PathBuf;

use clap::{Args, ValueEnum};
use drillbook_core::words::list;
use drillbook_engine::Result;
use drillbook_engine::share::{ExportFormat, ExportRequest, Part, export_record};

use crate::console::Console;
use crate::exit::Exit;
use crate::page::{Page, Tone};

/// Write a run, finding or game day to one file: signed entries, HTML or Markdown
#[derive(Args)]
#[command(after_help = "Examples:
  drillbook export RUN --out run.jsonl                    For `verify` and `import`
  drillbook export F-91c0 --out ticket.md --without names
  drillbook export --out everything.jsonl")]
pub struct Export {
    /// A run, finding or game day; with none, the whole record
    id: Option<String>,
    /// The file to write
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    /// By default it follows the file's name: .html, .md, or else JSON Lines
    #[arg(long)]
    format: Option<Format>,
    /// Parts to leave out
    #[arg(long, value_delimiter = ',', value_name = "PARTS")]
    without: Vec<PartName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Jsonl,
    Html,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PartName {
    /// What agents, tools and models said
    Bodies,
    /// People's names
    Names,
    /// What people wrote
    Notes,
    /// Addresses, paths and commands
    Hosts,
}

pub fn parts(names: impl IntoIterator<Item = PartName>) -> Vec<Part> {
    let part = |name| match name {
        PartName::Bodies => Part::Bodies,
        PartName::Names => Part::Names,
        PartName::Notes => Part::Notes,
        PartName::Hosts => Part::Hosts,
    };
    names.into_iter().map(part).collect()
}

impl Export {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let all = PartName::value_variants().iter().copied();
        let with = parts(all.filter(|part| !self.without.contains(part)));
        let format = self.format.map(|format| match format {
            Format::Jsonl => ExportFormat::Jsonl,
            Format::Html => ExportFormat::Html,
            Format::Markdown => ExportFormat::Markdown,
        });
        let request = ExportRequest {
            id: self.id,
            out: self.out,
            format,
            with,
        };
        let engine = console.engine().await?;
        let done = console
            .busy("Exporting", export_record(&engine, request))
            .await?;
        console.print(&done, |page| {
            page.line(format!("Wrote {}.", done.out.display()));
            if let Some(entries) = done.entries {
                let size = super::verify::entries(entries);
                page.line(format!("It holds {size}, signed by {}.", done.signer));
            }
            describe_left_out(&done.left_out, page);
        });
        Ok(Exit::Done)
    }
}

pub fn describe_left_out(subjects: &[String], page: &mut Page) {
    if !subjects.is_empty() {
        page.line(Tone::Warning.of(format!(
            "Signed entries of {} are left out: they hold a name that cannot be taken out of them.",
            list(subjects)
        )));
    }
}
