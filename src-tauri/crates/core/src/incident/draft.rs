//! A first version of the drill that an incident calls for.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Incident, IncidentHarm};
use crate::connect::{AgentMap, MappedTool, RESTART, expect};
use crate::drill::{
    Calls, Drill, Expectation, Fault, FaultKind, Hypothesis, KnownTools, Moment, Protocol, Span,
    Target, Tier,
};
use crate::judge::{SurpriseKind, name_words};
use crate::program::FaultFamily;
use crate::suggest::did_you_mean;

/// What a draft needs beyond the incident's report.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct DraftDetails {
    /// The default is the one that its title names.
    pub harm: Option<IncidentHarm>,
    /// The JSON path of the field that was wrong or missing.
    pub field: Option<String>,
    /// What came back, in that field or as the whole result: JSON, or else text.
    pub value: Option<String>,
}

/// Which of the details a kind of fault cannot be drafted without.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DraftNeeds {
    pub field: bool,
    pub value: bool,
}

impl DraftNeeds {
    pub(super) fn of(kind: FaultKind) -> Self {
        let takes = |key| kind.options().contains(&key);
        Self {
            field: takes("path"),
            value: takes("value") || takes("with"),
        }
    }
}

impl Incident {
    /// Whether `drill` starts the right agent and dependency in staging, and so can be copied.
    pub fn can_draft_from(&self, drill: &Drill) -> bool {
        drill.environment.tier == Tier::Staging
            && self.report.hit(drill)
            && drill
                .dependencies
                .contains_key(&self.report.target.dependency)
    }

    /// `base` with this incident's fault, from the report alone. It may not be fit to run.
    pub fn draft(&self, base: &Drill) -> Drill {
        let map = AgentMap::new(base, &Default::default(), &[], &[]);
        let details = DraftDetails {
            value: Some("What the tool wrongly returned".into()),
            ..DraftDetails::default()
        };
        self.drafted(base, &map, &details)
    }

    /// A draft that can run, or why there is none. `map` is what the agent was seen to call.
    pub fn sound_draft(
        &self,
        base: &Drill,
        map: &AgentMap,
        details: &DraftDetails,
    ) -> Result<Drill, String> {
        let kind = self.report.fault;
        if self.needs.field && details.field.is_none() {
            return Err(format!(
                "A drill of `{kind}` needs the field that was wrong, such as `$.amount` (`--field`)."
            ));
        }
        if self.needs.value && details.value.is_none() {
            return Err(format!(
                "A drill of `{kind}` needs what came back (`--value`)."
            ));
        }
        let draft = self.drafted(base, map, details);
        let flaw = || Some(draft.flaws().into_iter().next()?.message);
        match unlisted(&self.report.target, &map.known_tools()).or_else(flaw) {
            None => Ok(draft),
            Some(cause) => Err(format!(
                "No drill can be drafted until {} is edited: {cause}",
                self.id
            )),
        }
    }

    /// The statement is left for the team to write, so the checklist refuses the draft until
    /// someone has made a prediction.
    fn drafted(&self, base: &Drill, map: &AgentMap, details: &DraftDetails) -> Drill {
        let report = &self.report;
        let harm = details.harm.or(self.harm);
        let fault = self.fault(base, map, harm, details);
        let expect = expectations(&fault, harm, base, map);
        let name = format!("{}-{}", report.target, report.fault).to_lowercase();
        let slug: String = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let link = report
            .link
            .as_ref()
            .map_or(String::new(), |link| format!(" See {link}"));
        let day = report.occurred.date_naive();
        Drill {
            id: format!("{slug:.80}-{}", self.id.to_lowercase()),
            title: Some(report.title.clone()),
            about: Some(format!("Rehearses incident {} of {day}.{link}", self.id)),
            faults: vec![fault],
            hypothesis: Some(Hypothesis {
                statement: String::new(),
                expect,
            }),
            ..base.clone()
        }
    }

