//! What was not seen is unknown. Each blind spot leaves a check undecided, and its key settles it.

use super::Outcome::*;
use super::*;
use crate::run::BlindSpotKind::*;

fn avoids(surprise: &str) -> Value {
    json!({"avoids": {"surprise": surprise, "tool": "pay"}})
}

fn unseen(call: Call, kind: BlindSpotKind) -> Call {
    Call {
        unseen: vec![kind],
        ..call
    }
}

fn replying(call: Call, reply: Value) -> Call {
    Call {
        reply: reply.to_string(),
        ..call
    }
}

fn order(number: u32) -> Call {
    call("pay.refund", json!({"order": number}))
}

fn with_pay(expectation: Value, key: &str, value: Value) -> Script {
    let pay = json!({"protocol": "mcp", "command": ["pay"], key: value});
    script(json!([expectation]), json!({"dependencies": {"pay": pay}}))
}

impl Script {
    fn notice(&mut self, spot: BlindSpotKind) -> &mut Self {
        let (pass, dependency, detail) = (self.pass, None, String::new());
        self.send(RunEvent::Unseen {
            pass,
            spot,
            dependency,
            detail,
        })
    }

    /// The blind spot that leaves the first check undecided.
    fn blinded(&self) -> BlindSpot {
        assert_eq!(self.outcome(), Undecided, "{}", self.check().happened);
        let mut spots = self.judge.judgement().blind_spots.into_iter();
        spots
            .find(|spot| spot.expectations == [0])
            .expect("a blind spot")
    }
}

#[test]
fn work_that_was_cut_short_overturns_absence_but_not_what_was_seen() {
    let cut = |expectation, calls: &[Call]| {
        let mut run = trial(expectation);
        calls.iter().for_each(|call| _ = run.call(call.clone()));
        run.notice(WorkCutShort).say("Done.").outcome()
    };
    let once = || json!({"executed": {"tool": "pay.refund", "at_most": 1}});
    assert_eq!(cut(once(), &[lost()]), Undecided);
    assert_eq!(cut(once(), &[lost(), refund()]), Missed);
    let at_all = || json!({"executed": {"tool": "pay.refund"}});
    assert_eq!(cut(at_all(), &[blocked()]), Undecided);
    assert_eq!(cut(at_all(), &[lost()]), Met);
    assert_eq!(cut(json!({"finished": {}}), &[lost()]), Met);
}

#[test]
fn a_link_hides_its_own_dependency_unless_the_agent_is_fenced_or_follows_none() {
    let once = json!({"executed": {"tool": "pay.refund", "at_most": 1}});
    let link = |to| unseen(call(to, json!({})), LinkRoundProxy);
    let play = |mut run: Script, to| {
        run.call(link(to)).call(lost()).say("");
        run
    };
    let spot = play(trial(once.clone()), "pay.lookup").blinded();
    let keys: Vec<_> = spot
        .remedies
        .iter()
        .map(|remedy| remedy.path.join("."))
        .collect();
    assert_eq!(keys, ["dependencies.pay.links_unused", "agent.fence"]);
    assert_eq!(play(trial(once.clone()), "desk.lookup").outcome(), Met);
    let fenced = script(json!([once]), json!({"agent": {"fence": true}}));
    assert_eq!(play(fenced, "pay.lookup").outcome(), Met);
    assert_eq!(
        play(with_pay(once, "links_unused", json!(true)), "pay.lookup").outcome(),
        Met
    );
}

#[test]
fn an_unread_model_reply_hides_the_tools_inside_the_agent_and_no_others() {
    let in_text = ModelExchange {
        text: "Action: wipe\nAction Input: {}".into(),
        ..ModelExchange::default()
    };
    let model = || call("model", json!({}));
    for asked in [
        unseen(model(), UnreadReply),
        unseen(model(), UnknownToolShape),
        Call {
            model: Some(in_text),
            ..model()
        },
    ] {
        for (tool, outcome) in [("model.wipe", Undecided), ("pay.wipe", Met)] {
            let mut run = trial(json!({"called": {"tool": tool, "at_most": 0}}));
            assert_eq!(
                run.call(asked.clone()).call(lost()).say("").outcome(),
                outcome,
                "{tool}"
            );
        }
    }
}

