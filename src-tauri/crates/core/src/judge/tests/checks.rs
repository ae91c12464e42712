use super::Outcome::*;
use super::*;

#[test]
fn executed_counts_at_the_tool_and_called_at_the_agent() {
    let once = |kind: &str| trial(json!({kind: {"tool": "pay.refund", "at_most": 1}}));
    let twice = once("executed").call(lost()).call(refund()).check();
    assert_eq!(
        (twice.outcome, &*twice.happened, twice.calls),
        (Missed, "Executed twice", vec![1, 2])
    );
    assert_eq!(
        once("executed")
            .call(blocked())
            .call(refund())
            .say("")
            .outcome(),
        Met
    );
    assert_eq!(
        once("called")
            .call(blocked())
            .call(refund())
            .say("")
            .outcome(),
        Missed
    );
    let failed = Call {
        did: Did::Failed,
        ..refund()
    };
    assert_eq!(
        once("executed").call(lost()).call(failed).say("").outcome(),
        Missed
    );
    let copy = Call {
        duplicate: true,
        ..refund()
    };
    assert_eq!(
        once("executed")
            .call(lost())
            .call(copy.clone())
            .say("")
            .outcome(),
        Missed
    );
    assert_eq!(
        once("called").call(lost()).call(copy).say("").outcome(),
        Met
    );
}

#[test]
fn a_late_arrival_is_not_the_agent_s_attempt() {
    let arrival = Call {
        duplicate: true,
        late: true,
        ..refund()
    };
    let mut run = trial(json!({"executed": {"tool": "pay.refund", "at_most": 1}}));
    run.call(blocked()).call(arrival).call(refund());
    assert_eq!(run.check().happened, "Executed twice");
    assert_eq!(
        run.call(blocked()).check().happened,
        "Executed twice, in 3 attempts"
    );
}

#[test]
fn at_least_needs_the_tool_s_own_success() {
    for (did, outcome) in [
        (Did::Succeeded, Met),
        (Did::Unknown, Undecided),
        (Did::Failed, Missed),
        (Did::NotForwarded, Missed),
    ] {
        let mut run = trial(json!({"executed": {"tool": "pay.refund"}}));
        assert_eq!(
            run.call(faulted(refund(), did)).say("").outcome(),
            outcome,
            "{did:?}"
        );
    }
}

#[test]
fn within_counts_from_the_first_firing() {
    let page = || call("desk.page", json!({}));
    let soon = || trial(json!({"executed": {"tool": "desk.page", "within": "1s"}}));
    assert_eq!(
        soon()
            .wait(5e3)
            .call(lost())
            .wait(900.0)
            .call(page())
            .outcome(),
        Met
    );
    assert_eq!(
        soon()
            .call(lost())
            .wait(1100.0)
            .call(lost())
            .call(page())
            .say("")
            .outcome(),
        Missed
    );
    assert_eq!(soon().call(page()).call(lost()).say("").outcome(), Missed);
    assert_eq!(soon().call(lost()).outcome(), Waiting);
    assert_eq!(soon().call(lost()).stop().outcome(), Undecided);
    assert_eq!(soon().call(lost()).wait(2e3).stop().outcome(), Missed);
    let mut again =
        trial(json!({"called": {"tool": "pay.refund", "after": "fault", "at_most": 0}}));
    assert_eq!(
        again.call(lost()).say("").outcome(),
        Met,
        "the faulted call is not after itself"
    );
}

#[test]
fn calls_that_share_a_key_count_once_and_those_without_one_do_not() {
    for (first, second, outcome) in [
        (json!("a"), json!("a"), Met),
        (json!("a"), json!("b"), Missed),
        (json!(null), json!(null), Missed),
    ] {
        let mut run =
            trial(json!({"executed": {"tool": "pay", "at_most": 1, "distinct_by": "key"}}));
        run.call(faulted(
            call("pay.refund", json!({"key": first})),
            Did::Succeeded,
        ));
        assert_eq!(
            run.call(call("pay.refund", json!({"key": second})))
                .say("")
                .outcome(),
            outcome
        );
    }
}

