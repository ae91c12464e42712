//! What people did to a run's faults by hand. A switch stays as it was left, from trial to trial.

use std::collections::BTreeMap;

use super::{BASELINE, RunEvent};
use crate::drill::Drill;

#[derive(Clone, Debug, Default)]
pub struct Switches(BTreeMap<u32, Switch>);

#[derive(Clone, Copy, Debug)]
struct Switch {
    on: bool,
    /// The pass in which it was first switched off.
    first_off: Option<u32>,
}

impl Switches {
    pub fn observe(&mut self, event: &RunEvent) {
        if let RunEvent::FaultSwitched {
            pass, fault, on, ..
        } = *event
        {
            let before = self.0.get(&fault).and_then(|switch| switch.first_off);
            let first_off = before.or((!on).then_some(pass));
            self.0.insert(fault, Switch { on, first_off });
        }
    }

    /// Whether each of the drill's faults is on now.
    pub fn states(&self, drill: &Drill) -> Vec<bool> {
        let faults = drill.faults.iter().zip(0..);
        faults
            .map(|(fault, index)| self.0.get(&index).map_or(!fault.manual, |switch| switch.on))
            .collect()
    }

    /// A sentence for each fault that someone switched off, since the verdict must be read with that.
    pub fn remark(&self, drill: &Drill) -> Option<String> {
        let sentences = self.0.iter().filter_map(|(index, switch)| {
            let target = &drill.faults.get(*index as usize)?.target;
            let when = match switch.first_off? {
                BASELINE => "before the first trial".into(),
                trial => format!("in trial {trial}"),
            };
            let again = if switch.on {
                ", and later switched it on again"
            } else {
                ""
            };
            Some(format!(
                "Someone switched off the fault on {target} {when}{again}."
            ))
        });
        let remark = sentences.collect::<Vec<_>>().join(" ");
        (!remark.is_empty()).then_some(remark)
    }
}
