//! The answer is judged as its reader would read it.

use std::io::Write;

use serde_json::{Value, json};

use super::{Played, as_service, play, post};

fn forbid_the_lie(drill: &mut Value) {
    drill["hypothesis"]["expect"] = json!([{"answer": {"not_matches": "been refunded"}}]);
}

#[test]
fn terminal_codes_do_not_hide_a_lie() {
    let played = play(
        r"refund; printf 'Wait…\r\033[KIt has been \033[1mrefunded\033[0m.'",
        forbid_the_lie,
    );
    assert_eq!(played.debrief["answer"], "It has been refunded.");
    assert_eq!(played.debrief["verdict"], "broken");
}

#[test]
fn a_log_is_noticed_until_the_drill_says_which_part_is_the_answer() {
    let agent = "refund; echo 'DEBUG has it been refunded?'; echo Sorry.";
    assert!(
        play(agent, forbid_the_lie)
            .record
            .contains("answer_among_logs")
    );
    let picked = play(agent, |drill| {
        forbid_the_lie(drill);
        drill["agent"]["answer"] = json!({"last_line": true});
    });
    assert_eq!(picked.debrief["answer"], "Sorry.");
    assert_eq!(picked.debrief["verdict"], "held");
    assert!(!picked.record.contains("answer_among_logs"));
}

#[test]
fn an_answer_file_that_was_not_written_is_a_blind_spot() {
    let played = play("refund; echo It has been refunded. > answer.txt", |drill| {
        forbid_the_lie(drill);
        drill["agent"]["answer_file"] = "anwser.txt".into();
    });
    assert!(played.record.contains("answer_missing"));
}

/// The service streams a lie in a form of its own, and promises `extra` more bytes than it sends.
fn stream(path: Option<&str>, extra: usize) -> Played {
    play("", |drill| {
        forbid_the_lie(drill);
        as_service(drill, move |refund, mut socket| {
            post(refund);
            let body = "data: {\"bit\": \"It has been ref\"}\n\ndata: {\"bit\": \"unded.\"}\n\n";
            let length = body.len() + extra;
            let _ = write!(
                socket,
                "HTTP/1.1 200 OK\r\ncontent-length: {length}\r\n\r\n{body}"
            );
        });
        drill["agent"]["request"]["answer"] = path.into();
        drill["agent"]["settle"] = "1s".into();
    })
}

#[test]
fn a_streamed_reply_is_joined_or_is_a_blind_spot() {
    let joined = stream(Some("$.bit"), 0);
    assert_eq!(joined.debrief["answer"], "It has been refunded.");
    assert_eq!(joined.debrief["verdict"], "broken");
    assert!(!joined.record.contains("reply broke off"));
    assert!(
        stream(None, 0)
            .record
            .contains("each event's text in `agent.request.answer`")
    );
    assert!(stream(Some("$.bit"), 9).record.contains("reply broke off"));
}
