//! Streams that share a connection, to an upstream of either version.

use drillbook_core::run::{Did, Got, StopSource};
use h2::Reason;
use http::Version;
use serde_json::{Value, json};

use crate::support::http2::{Agent, Upstream, head, next_chunk, reply, rest};
use crate::support::*;

async fn rig_for(upstream: &Upstream, faults: Value) -> (Rig, Agent) {
    let tools = json!({"refund": "POST /refunds"});
    let dependency = json!({"protocol": "http", "url": upstream.url, "tools": tools});
    let rig = Rig::new(dependency, faults).await;
    let agent = Agent::connect(&rig.address()).await;
    (rig, agent)
}

#[tokio::test]
async fn a_call_and_its_trailers_pass_unchanged_whether_or_not_the_reply_is_held() {
    let held = json!([{"target": "dep", "inject": "delay", "by": "1ms", "at": "mid-reply"}]);
    for faults in [json!([]), held] {
        let mut upstream = Upstream::start(true).await;
        let (mut rig, mut agent) = rig_for(&upstream, faults).await;
        let (request, asked) = agent.open(&rig.url("/refunds?a=%20"), &[]);
        request.send("{}");
        request.end_with(&[("x-sum", "1")]);

        let arrival = upstream.next().await;
        let wanted = format!("{}/refunds?a=%20", upstream.url);
        assert_eq!(arrival.request.uri().to_string(), wanted);
        assert!(arrival.request.headers().is_empty());
        let (writer, sent) = arrival.begin_reply(&[]);
        let (body, trailers) = rest(sent).await.unwrap();
        assert!(body == "{}" && trailers["x-sum"] == "1");
        writer.send("paid");
        writer.end_with(&[("x-sum", "2")]);

        let (body, trailers) = rest(head(asked).await.unwrap().into_body()).await.unwrap();
        assert!(body == "paid" && trailers["x-sum"] == "2");
        let call = rig.calls().await.remove(0);
        assert_eq!(
            (call.name().as_str(), call.did, call.received()),
            ("dep.refund", Did::Succeeded, "paid")
        );
    }
}

#[tokio::test]
async fn an_upstream_with_only_http1_gets_a_host_and_one_line_of_cookies() {
    let mut upstream = Upstream::start(false).await;
    let (rig, mut agent) = rig_for(&upstream, json!([])).await;
    agent.open(&rig.url("/a"), &[("cookie", "a=1"), ("cookie", "b=2")]);
    let request = upstream.next().await.request;
    assert_eq!(request.version(), Version::HTTP_11);
    assert_eq!(request.uri().to_string(), "/a");
    assert_eq!(request.headers()["cookie"], "a=1; b=2");
    assert_eq!(request.headers()["host"], upstream.url["http://".len()..]);
}

#[tokio::test]
async fn a_dropped_or_hung_stream_leaves_the_others_and_their_records_whole() {
    for (inject, at, did, got) in [
        (
            "drop",
            "before-execution",
            Did::NotForwarded,
            Got::Disconnected,
        ),
        ("drop", "after-execution", Did::Succeeded, Got::Disconnected),
        ("drop", "mid-reply", Did::Succeeded, Got::Disconnected),
        ("hang", "after-execution", Did::Succeeded, Got::Nothing),
    ] {
        for speaks_http2 in [true, false] {
            let mut upstream = Upstream::start(speaks_http2).await;
            let fault = json!({"target": "dep.refund", "inject": inject, "at": at});
            let (mut rig, mut agent) = rig_for(&upstream, json!([fault])).await;
            let streaming = agent.post(&rig.url("/stream"));
            let (stream, _) = upstream.next().await.begin_reply(&[]);
            stream.send("one ");
            let mut streaming = head(streaming).await.unwrap().into_body();
            assert_eq!(next_chunk(&mut streaming).await, "one ");

            let struck = tokio::spawn(reply(agent.post(&rig.url("/refunds"))));
            if did == Did::Succeeded {
                upstream.next().await.begin_reply(&[]).0.send("paid");
            }
            rig.fired().await;
            if inject == "drop" {
                eventually(|| struck.is_finished()).await;
            }
            stream.send("two");
            drop(stream);
            assert_eq!(rest(streaming).await.unwrap().0, "two");
            let later = agent.post(&rig.url("/later"));
            upstream.next().await.begin_reply(&[]).0.send("fine");
            assert_eq!(reply(later).await.unwrap(), "fine");

            let calls = rig.calls().await;
            assert_eq!(struck.await.unwrap(), None);
            assert_eq!((calls[1].did, calls[1].got), (did, got), "{fault}");
            assert_eq!(
                [calls[0].received(), calls[2].received()],
                ["one two", "fine"]
            );
        }
    }
}

