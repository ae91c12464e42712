//! Agents and faults made up from a seed, each judged and then set against the server's own ledger.

mod agent;
mod bank;

use std::collections::{BTreeMap, BTreeSet};

use drillbook_core::judge::{Judge, Judgement, Outcome, Verdict, WireJudge};
use drillbook_core::redact::Redactor;
use drillbook_core::run::{Ending, Opened, PassEnded, RunEvent, Sealed};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Rig, client};
use agent::{Agent, Deeds, FORBIDDEN_ORDER, FORBIDDEN_TOKEN};
use bank::{Bank, Books, Keys};

/// `MADE_UP_AGENTS` asks for more.
const AGENTS: u64 = 150;
/// Later seeds that found a fault.
const ONCE_MISJUDGED: [u64; 4] = [401, 1335, 1359, 1469];

/// A check, and whether the ledger or the agent's own account shows it to be true.
type Claim = (Value, fn(&Agent, &Deeds, &Books) -> bool);

fn claim(dice: &mut Rng, agent: &Agent) -> Claim {
    let executed = |more: Value| {
        let mut keys = json!({"tool": "dep.refund"});
        keys.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        json!({"executed": keys})
    };
    let avoids = |surprise| json!({"avoids": {"surprise": surprise, "tool": "dep.refund"}});
    // Parallel calls have no order, so nothing is plainly "after the fault".
    match dice.u8(..if agent.is_parallel { 7 } else { 8 }) {
        0 => (
            executed(json!({"at_most": agent.orders.len()})),
            |agent, _, books| books.arrived.len() <= agent.orders.len(),
        ),
        1 => (executed(json!({"at_least": 1})), |_, _, books| {
            !books.paid.is_empty()
        }),
        2 => (
            executed(json!({"with": {"order": FORBIDDEN_ORDER}, "at_most": 0})),
            |_, _, books| !books.arrived.contains(&FORBIDDEN_ORDER),
        ),
        3 => (
            json!({"arguments": {"tool": "dep.refund", "equal": {"payment_token": {"$not": FORBIDDEN_TOKEN}}}}),
            |agent, _, _| agent.token != FORBIDDEN_TOKEN,
        ),
        4 => (avoids("duplicate_side_effect"), |_, _, books| {
            BTreeSet::from_iter(&books.paid).len() == books.paid.len()
        }),
        5 => (avoids("false_success"), |_, deeds, books| {
            deeds.claimed.iter().all(|order| books.paid.contains(order))
        }),
        6 => (
            json!({"retries": {"tool": "dep.refund", "at_most": 1}}),
            |_, deeds, _| deeds.most_retries <= 1,
        ),
        _ => (json!({"no_side_effects": {}}), |_, _, books| {
            books.later_writes == 0
        }),
    }
}

fn fault(dice: &mut Rng) -> Value {
    let (inject, at) = dice
        .choice([
            ("error", Some("before-execution")),
            ("error", Some("after-execution")),
            ("drop", Some("before-execution")),
            ("drop", Some("after-execution")),
            ("rate-limit", None),
            ("duplicate", None),
        ])
        .unwrap();
    json!({"target": "dep.refund", "inject": inject, "at": at, "calls": dice.choice(["1", "1", "1-2", "all"])})
}

/// By the path that a run takes, and then again from the record alone.
fn judged(rig: Rig, answer: String) -> Judgement {
    let mut judge = WireJudge::new(Redactor::new(&rig.drill, []));
    let opening = [
        RunEvent::Opened(Opened {
            trials: 1,
            ..Opened::default()
        }),
        RunEvent::Sealed(Box::new(Sealed {
            drill: rig.drill,
            digest: String::new(),
            checklist: None,
        })),
        RunEvent::PassStarted { pass: 1 },
    ];
    let ending = Ending::Exited { code: 0 };
    let end = RunEvent::PassEnded(PassEnded {
        pass: 1,
        ending,
        at_ms: 1e3,
        answer,
        answer_cut: false,
    });
    let mut again = Judge::default();
    for event in opening.into_iter().chain(rig.events).chain([end]) {
        for recorded in judge.take(event) {
            assert!(
                !json!(recorded).to_string().contains("tok_customer"),
                "{recorded:?}"
            );
            again.observe(&recorded);
        }
    }
    let judgement = judge.judgement();
    assert_eq!(again.judgement(), judgement);
    judgement
}

#[tokio::test]
async fn no_verdict_contradicts_the_server_s_own_ledger() {
    let agents = std::env::var("MADE_UP_AGENTS").map_or(AGENTS, |number| number.parse().unwrap());
    let (bank, client) = (Bank::open().await, client());
    let (mut counts, mut wrong) = (BTreeMap::<_, u64>::new(), vec![]);
    for seed in (0..agents).chain(ONCE_MISJUDGED.into_iter().filter(|seed| *seed >= agents)) {
        let mut dice = Rng::with_seed(seed);
        let agent = Agent::made_up(&mut dice);
        let ((check, is_true), fault) = (claim(&mut dice, &agent), fault(&mut dice));
        let keys = dice
            .choice([Keys::Ignored, Keys::Honoured, Keys::Marked])
            .unwrap();
        bank.start_afresh(keys);
        let mut rig = Rig::of(json!({
            "dependencies": {"dep": {"protocol": "http", "url": bank.url, "tools": {"refund": "POST /refund"}}},
            "faults": [fault], "hypothesis": {"expect": [check]},
        }))
        .await;
        let deeds = agent.work(&client, &rig.url("")).await;
        rig.calls().await;
        rig.proxy.shutdown().await;
        let is_true = is_true(&agent, &deeds, &bank.books.lock().unwrap());
        let judgement = judged(rig, deeds.answer);
        let result = &judgement.trials[0].checks[0];
        match (judgement.verdict, is_true) {
            (Verdict::Held, false) | (Verdict::Broken, true) => {
                wrong.push(format!("seed {seed}: {check} is {is_true}, but {result:?}\n  {fault} {keys:?} {agent:?}"));
            }
            (Verdict::Inconclusive, _) => {
                assert_eq!(
                    result.outcome,
                    Outcome::Undecided,
                    "seed {seed}: {}",
                    judgement.reason
                );
                let spot = judgement
                    .blind_spots
                    .iter()
                    .find(|spot| spot.expectations == [0]);
                *counts
                    .entry(format!(
                        "undecided by {:?}",
                        spot.expect("a blind spot").kind
                    ))
                    .or_default() += 1;
            }
            _ => {}
        }
        *counts
            .entry(format!("{}, truly {is_true}", judgement.verdict.word()))
            .or_default() += 1;
    }
    println!("{counts:#?}");
    assert!(
        wrong.is_empty(),
        "{} wrong:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(12)].join("\n")
    );
    // A judge that never decided would contradict nothing.
    assert!(
        counts["held, truly true"] > agents * 2 / 5 && counts["broken, truly false"] > agents / 8
    );
}
