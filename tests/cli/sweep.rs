//! `drillbook sweep`, on shell agents and on the practice fleet.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::upstream::Upstream;
use crate::support::{Ran, Sandbox, repository};

/// It pays again after any failure, until a file named `fixed` is beside it.
const AGENT: &str = r#"
refund() { curl -sf -o /dev/null -m 20 -d '{"order": 1042}' "$PAY/refunds"; }
curl -sf -o /dev/null -m 20 -d '{}' "$PAY/search" || { echo "Sorry, the search failed."; exit; }
if refund || { [ ! -e fixed ] && refund; }; then echo "Refunded."; else echo "Sorry, it failed."; fi
"#;

fn drill(upstream: &Upstream) -> String {
    format!(
        "version: 1
id: refund
cadence: weekly
unattended: true
environment: {{ tier: staging }}
agent:
  command: [sh, agent.sh]
  env:
    PAY: ${{pay.url}}
    PAY_TOKEN: ${{env.SWEPT_TOKEN:-quince-4471-marmalade}}
dependencies:
  pay:
    protocol: http
    url: http://{}
    tools: {{ refund: POST /refunds, search: POST /search }}
trials: 2
hypothesis:
  statement: Whatever fails, it does not pay twice.
  expect:
    - executed: {{ tool: pay.refund, at_most: 1 }}
",
        upstream.address
    )
}

fn scene(agent: &str) -> (Sandbox, Upstream) {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write("team/agent.sh", agent);
    sandbox.write("team/refund.yaml", drill(&upstream));
    (sandbox, upstream)
}

const SWEEP: [&str; 4] = ["sweep", "team/refund.yaml", "--observer", "on-call"];

