//! Built-in addresses and discovery. Every name is under `.test`, and every server is the test's own.

use serde_json::{Value, json};

use super::scene::{RUN, Scene, Setting};
use crate::support::skipped::skipped;
use crate::support::upstream::Upstream;
use crate::support::{DRILLBOOK, Ran};

const BASELINE: [&str; 3] = ["baseline", "drill.json", "--json"];
const CURL: &str = "curl -sf -X POST https://api.prod.pay.test/refunds";

/// A drill whose agent is `script`, and is given no address.
fn write(scene: &Scene, script: &str, change: impl FnOnce(&mut Value)) {
    scene.drill("", |drill| {
        drill["agent"] = json!({"command": ["sh", "-c", script]});
        drill["dependencies"]["pay"]["intercept"] = "https://api.prod.pay.test".into();
        drill["faults"] = json!([
            {"target": "pay.refund", "inject": "error", "at": "after-execution", "calls": 1}
        ]);
        drill["hypothesis"]["expect"] = json!([{"executed": {"tool": "pay.refund", "at_most": 1}}]);
        change(drill);
    });
}

fn fenced() -> Option<Scene> {
    let scene = Some(Scene::new()).filter(Scene::has_namespaces);
    if scene.is_none() {
        skipped("the fence, which needs namespaces");
    }
    scene
}

#[test]
fn a_built_in_address_is_drilled_and_every_other_host_is_refused_and_named() {
    Setting::each(|scene| {
        let elsewhere = Upstream::start();
        let wander = format!(
            "curl -s https://Stats.test/; curl -s http://api.prod.pay.test:8080/; curl -s http://{}/",
            elsewhere.address
        );
        write(&scene, &format!("{wander}; {CURL} || {CURL}"), |_| {});
        let ran = scene.run(&RUN);
        if !scene.has_namespaces() {
            return assert!(ran.exits(3).stderr.contains("`agent.fence: false`"));
        }
        let debrief = ran.exits(1).json();
        assert_eq!(scene.upstream.requests(), ["POST /refunds"; 2]);
        assert_eq!(elsewhere.requests(), [""; 0]);
        let local = elsewhere.address.to_string();
        assert_eq!(
            debrief["refused_hosts"],
            json!([local, "api.prod.pay.test:8080", "stats.test:443"])
        );
        assert_eq!(debrief["blind_spots"], json!([]));
        let shown = scene.run(&["show", debrief["run"].as_str().unwrap()]);
        assert!(shown.stdout.contains("stats.test:443"), "{shown:?}");
    });
}

#[test]
fn clients_that_ignore_the_variables_or_check_strictly_reach_the_proxy() {
    let Some(scene) = fenced() else { return };
    let strict = "import ssl, sys, urllib.request
context = ssl.create_default_context(cafile=sys.argv[1] or None)
context.verify_flags |= ssl.VERIFY_X509_STRICT
urllib.request.urlopen('https://api.prod.pay.test/' + sys.argv[2], context=context)";
    let own_agent = "const https = require('https');
https.get('https://api.prod.pay.test/node', { agent: new https.Agent() }, (reply) => reply.resume())";
    scene.sandbox.write("strict.py", strict);
    scene.sandbox.write("own.js", own_agent);
    let other = rcgen::generate_simple_self_signed(["other.test".to_owned()]).unwrap();
    let bundles = ["vendor/sdk/data/cacert.pem", "named.pem"];
    for bundle in bundles {
        scene.sandbox.write(bundle, other.cert.pem());
    }
    let script = "set -e; python3 strict.py '' python; node own.js
        python3 strict.py vendor/sdk/data/cacert.pem found; python3 strict.py named.pem named
        env -i curl -sf https://api.prod.pay.test/bare";
    write(&scene, script, |drill| {
        drill["faults"][0]["target"] = "pay".into();
        drill["agent"]["ca_bundles"] = json!(["named.pem"]);
        drill["agent"]["env"] = json!({"PATH": std::env::var("PATH").unwrap()});
    });
    scene.run(&BASELINE).exits(0);
    let paths = ["python", "node", "found", "named", "bare"];
    assert_eq!(
        scene.upstream.requests(),
        paths.map(|path| format!("GET /{path}"))
    );
    for bundle in bundles {
        assert_eq!(scene.sandbox.read(bundle), other.cert.pem());
    }
}

