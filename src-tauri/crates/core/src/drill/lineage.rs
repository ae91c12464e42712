//! A drill file joined with the files that it `extends`.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::{Section, Surroundings, VERSION};
use crate::limits::EXTENDS_DEPTH;
use crate::yaml::{self, Field, Mistake, Node, Problem, Value, same_word};

/// The top-level keys of a drill, each from the nearest file that has it.
pub struct Lineage {
    pub(super) root: Node,
    pub(super) sources: Sources,
    /// The sections whose folder is not the drill file's.
    pub(super) folders: BTreeMap<Section, String>,
    /// Each file that it extends, nearest first, by its path from the drill's folder.
    pub bases: Vec<String>,
    /// Each key that came from one of them, with that file's place in `bases`.
    inherited: Vec<(String, usize)>,
}

impl Lineage {
    /// `file` names the drill in problems. Variables stay as they are written.
    pub fn read(file: &str, text: &str, around: Surroundings) -> Result<Self, Vec<Problem>> {
        let mut sources = Sources::default();
        let mut root = sources.parse(file, text)?;
        let (mut extends, folders) = take_own_keys(&mut root, &sources)?;
        let mut lineage = Self {
            root,
            sources,
            folders,
            bases: Vec::new(),
            inherited: Vec::new(),
        };
        while let Some(link) = extends {
            extends = lineage.follow(file, &link, around)?;
        }
        Ok(lineage)
    }

    /// Takes what is still lacking from the file that `link` names. Returns that file's own link.
    fn follow(
        &mut self,
        file: &str,
        link: &Node,
        around: Surroundings,
    ) -> Result<Option<Node>, Vec<Problem>> {
        let refuse = |message: String| self.sources.problems(Mistake::new(link.at, message));
        let written = match &link.value {
            Value::Scalar { text, .. } => text,
            _ => return Err(refuse("`extends` takes the path of one file".into())),
        };
        let base = beside(self.bases.last().map_or("", String::as_str), written);
        let name = beside(file, &base);
        let mut earlier = self.sources.0.iter();
        if earlier.any(|source| tidy(&source.name) == tidy(&name)) {
            return Err(refuse(format!(
                "`extends` goes in a circle, back to `{written}`; remove it from one of these files"
            )));
        }
        if self.bases.len() == EXTENDS_DEPTH {
            return Err(refuse(format!(
                "`extends` goes through more than the limit of {EXTENDS_DEPTH} files; join some"
            )));
        }
        let text = (around.environment_file)(&base).map_err(|why| {
            refuse(format!(
                "`{written}`, which this extends, {why}; the path starts at this file's folder"
            ))
        })?;
        let mut tree = self.sources.parse(&name, &text)?;
        let (next, folders) = take_own_keys(&mut tree, &self.sources)?;
        let Value::Map(mut fields) = tree.value else {
            let message = "a file that is extended holds a drill's keys, like `agent:`";
            return Err(self.sources.problems(Mistake::new(tree.at, message)));
        };
        fields.retain(|field| self.root.field(&field.key).is_none());
        for section in Section::ALL {
            let is_taken = (fields.iter()).any(|field| same_word(&field.key, section.key()));
            let folder = beside(&base, folders.get(&section).map_or("", String::as_str));
            if is_taken && tidy(&folder) != Path::new("") {
                self.folders.entry(section).or_insert(folder);
            }
        }
        let place = self.bases.len();
        (self.inherited).extend(fields.iter().map(|field| (field.key.clone(), place)));
        if let Value::Map(own) = &mut self.root.value {
            own.extend(fields);
        }
        self.bases.push(base);
        Ok(next)
    }

    /// Whether the drill gives this top-level key a value, itself or through another file.
    pub fn has(&self, key: &str) -> bool {
        (self.root.field(key)).is_some_and(|field| !field.node.items().is_empty())
    }

    /// Each dependency whose `stand_in` is a file, with that file's path from the drill's folder.
    pub fn stand_in_files(&self) -> BTreeMap<String, String> {
        let folder = self.folders.get(&Section::Dependencies);
        let folder = Path::new(folder.map_or("", String::as_str));
        let file = |dependency: &Field| {
            let node = &dependency.node.field("stand_in")?.node;
            let Value::Scalar { text, .. } = &node.value else {
                return None;
            };
            let path = folder.join(text).display().to_string();
            (!node.is_null()).then(|| (dependency.key.clone(), path))
        };
        let all = self.root.field("dependencies").into_iter();
        all.flat_map(|all| all.node.fields())
            .filter_map(file)
            .collect()
    }

