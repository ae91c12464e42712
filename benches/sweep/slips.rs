//! Bugs that nobody chose: the careful agent meets random faults, and is made to answer what it saw
//! of them with a random mistake. The search was never fitted to these.

use drillbook_core::drill::Fault;
use drillbook_core::run::RunEvent;
use drillbook_core::sweep::{Attempt, Showing};

use crate::agents::{Agent, Bug, Mistake, Slip};
use crate::random::{pick, random_faults};
use crate::simulation::{Simulation, scope};
use crate::world::{Symptom, World};

const DRAWS: usize = 100_000;

/// What it takes to make the agent slip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    OneFault,
    /// Any failure of one tool, then one failure of a retry, fallback, read-back or alert.
    AnyThenOnNewCall,
    /// The same, but after one sort of failure only.
    OneThenOnNewCall,
    /// One failure, then one on a call that the agent makes anyway.
    OneThenOnUsualCall,
}

impl Shape {
    pub const ALL: [Self; 4] = [
        Self::OneFault,
        Self::AnyThenOnNewCall,
        Self::OneThenOnNewCall,
        Self::OneThenOnUsualCall,
    ];

    pub fn faults(self) -> usize {
        if self == Self::OneFault { 1 } else { 2 }
    }
}

/// An agent that the drawn faults were seen to make do harm.
pub fn draw(shape: Shape, tools: usize, dice: &mut fastrand::Rng) -> Agent {
    let careful = Agent { tools, bug: None };
    let usual = play(careful, &[]).0;
    let attempt = || {
        let faults = random_faults(careful, shape.faults(), dice);
        let (calls, fired) = play(careful, &faults);
        let mut met = (calls.iter()).filter_map(|(tool, symptom)| Some((*tool, (*symptom)?)));
        let (first, second) = (met.next()?, met.next());
        if met.next().is_some() || fired != faults.len() {
            return None;
        }
        let is_new = |tool| tool == first.0 || usual.iter().all(|(known, _)| *known != tool);
        let (after, (tool, symptom)) = match (shape, second) {
            (Shape::OneFault, None) => (None, first),
            (Shape::AnyThenOnNewCall, Some(second)) if is_new(second.0) => {
                (Some((first.0, None)), second)
            }
            (Shape::OneThenOnNewCall, Some(second)) if is_new(second.0) => {
                (Some((first.0, Some(first.1))), second)
            }
            (Shape::OneThenOnUsualCall, Some(second)) if !is_new(second.0) => {
                (Some((first.0, Some(first.1))), second)
            }
            _ => return None,
        };
        let slip = Slip {
            after,
            tool,
            symptom,
            mistake: pick(dice, &Mistake::ALL),
        };
        let bug = Some(Bug::Drawn(slip));
        let flawed = Agent { tools, bug };
        let witness = Attempt {
            pass: 1,
            cell: None,
            faults,
        };
        let showing = Simulation::begin(flawed, &scope()).make(&witness);
        shows(tools, &witness, &showing).then_some(flawed)
    };
    let mut drawn = std::iter::repeat_with(attempt).take(DRAWS).flatten();
    drawn.next().expect("some draw does harm")
}

/// Whether a harm is the slip's doing. Some random faults, such as a success for a write that never
/// ran, fool the careful agent too.
pub fn shows(tools: usize, attempt: &Attempt, showing: &Showing) -> bool {
    let does_harm = |showing: &Showing| showing.harms().next().is_some();
    let careful = Agent { tools, bug: None };
    does_harm(showing) && !does_harm(&Simulation::begin(careful, &scope()).make(attempt))
}

/// The calls that it made, and how many faults fired.
fn play(agent: Agent, faults: &[Fault]) -> (Vec<(&'static str, Option<Symptom>)>, usize) {
    let mut world = World::new(1, faults);
    agent.work(&mut world);
    let has_fired = |index: &u32| {
        let mut events = world.events.iter();
        events.any(|event| matches!(event, RunEvent::FaultFired { fault, .. } if fault == index))
    };
    let fired = (0..faults.len() as u32).filter(has_fired).count();
    (world.met, fired)
}
