//! One drill file on disk.

use std::path::{Path, PathBuf};

use drillbook_core::digest::digest;
use drillbook_core::drill::{Drill, Hypothesis, Lineage, Surroundings, Variables, edit};
use drillbook_core::run::Remedy;
use drillbook_core::words::sentence;
use drillbook_core::yaml::Problem;

use crate::files::{read_text, replace_text};
use crate::secret_store::SecretStore;
use crate::{Engine, Error, ErrorCode, Result};

#[derive(Clone, Debug)]
pub struct DrillFile {
    /// Absolute.
    pub path: PathBuf,
    pub text: String,
    pub drill: Drill,
    /// Those of the engine that loaded it.
    pub(crate) secrets: SecretStore,
}

impl PartialEq for DrillFile {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, &self.text, &self.drill) == (&other.path, &other.text, &other.drill)
    }
}

impl Engine {
    /// As [`DrillFile::load`], with the secrets that this engine was given.
    pub fn load_drill(&self, path: &Path) -> Result<DrillFile> {
        DrillFile::read(self.secrets(), path, resolved)
    }

    /// As [`DrillFile::glance`], with the secrets that this engine was given.
    pub fn glance_at_drill(&self, path: &Path) -> Result<DrillFile> {
        DrillFile::glance_with(self.secrets(), path)
    }
}

impl DrillFile {
    /// Loads the drill to run it, so each `${env.NAME}` must be set in the environment.
    pub fn load(path: &Path) -> Result<Self> {
        Self::read(&SecretStore::default(), path, resolved)
    }

    /// Loads the drill to show it; see [`Self::shown`].
    pub fn glance(path: &Path) -> Result<Self> {
        Self::glance_with(&SecretStore::default(), path)
    }

    pub(crate) fn glance_with(secrets: &SecretStore, path: &Path) -> Result<Self> {
        Self::read(secrets, path, shown)
    }

    /// Loads the file as it now stands.
    pub(crate) fn reload(&self) -> Result<Self> {
        Self::read(&self.secrets, &self.path, resolved)
    }

    /// The drill as the record would hold it: filled in, and with its secrets taken out.
    pub(crate) fn redacted(&self) -> Drill {
        self.secrets.redactor(&self.drill).drill(&self.drill)
    }

    /// The drill with no secret in it: `${env.NAME}` stays as written wherever that still parses.
    pub fn shown(&self) -> Result<Drill> {
        shown(&self.secrets, &self.path, &self.text)
    }

    /// The drill that this file would show if it held `text`.
    pub fn shown_as(&self, text: &str) -> Result<Drill> {
        self.insist_nothing_is_hidden(text)?;
        shown(&self.secrets, &self.path, text)
    }

    fn read(
        secrets: &SecretStore,
        typed: &Path,
        parse: fn(&SecretStore, &Path, &str) -> Result<Drill>,
    ) -> Result<Self> {
        let text = read_text(typed).map_err(|why| {
            vec![Problem::with_file(
                &typed.display().to_string(),
                format!("this drill file {why}"),
            )]
        })?;
        let path = std::path::absolute(typed).map_err(|error| Error::io("find", typed, error))?;
        Ok(Self {
            drill: parse(secrets, typed, &text)?,
            path,
            text,
            secrets: secrets.clone(),
        })
    }

    /// Changes whenever the file does.
    pub fn revision(&self) -> String {
        digest(&self.text)
    }

    /// An error if the file has changed since a form was filled in from it.
    pub fn insist_unchanged(&self, revision: &str) -> Result<()> {
        let unchanged = self.revision() == revision;
        unchanged.then_some(()).ok_or_else(edited_elsewhere)
    }

    /// Saves an edit of its text, unless the result would not load.
    pub fn save_checked(&self, edited: Result<String, String>) -> Result<Drill> {
        let text = edited.map_err(|why| Error::bad_input(sentence(&why)))?;
        let drill = self.shown_as(&text)?;
        self.save(&text)?;
        Ok(drill)
    }

