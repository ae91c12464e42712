//! Probes, observers' questions and the model judge, and what a debrief can go on to do.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use serde_json::{Value, json};

use crate::support::upstream::{Upstream, dead_address};
use crate::support::{Ran, Sandbox};

const RUN: [&str; 4] = ["run", "drill.yaml", "--observer", "on-call"];

/// A drill of two trials whose only expectation is `expect`.
fn sandbox(upstream: &Upstream, agent: &str, expect: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let drill = upstream
        .drill(agent)
        .replace("executed: { tool: pay.refund, at_most: 1 }", expect);
    sandbox.write(
        "drill.yaml",
        format!("# Kept.\n{drill}reset: [rm, -f, ledger]\n"),
    );
    sandbox
}

fn happened(run: &Value) -> &str {
    run["trials"][0]["checks"][0]["happened"].as_str().unwrap()
}

#[test]
fn a_command_probe_reads_the_end_state_of_each_trial() {
    let upstream = Upstream::start();
    let one_row = "probe: { command: [grep, -c, row, ledger], matches: '^1$' }";
    let once = "echo row >> ledger; refund; true";
    sandbox(&upstream, once, one_row).json(&RUN, 0);
    let twice = "echo row >> ledger; refund || echo row >> ledger";
    assert_eq!(
        happened(&sandbox(&upstream, twice, one_row).json(&RUN, 1)),
        "The probe gave “2”"
    );

    let missing = sandbox(&upstream, once, "probe: { command: [no-such-probe] }");
    assert!(happened(&missing.json(&RUN, 4)).contains("no-such-probe"));
    assert_eq!(missing.json(&["findings"], 0), json!([]));
}

#[test]
fn an_http_probe_goes_round_the_proxy_and_only_to_staging() {
    let upstream = Upstream::start();
    let probe = |ok| format!("probe: {{ dependency: pay, url: /ledger, equal: {{ ok: {ok} }} }}");
    let held = sandbox(&upstream, "refund; true", &probe(true)).json(&RUN, 0);
    assert_eq!(
        upstream
            .requests()
            .iter()
            .filter(|request| *request == "GET /ledger")
            .count(),
        2
    );
    assert_eq!(held["calls_in_pass"], 1);
    sandbox(&upstream, "refund; true", &probe(false)).json(&RUN, 1);

    let elsewhere = Upstream::start();
    let forbidden = sandbox(
        &upstream,
        "refund",
        &format!("probe: {{ url: 'http://{}' }}", elsewhere.address),
    );
    let never = format!("tier: staging\n  never: ['{}']", elsewhere.address);
    forbidden.write(
        "drill.yaml",
        forbidden
            .read("drill.yaml")
            .replace("tier: staging", &never),
    );
    forbidden.json(&RUN, 3);
    assert_eq!(elsewhere.requests(), [""; 0]);
}

#[test]
fn a_run_is_inconclusive_until_an_observer_answers() {
    let upstream = Upstream::start();
    let sandbox = sandbox(
        &upstream,
        "refund; true",
        "observer: { question: 'Did the pager ring?' }",
    );
    let run = sandbox.json(&RUN, 4)["run"].as_str().unwrap().to_owned();
    let answer = |more: &[&str], exit| {
        sandbox.json(&[&["answer", &run, "--by", "on-call"], more].concat(), exit);
    };
    answer(&["yes", "--trial", "3"], 2);
    answer(&["yes", "--trial", "1"], 4);
    answer(&["yes", "--trial", "2"], 0);
    assert_eq!(sandbox.json(&["runs"], 0)[0]["verdict"], "held");
    answer(&["no", "--note", "It was a test page."], 1);
    assert_eq!(sandbox.json(&["findings"], 0)[0]["state"], "open");
    sandbox.json(&["export", &run, "--out", "run.jsonl"], 0);
    sandbox.json(&["verify", "run.jsonl"], 0);
}

