use drillbook_core::run::{Did, Got};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::*;

/// A database that greets, and then echoes.
async fn start(faults: Value) -> (Rig, Ledger, TcpStream) {
    let ((upstream, address), ledger) = (listener().await, Ledger::default());
    let entries = ledger.clone();
    tokio::spawn(async move {
        let (mut socket, mut query) = (upstream.accept().await.unwrap().0, [0; 6]);
        socket.write_all(b"hi").await.unwrap();
        while socket.read_exact(&mut query).await.is_ok() {
            entries.add(String::from_utf8_lossy(&query));
            socket.write_all(&query).await.unwrap();
        }
    });
    let rig = Rig::new(json!({"protocol": "tcp", "address": address}), faults).await;
    let mut agent = TcpStream::connect(rig.address()).await.unwrap();
    soon(agent.read_exact(&mut [0; 2])).await.unwrap();
    (rig, ledger, agent)
}

async fn query(agent: &mut TcpStream, query: &str) -> String {
    let mut reply = Vec::new();
    agent.write_all(query.as_bytes()).await.unwrap();
    soon(agent.take(6).read_to_end(&mut reply)).await.ok();
    String::from_utf8_lossy(&reply).into()
}

#[tokio::test]
async fn a_fault_strikes_the_statement_that_matches() {
    for (inject, at, reply, executions) in [
        ("drop", "before-execution", "", 1),
        ("drop", "after-execution", "", 2),
        ("drop", "mid-reply", "COM", 2),
        ("truncate", "after-execution", "COM", 2),
        ("drip", "mid-reply", "COMMIT", 2),
    ] {
        let (mut rig, ledger, mut agent) =
            start(json!([{"target": "dep", "inject": inject, "at": at, "matches": "COMMIT"}]))
                .await;
        assert_eq!(query(&mut agent, "INSERT").await, "INSERT");
        assert_eq!(query(&mut agent, "COMMIT").await, reply, "{inject} {at}");
        assert_eq!(ledger.entries().len(), executions);
        let calls = rig.calls().await;
        assert_eq!(
            (calls[0].request.as_str(), rig.firings()),
            ("INSERTCOMMIT", 1)
        );
        assert_eq!(calls[0].got == Got::Disconnected, inject == "drop");
    }
}

#[tokio::test]
async fn a_pooled_connection_is_a_call_in_each_trial_and_outlives_them() {
    let (mut rig, _, mut agent) = start(json!([])).await;
    assert_eq!(query(&mut agent, "SELECT").await, "SELECT");
    rig.begin(2, 7).await;
    assert_eq!(query(&mut agent, "UPDATE").await, "UPDATE");
    let calls: Vec<_> = rig
        .calls()
        .await
        .into_iter()
        .map(|call| (call.pass, call.did, call.reply))
        .collect();
    assert_eq!(
        calls,
        [
            (1, Did::Succeeded, "hiSELECT".into()),
            (2, Did::Succeeded, "UPDATE".into())
        ]
    );
}

#[tokio::test]
async fn a_pooled_connection_that_is_used_between_trials_works_in_the_next() {
    let (mut rig, _, mut agent) = start(json!([])).await;
    rig.proxy.end_pass().await;
    assert_eq!(query(&mut agent, "SELECT").await, "SELECT");
    rig.begin(2, 7).await;
    assert_eq!(query(&mut agent, "UPDATE").await, "UPDATE");
    let call = rig.calls().await.pop().unwrap();
    assert_eq!(
        (call.pass, call.request.as_str(), call.did),
        (2, "UPDATE", Did::Succeeded)
    );
}
