//! Names here go to a resolver of the test's own, and requests only to its own loopback server.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use axum::response::Redirect;
use axum::routing::get;
use drillbook_core::staging::{Endpoint, Use};
use serde_json::{Value, json};

use super::*;

/// Gives each answer in turn, and notes what it was asked.
fn resolver(answers: &[&str]) -> (Arc<Resolver>, Arc<Mutex<Vec<String>>>) {
    let answers: Vec<Vec<IpAddr>> = answers
        .iter()
        .map(|answer| {
            answer
                .split(' ')
                .map(|address| address.parse().unwrap())
                .collect()
        })
        .collect();
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let resolver: Arc<Resolver> = Arc::new(move |host| {
        let mut log = log.lock().unwrap();
        let answer = answers
            .get(log.len())
            .cloned()
            .ok_or(std::io::ErrorKind::NotFound.into());
        log.push(host);
        Box::pin(async { answer })
    });
    (resolver, asked)
}

fn drill(url: &str, probes: Value) -> Drill {
    serde_json::from_value(json!({
        "version": 1, "id": "a", "agent": {"command": ["agent"]},
        "environment": {
            "tier": "staging", "probes": probes,
            "hosts": ["*.stage.test"], "never": ["live.stage.test", "10.20.0.0/16"],
        },
        "dependencies": {"pay": {"protocol": "http", "url": url}},
    }))
    .unwrap()
}

async fn standing(drill: &Drill, resolver: Arc<Resolver>) -> (Standing, String) {
    let (reach, nowhere) = (
        Reach::with_resolver(&drill.environment, resolver),
        Path::new(""),
    );
    let evidence = check_with(nowhere, drill, nowhere, reach, &BTreeMap::new()).await;
    evidence
        .into_iter()
        .find(|evidence| evidence.subject == "pay")
        .map(|evidence| (evidence.standing, evidence.detail))
        .unwrap()
}

#[tokio::test]
async fn a_host_refused_by_name_is_never_looked_up() {
    for host in ["live.stage.test", "prod.stage.test", "undeclared.test"] {
        let (resolver, asked) = resolver(&[]);
        let drill = drill(&format!("https://{host}"), json!({"pay": {"url": "/env"}}));
        assert_eq!(
            standing(&drill, resolver.clone()).await.0,
            Standing::Refused
        );
        let reach = Reach::with_resolver(&drill.environment, resolver);
        let on_connect = reach
            .addresses(&Endpoint::new(host, 443).unwrap(), Use::Other)
            .await;
        assert!(matches!(on_connect, Err(Unreached::Refused(_))));
        assert_eq!(*asked.lock().unwrap(), [""; 0]);
    }
}

#[tokio::test]
async fn one_forbidden_address_refuses_a_declared_name() {
    let drill = drill("https://pay.stage.test", json!({}));
    let (standing, detail) = standing(&drill, resolver(&["10.1.0.1 10.20.0.9"]).0).await;
    assert_eq!(standing, Standing::Refused);
    assert!(detail.contains("resolves to 10.20.0.9"), "{detail}");
}

#[tokio::test]
async fn a_name_that_moves_after_the_check_is_refused_on_connect() {
    let drill = drill("https://pay.stage.test", json!({}));
    let (resolver, _) = resolver(&["10.1.0.1", "::ffff:10.20.0.9"]);
    assert_eq!(
        standing(&drill, resolver.clone()).await.0,
        Standing::Declared
    );
    let (reach, to) = (
        Reach::with_resolver(&drill.environment, resolver),
        Endpoint::new("pay.stage.test", 443),
    );
    assert!(matches!(
        reach.addresses(&to.unwrap(), Use::Other).await,
        Err(Unreached::Refused(_))
    ));
}

#[tokio::test]
async fn only_a_probe_verifies_and_a_redirect_is_not_followed() {
    let routes = axum::Router::new()
        .route("/staging", get(async || "env: staging"))
        .route("/production", get(async || "env: production"))
        .route("/moved", get(async || Redirect::to("/staging")));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!(
        "http://pay.stage.test:{}/v1",
        listener.local_addr().unwrap().port()
    );
    tokio::spawn(async { axum::serve(listener, routes).await });
    for (probes, expected) in [
        (json!({}), Standing::Declared),
        (json!({"pay": {"url": "/staging"}}), Standing::Verified),
        (
            json!({"pay": {"url": "/staging", "matches": "sandbox"}}),
            Standing::Refused,
        ),
        (json!({"pay": {"url": "/production"}}), Standing::Refused),
        (json!({"pay": {"url": "/moved"}}), Standing::Refused),
    ] {
        let found = standing(&drill(&url, probes.clone()), resolver(&["127.0.0.1"; 3]).0).await;
        assert_eq!(found.0, expected, "{probes}: {}", found.1);
    }
}
