//! Writes drill files, and changes them without disturbing what their authors wrote.

mod agent_form;
mod form;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use serde_json::Value as Json;

pub use self::agent_form::AgentForm;
pub use self::form::*;
use super::{Drill, Expectation, Hypothesis};
use crate::run::Remedy;
use crate::yaml::{self, Field, Node, Value, block, minimal};

/// A new file for the drill, with no defaults spelled out.
pub fn to_yaml(drill: &Drill) -> Result<String, String> {
    let mut root = minimal(drill).map_err(|mistake| mistake.message)?;
    if drill.is_fenced_by_default() && !drill.agent.fence {
        let off = Node::from(&Json::Bool(false));
        set(&mut root, &["agent", "fence"], Some(off))?;
    }
    let sections = root
        .fields()
        .iter()
        .map(|field| match block(&field.key, &field.node, 0) {
            section if section.lines().count() > 1 => format!("\n{section}\n"),
            line => line,
        });
    Ok(sections
        .collect::<String>()
        .replace("\n\n\n", "\n\n")
        .trim_end()
        .to_owned()
        + "\n")
}

/// The hypothesis as the file has it, with any `${env.NAME}` unread.
pub fn written_hypothesis(text: &str) -> Option<Hypothesis> {
    yaml::read(&yaml::parse(text).ok()?.field("hypothesis")?.node).ok()
}

/// `text` with this hypothesis. Every comment stays, and so does each line that did not change.
pub fn with_hypothesis(text: &str, hypothesis: &Hypothesis) -> Result<String, String> {
    edited(text, |root| {
        let written = find(root, &["hypothesis", "expect"]).map_or(&[][..], Node::items);
        // An expectation that stays keeps its spelling.
        let as_written = |expectation: &Expectation| {
            let says_it = |node: &&Node| yaml::read(node).ok().as_ref() == Some(expectation);
            let kept = written.iter().find(says_it).cloned();
            kept.map_or_else(|| minimal(expectation), Ok)
        };
        let expect: Result<_, _> = hypothesis.expect.iter().map(as_written).collect();
        let expect = Value::List(expect.map_err(|mistake| mistake.message)?);
        let mut new = minimal(hypothesis).map_err(|mistake| mistake.message)?;
        set(&mut new, &["expect"], Some(expect.into()))?;
        set(root, &["hypothesis"], Some(new))
    })
}

/// `text` with the value at `path` set, or with `None` removed. A number in the path is a place in
/// a list, and one past the end appends. Every comment stays, and so does each line that did not
/// change.
pub fn with_value(text: &str, path: &[&str], value: Option<&Json>) -> Result<String, String> {
    edited(text, |root| set(root, path, value.map(Node::from)))
}

/// `text` with the remedy's value. A list is added to the one that is there.
pub fn with_remedy(text: &str, remedy: &Remedy) -> Result<String, String> {
    let path: Vec<&str> = remedy.path.iter().map(String::as_str).collect();
    let value: Json = serde_json::from_str(&remedy.value)
        .map_err(|error| format!("the value to add is not JSON ({error})"))?;
    edited(text, |root| add(root, &path, &value))
}

/// As [`set`], but a list joins the one that is there.
fn add(root: &mut Node, path: &[&str], value: &Json) -> Result<(), String> {
    let mut new = Node::from(value);
    if let (Value::List(added), Some(there)) = (&mut new.value, find(root, path)) {
        added.retain(|item| !there.items().iter().any(|old| old.reads_as(item)));
        added.splice(0..0, there.items().iter().cloned());
    }
    set(root, path, Some(new))
}

fn edited(
    text: &str,
    change: impl FnOnce(&mut Node) -> Result<(), String>,
) -> Result<String, String> {
    let mut root = yaml::parse(text).map_err(|mistake| mistake.message)?;
    change(&mut root)?;
    yaml::rewrite(text, &root).ok_or_else(|| {
        "this file's layout cannot be edited safely; change it in a text editor".into()
    })
}

/// A keyword is found however it is spelled, but `API_KEY` and `ApiKey` are two variables.
fn field<'a>(node: &'a Node, key: &str) -> Option<&'a Field> {
    static SCHEMA: LazyLock<String> = LazyLock::new(|| super::schema().to_string());
    let is_keyword = || SCHEMA.contains(&format!("\"{key}\":"));
    node.field(key)
        .filter(|field| field.key == key || is_keyword())
}

fn find<'a>(node: &'a Node, path: &[&str]) -> Option<&'a Node> {
    path.iter().try_fold(node, |node, step| {
        let by_key = field(node, step).map(|field| &field.node);
        by_key.or_else(|| node.items().get(step.parse::<usize>().ok()?))
    })
}

fn set(node: &mut Node, path: &[&str], value: Option<Node>) -> Result<(), String> {
    if value.is_none() && find(node, path).is_none() {
        return Ok(());
    }
    let Some((&step, rest)) = path.split_first() else {
        *node = value.ok_or("name the key to remove")?;
        return Ok(());
    };
    let removes = rest.is_empty() && value.is_none();
    let nothing = || Node::from(&Json::Null);
    let key = field(node, step).map(|field| field.key.clone());
    if let (None, Ok(index)) = (&key, step.parse::<usize>()) {
        let mut items = node.items().to_vec();
        if index > items.len() {
            return Err(format!("this list has no place {index}"));
        } else if removes {
            items.remove(index);
        } else {
            items.resize_with(items.len().max(index + 1), nothing);
            set(&mut items[index], rest, value)?;
        }
        node.value = Value::List(items);
        return Ok(());
    }
    if node.is_null() {
        node.value = Value::Map(Vec::new());
    }
    let Value::Map(fields) = &mut node.value else {
        return Err(format!("`{step}` cannot go under `{}`", yaml::flow(node)));
    };
    match fields.iter().position(|old| Some(&old.key) == key.as_ref()) {
        Some(index) if removes => drop(fields.remove(index)),
        Some(index) => set(&mut fields[index].node, rest, value)?,
        None => {
            let mut new = Field::new(step, nothing());
            set(&mut new.node, rest, value)?;
            // A one-line key such as `owner` joins those at the top.
            let is_short = |field: &&Field| matches!(field.node.value, Value::Scalar { .. });
            let short = fields.iter().take_while(is_short).count();
            let joins_them = short > 0 && is_short(&&new);
            fields.insert(if joins_them { short } else { fields.len() }, new);
        }
    }
    Ok(())
}
