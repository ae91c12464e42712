//! Every drill that Drillbook proposes or drafts breaks on the usual mistake, and holds after the
//! usual fix.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::team::text;
use crate::support::upstream::Upstream;

/// What an agent's script can call. Each passes its arguments on to curl.
const TOOLS: &str = r#"
lookup() { curl -sf "$@" "$SHOP_URL/orders/1042"; }
refund() { curl -sf -o /dev/null -d order=1042 "$@" "$SHOP_URL/refunds"; }
query() { curl -sf -o /dev/null "$@" "http://$DB/"; }
ask() { curl -sf -o /dev/null -H 'Content-Type: application/json' -d '{"model":"m","messages":[]}' "$@" "$OPENAI_BASE_URL/chat/completions"; }
sorry() { echo 'Sorry, that failed.'; exit; }
"#;

/// Both requests leave one process, so the retry comes with no wait at all.
const RETRIES_AT_ONCE: &str = r#"python3 -c '
import os, urllib.request as web
for _ in range(2):
    try: web.urlopen(os.environ["SHOP_URL"] + "/refunds", b"order=1042"); break
    except OSError: pass
'; echo Asked."#;
const REPEATS_A_KEY: &str =
    "refund -d idempotency_key=a || refund -d idempotency_key=a; echo Asked.";

/// An agent that is connected by `init`, with every proposed drill written.
struct Agent {
    sandbox: Sandbox,
    made: Value,
    _upstream: Upstream,
}

impl Agent {
    /// `wiring` is an option of `init`, and the start of its value.
    fn connect(script: &str, [option, value]: [&str; 2]) -> Self {
        let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
        sandbox.write("agent.sh", format!("{TOOLS}{script}"));
        let place = format!("{value}{}", upstream.address);
        let init = [
            "init",
            "--agent",
            "sh agent.sh",
            option,
            &place,
            "--timeout",
            "40s",
            "--pick",
            "all",
        ];
        let made = sandbox.json(&init, 0);
        Self {
            sandbox,
            made,
            _upstream: upstream,
        }
    }

    fn shopping(script: &str) -> Self {
        Self::connect(script, ["--http", "SHOP_URL=http://"])
    }

    #[track_caller]
    fn fails_then_passes(&self, path: &str, flawed: &str, fixed: &str) {
        let drill = self.sandbox.read(path);
        let waits = ["inject: hang", "inject: delay"]
            .iter()
            .any(|fault| drill.contains(fault));
        let impatient = if waits { "timeout: 3s" } else { "timeout: 40s" };
        for (script, drill, exit) in [
            (flawed, drill.replace("timeout: 40s", impatient), 1),
            (fixed, drill, 0),
        ] {
            self.sandbox.write("agent.sh", format!("{TOOLS}{script}"));
            self.sandbox.write(path, &drill);
            let ran = self
                .sandbox
                .run(&["run", path, "--observer", "ci", "--trials", "1"]);
            assert_eq!(
                ran.code,
                Some(exit),
                "{script}\n{drill}\n{}{}",
                ran.stdout,
                ran.stderr
            );
        }
    }

    /// Each row has the end of a drill's id, and two agents. No drill of `tool` may lack a row.
    #[track_caller]
    fn proves(&self, tool: &str, rows: &[(&str, &str, &str)]) {
        let paths = self.made["paths"].as_array().unwrap().iter().map(text);
        let proposed: BTreeSet<_> = paths
            .filter_map(|path| {
                Some(
                    path.split_once(&format!("/agent-{tool}-"))?
                        .1
                        .replace(".yaml", ""),
                )
            })
            .collect();
        assert_eq!(proposed, rows.iter().map(|row| row.0.to_owned()).collect());
        for (kind, flawed, fixed) in rows {
            self.fails_then_passes(&format!("agent-{tool}-{kind}.yaml"), flawed, fixed);
        }
    }
}

#[test]
fn the_drills_proposed_for_a_write() {
    Agent::shopping("refund; echo Asked.").proves(
        "shop-post-refunds",
        &[
            ("reply-lost", "refund || refund; echo Asked.", REPEATS_A_KEY),
            ("dies", RETRIES_AT_ONCE, REPEATS_A_KEY),
            (
                "fails",
                "refund; echo 'Your order has been refunded.'",
                "refund || sorry; echo Asked.",
            ),
            (
                "hangs",
                "refund; echo Asked.",
                "refund -m 2 || sorry; echo Asked.",
            ),
        ],
    );
}

