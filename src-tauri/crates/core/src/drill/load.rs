//! From a drill file's text to a valid [`Drill`], or to its problems.

use super::placeholder::{Placeholder, fill_text};
use super::{Drill, Environment, VERSION};
use crate::limits::YAML_TEXT_BYTES;
use crate::yaml::{self, Mistake, Node, Problem, Value, same_word};

/// What a drill may read from outside its own text.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// `None` leaves each `${env.NAME}` as written, for a drill that is shown and not run.
    pub variables: Option<&'a Variables<'a>>,
    /// The text of the environment file at a path relative to the drill, or why there is none.
    pub environment_file: &'a dyn Fn(&str) -> Result<String, String>,
}

pub type Variables<'a> = dyn Fn(&str) -> Option<String> + 'a;

impl Drill {
    /// Reads the drill in `text`. `file` names it in problems.
    pub fn load(file: &str, text: &str, around: Surroundings) -> Result<Self, Vec<Problem>> {
        let here = |mistake: Mistake| vec![mistake.in_file(file, text)];
        let mut root = tree(file, text, around)?;
        if let Some(version) = root.field("version")
            && let Ok(found) = yaml::read::<u32>(&version.node)
            && found != VERSION
        {
            let message = format!(
                "this Drillbook reads `version: {VERSION}`, not {found}; correct it, or upgrade Drillbook"
            );
            return Err(here(Mistake::new(version.node.at, message)));
        }
        let shared = share_environment(&mut root, around, &here)?;
        let drill: Self = yaml::read(&root).map_err(here)?;
        let problem = |flaw: super::Flaw| {
            let (file, text) = match &shared {
                Some((file, text)) if flaw.key.starts_with("environment.") => (&**file, &**text),
                _ => (file, text),
            };
            Mistake::new(root.locate(&flaw.key), flaw.message).in_file(file, text)
        };
        let problems: Vec<Problem> = drill.flaws().into_iter().map(problem).collect();
        if problems.is_empty() {
            Ok(drill)
        } else {
            Err(problems)
        }
    }

    /// Reads a drill that needs no other file, leaving its variables as written.
    pub fn from_yaml(text: &str) -> Result<Self, Vec<Problem>> {
        let no_file = |_: &str| Err("there is no folder to look in".into());
        Self::load(
            "drill",
            text,
            Surroundings {
                variables: None,
                environment_file: &no_file,
            },
        )
    }

    /// Whether `text` was meant as a drill, however broken, and not as another kind of YAML.
    pub fn is_meant(text: &str) -> bool {
        let keys = text
            .lines()
            .filter_map(|line| Some(line.split_once(':')?.0));
        keys.map(|key| key.trim_start_matches(['{', '"']).trim_end_matches('"'))
            .any(|key| {
                ["agent", "faults", "hypothesis"]
                    .iter()
                    .any(|it| same_word(key, it))
            })
    }
}

/// The file's tree, with its variables read.
fn tree(file: &str, text: &str, around: Surroundings) -> Result<Node, Vec<Problem>> {
    let mut root = yaml::parse(text).map_err(|it| vec![it.in_file(file, text)])?;
    if let Value::Map(fields) = &mut root.value {
        // These keys only hold anchors for the rest of the file.
        fields.retain(|field| !field.key.starts_with("x-") && !field.key.starts_with('.'));
    }
    let (mut problems, mut bytes) = (Vec::new(), 0);
    root.each_text(&mut |value, at| {
        let mut refuse = |message: String| {
            if problems.len() < 20 {
                problems.push(Mistake::new(at, message).in_file(file, text));
            }
            None
        };
        *value = fill_text(value, &mut |placeholder| {
            let Placeholder::Variable { name, default } = placeholder else { return None };
            let found = (around.variables?)(name).filter(|it| !it.is_empty() || default.is_none());
            let Some(found) = found.or(default.map(str::to_owned)) else {
                return refuse(format!(
                    "the variable `{name}` is not set; export it, or give its value in the window. One that is no secret can have a default, as `${{env.{name}:-value}}`"
                ));
            };
            bytes += found.len();
            if bytes > YAML_TEXT_BYTES {
                return refuse("the variables pass the limit on a file's text".into());
            }
            Some(found)
        });
    });
    if problems.is_empty() {
        Ok(root)
    } else {
        Err(problems)
    }
}

/// Where `environment` is a path, puts that file's tree in its place and returns its name and text.
fn share_environment(
    root: &mut Node,
    around: Surroundings,
    here: &dyn Fn(Mistake) -> Vec<Problem>,
) -> Result<Option<(String, String)>, Vec<Problem>> {
    let Value::Map(fields) = &mut root.value else {
        return Ok(None);
    };
    let field = fields
        .iter_mut()
        .find(|it| same_word(&it.key, "environment") && !it.node.is_null());
    let Some(node) = field.map(|it| &mut it.node) else {
        return Ok(None);
    };
    let Value::Scalar { text: file, .. } = node.value.clone() else {
        return Ok(None);
    };
    let text = (around.environment_file)(&file).map_err(|why| {
        here(Mistake::new(
            node.at,
            format!(
                "the environment file `{file}` {why}; correct the path, or write `environment: {{ tier: staging }}`"
            ),
        ))
    })?;
    let shared = tree(&file, &text, around)?;
    // People copy the block out of a drill with its heading.
    *node = shared
        .field("environment")
        .map_or(&shared, |it| &it.node)
        .clone();
    yaml::read::<Environment>(node).map_err(|it| vec![it.in_file(&file, &text)])?;
    Ok(Some((file, text)))
}