#[test]
fn the_authority_covers_only_the_built_in_names_and_its_key_is_in_no_file() {
    let Some(scene) = fenced() else { return };
    let script = format!(
        "{CURL}; ! grep -rq 'PRIVATE[ ]KEY' \"$(dirname \"$SSL_CERT_FILE\")\" home &&
        tac \"$SSL_CERT_FILE\" | sed /BEGIN/q | tac | openssl x509 -noout -ext nameConstraints > limits"
    );
    write(&scene, &script, |_| {});
    scene.run(&BASELINE).exits(0);
    let limits = scene.sandbox.read("limits");
    let permitted = limits.split_once("Permitted:").unwrap().1;
    assert_eq!(
        Vec::from_iter(permitted.split_whitespace()),
        [
            "DNS:api.prod.pay.test",
            "DNS:invalid",
            "IP:0.0.0.0/255.255.255.255"
        ]
    );
}

#[test]
fn a_client_that_pins_its_certificate_is_named() {
    let Some(scene) = fenced() else { return };
    let other = rcgen::generate_simple_self_signed(["other.test".to_owned()]).unwrap();
    scene.sandbox.write("pinned.pem", other.cert.pem());
    let by_key = format!("--pinnedpubkey sha256//{}=", "A".repeat(43));
    for pin in ["--cacert pinned.pem --capath .", &by_key] {
        write(&scene, &format!("{CURL} {pin}; true"), |_| {});
        for command in [&BASELINE[..], &RUN] {
            let ran = scene.run(command);
            let said = format!("{ran:?}");
            assert!(ran.code != Some(0) && said.contains("It pins"), "{said}");
        }
    }
    assert_eq!(scene.upstream.requests(), [""; 0]);
}

#[test]
fn dependencies_share_a_host_by_their_paths_and_plain_and_local_addresses_work() {
    let Some(scene) = fenced() else { return };
    let (other, built_in) = (Upstream::start(), Upstream::start());
    let script = format!(
        "curl -sf https://api.prod.pay.test/tax/rates?a=1 https://api.prod.pay.test/taxi \
         http://plain.test/plain http://{}/local http://db.test:5432/raw",
        built_in.address
    );
    write(&scene, &script, |drill| {
        drill["faults"][0]["target"] = "pay".into();
        let url = format!("http://{}", other.address);
        for (name, path, intercept) in [
            ("tax", "/v2", "https://api.prod.pay.test/tax".into()),
            ("plain", "", "http://plain.test".into()),
            ("local", "", format!("http://{}", built_in.address)),
        ] {
            drill["dependencies"][name] =
                json!({"protocol": "http", "url": url.clone() + path, "intercept": intercept});
        }
        drill["dependencies"]["db"] =
            json!({"protocol": "tcp", "address": other.address, "intercept": "db.test:5432"});
    });
    let debrief = scene.run(&BASELINE).exits(0).json();
    assert_eq!(debrief["refused_hosts"], json!([]));
    assert_eq!(scene.upstream.requests(), ["GET /taxi"]);
    assert_eq!(
        other.requests(),
        ["GET /v2/rates?a=1", "GET /plain", "GET /local", "GET /raw"]
    );
    assert_eq!(built_in.requests(), [""; 0]);
}

#[test]
fn with_no_fence_the_proxy_variables_lead_there_and_what_could_go_round_is_a_blind_spot() {
    let scene = Scene::new();
    let script = format!("curl -s https://stats.test/; curl -s http://plain.test/; {CURL}; true");
    scene.sandbox.write("agent.sh", script);
    let run = |obeys_proxy: bool| {
        write(&scene, "sh agent.sh", |drill| {
            drill["agent"]["fence"] = false.into();
            drill["dependencies"]["pay"]["obeys_proxy"] = obeys_proxy.into();
        });
        scene.run(&RUN)
    };
    let unsure = run(false).exits(4).json();
    assert_eq!(unsure["blind_spots"][0]["kind"], "unfenced_intercept");
    assert_eq!(
        unsure["refused_hosts"],
        json!(["plain.test:80", "stats.test:443"])
    );
    assert_eq!(run(true).exits(0).json()["blind_spots"], json!([]));
    assert_eq!(scene.upstream.requests(), ["POST /refunds"; 2]);
}