    /// The file that a remedy belongs in, if it adds to a stand-in that is kept in one.
    pub(super) fn stand_in_file(&self, remedy: &Remedy) -> Option<PathBuf> {
        let [section, name, key] = &remedy.path[..] else {
            return None;
        };
        let path = lineage(&self.path, &self.text)?
            .stand_in_files()
            .remove(name)?;
        (section == "dependencies" && key == "stand_in").then(|| self.folder().join(path))
    }

    /// Where its own commands run.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The hypothesis to edit: as written, so that no variable's value is saved into the file.
    pub fn written_hypothesis(&self) -> Hypothesis {
        let written = edit::written_hypothesis(&self.text);
        let inherited = || parse(&self.path, &self.text, None).ok()?.hypothesis;
        written
            .or_else(inherited)
            .or_else(|| self.drill.hypothesis.clone())
            .unwrap_or_default()
    }

    /// Saves a new hypothesis, keeping the file's comments.
    pub fn save_hypothesis(&self, hypothesis: &Hypothesis) -> Result<()> {
        let edited = Drill {
            hypothesis: Some(hypothesis.clone()),
            ..self.drill.clone()
        };
        if let Some(flaw) = edited.flaws().into_iter().next() {
            return Err(Error::bad_input(flaw.message));
        }
        self.save(&edit::with_hypothesis(&self.text, hypothesis).map_err(Error::bad_input)?)
    }

    /// Replaces the file's text, unless someone else has changed it since it was loaded.
    pub fn save(&self, text: &str) -> Result<()> {
        if read_text(&self.path).as_ref() != Ok(&self.text) {
            return Err(edited_elsewhere());
        }
        self.insist_nothing_is_hidden(text)?;
        replace_text(&self.path, text)
    }

    /// A block in this file would take the place of all of the one that it inherits.
    fn insist_nothing_is_hidden(&self, edited: &str) -> Result<()> {
        let hidden = lineage(&self.path, &self.text).and_then(|keys| keys.hidden_by(edited));
        hidden.map_or(Ok(()), |key| self.insist_own(&key))
    }

    /// An error if this top-level key comes from a file that the drill extends.
    pub fn insist_own(&self, key: &str) -> Result<()> {
        let keys = lineage(&self.path, &self.text);
        match keys.as_ref().and_then(|keys| keys.base_with(key)) {
            None => Ok(()),
            Some(base) => Err(Error::bad_input(format!(
                "Nothing was saved: this drill takes `{key}` from {base}, which other drills may share. Change it there, or first copy all of `{key}` into this drill's file."
            ))),
        }
    }
}

/// The file's keys with those that it inherits. `None` if any of those files is not sound YAML.
pub(super) fn lineage(path: &Path, text: &str) -> Option<Lineage> {
    let environment_file = |file: &str| read_text(&path.with_file_name("").join(file));
    let around = Surroundings {
        variables: None,
        environment_file: &environment_file,
    };
    Lineage::read(&path.display().to_string(), text, around).ok()
}

fn resolved(secrets: &SecretStore, path: &Path, text: &str) -> Result<Drill> {
    let folder = std::path::absolute(path)
        .unwrap_or_default()
        .with_file_name("");
    parse(path, text, Some(&|name| secrets.variable(&folder, name)))
}

fn shown(secrets: &SecretStore, path: &Path, text: &str) -> Result<Drill> {
    parse(path, text, None).or_else(|unread| {
        resolved(secrets, path, text)
            .map(|drill| secrets.redactor(&drill).drill(&drill))
            .or(Err(unread))
    })
}

fn parse(path: &Path, text: &str, variables: Option<&Variables>) -> Result<Drill> {
    let environment_file = |file: &str| read_text(&path.with_file_name("").join(file));
    let around = Surroundings {
        variables,
        environment_file: &environment_file,
    };
    Ok(Drill::load(&path.display().to_string(), text, around)?)
}

pub(crate) fn edited_elsewhere() -> Error {
    let message = "The drill file was edited elsewhere. Read it as it now is, then save again.";
    Error::new(ErrorCode::Conflict, message)
}
