//! From a drill file's text to a valid [`Drill`], or to its problems.

use super::lineage::{Lineage, Sources, beside};
use super::placeholder::{Placeholder, fill_text};
use super::{Drill, Environment};
use crate::limits::YAML_TEXT_BYTES;
use crate::yaml::{self, Mistake, Node, Problem, Value, same_word};

/// What a drill may read from outside its own text.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// `None` leaves each `${env.NAME}` as written, for a drill that is shown and not run.
    pub variables: Option<&'a Variables<'a>>,
    /// The text of a file that the drill names, by its path from the drill's folder, or why there is
    /// none.
    pub environment_file: &'a dyn Fn(&str) -> Result<String, String>,
}

pub type Variables<'a> = dyn Fn(&str) -> Option<String> + 'a;

impl Drill {
    /// Reads the drill in `text`. `file` names it in problems.
    pub fn load(file: &str, text: &str, around: Surroundings) -> Result<Self, Vec<Problem>> {
        let mut lineage = Lineage::read(file, text, around)?;
        read_variables(&mut lineage.root, &lineage.sources, around)?;
        share_environment(&mut lineage, file, around)?;
        read_stand_ins(&mut lineage, file, around)?;
        let Lineage {
            root,
            sources,
            folders,
            ..
        } = lineage;
        let mut drill: Self = yaml::read(&root).map_err(|mistake| sources.problems(mistake))?;
        drill.folders = Some(folders).filter(|folders| !folders.is_empty());
        let fence = root
            .field("agent")
            .and_then(|agent| agent.node.field("fence"));
        if fence.is_none_or(|fence| fence.node.is_null()) {
            drill.agent.fence = drill.is_fenced_by_default();
        }
        let problem =
            |flaw: super::Flaw| sources.problem(Mistake::new(root.locate(&flaw.key), flaw.message));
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
        const TELLING: [&str; 3] = ["agent", "faults", "hypothesis"];
        let is_telling = |key: &str| TELLING.iter().any(|telling| same_word(key, telling));
        let keys = text
            .lines()
            .filter_map(|line| Some(line.split_once(':')?.0));
        let mut keys = keys.map(|key| key.trim_start_matches(['{', '"']).trim_end_matches('"'));
        keys.any(is_telling)
            || yaml::parse(text).is_ok_and(|root| {
                let has = |key: &str| root.field(key).is_some();
                TELLING.into_iter().any(has) || (has("extends") && has("id"))
            })
    }
}

fn read_variables(
    root: &mut Node,
    sources: &Sources,
    around: Surroundings,
) -> Result<(), Vec<Problem>> {
    let (mut problems, mut bytes) = (Vec::new(), 0);
    root.each_text(&mut |value, at| {
        let mut refuse = |message: String| {
            if problems.len() < 20 {
                problems.push(sources.problem(Mistake::new(at, message)));
            }
            None
        };
        *value = fill_text(value, &mut |placeholder| {
            let Placeholder::Variable { name, default } = placeholder else { return None };
            let found = (around.variables?)(name).filter(|value| !value.is_empty() || default.is_none());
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
        Ok(())
    } else {
        Err(problems)
    }
}

/// Where a `stand_in` is a path, puts that file's list in its place. The file may hold a tool's own
/// words, so no variable is read in it.
fn read_stand_ins(
    lineage: &mut Lineage,
    file: &str,
    around: Surroundings,
) -> Result<(), Vec<Problem>> {
    fn under(node: &mut Node, is_it: impl Fn(&str) -> bool) -> Option<&mut Node> {
        let Value::Map(fields) = &mut node.value else {
            return None;
        };
        let field = fields.iter_mut().find(|field| is_it(&field.key))?;
        Some(&mut field.node)
    }
    for (name, path) in lineage.stand_in_files() {
        let Lineage { root, sources, .. } = &mut *lineage;
        let Some(node) = under(root, |key| same_word(key, "dependencies"))
            .and_then(|all| under(all, |key| key == name))
            .and_then(|dependency| under(dependency, |key| same_word(key, "stand_in")))
        else {
            continue;
        };
        let text = (around.environment_file)(&path).map_err(|why| {
            let message = format!(
                "the stand-in file `{path}` {why}; correct the path, or record one with `drillbook baseline --record`"
            );
            sources.problems(Mistake::new(node.at, message))
        })?;
        *node = sources.parse(&beside(file, &path), &text)?;
    }
    Ok(())
}

/// Where `environment` is a path, puts that file's tree in its place.
fn share_environment(
    lineage: &mut Lineage,
    file: &str,
    around: Surroundings,
) -> Result<(), Vec<Problem>> {
    let base = lineage
        .base_with("environment")
        .unwrap_or_default()
        .to_owned();
    let Lineage { root, sources, .. } = lineage;
    let Value::Map(fields) = &mut root.value else {
        return Ok(());
    };
    let field = fields
        .iter_mut()
        .find(|field| same_word(&field.key, "environment") && !field.node.is_null());
    let Some(node) = field.map(|field| &mut field.node) else {
        return Ok(());
    };
    let Value::Scalar { text: written, .. } = node.value.clone() else {
        return Ok(());
    };
    let path = beside(&base, &written);
    let text = (around.environment_file)(&path).map_err(|why| {
        sources.problems(Mistake::new(
            node.at,
            format!(
                "the environment file `{written}` {why}; correct the path, or write `environment: {{ tier: staging }}`"
            ),
        ))
    })?;
    let mut shared = sources.parse(&beside(file, &path), &text)?;
    read_variables(&mut shared, sources, around)?;
    // People copy the block out of a drill with its heading.
    *node = shared
        .field("environment")
        .map_or(&shared, |field| &field.node)
        .clone();
    yaml::read::<Environment>(node).map_err(|mistake| sources.problems(mistake))?;
    Ok(())
}
