//! The pages that tie a published site together, and its feed.
//!
//! Nothing here reads a clock, so an unchanged record gives the same bytes.

use std::collections::BTreeMap;

use chrono::SecondsFormat;
use drillbook_core::clock::Timestamp;
use drillbook_core::finding::{Finding, FindingState, FindingStepKind};
use drillbook_core::game_day::GameDay;
use drillbook_core::run::{Purpose, RunSummary};
use drillbook_core::words::count;
use serde_json::json;

use crate::document::{Block, Document, SitePlace, Text};
use crate::story::{
    Standing, date, findings_table, reason_of, runs_table, shown, title_of, verdict_of,
};
use crate::templates;

const LATEST_RUNS: usize = 20;
const FEED_ENTRIES: usize = 100;

pub struct Site {
    /// Newest first.
    pub runs: Vec<RunSummary>,
    pub findings: Vec<Finding>,
    pub days: Vec<GameDay>,
    pub standing: Standing,
    /// The publisher's key.
    pub signer: String,
}

impl Site {
    pub fn overview(&self) -> Document {
        let mut page = Document::new("Drillbook", "Game days for our agents");
        page.say("What we broke on purpose, what we predicted, what happened, and what we fixed. A fix is verified only when the same fault fires again and the agent copes.");
        let counts = |run: &&RunSummary| {
            run.trusted && !run.opened.practice && run.opened.purpose != Purpose::Baseline
        };
        let real = self.findings.iter().filter(|finding| !finding.practice);
        let in_state = |state| {
            real.clone()
                .filter(|finding| finding.state == state)
                .count()
        };
        page.add(Block::Figures(vec![
            (self.runs.iter().filter(counts).count(), "drills run"),
            (in_state(FindingState::Open), "findings open"),
            (in_state(FindingState::Fixed), "fixes awaiting a re-drill"),
            (in_state(FindingState::Verified), "fixes verified"),
        ]));
        if self.runs.iter().any(|run| run.opened.practice) {
            page.say("Practice runs are listed, but do not count in these figures.");
        }
        let mut findings: Vec<&Finding> = self.findings.iter().collect();
        findings.sort_by_key(|finding| {
            (
                finding.state,
                finding.severity,
                std::cmp::Reverse(finding.opened),
            )
        });
        page.section("Findings", findings_table(findings));
        page.section("Drills", drills(self.runs.iter().filter(counts)));
        self.standing.add_to(&mut page, &self.runs);
        page.section("Game days", self.game_days());
        page.section(
            "Latest runs",
            runs_table(self.runs.iter().take(LATEST_RUNS)),
        );
        if self.runs.len() > LATEST_RUNS {
            page.say(Text::linked(
                format!("All {}", count(self.runs.len(), "run")),
                SitePlace::Runs,
            ));
        }
        page.add(Block::Heading("Check this record".into()));
        page.say(format!(
            "Copy this folder and run `drillbook verify FOLDER`. It was published with the key `{}`. A signature shows that nothing was changed afterwards; it does not show that every run was published.",
            self.signer
        ));
        page
    }

    pub fn all_runs(&self) -> Document {
        let mut page = Document::new(count(self.runs.len(), "run"), "Runs");
        page.add(runs_table(&self.runs));
        page
    }

    fn game_days(&self) -> Block {
        let rows = self.days.iter().rev().map(|day| {
            let title = shown(&day.plan.title).unwrap_or(&day.id);
            let done = format!("{} of {}", day.runs().count(), day.plan.agenda.len());
            let title = Text::linked(title, SitePlace::GameDay(day.id.clone()));
            vec![
                title,
                day.plan.starts.format("%-d %b %Y").into(),
                done.into(),
            ]
        });
        Block::Table {
            head: vec!["Game day", "When", "Drills run"],
            rows: rows.collect(),
        }
    }

    /// Verdicts, verified fixes, regressions and game days, newest first, as Atom.
    pub fn feed(&self) -> String {
        let mut news: Vec<(Timestamp, String, SitePlace, String, String)> = Vec::new();
        for run in &self.runs {
            let title = format!("{}: {}", title_of(run), verdict_of(run).words);

            let (at, id) = (run.judged.unwrap_or(run.started), format!("run:{}", run.id));
            news.push((
                at,
                id,
                SitePlace::Run(run.id.clone()),
                title,
                reason_of(run),
            ));
        }
        for finding in &self.findings {
            for step in &finding.history {
                let what = match step.kind {
                    FindingStepKind::Opened => "Found",
                    FindingStepKind::Verified => "Fix verified",
                    FindingStepKind::Regressed => "Regression",
                    _ => continue,
                };
                let id = format!("finding:{}:{}", finding.id, step.at.timestamp_micros());
                let (link, title) = (SitePlace::Finding(finding.id.clone()), &finding.title);
                news.push((
                    step.at,
                    id,
                    link,
                    format!("{what}: {title}"),
                    step.sentence.clone(),
                ));
            }
        }
        for (day, ended) in self.days.iter().filter_map(|day| Some((day, day.ended?))) {
            let title = format!("Game day: {}", shown(&day.plan.title).unwrap_or(&day.id));
            news.push((
                ended,
                format!("game-day:{}", day.id),
                SitePlace::GameDay(day.id.clone()),
                title,
                String::new(),
            ));
        }
        news.sort_by(|one, other| (other.0, &other.1).cmp(&(one.0, &one.1)));

        let time = |at: Timestamp| at.to_rfc3339_opts(SecondsFormat::Secs, true);
        let updated = time(news.first().map(|newest| newest.0).unwrap_or_default());
        let newest = news.into_iter().take(FEED_ENTRIES);
        let entries = newest.map(|(at, id, link, title, summary)| {
            let [id, link, title, summary] =
                [id, link.path(), title, summary].map(|text| text.replace('`', ""));
            json!({"id": id, "link": link, "title": title, "summary": summary, "updated": time(at)})
        });
        let entries: Vec<_> = entries.collect();
        let context = json!({"signer": self.signer, "updated": updated, "entries": entries});
        templates::render("feed.xml", context)
    }
}

fn drills<'a>(newest_first: impl Iterator<Item = &'a RunSummary>) -> Block {
    let mut drills = BTreeMap::new();
    for run in newest_first {
        drills.entry(&run.opened.drill).or_insert((run, 0)).1 += 1;
    }
    let rows = drills
        .into_values()
        .map(|(last, runs): (&RunSummary, u32)| {
            let title = Text::linked(title_of(last), SitePlace::Run(last.id.clone()));
            let cadence = last
                .drill
                .as_ref()
                .and_then(|drill| drill.cadence.as_deref());
            let (agent, when) = ((&last.opened.agent).into(), date(last.started).into());
            vec![
                title,
                agent,
                cadence.unwrap_or("None").into(),
                runs.into(),
                when,
                verdict_of(last),
            ]
        });
    let head = vec!["Drill", "Agent", "Cadence", "Runs", "Last run", "Verdict"];
    Block::Table {
        head,
        rows: rows.collect(),
    }
}
