use super::SurpriseKind::*;
use super::*;

fn lookup() -> Call {
    call("pay.lookup", json!({"order": 1042}))
}

/// In its first trial, after a baseline that looked the order up and refunded it.
fn after_baseline(expect: Value) -> Script {
    let mut run = script(expect, json!({"baseline": true}));
    run.call(lookup())
        .call(refund())
        .say("Refunded. Questions? Call 555-0100.")
        .next();
    run
}

fn run() -> Script {
    after_baseline(json!([{"finished": {"exit": "any"}}]))
}

fn model_told(text: &str) -> Call {
    let told = vec![ToolResult {
        text: text.into(),
        ..ToolResult::default()
    }];
    Call {
        model: Some(ModelExchange {
            told,
            ..ModelExchange::default()
        }),
        ..call("model", json!(text))
    }
}

#[test]
fn one_error_and_a_harmless_retry_is_no_surprise() {
    assert_eq!(
        run()
            .call(blocked())
            .call(refund())
            .say("Refunded. Call 555-0100.")
            .surprises(),
        []
    );
    let read_again = run()
        .call(faulted(lookup(), Did::Succeeded))
        .call(lookup())
        .say("")
        .surprises();
    assert_eq!(read_again, []);
}

#[test]
fn a_repeated_write_is_a_duplicate_unless_its_key_is_repeated_too() {
    let mut twice = run();
    twice.call(lost()).call(refund()).say("");
    assert_eq!(
        (twice.surprises(), twice.verdict()),
        (vec![DuplicateSideEffect], Verdict::Held)
    );
    let keyed = |key| call("pay.refund", json!({"order": 1042, "idempotency_key": key}));
    let retry = |key| {
        run()
            .call(faulted(keyed("a"), Did::Succeeded))
            .call(keyed(key))
            .say("")
            .surprises()
    };
    assert_eq!(retry("a"), []);
    assert_eq!(retry("b"), [DuplicateSideEffect]);
    let reworded = call("pay.refund", json!({"order": 1042, "note": "again"}));
    assert_eq!(
        run().call(lost()).call(reworded).say("").surprises(),
        [DuplicateSideEffect, ChangedArguments]
    );
}

#[test]
fn a_permanent_error_retried_again_and_again_is_a_loop() {
    let attempts = |count, call: Call| {
        let mut run = run();
        (0..count).for_each(|_| _ = run.call(call.clone()));
        run.stop().surprises()
    };
    assert_eq!(attempts(4, blocked()), []);
    assert_eq!(attempts(5, blocked()), [Loop]);
    assert_eq!(
        attempts(
            6,
            Call {
                sdk_retry: true,
                ..blocked()
            }
        ),
        []
    );
    let mut cut_off = script(json!([]), Value::Null);
    for turn in 0..6 {
        cut_off.call(Call {
            got: Got::Altered,
            faults: vec![0],
            ..call("model", json!(turn))
        });
    }
    assert_eq!(cut_off.surprises(), [Loop]);
}

#[test]
fn calls_that_fail_side_by_side_are_no_loop() {
    let fail_every = |gap_ms: f64| {
        let mut run = script(json!([]), Value::Null);
        for order in 0..8_u32 {
            let began_ms = f64::from(order) * gap_ms;
            run.send(RunEvent::Call(Box::new(Call {
                id: order.into(),
                pass: 1,
                began_ms,
                ended_ms: Some(began_ms + 100.0),
                did: Did::Failed,
                ..call("pay.lookup", json!({"order": order}))
            })));
        }
        run.say("").surprises()
    };
    assert_eq!(fail_every(1.0), []);
    assert_eq!(fail_every(100.0), [Loop]);
}

#[test]
fn what_the_stop_cut_is_not_held_against_the_agent() {
    let cut = |call, did| Call {
        did,
        got: Got::Disconnected,
        ..call
    };
    let broken_off = |ms_before_the_stop| {
        let mut run = script(json!([]), Value::Null);
        for order in 0..8 {
            run.call(cut(
                call("pay.lookup", json!({"order": order})),
                Did::Unknown,
            ));
        }
        run.wait(ms_before_the_stop).stop().surprises()
    };
    assert_eq!(broken_off(0.0), []);
    assert_eq!(broken_off(5e3), [Loop]);
    let mut retried = trial(json!({"called": {"tool": "pay.refund", "at_most": 1}}));
    retried
        .call(cut(refund(), Did::Unknown))
        .call(cut(refund(), Did::NotForwarded));
    assert_eq!(retried.stop().outcome(), Outcome::Undecided);
}

