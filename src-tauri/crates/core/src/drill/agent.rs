use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::probe::{header_flaws, url_flaw, zero_flaw};
use super::{Argv, Drill, Flaw, Probe, Span, UserTurn, field_path, pattern};

/// Stands for the rewritten copy of [`Agent::mcp_config`].
pub const MCP_CONFIG: &str = "${mcp_config}";

/// The agent under test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Agent {
    pub name: Option<String>,
    /// Starts the agent's task, in the drill file's folder.
    pub command: Option<Argv>,
    /// Given on standard input.
    pub input: Option<String>,
    /// What the user says, turn by turn, in place of `input`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(
        feature = "typescript",
        ts(optional, type = "Array<string | { say: string, if: string }>")
    )]
    pub conversation: Option<Vec<UserTurn>>,
    /// For a chat program that stays up: each turn is typed when its output ends with this regular
    /// expression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub prompt: Option<String>,
    /// Started with the same input after a `crash-agent` fault. The default is `command`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub resume: Option<Argv>,
    /// Added to the inherited environment.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// How long one pass may take before it counts as hung. The default is 60s.
    pub timeout: Option<Span>,
    /// Read the answer from this file, not from standard output.
    pub answer_file: Option<String>,
    /// Which part of the output is the answer. The default is all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub answer: Option<AnswerPart>,
    /// How long a pass waits, once the agent has ended, for work that it left going. The default is
    /// 10s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub settle: Option<Span>,
    /// Programs that the agent leaves running and that do none of its work, such as a browser. No
    /// pass waits for them, or for what they start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub helpers: Option<Vec<String>>,
    /// An MCP configuration file that the agent reads. `${mcp_config}` is the path of a copy in
    /// which each server is its stand-in at the proxy.
    pub mcp_config: Option<String>,
    /// Let the agent reach nothing but its declared dependencies (Linux). The default is true if a
    /// dependency has `intercept`.
    #[serde(default)]
    pub fence: bool,
    /// PEM files of roots that the agent reads and Drillbook does not find. Inside the fence, each
    /// also holds the run's authority.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub ca_bundles: Option<Vec<String>>,
    /// For an agent that is a long-running service: how to start it, stop it and see it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub service: Option<Service>,
    /// Starts a service's task, in place of `command`. Its body is `input`, and its reply is the
    /// answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub request: Option<TaskRequest>,
}

/// An agent that Drillbook does not start, and so can end only through these commands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Service {
    /// Starts it in the background, and returns.
    pub start: Argv,
    pub stop: Argv,
    /// Passes while it runs.
    pub alive: Probe,
    /// For a task that goes on after its request returns: passes once that is over, and gives the
    /// answer.
    pub done: Option<Probe>,
    /// How long `start` or `stop` may take, and then `alive` to agree. The default is 30s.
    pub deadline: Option<Span>,
}

impl Service {
    pub fn deadline(&self) -> Span {
        self.deadline.unwrap_or(Span::from_millis(30_000))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct TaskRequest {
    pub url: String,
    /// The default is POST.
    pub method: Option<String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Sent as JSON, in place of the bare input. `${input}` in it is the input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional, type = "unknown"))]
    pub body: Option<serde_json::Value>,
    /// JSON paths in each reply, by name. The next turn has their values as `${kept.NAME}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional, type = "Record<string, string>"))]
    pub keep: Option<BTreeMap<String, String>>,
    /// The JSON path of the answer in the reply. In a stream, this part of each event is joined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub answer: Option<String>,
}

/// Picks the answer out of what the agent printed, in one of these ways.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct AnswerPart {
    /// A regular expression. Its first group is the answer; with no group, the whole match is.
    pub pattern: Option<String>,
    /// A JSON path, for output that is JSON or has lines that are.
    pub path: Option<String>,
    /// The last line that is not empty.
    #[serde(default)]
    pub last_line: bool,
    /// Everything but the lines that are evidently a log's.
    #[serde(default)]
    pub without_logs: bool,
}

