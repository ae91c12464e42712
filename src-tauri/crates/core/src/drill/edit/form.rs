//! The parts of a drill that a form changes, as they are typed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{AgentForm, add, edited, find, set};
use crate::connect::{Secrets, read_variables, variable_line};
use crate::drill::placeholder::is_unread;
use crate::drill::{Drill, Fault, FaultKind, Flaw, ReplyPart, Target};
use crate::words::sentence;
use crate::yaml::{self, Node, Value};

/// Text that is empty leaves its key out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DrillForm {
    pub title: String,
    pub owner: String,
    pub cadence: String,
    pub trials: String,
    /// The agent's: `NAME=value`, one to a line.
    pub variables: String,
    /// The variables whose new values may be written into the file. Any other new value is secret.
    pub plain: Vec<String>,
    pub faults: Vec<FaultForm>,
    /// `None` leaves the agent as it is. A file that takes its agent from another has none.
    #[serde(default)]
    pub agent: Option<AgentForm>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FaultForm {
    /// Its place in the file's list. A new fault has none, and comes after the others.
    pub place: Option<usize>,
    /// By the keys of a drill file.
    #[cfg_attr(feature = "typescript", ts(type = "Record<string, unknown>"))]
    pub values: BTreeMap<String, Json>,
}

/// Why a field will not do, by its key.
type FieldProblems = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FormReview {
    /// Why a field will not do, by its name.
    pub problems: BTreeMap<String, String>,
    /// New values that are secret unless they are marked plain.
    pub in_doubt: BTreeMap<String, String>,
    pub faults: Vec<FaultReview>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FaultReview {
    /// What it does, if it is sound.
    pub sentence: Option<String>,
    /// The kinds that make sense for its target.
    pub kinds: Vec<FaultKind>,
    /// It cuts a model's reply, so that `inside` means something.
    pub takes_inside: bool,
    pub problems: BTreeMap<String, String>,
}

impl FormReview {
    pub fn is_sound(&self) -> bool {
        self.problems.is_empty() && self.faults.iter().all(|fault| fault.problems.is_empty())
    }
}

impl DrillForm {
    /// The form as this file fills it in.
    pub fn of(text: &str) -> Result<Self, String> {
        let root = yaml::parse(text).map_err(|mistake| mistake.message)?;
        let word = |key| find(&root, &[key]).map(shown).unwrap_or_default();
        let variables = find(&root, &["agent", "env"]).map_or(&[][..], Node::fields);
        let lines: Vec<_> = (variables.iter())
            .map(|field| variable_line(&field.key, &shown(&field.node)))
            .collect();
        let faults = find(&root, &["faults"]).map_or(&[][..], Node::items);
        Ok(Self {
            title: word("title"),
            owner: word("owner"),
            cadence: word("cadence"),
            trials: word("trials"),
            variables: lines.join("\n"),
            plain: Vec::new(),
            faults: faults.iter().zip(0..).map(FaultForm::of).collect(),
            agent: find(&root, &["agent"]).map(AgentForm::of),
        })
    }

    /// `text` as the form now has it, with new secrets moved into `secrets`.
    pub fn apply(&self, text: &str, secrets: &mut Secrets) -> Result<String, String> {
        let before = Self::of(text)?;
        // Faults go first and by themselves, so that those that stay keep their own comments.
        let text = edited(text, |root| {
            for place in (0..before.faults.len()).rev() {
                if !self.faults.iter().any(|fault| fault.place == Some(place)) {
                    set(root, &["faults", &place.to_string()], None)?;
                }
            }
            Ok(())
        })?;
        edited(&text, |root| {
            for ((key, new), (_, old)) in self.words().into_iter().zip(before.words()) {
                if new != old {
                    set(root, &[key], typed(key, new))?;
                }
            }
            if let (Some(agent), Some(old)) = (&self.agent, &before.agent) {
                agent.apply(root, old, secrets)?;
            }
            self.apply_variables(root, &before, secrets)?;
            let none = FaultForm::default();
            for (index, fault) in self.faults.iter().enumerate() {
                let old = fault.place.and_then(|place| before.faults.get(place));
                fault.apply(root, &index.to_string(), old.unwrap_or(&none))?;
            }
            Ok(())
        })
    }

    fn words(&self) -> [(&'static str, &str); 4] {
        [
            ("title", &self.title),
            ("owner", &self.owner),
            ("cadence", &self.cadence),
            ("trials", &self.trials),
        ]
    }

    fn apply_variables(
        &self,
        root: &mut Node,
        before: &Self,
        secrets: &mut Secrets,
    ) -> Result<(), String> {
        let (old, new) = (
            read_variables(&before.variables)?,
            read_variables(&self.variables)?,
        );
        for gone in old.keys().filter(|name| !new.contains_key(*name)) {
            set(root, &["agent", "env", gone], None)?;
        }
        for (name, value) in self.new_variables(before)? {
            let value = secrets.variable(&name, &value, &self.plain);
            add(root, &["agent", "env", &name], &json!(value))?;
            if secrets.needs_redact_rule(&name, &value) {
                add(root, &["redact", "variables"], &json!([name]))?;
            }
        }
        Ok(())
    }

    fn new_variables(&self, before: &Self) -> Result<BTreeMap<String, String>, String> {
        let old = read_variables(&before.variables)?;
        let mut new = read_variables(&self.variables)?;
        new.retain(|name, value| old.get(name) != Some(value));
        Ok(new)
    }

    /// What is wrong in each field. `before` is the form as the file has it, and `drill` the rest.
    pub fn review(&self, before: &Self, drill: &Drill) -> FormReview {
        let mut review = FormReview::default();
        let mut changed = drill.clone();
        changed.cadence = typed("cadence", &self.cadence).map(|node| shown(&node));
        match typed("trials", &self.trials).filter(|_| !is_unread(&self.trials)) {
            Some(trials) => changed.trials = yaml::read(&trials).unwrap_or(0),
            None => changed.trials = 1,
        }
        let variables = self.new_variables(before).unwrap_or_else(|why| {
            review.problems.insert("variables".into(), why);
            BTreeMap::new()
        });
        changed.agent.env.extend(variables.clone());
        for Flaw { key, message } in changed.flaws() {
            let field = match key.as_str() {
                "trials" | "cadence" => &key,
                _ if key.starts_with("agent.env") => "variables",
                _ => continue,
            };
            review.problems.insert(field.into(), sentence(&message));
        }
        if let (Some(agent), Some(old)) = (&self.agent, &before.agent) {
            review.problems.extend(agent.problems(old, &changed));
        }
        review.in_doubt = variables;
        (review.in_doubt).retain(|name, value| Secrets::is_in_doubt(name, value));
        review.faults = (self.faults.iter())
            .map(|fault| fault.review(drill))
            .collect();
        review
    }
}

pub(super) fn shown(node: &Node) -> String {
    match &node.value {
        _ if node.is_null() => String::new(),
        Value::Scalar { text, .. } => text.clone(),
        _ => yaml::flow(node),
    }
}

fn typed(key: &str, text: &str) -> Option<Node> {
    let text = Some(text.trim()).filter(|text| !text.is_empty())?;
    let number = text.parse::<u32>().ok().filter(|_| key == "trials");
    Some(Node::from(&number.map_or(json!(text), Json::from)))
}

impl FaultForm {
    fn of((node, place): (&Node, usize)) -> Self {
        // Through its type, each key and word gets its usual spelling.
        let read = yaml::read::<Fault>(node).map_or_else(|_| node.json(), |fault| json!(fault));
        let mut values: BTreeMap<String, Json> = serde_json::from_value(read).unwrap_or_default();
        values.retain(|key, value| !value.is_null() && find(node, &[key]).is_some());
        Self {
            place: Some(place),
            values,
        }
    }

    fn apply(&self, root: &mut Node, index: &str, before: &Self) -> Result<(), String> {
        let keys = self.values.keys().chain(before.values.keys());
        let keys = keys.map(String::as_str);
        for key in ["target", "inject", "at"].into_iter().chain(keys) {
            let value = self.values.get(key);
            if value != before.values.get(key) {
                set(root, &["faults", index, key], value.map(Node::from))?;
            }
        }
        Ok(())
    }

    fn review(&self, drill: &Drill) -> FaultReview {
        let target = self.values.get("target").and_then(Json::as_str);
        let suits = |kind: &FaultKind| {
            target.is_none_or(|target| Fault::new(Target::from(target), *kind).suits(drill))
        };
        let mut review = FaultReview {
            sentence: None,
            takes_inside: false,
            kinds: FaultKind::ALL.into_iter().filter(suits).collect(),
            problems: self.unreadable(),
        };
        if let Ok(fault) = yaml::read::<Fault>(&Node::from(&json!(self.values))) {
            let placed = |flaw| placed(flaw, fault.inject);
            (review.problems).extend(fault.flaws(drill).into_iter().map(placed));
            review.sentence = review.problems.is_empty().then(|| fault.sentence());
            let inside = Some(ReplyPart::Text);
            let cut = Fault { inside, ..fault }.flaws(drill);
            review.takes_inside = cut.iter().all(|flaw| flaw.key != "inside");
        }
        review
    }

    /// Each value is tried by itself, so that a mistake is known by its key.
    fn unreadable(&self) -> FieldProblems {
        let mut problems = FieldProblems::new();
        for key in ["target", "inject"] {
            if !self.values.contains_key(key) {
                problems.insert(key.into(), "Choose one.".into());
            }
        }
        for (key, value) in &self.values {
            let mut alone = json!({ "target": "any", "inject": "drop" });
            alone[key] = value.clone();
            if let Err(mistake) = yaml::read::<Fault>(&Node::from(&alone))
                && !value.as_str().is_some_and(is_unread)
            {
                problems.insert(key.clone(), sentence(&mistake.message));
            }
        }
        problems
    }
}

/// A file has no line for a key that it lacks, but a form has its field.
fn placed(flaw: Flaw, kind: FaultKind) -> (String, String) {
    let is_lacking = |key: &&&str| flaw.message.contains(&format!("needs `{key}`"));
    match kind.options().iter().find(is_lacking) {
        Some(key) => (key.to_string(), "This kind of fault needs it.".into()),
        None => (flaw.key, sentence(&flaw.message)),
    }
}