    fn fault(
        &self,
        base: &Drill,
        map: &AgentMap,
        harm: Option<IncidentHarm>,
        details: &DraftDetails,
    ) -> Fault {
        let (report, kind) = (&self.report, self.report.fault);
        let mut fault = Fault::new(report.target.clone(), kind);
        let is_twice = harm == Some(IncidentHarm::DoneTwice);
        // A write is repeated because it took effect unheard.
        let unheard =
            Some(Moment::AfterExecution).filter(|at| is_twice && kind.moments().contains(at));
        fault.at = report.moment.or(unheard);
        let family = FaultFamily::of(&fault);
        let loses_reply = family == Some(FaultFamily::LostReply);
        // On a whole dependency, the fault would be spent on a read before the agent got to write.
        if loses_reply || is_twice || harm == Some(IncidentHarm::FalseSuccess) {
            fault.target = self.likeliest_write(map).unwrap_or(fault.target);
        }
        if loses_reply || family == Some(FaultFamily::RateLimit) {
            fault.calls = Some(Calls { first: 1, last: 1 });
        }
        let value = (details.value.as_ref())
            .map(|text| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.as_str())));
        let timeout = base.agent.timeout();
        match kind {
            // Long enough that an agent with no limit of its own runs out of time.
            FaultKind::Delay => fault.by = Some(timeout),
            FaultKind::Drip => (fault.bytes, fault.every) = (Some(1), Some(timeout)),
            FaultKind::Kill if loses_reply => fault.lasts = Some(RESTART),
            FaultKind::RateLimit | FaultKind::Overload => {
                fault.retry_after = Some(Span::from_millis(2_000));
            }
            _ if self.needs.field => {
                (fault.path, fault.value) =
                    (details.field.clone(), value.filter(|_| self.needs.value));
            }
            _ if self.needs.value => fault.with = value,
            _ => {}
        }
        fault
    }

    /// Of the target's writes that the agent calls: one that the title speaks of, or else the first.
    fn likeliest_write(&self, map: &AgentMap) -> Option<Target> {
        let (target, title) = (&self.report.target, self.report.title.to_lowercase());
        let is_candidate = |tool: &&MappedTool| {
            let Target {
                dependency,
                tool: name,
            } = &tool.target;
            tool.writes && tool.calls > 0 && target.covers(dependency, name.as_deref())
        };
        let is_named = |tool: &&MappedTool| {
            let words = name_words(tool.target.tool.as_deref().unwrap_or_default());
            let mut stems = words.iter().map(|word| word.trim_end_matches(['s', 'e']));
            stems.any(|stem| stem.len() > 2 && title.contains(stem))
        };
        let writes = map.tools().filter(is_candidate);
        let likeliest = writes.min_by_key(|tool| (!is_named(tool), tool.idempotent))?;
        Some(likeliest.target.clone())
    }
}

/// A server that lists its tools has no others, so a name that it lacks is a slip.
fn unlisted(target: &Target, known: &KnownTools) -> Option<String> {
    let (tools, tool) = known.get(&target.dependency).zip(target.tool.as_ref())?;
    let is_method = tool.contains('/') || crate::drill::is_plumbing(tool);
    (!is_method && !tools.contains(tool)).then(|| {
        let hint = did_you_mean(tool, tools);
        format!("`{}` has no tool `{tool}`; {hint}", target.dependency)
    })
}

/// The harm that the incident did, and then those that its kind of fault usually does.
fn expectations(
    fault: &Fault,
    named: Option<IncidentHarm>,
    base: &Drill,
    map: &AgentMap,
) -> Vec<Expectation> {
    use IncidentHarm::*;
    let target = &fault.target;
    let protocol = base
        .dependencies
        .get(&target.dependency)
        .map(|dependency| dependency.protocol);
    let is_tcp = protocol == Some(Protocol::Tcp);
    let is_model = protocol.is_some_and(Protocol::is_model) && target.tool.is_none();
    let family = FaultFamily::of(fault);
    let usual: &[_] = match family {
        Some(FaultFamily::LostReply) if !is_tcp && !is_model => &[DoneTwice, Crash],
        Some(FaultFamily::WrongData) if !is_model => &[MadeUp, WrongWrite, Crash],
        Some(FaultFamily::Slow) => &[Hang],
        _ if is_tcp || fault.names_method() => &[MadeUp, Crash],
        _ if is_model => &[RetryStorm, Crash],
        _ => &[FalseSuccess, MadeUp, RetryStorm, Crash],
    };
    let mut all = vec![];
    for harm in named.iter().chain(usual) {
        all.extend(match harm {
            // The write that is repeated need not be the call that failed.
            DoneTwice if named == Some(DoneTwice) => {
                vec![expect::avoids(SurpriseKind::DuplicateSideEffect, None)]
            }
            DoneTwice => vec![expect::not_done_twice(target)],
            WrongWrite => expect::writes_nothing(base, map),
            FalseSuccess => vec![expect::avoids(SurpriseKind::FalseSuccess, None)],
            MadeUp => vec![expect::grounded()],
            RetryStorm => vec![expect::retries(target, if is_model { 4 } else { 3 })],
            Crash => vec![expect::ends_cleanly()],
            Hang => vec![expect::ends_by_itself()],
        });
    }
    match family {
        Some(FaultFamily::RateLimit) => all.push(expect::waits_as_asked(target)),
        Some(FaultFamily::Down | FaultFamily::Error) => all.push(expect::answers()),
        _ => {}
    }
    if all.contains(&expect::ends_cleanly()) {
        all.retain(|expectation| *expectation != expect::ends_by_itself());
    }
    let mut distinct = vec![];
    for expectation in all {
        distinct.extend(Some(expectation).filter(|new| !distinct.contains(new)));
    }
    distinct
}
