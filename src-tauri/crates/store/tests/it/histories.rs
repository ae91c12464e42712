//! Long conversations, in which each request repeats all that came before it.

use chrono::Utc;
use drillbook_core::judge::Judge;
use drillbook_core::run::{Call, CallRole, ModelExchange, RunEvent};
use drillbook_store::{CallQuery, Part, Parts, Recomputed, ServerAddress, Store, verify};
use serde_json::json;

use crate::postgres::{PASSWORD, Postgres};
use crate::support::*;

const WITHHELD: &str = "[body withheld]";

/// Its words are random, so that compression cannot hide what is kept twice.
struct Chat {
    random: fastrand::Rng,
    /// The length of a question, and of an answer.
    letters: usize,
    /// Each as JSON.
    messages: Vec<String>,
    prompts: Vec<String>,
    new_bytes: usize,
}

impl Chat {
    fn new(seed: u64, letters: usize) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            letters,
            messages: Vec::new(),
            prompts: Vec::new(),
            new_bytes: 0,
        }
    }

    fn say(&mut self, role: &str, opening: &str) -> String {
        let letter = |_| match self.random.u8(..60) {
            0 => '\n',
            1 => 'é',
            _ => self.random.alphanumeric(),
        };
        let text = opening.to_owned() + &(0..self.letters).map(letter).collect::<String>();
        let message = json!({"role": role, "content": text}).to_string();
        self.new_bytes += message.len();
        self.messages.push(message);
        text
    }

    fn turn(&mut self, id: u64, opening: &str) -> Call {
        let question = self.say("user", opening);
        self.prompts.push(question);
        let messages = self.messages.join(",");
        let reply = self.say("assistant", "");
        Call {
            dependency: "model".into(),
            tool: None,
            role: CallRole::Model,
            request: format!(r#"{{"messages":[{messages}],"stream":true}}"#),
            model: Some(ModelExchange {
                prompts: self.prompts.clone(),
                text: reply.clone(),
                ..ModelExchange::default()
            }),
            reply,
            ..call(id)
        }
    }

    fn turns(&mut self, count: u64) -> Vec<Call> {
        let turn = |id| self.turn(id, &format!("question-{id}, "));
        (1..=count).map(turn).collect()
    }
}

/// A stream is recorded once while it flows, and again at its end.
fn snapshots(call: &Call) -> [RunEvent; 2] {
    let mut open = call.clone();
    (open.ended_ms, open.reply) = (None, String::new());
    open.model.as_mut().unwrap().text.clear();
    [open, call.clone()].map(|call| RunEvent::Call(call.into()))
}

fn run_of(calls: &[Call]) -> Vec<RunEvent> {
    let mut events = run(0);
    events.pop();
    events.splice(5..5, calls.iter().flat_map(snapshots));
    let mut judge = Judge::default();
    events.iter().for_each(|event| judge.observe(event));
    events.push(RunEvent::Judged(judge.judgement().into()));
    events
}

/// Every entry has a batch to itself, as those of a slow model do.
async fn record_slowly(store: &Store, events: impl IntoIterator<Item = RunEvent>) {
    let writer = store.start_run("r").await.unwrap();
    for event in events {
        writer.append(event).await;
        writer.flush().await.unwrap();
    }
}

async fn calls(store: &Store, query: serde_json::Value) -> Vec<Call> {
    let query: CallQuery = serde_json::from_value(query).unwrap();
    store.calls("r", &query).await.unwrap().calls
}

#[tokio::test]
async fn two_hundred_turns_take_at_most_three_times_what_was_new_in_them() {
    let (home, store) = open().await;
    let mut chat = Chat::new(1, 2_500);
    let turns = chat.turns(200);
    assert!(turns[199].request.len() > 1_000_000);
    let events = run(0).into_iter().take(5);
    record_slowly(&store, events.chain(turns.iter().flat_map(snapshots))).await;

    assert!(calls(&store, json!({})).await == turns);
    assert!(calls(&store, json!({"ids": [200]})).await == turns[199..]);
    let export = exported(&store).await.len();
    store.close().await;
    let files = home.path().read_dir().unwrap();
    let stored: u64 = files
        .map(|file| file.unwrap().metadata().unwrap().len())
        .sum();
    for bytes in [stored as usize, export] {
        assert!(
            bytes <= 3 * chat.new_bytes,
            "{stored} and {export} for {}",
            chat.new_bytes
        );
    }
}

