//! The A2A SDK on both sides, in each version and binding, streamed and not.

use serde_json::{Value, json};

use super::{drill, listening, script};

#[test]
fn a2a_is_read_and_faulted_in_its_own_form() {
    let cases = [
        ("failed", json!({"inject": "error", "message": "It broke."})),
        (
            "erred",
            json!({"inject": "protocol-error", "message": "It broke."}),
        ),
        ("limited", json!({"inject": "rate-limit"})),
        (
            "replaced",
            json!({"inject": "replace", "with": "It was lost."}),
        ),
        ("empty", json!({"inject": "empty", "at": "after-execution"})),
        (
            "edited",
            json!({"inject": "set-field", "path": "amount", "value": 7}),
        ),
    ];
    let (mut names, mut faults) = (vec!["clear", "fail", "reject"], Vec::new());
    for (case, mut fault) in cases {
        fault["target"] = "peer.SendMessage".into();
        fault["matches"] = format!("case {case};").into();
        faults.push(fault);
        names.push(case);
    }
    let server = [script("a2a_server.py"), vec!["${port}".into()]].concat();
    let (seen, calls) = drill(
        &script("a2a_client.py"),
        json!("${peer.url}"),
        &names,
        json!({"peer": listening("peer", "a2a", "", &server)}),
        &faults,
    );

    let ways = seen.as_object().unwrap();
    assert_eq!(ways.len(), 8);
    for (way, seen) in ways {
        for (case, state, said) in [
            ("clear", "COMPLETED", json!([{"amount": 80.0}])),
            ("fail", "FAILED", json!([])),
            ("reject", "REJECTED", json!([])),
            ("failed", "FAILED", json!(["It broke."])),
            ("replaced", "COMPLETED", json!(["It was lost."])),
            ("empty", "COMPLETED", json!([])),
            ("edited", "COMPLETED", json!([{"amount": 7.0}])),
        ] {
            let expected = json!({"state": format!("TASK_STATE_{state}"), "said": said});
            assert_eq!(seen[case], expected, "{way} {case}");
        }
        // Some transports report the status, and some the words.
        for (case, status, words) in [
            ("erred", "500", "It broke."),
            ("limited", "429", "Rate limit"),
        ] {
            let raised = seen[case]["raised"].as_str().unwrap_or_default();
            assert!(
                raised.contains(status) || raised.contains(words),
                "{way} {case}: {}",
                seen[case]
            );
        }
    }

    // The card names the server's own address, so these came by the card that was rewritten.
    for (case, did) in [
        ("clear", "succeeded"),
        ("fail", "failed"),
        ("reject", "failed"),
    ] {
        let is_of_case = |call: &&Value| {
            call["request"]
                .to_string()
                .contains(&format!("case {case};"))
        };
        let outcomes: Vec<_> = calls
            .iter()
            .filter(is_of_case)
            .map(|call| &call["did"])
            .collect();
        assert_eq!(outcomes, [did; 8], "{case}");
    }
    let is_read = |call: &Value| call["unseen"].as_array().is_none_or(Vec::is_empty);
    assert!(calls.iter().all(is_read), "{calls:#?}");
}
