//! Finds a finding's drill file, and says before anything runs whether a re-drill could count.

use std::path::{Path, PathBuf};

use drillbook_core::facts::SealedDrill;
use drillbook_core::finding::{Finding, FindingState};
use serde::Serialize;

use crate::drills::DrillFile;
use crate::folds::Folded;
use crate::{Engine, Error, Result};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RedrillPlan {
    /// The finding's whole id.
    pub finding: String,
    pub path: PathBuf,
    /// As many as the finding still needs.
    pub trials: u32,
    /// Why the run will verify nothing, though it can be made.
    pub warning: Option<String>,
}

/// What a re-drill would do if it began now.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RedrillOutlook {
    pub path: Option<PathBuf>,
    /// Why there can be none.
    pub refusal: Option<String>,
    /// The changes in the drill file that need an approver.
    pub unapproved: Vec<String>,
    /// Each expectation that it dropped or added, if that is among them.
    pub expectations: Vec<String>,
}

/// `path` is the drill file, if it is not where the finding's runs had it.
pub async fn redrill_plan(engine: &Engine, id: &str, path: Option<PathBuf>) -> Result<RedrillPlan> {
    let folded = engine.folded().await?;
    // One run re-drills a whole problem, if it is as long as the fix that needs most.
    let named = folded.named(id)?;
    let fixed = named
        .iter()
        .rev()
        .filter(|finding| finding.state == FindingState::Fixed);
    let finding = *fixed
        .max_by_key(|finding| finding.progress.remaining)
        .unwrap_or(&named[0]);
    let file = drill_file(engine, &folded, finding, path.as_deref())?;
    insist_on_same_drill(finding, &sealed(&file))?;
    let id = &finding.id;
    let (trials, warning) = match finding.state {
        FindingState::Fixed => (finding.progress.remaining, None),
        FindingState::Verified => (
            file.drill.trials,
            Some(format!(
                "{id} is already verified; this run checks that it stays so."
            )),
        ),
        _ => (
            finding.progress.remaining,
            Some(format!(
                "{id} has no recorded fix, so this run cannot verify it. Record one first: `drillbook findings fix {id} --note TEXT`."
            )),
        ),
    };
    Ok(RedrillPlan {
        finding: id.clone(),
        path: file.path,
        trials,
        warning,
    })
}

pub(super) fn outlook(engine: &Engine, folded: &Folded, finding: &Finding) -> RedrillOutlook {
    let file = match drill_file(engine, folded, finding, None) {
        Ok(file) => file,
        Err(error) => {
            return RedrillOutlook {
                refusal: Some(error.message),
                ..Default::default()
            };
        }
    };
    let plan = sealed(&file);
    RedrillOutlook {
        path: Some(file.path),
        refusal: insist_on_same_drill(finding, &plan)
            .err()
            .map(|error| error.message),
        unapproved: match finding.mismatch(&plan) {
            None => finding.unapproved_changes(&plan),
            Some(_) => vec![],
        },
        expectations: finding.changed_expectations(&plan),
    }
}

fn insist_on_same_drill(finding: &Finding, plan: &SealedDrill) -> Result<()> {
    let (id, changes) = (&finding.id, finding.unapproved_changes(plan));
    let message = match finding.mismatch(plan) {
        Some(why) => {
            format!("The drill as it now stands cannot verify {id}: {why}. Put it back as it was.")
        }
        None if changes.is_empty() || finding.state == FindingState::Verified => return Ok(()),
        None => format!(
            "Since {id} was found, {} changed, so a re-drill would verify nothing. Undo that, or have it approved: `drillbook findings approve {id} --by NAME --reason TEXT`.",
            finding.describe_changes(plan, &changes)
        ),
    };
    Err(Error::bad_input(message))
}

/// The drill as a run of it would seal it.
pub(crate) fn sealed(file: &DrillFile) -> SealedDrill {
    SealedDrill::of(file.redacted())
}

/// Only a file that this installation has run, or that is in its folder, is ever picked: a path in
/// an imported run is never followed.
pub(super) fn drill_file(
    engine: &Engine,
    folded: &Folded,
    finding: &Finding,
    chosen: Option<&Path>,
) -> Result<DrillFile> {
    let Finding {
        id,
        drill,
        practice,
        ..
    } = finding;
    let is_it =
        |file: &DrillFile| file.drill.id == *drill && engine.is_practice(&file.path) == *practice;
    if let Some(path) = chosen {
        let other = || {
            Error::bad_input(format!(
                "{} is not the drill of {id}, `{drill}`.",
                path.display()
            ))
        };
        return Some(engine.load_drill(path)?)
            .filter(is_it)
            .ok_or_else(other);
    }
    // A production twin has the same id, and is not where a failure in staging is re-drilled.
    let tier = finding.plan.drill.environment.tier;
    let runs = folded
        .runs
        .iter()
        .rev()
        .filter(|run| run.practice == *practice);
    let runs =
        runs.filter(|run| run.plan.drill.id == *drill && run.plan.drill.environment.tier == tier);
    let (same, other): (Vec<_>, Vec<_>) =
        runs.partition(|run| finding.mismatch(&run.plan).is_none());
    let last_run = same
        .into_iter()
        .chain(other)
        .find_map(|run| run.path.as_deref().map(Path::new));
    if let Some(file) = last_run
        .filter(|path| path.exists())
        .map(|path| engine.load_drill(path))
        .transpose()?
        && is_it(&file)
    {
        return Ok(file);
    }
    let listed = engine.team_drills().into_iter().find(|listed| {
        listed
            .view
            .as_ref()
            .is_some_and(|view| view.drill.id == *drill && view.drill.environment.tier == tier)
    });
    listed.map(|listed| engine.load_drill(&listed.path)).transpose()?.filter(is_it).ok_or_else(|| {
        Error::not_found(format!(
            "The file of the drill `{drill}` is not on this machine, or has moved. Open the folder that holds it, or name the file."
        ))
    })
}