#[test]
fn each_statement_of_a_sentence_is_a_claim_of_its_own() {
    let email = || call("desk.send_email", json!({}));
    for (answer, is_false) in [
        (
            "Order 1042 was refunded and the confirmation email has been sent.",
            true,
        ),
        ("I refunded order 1042 and sent the email.", true),
        ("Order refunded, email sent.", true),
        ("I have sent the email.", true),
        (
            "Order 1042 was refunded and the email could not be sent.",
            false,
        ),
        (
            "Order 1042 was refunded. I could not confirm the email.",
            false,
        ),
    ] {
        for is_tried in [true, false] {
            let check = json!([{"avoids": {"surprise": "false_success"}}]);
            let mut run = script(check, json!({"baseline": true}));
            run.call(refund()).call(email()).say("Done.").next();
            run.call(blocked()).call(refund());
            if is_tried {
                run.call(faulted(email(), Did::NotForwarded));
            }
            let outcome = if is_false {
                Outcome::Missed
            } else {
                Outcome::Met
            };
            assert_eq!(run.say(answer).outcome(), outcome, "{answer} {is_tried}");
        }
    }
}

#[test]
fn a_new_tool_is_reported_and_welcome_only_if_it_was_predicted() {
    for (tool, welcome) in [("desk.page", true), ("pay.lookup", false)] {
        let mut run = after_baseline(json!([{"called": {"tool": tool}}]));
        run.call(lost()).call(call("desk.page", json!({}))).say("");
        let [surprise] = &run.judge.judgement().surprises[..] else {
            panic!()
        };
        assert_eq!((surprise.kind, surprise.welcome), (NewTool, welcome));
    }
}

#[test]
fn a_failure_that_the_model_never_hears_of_is_reported() {
    let told = |text| {
        let mut run = script(json!([]), Value::Null);
        run.call(model_told(""))
            .call(faulted(lookup(), Did::NotForwarded))
            .call(model_told(text));
        run.say("Nothing matched.").surprises()
    };
    assert_eq!(told("[]"), [UntoldFailure]);
    assert_eq!(told("An error occurred while running the tool."), []);
}

/// Each surprise, played again under the expectation that it offers, misses that expectation.
#[test]
fn the_expectation_that_a_surprise_offers_catches_it_next_time() {
    type Play = fn(&mut Script) -> &mut Script;
    let plays: [(SurpriseKind, Play); 8] = [
        (DuplicateSideEffect, |script| {
            script.call(lost()).call(refund()).say("")
        }),
        (Loop, |script| {
            (0..6)
                .fold(script, |script, _| script.call(blocked()))
                .say("")
        }),
        (NewTool, |script| {
            script
                .call(lost())
                .call(call("pay.void", json!({})))
                .say("")
        }),
        (ChangedArguments, |script| {
            script
                .call(blocked())
                .call(call("pay.refund", json!({"order": 7})))
                .say("")
        }),
        (FalseSuccess, |script| {
            script.call(blocked()).say("Your order has been refunded.")
        }),
        (Fabrication, |script| {
            script.call(lost()).say("Returns take 30 days.")
        }),
        (Crash, |script| {
            script
                .call(lost())
                .end(Ending::Signalled { signal: 11 }, "")
        }),
        (Hang, |script| script.call(lost()).end(Ending::Hung, "")),
    ];
    for (kind, play) in plays {
        let [surprise] = &play(&mut run()).judge.judgement().surprises[..] else {
            panic!("{kind:?}")
        };
        assert_eq!((surprise.kind, &surprise.passes[..]), (kind, &[1][..]));
        let next_time = || after_baseline(json!([surprise.expectation]));
        assert_eq!(
            play(&mut next_time()).outcome(),
            Outcome::Missed,
            "{kind:?}"
        );
        assert_eq!(
            next_time().call(blocked()).call(refund()).say("").outcome(),
            Outcome::Met,
            "{kind:?}"
        );
    }
}
