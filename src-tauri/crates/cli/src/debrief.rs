//! A run's result: prediction beside reality, for people and as JSON.

use drillbook_core::checklist::ChecklistReport;
use drillbook_core::drill::excerpt;
use drillbook_core::entry::Event;
use drillbook_core::finding::Finding;
use drillbook_core::judge::{BaselineResult, Outcome, PassRate, RULES, Surprise, TrialResult};
use drillbook_core::run::{
    BASELINE, BlindSpot, Call, Note, Purpose, ReachedInPass, ReachedTool, ResultRow, RunEvent,
    Stopped, Turn,
};
use drillbook_engine::findings::{RunFindingsInput, run_findings};
use drillbook_engine::run::view::{ListCalls, RunInput, RunView, list_calls};
use drillbook_engine::timeline::list_reached;
use drillbook_engine::{CallQuery, Engine, Result};
use serde::Serialize;

use crate::console::Console;
use crate::conversation::{self, TurnWithCalls};
use crate::exit::Exit;
use crate::page::{Page, Tone, local};
use crate::rows::{RunRow, blind_spot_row, call_row, verdict_cell};

#[derive(Serialize)]
pub struct Debrief {
    #[serde(flatten)]
    pub row: RunRow,
    reason: String,
    seed: u32,
    /// The most trials that ran side by side.
    jobs: u32,
    #[serde(skip)]
    jobs_words: Option<String>,
    commit: Option<String>,
    uncommitted_changes: bool,
    #[serde(skip)]
    commit_words: Option<String>,
    /// The run whose baseline this one shares.
    baseline_from: Option<String>,
    /// The dependencies that Drillbook played.
    stand_ins: Vec<String>,
    #[serde(skip)]
    stand_in_words: Option<String>,
    statement: Option<String>,
    faults: Vec<String>,
    predictions: Vec<String>,
    #[serde(skip)]
    results: Vec<ResultRow>,
    checklist: Option<ChecklistReport>,
    baseline: Option<BaselineResult>,
    trials: Vec<TrialResult>,
    rate: Option<PassRate>,
    surprises: Vec<Surprise>,
    blind_spots: Vec<BlindSpot>,
    refused_hosts: Vec<String>,
    /// The version of the rules that judged it.
    rules: u32,
    stopped: Option<Stopped>,
    /// After a stop: all that had reached a tool, in every pass.
    reached: Option<Vec<ReachedTool>>,
    notes: Vec<Note>,
    pub findings: Vec<Finding>,
    /// The pass that `calls` and `answer` are from.
    pass: Option<u32>,
    calls: Vec<Call>,
    /// The place of the first of `calls` in its pass, from 1.
    calls_from: u32,
    pub calls_in_pass: u64,
    answer: Option<String>,
    /// Empty unless the drill is a conversation.
    turns: Vec<TurnWithCalls>,
}

/// More than a terminal can usefully show; `show --from` goes on.
const CALLS_SHOWN: u32 = 200;

impl Debrief {
    pub async fn of(console: &Console, engine: &Engine, view: RunView) -> Result<Self> {
        Self::with_calls(console, engine, view, None, 1).await
    }