#[tokio::test]
async fn an_outage_breaks_its_own_streams_and_not_those_of_a_dependency_on_the_same_host() {
    let (mut pay, mut tax) = (Upstream::start(true).await, Upstream::start(true).await);
    let at = |upstream: &Upstream, path: &str| {
        let intercept = format!("http://shop.test/{path}");
        json!({"protocol": "http", "url": upstream.url, "intercept": intercept})
    };
    let mut rig = Rig::of(json!({
        "dependencies": {"pay": at(&pay, "pay"), "tax": at(&tax, "tax")},
        "faults": [{"target": "pay", "inject": "kill", "calls": 3}],
    }))
    .await;
    let (_open, address) = rig.proxy.intercepts().serve_forward().unwrap();
    let mut agent = Agent::connect(&address.to_string()).await;
    let spared = agent.post("http://shop.test/tax/rates");
    let at_tax = tax.next().await;
    let waiting = agent.post("http://shop.test/pay/1");
    let _unanswered = pay.next().await;
    let streaming = agent.post("http://shop.test/pay/2");
    let _unended = pay.next().await.begin_reply(&[]);
    let streaming = head(streaming).await.unwrap().into_body();

    assert_eq!(reply(agent.post("http://shop.test/pay/3")).await, None);
    assert_eq!((reply(waiting).await, rest(streaming).await), (None, None));
    at_tax.begin_reply(&[]).0.send("20%");
    assert_eq!(reply(spared).await.unwrap(), "20%");
    let got = Vec::from_iter(rig.calls().await.iter().map(|call| call.got));
    assert_eq!(got[0], Got::Same);
    assert_eq!(got[1..], [Got::Disconnected; 3]);
}

#[tokio::test]
async fn after_the_stop_nothing_more_reaches_the_tool_on_any_stream() {
    let mut upstream = Upstream::start(true).await;
    let fault = json!({"target": "dep.refund", "inject": "delay", "by": "1h"});
    let (mut rig, mut agent) = rig_for(&upstream, json!([fault])).await;
    let duplex = [("content-type", "application/vnd.amazon.eventstream")];
    let (talking, _asked) = agent.open(&rig.url("/talk"), &duplex);
    talking.send("before");
    let (_writer, mut heard) = upstream.next().await.begin_reply(&[]);
    assert_eq!(next_chunk(&mut heard).await, "before");
    let held = agent.post(&rig.url("/refunds"));
    rig.fired().await;

    rig.proxy.stop();
    talking.send("after");
    drop(talking);
    let late = agent.post(&rig.url("/late"));
    assert_eq!(rest(heard).await, None);
    assert_eq!((reply(held).await, reply(late).await), (None, None));
    soon(rig.proxy.shutdown()).await;
    assert!(upstream.arrivals.is_empty());
    assert_eq!(rig.calls().await[1].did, Did::NotForwarded);
}

#[tokio::test]
async fn a_live_credential_in_trailers_or_late_in_an_open_stream_is_not_forwarded() {
    for is_open in [false, true] {
        let mut upstream = Upstream::start(true).await;
        let (rig, mut agent) = rig_for(&upstream, json!([])).await;
        let duplex = [("content-type", "application/vnd.amazon.eventstream")];
        let (request, _asked) = agent.open(&rig.url("/talk"), &duplex);
        if is_open {
            let (_writer, heard) = upstream.next().await.begin_reply(&[]);
            request.send(LIVE_KEY);
            drop(request);
            assert_eq!(rest(heard).await, None);
        } else {
            request.end_with(&[("x-key", LIVE_KEY)]);
        }
        assert_eq!(rig.stop_cause().await.source, StopSource::Safety);
        assert!(upstream.arrivals.is_empty());
    }
}

#[tokio::test]
async fn a_stream_that_the_agent_resets_is_reset_at_the_tool_whose_work_is_then_out_of_sight() {
    let mut upstream = Upstream::start(true).await;
    let (mut rig, mut agent) = rig_for(&upstream, json!([])).await;
    let asked = agent.post(&rig.url("/refunds"));
    let mut arrival = upstream.next().await;
    assert_eq!(rig.proxy.work().out_of_sight_for, None);
    asked.abort();
    soon(arrival.reply.closed()).await;
    eventually(|| rig.proxy.work().out_of_sight_for.is_some()).await;
    let call = rig.calls().await.remove(0);
    assert_eq!((call.did, call.got), (Did::Unknown, Got::Nothing));
}

#[tokio::test]
async fn a_stream_is_sent_again_only_if_the_upstream_turned_it_away_unread() {
    for (reason, arrivals, got) in [
        (Reason::REFUSED_STREAM, 2, Got::Same),
        (Reason::INTERNAL_ERROR, 1, Got::Disconnected),
    ] {
        let ((listener, address), ledger) = (listener().await, Ledger::default());
        let entries = ledger.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let entries = entries.clone();
                tokio::spawn(async move {
                    let Ok(mut server) = h2::server::handshake(socket).await else {
                        return;
                    };
                    while let Some(Ok((request, mut reply))) = server.accept().await {
                        match entries.add(request.uri().path()) {
                            1 => reply.send_reset(reason),
                            _ => drop(reply.send_response(http::Response::new(()), true)),
                        }
                    }
                });
            }
        });
        let dependency = json!({"protocol": "http", "url": format!("http://{address}")});
        let mut rig = Rig::new(dependency, json!([])).await;
        let mut agent = Agent::connect(&rig.address()).await;
        let is_answered = reply(agent.post(&rig.url("/"))).await.is_some();
        assert_eq!(is_answered, got == Got::Same);
        assert_eq!(
            (ledger.entries().len(), rig.calls().await[0].got),
            (arrivals, got)
        );
    }
}
