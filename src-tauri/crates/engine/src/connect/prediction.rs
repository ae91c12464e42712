//! Writing a drill's prediction in a form, and adding to it what a run has shown.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use drillbook_core::connect::AgentMap;
use drillbook_core::drill::{Drill, Expectation, Hypothesis, KnownTools, Target};
use drillbook_core::run::RunSummary;
use drillbook_core::words::sentence;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::propose::survey;
use crate::drills::{DrillFile, PathInput};
use crate::run::view::summary;
use crate::{Engine, Error, Result, RunFilter};

commands!(
    open_prediction,
    review_prediction,
    save_prediction,
    expect_next_time
);

const RECENT_RUNS: u32 = 50;

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct OpenedPrediction {
    pub hypothesis: Hypothesis,
    /// Changes whenever the file does.
    pub revision: String,
    /// The dependencies and every tool that they are known to have.
    pub tools: Vec<Target>,
}

/// The drill with its HTTP routes named, and its agent's tools as its latest run saw them.
pub(crate) async fn latest_survey(engine: &Engine, file: &DrillFile) -> Result<(Drill, AgentMap)> {
    let recent = engine
        .store()
        .runs(&RunFilter {
            limit: Some(RECENT_RUNS),
            ..RunFilter::default()
        })
        .await?;
    let is_same_agent = |run: &&RunSummary| {
        let same_folder = Path::new(&run.opened.path).parent() == Some(file.folder());
        run.local && same_folder && run.opened.agent == file.drill.agent.name()
    };
    match recent.iter().find(is_same_agent) {
        Some(run) => survey(engine, run, file.clone(), &Default::default())
            .await
            .map(|observed| (observed.file.drill, observed.map)),
        None => Ok((
            file.drill.clone(),
            AgentMap::new(&file.drill, &Default::default(), &[], &[]),
        )),
    }
}

pub async fn open_prediction(
    engine: &Engine,
    PathInput { path }: PathInput,
) -> Result<OpenedPrediction> {
    let file = engine.glance_at_drill(&path)?;
    Ok(OpenedPrediction {
        hypothesis: file.written_hypothesis(),
        revision: file.revision(),
        tools: known_targets(engine, &file).await?,
    })
}