    /// With no `pass`, it shows the calls of the pass that explains most. `from` counts from 1.
    pub async fn with_calls(
        console: &Console,
        engine: &Engine,
        view: RunView,
        pass: Option<u32>,
        from: u32,
    ) -> Result<Self> {
        let RunView {
            summary,
            judgement,
            faults,
            predictions,
            results,
            outline,
            ..
        } = view;
        let missed = judgement.trials.iter().find(|trial| trial.broke());
        let telling = missed.or(judgement.trials.last()).map(|trial| trial.pass);
        let pass = pass
            .or(telling)
            .or(summary.opened.baseline.then_some(BASELINE));
        let query = CallQuery {
            pass,
            offset: Some(from - 1),
            limit: Some(CALLS_SHOWN),
            // Only JSON shows the requests, and a model's may be megabytes each.
            without_history: Some(!console.is_json()),
            ..CallQuery::default()
        };
        let page = list_calls(
            engine,
            ListCalls {
                run: summary.id.clone(),
                query,
            },
        )
        .await?;
        let (mut notes, mut answer) = (Vec::new(), None);
        let mut turns = Vec::new();
        for entry in outline {
            if let (Some(pass), Some(event)) = (pass, entry.event.as_run()) {
                Turn::observe(&mut turns, pass, event);
            }
            match entry.event {
                Event::Run(RunEvent::Note(note)) => notes.push(note),
                Event::Run(RunEvent::PassEnded(end)) if Some(end.pass) == pass => {
                    answer = Some(end.answer)
                }
                _ => {}
            }
        }
        let reached = match summary.stopped {
            Some(_) => Some(
                list_reached(
                    engine,
                    RunInput {
                        run: summary.id.clone(),
                    },
                )
                .await?,
            ),
            None => None,
        };
        Ok(Self {
            results,
            reached,
            row: (&summary).into(),
            reason: judgement.reason,
            seed: summary.opened.seed,
            jobs: summary.opened.jobs.unwrap_or(1),
            jobs_words: summary.opened.jobs_words(),
            commit_words: summary.opened.commit_words(),
            commit: summary.opened.commit,
            uncommitted_changes: summary.opened.uncommitted_changes,
            baseline_from: summary.opened.baseline_from,
            stand_ins: summary
                .drill
                .iter()
                .flat_map(|drill| drill.stand_ins())
                .collect(),
            stand_in_words: summary
                .drill
                .as_ref()
                .and_then(|drill| drill.stand_in_words()),
            findings: findings_of(engine, &summary.id).await?,
            statement: summary
                .drill
                .and_then(|drill| drill.hypothesis)
                .map(|hypothesis| hypothesis.statement),
            faults,
            predictions,
            checklist: summary.checklist,
            baseline: judgement.baseline,
            trials: judgement.trials,
            rate: judgement.rate,
            surprises: judgement.surprises,
            blind_spots: judgement.blind_spots,
            refused_hosts: judgement.refused_hosts,
            rules: judgement.rules,
            stopped: summary.stopped,
            notes,
            pass,
            turns: conversation::with_calls(turns, &page.calls),
            calls: page.calls,
            calls_from: from,
            calls_in_pass: page.total,
            answer,
        })
    }

    pub fn exit(&self) -> Exit {
        match (&self.stopped, self.row.verdict) {
            (Some(stopped), _) if !stopped.confirmed => Exit::StopUnconfirmed,
            (None, _) if self.is_healthy_baseline() => Exit::Done,
            (_, verdict) => verdict.map_or(Exit::Inconclusive, Exit::from),
        }
    }

    fn is_healthy_baseline(&self) -> bool {
        self.row.purpose == Purpose::Baseline
            && self
                .baseline
                .as_ref()
                .is_some_and(|baseline| baseline.healthy)
    }

    pub fn describe(&self, page: &mut Page) {
        let row = &self.row;
        page.heading(&row.title).line(Tone::Faint.of(format!(
            "Run {} · {}",
            row.run,
            local(row.started)
        )));
        if let Some(commit) = &self.commit_words {
            page.line(Tone::Faint.of(format!("Commit {commit}")));
        }
        if let Some(words) = &self.jobs_words {
            page.line(Tone::Faint.of(words));
        }
        if let Some(run) = &self.baseline_from {
            page.line(Tone::Faint.of(format!("Its baseline is shared from run {run}")));
        }
        if let Some(words) = &self.stand_in_words {
            page.line(Tone::Warning.of(words));
        }
        if row.purpose != Purpose::Baseline {
            self.describe_predictions(page);
        }
        self.describe_calls(page);
        let surprise = |(surprise, number): (&Surprise, u32)| {
            let predicted = if surprise.welcome {
                " (as predicted)"
            } else {
                ""
            };
            vec![
                Tone::Faint.of(number),
                format!("{}{predicted}", surprise.sentence).into(),
            ]
        };
        page.section(
            "Surprises",
            &[],
            self.surprises.iter().zip(1..).map(surprise),
        );
        let unseen = self.blind_spots.iter().map(blind_spot_row);
        page.section("What Drillbook could not see", &[], unseen);
        let refused = self.refused_hosts.iter().map(|host| vec![host.into()]);
        page.section(
            "Undeclared hosts that the agent was kept from",
            &[],
            refused,
        );
        page.section(
            "Notes",
            &[],
            self.notes
                .iter()
                .map(|note| vec![Tone::Faint.of(&note.by), (&note.text).into()]),
        );
        let finding = |finding: &Finding| {
            vec![
                (&finding.id).into(),
                finding.state.word().into(),
                (&finding.title).into(),
            ]
        };
        page.section("Findings", &[], self.findings.iter().map(finding));
        page.line("");
        if let Some(warning) = (self.baseline.as_ref()).and_then(|pass| pass.warning.as_ref()) {
            page.line(Tone::Warning.of(warning));
        }
        match row.verdict {
            Some(_) if self.exit() == Exit::Done && self.is_healthy_baseline() => page.words([
                Tone::Good.of("healthy:"),
                "With no fault, the agent ended in time and without error.".into(),
            ]),
            verdict => page.words([verdict_cell(verdict, ":"), self.reason.as_str().into()]),
        };
        if self.rules < RULES {
            page.line(Tone::Warning.of(format!(
                "This verdict is from version {} of the rules. Today's are version {RULES}, and may judge otherwise; run the drill again.",
                self.rules
            )));
        }
        self.stopped
            .iter()
            .for_each(|stopped| describe_stop(stopped, page));
        let reached = self.reached.iter().flatten().map(|tool| {
            let passes: Vec<_> = tool.passes.iter().map(ReachedInPass::words).collect();
            let effect = if tool.writes {
                Tone::Warning.of("may write")
            } else {
                Tone::Faint.of("reads")
            };
            vec![
                (&tool.name).into(),
                effect,
                (&tool.sentence).into(),
                Tone::Faint.of(passes.join(", ")),
            ]
        });
        page.section("Already reached a tool, and not undone", &[], reached);
    }

