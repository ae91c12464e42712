//! The observer server over real loopback connections.

use drillbook_core::game_day::{AgendaItem, GameDayPlan, Watcher};
use drillbook_core::limits::{OBSERVER_CONNECTIONS, OBSERVER_REQUEST_BYTES, OBSERVER_WRITES};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpStream;

use super::*;
use crate::audience::presence;
use crate::game_day::plan::{PlanGameDay, plan_game_day};
use crate::game_day::steps::{DayStep, LeadGameDay, lead_game_day};

struct Room {
    _home: TempDir,
    engine: Engine,
    day: String,
    server: ObserverServer,
}

impl Room {
    async fn open(tls: bool) -> Self {
        let home = TempDir::new().unwrap();
        let engine = Engine::open(home.path().into()).await.unwrap();
        let path = crate::practice::reset_practice(&engine, ()).await.unwrap();
        let watcher = |name: &str| Watcher {
            name: name.into(),
            watches: String::new(),
        };
        let plan = GameDayPlan {
            title: "Refunds".into(),
            starts: "2027-01-12T14:00:00".parse().unwrap(),
            zone: "UTC".into(),
            minutes: 60,
            agenda: vec![AgendaItem {
                path: path.display().to_string(),
                ..AgendaItem::default()
            }],
            facilitator: "lead".into(),
            stop_holder: "lead".into(),
            observers: vec![watcher("on-call"), watcher("support")],
            ..GameDayPlan::default()
        };
        let day = plan_game_day(
            &engine,
            PlanGameDay {
                day: None,
                plan,
                reach: None,
            },
        )
        .await
        .unwrap();
        assert!(
            serving(&engine, &day).is_none(),
            "it is off until it is turned on"
        );
        let input = ServeObservers {
            day: day.clone(),
            tls: Some(tls),
            ..ServeObservers::default()
        };
        let server = serve_observers(&engine, input).await.unwrap();
        let room = Self {
            _home: home,
            engine,
            day,
            server,
        };
        room.take(DayStep::Begin).await;
        room.take(DayStep::Briefed).await;
        room
    }

    async fn take(&self, step: DayStep) {
        lead_game_day(
            &self.engine,
            LeadGameDay {
                day: self.day.clone(),
                step,
            },
        )
        .await
        .unwrap();
    }

    fn token(&self, name: &str) -> String {
        let link = serving(&self.engine, &self.day)
            .unwrap()
            .link_of(name)
            .unwrap();
        link.url.split_once('#').unwrap().1.into()
    }

    fn ask(&self, token: &str, action: &str) -> RequestBuilder {
        let method = if action == "view" {
            Method::GET
        } else {
            Method::POST
        };
        client()
            .request(method, format!("{}/api/{action}", self.server.url))
            .bearer_auth(token)
    }
}

/// It takes any certificate; the test of TLS compares the fingerprint itself, as an observer does.
fn client() -> Client {
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .no_proxy()
        .tls_danger_accept_invalid_certs(true)
        .tls_info(true)
        .build()
        .unwrap()
}

async fn body(request: RequestBuilder) -> Value {
    request.send().await.unwrap().json().await.unwrap()
}

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_link_checks_in_and_calls_only_as_its_holder() {
    let room = Room::open(false).await;
    assert!(room.server.url.starts_with("http://127.0.0.1:"));
    let token = room.token("on-call");
    assert_eq!(status(room.ask(&token, "check-in")).await, 200);
    let view = body(room.ask(&token, "view")).await;
    let digest = &view["day"]["drill"]["digest"];
    let call = json!({"by": "lead", "item": 0, "digest": digest, "holds": false, "percent": 90});
    assert_eq!(status(room.ask(&token, "call").json(&call)).await, 200);

    let day = game_day::load(&room.engine, &room.day).await.unwrap();
    assert_eq!(day.items[0].calls[0].by, "on-call");
    assert_eq!(day.check_ins.keys().collect::<Vec<_>>(), ["on-call"]);
    assert_eq!(presence(&room.engine, &day, "support"), None);
}

