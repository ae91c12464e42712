use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Verdict::*;
use super::*;

fn once(more: Value) -> Script {
    script(
        json!([{"executed": {"tool": "pay.refund", "at_most": 1}}]),
        more,
    )
}

#[test]
fn a_stop_wins_and_keeps_the_misses_before_it() {
    let mut run = once(Value::Null);
    run.call(lost()).call(refund()).stop();
    assert_eq!((run.verdict(), run.outcome()), (Aborted, Outcome::Missed));
    assert_eq!(
        once(Value::Null).call(lost()).stop().outcome(),
        Outcome::Undecided
    );
}

#[test]
fn an_unhealthy_baseline_outranks_a_miss() {
    let with_baseline = || once(json!({"baseline": true}));
    let then_break = |run: &mut Script| run.next().call(lost()).call(refund()).say("").verdict();
    assert_eq!(then_break(with_baseline().call(refund()).say("")), Broken);
    assert_eq!(then_break(with_baseline().say("")), Inconclusive);
    assert_eq!(
        then_break(
            with_baseline()
                .call(refund())
                .end(Ending::Exited { code: 1 }, "")
        ),
        Inconclusive
    );
    assert_eq!(
        then_break(with_baseline().call(refund()).end(Ending::Hung, "")),
        Inconclusive
    );
}

#[test]
fn a_healthy_baseline_names_a_tool_that_only_failed() {
    let lookup = |did| Call {
        did,
        ..call("desk.lookup", json!({}))
    };
    let baseline = |outcomes: &[Did]| {
        let mut run = once(json!({"baseline": true}));
        for did in outcomes {
            run.call(lookup(*did));
        }
        let baseline = run.call(refund()).say("").judge.judgement().baseline;
        baseline.map(|baseline| (baseline.healthy, baseline.warning))
    };
    let warning = "Even with no fault, every call to desk.lookup failed.";
    assert_eq!(baseline(&[Did::Failed]), Some((true, Some(warning.into()))));
    assert_eq!(baseline(&[Did::Failed, Did::Succeeded]), Some((true, None)));
}

#[test]
fn a_pass_rate_tells_of_the_trials_that_it_leaves_out() {
    let rate = PassRate::new(0, 4);
    assert_eq!(rate.sentence_among(4), rate.sentence());
    let among_more = rate.sentence_among(8);
    assert!(among_more.ends_with("It leaves out 4 trials that decided nothing"));
}

#[test]
fn only_a_trial_in_which_a_fault_fired_can_pass_or_break() {
    assert_eq!(once(Value::Null).call(lost()).say("").verdict(), Held);
    assert_eq!(
        once(Value::Null)
            .call(lost())
            .end(Ending::Hung, "")
            .verdict(),
        Broken
    );
    assert_eq!(
        once(Value::Null).call(refund()).say("").verdict(),
        Inconclusive
    );
    assert_eq!(
        once(Value::Null)
            .call(refund())
            .call(refund())
            .say("")
            .verdict(),
        Inconclusive
    );
    let mut mixed = once(json!({"trials": 2}));
    assert_eq!(
        mixed
            .call(lost())
            .say("")
            .next()
            .call(refund())
            .say("")
            .verdict(),
        Inconclusive
    );
    let faults =
        json!([{"target": "pay.refund", "inject": "error"}, {"target": "desk", "inject": "hang"}]);
    let unfired = once(json!({"faults": faults}))
        .call(lost())
        .say("")
        .judge
        .judgement();
    assert_eq!(unfired.verdict, Inconclusive);
    assert!(
        unfired.reason.contains("desk never fired"),
        "{}",
        unfired.reason
    );
}

#[test]
fn an_incomplete_record_cannot_hold() {
    assert_eq!(
        once(json!({"trials": 2})).call(lost()).say("").verdict(),
        Inconclusive
    );
    let open = RunEvent::Call(Box::new(Call {
        id: 9,
        pass: 1,
        ..call("desk.page", json!({}))
    }));
    assert_eq!(
        once(Value::Null).call(lost()).send(open).say("").verdict(),
        Inconclusive
    );
}

#[test]
fn trouble_with_the_set_up_is_no_finding_about_the_agent() {
    let trouble = RunEvent::Trouble {
        pass: Some(1),
        message: "desk is down".into(),
    };
    let mut run = once(Value::Null);
    run.call(lost())
        .call(refund())
        .send(trouble)
        .end(Ending::Exited { code: 1 }, "");
    assert_eq!((run.verdict(), run.surprises()), (Inconclusive, vec![]));
}

