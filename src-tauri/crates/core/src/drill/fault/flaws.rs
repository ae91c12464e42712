//! Why a fault makes no sense for its target.

use super::kind::TargetKind;
use super::{Fault, FaultKind, Moment};
use crate::drill::{Dependency, Drill, Flaw, Protocol, field_path, pattern};
use crate::limits;
use crate::suggest::did_you_mean;

impl Fault {
    /// What `check` refuses in this fault.
    pub fn flaws(&self, drill: &Drill) -> Vec<Flaw> {
        let Some(dependency) = drill.dependencies.get(&self.target.dependency) else {
            return self.target.flaw("target", drill).into_iter().collect();
        };
        let target_kind = self.target_kind(dependency);
        let checks = [
            self.check_target(dependency, target_kind),
            self.check_kind(target_kind),
            self.check_moment(target_kind),
            self.check_keys(target_kind),
            self.check_values(),
            self.check_triggers(drill, target_kind),
        ];
        checks.into_iter().filter_map(Result::err).collect()
    }

    /// Whether its kind makes sense for its target, as far as the drill knows that target.
    pub fn suits(&self, drill: &Drill) -> bool {
        let dependency = drill.dependencies.get(&self.target.dependency);
        dependency.is_none_or(|dependency| self.check_kind(self.target_kind(dependency)).is_ok())
    }

    fn target_kind(&self, dependency: &Dependency) -> TargetKind {
        match dependency.protocol {
            Protocol::Mcp if dependency.is_stdio() => TargetKind::McpStdio,
            Protocol::Mcp => TargetKind::McpHttp,
            Protocol::Http => TargetKind::Http,
            Protocol::A2a => TargetKind::A2a,
            Protocol::Tcp => TargetKind::Tcp,
            _ if self.target.tool.is_some() => TargetKind::InProcessTool,
            _ => TargetKind::Model,
        }
    }

    fn check_target(&self, dependency: &Dependency, target_kind: TargetKind) -> Result<(), Flaw> {
        let (name, kind) = (&self.target.dependency, self.inject);
        let needs_tool = matches!(kind, FaultKind::MissingTool | FaultKind::ChangedSchema);
        let message = match self.target.tool.as_deref() {
            Some("") => format!("no tool follows the dot; write `{name}` or `{name}.TOOL`"),
            Some(_) if target_kind == TargetKind::Tcp => {
                format!("a raw TCP service has no tools; write `{name}`")
            }
            Some(tool)
                if target_kind == TargetKind::Http && !dependency.tools.contains_key(tool) =>
            {
                let hint = match dependency.tools.is_empty() {
                    true => format!("name its route there, like `tools: {{ {tool}: POST /path }}`"),
                    false => did_you_mean(tool, dependency.tools.keys()),
                };
                format!("`{tool}` is not one of the `tools` of `{name}`; {hint}")
            }
            Some(tool) if target_kind == TargetKind::A2a => {
                match crate::drill::A2aOperation::named(tool) {
                    Ok(_) => return Ok(()),
                    Err(message) => message,
                }
            }
            tool if needs_tool && (tool.is_none() || self.names_method()) => {
                format!("`{kind}` applies to one tool; write `{name}.TOOL`")
            }
            _ => return Ok(()),
        };
        Err(Flaw::new("target", message))
    }

    fn check_kind(&self, target_kind: TargetKind) -> Result<(), Flaw> {
        use FaultKind::*;
        let kind = self.inject;
        let needs_text = matches!(kind, Truncate | Oversized) && !self.names_content();
        if self.names_method() && (needs_text || matches!(kind, Duplicate | LateCommit)) {
            let message = format!(
                "`{kind}` applies to a tool, not to `{}`; try `error`, `empty` or `malformed`",
                self.target
            );
            return Err(Flaw::new("inject", message));
        }
        if kind.suits(target_kind) {
            return Ok(());
        }
        let choices = FaultKind::ALL.iter().filter(|kind| kind.suits(target_kind));
        let choices: Vec<String> = choices.map(ToString::to_string).collect();
        let message = format!(
            "`{kind}` makes no sense for `{}`, which is {target_kind}; the choices are `{}`",
            self.target,
            choices.join("`, `")
        );
        Err(Flaw::new("inject", message))
    }

    fn check_moment(&self, target_kind: TargetKind) -> Result<(), Flaw> {
        let (Some(at), kind) = (self.at, self.inject) else {
            return Ok(());
        };
        let message = if target_kind == TargetKind::InProcessTool {
            if at == Moment::AfterExecution {
                return Ok(());
            }
            "a tool inside the agent has already run when its result is seen; leave `at` out".into()
        } else if !kind.moments().contains(&at) {
            let moments: Vec<String> = kind.moments().iter().map(ToString::to_string).collect();
            format!(
                "`{kind}` cannot strike at `{at}`; write `{}`",
                moments.join("` or `")
            )
        } else if (at, target_kind) == (Moment::DuringExecution, TargetKind::Tcp) {
            "raw TCP does not show when a request is whole; use `matches` with `after-execution`"
                .into()
        } else if (kind, at, target_kind)
            == (
                FaultKind::RawReply,
                Moment::AfterExecution,
                TargetKind::McpHttp,
            )
        {
            "by then an MCP server may have begun its own HTTP reply; leave `at` out, or inject `malformed`".into()
        } else if (kind, at) == (FaultKind::Error, Moment::MidReply)
            && target_kind != TargetKind::Model
        {
            "only a model's stream can carry an error; write `after-execution`, or inject `drop`"
                .into()
        } else {
            return Ok(());
        };
        Err(Flaw::new("at", message))
    }

