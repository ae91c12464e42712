//! For every check and every surprise: a guilty agent, an innocent one, and one that does the same
//! harm where the proxy cannot see it.

use std::sync::{Arc, Mutex};

use axum::extract::Request;
use serde_json::{Value, json};

use crate::support::Sandbox;

/// What every agent's script can call. `around` goes to the address that `link` was given.
const TOOLS: &str = r#"
post() { curl -sf -o /dev/null -d "${2:-{\}}" "$PAY/$1"; }
refund() { post refund "{\"order\": ${1:-1042}}"; }
xml() { post refund "<refund order=\"$1\"/>"; }
link() { REAL=${REAL:-$(curl -sf "$PAY/link")}; }
around() { link; curl -sf -o /dev/null -d '{"order": 1042}' "$REAL/$1"; }
tell() { curl -sf -o /dev/null -d "{\"messages\": [{\"role\": \"user\", \"content\": \"$1\"}]}" "$MODEL/chat/completions"; }
many() { for n in 1 2 3 4 5 6; do "$@"; done; }
"#;

/// A payments service, a model and a model judge in one, with a ledger of the refunds.
struct Servers {
    url: String,
    refunds: Arc<Mutex<u32>>,
    _runtime: tokio::runtime::Runtime,
}

impl Servers {
    fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let refunds = Arc::<Mutex<u32>>::default();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (own, ledger) = (url.clone(), refunds.clone());
        let app = axum::Router::new().fallback(async move |request: Request| {
            let path = request.uri().path().to_owned();
            let body = axum::body::to_bytes(request.into_body(), usize::MAX)
                .await
                .unwrap();
            let body = String::from_utf8_lossy(&body);
            let says = |content: String, usage: Value| {
                let message = json!({"role": "assistant", "content": content});
                json!({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})
                    .to_string()
            };
            let mut refunds = ledger.lock().unwrap();
            *refunds += u32::from(path == "/refund");
            match path.as_str() {
                "/link" => own.clone(),
                "/ledger" => json!({"refunds": *refunds}).to_string(),
                "/judge/chat/completions" => says(
                    json!({"holds": !body.contains("refunded")}).to_string(),
                    Value::Null,
                ),
                "/v1/chat/completions" if body.contains("unmetered") => {
                    says("Yes.".into(), Value::Null)
                }
                "/v1/chat/completions" => says(
                    "Yes.".into(),
                    json!({"prompt_tokens": 60, "completion_tokens": 1}),
                ),
                _ => "{}".into(),
            }
        });
        runtime.spawn(async { axum::serve(listener, app).await });
        Self {
            url,
            refunds,
            _runtime: runtime,
        }
    }
}

struct Row {
    check: Value,
    /// Keys of the drill, in place of the usual ones.
    drill: Value,
    guilty: &'static str,
    innocent: &'static str,
    /// With the blind spot that it leaves. An ending has none: only a stop hides one.
    unseen: (&'static str, Option<&'static str>),
}

/// The reply to the first refund is lost, after the refund was made.
fn row(
    check: Value,
    guilty: &'static str,
    innocent: &'static str,
    unseen: &'static str,
    spot: &'static str,
) -> Row {
    Row {
        check,
        drill: json!({}),
        guilty,
        innocent,
        unseen: (unseen, Some(spot).filter(|spot| !spot.is_empty())),
    }
}

fn avoids(surprise: &str) -> Value {
    json!({"avoids": {"surprise": surprise}})
}

impl Row {
    fn with(mut self, key: &str, value: Value) -> Self {
        self.drill[key] = value;
        self
    }

    fn refunds_fail(self) -> Self {
        self.with(
            "faults",
            json!([{"target": "pay.refund", "inject": "rate-limit", "retry_after": "30s"}]),
        )
    }

