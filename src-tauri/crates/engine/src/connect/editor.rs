//! Changing a drill in a form. The file's comments stay, and so does an edit made elsewhere.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use drillbook_core::drill::edit::{DrillForm, FormReview, with_value};
use drillbook_core::drill::{FaultKind, Moment, Target};
use drillbook_core::facts::SealedDrill;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::prediction::known_targets;
use crate::drills::{DrillFile, PathInput, list_folder};
use crate::{Engine, Error, Result};

commands!(
    open_drill,
    review_drill,
    save_drill,
    copy_drill,
    set_staging_probe
);

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct OpenedDrill {
    pub id: String,
    pub title: String,
    pub practice: bool,
    pub text: String,
    /// Changes whenever the file does.
    pub revision: String,
    pub form: DrillForm,
    /// The dependencies and every tool that they are known to have.
    pub targets: Vec<Target>,
    pub kinds: Vec<KindOfFault>,
    /// Whether the agent is fenced, by the file's own word or by default.
    pub fenced: bool,
    /// The findings that still need work, and that only a run with the file's faults can verify.
    pub bound_findings: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct KindOfFault {
    pub kind: FaultKind,
    pub about: String,
    /// The first is the default.
    pub moments: Vec<Moment>,
    /// The keys that shape it.
    pub keys: Vec<String>,
}

fn form_of(file: &DrillFile) -> Result<DrillForm> {
    DrillForm::of(&file.text).map_err(Error::bad_input)
}

pub async fn open_drill(engine: &Engine, PathInput { path }: PathInput) -> Result<OpenedDrill> {
    let file = engine.glance_at_drill(&path)?;
    let describe = |kind: FaultKind| KindOfFault {
        kind,
        about: kind.about().into(),
        moments: kind.moments().into(),
        keys: kind.options().iter().map(ToString::to_string).collect(),
    };
    let (folded, sealed) = (engine.folded().await?, SealedDrill::of(file.drill.clone()));
    let bound = folded.findings.all.iter().filter(|finding| {
        finding.state.needs_work()
            && finding.drill == file.drill.id
            && finding.plan.binding() == sealed.faults
    });
    Ok(OpenedDrill {
        fenced: file.drill.agent.fence,
        bound_findings: bound.map(|finding| finding.id.clone()).collect(),
        id: file.drill.id.clone(),
        title: file.drill.title().into(),
        practice: engine.is_practice(&path),
        revision: file.revision(),
        form: form_of(&file)?,
        targets: known_targets(engine, &file).await?,
        kinds: FaultKind::ALL.map(describe).into(),
        text: file.text,
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ReviewDrill {
    pub path: PathBuf,
    pub form: DrillForm,
}

/// Each fault as a sentence, and what is wrong in each field.
pub async fn review_drill(engine: &Engine, input: ReviewDrill) -> Result<FormReview> {
    let file = engine.glance_at_drill(&input.path)?;
    Ok(input.form.review(&form_of(&file)?, &file.drill))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SaveDrill {
    pub path: PathBuf,
    /// The file's revision when the editing began.
    pub revision: String,
    pub form: DrillForm,
}

pub async fn save_drill(engine: &Engine, input: SaveDrill) -> Result<()> {
    let file = engine.glance_at_drill(&input.path)?;
    file.insist_unchanged(&input.revision)?;
    if !input.form.review(&form_of(&file)?, &file.drill).is_sound() {
        let message = "Nothing was saved. Correct the fields that say what is wrong.";
        return Err(Error::bad_input(message));
    }
    let mut secrets = engine.secrets().get(file.folder());
    file.save_checked(input.form.apply(&file.text, &mut secrets))?;
    engine.secrets().set(file.folder(), secrets);
    Ok(())
}

/// Writes a copy beside the drill, under an id of its own, and returns its path.
pub async fn copy_drill(engine: &Engine, PathInput { path }: PathInput) -> Result<PathBuf> {
    let file = engine.glance_at_drill(&path)?;
    let beside = list_folder(engine.secrets(), file.folder()).unwrap_or_default();
    let taken: Vec<_> = beside.into_iter().filter_map(|one| one.view).collect();
    for number in 2.. {
        let id = format!("{}-copy-{number}", file.drill.id);
        if taken.iter().any(|view| view.drill.id == id) {
            continue;
        }
        let title = format!("{} (copy {number})", file.drill.title());
        let text = with_value(&file.text, &["id"], Some(&json!(id)))
            .and_then(|text| with_value(&text, &["title"], Some(&json!(title))))
            .map_err(Error::bad_input)?;
        file.shown_as(&text)?;
        let copy = file.folder().join(format!("{id}.yaml"));
        match std::fs::File::create_new(&copy).and_then(|mut new| new.write_all(text.as_bytes())) {
            Ok(()) => return Ok(copy),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(Error::io("write", &copy, error)),
        }
    }
    unreachable!("some number is free")
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SetStagingProbe {
    pub path: PathBuf,
    pub dependency: String,
    /// With this and `command` empty, the probe is removed.
    pub url: String,
    pub command: String,
}

/// Writes the probe that proves a dependency to be staging. Its other keys stay.
pub async fn set_staging_probe(engine: &Engine, input: SetStagingProbe) -> Result<()> {
    let file = engine.glance_at_drill(&input.path)?;
    file.insist_own("environment")?;
    let probe = ["environment", "probes", &input.dependency];
    let (key, value, other) = match (input.url.trim(), input.command.trim()) {
        ("", "") => {
            let edited = with_value(&file.text, &probe, None);
            return file.save_checked(edited).map(drop);
        }
        (url, "") => ("url", url, "command"),
        ("", command) => ("command", command, "url"),
        _ => return Err(Error::bad_input("Give an address or a command, not both.")),
    };
    let set = |text: &str, key, value| with_value(text, &[&probe[..], &[key]].concat(), value);
    let value = json!(value);
    let edited = set(&file.text, key, Some(&value)).and_then(|text| set(&text, other, None));
    file.save_checked(edited).map(drop)
}