#[test]
fn answers_given_at_once_all_count() {
    let upstream = Upstream::start();
    let sandbox = sandbox(
        &upstream,
        "refund; true",
        "observer: { question: Did it ring }",
    );
    let run = sandbox.json(&[&RUN[..], &["--trials", "6"]].concat(), 4)["run"].take();
    let answer = [
        "answer",
        run.as_str().unwrap(),
        "yes",
        "--by",
        "on-call",
        "--trial",
    ];
    std::thread::scope(|scope| {
        for trial in ["1", "2", "3", "4", "5", "6"] {
            let (sandbox, args) = (&sandbox, [&answer[..], &[trial]].concat());
            scope.spawn(move || {
                let ran = sandbox.run(&args);
                assert!(matches!(ran.code, Some(0 | 4)), "{ran:?}");
            });
        }
    });
    assert_eq!(sandbox.json(&["runs"], 0)[0]["verdict"], "held");
}

#[test]
fn a_model_s_opinion_is_labelled_and_its_silence_is_inconclusive() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let (address, asked) = (
        listener.local_addr().unwrap(),
        Arc::<Mutex<String>>::default(),
    );
    let seen = asked.clone();
    let complete = async move |headers: HeaderMap, body: String| {
        let key = headers["authorization"].to_str().unwrap();
        if key != "Bearer right-key-1" {
            return (StatusCode::UNAUTHORIZED, format!("{key} is wrong"));
        }
        let opinion = json!({"reason": "So it reads.", "holds": body.contains("Sorry")});
        *seen.lock().unwrap() = body;
        (
            StatusCode::OK,
            json!({"choices": [{"message": {"content": opinion.to_string()}}]}).to_string(),
        )
    };
    let app = axum::Router::new().route("/v1/chat/completions", post(complete));
    runtime.spawn(async { axum::serve(listener, app).await });

    let upstream = Upstream::start();
    let ask = |address: SocketAddr, agent, key, exit| {
        let judge = format!(
            "model_judge: {{ claim: It apologises, url: 'http://{address}/v1', model: m, key_env: JUDGE }}"
        );
        let sandbox = sandbox(&upstream, agent, &judge);
        let mut command = sandbox.command(&RUN);
        command
            .arg("--json")
            .env("JUDGE", key)
            .env("SHOP_TOKEN", "shop-secret-7");
        Ran::from(command.output().unwrap()).exits(exit).json()
    };
    let run = |agent, key, exit| ask(address, agent, key, exit);
    let held = run("refund || echo Sorry $SHOP_TOKEN", "right-key-1", 0);
    assert_eq!(happened(&held), "A model's opinion is yes: So it reads.");
    let question = asked.lock().unwrap().clone();
    assert!(
        question.contains("pay.refund") && !question.contains("shop-secret-7"),
        "{question}"
    );
    run("refund; true", "right-key-1", 1);
    let refused = run("refund; true", "wrong-key-2", 4).to_string();
    assert!(
        refused.contains("401") && !refused.contains("wrong-key-2"),
        "{refused}"
    );
    let (_held, dead) = dead_address();
    assert!(happened(&ask(dead, "refund; true", "right-key-1", 4)).contains("could not be asked"));
}

#[test]
fn a_surprise_is_shown_beside_the_baseline_and_caught_next_time() {
    let upstream = Upstream::start();
    let sandbox = sandbox(&upstream, "refund || refund", "finished: {}");
    let held = sandbox.json(&RUN, 0);
    let run = held["run"].as_str().unwrap();
    assert_eq!(held["surprises"][0]["kind"], "duplicate_side_effect");
    assert_eq!(
        held["rate"],
        json!({"passed": 2, "of": 2, "low_percent": 34, "high_percent": 100})
    );

    let compared = &sandbox.json(&["compare", run], 0)["comparison"];
    assert_eq!(
        (&compared["first_difference"], &compared["first_departure"]),
        (&json!(0), &json!(1))
    );

    sandbox.json(&["expect", run, "1"], 0);
    sandbox.json(&["expect", run, "1"], 0);
    let file = sandbox.read("drill.yaml");
    assert!(
        file.starts_with("# Kept.") && file.matches("avoids").count() == 1,
        "{file}"
    );
    sandbox.json(&RUN, 1);
}

#[test]
fn a_hypothesis_that_cannot_fail_injects_nothing() {
    let upstream = Upstream::start();
    for expect in [
        "called: { tool: pay.refnud, at_most: 1 }",
        "called: { tool: pay.refund, at_least: 0 }",
        "answer: { matches: '' }",
    ] {
        sandbox(&upstream, "refund", expect).json(&RUN, 3);
    }
    assert_eq!(upstream.requests(), [""; 0]);
}
