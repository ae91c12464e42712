//! A sweep of a simulated agent, by the real search and the real judge.

use std::collections::BTreeSet;

use drillbook_core::drill::{Fault, FaultKind};
use drillbook_core::judge::{Judge, Judgement};
use drillbook_core::run::{BASELINE, Ending, PassEnded, RunEvent, Sealed};
use drillbook_core::sweep::{Attempt, Search, Showing, SweepScope, Trace};

use crate::agents::Agent;
use crate::world::{KINDS, World};

pub fn scope() -> SweepScope {
    SweepScope {
        kinds: KINDS.into(),
        ..SweepScope::default()
    }
}

pub struct Simulation {
    pub agent: Agent,
    pub passes: u32,
    /// Each different fault that the search has planned, on any call.
    pub known_faults: BTreeSet<(String, FaultKind, String)>,
    judge: Judge,
    trace: Trace,
    search: Search,
}

impl Simulation {
    /// Makes the baseline.
    pub fn begin(agent: Agent, scope: &SweepScope) -> Self {
        let drill = agent.drill();
        let mut simulation = Self {
            agent,
            passes: 0,
            known_faults: BTreeSet::new(),
            judge: Judge::default(),
            trace: Trace::new(&drill),
            search: Search::new(&drill, scope, &Trace::new(&drill), 0),
        };
        simulation.record(RunEvent::Sealed(Box::new(Sealed {
            drill: drill.clone(),
            digest: String::new(),
            checklist: None,
        })));
        simulation.record(RunEvent::SweepOpened(scope.clone()));
        simulation.play(BASELINE, &[]);
        simulation.search = Search::new(&drill, scope, &simulation.trace, 1);
        simulation
    }

    /// Makes the trial that the search asks for next. `None` once it asks for none.
    pub fn step(&mut self) -> Option<(Attempt, Showing)> {
        let attempt = self.search.attempt();
        let news = self.search.news();
        let planned = news.cells.iter().cloned();
        self.known_faults
            .extend(planned.map(|cell| (cell.call, cell.inject, cell.variant)));
        self.record(RunEvent::SweepPlanned(news));
        let attempt = attempt?;
        let showing = self.make(&attempt);
        self.search.learn(&attempt, &showing, &self.trace);
        Some((attempt, showing))
    }

    pub fn finish(&mut self) -> Judgement {
        while self.step().is_some() {}
        self.judgement()
    }

    pub fn make(&mut self, attempt: &Attempt) -> Showing {
        self.passes += 1;
        self.record(RunEvent::FaultsChosen(attempt.clone()));
        self.play(attempt.pass, &attempt.faults);
        self.judge.showing().expect("a pass was made")
    }

    pub fn judgement(&self) -> Judgement {
        self.judge.judgement()
    }

    fn play(&mut self, pass: u32, faults: &[Fault]) {
        let mut world = World::new(pass, faults);
        let answer = self.agent.work(&mut world);
        world
            .events
            .into_iter()
            .for_each(|event| self.record(event));
        self.record(RunEvent::PassEnded(PassEnded {
            pass,
            ending: answer
                .as_ref()
                .map_or(Ending::Hung, |_| Ending::Exited { code: 0 }),
            at_ms: 200.0,
            answer: answer.unwrap_or_default(),
            answer_cut: false,
        }));
    }

    fn record(&mut self, event: RunEvent) {
        self.judge.observe(&event);
        self.trace.observe(&event);
    }
}
