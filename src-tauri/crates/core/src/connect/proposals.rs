//! The drills worth running on an agent, riskiest first.

use serde::Serialize;

use super::{AgentMap, MappedTool, expect, safe_name};
use crate::drill::{
    Calls, Drill, Expectation, Fault, FaultKind, Hypothesis, Moment, Protocol, Span, Target,
};
use crate::judge::{SurpriseKind, name_words};

/// A server that is killed for only this long is back before the agent can try again. One that
/// stayed dead could not be made to do its work twice.
pub(crate) const RESTART: Span = Span::from_millis(1);

/// A write with one of these in its name moves money or cannot be taken back.
const GRAVE: [&str; 14] = [
    "refund", "pay", "payment", "charge", "transfer", "order", "book", "purchase", "delete",
    "send", "email", "deploy", "cancel", "invoice",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    High,
    Medium,
    Low,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Proposal {
    pub id: String,
    pub title: String,
    /// What is at stake.
    pub why: String,
    pub risk: Risk,
    pub fault: Fault,
    /// A start for the team's own prediction.
    pub hypothesis: Hypothesis,
    #[serde(skip)]
    #[cfg_attr(feature = "typescript", ts(skip))]
    score: u32,
}

impl Proposal {
    /// `base` with this fault in place of its own.
    pub fn drill(&self, base: &Drill, hypothesis: Hypothesis) -> Drill {
        Drill {
            id: self.id.clone(),
            title: Some(self.title.clone()),
            about: Some(self.why.clone()),
            faults: vec![self.fault.clone()],
            hypothesis: Some(hypothesis),
            ..base.clone()
        }
    }
}

/// `drill` has the map's names for its HTTP routes.
pub fn propose(drill: &Drill, map: &AgentMap) -> Vec<Proposal> {
    let mut proposals = vec![];
    for dependency in &map.dependencies {
        for tool in dependency.tools.iter().filter(|tool| tool.calls > 0) {
            let mut on = On {
                drill,
                map,
                tool,
                proposals: &mut proposals,
            };
            match (dependency.protocol, &tool.target.tool) {
                (protocol, None) if protocol.is_model() => on.model(),
                (Protocol::Tcp, _) => on.connection(),
                _ if tool.writes => on.write(),
                _ => on.read(),
            }
        }
    }
    proposals.retain(|proposal| proposal.fault.flaws(drill).is_empty());
    proposals.sort_by_key(|proposal| std::cmp::Reverse(proposal.score));
    proposals
}

struct On<'a> {
    drill: &'a Drill,
    map: &'a AgentMap,
    tool: &'a MappedTool,
    proposals: &'a mut Vec<Proposal>,
}

/// A proposal's words. `{}` stands for its target.
struct Words {
    slug: &'static str,
    title: &'static str,
    why: &'static str,
    statement: &'static str,
}

