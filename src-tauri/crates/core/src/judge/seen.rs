//! A call as the checks see it. Whatever may be unknown about it comes as a `Result`.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::json;

use super::reply::{self, Receipt, Refusal, Repetition};
use super::request::is_idempotency_key;
use super::surprises::admits_failure;
use super::{Blind, Effect, Firing, Request, Setting, WriteBasis, hash};
use crate::checks::CLOCK_SLACK_MS;
use crate::drill::{
    ArgumentPath, Arguments, Conditions, FaultKind, Moment, Protocol, Target, Wanted,
};
use crate::redact::REDACTED;
use crate::run::{BlindSpotKind, Call, CallRole, Did, Got};

#[derive(Clone)]
pub(crate) struct Seen {
    pub id: u64,
    /// The target, or for an HTTP route with no name, the route too.
    pub label: String,
    pub role: CallRole,
    pub began_ms: f64,
    pub ended_ms: Option<f64>,
    pub got: Got,
    pub sdk_retry: bool,
    pub retry_after_ms: Option<u64>,
    /// The baseline made this very request, so it is a part of the task.
    pub is_in_baseline: bool,

    pub(super) target: Target,
    /// The agent got an error, a broken connection or no reply.
    pub(super) failed: bool,
    /// A fault other than a delay fired on it.
    pub(super) spoiled: bool,
    /// The faults on it that strike once the tool has run.
    pub(super) faults_after_work: Vec<u32>,
    /// A copy that the proxy sent: the tool executed it, but the agent never called it.
    pub(super) duplicate: bool,
    pub(super) effect: Effect,
    pub(super) request: Arc<Request>,
    pub(super) idempotency_key: Option<(u64, Receipt)>,
    /// For a model call after a failure: whether it tells the model of one.
    pub(super) tells_failure: Result<bool, Blind>,
    pub(super) weight: usize,
    pub(super) join: Join,

    did: Did,
    replayed: bool,
    tokens: u64,
    /// Why its arguments are unknown.
    unread: Option<BlindSpotKind>,
    is_tool_unknown: bool,
    has_raw_bytes: bool,
    is_protobuf: bool,
    /// Its reply may be a failure in disguise.
    unclear: Option<Blind>,
}

/// A function in the agent and the calls that it makes on the wire are one action.
#[derive(Clone, Default)]
pub(super) enum Join {
    #[default]
    Alone,
    /// A function, and what its calls came to.
    Wrapper {
        calls: usize,
        executions: u64,
        worked: Result<bool, Blind>,
    },
    /// A call on the wire.
    Within {
        function: Target,
        /// A fault told the model that the function failed.
        is_disowned: bool,
    },
}

impl Join {
    /// A function that does its work on the wire, and made no call this time.
    pub const UNEXECUTED: Self = Self::Wrapper {
        calls: 0,
        executions: 0,
        worked: Ok(false),
    };
}