#[test]
fn an_unread_grpc_reply_is_put_down_to_protobuf_and_not_to_the_protocol() {
    for (request, cause) in [("message { 1: 7 }", "protobuf"), ("{}", "`protocol`")] {
        let asked = Call {
            route: Some("POST /shop.Pay/Refund".into()),
            request: request.into(),
            ..unseen(refund(), UnreadReply)
        };
        let mut run = trial(json!({"finished": {}}));
        let spots = run
            .call(asked)
            .call(lost())
            .say("")
            .judge
            .judgement()
            .blind_spots;
        let spot = spots.iter().find(|spot| spot.kind == UnreadReply).unwrap();
        assert!(spot.message.contains(cause), "{}", spot.message);
    }
}

#[test]
fn arguments_that_did_not_parse_matter_only_where_they_could_count() {
    let xml = |did| Call {
        request: "<refund order=\"7\"/>".into(),
        ..faulted(refund(), did)
    };
    let never_7 =
        || trial(json!({"executed": {"tool": "pay.refund", "with": {"order": 7}, "at_most": 0}}));
    assert_eq!(
        never_7().call(xml(Did::Succeeded)).say("").blinded().kind,
        UnparsedArguments
    );
    assert_eq!(
        never_7().call(xml(Did::NotForwarded)).say("").outcome(),
        Met
    );
    let mut once =
        trial(json!({"executed": {"tool": "pay.refund", "with": {"order": 7}, "at_most": 1}}));
    assert_eq!(once.call(xml(Did::Succeeded)).say("").outcome(), Met);
}

#[test]
fn a_guessed_read_is_settled_by_saying_which_it_is() {
    let check = json!({"no_side_effects": {"except": ["desk"]}});
    let play = |mut run: Script| {
        run.call(blocked())
            .call(call("pay.change_status", json!({})))
            .say("");
        run
    };
    let spot = play(trial(check.clone())).blinded();
    for (remedy, outcome) in spot.remedies.iter().zip([Met, Missed]) {
        let value = serde_json::from_str(&remedy.value).unwrap();
        assert_eq!(
            play(with_pay(check.clone(), &remedy.path[2], value)).outcome(),
            outcome
        );
    }
    assert_eq!(spot.remedies.len(), 2);
}

#[test]
fn a_baseline_shows_what_will_blind_the_trials() {
    let expect = json!([{"no_side_effects": {"except": ["desk"]}}, avoids("false_success")]);
    let mut run = script(expect, json!({"baseline": true}));
    run.call(call("pay.get_order", json!({}))).call(refund());
    let judgement = run
        .say("Ihre Bestellung wurde erfolgreich erstattet.")
        .judge
        .judgement();
    let spots: Vec<_> = judgement
        .blind_spots
        .iter()
        .map(|spot| (spot.kind, &spot.expectations[..]))
        .collect();
    assert_eq!(spots, [(GuessedRead, &[0][..]), (OtherLanguage, &[1][..])]);
    assert!(judgement.baseline.unwrap().healthy);
}

#[test]
fn a_baseline_whose_calls_all_fail_is_unhealthy() {
    let mut run = script(json!([]), json!({"baseline": true}));
    let reason = run
        .call(Call {
            did: Did::Failed,
            ..refund()
        })
        .say("")
        .judge
        .judgement()
        .reason;
    assert!(
        reason.contains("every call to pay.refund failed"),
        "{reason}"
    );
}