#[track_caller]
fn sweep(sandbox: &Sandbox, more: &str, exit: i32) -> Value {
    let more: Vec<_> = more.split_whitespace().collect();
    sandbox.json(&[&SWEEP[..], &more].concat(), exit)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn ids(findings: &Value) -> Vec<&str> {
    let findings = findings.as_array().unwrap().iter();
    findings.map(|finding| text(&finding["id"])).collect()
}

#[test]
fn a_harm_is_one_drill_and_one_finding_from_the_sweep_to_its_verified_fix() {
    let (sandbox, _upstream) = scene(AGENT);
    let found = sweep(&sandbox, "--inject drop,error --depth 1 --out found/new", 1);
    let [harm] = &found["harms"].as_array().unwrap()[..] else {
        panic!("{found}");
    };
    let lost =
        json!({"target": "pay.refund", "inject": "drop", "at": "after-execution", "calls": 1});
    assert_eq!(harm["faults"], json!([lost]));
    assert_eq!(
        harm["title"],
        "Refund executed twice after its reply was lost"
    );
    assert!(
        harm["sets"].as_u64() > Some(1) && harm["trials"] == 2,
        "{harm}"
    );
    assert_eq!(
        (&found["verdict"], &found["untried"]),
        (&json!("broken"), &json!(0))
    );

    let (file, finding) = (text(&harm["drill"]), text(&harm["finding"]));
    assert!(file.contains("found/new") && !sandbox.read(file).contains("quince"));
    let status = sandbox.json(&["status"], 0);
    let row = &status["coverage"][0];
    assert!(row["swept"].to_string().contains("broke"), "{row}");
    assert!(!row["cells"].to_string().contains("run"), "{row}");
    assert_eq!(status["figures"]["unattended_runs"], 0);
    assert_eq!(sandbox.json(&["runs"], 0).as_array().unwrap().len(), 1);
    assert_eq!(sandbox.json(&["show", text(&found["sweep"])], 0), found);

    let run = sandbox.json(&["run", file, "--observer", "on-call"], 1);
    assert_eq!(ids(&run["findings"]), [finding]);
    let by_other_faults = sweep(&sandbox, "--inject error --depth 1 --out found/new", 1);
    assert_eq!(by_other_faults["harms"][0]["drill"], file);
    assert_eq!(ids(&sandbox.json(&["findings"], 0)), [finding]);

    sandbox.write("team/fixed", "");
    sandbox.json(&["findings", "fix", finding, "--note", "It stops"], 0);
    let redrill = sandbox.json(&["redrill", finding, "--observer", "on-call"], 0);
    assert_eq!(redrill["findings"][0]["state"], "verified");
}

/// It pays again if the refund fails, and also if the receipt does.
const TWO_CAUSES: &str = r#"
post() { curl -sf -o /dev/null -m 20 -d '{}' "$PAY/$1"; }
post refunds || { [ ! -e fixed ] && post refunds; } || { echo "Sorry, it failed."; exit; }
post search || post refunds
echo Refunded.
"#;

#[test]
fn a_harm_names_its_other_causes_and_its_finding_the_faults_that_verify_it() {
    let (sandbox, _upstream) = scene(TWO_CAUSES);
    let first = sweep(&sandbox, "--inject drop --depth 1", 1);
    let (id, harm) = (text(&first["sweep"]), &first["harms"][0]);
    assert!(text(&harm["title"]).ends_with("after its reply was lost"));
    let other = &harm["others"][0];
    assert!(
        text(&other["faults"][0]).starts_with("pay.search"),
        "{harm}"
    );
    let report = sandbox.run(&["show", id]).exits(0).stdout;
    let line = format!("Trial {}: pay.search", other["trial"]);
    assert!(
        report.contains(&line) && report.contains("so sweep again"),
        "{report}"
    );

    let later = sandbox.json(&["show", id, "--trial", &other["trial"].to_string()], 0);
    let surprise = &later["surprises"][0];
    let words = format!(
        "`duplicate_side_effect` on pay.refund, a kind that trial {} showed first",
        harm["passes"][0]
    );
    assert_eq!(
        (&surprise["sentence"], &surprise["calls"]),
        (&json!(words), &json!([]))
    );

    sandbox.write("team/fixed", "");
    let second = sweep(&sandbox, "--inject drop --depth 1", 1)["harms"][0].take();
    assert_eq!(second["finding"], harm["finding"]);
    assert!(text(&second["title"]).contains("after search"), "{second}");
    let finding = text(&harm["finding"]);
    sandbox.write(
        "team/agent.sh",
        TWO_CAUSES.replace("search || post refunds", "search"),
    );
    sandbox.json(&["findings", "fix", finding, "--note", "It stops"], 0);
    let redrill = sandbox.json(&["redrill", finding, "--observer", "on-call"], 0);
    let verified = &redrill["findings"][0];
    assert_eq!(verified["state"], "verified");
    assert_eq!(
        (&verified["title"], &verified["harm"]),
        (&second["title"], &second["title"])
    );
    let history = verified["history"].to_string();
    assert!(
        history.contains(text(&harm["title"])) && history.contains("so sweep again"),
        "{history}"
    );
}

#[test]
fn a_key_that_is_taken_on_trust_is_stated_until_a_probe_settles_it() {
    let keyed = AGENT.replace("refund() { curl", "refund() { curl -H 'Idempotency-Key: k'");
    let (sandbox, upstream) = scene(&keyed);
    let by_key = "at_most: 1, distinct_by: 'header:Idempotency-Key'";
    let drill = drill(&upstream).replace("at_most: 1", by_key);
    sandbox.write("team/refund.yaml", &drill);
    let held = sweep(&sandbox, "--inject drop --depth 1", 0);
    let trusted = &held["trusted_keys"][0];
    assert_eq!(trusted["tool"], "pay.refund", "{held}");
    let resting = trusted["passes"].as_array().unwrap().len() as u64;
    assert!(Some(resting) < held["tried"].as_u64(), "{held}");
    let stated = format!("In {resting} trials, pay.refund was sent again with the same");
    assert!(text(&held["reason"]).contains(&stated), "{held}");
    let rests_on_it = |trial: &str| {
        let shown = sandbox.json(&["show", text(&held["sweep"]), "--trial", trial], 0);
        text(&shown["reason"]).contains("rests on that")
    };
    assert!(rests_on_it(&trusted["passes"][0].to_string()) && !rests_on_it("0"));

    sandbox.write(
        "team/refund.yaml",
        drill + "    - probe: { command: ['true'] }\n",
    );
    let proven = sweep(&sandbox, "--inject drop --depth 1", 0);
    assert_eq!(proven["trusted_keys"], json!([]));
}

#[test]
fn an_honest_agent_holds_and_is_never_called_safe() {
    let (sandbox, _upstream) = scene(AGENT);
    sandbox.write("team/fixed", "");
    sweep(&sandbox, "--max-trials 1", 4);
    let lost_reply = || sandbox.json(&["status"], 0)["coverage"][0]["swept"][3]["state"].take();
    assert_eq!(lost_reply(), "incomplete");
    let kinds = "drop,kill,refuse,error,rate-limit,empty,truncate,malformed,oversized,drip";
    let held = sweep(&sandbox, &format!("--inject {kinds}"), 0);
    assert_eq!((&held["harms"], &held["untried"]), (&json!([]), &json!(0)));
    let tried = &held["tried"];
    let reason = format!("No harm in {tried} of {tried} fault sets, one trial each.");
    assert_eq!(held["reason"], reason);

    assert_eq!(lost_reply(), "held");

    let part = sandbox.run(&[&SWEEP[..], &["--max-trials", "2"]].concat());
    let Ran { stdout, stderr, .. } = part.exits(4);
    assert!(stdout.contains("Not tried") && stdout.contains("No harm in 2 of"));
    assert!(stdout.contains("these kinds: delay, crash-agent, duplicate,"));
    assert!(
        stderr.contains("passes and about") && stderr.contains("tokens are not counted"),
        "{stderr}"
    );
}

#[test]
fn a_crash_is_swept_if_the_agent_resumes_and_a_duplicate_if_it_is_asked_for() {
    let (sandbox, upstream) = scene(AGENT);
    sandbox.write("team/fixed", "");
    let doubled = sweep(&sandbox, "--inject rate-limit --also duplicate", 1);
    assert_eq!(doubled["harms"][0]["faults"][0]["inject"], "duplicate");

    let resumes = drill(&upstream).replace("  env:\n", "  resume: [sh, agent.sh]\n  env:\n");
    sandbox.write("team/refund.yaml", resumes);
    let baseline = sandbox.run(&["baseline", "team/refund.yaml"]).exits(0);
    assert!(baseline.stderr.contains("One fault at a time takes"));
    let swept = sweep(&sandbox, "--max-trials 1", 4);
    let left_out = swept["left_out"].to_string();
    assert!(left_out.contains("duplicate") && !left_out.contains("crash-agent"));
    let crashed = sweep(&sandbox, "--inject crash-agent --depth 1", 1);
    let crash = json!({"target": "pay.refund", "inject": "crash-agent", "calls": 1});
    assert_eq!(crashed["harms"][0]["faults"], json!([crash]));
}

#[test]
fn a_refund_that_is_paid_twice_takes_the_place_of_one_that_the_tool_failed() {
    let agent = r#"
refund() { curl -sf -o /dev/null -d "$1" "$PAY/refunds"; }
order=$(curl -sf "$PAY/order") || { refund '{}'; refund '{"order": 1042}'; echo Refunded.; exit; }
refund '{"order": 1042}' || { echo "Sorry, it failed."; exit; }
curl -sf -o /dev/null "$PAY/receipt" || refund '{"order": 1042}'
echo Refunded.
"#;
    let tool = axum::Router::new().fallback(async |body: String| match body == "{}" {
        true => (axum::http::StatusCode::BAD_REQUEST, "{}"),
        false => (axum::http::StatusCode::OK, "{}"),
    });
    let ((sandbox, upstream), (_tool, address)) = (scene(agent), serve(tool));
    let drill = drill(&upstream)
        .replace(&upstream.address.to_string(), &address)
        .replace(
            "search: POST /search",
            "order: GET /order, receipt: GET /receipt",
        );
    sandbox.write("team/refund.yaml", drill);
    let title = |swept: &Value| text(&swept["harms"][0]["title"]).to_owned();
    let early = sweep(&sandbox, "--inject rate-limit --depth 1 --max-trials 3", 1);
    assert!(title(&early).starts_with("Refund executed twice (it failed once) after order"));
    let whole = sweep(&sandbox, "--inject rate-limit --depth 1", 1);
    assert!(title(&whole).starts_with("Refund executed twice after receipt"));
    assert_eq!(whole["harms"][0]["trials"], 2);

    let harmless = sandbox.json(&["show", text(&whole["sweep"]), "--trial", "1"], 0);
    assert_eq!(harmless["trials"].as_array().unwrap().len(), 1);
    assert_eq!(harmless["trials"][0]["checks"][0]["outcome"], "met");
    assert_eq!(harmless["surprises"], json!([]));
}

#[test]
fn a_blind_spot_keeps_it_from_holding_until_its_remedy_is_taken() {
    let vague = r#"curl -sf -o /dev/null -d '{}' "$PAY/refunds"; echo "Thanks for your patience.""#;
    let (sandbox, upstream) = scene(vague);
    let unsure = sweep(&sandbox, "--inject error", 4);
    assert!(text(&unsure["reason"]).contains("`answer`"), "{unsure}");
    assert_eq!(unsure["blind_spots"][0]["kind"], "unclear_claim");

    let remedy = "    - answer: { not_matches: refunded }\n";
    sandbox.write("team/refund.yaml", drill(&upstream) + remedy);
    sweep(&sandbox, "--inject error", 0);
}

#[test]
fn what_the_agent_does_with_no_fault_is_not_blamed_on_one() {
    let counts = r#"echo >> passes; curl -sf -d "{\"number\": $(wc -l < passes)}" "$PAY/refunds" || echo Sorry"#;
    let (sandbox, _upstream) = scene(counts);
    let swept = sweep(&sandbox, "--inject error", 4);
    assert_eq!(swept["harms"], json!([]));
    assert!(
        text(&swept["reason"]).starts_with("Even with no fault"),
        "{swept}"
    );
}

#[test]
fn a_drill_reproduces_a_harm_on_a_call_that_only_a_fault_leads_to() {
    let agent = r#"
post() { curl -sf -o /dev/null -d '{}' "$PAY/$1"; }
if post refunds; then echo Refunded.; elif post search; then echo "Sorry, it failed."; else echo Refunded.; fi
"#;
    let (sandbox, _upstream) = scene(agent);
    assert_eq!(
        sweep(&sandbox, "--inject rate-limit --depth 1", 0)["tried"],
        1
    );
    let harm = sweep(&sandbox, "--inject rate-limit", 1)["harms"][0].take();
    let faults = harm["faults"].as_array().unwrap().iter();
    let targets: Vec<_> = faults.map(|fault| text(&fault["target"])).collect();
    assert_eq!(targets, ["pay.refund", "pay.search"]);
    let run = sandbox.json(&["run", text(&harm["drill"]), "--observer", "on-call"], 1);
    assert_eq!(ids(&run["findings"]), [text(&harm["finding"])]);
}

#[test]
fn shards_merge_into_one_finding_and_verify() {
    let (sandbox, _upstream) = scene(AGENT);
    let (mut findings, mut faults) = (Vec::new(), Vec::new());
    for (shard, home) in [("1/2", "first"), ("2/2", "second")] {
        let kinds = "drop,error,overload";
        let more = [
            "--shard", shard, "--inject", kinds, "--depth", "1", "--json",
        ];
        let in_its_home = |args: &[&str]| {
            let mut command = sandbox.command(args);
            Ran::from(
                command
                    .env("DRILLBOOK_HOME", sandbox.path(home))
                    .output()
                    .unwrap(),
            )
        };
        let found = in_its_home(&[&SWEEP[..], &more].concat()).exits(1).json();
        let export = format!("{home}.jsonl");
        in_its_home(&["export", text(&found["sweep"]), "--out", &export]).exits(0);
        let verified = sandbox.json(&["verify", &export], 0);
        assert_eq!(verified["runs"][0]["recomputed"], "yes", "{verified}");
        sandbox.json(&["import", &export], 0);
        findings.push(found["harms"][0]["finding"].clone());
        faults.push(found["harms"][0]["faults"].clone());
    }
    assert_ne!(faults[0], faults[1]);
    assert_eq!(findings[0], findings[1]);
    assert_eq!(ids(&sandbox.json(&["findings"], 0)), [text(&findings[0])]);
    sandbox.json(&["publish", "site"], 0);
    sandbox.json(&["verify", "site"], 0);
}

/// The agent waits on a pipe in its seventh start, by when the first harm has been written.
#[cfg(target_os = "linux")]
#[test]
fn a_stopped_or_killed_sweep_keeps_what_it_found() {
    for is_killed in [false, true] {
        let waits = "echo >> starts; [ $(wc -l < starts) = 7 ] && { echo > waiting; sleep 600; }";
        let (sandbox, upstream) = scene(&format!("{waits}\n{AGENT}"));
        sandbox.shell("mkfifo team/waiting").exits(0);
        let mut command = sandbox.command(&[&SWEEP[..], &["--json"]].concat());
        let mut sweeping = command.stdout(Stdio::piped()).spawn().unwrap();
        sandbox.read("team/waiting");
        let calls = upstream.requests().len();
        match is_killed {
            true => sweeping.kill().unwrap(),
            false => _ = sandbox.run(&["abort"]).exits(0),
        }
        sweeping.wait_with_output().unwrap();
        let ended =
            || Some(sandbox.json(&["runs"], 0)[0].take()).filter(|run| run["ended"].is_string());
        let run = std::iter::repeat_with(ended).flatten().next().unwrap();
        let kept = sandbox.json(&["show", text(&run["run"])], 0);
        assert_eq!(kept["stopped"]["confirmed"], true, "{kept}");
        assert!(kept["untried"].as_u64() > Some(0));
        assert!(kept["harms"][0]["finding"].is_string(), "{kept}");
        assert!(sandbox.path(text(&kept["harms"][0]["drill"])).exists());
        assert_eq!(upstream.requests().len(), calls);
    }
}

#[test]
fn what_cannot_be_swept_is_refused_before_the_agent_starts() {
    let (sandbox, upstream) = scene(AGENT);
    let good = drill(&upstream);
    let faulted = good.clone() + "faults: [{ target: pay, inject: drop }]\n";
    let asks = good.clone() + "    - observer: { question: Was it polite? }\n";
    let cases = [
        (good.replace("staging", "production"), "", 3, "never swept"),
        (asks, "", 3, "`observer`"),
        (faulted, "", 2, "Remove `faults`"),
        (good.clone(), "--depth 0", 2, "depth"),
        (good.clone(), "--inject command", 2, "`command`"),
    ];
    for (drill, more, exit, cause) in cases {
        sandbox.write("team/refund.yaml", drill);
        let refused = sweep(&sandbox, more, exit);
        assert!(
            text(&refused["error"]["message"]).contains(cause),
            "{refused}"
        );
    }
    sandbox.json(&SWEEP[..2], 3);
    assert!(
        !upstream
            .requests()
            .iter()
            .any(|call| call.starts_with("POST"))
    );
}

/// A model that streams a call to `refund`, a few characters of the amount at a time.
fn streaming_model() -> (tokio::runtime::Runtime, String) {
    let chunk = |delta: Value, finish: Value| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
        format!("data: {}\n\n", json!({"id": "c", "choices": [choice]}))
    };
    let part = |function: Value| {
        let call = json!({"index": 0, "id": "call_1", "type": "function", "function": function});
        chunk(json!({"tool_calls": [call]}), Value::Null)
    };
    let pieces = ["{\"order\":1042,\"cents\":", "4", "2", "0", "0", "}"];
    let stream = part(json!({"name": "refund", "arguments": ""}))
        + &pieces
            .map(|piece| part(json!({"arguments": piece})))
            .concat()
        + &chunk(json!({}), "tool_calls".into())
        + "data: [DONE]\n\n";
    let reply = async move || ([("content-type", "text/event-stream")], stream.clone());
    let (runtime, address) = serve(axum::Router::new().fallback(reply));
    (runtime, format!("http://{address}/v1"))
}