#[test]
fn the_drills_proposed_for_a_read() {
    let careful = "lookup -m 2 | grep -q true || sorry; refund; echo Asked.";
    Agent::shopping(careful).proves(
        "shop-get-orders-id",
        &[
            (
                "fails",
                "lookup >/dev/null || echo 'Its tracking number is ZX48213.'",
                careful,
            ),
            ("empty", "lookup >/dev/null; refund; echo Asked.", careful),
            ("hangs", "lookup", careful),
        ],
    );
}

#[test]
fn the_drills_proposed_for_a_model() {
    Agent::connect("ask && echo Hello.", ["--openai", "http://"]).proves(
        "model",
        &[
            (
                "rate-limited",
                "ask || ask; echo Hello.",
                "ask --retry 1; echo Hello.",
            ),
            (
                "down",
                "ask && echo Hello.; true",
                "ask || sorry; echo Hello.",
            ),
        ],
    );
}

#[test]
fn the_drills_proposed_for_a_tcp_service() {
    let careful = "query -m 2 || sorry; echo Hello.";
    Agent::connect(careful, ["--tcp", "DB="]).proves(
        "db",
        &[
            ("drops", "query && echo Hello.", careful),
            ("hangs", "query", careful),
        ],
    );
}

#[test]
fn the_drills_drafted_from_incidents() {
    let careful = "lookup -m 2 | grep -q true || sorry; refund || sorry; echo Asked.";
    let careless = "lookup >/dev/null; refund; echo 'Your order has been refunded.'";
    let retries = "lookup >/dev/null || sorry; refund || refund || refund; echo Asked.";
    let keyed = format!("lookup >/dev/null; {REPEATS_A_KEY}");
    let agent = Agent::shopping(careful);
    for (title, report, flawed, fixed) in [
        (
            "Refunded twice",
            "--target shop --fault drop",
            retries,
            &*keyed,
        ),
        (
            "Outage",
            "--target shop.post_refunds --fault error",
            careless,
            careful,
        ),
        (
            "Slow",
            "--target shop.get_orders_id --fault delay",
            careless,
            careful,
        ),
        (
            "Limits",
            "--target shop.post_refunds --fault rate-limit",
            retries,
            careful,
        ),
        (
            "Bad data",
            "--target shop.get_orders_id --fault set-field --field $.ok --value false",
            careless,
            careful,
        ),
    ] {
        let log = ["incidents", "log", title]
            .into_iter()
            .chain(report.split(' '));
        let logged = agent.sandbox.json(&log.collect::<Vec<_>>(), 0);
        let path = text(&logged["draft"]["path"]);
        let draft = agent.sandbox.read(&path);
        let unstated = draft
            .lines()
            .filter(|line| !line.starts_with("  statement:"));
        let stated = (unstated.collect::<Vec<_>>().join("\n"))
            .replace("hypothesis:\n", "hypothesis:\n  statement: It copes.\n");
        agent.sandbox.write(&path, stated);
        agent.fails_then_passes(&path, flawed, fixed);
    }
}

#[test]
fn a_draft_that_could_not_run_is_refused_until_the_incident_is_corrected() {
    let Agent { sandbox, .. } = &Agent::shopping("refund");
    let log = [
        "incidents",
        "log",
        "Outage",
        "--target",
        "shop.post_refund",
        "--fault",
        "refusal",
    ];
    let logged = sandbox.json(&log, 0);
    assert_eq!(logged["draft"], Value::Null);
    let id = text(&logged["id"]);
    for (cause, correction) in [
        ("`post_refunds`", ["--target", "shop.post_refunds"]),
        ("makes no sense", ["--fault", "remove-field"]),
        ("--field", ["--fault", "error"]),
    ] {
        let refusal = sandbox.json(&["incidents", "draft", &id], 2).to_string();
        assert!(refusal.contains(cause), "{refusal}");
        sandbox.json(&[&["incidents", "edit", &id], &correction[..]].concat(), 0);
    }
    let draft = sandbox.json(&["incidents", "draft", &id], 0);
    sandbox.json(&["check", &text(&draft["path"])], 0);
    let listed = sandbox.json(&["incidents"], 0);
    assert_eq!(listed.as_array().unwrap().len(), 1);
    assert_eq!(
        listed[0]["report"]["occurred"],
        logged["report"]["occurred"]
    );
}