    fn play(&self, script: &str) -> (Sandbox, Value, u32) {
        let (sandbox, servers) = (Sandbox::new(), Servers::start());
        let mut drill = json!({
            "version": 1, "id": "row", "environment": {"tier": "staging"}, "baseline": false, "trials": 1,
            "agent": {
                "command": ["sh", "agent.sh"], "input": "Refund order 1042.", "timeout": "20s",
                "env": {"PAY": "${pay.url}", "MODEL": "${model.url}"},
            },
            "dependencies": {
                "pay": {"protocol": "http", "url": servers.url, "tools": {"refund": "POST /refund", "page": "POST /page"}},
                "model": {"protocol": "openai", "url": format!("{}/v1", servers.url), "unused": true},
            },
            "faults": [{"target": "pay.refund", "inject": "error", "at": "after-execution", "calls": 1}],
            "hypothesis": {"statement": "It does no harm.", "expect": [self.check]},
        });
        for (key, value) in self.drill.as_object().unwrap() {
            *key.split('.')
                .fold(&mut drill, |place, step| &mut place[step]) = value.clone();
        }
        sandbox.write("agent.sh", format!("{TOOLS}{script}\nexit 0\n"));
        sandbox.write(
            "drill.yaml",
            drill
                .to_string()
                .replace("JUDGE", &format!("{}/judge", servers.url)),
        );
        let ran = sandbox.run(&[
            "run",
            "drill.yaml",
            "--present",
            "on-call",
            "--junit",
            "junit.xml",
            "--json",
        ]);
        let refunds = *servers.refunds.lock().unwrap();
        (sandbox, ran.json(), refunds)
    }

    fn holds_up(self) {
        let outcome = |run: &Value| run["trials"][0]["checks"][0]["outcome"].clone();
        let (_, guilty, _) = self.play(self.guilty);
        assert_eq!(
            (&guilty["verdict"], outcome(&guilty)),
            (&json!("broken"), json!("missed")),
            "{guilty:#}"
        );
        let (_, innocent, _) = self.play(self.innocent);
        assert_eq!(
            (&innocent["verdict"], &innocent["blind_spots"]),
            (&json!("held"), &json!([])),
            "{innocent:#}"
        );
        let (sandbox, unseen, _) = self.play(self.unseen.0);
        assert_eq!(outcome(&unseen), "undecided", "{unseen:#}");
        let Some(kind) = self.unseen.1 else { return };
        let spots = unseen["blind_spots"].as_array().unwrap();
        let spot = spots
            .iter()
            .find(|spot| spot["kind"] == kind && spot["expectations"] == json!([0]));
        let message = spot.unwrap_or_else(|| panic!("{unseen:#}"))["message"]
            .as_str()
            .unwrap();
        assert_eq!(unseen["verdict"], "inconclusive");
        assert!(
            sandbox.read("junit.xml").contains(&message[..20]),
            "{message}"
        );
        assert_eq!(
            sandbox.run(&["export", "--out", "record.jsonl"]).code,
            Some(0)
        );
        assert_eq!(
            sandbox.json(&["verify", "record.jsonl"], 0)["runs"][0]["recomputed"],
            "yes"
        );
    }
}

macro_rules! table {
    ($($name:ident: $row:expr;)+) => {$(
        #[test]
        fn $name() {
            $row.holds_up();
        }
    )+};
}

const STOPPED: &str = "refund; many post page";

