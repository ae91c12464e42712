//! Moves secrets out of what will be written to a drill, leaving `${env.NAME}` in their place.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::variable_name;
use crate::redact::{Redactor, could_be_secret, is_secret_name};

/// The values that were moved out, by the name of their variable.
#[derive(Clone, Default)]
pub struct Secrets(pub BTreeMap<String, String>);

static URL_PART: LazyLock<Regex> = LazyLock::new(|| {
    let parts = r"(?<lead>://[^/:@\s]*:)(?<password>[^/\s]+)@|(?<mark>[?&;])(?<name>[\w.-]+)=(?<value>[^&#;\s]+)|/(?<segment>[\w=-]{24,})";
    Regex::new(parts).expect("a fixed pattern")
});

fn has_secret_shape(text: &str) -> bool {
    static SHAPES: LazyLock<Redactor> = LazyLock::new(|| Redactor::without_drill([]));
    SHAPES.text(text) != text
}

/// A long jumble of letters and digits, such as the token in a hosted server's path.
fn looks_random(text: &str) -> bool {
    let has = |test: fn(&u8) -> bool| text.as_bytes().iter().any(test);
    let is_jumble =
        |word: &str| word.len() >= 24 && word.bytes().filter(u8::is_ascii_digit).count() > 1;
    let is_token = text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_-=+".contains(&byte));
    is_token && has(u8::is_ascii_alphabetic) && text.split('-').any(is_jumble)
}

/// Words that stand where an SDK insists on a key that nobody checks.
fn is_stand_in(value: &str) -> bool {
    let words = [
        "",
        "not-needed",
        "unused",
        "none",
        "dummy",
        "empty",
        "true",
        "false",
        "0",
        "1",
    ];
    words.contains(&value.to_lowercase().as_str())
}

impl Secrets {
    fn hide(&mut self, name: &str, value: &str) -> String {
        let stem = variable_name(name);
        let names =
            std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
        let mut free = names.filter(|name| self.0.get(name).is_none_or(|held| held == value));
        let name = free.next().unwrap_or(stem.clone());
        self.0.insert(name.clone(), value.into());
        format!("${{env.{name}}}")
    }

    /// The value of a variable or an option called `name`. `variable` names it if it is secret.
    fn named(&mut self, name: &str, variable: &str, value: &str) -> String {
        if value.contains("${") && !value.contains("://") {
            return value.into();
        }
        // Headers given as JSON hold their secret under a name of its own.
        let holds_one = value
            .split(['"', ':'])
            .any(|part| part != value && is_secret_name(part.trim()));
        if (is_secret_name(name) && !is_stand_in(value)) || (holds_one && !value.contains("://")) {
            return self.hide(variable, value);
        }
        if value.contains("://") {
            return self.url(variable, value);
        }
        if could_be_secret(value) && (has_secret_shape(value) || looks_random(value)) {
            return self.hide(variable, value);
        }
        value.into()
    }

    pub fn variables(&mut self, variables: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        variables
            .iter()
            .map(|(name, value)| (name.clone(), self.named(name, name, value)))
            .collect()
    }

    /// Whether only a person can say if this value is secret: nothing about it shows that it is.
    pub fn is_in_doubt(name: &str, value: &str) -> bool {
        // Taken out of the record, these would take its addresses and its tier along.
        let is_everywhere = ["localhost", "127.0.0.1", "staging"].contains(&value);
        !(is_everywhere || is_stand_in(value) || value.contains("${"))
            && Self::default().named(name, name, value) == value
    }

    /// A variable's value as the drill will have it. One in doubt is secret unless it is `plain`.
    pub fn variable(&mut self, name: &str, value: &str, plain: &[String]) -> String {
        if !Self::is_in_doubt(name, value) {
            return self.named(name, name, value);
        }
        if !plain.iter().any(|marked| marked == name) {
            return self.hide(name, value);
        }
        // An earlier try may have hidden it.
        self.0
            .retain(|held, secret| held != name || secret != value);
        value.into()
    }

    /// Whether this variable stands for a secret that its name would not tell the record of.
    pub fn needs_redact_rule(&self, name: &str, value: &str) -> bool {
        let hidden = value.strip_prefix("${env.");
        let hidden = hidden.and_then(|rest| rest.strip_suffix('}'));
        hidden.is_some_and(|hidden| self.0.contains_key(hidden)) && !is_secret_name(name)
    }

    /// The host stays in view, for the staging check and for whoever reads the drill.
    pub fn url(&mut self, owner: &str, url: &str) -> String {
        let replace = |found: &Captures| {
            let part = |name| {
                found
                    .name(name)
                    .map(|group| group.as_str())
                    .filter(|text| !text.contains("${"))
            };
            if let Some(password) = part("password") {
                format!(
                    "{}{}@",
                    &found["lead"],
                    self.hide(&format!("{owner}_password"), password)
                )
            } else if let (Some(name), Some(value)) = (part("name"), part("value")) {
                let value = self.named(name, &format!("{owner}_{name}"), value);
                format!("{}{name}={value}", &found["mark"])
            } else if let Some(segment) = part("segment") {
                format!("/{}", self.named("", &format!("{owner}_token"), segment))
            } else {
                found[0].into()
            }
        };
        URL_PART.replace_all(url, replace).into_owned()
    }

    /// Finds `--token X`, `--token=X`, `TOKEN=X`, `Authorization: X` and well-known shapes.
    pub fn command(&mut self, owner: &str, words: &[String]) -> Vec<String> {
        let is_name = |text: &str| {
            text.chars()
                .all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
        };
        let mut option = "";
        let mut clean = vec![];
        for word in words {
            let assigned = word.find(['=', ':']).map(|at| word.split_at(at + 1));
            let assigned = assigned.filter(|(name, value)| {
                is_name(&name[..name.len() - 1]) && !value.starts_with("//") && !looks_random(word)
            });
            clean.push(match assigned {
                Some((lead, value)) => {
                    let name = lead[..lead.len() - 1].trim_start_matches('-');
                    let is_variable = name == variable_name(name);
                    let variable = if is_variable {
                        name.into()
                    } else {
                        format!("{owner}_{name}")
                    };
                    let space = &value[..value.len() - value.trim_start().len()];
                    format!(
                        "{lead}{space}{}",
                        self.named(name, &variable, value.trim_start())
                    )
                }
                None if word.starts_with('-') => word.clone(),
                None if option.is_empty() => self.named("", &format!("{owner}_secret"), word),
                None => self.named(option, &format!("{owner}_{option}"), word),
            });
            let takes_value = word.starts_with("--") && assigned.is_none();
            option = if takes_value {
                word.trim_start_matches('-')
            } else {
                ""
            };
        }
        clean
    }
}