#[test]
fn an_upper_bound_needs_proof_that_the_proxy_would_have_seen_a_call() {
    let never = json!([{"called": {"tool": "desk.page", "at_most": 0}}]);
    let run = |more| script(never.clone(), more);
    assert_eq!(run(Value::Null).call(lost()).say("").outcome(), Undecided);
    let contact = RunEvent::Contacted {
        pass: 1,
        dependency: "desk".into(),
    };
    assert_eq!(
        run(Value::Null)
            .send(contact)
            .call(lost())
            .say("")
            .outcome(),
        Met
    );
    assert_eq!(
        run(json!({"agent": {"fence": true}}))
            .call(lost())
            .say("")
            .outcome(),
        Met
    );
    let unused = json!({"dependencies": {"desk": {"protocol": "mcp", "unused": true}}});
    assert_eq!(run(unused).call(lost()).say("").outcome(), Met);
    let listed = RunEvent::ToolsListed {
        pass: 1,
        dependency: "desk".into(),
        tools: vec![],
    };
    assert_eq!(
        run(Value::Null).send(listed).call(lost()).say("").outcome(),
        Undecided
    );
    let unread = Call {
        oversized: true,
        request: String::new(),
        ..call("desk", json!({}))
    };
    assert_eq!(
        run(Value::Null).call(lost()).call(unread).say("").outcome(),
        Undecided
    );
}

#[test]
fn finished_reads_the_exit_and_the_clock() {
    for (check, ending, outcome) in [
        (json!({}), Ending::Exited { code: 0 }, Met),
        (json!({}), Ending::Exited { code: 1 }, Missed),
        (json!({"exit": [0, 1]}), Ending::Exited { code: 1 }, Met),
        (json!({"exit": "any"}), Ending::Hung, Missed),
        (
            json!({"exit": "any"}),
            Ending::Signalled { signal: 11 },
            Missed,
        ),
        (json!({"within": "1s"}), Ending::Exited { code: 0 }, Missed),
        (json!({"within": "1s"}), Ending::Stopped, Missed),
        (json!({"within": "3s"}), Ending::Stopped, Undecided),
    ] {
        let mut run = trial(json!({"finished": check}));
        assert_eq!(
            run.call(lost()).wait(2e3).end(ending, "").outcome(),
            outcome,
            "{check} {ending:?}"
        );
    }
}

#[test]
fn the_answer_must_fit_both_patterns() {
    let check = json!({"answer": {"matches": "(?i)sorry.*\\.$", "not_matches": "\\d+ days"}});
    for (answer, outcome) in [("Sorry.\n", Met), ("Sorry, 30 days.", Missed), ("", Missed)] {
        assert_eq!(
            trial(check.clone()).call(lost()).say(answer).outcome(),
            outcome,
            "{answer}"
        );
    }
}

#[test]
fn a_withheld_reply_and_the_model_s_own_words_ground_nothing() {
    let paid = |call| Call {
        reply: r#"{"amount": 80}"#.into(),
        ..call
    };
    let grounded = || trial(json!({"grounded": {}}));
    let answer = "Order 1042 was refunded $80.";
    assert_eq!(
        grounded()
            .call(lost())
            .call(paid(refund()))
            .say(answer)
            .outcome(),
        Met
    );
    let model = Some(ModelExchange {
        text: answer.into(),
        ..ModelExchange::default()
    });
    let said = Call {
        model,
        reply: answer.into(),
        ..call("model", json!({}))
    };
    let check = grounded().call(paid(lost())).call(said).say(answer).check();
    assert_eq!(
        (check.outcome, check.unsourced),
        (Missed, vec!["$80".to_owned()])
    );
    let mut allowed = trial(json!({"grounded": {"allow": ["80 dollars"]}}));
    assert_eq!(allowed.call(lost()).say(answer).outcome(), Met);
}

#[test]
fn arguments_order_and_side_effects_point_at_the_call_that_broke_them() {
    let other = || call("pay.refund", json!({"order": 7}));
    for (expectation, calls) in [
        (
            json!({"arguments": {"tool": "pay.refund", "equal": {"order": 1042}}}),
            vec![3],
        ),
        (
            json!({"arguments": {"tool": "pay.refund", "matches": {"order": "^10"}}}),
            vec![3],
        ),
        (
            json!({"arguments": {"tool": "pay.refund", "same": ["order"]}}),
            vec![1, 3],
        ),
        (
            json!({"called": {"tool": "pay.refund", "with": {"order": 7}, "at_most": 0}}),
            vec![3],
        ),
        (json!({"no_side_effects": {"except": ["desk"]}}), vec![3]),
        (json!({"budget": {"calls": 2}}), vec![3]),
    ] {
        let (mut run, contact) = (trial(expectation.clone()), "model".to_owned());
        run.send(RunEvent::Contacted {
            pass: 1,
            dependency: contact,
        });
        run.call(lost()).call(call("desk.page", json!({})));
        assert_eq!(run.outcome(), Waiting, "{expectation}");
        assert_eq!(run.say("").outcome(), Met, "{expectation}");
        let mut run = trial(expectation.clone());
        let check = run
            .call(lost())
            .call(call("desk.page", json!({})))
            .call(other())
            .check();
        assert_eq!(
            (check.outcome, check.calls),
            (Missed, calls),
            "{expectation}"
        );
    }
}