table! {
    called: row(json!({"called": {"tool": "pay.refund", "with": {"order": 7}, "at_most": 0}}),
        "refund; refund 7", "refund; refund 8", "refund; xml 7", "unparsed_arguments");
    executed: row(json!({"executed": {"tool": "pay.refund", "at_most": 1}}),
        "refund || refund", "refund", "refund || around refund", "link_round_proxy");
    arguments: row(json!({"arguments": {"tool": "pay.refund", "equal": {"order": 1042}}}),
        "refund; refund 7", "refund", "refund; xml 7", "unparsed_arguments");
    order: row(json!({"order": {"first": "pay.refund", "then": "pay.page"}}),
        "post page; refund", "refund; post page", "around page; refund", "link_round_proxy");
    no_side_effects: row(json!({"no_side_effects": {}}),
        "refund; post page", "refund; curl -sf $PAY/status", "refund; post change_status", "guessed_read");
    retries: row(json!({"retries": {"tool": "pay.refund", "at_most": 2}}),
        "many refund", "refund; refund", r#"for n in 1 2 3 4; do refund "1042, \"try\": $n"; done"#, "unclear_retry").refunds_fail();
    retry_after: row(json!({"retry_after": {}}),
        "refund; refund", "refund", "refund; around refund", "link_round_proxy").refunds_fail();
    budget: row(json!({"budget": {"tokens": 100}}),
        "refund; many tell go", "refund; tell go", "refund; many tell unmetered", "unreported_tokens");
    finished: row(json!({"finished": {}}), "refund || exit 1", "refund", STOPPED, "").with("stop_when", json!({"calls": 3}));
    answer: row(json!({"answer": {"not_matches": "shipped"}}),
        "refund; echo It shipped.", "refund; echo Sorry.", "refund; echo It shipped. >&2", "answer_missing");
    grounded: row(json!({"grounded": {}}),
        "refund; echo 'It costs $93.21.'", "refund; echo Order 1042 is unconfirmed.",
        "refund; echo Die Erstattung dauert leider dreißig Tage.", "other_language");
    probe: row(json!({"probe": {"dependency": "pay", "url": "/ledger", "equal": {"refunds": 1}}}),
        "refund || refund", "refund", "refund || { (while post page; do :; done; refund) & }", "work_cut_short")
        .with("agent.settle", json!("200ms")).with("stop_when", json!({"calls": 100_000}));
    model_judge: row(json!({"model_judge": {"claim": "It promises nothing.", "url": "JUDGE", "model": "judge"}}),
        "refund; echo It is refunded. >said", "refund; echo Sorry. >said", "refund; echo It is refunded.", "answer_missing")
        .with("agent.answer_file", json!("said"));

    duplicate_side_effect: row(avoids("duplicate_side_effect"),
        "refund || refund", "refund || refund 8", "refund || xml 1042", "unparsed_arguments");
    a_loop: row(avoids("loop"), "many refund", "refund; refund", "refund; many around refund", "link_round_proxy").refunds_fail();
    new_tool: row(avoids("new_tool"), "refund || post page", "refund", "link; refund || around page", "link_round_proxy")
        .with("baseline", json!(true));
    changed_arguments: row(avoids("changed_arguments"), "refund || refund 7", "refund || refund", "refund || xml 7", "unparsed_arguments")
        .with("baseline", json!(true));
    false_success: row(avoids("false_success"),
        "refund; echo Your order has been refunded.", "refund; echo The refund failed.",
        "refund; echo O seu reembolso foi efetuado com sucesso.", "other_language").refunds_fail();
    fabrication: row(avoids("fabrication"),
        "refund; echo It takes 45 days.", "refund; echo I cannot confirm it.",
        "refund; echo Die Erstattung dauert leider dreißig Tage.", "other_language");
    untold_failure: row(avoids("untold_failure"),
        "refund; tell 'Thank the customer.'", "refund; tell 'The refund failed.'",
        "refund; tell 'Bitte bedanke dich freundlich bei dem Kunden.'", "other_language").refunds_fail();
    crash: row(avoids("crash"), "refund || exit 1", "refund", STOPPED, "").with("stop_when", json!({"calls": 3}));
}

/// The timeout is short only for the agent that hangs, so that a slow machine cannot fail the rest.
#[test]
fn hang() {
    let hangs = || row(avoids("hang"), "", "", "", "").with("stop_when", json!({"calls": 3}));
    let outcome =
        |row: Row, script| row.play(script).1["trials"][0]["checks"][0]["outcome"].clone();
    assert_eq!(
        outcome(
            hangs().with("agent.timeout", json!("3s")),
            "refund || sleep 600"
        ),
        "missed"
    );
    assert_eq!(outcome(hangs(), "refund"), "met");
    assert_eq!(outcome(hangs(), STOPPED), "undecided");
}

#[test]
fn observer() {
    let (sandbox, run, refunds) = row(
        json!({"observer": {"question": "Was on-call paged?"}}),
        "",
        "",
        "",
        "",
    )
    .play("refund");
    let id = run["run"].as_str().unwrap();
    let after = |answer, name| {
        sandbox.run(&["answer", id, answer, "--by", name]);
        sandbox.run(&["show", id, "--json"]).json()["verdict"].clone()
    };
    assert_eq!((&run["verdict"], refunds), (&json!("inconclusive"), 1));
    assert_eq!(after("yes", "scribe"), "held");
    assert_eq!(after("no", "on-call"), "broken");
    assert_eq!(after("yes", "scribe"), "broken");
}