#[tokio::test]
async fn every_way_of_reading_gives_each_turn_whole() {
    let (_home, store) = open().await;
    let turns = Chat::new(2, 600).turns(12);
    let events = run_of(&turns);
    record_slowly(&store, events.clone()).await;
    for from in [0, 6, 17, 18] {
        let mut read = Vec::new();
        let replay = store.replay("r", from, |entry| {
            read.extend(entry.event.as_run().cloned())
        });
        replay.await.unwrap();
        assert!(read == events[from as usize..], "from {from}");
    }
    let scattered = [2, 3, 7, 11].map(|place| turns[place].clone());
    assert!(calls(&store, json!({"ids": [3, 4, 8, 12]})).await == scattered);
    assert!(calls(&store, json!({"search": "Question-10,"})).await == turns[9..]);
    let brief = calls(&store, json!({"without_history": true})).await;
    assert_eq!(
        (&*brief[11].request, &brief[11].reply),
        ("", &turns[11].reply)
    );

    let text = exported(&store).await;
    assert_eq!(
        text.matches("question-5,").count(),
        2,
        "in a request and a prompt"
    );
    let export = file(text);
    let verified = verify(export.path(), &[]).await.unwrap();
    assert_eq!(verified.runs[0].recomputed, Recomputed::Yes);
    let [(_a, imported), (_b, synced)] = [open().await, open().await];
    imported.import(export.path(), &[]).await.unwrap();
    let server = Postgres::start();
    let address = ServerAddress::parse(&server.url(), Some(PASSWORD)).unwrap();
    for side in [&store, &synced] {
        side.sync(&address, false).await.unwrap();
    }
    for copy in [&imported, &synced] {
        assert!(calls(copy, json!({})).await == turns);
    }

    store.prune(Utc::now(), false).await.unwrap();
    let pruned = calls(&store, json!({})).await;
    assert!(pruned.iter().all(|call| call.request == WITHHELD));
    let verified = store.verify().await.unwrap();
    assert_eq!(verified.runs[0].recomputed, Recomputed::PartsWithheld);
}

#[tokio::test]
async fn histories_that_are_interleaved_stamped_and_trimmed_are_kept_once() {
    let (_home, store) = open().await;
    let mut chats = [3, 4, 5].map(|seed| Chat::new(seed, 2_000));
    let mut turns = Vec::new();
    for id in 0..60 {
        let chat = &mut chats[id as usize % 3];
        if chat.prompts.len() == 8 {
            chat.messages.drain(..2);
            chat.prompts.remove(0);
        }
        let mut call = chat.turn(id, if id == 40 { "\u{1e}" } else { "" });
        call.request.insert_str(1, &format!(r#""now":{id},"#));
        turns.push(call);
    }
    record(&store, "r", run_of(&turns)).await;
    assert!(calls(&store, json!({})).await == turns);
    assert!(calls(&store, json!({"ids": [59]})).await == turns[59..]);
    let new_bytes: usize = chats.iter().map(|chat| chat.new_bytes).sum();
    let bytes = exported(&store).await.len();
    assert!(bytes < 4 * new_bytes, "{bytes} for {new_bytes}");
}

#[tokio::test]
async fn a_turn_that_is_withheld_is_not_given_away_by_those_that_repeat_it() {
    let (_home, store) = open().await;
    let mut chat = Chat::new(6, 1_200);
    let turns = [(1, ""), (2, "Ask private-name, "), (3, "")];
    let turns = turns.map(|(id, opening)| chat.turn(id, opening));
    record(&store, "r", run_of(&turns)).await;
    let outside = store.sharing(Parts::chosen(&[Part::Bodies])).await.unwrap();
    for query in [json!({}), json!({"ids": [3]})] {
        let last = calls(&outside, query).await.pop().unwrap();
        assert_eq!(last.request, WITHHELD);
        assert_eq!(last.model.unwrap().prompts, [WITHHELD]);
    }
    assert!(calls(&outside, json!({"ids": [1]})).await == turns[..1]);
    let text = exported(&outside).await;
    assert!(!text.contains("private-name"));
    let verified = verify(file(text).path(), &[]).await.unwrap();
    assert_eq!(verified.runs[0].recomputed, Recomputed::PartsWithheld);
}