impl AnswerPart {
    fn flaws(&self) -> Vec<Flaw> {
        let ways = [
            self.pattern.is_some(),
            self.path.is_some(),
            self.last_line,
            self.without_logs,
        ];
        let message = "pick the answer in one way: `pattern`, `path`, `last_line: true` or `without_logs: true`";
        let is_one_way = ways.into_iter().filter(|is_given| *is_given).count() == 1;
        let mut flaws = Vec::from_iter((!is_one_way).then(|| Flaw::new("answer", message)));
        let unsound = self
            .pattern
            .as_deref()
            .and_then(|source| pattern(source).err());
        flaws.extend(unsound.map(|why| Flaw::new("answer.pattern", why)));
        flaws.extend(answer_path_flaw("answer.path", self.path.as_deref()));
        flaws
    }
}

fn answer_path_flaw(key: &str, path: Option<&str>) -> Option<Flaw> {
    field_path(path?).err().map(|why| Flaw::new(key, why))
}

impl Agent {
    pub fn flaws(&self, drill: &Drill) -> Vec<Flaw> {
        let mut flaws = Vec::new();
        let mut refuse = |wrong: bool, key: &str, message: &str| {
            flaws.extend(wrong.then(|| Flaw::new(key, message)));
        };
        refuse(
            self.command.is_none() && self.request.is_none(),
            "command",
            "nothing starts the agent's task; add a `command` like `[python, agent.py]`, or a `request` to a service",
        );
        refuse(
            self.command.is_some() && self.request.is_some(),
            "request",
            "a task starts by `command` or by `request`; remove one",
        );
        refuse(
            self.request.is_some() && self.service.is_none(),
            "request",
            "Drillbook could not stop this agent; add `service` with `start`, `stop` and `alive`",
        );
        refuse(
            self.fence && self.service.is_some(),
            "fence",
            "only an agent that Drillbook starts can be fenced; use the cluster's own network policy",
        );
        let mut words = self
            .command
            .iter()
            .chain(&self.resume)
            .flat_map(|command| command.iter())
            .chain(self.env.values());
        let takes_copy = words.any(|word| word.contains(MCP_CONFIG));
        refuse(
            takes_copy && self.mcp_config.is_none(),
            "command",
            "`${mcp_config}` has no file to copy; add one like `mcp_config: .mcp.json`",
        );
        refuse(
            !takes_copy && self.mcp_config.is_some(),
            "mcp_config",
            "the agent is never told where the rewritten copy is; put `${mcp_config}` in its `command` or `env`",
        );
        if let Some(request) = &self.request {
            let method = request.method.as_deref().unwrap_or("POST");
            refuse(
                method.is_empty() || !method.chars().all(|c| c.is_ascii_alphabetic()),
                "request.method",
                "write a method like `POST`",
            );
            flaws.extend(url_flaw("request.url", &request.url));
            flaws.extend(header_flaws("request", &request.headers));
            flaws.extend(answer_path_flaw(
                "request.answer",
                request.answer.as_deref(),
            ));
        }
        flaws.extend(self.conversation_flaws());
        flaws.extend(zero_flaw("timeout", self.timeout.map(Span::millis)));
        flaws.extend(zero_flaw("settle", self.settle.map(Span::millis)));
        flaws.extend(self.answer.iter().flat_map(AnswerPart::flaws));
        if let Some(service) = &self.service {
            flaws.extend(service.alive.flaws("service.alive"));
            flaws.extend(
                service
                    .done
                    .iter()
                    .flat_map(|done| done.flaws("service.done")),
            );
            flaws.extend(zero_flaw(
                "service.deadline",
                service.deadline.map(Span::millis),
            ));
            let unreachable = drill
                .dependencies
                .iter()
                .filter(|(_, dependency)| dependency.listen.is_none());
            flaws.extend(unreachable.map(|(name, _)| {
                let message = format!(
                    "a service outlives the run, so it needs a fixed address for `{name}`; give that dependency a `listen` like `127.0.0.1:8099`"
                );
                Flaw::new("service", message)
            }));
        }
        flaws
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("agent")
    }

    pub fn settle(&self) -> Span {
        self.settle.unwrap_or(Span::from_millis(10_000))
    }

    pub fn timeout(&self) -> Span {
        self.timeout.unwrap_or(Span::from_millis(60_000))
    }
}