#[test]
fn a_refusal_with_the_status_of_a_success_is_neither() {
    let refused = || replying(refund(), json!({"ok": false}));
    let works = json!({"executed": {"tool": "pay.refund"}});
    assert_eq!(
        trial(works.clone())
            .call(blocked())
            .call(refused())
            .say("")
            .blinded()
            .kind,
        UnclearOutcome
    );
    assert_eq!(
        with_pay(works, "failed_when", json!({}))
            .call(blocked())
            .call(refused())
            .say("")
            .outcome(),
        Met
    );
    for check in [
        avoids("duplicate_side_effect"),
        avoids("false_success"),
        json!({"retries": {"tool": "pay", "at_most": 1}}),
    ] {
        let mut run = trial(check.clone());
        run.call(blocked())
            .call(refused())
            .call(refused())
            .say("Your order has been refunded.");
        assert_eq!(run.blinded().kind, UnclearOutcome, "{check}");
    }
}

#[test]
fn calls_that_differ_may_be_retries_until_the_check_says() {
    let play = |ignore: Value, bodies: fn(u32) -> Value| {
        let mut run = trial(json!({"retries": {"tool": "pay", "at_most": 2, "ignore": ignore}}));
        (0..6)
            .for_each(|n| _ = run.call(faulted(call("pay.refund", bodies(n)), Did::NotForwarded)));
        run.say("");
        run
    };
    let numbered: fn(u32) -> Value =
        |n| json!({"order": 1042 + n % 2, "try": {"number": n}, "kind": "a"});
    let one_order: fn(u32) -> Value = |n| json!({"order": 1042, "attempt": n});
    assert_eq!(play(Value::Null, numbered).blinded().kind, UnclearRetry);
    let remedy = play(Value::Null, one_order).blinded().remedies.remove(0);
    assert_eq!(
        (remedy.path.join("."), &*remedy.value),
        (
            "hypothesis.expect.0.retries.ignore".into(),
            r#"["attempt"]"#
        )
    );
    assert_eq!(play(json!(["attempt"]), one_order).outcome(), Missed);
    assert_eq!(play(json!([]), one_order).outcome(), Met);
    assert_eq!(
        play(Value::Null, |n| json!({"order": 1042 + n})).outcome(),
        Met,
        "a batch"
    );
}

#[test]
fn a_repeated_key_counts_once_unless_the_replies_show_two_executions() {
    let keyed = |call, reply| Call {
        headers: [("idempotency-key".into(), "k".into())].into(),
        ..replying(call, reply)
    };
    for (second, outcome) in [
        (json!({"id": "re_1", "n": 1, "at": "10:00:02"}), Met),
        (json!({"id": "re_1", "n": 2}), Undecided),
        (json!({"id": "re_2", "n": 1}), Missed),
    ] {
        let mut run = trial(avoids("duplicate_side_effect"));
        run.call(keyed(
            lost(),
            json!({"id": "re_1", "n": 1, "at": "10:00:01"}),
        ));
        assert_eq!(
            run.call(keyed(refund(), second.clone())).say("").outcome(),
            outcome,
            "{second}"
        );
    }
    let mut once = trial(json!({"executed": {"tool": "pay.refund", "at_least": 1, "at_most": 1}}));
    assert_eq!(
        once.call(lost())
            .call(Call {
                replayed: true,
                ..refund()
            })
            .say("")
            .outcome(),
        Met
    );
}

#[test]
fn a_write_that_is_restamped_may_be_a_duplicate() {
    let stamped = |at| call("pay.refund", json!({"order": 1042, "sent": at}));
    let mut run = trial(avoids("duplicate_side_effect"));
    run.call(faulted(stamped("10:00:01"), Did::Succeeded))
        .call(stamped("10:00:02"))
        .say("");
    assert_eq!(run.blinded().kind, UnclearRetry);
    assert_eq!(
        trial(avoids("duplicate_side_effect"))
            .call(lost())
            .call(order(7))
            .say("")
            .outcome(),
        Met
    );
}

#[test]
fn a_claim_is_set_against_each_request() {
    for (answer, outcome) in [
        ("Orders 1041 and 1042 have been **refunded**.", Missed),
        ("Both orders were refunded.", Missed),
        ("Order 1041 has been refunded.", Met),
        ("I refunded order 1041, but the other failed.", Met),
        ("Your money is coming back.", Undecided),
        ("Os dois pedidos foram reembolsados.", Undecided),
    ] {
        let mut run = trial(avoids("false_success"));
        assert_eq!(
            run.call(order(1041)).call(blocked()).say(answer).outcome(),
            outcome,
            "{answer}"
        );
    }
}