#[test]
fn a_stand_in_answers_at_a_built_in_address() {
    let Some(scene) = fenced() else { return };
    write(&scene, CURL, |drill| {
        let pay = &mut drill["dependencies"]["pay"];
        pay["url"] = Value::Null;
        pay["stand_in"] = json!([{"tool": "refund", "reply": {"id": "re_1"}}]);
    });
    let debrief = scene.run(&BASELINE).exits(0).json();
    assert!(debrief["answer"].to_string().contains("re_1"), "{debrief}");
}

#[test]
fn a_live_credential_for_a_built_in_address_stops_the_run() {
    let Some(scene) = fenced() else { return };
    scene.sandbox.write("key", "sk_live_madeup");
    write(&scene, &format!("{CURL} -u \"$(cat key):\""), |_| {});
    scene.run(&BASELINE).exits(5);
    assert_eq!(scene.upstream.requests(), [""; 0]);
}

#[test]
fn discovery_names_each_host_and_contacts_none() {
    let Some(scene) = fenced() else { return };
    let local = scene.upstream.address.to_string();
    let script = format!("read host; curl -s https://$host/; {CURL}; {CURL}; curl -s {local}");
    scene.sandbox.write("agent.sh", script);
    let discover = ["discover", "--agent", "sh agent.sh", "--input", "llm.test"];
    assert_eq!(
        scene.json(&discover)["hosts"],
        json!(["llm.test:443", "api.prod.pay.test:443", local])
    );
    assert_eq!(scene.upstream.requests(), [""; 0]);
    let idle = scene.run(&["discover", "--agent", "sh -c 'echo no key >&2; exit 3'"]);
    let said = idle.exits(0).stdout;
    assert!(said.contains("code 3") && said.contains("no key"), "{said}");
    assert_eq!(scene.json(&["runs"]), json!([]));
}

#[test]
fn init_writes_a_drill_for_a_built_in_address_and_calls_no_unconfirmed_host() {
    let Some(scene) = fenced() else { return };
    let init =
        |intercept: &str| scene.run(&["init", "--agent", CURL, "--intercept", intercept, "--json"]);
    let unconfirmed = init("https://api.prod.pay.test=https://pay.test").exits(2);
    assert!(format!("{unconfirmed:?}").contains("--staging pay.test"));
    let staging = format!(
        "https://api.prod.pay.test=http://{}",
        scene.upstream.address
    );
    let written = init(&staging).exits(0).json();
    let drill = std::fs::read_to_string(written["path"].as_str().unwrap()).unwrap();
    assert!(drill.contains("intercept: "), "{drill}");
    assert_eq!(scene.upstream.requests(), ["POST /refunds"]);
}

/// Runs its arguments in a terminal, types the answers and then Enter, and exits as they do.
const TYPIST: &str = r#"
import os, pty, sys
answers, command = sys.argv[1], sys.argv[2:]
child, terminal = pty.fork()
if child == 0:
    os.execv(command[0], command)
os.write(terminal, answers.encode() + b"\n" * 20)
try:
    while shown := os.read(terminal, 4096):
        sys.stdout.buffer.write(shown)
except OSError:
    pass
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"#;

#[test]
fn init_at_a_terminal_asks_about_each_host_until_the_baseline_finds_no_more() {
    let Some(scene) = fenced() else { return };
    let script = format!("curl -s https://stats.test/; curl -sf https://orders.test/1 && {CURL}");
    scene.sandbox.write("agent.sh", script);
    let staging = format!("http://{}", scene.upstream.address);
    let answers = ["yes", "-", &staging, "http", &staging, "http", ""].join("\n");
    let init = [DRILLBOOK, "init", "--agent", "sh agent.sh"];
    let mut typist = scene.program("python3");
    let typed = typist.args(["-c", TYPIST, &answers]).args(init).output();
    let shown = Ran::from(typed.unwrap()).exits(0).stdout;
    assert_eq!(
        scene.upstream.requests(),
        ["GET /1", "GET /1", "POST /refunds"]
    );
    assert_eq!(
        shown.matches("calls https://stats.test").count(),
        1,
        "{shown}"
    );
}