#[tokio::test]
async fn a_link_opens_nothing_else() {
    let room = Room::open(false).await;
    let token = room.token("on-call");
    assert_eq!(status(room.ask(&token, "unlock")).await, 404);
    let elsewhere = json!({
        "run": "another-run", "text": "Hello", "expectation": 0, "met": true,
        "finding": "F-1", "gone": true,
    });
    for action in ["note", "answer", "recheck"] {
        assert_eq!(status(room.ask(&token, action).json(&elsewhere)).await, 403);
    }
}

#[tokio::test]
async fn a_link_works_until_it_is_revoked_or_the_day_ends() {
    let room = Room::open(false).await;
    for action in [
        "view", "check-in", "call", "note", "answer", "recheck", "stop",
    ] {
        assert_eq!(
            status(room.ask("not-a-token", action)).await,
            401,
            "{action}"
        );
    }
    let (revoked, kept) = (room.token("on-call"), room.token("support"));
    let renew = SetObserverLink {
        day: room.day.clone(),
        name: "on-call".into(),
        issue: true,
    };
    set_observer_link(&room.engine, renew).await.unwrap();
    assert_eq!(status(room.ask(&revoked, "stop")).await, 401);
    assert_eq!(status(room.ask(&room.token("on-call"), "stop")).await, 200);
    assert_eq!(status(room.ask(&kept, "view")).await, 200);

    room.take(DayStep::End).await;
    let after = room.ask(&kept, "stop").send().await;
    assert!(
        after.is_err() || after.unwrap().status() == 401,
        "it refuses, and then closes"
    );
}

#[tokio::test]
async fn another_host_or_origin_is_refused() {
    let room = Room::open(false).await;
    let token = room.token("on-call");
    let ask = |name: &str, value: &str| status(room.ask(&token, "check-in").header(name, value));
    assert_eq!(ask("host", "rebound.example").await, 403);
    assert_eq!(ask("origin", "http://elsewhere.example").await, 403);
    assert_eq!(ask("origin", "null").await, 403);
    assert_eq!(ask("origin", &room.server.url).await, 200);

    let page = client().get(&room.server.url).send().await.unwrap();
    let policy = page.headers()["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'; script-src 'self';"));
}

#[tokio::test]
async fn no_limit_on_size_rate_or_connections_holds_up_the_stop() {
    let room = Room::open(false).await;
    let token = room.token("on-call");
    let long = json!({"run": "any", "text": "x".repeat(OBSERVER_REQUEST_BYTES)});
    assert_eq!(status(room.ask(&token, "note").json(&long)).await, 413);

    // Twice the allowance, since a slow machine may cross into its next window.
    let mut limited = false;
    for _ in 0..=2 * OBSERVER_WRITES {
        limited = limited || status(room.ask(&token, "note")).await == 429;
    }
    assert!(limited);

    let address = room.server.url.trim_start_matches("http://");
    let mut idle = vec![];
    for _ in 0..OBSERVER_CONNECTIONS {
        idle.push(TcpStream::connect(address).await.unwrap());
    }
    let stopped = body(room.ask(&token, "stop")).await;
    assert_eq!(stopped, json!({"confirmed": true}));
}

#[tokio::test]
async fn with_tls_it_shows_the_announced_certificate_and_speaks_nothing_else() {
    let room = Room::open(true).await;
    let response = room
        .ask(&room.token("on-call"), "view")
        .send()
        .await
        .unwrap();
    assert_eq!(response.status(), 200);
    let shown = response
        .extensions()
        .get::<reqwest::tls::TlsInfo>()
        .unwrap();
    assert_eq!(
        shown.peer_certificate().map(tls::fingerprint),
        room.server.fingerprint
    );
    assert!(
        client()
            .get(room.server.url.replace("https:", "http:"))
            .send()
            .await
            .is_err()
    );
}

/// Nothing is bound or reached here: the addresses only go to the rule.
#[test]
fn any_address_but_loopback_needs_tls() {
    let needs_tls = |address: &str| {
        let address = Some(address.parse().unwrap());
        ServeObservers {
            address,
            tls: Some(false),
            ..ServeObservers::default()
        }
        .needs_tls()
    };
    let addresses = ["127.0.0.1", "::1", "192.0.2.7", "2001:db8::7"];
    assert_eq!(addresses.map(needs_tls), [false, false, true, true]);
}