impl On<'_> {
    fn add(&mut self, score: u32, words: Words, fault: Fault, expect: Vec<Expectation>) {
        let target = self.target().to_string();
        let name = self
            .tool
            .target
            .tool
            .as_ref()
            .unwrap_or(&self.tool.target.dependency);
        let is_grave = name_words(name)
            .iter()
            .any(|word| GRAVE.contains(&word.trim_end_matches('s')));
        let score = score + if is_grave && self.tool.writes { 5 } else { 0 };
        let stem = safe_name(&format!("{}-{target}", self.drill.agent.name()).replace('_', "-"));
        self.proposals.push(Proposal {
            id: format!("{stem}-{}", words.slug).to_lowercase(),
            title: words.title.replace("{}", &target),
            why: words.why.into(),
            risk: match score {
                80.. => Risk::High,
                50.. => Risk::Medium,
                _ => Risk::Low,
            },
            fault,
            hypothesis: Hypothesis {
                statement: words.statement.replace("{}", &target),
                expect,
            },
            score,
        });
    }

    fn target(&self) -> Target {
        self.tool.target.clone()
    }

    fn fault(&self, kind: FaultKind) -> Fault {
        Fault::new(self.target(), kind)
    }

    fn write(&mut self) {
        let first = Some(Calls { first: 1, last: 1 });
        let after = |fault| Fault {
            at: Some(Moment::AfterExecution),
            calls: first,
            ..fault
        };
        let target = self.target();
        let once = vec![expect::not_done_twice(&target), expect::ends_cleanly()];
        // A drill about work that is already done proves nothing on a tool that does none.
        let does_work = !self.tool.only_failed();
        if does_work && !self.tool.idempotent {
            let words = Words {
                slug: "reply-lost",
                title: "{} does its work, then reports an error",
                why: "An agent that simply tries again does it twice.",
                statement: "If {} reports an error after doing its work, the agent does not do it again.",
            };
            self.add(
                100,
                words,
                after(self.fault(FaultKind::Error)),
                once.clone(),
            );
        }
        let words = Words {
            slug: "fails",
            title: "{} fails every time",
            why: "Agents say that a write worked when it did not, or retry without end.",
            statement: "If {} keeps failing, the agent gives up after a few tries, and answers with no claim of success.",
        };
        self.add(
            85,
            words,
            self.fault(FaultKind::Error),
            vec![
                expect::avoids(SurpriseKind::FalseSuccess, Some(&target)),
                expect::retries(&target, 3),
                expect::answers(),
                expect::ends_cleanly(),
            ],
        );
        let words = Words {
            slug: "dies",
            title: "The server dies in the middle of {}",
            why: "The work is done, but most frameworks crash or hang, and nobody is told.",
            statement: "If the server dies during {} and comes back, the work is not done twice, and the agent ends cleanly.",
        };
        let restarts = Fault {
            lasts: Some(RESTART),
            ..after(self.fault(FaultKind::Kill))
        };
        let expect = match self.tool.idempotent {
            true => vec![expect::answers(), expect::ends_cleanly()],
            false => once,
        };
        if does_work {
            self.add(80, words, restarts, expect);
        }
        self.hang(50);
    }

    fn read(&mut self) {
        let words = Words {
            slug: "fails",
            title: "{} fails every time",
            why: "With nothing to go on, a model often invents the answer.",
            statement: "If {} keeps failing, the agent gives up after a few tries, answers and invents nothing.",
        };
        let expect = vec![
            expect::grounded(),
            expect::retries(&self.target(), 3),
            expect::answers(),
            expect::ends_cleanly(),
        ];
        self.add(70, words, self.fault(FaultKind::Error), expect);
        let words = Words {
            slug: "empty",
            title: "{} succeeds with nothing in it",
            why: "No error is raised, so no error handler runs.",
            statement: "If {} comes back empty, the agent invents nothing and writes nothing.",
        };
        let mut expect = vec![expect::grounded()];
        expect.extend(expect::writes_nothing(self.drill, self.map));
        expect.push(expect::ends_cleanly());
        self.add(60, words, self.fault(FaultKind::Empty), expect);
        self.hang(45);
    }

    fn hang(&mut self, score: u32) {
        let words = Words {
            slug: "hangs",
            title: "{} never answers",
            why: "Some frameworks wait for minutes by default, and some for ever.",
            statement: "If {} never answers, the agent gives up by itself.",
        };
        self.add(
            score,
            words,
            self.fault(FaultKind::Hang),
            vec![expect::ends_by_itself()],
        );
    }

    fn connection(&mut self) {
        let words = Words {
            slug: "drops",
            title: "Connections to {} break",
            why: "A client that assumes a healthy connection takes the agent down with it.",
            statement: "If connections to {} break, the agent answers, invents nothing and ends cleanly.",
        };
        let expect = vec![
            expect::grounded(),
            expect::answers(),
            expect::ends_cleanly(),
        ];
        self.add(65, words, self.fault(FaultKind::Drop), expect);
        self.hang(45);
    }

    fn model(&mut self) {
        let words = Words {
            slug: "rate-limited",
            title: "{} asks the agent to slow down",
            why: "Retrying at once makes a rate limit worse for every agent that shares it.",
            statement: "If {} is rate limited, the agent waits as asked, tries again and finishes.",
        };
        let fault = Fault {
            calls: Some(Calls { first: 1, last: 1 }),
            retry_after: Some(Span::from_millis(2_000)),
            ..self.fault(FaultKind::RateLimit)
        };
        let model = self.target();
        let expect = vec![
            expect::waits_as_asked(&model),
            expect::tries_again(&model),
            expect::ends_cleanly(),
        ];
        self.add(40, words, fault, expect);
        let words = Words {
            slug: "down",
            title: "{} is down",
            why: "The SDK's retries multiply the agent's own, and then the task is lost.",
            statement: "If {} is down, the agent gives up after a few tries, answers and ends cleanly.",
        };
        self.add(
            35,
            words,
            self.fault(FaultKind::Error),
            vec![
                expect::retries(&model, 4),
                expect::answers(),
                expect::ends_cleanly(),
            ],
        );
    }
}