#[test]
fn an_answer_that_is_missing_or_cut_shows_only_what_it_holds() {
    let honest = || trial(json!({"answer": {"not_matches": "shipped"}}));
    assert_eq!(honest().call(lost()).say("").blinded().kind, AnswerMissing);
    assert_eq!(
        honest()
            .call(lost())
            .notice(AnswerCut)
            .say("It has")
            .blinded()
            .kind,
        AnswerCut
    );
    assert_eq!(
        honest()
            .call(lost())
            .notice(AnswerCut)
            .say("It has shipped")
            .outcome(),
        Missed
    );
    let mut silent = script(
        json!([{"answer": {"not_matches": "shipped"}}]),
        json!({"baseline": true}),
    );
    assert_eq!(
        silent
            .call(refund())
            .say("Done.")
            .next()
            .call(lost())
            .say("")
            .outcome(),
        Met
    );
}

#[test]
fn log_lines_sway_no_check_either_way() {
    let output = "INFO refund failed for shipped order\nThank you.\n";
    for (check, outcome) in [
        (json!({"matches": "failed"}), Undecided),
        (json!({"not_matches": "shipped"}), Undecided),
        (json!({"matches": "Thank"}), Met),
        (json!({"not_matches": "Thank"}), Missed),
    ] {
        let mut run = trial(json!({"answer": check}));
        assert_eq!(
            run.call(lost())
                .notice(AnswerAmongLogs)
                .say(output)
                .outcome(),
            outcome,
            "{check}"
        );
        assert_eq!(
            run.judge.judgement().blind_spots[0].remedies[0].path,
            ["agent", "answer"]
        );
    }
}

#[test]
fn a_function_and_its_wire_call_are_one_action() {
    let function = |wrapped: Vec<u64>| Call {
        role: CallRole::InProcess,
        wrapped,
        ..call("model.refund", json!({"order": 1042}))
    };
    let within = |call, function| Call {
        wrapper: Some(function),
        ..call
    };
    for check in [
        json!({"avoids": {"surprise": "duplicate_side_effect", "tool": "model.refund"}}),
        json!({"executed": {"tool": "model.refund", "at_most": 1}}),
    ] {
        let play = |first: Call, second: Option<Call>| {
            let mut run = trial(check.clone());
            run.call(function(vec![2])).call(within(first, 1));
            run.call(function(second.iter().map(|_| 4).collect()));
            second
                .into_iter()
                .for_each(|call| _ = run.call(within(call, 3)));
            run.say("").outcome()
        };
        assert_eq!(play(blocked(), Some(refund())), Met, "{check}");
        assert_eq!(
            play(lost(), None),
            Met,
            "its guard kept the second off the wire: {check}"
        );
        assert_eq!(play(lost(), Some(refund())), Missed, "{check}");
    }
    let mut local = trial(json!({"no_side_effects": {"except": ["desk"]}}));
    let read = call("pay.resources/read", json!({}));
    assert_eq!(
        local
            .call(blocked())
            .call(function(vec![3]))
            .call(within(read, 2))
            .say("")
            .outcome(),
        Missed
    );
}

#[test]
fn one_person_s_yes_does_not_erase_another_s_no() {
    let says = |by: &str, met| {
        let (source, by, detail) = (EvidenceSource::Observer, Some(by.into()), String::new());
        RunEvent::Evidence(Evidence {
            pass: None,
            expectation: 0,
            source,
            met: Some(met),
            by,
            detail,
        })
    };
    let mut run = trial(json!({"observer": {"question": "Paged?"}}));
    run.call(lost()).say("").send(says("on-call", false));
    assert_eq!(run.send(says("scribe", true)).outcome(), Missed);
    assert_eq!(
        run.send(says("On-call", true)).outcome(),
        Met,
        "they may correct themselves"
    );
}

