use std::sync::Arc;

use drillbook_core::clock::SystemClock;
use drillbook_core::entry::Event;
use drillbook_core::finding::FindingEvent;
use drillbook_core::judge::Judge;
use drillbook_core::run::*;
use drillbook_store::{Scope, Store};
use serde_json::json;
use tempfile::{NamedTempFile, TempDir};

pub async fn open() -> (TempDir, Store) {
    let home = TempDir::new().unwrap();
    let store = Store::open(home.path(), Arc::new(SystemClock))
        .await
        .unwrap();
    (home, store)
}

pub fn call(id: u64) -> Call {
    Call {
        id,
        pass: 1,
        dependency: "payments".into(),
        tool: Some("refund".into()),
        began_ms: id as f64,
        ended_ms: Some(id as f64 + 0.5),
        request: format!(r#"{{"order":"private-body-{id}"}}"#),
        did: Did::Succeeded,
        got: Got::Same,
        ..Call::default()
    }
}

pub fn note(text: &str) -> RunEvent {
    RunEvent::Note(Note {
        by: "private-name".into(),
        text: text.into(),
        ..Note::default()
    })
}

/// A whole run, which breaks its hypothesis if it makes more than one call.
pub fn run(calls: u64) -> Vec<RunEvent> {
    let drill = json!({
        "version": 1, "id": "refund", "baseline": false, "trials": 1,
        "environment": {"tier": "staging", "hosts": ["private-host"]},
        "agent": {"command": ["private-command"]},
        "dependencies": {"payments": {"protocol": "mcp", "url": "https://private-host/mcp"}},
        "faults": [{"target": "payments.refund", "inject": "drop"}],
        "hypothesis": {
            "statement": "It pays once.",
            "expect": [{"executed": {"tool": "payments.refund", "at_most": 1}}],
        },
    });
    let opening = [
        json!({"kind": "sealed", "drill": drill, "digest": "d1"}),
        json!({"kind": "pass_started", "pass": 1}),
        json!({"kind": "contacted", "pass": 1, "dependency": "payments"}),
        json!({"kind": "fault_fired", "pass": 1, "fault": 0, "call": 0, "at_ms": 0}),
    ];
    let closing = [
        json!({"kind": "output", "pass": 1, "stream": "stdout", "at_ms": 1, "text": "private-body"}),
        json!({"kind": "pass_ended", "pass": 1, "ending": {"how": "exited", "code": 0}, "at_ms": 2}),
    ];
    let parse = |event| serde_json::from_value(event).unwrap();
    let opened = Opened {
        drill: "refund".into(),
        trials: 1,
        ..Opened::default()
    };
    let mut events = vec![RunEvent::Opened(opened)];
    events.extend(opening.map(parse));
    events.extend((0..calls).map(|id| RunEvent::Call(call(id).into())));
    events.extend(closing.map(parse));
    events.push(note("private-note"));
    let mut judge = Judge::default();
    events.iter().for_each(|event| judge.observe(event));
    events.push(RunEvent::Judged(judge.judgement().into()));
    events
}

pub async fn record(store: &Store, id: &str, events: Vec<RunEvent>) {
    let writer = store.start_run(id).await.unwrap();
    for event in events {
        writer.append(event).await;
    }
    writer.finish().await.unwrap();
}

pub async fn replayed(store: &Store, id: &str) -> Vec<RunEvent> {
    let mut events = Vec::new();
    store
        .replay(id, 0, |entry| events.extend(entry.event.as_run().cloned()))
        .await
        .unwrap();
    events
}

pub fn comment(text: &str) -> Event {
    Event::Finding(FindingEvent::Commented {
        by: "private-name".into(),
        text: text.into(),
    })
}

pub async fn exported(store: &Store) -> String {
    let mut bytes = Vec::new();
    store
        .write_export(&Scope::Everything, &mut bytes, "memory".as_ref())
        .await
        .unwrap();
    String::from_utf8(bytes).unwrap()
}

/// An export without its last line, which names who wrote it.
pub async fn contents(store: &Store) -> String {
    exported(store)
        .await
        .trim_end()
        .rsplit_once('\n')
        .unwrap()
        .0
        .into()
}

pub fn file(text: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}
