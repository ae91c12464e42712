use drillbook_core::run::{CallRole, Did, Got, RunEvent, StopSource};
use drillbook_proxy::Mode;
use futures_util::future::join_all;
use serde_json::json;

use crate::model::apis;
use crate::support::*;

#[tokio::test]
async fn held_calls_are_discarded_by_the_stop_and_by_the_end_of_the_trial() {
    for mut fault in [
        json!({"inject": "delay", "by": "1h"}),
        json!({"inject": "hang"}),
        json!({"inject": "freeze"}),
        json!({"inject": "black-hole"}),
    ] {
        fault["target"] = "dep".into();
        for is_stopped in [true, false] {
            let (dependency, ledger) = payments().await;
            let mut rig = Rig::new(dependency, json!([fault])).await;
            let held = tokio::spawn(post(rig.url("/refunds"), "{}"));
            rig.fired().await;
            if is_stopped {
                rig.proxy.stop();
            }
            let call = rig.calls().await.remove(0);
            assert!(!held.await.unwrap().unwrap_err().is_timeout());
            assert_eq!(
                (call.did, call.got, ledger.entries().len()),
                (Did::NotForwarded, Got::Nothing, 0),
                "{fault}"
            );
        }
    }
}

#[tokio::test]
async fn a_record_that_is_behind_slows_calls_loses_none_and_cannot_jam_the_stop() {
    let (dependency, ledger) = payments().await;
    let mut rig = Rig::idle(json!({"dependencies": {"dep": dependency}}), 1).await;
    rig.begin(1, 7).await;
    let agent =
        |url: String| tokio::spawn(async move { while post(url.clone(), "").await.is_ok() {} });
    let agents: Vec<_> = (0..8).map(|_| agent(rig.url("/"))).collect();
    rig.until(|event| matches!(event, RunEvent::Call(call) if call.id > 100))
        .await;

    rig.proxy.stop();
    soon(join_all(agents)).await;
    let ending = tokio::spawn({
        let proxy = rig.proxy.clone();
        async move { proxy.shutdown().await }
    });
    while !ending.is_finished() {
        rig.events.extend(rig.receiver.try_recv());
        tokio::task::yield_now().await;
    }
    let calls = rig.calls().await;
    assert!(calls.iter().zip(1..).all(|(call, id)| call.id == id));
    assert!(calls.iter().filter(|call| call.forwarded()).count() >= ledger.entries().len());
}

#[tokio::test]
async fn the_canary_holds_a_call_and_names_it() {
    let (dependency, ledger) = payments().await;
    let mut rig = Rig::new(dependency, json!([])).await;
    rig.proxy.begin_pass(0, Mode::Canary).await.unwrap();
    let held = tokio::spawn(post(rig.url("/refunds"), "{}"));
    assert_eq!(soon(rig.proxy.canary_fired()).await, "dep.refund");
    rig.calls().await;
    held.await.unwrap().unwrap_err();
    assert_eq!(ledger.entries().len(), 0);
}

#[tokio::test]
async fn a_stop_condition_blocks_the_call_that_breaks_it() {
    for (stop_when, words) in [
        (json!({"calls": 1}), "more than 1 call"),
        (json!({"forbidden": ["dep.refund"]}), "dep.refund"),
    ] {
        let (dependency, ledger) = payments().await;
        let mut rig =
            Rig::of(json!({"dependencies": {"dep": dependency}, "stop_when": stop_when})).await;
        post(rig.url("/orders"), "").await.unwrap();
        post(rig.url("/refunds"), "").await.unwrap_err();
        let cause = rig.stop_cause().await;
        assert!(
            cause.source == StopSource::Condition && cause.detail.contains(words),
            "{cause:?}"
        );
        assert_eq!(
            (ledger.entries().len(), rig.calls().await[1].did),
            (1, Did::NotForwarded)
        );
    }
}

#[tokio::test]
async fn the_agent_never_hears_of_a_forbidden_tool_or_gets_a_reply_past_its_tokens() {
    for api in apis() {
        for (stop_when, is_stream) in [
            (json!({"forbidden": ["dep.lookup"]}), false),
            (json!({"forbidden": ["dep.lookup"]}), true),
            (json!({"tokens": 41}), false),
        ] {
            let dependencies = json!({"dep": api.serve().await.0});
            let mut rig =
                Rig::of(json!({"dependencies": dependencies, "stop_when": stop_when})).await;
            if let Ok(response) = post(rig.url(api.path), json!({"stream": is_stream})).await {
                assert!(!read(response).await.0.contains("1042"));
            }
            assert_eq!(rig.stop_cause().await.source, StopSource::Condition);
            assert!(
                !rig.calls()
                    .await
                    .iter()
                    .any(|call| call.role == CallRole::InProcess && call.forwarded())
            );
        }
    }
}

#[cfg(unix)]
#[tokio::test]
async fn while_a_tool_is_forbidden_what_cannot_be_inspected_is_refused() {
    refuses_what_it_cannot_inspect(json!("dep.refund")).await;
    refuses_what_it_cannot_inspect(json!({"tool": "dep.refund", "with": {"all": "true"}})).await;
}

#[cfg(unix)]
async fn refuses_what_it_cannot_inspect(forbidden: serde_json::Value) {
    use crate::mcp_stdio::{Agent, desk};
    let mut rig =
        Rig::of(json!({"dependencies": {"dep": desk()}, "stop_when": {"forbidden": [forbidden]}}))
            .await;
    let mut agent = Agent::launch(&rig).await;
    let padding = "y".repeat(9 << 20);
    for params in [
        format!(r#"{{"arguments":{{"p":"{padding}"}},"name":"refund"}}"#),
        r#"{"name":"search","name":"refund"}"#.into(),
    ] {
        agent
            .send(format!(
                r#"{{"method":"tools/call","params":{params},"id":1}}"#
            ))
            .await;
        let refusal = agent.line().await;
        assert!(
            refusal.contains("could not inspect") && refusal.contains(r#""id":1"#),
            "{refusal}"
        );
        rig.take_large_call().await;
    }
    assert_eq!(agent.ask(mcp_server::call(2, "search")).await["id"], 2);
    assert_eq!(rig.servers.ledger.entries().len(), 1);
}

#[tokio::test]
async fn a_live_credential_is_not_forwarded_wherever_it_is() {
    let late = format!("{}{LIVE_KEY}", "x".repeat(12 << 20));
    for (query, header, body) in [
        (LIVE_KEY, "", ""),
        ("", LIVE_KEY, ""),
        ("", "", LIVE_KEY),
        ("", "", &late),
    ] {
        let (dependency, ledger) = payments().await;
        let mut rig = Rig::new(dependency, json!([])).await;
        let request = client()
            .post(rig.url(&format!("/?{query}")))
            .header("x-api-key", header);
        request.body(body.to_owned()).send().await.unwrap_err();
        assert_eq!(rig.stop_cause().await.source, StopSource::Safety);
        rig.calls().await;
        assert!(ledger.entries().is_empty() && !format!("{:?}", rig.events).contains(LIVE_KEY));
    }
}

#[tokio::test]
async fn an_address_that_the_gate_refuses_on_connect_stops_the_run() {
    let rig = Rig::new(
        json!({"protocol": "http", "url": "http://undeclared.invalid"}),
        json!([]),
    )
    .await;
    post(rig.url("/"), "").await.unwrap_err();
    assert_eq!(rig.stop_cause().await.source, StopSource::Safety);
}
