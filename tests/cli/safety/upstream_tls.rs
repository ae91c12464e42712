//! An upstream behind `HTTPS_PROXY`, with a certificate from `openssl req -x509`, that asks for one.

use std::cell::Cell;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::scene::Scene;
use crate::support::skipped::skipped;
use crate::support::{Ran, repository};

const CERTIFY: &str = "for name in server client; do
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$name.test \
    -keyout $name.key -out $name.pem; done";
const TWO_CALLS: &str = "import sys, urllib.request as web
opener = web.build_opener(web.HTTPCookieProcessor())
for path in ('/first', '/second'): opener.open(sys.argv[1] + path)";

#[test]
fn it_is_reached_as_the_agent_would_reach_it_and_the_staging_rules_hold() {
    let scene = Scene::new();
    scene.sandbox.shell(CERTIFY).exits(0);
    let script = repository().join("tests/subjects/gateway.py");
    let mut gateway = scene
        .sandbox
        .program("python3", &[script.to_str().unwrap()]);
    gateway.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut gateway = gateway.stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(gateway.stdout.take().unwrap()).lines();
    let proxy = format!("http://127.0.0.1:{}", lines.next().unwrap().unwrap());
    let exempt = Cell::new("other.test");
    let baseline = |change: &dyn Fn(&mut Value)| {
        scene.sandbox.write("seen", "");
        scene.drill("", |drill| {
            drill["environment"]["hosts"] = json!(["pay.test"]);
            drill["agent"] = json!({"command": ["python3", "-c", TWO_CALLS, "${pay.url}"]});
            drill["dependencies"]["pay"] = json!({
                "protocol": "http", "url": "https://pay.test", "ca": "server.pem",
                "client_certificate": "client.pem", "client_key": "client.key",
            });
            drill["faults"][0]["target"] = "pay".into();
            change(drill);
        });
        let mut command = scene.command(&["baseline", "drill.json"]);
        command
            .env("HTTPS_PROXY", &proxy)
            .env("NO_PROXY", exempt.get());
        command.env("PATH", std::env::var("PATH").unwrap());
        let ran = Ran::from(command.output().unwrap());
        (scene.sandbox.read("seen"), format!("{ran:?}"))
    };

    let (seen, said) = baseline(&|_| {});
    let expected = "/first pay.test None\n/second pay.test session=1\n";
    assert_eq!(seen, expected, "{said}");

    let (seen, said) = baseline(&|drill| drill["dependencies"]["pay"]["ca"] = "client.pem".into());
    assert!(seen.is_empty() && said.contains("TLS with"), "{said}");

    let (seen, said) = baseline(&|drill| drill["environment"]["never"] = json!(["10.20.0.0/16"]));
    assert!(seen.is_empty() && said.contains("`never`"), "{said}");

    if scene.has_namespaces() {
        let (seen, said) = baseline(&|drill| {
            drill["dependencies"]["pay"]["intercept"] = true.into();
            drill["agent"]["command"][3] = "https://Pay.test:443".into();
        });
        assert_eq!(seen, expected.replace("pay.test", "Pay.test:443"), "{said}");
    } else {
        skipped("the host of an intercepted request, which needs namespaces");
    }

    // Only the gateway knows this name.
    exempt.set(".test");
    let (seen, said) = baseline(&|_| {});
    assert!(
        seen.is_empty() && said.contains("pay.test") && !said.contains("TLS with"),
        "{said}"
    );
    drop(gateway.stdin.take());
    gateway.wait().unwrap();
}