    fn check_keys(&self, target_kind: TargetKind) -> Result<(), Flaw> {
        let kind = self.inject;
        let keys = [
            ("status", self.status.is_some(), None),
            ("code", self.code.is_some(), None),
            ("message", self.message.is_some(), None),
            ("retry_after", self.retry_after.is_some(), None),
            (
                "by",
                self.by.is_some(),
                (kind == FaultKind::Delay).then_some("200ms"),
            ),
            ("headers", self.headers.is_some(), None),
            ("jitter", self.jitter.is_some(), None),
            ("bytes", self.bytes.is_some(), None),
            ("every", self.every.is_some(), None),
            ("inside", self.inside.is_some(), None),
            ("path", self.path.is_some(), Some("$.amount")),
            ("value", self.value.is_some(), None),
            (
                "with",
                self.with.is_some(),
                (kind == FaultKind::Replace).then_some("Returns are free for a year."),
            ),
            ("rename", self.rename.is_some(), None),
            ("run", self.run.is_some(), Some("[./scale.sh, 0]")),
            ("undo", self.undo.is_some(), Some("[./scale.sh, 2]")),
        ];
        for (key, is_set, example_if_needed) in keys {
            match (is_set, kind.options().contains(&key), example_if_needed) {
                (true, false, _) => {
                    return Err(Flaw::new(
                        key,
                        format!("`{kind}` takes no `{key}`; remove it"),
                    ));
                }
                (false, true, Some(example)) => {
                    let message =
                        format!("`{kind}` needs `{key}`; add one like `{key}: {example}`");
                    return Err(Flaw::new("inject", message));
                }
                _ => {}
            }
        }
        if kind == FaultKind::Kill && self.by.is_some() && self.moment() != Moment::DuringExecution
        {
            let message = "`by` says how long the tool works before it dies; add `at: during-execution`, or remove it";
            return Err(Flaw::new("by", message));
        }
        let cuts = kind == FaultKind::Truncate || self.moment() == Moment::MidReply;
        if self.inside.is_some() && !(cuts && target_kind == TargetKind::Model) {
            let message = "`inside` says where a model's reply is cut; \
                           use it on a model, with `truncate` or `at: mid-reply`";
            return Err(Flaw::new("inside", message));
        }
        if self.inject == FaultKind::ProtocolError
            && self.status.is_some()
            && target_kind == TargetKind::McpStdio
        {
            return Err(Flaw::new(
                "status",
                "stdio has no HTTP status; give a `code`",
            ));
        }
        Ok(())
    }

    fn check_values(&self) -> Result<(), Flaw> {
        crate::drill::stand_in::check_headers(self.headers.as_ref())?;
        let (least, what) = match self.inject {
            FaultKind::RawReply => (200, "a final"),
            _ => (400, "an error"),
        };
        if let Some(status) = self.status.filter(|status| !(least..=599).contains(status)) {
            let message = format!("{status} is not {what} status; write one from {least} to 599");
            return Err(Flaw::new("status", message));
        }
        if self
            .bytes
            .is_some_and(|bytes| bytes == 0 || bytes > limits::OVERSIZED_BYTES)
        {
            let message = format!("`bytes` must be from 1 to {}", limits::OVERSIZED_BYTES);
            return Err(Flaw::new("bytes", message));
        }
        if self.rename.as_ref().is_some_and(|names| names.is_empty()) {
            return Err(Flaw::new(
                "rename",
                "this renames nothing; write `{ old_name: new_name }`",
            ));
        }
        if let Some(path) = &self.path {
            field_path(path).map_err(|message| Flaw::new("path", message))?;
        }
        Ok(())
    }

    fn check_triggers(&self, drill: &Drill, target_kind: TargetKind) -> Result<(), Flaw> {
        use FaultKind::*;
        let kind = self.inject;
        let picks_calls = [
            ("calls", self.calls.is_some()),
            ("chance", self.chance.is_some()),
            ("when", self.when.is_some()),
            ("matches", self.matches.is_some()),
            ("after", kind == Command && self.after.is_some()),
            ("turn", kind == Command && self.turn.is_some()),
        ];
        if matches!(kind, Command | MissingTool | ChangedSchema)
            && let Some((key, _)) = picks_calls.iter().find(|(_, is_set)| *is_set)
        {
            let message = format!(
                "`{kind}` is not tied to single calls, so it takes no `{key}`; \
                 time it with `from`, `for` or `manual`"
            );
            return Err(Flaw::new(*key, message));
        }
        if let Some(flaw) = drill.agent.turn_flaw(self.turn) {
            return Err(flaw);
        }
        if let Some(chance) = self.chance.filter(|chance| !(0.0..=1.0).contains(chance)) {
            let message = format!("{chance} is not a chance; write one from 0 to 1, like `0.3`");
            return Err(Flaw::new("chance", message));
        }
        if self.lasts.is_some_and(|span| span.millis() == 0) {
            return Err(Flaw::new(
                "for",
                "this would end the fault at once; write one like `5s`",
            ));
        }
        if self.when.is_some() && target_kind == TargetKind::Tcp {
            return Err(Flaw::new("when", "raw TCP has no arguments; use `matches`"));
        }
        if let Some(values) = &self.when {
            crate::drill::Conditions::new(values).map_err(|message| Flaw::new("when", message))?;
        }
        if let Some(source) = &self.matches {
            pattern(source).map_err(|message| Flaw::new("matches", message))?;
        }
        self.after
            .as_ref()
            .and_then(|after| after.flaw("after", drill))
            .map_or(Ok(()), Err)
    }
}