    fn describe_predictions(&self, page: &mut Page) {
        page.section(
            "The faults",
            &[],
            self.faults.iter().map(|fault| vec![fault.into()]),
        );
        page.heading("Prediction beside reality");
        page.table(
            &[],
            self.statement
                .iter()
                .map(|statement| vec![Tone::Faint.of(format!("“{}”", statement.trim()))]),
        );
        let rows = self.results.iter().map(|row| {
            let mark = match row.outcome {
                Some(Outcome::Missed) => Tone::Bad.of("✗ missed"),
                Some(Outcome::Met) => Tone::Good.of("✓ met"),
                _ => Tone::Warning.of("? undecided"),
            };
            let mut tally = format!("met in {} of {}", row.times(Outcome::Met), row.counted());
            let undecided = row.times(Outcome::Undecided) + row.times(Outcome::Waiting);
            if undecided > 0 {
                tally += &format!(", undecided in {undecided}");
            }
            vec![
                mark,
                (&row.predicted).into(),
                Tone::Faint.of(tally),
                (&row.happened).into(),
            ]
        });
        page.table(&[], rows);
        let rate = self.rate.map(|rate| rate.sentence_among(self.trials.len()));
        page.table(&[], rate.map(|rate| vec![rate.into()]));
    }

    fn describe_calls(&self, page: &mut Page) {
        let Some(pass) = self.pass else { return };
        page.heading(if pass == BASELINE {
            "The baseline's calls".into()
        } else {
            format!("Trial {pass}'s calls")
        });
        if self.calls_from > 1 {
            let (from, all) = (self.calls_from, self.calls_in_pass);
            page.line(format!("  From call {from} of {all}."));
        }
        if !self.turns.is_empty() {
            conversation::describe(&self.turns, &self.calls, page);
        } else if self.calls.is_empty() {
            page.line("  None is in the record.");
        } else {
            page.table(
                &["  AT", "CALL", "THE TOOL", "THE AGENT GOT"],
                self.calls.iter().map(call_row),
            );
        }
        let next = u64::from(self.calls_from) + self.calls.len() as u64;
        if next <= self.calls_in_pass {
            let (more, run) = (self.calls_in_pass + 1 - next, &self.row.run);
            page.line(format!(
                "  … and {more} more: drillbook show {run} --trial {pass} --from {next}"
            ));
        }
        if let Some(answer) = self
            .answer
            .as_deref()
            .filter(|answer| self.turns.is_empty() && !answer.trim().is_empty())
        {
            page.table(
                &[],
                [vec![
                    Tone::Faint.of("It answered:"),
                    excerpt(answer, 400).into(),
                ]],
            );
        }
    }
}

/// The findings that the run showed or bears on, as they now stand.
pub async fn findings_of(engine: &Engine, run: &str) -> Result<Vec<Finding>> {
    let found = run_findings(engine, RunFindingsInput { run: run.into() }).await?;
    Ok(found.into_iter().map(|found| found.finding).collect())
}

pub fn describe_stop(stopped: &Stopped, page: &mut Page) {
    if stopped.confirmed {
        let took = stopped
            .took_ms
            .map(|ms| format!(" in {ms:.0} ms"))
            .unwrap_or_default();
        page.line(format!(
            "The stop was confirmed{took}. What had reached a tool is not undone."
        ));
    } else {
        page.line(Tone::Bad.of("THE STOP IS NOT CONFIRMED. Still there:"));
        page.table(
            &[],
            stopped.left.iter().map(|leftover| vec![leftover.into()]),
        );
    }
}