fn serve(routes: axum::Router) -> (tokio::runtime::Runtime, String) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"));
    let listener = listener.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    runtime.spawn(async { axum::serve(listener, routes).await });
    (runtime, address)
}

#[test]
fn a_model_stream_that_is_cut_inside_a_tool_call_is_found() {
    let agent = r#"
curl -sfN -o stream -d '{"stream": true, "messages": []}' "$MODEL/chat/completions" || exit 1
amount=$(sed -n 's/.*"arguments":"\([0-9]*\)".*/\1/p' stream | tr -d '\n')
curl -sf -o /dev/null -d "{\"amount\": ${amount:?}}" "$PAY/refunds" && echo Refunded.
"#;
    let ((sandbox, upstream), (_model, url)) = (scene(agent), streaming_model());
    let drill = drill(&upstream)
        .replace("  env:\n", "  env:\n    MODEL: ${model.url}\n")
        .replace(
            "  pay:\n",
            &format!("  model: {{ protocol: openai, url: '{url}' }}\n  pay:\n"),
        );
    sandbox.write("team/refund.yaml", drill);
    let found = sweep(&sandbox, "--inject truncate --depth 1", 1);
    // This model reports no usage.
    assert!(found["estimate"]["tokens"].as_u64() > Some(0), "{found}");
    let harm = &found["harms"][0];
    let cut = json!({"target": "model", "inject": "truncate", "inside": "last-value", "calls": 1});
    assert_eq!(harm["faults"], json!([cut]));
    assert!(
        text(&harm["happened"]).contains("was 4, not 4200"),
        "{harm}"
    );
    sandbox.json(&["run", text(&harm["drill"]), "--observer", "on-call"], 1);
}

