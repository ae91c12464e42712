//! Attending a run from a terminal: the checklist as it is walked, and each pass as it ends.

use std::collections::BTreeSet;
use std::time::Duration;

use drillbook_core::checklist::{Observer, Standing, Step};
use drillbook_core::drill::Tier;
use drillbook_core::judge::Judgement;
use drillbook_core::run::BASELINE;
use drillbook_core::words::{count, list};
use drillbook_engine::checklist::{BeginChecklist, ChecklistView, walk_through};
use drillbook_engine::run::Started;
use drillbook_engine::run::view::{RunInput, RunView, get_run, own_judgement};
use drillbook_engine::{Engine, Result};

use crate::console::Console;
use crate::page::{Page, Tone};
use crate::rows::trial_result;

const REFRESH: Duration = Duration::from_millis(200);

/// Walks the checklist, then watches the run to its verdict.
pub async fn drill(
    console: &Console,
    engine: &Engine,
    input: BeginChecklist,
    observers: &[Observer],
) -> Result<RunView> {
    let started = unlock(console, engine, input, observers).await?;
    follow(console, engine, started).await
}

/// Walks the checklist, and starts what it unlocks.
pub async fn unlock(
    console: &Console,
    engine: &Engine,
    input: BeginChecklist,
    observers: &[Observer],
) -> Result<Started> {
    let on_step = |step, view: &ChecklistView| console.tell(|page| describe_step(step, view, page));
    let walk = walk_through(engine, input, observers.to_vec(), on_step);
    let started = console.busy("Walking the checklist", walk).await?;
    console.tell(|page| {
        page.line("Injection is unlocked. To stop: Ctrl-C, or `drillbook abort` in any terminal.");
    });
    Ok(started)
}

pub async fn follow(console: &Console, engine: &Engine, started: Started) -> Result<RunView> {
    let run = started.run.clone();
    let view = || get_run(engine, RunInput { run: run.clone() });
    let mut so_far = view().await.ok();
    if let Some(earlier) =
        (so_far.as_ref()).and_then(|view| view.summary.opened.baseline_from.as_ref())
    {
        let shared = format!("The set-up is that of run {earlier}, whose baseline is shared.");
        console.tell(|page| _ = page.line(Tone::Faint.of(shared)));
    }
    let mut told = BTreeSet::new();
    let mut tell_news = |view: &RunView| {
        let mut passes = ended_passes(&view.judgement, view.summary.opened.trials);
        passes.retain(|(pass, _)| told.insert(*pass));
        console.tell(|page| {
            for line in passes.iter().flat_map(|(_, lines)| lines) {
                page.line(Tone::Faint.of(line));
            }
        });
    };
    let progress = async {
        loop {
            tokio::time::sleep(REFRESH).await;
            if let Some((view, judgement)) = so_far.as_mut().zip(own_judgement(engine, &run).await)
            {
                view.judgement = judgement;
                tell_news(view);
            }
        }
    };
    tokio::select! {
        finished = console.busy("Running", started.finished()) => finished?,
        () = progress => {}
    }
    view().await.inspect(tell_news)
}

/// The lines to print for each pass.
fn ended_passes(judgement: &Judgement, trials: u32) -> Vec<(u32, Vec<String>)> {
    let healthy = judgement
        .baseline
        .iter()
        .filter(|baseline| baseline.healthy)
        .map(|baseline| {
            let blinding = baseline
                .blind_spots
                .iter()
                .filter(|spot| !spot.expectations.is_empty());
            let warnings = blinding
                .map(|spot| format!("  This may leave a check undecided: {}", spot.message));
            let health = match &baseline.warning {
                Some(warning) => format!("Baseline: healthy enough for trials. {warning}"),
                None => "Baseline: healthy".into(),
            };
            let lines = std::iter::once(health).chain(warnings);
            (BASELINE, lines.collect::<Vec<_>>())
        });
    let ended = judgement
        .trials
        .iter()
        .filter(|trial| trial.ending.is_some());
    healthy
        .chain(ended.map(|trial| {
            let (pass, result) = (trial.pass, trial_result(trial));
            (pass, vec![format!("Trial {pass} of {trials}: {result}")])
        }))
        .collect()
}

fn describe_step(step: Step, view: &ChecklistView, page: &mut Page) {
    let (report, title) = (&view.report, format!("{}:", step.title()));
    if view.refusals.iter().any(|refusal| refusal.step == step) {
        page.words([Tone::Bad.of("✗"), title.into(), "refused".into()]);
        if step == Step::Observers && report.observers.is_empty() && view.game_day.is_none() {
            page.line("  Add `--observer NAME`, or `--present NAME` for one who is here with you.");
        }
        return;
    }
    let production = view.view.drill.environment.tier == Tier::Production;
    let summary = match step {
        Step::Staging if production => "every condition for production is met".into(),
        Step::Staging => {
            let all = report.staging.as_deref().unwrap_or_default();
            let verified = all
                .iter()
                .filter(|evidence| evidence.standing == Standing::Verified)
                .count();
            format!(
                "nothing looks like production; {verified} proven, {} only stated",
                all.len() - verified
            )
        }
        Step::Hypothesis => count(view.view.predictions.len(), "check"),
        Step::Observers => list(
            &report
                .observers
                .iter()
                .map(|observer| &observer.name)
                .collect::<Vec<_>>(),
        ),
        Step::AbortTest => report.abort_test.as_ref().map_or_else(String::new, |test| {
            let (held, took) = (
                test.held.as_deref().unwrap_or_default(),
                test.took_ms.unwrap_or_default(),
            );
            format!(
                "with a call to {held} paused, the agent and the fault were gone in {took:.0} ms"
            )
        }),
    };
    page.words([Tone::Good.of("✓"), title.into(), summary.into()]);
    if production && step == Step::Staging {
        page.line(Tone::Bad.of("!!!!!!!!  THIS RUN IS IN PRODUCTION  !!!!!!!!"));
    }
    if let (Step::Hypothesis, Some(warning)) = (step, &view.warning) {
        page.words([Tone::Warning.of("  warning:"), warning.into()]);
    }
    if step == Step::Staging {
        let rows = report.staging.iter().flatten().map(|evidence| {
            let standing = if evidence.standing == Standing::Verified {
                "proven"
            } else {
                "only stated"
            };
            [&evidence.subject, standing, &evidence.detail]
                .map(|text| Tone::Faint.of(text))
                .into()
        });
        page.table(&[], rows);
    }
}