/// The dependencies, and every tool that the drill names or its agent's latest run saw.
pub(super) async fn known_targets(engine: &Engine, file: &DrillFile) -> Result<Vec<Target>> {
    let (_, map) = latest_survey(engine, file).await?;
    let (drill, hypothesis) = (&file.drill, file.written_hypothesis());
    let mut targets = BTreeSet::<Target>::new();
    for (name, dependency) in &drill.dependencies {
        targets.insert(name.as_str().into());
        let routes = dependency.tools.keys();
        targets.extend(routes.map(|tool| Target::from(format!("{name}.{tool}").as_str())));
    }
    let seen = map.tools().filter(|tool| tool.route.is_none());
    targets.extend(seen.map(|tool| tool.target.clone()));
    let faults = drill.faults.iter().filter(|fault| fault.needs_call());
    targets.extend(faults.map(|fault| fault.target.clone()));
    let checked = hypothesis.expect.iter().flat_map(Expectation::targets);
    targets.extend(checked.map(|(_, target)| target.clone()));
    Ok(targets.into_iter().collect())
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ReviewPrediction {
    pub path: PathBuf,
    /// Expectations as a form has them so far, which may not yet be whole.
    #[cfg_attr(feature = "typescript", ts(type = "unknown[]"))]
    pub expect: Vec<Value>,
    /// HTTP routes that the baseline showed will be named in the new drill.
    pub proposed: bool,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ReviewedExpectation {
    pub sentence: Option<String>,
    pub problem: Option<String>,
}

/// Each expectation as a sentence, or why it will not do.
pub async fn review_prediction(
    engine: &Engine,
    input: ReviewPrediction,
) -> Result<Vec<ReviewedExpectation>> {
    let file = engine.glance_at_drill(&input.path)?;
    let (named, map) = latest_survey(engine, &file).await?;
    let (drill, known) = (
        if input.proposed { named } else { file.drill },
        map.known_tools(),
    );
    let review = |value: Value| match Expectation::deserialize(&value) {
        Ok(expectation) => {
            let problem = problem(&expectation, &drill, &known);
            ReviewedExpectation {
                sentence: problem.is_none().then(|| expectation.sentence()),
                problem,
            }
        }
        Err(error) => ReviewedExpectation {
            sentence: None,
            problem: Some(unreadable(&error)),
        },
    };
    Ok(input.expect.into_iter().map(review).collect())
}

fn unreadable(error: &serde_json::Error) -> String {
    let message = error.to_string();
    match message.strip_prefix("missing field ") {
        Some(field) => format!("Fill in {field}."),
        None if message.contains("expected u") => "A count must be a whole number, from 0.".into(),
        None => sentence(&message),
    }
}

/// Reads a hypothesis from a form, and says plainly which expectation is not whole.
pub(crate) fn whole<'de, D: Deserializer<'de>>(form: D) -> Result<Hypothesis, D::Error> {
    let form = Value::deserialize(form)?;
    for (expectation, number) in form["expect"].as_array().into_iter().flatten().zip(1..) {
        if let Err(error) = Expectation::deserialize(expectation) {
            let why = unreadable(&error);
            return Err(de::Error::custom(format!("Check {number}: {why}")));
        }
    }
    Hypothesis::deserialize(&form).map_err(de::Error::custom)
}

fn problem(expectation: &Expectation, drill: &Drill, known: &KnownTools) -> Option<String> {
    let flaw = expectation
        .flaws(drill)
        .into_iter()
        .next()
        .map(|flaw| sentence(&flaw.message));
    flaw.or_else(|| {
        expectation
            .cannot_fail(drill, known)
            .map(|cause| format!("This {cause}."))
    })
}

pub(super) fn insist_it_can_fail(drill: &Drill, map: &AgentMap) -> Result<()> {
    let Hypothesis { statement, expect } = drill.hypothesis.clone().unwrap_or_default();
    if statement.trim().is_empty() || expect.is_empty() {
        return Err(Error::bad_input(
            "Write what you predict, and at least one check.",
        ));
    }
    let known = map.known_tools();
    let numbered = |(expectation, number)| {
        Some(format!(
            "Check {number}: {}",
            problem(expectation, drill, &known)?
        ))
    };
    let problem = expect.iter().zip(1..).find_map(numbered);
    let problem = problem.or_else(|| drill.flaws().first().map(|flaw| sentence(&flaw.message)));
    problem.map_or(Ok(()), |problem| Err(Error::bad_input(problem)))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SavePrediction {
    pub path: PathBuf,
    /// The file's revision when the editing began.
    pub revision: String,
    #[serde(deserialize_with = "whole")]
    pub hypothesis: Hypothesis,
}

/// Keeps the file's comments, and refuses if it was edited elsewhere meanwhile.
pub async fn save_prediction(engine: &Engine, input: SavePrediction) -> Result<()> {
    let file = engine.glance_at_drill(&input.path)?;
    file.insist_unchanged(&input.revision)?;
    let edited = Drill {
        hypothesis: Some(input.hypothesis.clone()),
        ..file.drill.clone()
    };
    insist_it_can_fail(&edited, &latest_survey(engine, &file).await?.1)?;
    file.save_hypothesis(&input.hypothesis)
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ExpectNextTime {
    pub run: String,
    /// Indexes the run's surprises.
    pub surprise: usize,
}

/// Adds the expectation that would catch a surprise to its drill's file, and returns its sentence.
pub async fn expect_next_time(engine: &Engine, input: ExpectNextTime) -> Result<String> {
    let run = summary(engine, &input.run).await?;
    let surprise = run
        .judgement
        .as_ref()
        .and_then(|judgement| judgement.surprises.get(input.surprise));
    let surprise = surprise.ok_or_else(|| Error::not_found("This run has no such surprise."))?;
    let reads_variable = |expectation: &Expectation| expectation.sentence().contains("${");
    let expectation = surprise
        .expectation
        .clone()
        .filter(|expectation| !reads_variable(expectation));
    let expectation =
        expectation.ok_or_else(|| Error::bad_input("No check can catch this surprise."))?;
    if !run.local {
        return Err(Error::bad_input(
            "This run was made elsewhere, and its drill file is there.",
        ));
    }
    let file = engine.glance_at_drill(run.opened.path.as_ref())?;
    if file.drill.id != run.opened.drill {
        return Err(Error::bad_input(format!(
            "{} now holds another drill.",
            file.path.display()
        )));
    }
    let mut hypothesis = file.written_hypothesis();
    if !hypothesis.expect.contains(&expectation) {
        hypothesis.expect.push(expectation.clone());
        file.save_hypothesis(&hypothesis)?;
    }
    Ok(expectation.sentence())
}