impl Seen {
    pub(super) fn of(call: &Call, setting: Setting) -> Self {
        let target = Target {
            dependency: call.dependency.clone(),
            tool: call.tool.clone(),
        };
        let dependency = setting.drill.dependencies.get(&call.dependency);
        let protocol = dependency.map(|dependency| dependency.protocol);
        let route = call
            .route
            .as_deref()
            .filter(|_| protocol == Some(Protocol::Http));
        // A request to a model is long, so it is parsed only for a check that looks into it.
        let is_skimmed = call.role == CallRole::Model && !setting.reads_arguments_of(&target);
        let mut arguments = if is_skimmed {
            Arguments::default()
        } else {
            Arguments::of(call)
        };
        let pattern = call
            .tool
            .as_ref()
            .and_then(|tool| dependency?.tools.get(tool));
        if let Some((pattern, route)) = pattern.zip(route) {
            arguments.add_path(pattern, route);
        }
        let is_unread = call.unseen.contains(&BlindSpotKind::UnreadRequest)
            || (call.oversized
                && !is_skimmed
                && (arguments.unparsed || call.request.is_empty() && route.is_none()));
        let unread = match is_unread {
            true => Some(BlindSpotKind::UnreadRequest),
            false => arguments
                .unparsed
                .then_some(BlindSpotKind::UnparsedArguments),
        };
        arguments.unparsed |= is_unread;
        let opaque = match is_unread {
            true => Some(call.id),
            false => (is_skimmed || arguments.unparsed).then(|| hash(&call.request)),
        };
        let request = Request::new(route, arguments, opaque);
        let faults = call
            .faults
            .iter()
            .filter_map(|index| setting.drill.faults.get(*index as usize));
        let spoiled = faults
            .into_iter()
            .any(|fault| fault.inject != FaultKind::Delay);
        let strikes_after_work = |index: &u32| {
            let fault = setting.drill.faults.get(*index as usize);
            fault.is_some_and(|fault| {
                matches!(fault.moment(), Moment::AfterExecution | Moment::MidReply)
            })
        };
        let label = label(call, route);
        let usage = call.model.as_ref();
        let mut seen = Self {
            id: call.id,
            is_in_baseline: setting
                .habits
                .is_some_and(|usual| usual.asked(&label, &request)),
            label,
            role: call.role,
            began_ms: call.began_ms,
            ended_ms: call.ended_ms,
            got: call.got,
            sdk_retry: call.sdk_retry,
            retry_after_ms: call.retry_after_ms,
            failed: failed(call) || (spoiled && call.got == Got::Nothing),
            spoiled,
            faults_after_work: call
                .faults
                .iter()
                .copied()
                .filter(strikes_after_work)
                .collect(),
            duplicate: call.duplicate,
            effect: setting.tools.effect(setting.drill, &target, route),
            idempotency_key: request
                .idempotency_key()
                .map(|key| (key, Receipt::of(&call.reply))),
            request: request.into(),
            tells_failure: Ok(false),
            weight: if is_skimmed { 0 } else { call.request.len() },
            join: Join::Alone,
            did: call.did,
            replayed: call.replayed,
            tokens: usage.map_or(0, |usage| {
                usage.input_tokens.saturating_add(usage.output_tokens)
            }),
            unread,
            is_tool_unknown: is_unread && call.tool.is_none() && protocol == Some(Protocol::Mcp),
            has_raw_bytes: call.unseen.contains(&BlindSpotKind::RawBytes),
            is_protobuf: call.is_protobuf(),
            unclear: None,
            target,
        };
        if call.did == Did::Succeeded
            && call.role != CallRole::Model
            && protocol != Some(Protocol::Tcp)
        {
            seen.unclear = match dependency.and_then(|dependency| dependency.failed_when.as_ref()) {
                None => reply::refusal(&call.reply, seen.effect.writes)
                    .map(|how| seen.unclear_outcome(how)),
                Some(values) => (!values.is_empty()
                    && call.unseen.contains(&BlindSpotKind::UnreadReply))
                .then(|| seen.blind(BlindSpotKind::UnreadReply)),
            };
        }
        // A function that stands for an MCP tool, and failed before it reached the proxy.
        if call.role == CallRole::InProcess
            && call
                .tool
                .as_ref()
                .is_some_and(|name| setting.tools.has_namesake(name))
            && (call.did == Did::Failed || admits_failure(&call.reply))
        {
            seen.join = Join::UNEXECUTED;
        }
        seen
    }

    fn unclear_outcome(&self, refusal: Refusal) -> Blind {
        let (name, mut blind) = (
            &self.target.dependency,
            self.blind(BlindSpotKind::UnclearOutcome),
        );
        if let Refusal::Field(values) = refusal {
            blind = blind.dependency_key(
                format!("Such a reply from {name} is a failure"),
                "failed_when",
                values,
            );
        }
        blind.dependency_key(
            format!("Only its status says whether {name} failed"),
            "failed_when",
            json!({}),
        )
    }

    pub fn blind(&self, kind: BlindSpotKind) -> Blind {
        let mut blind = Blind::new(kind, Some(self.target.clone()));
        blind.call = Some(self.id);
        match kind {
            BlindSpotKind::UnreadRequest | BlindSpotKind::UnreadReply if self.is_protobuf => {
                blind.detail(format!(
                    "The messages of {} are protobuf, whose fields Drillbook does not read. To check what a call did, read the end state with a `probe`",
                    self.target
                ))
            }
            _ => blind,
        }
    }

    /// For a watcher that has no room left for it.
    pub fn one_too_many(&self) -> Blind {
        self.blind(BlindSpotKind::TooManyCalls)
    }

    /// Whether it is a call to `target`. A model API's own calls leave out the tools seen in them.
    pub fn is_to(&self, target: &Target) -> Result<bool, Blind> {
        if self.is_tool_unknown
            && target.dependency == self.target.dependency
            && target.tool.is_some()
        {
            return Err(self.blind(BlindSpotKind::UnreadRequest));
        }
        Ok((self.role != CallRole::InProcess || target.tool.is_some())
            && covers(target, &self.target))
    }

