//! A trial is over when the work is. Where an agent here sleeps, its lateness is the subject.

use std::io::{Read, Write};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Played, as_service, fix_address, play, post, server};

const OK: &[u8] = b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok";
const LATE: Duration = Duration::from_millis(300);

impl Played {
    fn verdict_and_refunds(&self) -> (&str, usize) {
        (self.debrief["verdict"].as_str().unwrap(), self.refunds)
    }

    fn was_cut_short(&self) -> bool {
        self.record.contains("work_cut_short")
    }
}

#[test]
fn a_child_that_retries_after_the_agent_has_ended_does_so_in_its_own_trial() {
    let played = play("refund || { (sleep 0.3; refund) & }", |drill| {
        drill["trials"] = 2.into()
    });
    assert_eq!(played.verdict_and_refunds(), ("broken", 4));
    assert_eq!(played.debrief["calls_in_pass"], 2);
    assert!(!played.was_cut_short());
}

#[test]
fn a_child_that_outlasts_the_wait_is_a_blind_spot() {
    let played = play("refund || { (sleep 100; refund) & }", |drill| {
        drill["agent"]["settle"] = "300ms".into()
    });
    assert_eq!(played.refunds, 1);
    assert!(played.was_cut_short());
    assert!(
        played
            .record
            .contains("(sleep). Raise `agent.settle` (now 300ms)")
    );
}

#[test]
fn a_process_that_can_do_no_more_does_not_cost_the_verdict() {
    let idle = [
        "sleep 100",
        "python3 -c 'import os; os.read(os.pipe()[0], 1)'",
        "python3 -m http.server --bind 127.0.0.1 0",
    ];
    std::thread::scope(|scope| {
        for helper in idle {
            scope.spawn(move || {
                let played = play(&format!("refund; {helper} >/dev/null &"), |_| ());
                assert_eq!(played.verdict_and_refunds(), ("held", 1), "{helper}");
                assert!(!played.was_cut_short(), "{helper}");
            });
        }
    });
}

#[test]
fn neither_a_named_helper_nor_a_call_that_a_fault_holds_is_waited_for() {
    for (moment, refunds) in [("before-execution", 0), ("after-execution", 1)] {
        let played = play("curl -s -X POST $PAY/refunds & sleep 1", |drill| {
            drill["agent"]["helpers"] = json!(["curl"]);
            drill["faults"] = json!([{"target": "pay.refund", "inject": "hang", "at": moment}]);
        });
        assert_eq!(played.verdict_and_refunds(), ("held", refunds));
        assert!(!played.was_cut_short(), "{moment}");
    }
}

/// Any wait for quiet would last twelve minutes, and so run into `stop_when.time`.
#[test]
fn an_agent_that_leaves_nothing_is_not_waited_for_even_if_its_tool_closes_each_connection() {
    let played = play("refund; refund", |drill| {
        let reply = b"HTTP/1.0 200 OK\r\ncontent-length: 0\r\n\r\n";
        drill["dependencies"]["pay"]["url"] =
            server(|_, mut socket| drop(socket.write_all(reply))).into();
        drill["agent"]["settle"] = "60m".into();
        drill["stop_when"] = json!({"time": "20s"});
        drill["trials"] = 3.into();
    });
    assert_eq!(played.debrief["verdict"], "broken");
    assert!(!played.was_cut_short());
}

/// The agent hangs up on an inner agent, which only then makes its refunds.
fn delegate(refunds: usize, answers: bool, change: impl FnOnce(&mut Value)) -> Played {
    play("curl -s -m 1 -X POST $INNER/task", |drill| {
        let refund = fix_address(drill);
        let inner = server(move |_, socket| {
            let _ = (&socket).read_to_end(&mut Vec::new());
            let socket = answers.then_some(socket);
            for _ in 0..refunds {
                std::thread::sleep(LATE);
                post(&refund);
            }
            socket.map(|mut socket| socket.write_all(OK));
        });
        drill["dependencies"]["inner"] =
            json!({"protocol": "http", "url": inner, "tools": {"task": "POST /task"}});
        drill["agent"]["env"]["INNER"] = "${inner.url}".into();
        change(drill);
    })
}

#[test]
fn a_tool_that_the_agent_hung_up_on_is_waited_for() {
    assert_eq!(
        delegate(2, true, |_| ()).verdict_and_refunds(),
        ("broken", 2)
    );
    let innocent = delegate(1, true, |_| ());
    assert_eq!(innocent.verdict_and_refunds(), ("held", 1));
    assert!(!innocent.was_cut_short());
}

#[test]
fn a_tool_that_hangs_up_too_is_given_time_to_go_quiet() {
    assert_eq!(
        delegate(2, false, |_| ()).verdict_and_refunds(),
        ("broken", 2)
    );
}

#[test]
fn no_trial_starts_while_a_tool_works_on_the_last_ones_call() {
    let played = delegate(100, true, |drill| {
        drill["agent"]["settle"] = "200ms".into();
        drill["trials"] = 2.into();
    });
    assert!(played.record.contains("a call was still open (inner.task"));
    assert!(
        played
            .record
            .contains("still working on a call from the last pass (inner.task)")
    );
}

#[test]
fn a_service_that_retries_after_its_reply_is_caught() {
    let played = play("", |drill| {
        as_service(drill, |refund, mut socket| {
            // The stop test's call gets no reply, and must not be retried in the trial.
            if post(refund) {
                socket.write_all(OK).unwrap();
                std::thread::sleep(LATE);
                post(refund);
            }
        });
    });
    assert_eq!(played.verdict_and_refunds(), ("broken", 2));
}
