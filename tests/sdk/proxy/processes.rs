//! Faults on a real server process that the drill starts.

use serde_json::json;

use super::{drill, listening, script};

#[test]
fn a_killed_server_comes_back_as_a_new_process_and_a_frozen_one_as_the_same() {
    let server = [script("counting_server.py"), vec!["${port}".into()]].concat();
    for (inject, counts) in [("kill", [1, 1]), ("freeze", [1, 2])] {
        let fault = json!({"target": "counter", "inject": inject, "calls": 2, "for": "200ms"});
        let dependencies = json!({"counter": listening("counter", "http", "/", &server)});
        let client = script("counting_client.py");
        let (seen, calls) = drill(
            &client,
            json!("${counter.url}"),
            &[],
            dependencies,
            &[fault],
        );
        assert_eq!(seen, json!(counts), "{inject}");
        assert_eq!(
            calls[1]["got"],
            if inject == "kill" {
                "disconnected"
            } else {
                "same"
            }
        );
    }
}