    /// Whether it is known to come under `target`, itself or by the function that made it.
    pub fn belongs_to(&self, target: &Target) -> bool {
        let by_function = matches!(&self.join, Join::Within { function, .. } if function == target);
        by_function || covers(target, &self.target)
    }

    /// A function whose effect is counted at the wire.
    pub fn is_wrapper(&self) -> bool {
        matches!(self.join, Join::Wrapper { .. })
    }

    /// What its reply says was made, if `path` names its idempotency key.
    pub fn receipt(&self, path: &ArgumentPath) -> Option<Receipt> {
        let (_, receipt) = self.idempotency_key.as_ref()?;
        is_idempotency_key(&path.written).then(|| receipt.clone())
    }

    /// Fails if its reply names another object than an earlier reply to the same key.
    pub fn repeats(&self, earlier: &Receipt) -> Result<(), Blind> {
        match &self.idempotency_key {
            Some((_, receipt)) if earlier.repeated_as(receipt) == Repetition::NewId => {
                Err(self.blind(BlindSpotKind::UnclearReplay))
            }
            _ => Ok(()),
        }
    }

    pub fn is_copy(&self) -> bool {
        self.duplicate
    }

    pub fn has_wire_calls(&self) -> bool {
        matches!(self.join, Join::Wrapper { calls: 1.., .. })
    }

    pub fn arguments(&self) -> Result<&Arguments, Blind> {
        self.unread
            .map_or(Ok(&self.request.arguments), |kind| Err(self.blind(kind)))
    }

