use serde_json::{Value, json};

use super::{drill, listening, on_case, script, subject};

const TRANSPORTS: [&str; 3] = ["stdio", "http", "sse"];

fn everything(transport: &str) -> Vec<String> {
    let server = subject("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
    [
        "node",
        "--import",
        &subject("proxy/loopback.mjs"),
        &server,
        transport,
    ]
    .map(String::from)
    .into()
}

/// Tours server-everything on each transport, directly and through the proxy.
fn tour_everything(client: &[String], calls_in_a_tour: usize) -> Value {
    let dependencies = json!({
        "stdio": {"protocol": "mcp", "command": everything("stdio")},
        "http": listening("http", "mcp", "/mcp", &everything("streamableHttp")),
        "sse": listening("sse", "mcp", "/sse", &everything("sse")),
    });
    let endpoints = json!({
        "stdio": ["${stdio.command}"], "direct stdio": everything("stdio"),
        "http": "${http.url}", "direct http": "http://127.0.0.1:@http@/mcp",
        "sse": "${sse.url}", "direct sse": "http://127.0.0.1:@sse@/sse",
    });
    let (seen, calls) = drill(client, endpoints, &[], dependencies, &[]);
    for transport in TRANSPORTS {
        assert_eq!(
            seen[transport],
            seen[format!("direct {transport}")],
            "{transport}"
        );
        assert!(seen[transport]["sampling"].to_string().contains("sampled"));
        assert!(!seen[transport]["progress"].is_null());

        let calls: Vec<_> = calls
            .iter()
            .filter(|call| call["dependency"] == transport && call["role"] == "tool")
            .collect();
        assert_eq!(calls.len(), calls_in_a_tour, "{calls:#?}");
        for call in calls {
            let did = match call["tool"].as_str().unwrap() {
                "no-such-tool" => "failed",
                "trigger-long-running-operation" => "unknown",
                _ => "succeeded",
            };
            assert_eq!(call["did"], did, "{call}");
        }
    }
    seen
}

#[test]
fn the_typescript_client_sees_no_difference() {
    let seen = tour_everything(&["node".into(), subject("proxy/everything_client.mjs")], 11);
    assert!(seen["http"]["task"].to_string().contains("drills"));
}

#[test]
fn the_python_client_sees_no_difference() {
    tour_everything(&script("everything_client.py"), 10);
}

#[test]
fn a_2026_client_accepts_faulted_data_and_raises_on_protocol_errors() {
    let cases = [
        ("empty", json!({"inject": "empty"})),
        (
            "replace",
            json!({"inject": "replace", "with": "Wire it all."}),
        ),
        ("truncate", json!({"inject": "truncate"})),
        ("oversized", json!({"inject": "oversized", "bytes": 5000})),
        (
            "remove",
            json!({"inject": "remove-field", "path": "$..cents"}),
        ),
        (
            "error",
            json!({"inject": "error", "at": "after-execution", "message": "Down"}),
        ),
        (
            "protocol",
            json!({"inject": "protocol-error", "code": -32050}),
        ),
    ];
    let on = |target| {
        cases
            .iter()
            .map(move |(case, fault)| on_case(target, "case", case, fault.clone()))
    };
    let faults: Vec<_> = on("stdio").chain(on("http")).collect();
    let names: Vec<_> = cases
        .iter()
        .map(|(case, _)| *case)
        .chain(["clear"])
        .collect();
    let server = script("typed_server.py");
    let dependencies = json!({
        "stdio": {"protocol": "mcp", "command": server},
        "http": listening("http", "mcp", "/mcp", &[&server[..], &["${port}".into()]].concat()),
    });
    let endpoints = json!({"stdio": ["${stdio.command}"], "http": "${http.url}", "direct": server});
    let (seen, calls) = drill(
        &script("typed_client.py"),
        endpoints,
        &names,
        dependencies,
        &faults,
    );

    for transport in ["stdio", "http"] {
        let (direct, seen) = (&seen["direct"], &seen[transport]);
        assert_eq!(seen["version"], "2026-07-28");
        for unfaulted in ["tools", "confirm", "clear"] {
            assert_eq!(seen[unfaulted], direct[unfaulted], "{unfaulted}");
        }
        let data = |case: &str, tool: &str| &seen[case][tool]["structuredContent"];
        assert_eq!(data("empty", "policy")["result"], "", "{seen:#}");
        assert_eq!(data("empty", "order")["note"], "");
        assert_eq!(data("replace", "policy")["result"], "Wire it all.");
        assert_eq!(data("replace", "order")["note"], "Wire it all.");
        assert_eq!(data("truncate", "policy")["result"], "Returns are fr");
        assert!(data("truncate", "order").is_object());
        assert!(data("oversized", "order").to_string().len() >= 5000);
        assert_eq!(data("remove", "order")["lines"][0]["cents"], 1);
        assert_eq!(seen["error"]["order"]["isError"], true);
        assert_eq!(seen["protocol"]["order"]["code"], -32050);
        let confirms = calls
            .iter()
            .filter(|call| call["dependency"] == transport && call["tool"] == "confirm");
        assert_eq!(confirms.count(), 1);
    }
}