    /// The file that this top-level key came from, unless it is the drill's own.
    pub fn base_with(&self, key: &str) -> Option<&str> {
        let mut inherited = self.inherited.iter();
        let (_, place) = inherited.find(|(taken, _)| same_word(taken, key))?;
        Some(&self.bases[*place])
    }

    /// An inherited block that `edited`, a new text for the drill's file, would hide.
    pub fn hidden_by(&self, edited: &str) -> Option<String> {
        let root = yaml::parse(edited).ok()?;
        let is_block = |field: &&Field| !matches!(field.node.value, Value::Scalar { .. });
        let mut blocks = root.fields().iter().filter(is_block);
        let hiding = blocks.find(|field| self.base_with(&field.key).is_some())?;
        Some(hiding.key.clone())
    }
}

/// The values of `extends` and `folders`.
type OwnKeys = (Option<Node>, BTreeMap<Section, String>);

/// Takes out `extends` and `folders`, which say something only of their own file.
fn take_own_keys(root: &mut Node, sources: &Sources) -> Result<OwnKeys, Vec<Problem>> {
    if let Some(version) = root.field("version")
        && let Ok(found) = yaml::read::<u32>(&version.node)
        && found != VERSION
    {
        let message = format!(
            "this Drillbook reads `version: {VERSION}`, not {found}; correct it, or upgrade Drillbook"
        );
        return Err(sources.problems(Mistake::new(version.node.at, message)));
    }
    let mut take = |key| {
        let Value::Map(fields) = &mut root.value else {
            return None;
        };
        let place = fields.iter().position(|field| same_word(&field.key, key))?;
        Some(fields.remove(place).node).filter(|node| !node.is_null())
    };
    let (extends, folders) = (take("extends"), take("folders"));
    let folders = folders.as_ref().map(yaml::read).transpose();
    let folders = folders.map_err(|mistake| sources.problems(mistake))?;
    Ok((extends, folders.unwrap_or_default()))
}

/// The path that `written` means in the file at `file`. It is text, to be alike on every system.
pub(super) fn beside(file: &str, written: &str) -> String {
    match file.rfind(['/', '\\']) {
        Some(end) if !Path::new(written).has_root() => format!("{}{written}", &file[..=end]),
        _ => written.into(),
    }
}

/// The path without `.`, and without a step that `..` takes back.
fn tidy(path: &str) -> PathBuf {
    let mut tidy = PathBuf::new();
    for step in Path::new(path).components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            step => tidy.push(step),
        }
    }
    tidy
}

/// The files that one tree was made from. Their lines are numbered on from one file to the next,
/// so a position in the tree also tells its file.
#[derive(Default)]
pub(super) struct Sources(Vec<Source>);

struct Source {
    name: String,
    text: String,
    lines_before: usize,
}

impl Sources {
    pub fn parse(&mut self, name: &str, text: &str) -> Result<Node, Vec<Problem>> {
        let mut root = yaml::parse(text).map_err(|mistake| vec![mistake.in_file(name, text)])?;
        if let Value::Map(fields) = &mut root.value {
            // These keys only hold anchors for the rest of the file.
            fields.retain(|field| !field.key.starts_with("x-") && !field.key.starts_with('.'));
        }
        // An empty value may be placed just past the last line.
        let end = |last: &Source| last.lines_before + last.text.lines().count() + 2;
        let lines_before = self.0.last().map_or(0, end);
        move_down(&mut root, lines_before);
        self.0.push(Source {
            name: name.into(),
            text: text.into(),
            lines_before,
        });
        Ok(root)
    }

    pub fn problem(&self, mut mistake: Mistake) -> Problem {
        let line = mistake.at.map_or(0, |at| at.line);
        let source = self.0.iter().rfind(|source| source.lines_before < line);
        let source = source.unwrap_or(&self.0[0]);
        if let Some(at) = &mut mistake.at {
            at.line -= source.lines_before;
        }
        mistake.in_file(&source.name, &source.text)
    }

    pub fn problems(&self, mistake: Mistake) -> Vec<Problem> {
        vec![self.problem(mistake)]
    }
}

fn move_down(node: &mut Node, lines: usize) {
    // An empty file has no line of its own.
    node.at.line = node.at.line.max(usize::from(lines > 0)) + lines;
    match &mut node.value {
        Value::Scalar { .. } => {}
        Value::List(items) => items.iter_mut().for_each(|item| move_down(item, lines)),
        Value::Map(fields) => {
            for field in fields {
                field.at.line += lines;
                move_down(&mut field.node, lines);
            }
        }
    }
}
