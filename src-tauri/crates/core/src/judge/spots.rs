//! The blind spots that a pass's own events report.

use std::sync::LazyLock;

use regex::Regex;

use super::{Blind, Seen, Watch};
use crate::drill::{Drill, Target};
use crate::run::{BlindSpotKind, Call, CallRole, Got, MadeBy};

/// Past this, more of them would tell nobody anything.
const MOST_SPOTS: usize = 256;

/// The ways in which a model with no tool API is taught to ask for a tool in its text.
static TOOL_CALL_IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?m)<(tool_call|function_call|invoke|function)[ >=]|\[TOOL_CALLS\]|^\s*Action( Input)?:|"(name|tool|action)"\s*:\s*"[^"]+"\s*,\s*"(arguments|args|parameters|input|action_input)""#,
    )
    .expect("a fixed pattern")
});

/// Spares plain prose the slower search.
fn may_hold_tool_call(text: &str) -> bool {
    memchr::memchr3(b'<', b'[', b'"', text.as_bytes()).is_some() || text.contains("Action")
}

#[derive(Clone, Default)]
pub(crate) struct Spots(Vec<Blind>);

impl Spots {
    /// Those that every pass of this drill has.
    pub(super) fn of_setup(drill: &Drill) -> Self {
        let exposed = drill.dependencies.iter().filter(|(_, dependency)| {
            dependency.is_intercepted() && !dependency.obeys_proxy && !drill.agent.fence
        });
        let blind = |name: &String| {
            let target = Target {
                dependency: name.clone(),
                tool: None,
            };
            Blind::new(BlindSpotKind::UnfencedIntercept, Some(target))
        };
        Self(exposed.map(|(name, _)| blind(name)).collect())
    }

    pub(super) fn add(&mut self, blind: Blind) {
        let is_same = |known: &Blind| (known.kind, &known.target) == (blind.kind, &blind.target);
        if let Some(known) = self.0.iter_mut().find(|known| is_same(known)) {
            // Each route with no name needs an entry of its own.
            if blind.kind == BlindSpotKind::NoStandInAnswer {
                known.take_remedies(blind);
            }
            return;
        }
        match blind.target.as_ref().filter(|target| target.tool.is_some()) {
            // Kept for its dependency alone, which hides no less.
            Some(target) if self.0.len() >= MOST_SPOTS => {
                let dependency = Target {
                    tool: None,
                    ..target.clone()
                };
                self.add(Blind::new(blind.kind, Some(dependency)));
            }
            _ => self.0.push(blind),
        }
    }

    pub(super) fn replace(&mut self, blind: Blind) {
        self.0.retain(|known| known.kind != blind.kind);
        self.0.push(blind);
    }

    pub(super) fn add_call(&mut self, call: &Call, seen: &Seen, drill: &Drill) {
        for &kind in &call.unseen {
            match kind {
                BlindSpotKind::LinkRoundProxy => self.add_link(call, drill),
                BlindSpotKind::NoStandInAnswer => self.add(unanswered(call, seen, drill)),
                _ => self.add(seen.blind(kind)),
            }
        }
        if call.role == CallRole::Model && asks_for_tool_in_text(call, drill) {
            self.add(seen.blind(BlindSpotKind::UnknownToolShape));
        }
    }

    /// A link leads to the dependencies whose address it holds, or else to the one that sent it.
    fn add_link(&mut self, call: &Call, drill: &Drill) {
        let is_unused = drill
            .dependencies
            .get(&call.dependency)
            .is_some_and(|sender| sender.links_unused);
        let (is_fenced, receiver) = match &call.made_by {
            Some(MadeBy::Dependency(name)) => (
                drill
                    .dependencies
                    .get(name)
                    .is_some_and(|server| server.fence),
                format!("dependencies.{name}"),
            ),
            Some(MadeBy::Unknown) => (false, "agent".to_owned()),
            Some(MadeBy::Agent) | None => (drill.agent.fence, "agent".to_owned()),
        };
        if is_fenced || is_unused {
            return;
        }
        let linked = drill.dependencies.iter().filter(|(name, dependency)| {
            let url = dependency
                .url
                .as_deref()
                .and_then(|url| url::Url::parse(url).ok());
            let place = url.map(|url| {
                url.port()
                    .map_or(url.authority().into(), |port| format!(":{port}"))
            });
            // The port of a server that the drill starts is not in the record.
            let is_unplaced =
                place.is_none() && dependency.url.is_some() && !dependency.protocol.is_model();
            **name == call.dependency
                || is_unplaced
                || place.is_some_and(|place: String| call.received().contains(&place))
        });
        for (name, _) in linked {
            let target = Target {
                dependency: name.clone(),
                tool: None,
            };
            let sender = &call.dependency;
            let mut blind = Blind::new(BlindSpotKind::LinkRoundProxy, Some(target))
                .detail(format!(
                    "A reply from {sender} held an address that may lead to {name} round the proxy. Set `{receiver}.fence: true`, or `links_unused: true` on {sender} if the agent follows no links"
                ))
                .remedies([crate::run::Remedy::new(
                    format!("The agent never follows a link in a reply from {sender}"),
                    &["dependencies", sender, "links_unused"],
                    true.into(),
                )]);
            blind.call = Some(call.id);
            self.add(blind);
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Blind> {
        self.0.iter()
    }

    pub(super) fn find(&self, kinds: &[BlindSpotKind]) -> Option<&Blind> {
        self.iter().find(|blind| kinds.contains(&blind.kind))
    }

    /// Fails with the first blind spot that hides something watched.
    pub(super) fn leave_in_sight(&self, watches: &[Watch], drill: &Drill) -> Result<(), Blind> {
        let hides = |blind: &&Blind| watches.iter().any(|watch| watch.is_hidden_by(blind, drill));
        self.iter().find(hides).cloned().map_or(Ok(()), Err)
    }
}

fn unanswered(call: &Call, seen: &Seen, drill: &Drill) -> Blind {
    let (name, label) = (&call.dependency, &seen.label);
    let dependency = drill.dependencies.get(name);
    let remedy = dependency.and_then(|dependency| crate::stand_in::remedy_for(call, dependency));
    let detail = match call.model {
        Some(_) => format!(
            "The conversation with {name} left its recording, so the stand-in refused the call. Record this drill with `run --record`, or use the real model"
        ),
        None => format!(
            "The stand-in had no answer for a call to {label}, and refused it. Add an entry for it to the `stand_in` of {name}, or fill in the one that is there"
        ),
    };
    seen.blind(BlindSpotKind::NoStandInAnswer)
        .detail(detail)
        .remedies(remedy)
}

fn asks_for_tool_in_text(call: &Call, drill: &Drill) -> bool {
    let Some(model) = call
        .model
        .as_ref()
        .filter(|model| model.tool_calls.is_empty())
    else {
        return false;
    };
    let named = drill
        .expectations()
        .iter()
        .flat_map(|expectation| expectation.targets());
    let mut functions = named
        .filter(|(_, target)| target.dependency == call.dependency)
        .filter_map(|(_, target)| target.tool.as_ref());
    let as_code = |name: &String| {
        [
            format!("{name}("),
            format!("\"{name}\""),
            format!("<{name}"),
        ]
    };
    call.got != Got::Nothing
        && ((may_hold_tool_call(&model.text) && TOOL_CALL_IN_TEXT.is_match(&model.text))
            || functions.any(|name| as_code(name).iter().any(|code| model.text.contains(code))))
}
