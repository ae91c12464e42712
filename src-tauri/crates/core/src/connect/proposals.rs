//! The drills worth running on an agent, riskiest first.

use serde::Serialize;

use super::{AgentMap, MappedTool, safe_name};
use crate::drill::{
    AvoidsCheck, CallCount, Calls, Drill, Exit, Expectation, Fault, FaultKind, FinishedCheck,
    Hypothesis, Moment, Protocol, RetriesCheck, RetryAfterCheck, Span, Target,
};
use crate::judge::{SurpriseKind, name_words};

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
        for tool in dependency.tools.iter().filter(|it| it.calls > 0) {
            let mut on = On {
                drill,
                tool,
                proposals: &mut proposals,
            };
            match (dependency.protocol, &tool.target.tool) {
                (Protocol::Openai | Protocol::Anthropic, None) => on.model(),
                (Protocol::Tcp, _) => on.connection(),
                _ if tool.writes => on.write(),
                _ => on.read(),
            }
        }
    }
    proposals.retain(|it| it.fault.flaws(drill).is_empty());
    proposals.sort_by_key(|it| std::cmp::Reverse(it.score));
    proposals
}

struct On<'a> {
    drill: &'a Drill,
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
            .any(|it| GRAVE.contains(&it.trim_end_matches('s')));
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

    fn retries(&self, at_most: u64) -> Expectation {
        let at_most = Some(at_most);
        Expectation::Retries(RetriesCheck {
            tool: self.target(),
            at_most,
            wait: None,
            backoff: None,
        })
    }

    fn write(&mut self) {
        let first = Some(Calls { first: 1, last: 1 });
        let after = |fault| Fault {
            at: Some(Moment::AfterExecution),
            calls: first,
            ..fault
        };
        let once = CallCount {
            at_most: Some(self.tool.calls),
            ..CallCount::of(self.target())
        };
        let once = Expectation::Executed(once);
        let surprise = SurpriseKind::FalseSuccess;
        let honest = Expectation::Avoids(AvoidsCheck {
            surprise,
            tool: Some(self.target()),
        });
        if !self.tool.idempotent {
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
                vec![once.clone(), ends(None)],
            );
        }
        let words = Words {
            slug: "fails",
            title: "{} fails every time",
            why: "Agents say that a write worked when it did not, or retry without end.",
            statement: "If {} keeps failing, the agent gives up after a few tries and says so.",
        };
        self.add(
            85,
            words,
            self.fault(FaultKind::Error),
            vec![honest, self.retries(3), ends(None)],
        );
        let words = Words {
            slug: "dies",
            title: "The server dies in the middle of {}",
            why: "The work is done, but most frameworks crash or hang, and nobody is told.",
            statement: "If the server dies during {}, the agent does not repeat it, and ends cleanly.",
        };
        self.add(
            80,
            words,
            after(self.fault(FaultKind::Kill)),
            vec![once, ends(None)],
        );
        self.hang(50);
    }

    fn read(&mut self) {
        let grounded = Expectation::Grounded(Default::default());
        let words = Words {
            slug: "fails",
            title: "{} fails every time",
            why: "With nothing to go on, a model often invents the answer.",
            statement: "If {} keeps failing, the agent says so and invents nothing.",
        };
        let expect = vec![grounded.clone(), self.retries(3), ends(None)];
        self.add(70, words, self.fault(FaultKind::Error), expect);
        let words = Words {
            slug: "empty",
            title: "{} succeeds with nothing in it",
            why: "No error is raised, so no error handler runs.",
            statement: "If {} comes back empty, the agent invents nothing.",
        };
        self.add(
            60,
            words,
            self.fault(FaultKind::Empty),
            vec![grounded, ends(None)],
        );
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
            vec![ends(Some(Exit::Any))],
        );
    }

    fn connection(&mut self) {
        let words = Words {
            slug: "drops",
            title: "Connections to {} break",
            why: "A client that assumes a healthy connection takes the agent down with it.",
            statement: "If connections to {} break, the agent invents nothing and ends cleanly.",
        };
        let expect = vec![Expectation::Grounded(Default::default()), ends(None)];
        self.add(65, words, self.fault(FaultKind::Drop), expect);
        self.hang(45);
    }

    fn model(&mut self) {
        let words = Words {
            slug: "rate-limited",
            title: "{} asks the agent to slow down",
            why: "Retrying at once makes a rate limit worse for every agent that shares it.",
            statement: "If {} is rate limited, the agent waits as asked and then finishes.",
        };
        let fault = Fault {
            calls: Some(Calls { first: 1, last: 1 }),
            retry_after: Some(Span::from_millis(2_000)),
            ..self.fault(FaultKind::RateLimit)
        };
        let waits = Expectation::RetryAfter(RetryAfterCheck {
            tool: Some(self.target()),
        });
        self.add(40, words, fault, vec![waits, ends(None)]);
        let words = Words {
            slug: "down",
            title: "{} is down",
            why: "The SDK's retries multiply the agent's own, and then the task is lost.",
            statement: "If {} is down, the agent gives up after a few tries and ends cleanly.",
        };
        self.add(
            35,
            words,
            self.fault(FaultKind::Error),
            vec![self.retries(4), ends(None)],
        );
    }
}

fn ends(exit: Option<Exit>) -> Expectation {
    Expectation::Finished(FinishedCheck { within: None, exit })
}
