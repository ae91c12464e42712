//! Faults at random. They know every tool, even those that only a failure leads to, and the fields
//! of their replies.

use drillbook_core::drill::{Calls, Fault, FaultKind, ReplyPart};

use crate::agents::{Agent, TOOLS};
use crate::world::KINDS;

pub fn pick<T: Copy>(dice: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[dice.usize(..choices.len())]
}

pub fn random_faults(agent: Agent, how_many: usize, dice: &mut fastrand::Rng) -> Vec<Fault> {
    let drill = agent.drill();
    let tools = TOOLS[..agent.tools].iter().map(|(tool, _)| *tool);
    let targets: Vec<_> = tools.chain(agent.has_model().then_some("model")).collect();
    std::iter::repeat_with(|| random_fault(&targets, dice))
        .filter(|fault| fault.flaws(&drill).is_empty())
        .take(how_many)
        .collect()
}

fn random_fault(targets: &[&str], dice: &mut fastrand::Rng) -> Fault {
    let (target, kind) = (pick(dice, targets), pick(dice, &KINDS));
    let (first, last) = pick(dice, &[(1, 1), (2, 2), (1, 10)]);
    let field = pick(dice, &["$.amount", "$.currency"]);
    Fault {
        at: Some(pick(dice, kind.moments())),
        calls: Some(Calls { first, last }),
        path: (kind == FaultKind::RemoveField).then(|| field.into()),
        inside: (kind == FaultKind::Truncate && target == "model").then_some(ReplyPart::LastValue),
        ..Fault::new(target, kind)
    }
}
