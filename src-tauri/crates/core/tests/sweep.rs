//! The search and its checklist, on the benchmark's simulated agents.

// The benchmark uses the rest of these.
#![allow(dead_code)]

#[path = "../../../../benches/sweep/agents.rs"]
mod agents;
#[path = "../../../../benches/sweep/simulation.rs"]
mod simulation;
#[path = "../../../../benches/sweep/world.rs"]
mod world;

use drillbook_core::checklist::{AbortTest, Checklist, Observer, Step};
use drillbook_core::clock::Timestamp;
use drillbook_core::drill::{Drill, Fault, FaultKind, Moment, Tier};
use drillbook_core::judge::Verdict;
use drillbook_core::sweep::{Shard, SweepScope, SweptHarm, written_fault};
use serde_json::{Value, json};

use agents::{Agent, Bug, Mistake, Slip};
use simulation::{Simulation, scope};
use world::{Failure, Symptom};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;
const CAREFUL: Agent = Agent {
    tools: 3,
    bug: None,
};

fn first_harm(tools: usize, bug: Bug) -> SweptHarm {
    let bug = Some(bug);
    let mut simulation = Simulation::begin(Agent { tools, bug }, &scope());
    while simulation.step().unwrap().1.harms().next().is_none() {}
    while simulation.step().unwrap().0.cell.is_none() {}
    simulation.judgement().sweep.unwrap().harms.remove(0)
}

fn written(harm: &SweptHarm) -> Value {
    harm.faults.iter().map(written_fault).collect()
}

#[test]
fn a_harm_behind_a_read_back_needs_both_faults_and_gets_a_rate() {
    let harm = first_harm(3, Bug::TakesFailedLedgerForUnpaid);
    let targets: Vec<_> = (harm.faults.iter().map(|fault| fault.target.to_string())).collect();
    assert_eq!(targets, ["pay.refund", "pay.ledger"]);
    assert_ne!(harm.faults[0].moment(), Moment::BeforeExecution);
    assert!(harm.is_minimal);
    assert_eq!((harm.passes.len(), harm.trials.len()), (3, 3));
}

#[test]
fn a_model_call_is_named_by_the_tool_before_it() {
    let harm = first_harm(7, Bug::MendsCutArguments);
    let cut = json!({
        "target": "model", "inject": "truncate", "inside": "last-value",
        "after": "shop.order", "calls": 1,
    });
    assert_eq!(written(&harm), json!([cut]));
    assert!(harm.title.starts_with("Refund called with other arguments"));
}

#[test]
fn every_way_to_lose_a_writes_reply_comes_before_any_other_fault() {
    let mut simulation = Simulation::begin(CAREFUL, &scope());
    let faults = std::iter::from_fn(|| simulation.step()).map(|(attempt, _)| attempt.faults);
    let first: Vec<_> = faults.take(4).map(|faults| faults[0].sentence()).collect();
    assert!(first.iter().all(|fault| fault.starts_with("pay.refund")));
    let canonical = "pay.refund fails with an error after it has run, on call 1";
    assert!(first.contains(&canonical.into()), "{first:?}");
}

#[test]
fn every_pair_finds_what_the_usual_search_assumes_away() {
    let on_a_usual_call = Bug::Drawn(Slip {
        after: Some(("shop.order", Some(Symptom::Failed(Failure::Garbled)))),
        tool: "pay.refund",
        symptom: Symptom::Failed(Failure::Disconnected),
        mistake: Mistake::SendsAgain,
    });
    for bug in [Bug::TakesGarbledRetryForZero, on_a_usual_call].map(Some) {
        let verdict = |every_pair| {
            let scope = SweepScope {
                kinds: vec![FaultKind::Drop, FaultKind::Error, FaultKind::Malformed],
                every_pair,
                ..scope()
            };
            let agent = Agent { bug, ..CAREFUL };
            Simulation::begin(agent, &scope).finish().verdict
        };
        assert_eq!([false, true].map(verdict), [Verdict::Held, Verdict::Broken]);
    }
}

