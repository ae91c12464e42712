use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::*;
use crate::checklist::Standing;
use crate::drill::{Drill, Environment, Probe};

fn environment(mut fields: Value) -> Environment {
    fields["tier"] = "staging".into();
    serde_json::from_value(fields).unwrap()
}

fn judge(fields: Value, address: &str, purpose: Use) -> Result<String, String> {
    Boundary::new(&environment(fields)).by_name(&Endpoint::parse(address).unwrap(), purpose)
}

#[test]
fn only_declared_hosts_and_loopback_are_allowed() {
    let hosts = json!({"hosts": ["pay.test", "*.stage.test", "db.test:5432", "10.1.0.0/16", "10.2.*", "*"]});
    for (address, allowed) in [
        ("https://PAY.test./mcp", true),
        ("https://a.b.stage.test", true),
        ("db.test:5432", true),
        ("http://10.1.2.3", true),
        ("http://10.2.2.3", true),
        ("http://[::1]:80", true),
        ("http://localhost:${port}", true),
        ("db.test:5433", false),
        ("https://stage.test", false),
        ("https://pay.test.other.test", false),
        ("https://pay.test@other.test", false),
        ("https://other.test/pay.test", false),
        ("https://other.test#@pay.test", false),
        ("http://localhost.other.test", false),
        ("http://127.0.0.1.other.test", false),
        ("http://10.2.other.test", false),
    ] {
        assert_eq!(
            judge(hosts.clone(), address, Use::Other).is_ok(),
            allowed,
            "{address}"
        );
    }
}

#[test]
fn never_wins_in_every_spelling() {
    for (never, address) in [
        ("*.live.test", "https://API.Live.Test.:8443"),
        ("*.live.test", "https://live.test"),
        (".live.test", "api.live.test:1"),
        ("https://api.live.test/v1", "http://api.live.test"),
        ("api.live.test", "http://ａｐｉ。live。test"),
        ("bücher.test", "http://xn--bcher-kva.test"),
        ("10.20.0.0/16", "http://10.20.3.4"),
        ("10.20.0.0/16", "http://0x0a140304"),
        ("10.20.0.0/16", "169083652:5432"),
        ("10.20.0.0/16", "http://[::ffff:10.20.3.4]"),
        ("10.20.0.0/16", "http://[64:ff9b::a14:304]"),
        ("10.20.*", "http://10.20.3.4"),
        ("127.0.0.0/8", "http://localhost:8000"),
        ("127.0.0.1", "http://0.0.0.0:8000"),
        ("127.0.0.1:8000", "http://127.1:8000"),
        ("localhost", "http://[::1]"),
        ("::1", "http://localhost"),
    ] {
        let host = Endpoint::parse(address).unwrap().host;
        let fields = json!({"hosts": [host], "shared": [host], "never": [never]});
        let refusal = judge(fields, address, Use::Model).expect_err(address);
        assert!(refusal.contains("`environment.never`"), "{refusal}");
    }
    assert!(
        judge(
            json!({"never": ["127.0.0.1:8000"]}),
            "127.0.0.1:8001",
            Use::Other
        )
        .is_ok()
    );
    assert!(judge(json!({"never": ["10.0.0.0/33"]}), "127.0.0.1:1", Use::Other).is_err());
}

#[test]
fn a_production_label_is_refused_even_when_listed() {
    for (label, refused) in [
        ("prod", true),
        ("PRODUCTION", true),
        ("api-prod", true),
        ("eu_prod02", true),
        ("pre.prod", true),
        ("product", false),
        ("reproduction", false),
        ("non-prod", false),
        ("preprod", false),
    ] {
        let found = judge(
            json!({"hosts": ["*.test"]}),
            &format!("{label}.a.test:1"),
            Use::Other,
        );
        assert_eq!(found.is_err(), refused, "{label}");
    }
}

#[test]
fn a_shared_host_serves_models_only() {
    let fields = json!({"hosts": ["*.test"], "shared": ["llm.test"]});
    assert!(judge(fields.clone(), "https://llm.test", Use::Model).is_ok());
    assert!(judge(fields, "https://llm.test", Use::Other).is_err());
}

