//! Each MCP client's way of writing a variable, as a drill writes it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::variable_name;
use crate::drill::plain;

/// A bare `$NAME` must begin a word, so that a password with `$` in it stays as it is.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    let braced = r"\$\{(?<braced>[^{}]+)\}|\{(?<prefixed>(?:env|file):[^{}]+)\}";
    let bare = r#"(?<lead>^|[\s=:/@,"'])\$(?<bare>[A-Z_][A-Z0-9_]*)\b"#;
    Regex::new(&format!("{braced}|{bare}")).expect("a fixed pattern")
});
const WORKSPACE: [&str; 5] = [
    "workspaceFolder",
    "workspaceRoot",
    "workspacePath",
    "cwd",
    "CLAUDE_PROJECT_DIR",
];
const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];
pub(super) const HEADER_KEYS: [&str; 4] = [
    "headers",
    "http_headers",
    "env_http_headers",
    "bearer_token_env_var",
];

/// Translates the values of one server.
#[derive(Default)]
pub(super) struct Translator {
    pub workspace: String,
    /// A sentence for each value that only the client could have filled in.
    pub notes: BTreeSet<String>,
}

impl Translator {
    pub fn text(&mut self, text: &str) -> String {
        self.except(text, |_| false)
    }

    /// A server expands the variables that its `env` gives it, as mcp-remote does in a header, and
    /// a shell expands those of its script.
    pub fn command(&mut self, words: &[String], own: &BTreeSet<&str>) -> Vec<String> {
        let is_shell = |word: &String| SHELLS.contains(&word.rsplit('/').next().unwrap_or(word));
        let has_script = words.first().is_some_and(is_shell);
        let is_left = |found: &Captures| {
            let name = found.name("braced").or(found.name("bare"));
            name.is_some_and(|name| own.contains(name.as_str()))
                || (has_script && found.name("bare").is_some())
        };
        (words.iter())
            .map(|word| self.except(word, is_left))
            .collect()
    }

    fn except(&mut self, text: &str, is_left: impl Fn(&Captures) -> bool) -> String {
        let replace = |found: &Captures| match is_left(found) {
            true => found[0].to_owned(),
            false => {
                let lead = found.name("lead").map_or("", |lead| lead.as_str());
                lead.to_owned() + &self.variable(found)
            }
        };
        VARIABLE.replace_all(text, replace).into_owned()
    }

    fn variable(&mut self, found: &Captures) -> String {
        let inside = inside(found);
        match inside.split_once(':') {
            Some(("env", name)) => format!("${{env.{name}}}"),
            Some(("input", id)) => format!("${{env.{}}}", variable_name(id)),
            Some(("file" | "command" | "config" | "workspaceFolder", source)) => {
                let (written, name) = (&found[0], variable_name(source));
                (self.notes).insert(format!(
                    "`{written}` is not read. The variable {name} takes its place."
                ));
                format!("${{env.{name}}}")
            }
            _ if WORKSPACE.contains(&inside) => self.workspace.clone(),
            _ if ["pathSeparator", "/"].contains(&inside) => "/".into(),
            _ if inside == "userHome" => "${env.HOME}".into(),
            _ => format!("${{env.{}}}", inside.trim_start_matches("env.")),
        }
    }
}

fn inside<'a>(found: &Captures<'a>) -> &'a str {
    let mut groups = ["braced", "prefixed", "bare"].into_iter();
    (groups.find_map(|group| found.name(group))).map_or("", |group| group.as_str())
}

pub(super) fn has_variable(value: &Value) -> bool {
    VARIABLE.is_match(&plain(value))
}

/// The variables that a client reads to make this server's headers.
pub(super) fn header_variables(server: &Value) -> BTreeSet<String> {
    let values = |key: &str| {
        let fields = server[key].as_object().into_iter().flatten();
        Vec::from_iter(fields.filter_map(|(_, value)| value.as_str()))
    };
    let written = [values("headers"), values("http_headers")].concat();
    let expanded = (written.iter())
        .flat_map(|value| VARIABLE.captures_iter(value))
        .map(|found| inside(&found).trim_start_matches("env:"));
    let is_name = |name: &&str| !name.is_empty() && *name == variable_name(name);
    expanded
        .chain(values("env_http_headers"))
        .chain(server["bearer_token_env_var"].as_str())
        .filter(is_name)
        .map(Into::into)
        .collect()
}