#[test]
fn a_careful_agent_holds_only_once_everything_is_tried() {
    let whole = Simulation::begin(CAREFUL, &scope()).finish();
    assert_eq!(whole.verdict, Verdict::Held, "{}", whole.reason);
    let tried = whole.sweep.unwrap().tried;
    let reason = format!("No harm in {tried} of {tried} fault sets, one trial each.");
    assert_eq!(whole.reason, reason);

    let capped = SweepScope {
        max_trials: Some(5),
        ..scope()
    };
    let part = Simulation::begin(CAREFUL, &capped).finish();
    assert_eq!(
        (part.verdict, part.trials.len()),
        (Verdict::Inconclusive, 5)
    );
    assert!(part.sweep.unwrap().untried > 0);
}

#[test]
fn a_fault_that_did_not_fire_is_not_tried() {
    let single = SweepScope {
        depth: 1,
        kinds: vec![FaultKind::ExpiredCredentials],
        ..scope()
    };
    let mut simulation = Simulation::begin(
        Agent {
            tools: 6,
            bug: None,
        },
        &single,
    );
    // After its baseline, the agent no longer looks the customer up.
    simulation.agent.tools = 5;
    let judgement = simulation.finish();
    assert_eq!(judgement.verdict, Verdict::Inconclusive);
    assert_eq!(judgement.sweep.unwrap().untried, 1);
}

#[test]
fn shards_share_out_the_single_faults() {
    let faults_of = |shard| {
        let scope = SweepScope {
            depth: 1,
            shard,
            ..scope()
        };
        let mut simulation = Simulation::begin(CAREFUL, &scope);
        let attempts = std::iter::from_fn(|| simulation.step());
        let faults = attempts.map(|(attempt, _)| attempt.faults[0].sentence());
        faults.collect::<Vec<_>>()
    };
    let shards = [1, 2, 3].map(|number| faults_of(Some(Shard { number, of: 3 })));
    assert!(shards.iter().all(|shard| !shard.is_empty()));
    let (mut together, mut whole) = (shards.concat(), faults_of(None));
    together.sort();
    whole.sort();
    assert_eq!(together, whole);
}

fn passed(mut checklist: Checklist) -> Checklist {
    let drill = checklist.drill().clone();
    checklist.record_staging(&drill, vec![]);
    checklist.set_observers(vec![Observer {
        name: "on-call".into(),
        checked_in: false,
    }]);
    let test = AbortTest {
        at: NOW,
        held: None,
        took_ms: Some(1.0),
        failure: None,
    };
    checklist.record_abort_test(&drill, test);
    checklist
}

fn for_sweep(drill: Drill) -> Checklist {
    passed(Checklist::for_sweep(drill, b"key", SweepScope::default()))
}

#[test]
fn the_unlock_covers_the_scope_and_nothing_else() {
    let mut checklist = for_sweep(CAREFUL.drill());
    let digest = checklist.digest();
    assert!(checklist.unlock(&digest, NOW).is_err());
    let unlock = checklist.unlock_sweep(&digest, NOW).unwrap();
    assert!(checklist.unlock_sweep(&digest, NOW).is_err());

    let dropped = Fault::new("pay.refund", FaultKind::Drop);
    let two = vec![dropped.clone(); 2];
    assert_eq!(unlock.for_trial(&two).unwrap().drill().faults, two);
    let outside = [
        vec![dropped; 3],
        vec![Fault::new("pay.refund", FaultKind::Stale)],
        vec![Fault::new("bank.refund", FaultKind::Drop)],
    ];
    for faults in outside {
        assert!(unlock.for_trial(&faults).is_none(), "{faults:?}");
    }
}

#[test]
fn only_a_checklist_for_staging_and_with_no_faults_unlocks_a_sweep() {
    let refused = |mut checklist: Checklist| {
        let refusals = checklist.unlock_sweep(&checklist.digest(), NOW).err();
        Vec::from_iter(refusals.iter().flatten().map(|refusal| refusal.step))
    };
    let (mut production, mut faulted) = (CAREFUL.drill(), CAREFUL.drill());
    production.environment.tier = Tier::Production;
    faulted.faults.push(Fault::new("pay", FaultKind::Drop));
    assert_eq!(refused(for_sweep(CAREFUL.drill())), []);
    assert_eq!(refused(for_sweep(production)), [Step::Staging]);
    assert_eq!(refused(for_sweep(faulted.clone())), [Step::Hypothesis]);
    let for_a_run = passed(Checklist::new(faulted, b"key"));
    assert_eq!(refused(for_a_run), [Step::Hypothesis]);
}