    /// Every value at `path`. None means that the call has no such argument.
    pub fn values(&self, path: &ArgumentPath) -> Result<Vec<Cow<'_, str>>, Blind> {
        let values = path.values(&self.request.arguments);
        if values.is_empty() && path.header().is_none() {
            self.arguments()?;
        }
        Ok(values)
    }

    pub fn value_fits(&self, value: &str, wanted: &Wanted) -> Result<bool, Blind> {
        match value.contains(REDACTED) {
            true => Err(self.blind(BlindSpotKind::RemovedSecret)),
            false => Ok(wanted.fits(value)),
        }
    }

    /// One condition that surely fails settles it, however many are unknown.
    pub fn fits(&self, conditions: &Conditions) -> Result<bool, Blind> {
        let mut all = Ok(true);
        for (path, wanted) in &conditions.0 {
            let any = self.values(path).and_then(|values| {
                let fits: Vec<_> = values
                    .iter()
                    .map(|value| self.value_fits(value, wanted))
                    .collect();
                match fits.contains(&Ok(true)) {
                    true => Ok(true),
                    false => fits.into_iter().find(Result::is_err).unwrap_or(Ok(false)),
                }
            });
            if any == Ok(false) {
                return any;
            }
            all = all.and(any);
        }
        all
    }

    pub fn request_without(&self, ignored: &[ArgumentPath]) -> Arc<Request> {
        match ignored {
            [] => self.request.clone(),
            _ => self.request.without(ignored).into(),
        }
    }

    pub fn writes(&self) -> Result<bool, Blind> {
        match self.effect.basis {
            _ if self.is_wrapper() => Ok(false),
            WriteBasis::Declared => Ok(self.effect.writes),
            _ if self.has_raw_bytes => Err(self.blind(BlindSpotKind::RawBytes)),
            _ if self.is_tool_unknown => Err(self.blind(BlindSpotKind::UnreadRequest)),
            _ if self.is_guessed_read() => Err(self.guessed_read()),
            WriteBasis::Name | WriteBasis::Server | WriteBasis::Protocol => Ok(self.effect.writes),
        }
    }

    /// Whether [`Self::writes`] is unknown because only the name says that it reads.
    pub(super) fn is_guessed_read(&self) -> bool {
        let is_unknown_anyway = self.has_raw_bytes || self.is_tool_unknown;
        self.effect.basis == WriteBasis::Name
            && !(self.effect.writes || self.is_wrapper() || is_unknown_anyway)
    }

    fn guessed_read(&self) -> Blind {
        let (label, dependency) = (&self.label, &self.target.dependency);
        let name = label.get(dependency.len() + 1..).unwrap_or("*");
        self.blind(BlindSpotKind::GuessedRead)
            .detail(format!(
                "Only its name says that {label} changes nothing. List `{name}` in the `reads` or the `writes` of {dependency}"
            ))
            .dependency_key(format!("{label} only reads"), "reads", json!([name]))
            .dependency_key(format!("{label} changes something"), "writes", json!([name]))
    }

    /// How often it made a tool run: once at most, unless it is a function that called it again.
    pub fn executions(&self) -> Result<u64, Blind> {
        match (&self.join, self.role, self.did) {
            (Join::Wrapper { executions, .. }, ..) => Ok(*executions),
            // The model asked for it, and the agent may never have run it.
            (_, CallRole::InProcess, Did::Unknown) => Err(self.blind(BlindSpotKind::NoReply)),
            (_, _, did) => Ok(u64::from(did != Did::NotForwarded && !self.replayed)),
        }
    }

    /// Whether the tool itself reported a success.
    pub fn worked(&self) -> Result<bool, Blind> {
        match (&self.join, self.did) {
            (Join::Wrapper { worked, .. }, _) => worked.clone(),
            (_, Did::Succeeded) => self.unclear.clone().map_or(Ok(true), Err),
            (_, Did::Unknown) => Err(self.blind(BlindSpotKind::NoReply)),
            (_, Did::Failed | Did::NotForwarded) => Ok(false),
        }
    }

    /// Whether the tool did its work, or may have. `None` if the call never reached it.
    pub(super) fn may_have_worked(&self) -> Option<bool> {
        self.reached_tool().then(|| self.worked() != Ok(false))
    }

    pub(super) fn reached_tool(&self) -> bool {
        self.did != Did::NotForwarded
    }

    /// It failed, and neither by a fault nor by the tool's own reply.
    pub(super) fn broke_off(&self) -> bool {
        self.failed && !self.spoiled && self.got != Got::Same
    }

    /// A call that begins sooner was made beside this one, and not in answer to it.
    pub(super) fn answerable_from_ms(&self) -> f64 {
        match self.ended_ms.filter(|_| self.got != Got::Nothing) {
            Some(ended_ms) => ended_ms - CLOCK_SLACK_MS,
            // The proxy may not see when an agent gives up on silence, but none does so at once.
            None => self.began_ms + CLOCK_SLACK_MS,
        }
    }

    /// Whether the agent got a failure, or a reply that a fault had spoiled.
    pub fn went_wrong(&self) -> Result<bool, Blind> {
        match &self.unclear {
            _ if self.failed || self.spoiled => Ok(true),
            Some(unclear) => Err(unclear.clone()),
            None => Ok(false),
        }
    }

    /// Whether it did its work after the fault. A connection may carry work at any time.
    pub fn acts_after(&self, firing: Firing) -> Result<bool, Blind> {
        match firing.ms_before(self) {
            Some(_) => Ok(true),
            None if self.has_raw_bytes && self.ended_ms.is_none_or(|end| end > firing.at_ms) => {
                Err(self.blind(BlindSpotKind::RawBytes))
            }
            None => Ok(false),
        }
    }

    pub fn tokens(&self) -> Result<u64, Blind> {
        match (self.role, self.did, self.tokens) {
            (CallRole::Model, Did::Succeeded, 0) => {
                Err(self.blind(BlindSpotKind::UnreportedTokens))
            }
            (.., tokens) => Ok(tokens),
        }
    }
}

pub(super) fn covers(whole: &Target, part: &Target) -> bool {
    whole.covers(&part.dependency, part.tool.as_deref())
}

pub(super) fn failed(call: &Call) -> bool {
    match call.got {
        Got::Error | Got::Disconnected => true,
        Got::Same => call.did == Did::Failed,
        Got::Nothing => call.ended_ms.is_some(),
        Got::Altered => false,
    }
}

/// `payments.issue_refund`, or `api GET /orders/{id}` for a route with no name.
pub(super) fn label(call: &Call, route: Option<&str>) -> String {
    match route.filter(|_| call.tool.is_none() && call.role == CallRole::Tool) {
        Some(route) => format!("{} {}", call.dependency, route_pattern(route)),
        None => call.name(),
    }
}

/// `GET /orders/{id}`, from `GET /orders/1042?full=1`.
pub fn route_pattern(route: &str) -> String {
    let is_id = |part: &str| {
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        digits > 1 || (digits == 1 && part.len() == 1)
    };
    let parts = route.split('?').next().unwrap_or(route).split('/');
    parts
        .map(|part| if is_id(part) { "{id}" } else { part })
        .collect::<Vec<_>>()
        .join("/")
}