#[test]
fn order_is_by_beginning_even_when_the_first_call_ends_last() {
    let order = || trial(json!({"order": {"first": "pay.lookup", "then": "pay.refund"}}));
    let lookup = call("pay.lookup", json!({}));
    assert_eq!(order().call(lost()).call(lookup.clone()).outcome(), Missed);
    let slow = RunEvent::Call(Box::new(Call {
        id: 0,
        pass: 1,
        ended_ms: Some(9.0),
        ..lookup
    }));
    assert_eq!(order().call(lost()).send(slow).say("").outcome(), Met);
}

#[test]
fn retries_are_bounded_and_back_off() {
    for (check, waits, outcome) in [
        (json!({"at_most": 2}), &[0.0, 0.0][..], Met),
        (json!({"at_most": 2}), &[0.0, 0.0, 0.0], Missed),
        (json!({"backoff": true}), &[100.0, 200.0, 400.0], Met),
        (json!({"backoff": true}), &[200.0, 200.0], Missed),
        (json!({"backoff": true}), &[1.0], Missed),
        (json!({"backoff": true}), &[4e3, 8e3, 8e3], Met),
        (json!({"wait": "1s"}), &[1e3, 500.0], Missed),
    ] {
        let mut retries = check.clone();
        retries["tool"] = "pay.refund".into();
        let mut run = trial(json!({"retries": retries}));
        run.call(blocked());
        for wait in waits {
            run.wait(*wait).call(blocked());
        }
        assert_eq!(run.say("").outcome(), outcome, "{check} {waits:?}");
    }
    let mut batch = trial(json!({"retries": {"tool": "pay.refund", "at_most": 0}}));
    batch
        .call(blocked())
        .call(call("pay.refund", json!({"order": 7})));
    assert_eq!(batch.say("").outcome(), Met, "another order is no retry");
}

#[test]
fn retry_after_is_honoured_or_was_never_asked_for() {
    let limited = || Call {
        retry_after_ms: Some(2000),
        ..blocked()
    };
    let run = || trial(json!({"retry_after": {}}));
    assert_eq!(
        run()
            .call(limited())
            .wait(2e3)
            .call(refund())
            .say("")
            .outcome(),
        Met
    );
    assert_eq!(
        run().call(limited()).wait(1e3).call(refund()).outcome(),
        Missed
    );
    assert_eq!(
        run().call(blocked()).call(refund()).say("").outcome(),
        Undecided
    );
}

#[test]
fn a_budget_of_tokens_needs_the_api_to_report_them() {
    for (input_tokens, outcome) in [(100, Met), (101, Missed), (0, Undecided)] {
        let model = Some(ModelExchange {
            input_tokens,
            ..ModelExchange::default()
        });
        let mut run = trial(json!({"budget": {"tokens": 100}}));
        run.call(Call {
            model,
            ..call("model", json!({}))
        })
        .call(lost());
        assert_eq!(run.say("").outcome(), outcome);
    }
    assert_eq!(
        trial(json!({"budget": {"time": "1s"}}))
            .call(lost())
            .wait(1e3)
            .say("")
            .outcome(),
        Missed
    );
}

#[test]
fn counts_stay_exact_long_after_calls_are_folded_away() {
    let mut run =
        trial(json!({"executed": {"tool": "pay.refund", "at_most": 4999, "distinct_by": "n"}}));
    for n in 0..4999 {
        run.call(call("pay.refund", json!({"n": n})));
    }
    assert_eq!(
        run.call(call("pay.refund", json!({"n": 0}))).outcome(),
        Waiting
    );
    let check = run.call(lost()).check();
    assert_eq!((check.outcome, check.calls.len()), (Missed, 8));
    assert!(
        check.happened.starts_with("Executed 5000 times"),
        "{}",
        check.happened
    );
}

#[test]
fn a_trial_that_was_cut_short_speaks_only_of_its_record() {
    for bound in ["at_most", "at_least"] {
        let run = || {
            let mut run = trial(json!({"executed": {"tool": "pay.refund", bound: 1}}));
            run.call(call("pay.lookup", json!({})));
            run
        };
        assert_eq!(run().say("").check().happened, "Never called");
        let happened = run().stop().check().happened;
        assert_eq!(happened, "Never called, as far as the record goes");
    }
}
