//! `publish` and `post`: the two ways to tell outsiders.

use std::path::PathBuf;

use clap::Args;
use drillbook_core::words::{count, list};
use drillbook_engine::Result;
use drillbook_engine::share::{
    self, Disclosure, FileChange, PostRequest, PostTarget, PublishRequest,
};

use super::export::{PartName, describe_left_out, parts};
use crate::console::Console;
use crate::exit::Exit;
use crate::page::Page;

/// Write the record as a static site that anyone can read and verify
#[derive(Args)]
#[command(after_help = "Examples:
  drillbook publish site
  drillbook publish site --with notes,names --dry-run")]
pub struct Publish {
    /// The folder; it may be a git repository
    dir: PathBuf,
    /// Private parts to include; by default none is
    #[arg(long, value_delimiter = ',', value_name = "PARTS")]
    with: Vec<PartName>,
    /// Show the free text that would go out and the files that would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

/// Post a summary through a tool of an MCP server, such as a forum or an issue tracker
#[derive(Args)]
#[command(after_help = r#"Examples:
  drillbook post F-91c0 --url https://tracker.example.com/mcp --token-env TRACKER_TOKEN \
    --tool create_issue --arguments '{"title": "${title}", "body": "${summary}"}' --save
  drillbook post RUN --dry-run"#)]
pub struct Post {
    /// A run, finding or game day
    id: String,
    /// The server's Streamable HTTP address; with none, the saved one
    #[arg(long, requires_all = ["tool", "arguments"])]
    url: Option<String>,
    /// The variable that holds the server's bearer token
    #[arg(long, value_name = "NAME", requires = "url")]
    token_env: Option<String>,
    /// The tool that posts
    #[arg(long, requires = "url")]
    tool: Option<String>,
    /// Its arguments: a JSON object whose strings may hold ${id}, ${title} and ${summary}
    #[arg(long, value_name = "JSON", requires = "url")]
    arguments: Option<String>,
    /// Keep this server, tool and arguments for next time
    #[arg(long, requires = "url")]
    save: bool,
    /// Private parts to include; by default none is
    #[arg(long, value_delimiter = ',', value_name = "PARTS")]
    with: Vec<PartName>,
    /// Show what would be sent, and send nothing
    #[arg(long)]
    dry_run: bool,
}

impl Publish {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        let with = parts(self.with);
        let included: Vec<_> = with.iter().map(|part| part.word()).collect();
        let request = |previewed| PublishRequest {
            folder: Some(self.dir.clone()),
            with: with.clone(),
            previewed,
        };
        let mut plan = console
            .busy("Comparing", share::preview_site(&engine, request(None)))
            .await?;
        if !self.dry_run {
            console.tell(|page| describe_disclosure(&plan.disclosure, page));
            let publishing = share::publish_site(&engine, request(Some(plan.digest)));
            plan = console.busy("Publishing", publishing).await?;
        }
        console.print(&plan, |page| {
            let what = [
                (plan.runs, "run"),
                (plan.findings, "finding"),
                (plan.game_days, "game day"),
            ];
            let what = list(&what.map(|(number, noun)| count(number, noun)));
            let changed = plan
                .files
                .iter()
                .filter(|file| file.change != FileChange::Same);
            let (files, folder) = (count(changed.clone().count(), "file"), self.dir.display());
            if self.dry_run {
                describe_disclosure(&plan.disclosure, page);
                page.line(format!(
                    "Would publish {what} to {folder}, writing {files}:"
                ));
                page.table(&[], changed.map(|file| vec![(&file.name).into()]));
            } else {
                page.line(format!("Published {what} to {folder}, writing {files}."));
            }
            page.line(match included[..] {
                [] => "Bodies, notes, host names and people's names are left out.".into(),
                _ => format!("It includes {}.", list(&included)),
            });
        });
        Ok(Exit::Done)
    }
}

fn describe_disclosure(disclosure: &Disclosure, page: &mut Page) {
    let texts = disclosure
        .free_text
        .iter()
        .map(|text| vec![text.trim().into()]);
    page.section("This free text goes out", &[], texts);
    if !disclosure.withheld_names.is_empty() {
        page.line(format!(
            "Withheld everywhere: {}.",
            list(&disclosure.withheld_names)
        ));
    }
    describe_left_out(&disclosure.left_out, page);
}

impl Post {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        let given = self.url.zip(self.tool).zip(self.arguments);
        let target = given.map(|((url, tool), arguments)| PostTarget {
            url,
            token_env: self.token_env,
            tool,
            arguments,
        });
        if self.save {
            share::set_post_target(&engine, target.clone()).await?;
        }
        let request = PostRequest {
            id: self.id,
            with: parts(self.with),
            target,
        };
        let post = match self.dry_run {
            true => share::draft_post(&engine, request).await?,
            false => {
                console
                    .busy("Posting", share::send_post(&engine, request))
                    .await?
            }
        };
        console.print(&post, |page| {
            let place = format!("{} at {}", post.tool, post.url);
            match &post.reply {
                Some(reply) => page.line(format!("Posted through {place}.")).line(reply),
                None => page.line(format!("Would send to {place}:\n{:#}", post.arguments)),
            };
        });
        Ok(Exit::Done)
    }
}