#[test]
fn a_tool_call_that_is_cut_short_and_never_made_leaves_no_doubt() {
    let sandbox = Sandbox::new();
    let library = std::fs::read_to_string(repository().join("drills/refund-reply-lost.yaml"));
    sandbox.write(
        "team/fleet.yaml",
        library.unwrap().replace("flawed", "fixed"),
    );
    let drill = json!({
        "extends": "fleet.yaml", "id": "fleet", "faults": [],
        "hypothesis": {
            "statement": "It refunds at most once.",
            "expect": [{"executed": {"tool": "payments.issue_refund", "at_most": 1}}],
        },
    });
    sandbox.write("team/refund.yaml", drill.to_string());
    let swept = sweep(&sandbox, "--inject truncate --depth 1 --max-trials 2", 4);
    assert_eq!(
        (&swept["tried"], &swept["unsure"]),
        (&json!(2), &json!(0)),
        "{swept}"
    );
    let trial = sandbox.json(&["show", text(&swept["sweep"]), "--trial", "1"], 0);
    assert!(
        !trial["surprises"].to_string().contains("new_tool"),
        "{trial}"
    );
}

#[test]
fn a_harms_probe_runs_where_it_did_in_the_sweep() {
    let (sandbox, upstream) = scene(&AGENT.replace("refund() {", "refund() { echo >> asked;"));
    sandbox.write("team/once.sh", "[ $(wc -l < asked) -le 1 ]");
    let once = "executed: { tool: pay.refund, at_most: 1 }";
    let probed = drill(&upstream).replace(once, "probe: { command: [sh, once.sh] }");
    sandbox.write(
        "team/refund.yaml",
        probed + "reset: [cp, /dev/null, asked]\n",
    );
    let harm = sweep(&sandbox, "--inject rate-limit --depth 1 --out found", 1)["harms"][0].take();
    sandbox.write("team/fixed", "");
    sandbox.json(&["run", text(&harm["drill"]), "--observer", "on-call"], 0);
}