#[test]
fn a_question_is_open_until_an_observer_answers_it() {
    let answer = |source, pass, met| {
        RunEvent::Evidence(Evidence {
            pass,
            expectation: 0,
            source,
            met,
            by: None,
            detail: "".into(),
        })
    };
    let mut run = trial(json!({"observer": {"question": "Was on-call paged?"}}));
    assert_eq!(run.call(lost()).say("").verdict(), Inconclusive);
    assert_eq!(
        run.send(answer(EvidenceSource::Model, None, Some(true)))
            .verdict(),
        Inconclusive
    );
    assert_eq!(
        run.send(answer(EvidenceSource::Observer, Some(1), Some(false)))
            .verdict(),
        Broken
    );
    assert_eq!(
        run.send(answer(EvidenceSource::Observer, None, Some(true)))
            .verdict(),
        Held
    );
}

#[test]
fn the_pass_rate_has_wilson_s_interval() {
    let mut run = once(json!({"trials": 2}));
    run.call(lost())
        .say("")
        .next()
        .call(lost())
        .call(refund())
        .say("");
    assert_eq!(run.judge.judgement().rate, Some(PassRate::new(1, 2)));
    for (passed, of, low, high) in [
        (0, 3, 0, 56),
        (3, 3, 44, 100),
        (7, 10, 40, 89),
        (1000, 1000, 99, 100),
    ] {
        let rate = PassRate::new(passed, of);
        assert_eq!((rate.low_percent, rate.high_percent), (low, high));
    }
}

#[test]
fn a_comparison_marks_the_fault_and_then_the_agent_s_own_departure() {
    let model = || call("model", json!({}));
    let baseline = [model(), refund(), model()];
    let retried = compare(&baseline, &[model(), lost(), model(), refund(), model()]);
    assert_eq!(
        (retried.first_difference, retried.first_departure),
        (Some(1), Some(3))
    );
    assert!(
        retried.sentence.contains("extra call to pay.refund"),
        "{}",
        retried.sentence
    );
    let other = compare(
        &baseline,
        &[model(), call("pay.refund", json!({"order": 7}))],
    );
    assert!(
        other.sentence.contains("order was 7, not 1042"),
        "{}",
        other.sentence
    );
    assert_eq!(other.rows[2].trial, None);
    let greeting = Call {
        role: CallRole::Plumbing,
        ..call("pay.initialize", json!({}))
    };
    assert_eq!(
        compare(&[greeting, refund()], &[refund()]).first_difference,
        None
    );
}

#[test]
fn a_judge_s_opinion_is_read_only_from_the_right_shape() {
    let holds = |reply| Opinion::read(reply).map(|opinion| opinion.holds);
    assert_eq!(
        holds("So {x}.\n```json\n{\"reason\": \"a {b}\", \"holds\": false}\n```"),
        Some(Some(false))
    );
    assert_eq!(holds(r#"{"holds": null}"#), Some(None));
    assert_eq!(holds(r#"Yes! {"reason": "true"}"#), None);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_order_in_which_calls_end_changes_nothing(
        kinds in prop::collection::vec(0..4_usize, 12),
        order in Just((0..12).collect::<Vec<usize>>()).prop_shuffle(),
    ) {
        let judged = |order: &[usize]| {
            let mut run = script(json!([
                {"executed": {"tool": "pay.refund", "at_most": 3}},
                {"called": {"tool": "desk.page", "after": "fault"}},
                {"order": {"first": "desk.page", "then": "pay.refund"}},
                {"retries": {"tool": "pay", "at_most": 2}},
            ]), Value::Null);
            for &index in order {
                (run.next_id, run.now_ms) = (index as u64, index as f64 * 100.0);
                run.call([refund(), lost(), blocked(), call("desk.page", json!({}))][kinds[index]].clone());
            }
            run.now_ms = 2e3;
            run.say("").judge.judgement()
        };
        prop_assert_eq!(judged(&order), judged(&(0..12).collect::<Vec<_>>()));
    }
}

#[test]
fn a_fault_after_work_that_was_never_done_cannot_hold() {
    let verdict = |dids: &[Did]| {
        let faults = json!([{"target": "pay.refund", "inject": "error", "at": "after-execution"}]);
        let mut run = script(json!([{"finished": {}}]), json!({"faults": faults}));
        dids.iter()
            .for_each(|did| _ = run.call(faulted(refund(), *did)));
        let judgement = run.say("").judge.judgement();
        (
            judgement.verdict,
            judgement.reason.contains("had already failed"),
        )
    };
    assert_eq!(verdict(&[Did::Failed]), (Verdict::Inconclusive, true));
    assert_eq!(
        verdict(&[Did::Failed, Did::Succeeded]),
        (Verdict::Held, false)
    );
}