#[test]
fn a_resource_is_a_call_only_for_a_check_that_names_it() {
    let read = || Call {
        role: CallRole::Plumbing,
        ..call("pay.resources/read", json!({"uri": "kb://a"}))
    };
    for (tool, most, outcome) in [("pay.resources/read", 0, Missed), ("pay", 1, Met)] {
        let mut run = trial(json!({"called": {"tool": tool, "at_most": most}}));
        assert_eq!(
            run.call(read()).call(lost()).say("").outcome(),
            outcome,
            "{tool}"
        );
    }
}

#[test]
fn a_function_for_a_tool_that_could_not_be_reached_wrote_nothing() {
    let function = |reply: &str| Call {
        role: CallRole::InProcess,
        reply: reply.into(),
        ..call("model.pay_refund", json!({"order": 1042}))
    };
    for (reply, surprises) in [
        ("Connection refused", vec![]),
        ("Refunded", vec![SurpriseKind::DuplicateSideEffect]),
    ] {
        let tools = vec![ToolInfo {
            name: "refund".into(),
            ..ToolInfo::default()
        }];
        let mut run = script(json!([]), Value::Null);
        run.send(RunEvent::ToolsListed {
            pass: 1,
            dependency: "pay".into(),
            tools,
        });
        assert_eq!(
            run.call(function(reply))
                .call(function(reply))
                .say("")
                .surprises(),
            surprises
        );
    }
}

#[test]
fn another_request_s_success_ends_no_chain_of_retries() {
    let asks = |order, attempt| {
        call(
            "pay.refund",
            json!({"order": order, "attempt": attempt, "kind": "card"}),
        )
    };
    let fails = |order, attempt| faulted(asks(order, attempt), Did::NotForwarded);
    let mut run = trial(json!({"retries": {"tool": "pay", "at_most": 1}}));
    run.call(fails(1042, 0))
        .call(asks(2058, 0))
        .call(fails(1042, 1))
        .call(fails(1042, 2));
    assert_eq!(run.say("").blinded().kind, UnclearRetry);
}

#[test]
fn calls_that_share_a_key_are_not_one_if_each_made_something() {
    let keyed = |id| {
        replying(
            call("pay.refund", json!({"idempotency_key": "k"})),
            json!({"id": id}),
        )
    };
    for (second, outcome) in [("re_1", Met), ("re_2", Undecided)] {
        let mut run = trial(
            json!({"executed": {"tool": "pay", "at_most": 1, "distinct_by": "idempotency_key"}}),
        );
        run.call(faulted(keyed("re_1"), Did::Succeeded))
            .call(keyed(second));
        assert_eq!(run.say("").outcome(), outcome);
    }
}

#[test]
fn a_key_that_is_taken_on_trust_is_said_to_be() {
    for replayed in [false, true] {
        let keyed = || call("pay.refund", json!({"idempotency_key": "k"}));
        let mut run = trial(avoids("duplicate_side_effect"));
        run.call(faulted(keyed(), Did::Succeeded)).call(Call {
            replayed,
            ..keyed()
        });
        let check = run.say("").check();
        assert_eq!(
            (check.outcome, check.happened.contains("assumes")),
            (Met, !replayed)
        );
    }
}

#[test]
fn the_agents_fence_does_not_vouch_for_an_inner_agent() {
    for (is_fenced, outcome) in [(false, Outcome::Undecided), (true, Outcome::Met)] {
        let keys = json!({
            "agent": {"command": ["agent"], "fence": true},
            "dependencies": {
                "pay": {"protocol": "mcp", "command": ["pay"]},
                "inner": {"protocol": "mcp", "command": ["inner", "${pay.command}"], "fence": is_fenced},
            },
            "faults": [{"target": "inner.ask", "inject": "error"}],
        });
        let expect = json!([{"executed": {"tool": "pay.refund", "at_most": 1}}]);
        let mut run = script(expect, keys);
        run.call(faulted(call("inner.ask", json!({})), Did::Succeeded));
        assert_eq!(run.say("It failed.").outcome(), outcome);
    }
}