#[test]
fn live_credentials_are_found_in_their_usual_wrappings() {
    let credentials =
        LiveCredentials::new(&environment(json!({"live_credentials": ["acme-\\d{4}"]})));
    for (text, live) in [
        ("sk_live_example", true),
        ("Bearer rk_live_example", true),
        (r#"{"text":"key:\nsk_live_example"}"#, true),
        ("key%3Dsk_live_example", true),
        ("Basic c2tfbGl2ZV9leGFtcGxlOg==", true),
        ("acme-1234", true),
        ("sk_test_example", false),
        ("task_live_feed", false),
        ("keys start with sk_live_", false),
        ("basic arithmetic", false),
    ] {
        assert_eq!(credentials.find(text.as_bytes()).is_some(), live, "{text}");
    }
}

fn refusals(agent: Value, server: Value, inherited: &[(&str, &str)]) -> Vec<String> {
    let drill: Drill = serde_json::from_value(json!({
        "version": 1, "id": "a", "environment": {"tier": "staging"},
        "agent": agent, "dependencies": {"desk": server},
    }))
    .unwrap();
    let inherited: BTreeMap<_, _> = inherited
        .iter()
        .map(|(k, v)| (k.to_string(), v.to_string()))
        .collect();
    let evidence = review(&drill, &inherited);
    assert!(
        evidence
            .iter()
            .all(|evidence| evidence.standing != Standing::Verified)
    );
    evidence
        .into_iter()
        .filter(|evidence| evidence.standing == Standing::Refused)
        .map(|evidence| evidence.detail)
        .collect()
}

#[test]
fn a_refusal_names_the_variable_and_never_the_value() {
    let agent =
        json!({"command": ["agent", "--key=sk_live_SECRET"], "env": {"BOTH": "", "ONE": ""}});
    let server = json!({"protocol": "mcp", "command": ["desk"], "env": {
        "BOTH": "", "OWN": "sk_live_SECRET", "DB": "postgres://app:SECRET@db.prod.test/app",
    }});
    let found = refusals(
        agent,
        server,
        &[("BOTH", "sk_live_SECRET"), ("ONE", "sk_live_SECRET")],
    );
    assert_eq!(found.len(), 4, "{found:?}");
    for place in ["`ONE`", "`OWN`", "`DB`", "Argument 1 of `agent.command`"] {
        assert!(
            found.iter().any(|detail| detail.contains(place)),
            "{place}: {found:?}"
        );
    }
    assert!(!found.concat().contains("SECRET"));
}

#[test]
fn a_server_that_the_drill_starts_still_needs_its_host_declared() {
    let server = json!({"protocol": "http", "command": ["true"], "url": "https://other.test"});
    assert_eq!(
        refusals(json!({"command": ["agent"]}), server, &[]).len(),
        1
    );
}

#[test]
fn a_probe_must_say_staging_and_not_the_opposite() {
    for (output, verified) in [
        (r#"{"env": "Staging", "product": "pay"}"#, true),
        ("gke_acme_staging-1", true),
        ("ok", false),
        ("production (promoted from staging)", false),
        (r#"{"staging": false}"#, false),
        ("not staging", false),
    ] {
        assert_eq!(
            says_staging(&Probe::default(), output).is_ok(),
            verified,
            "{output}"
        );
    }
}

#[test]
fn what_would_weaken_the_stop_or_the_check_is_a_flaw() {
    let service = json!({"start": "up", "stop": "down", "alive": {"command": "alive"}});
    for (key, value, flaw) in [
        ("agent", json!({}), "agent.command"),
        (
            "agent",
            json!({"request": {"url": "http://localhost"}}),
            "agent.request",
        ),
        (
            "agent",
            json!({"command": "go", "service": service}),
            "agent.service",
        ),
        (
            "stop_when",
            json!({"forbidden": ["dsk.delete"]}),
            "stop_when.forbidden.0",
        ),
        ("stop_when", json!({"health": {}}), "stop_when.health"),
        (
            "environment",
            json!({"tier": "staging", "never": ["10.0.0.0/33"]}),
            "environment.never.0",
        ),
        (
            "environment",
            json!({"tier": "staging", "never": ["a.test, b.test"]}),
            "environment.never.0",
        ),
        (
            "environment",
            json!({"tier": "staging", "live_credentials": ["("]}),
            "environment.live_credentials.0",
        ),
        (
            "environment",
            json!({"tier": "staging", "probes": {"a": {"command": "env", "matches": ".*"}}}),
            "environment.probes.a.matches",
        ),
    ] {
        let mut drill = json!({
            "version": 1, "id": "a", "environment": {"tier": "staging"}, "agent": {"command": "go"},
            "dependencies": {"desk": {"protocol": "http", "url": "http://localhost"}},
        });
        drill[key] = value;
        let flaws = serde_json::from_value::<Drill>(drill).unwrap().flaws();
        assert_eq!(
            flaws.iter().map(|flaw| &flaw.key).collect::<Vec<_>>(),
            [flaw]
        );
    }
}
