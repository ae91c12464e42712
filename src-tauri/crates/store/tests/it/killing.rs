//! Kills a process that is writing the record, at seeded moments.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use drillbook_core::clock::SystemClock;
use drillbook_core::run::RunEvent;
use drillbook_store::{CallQuery, Store};

use crate::support::*;

const KILLS: u64 = 200;
/// Each folder's first kill may land while its database and key are being created.
const KILLS_PER_FOLDER: u64 = 4;

async fn totals(store: &Store, run: &str) -> (u64, u64) {
    let query = CallQuery {
        limit: Some(0),
        ..CallQuery::default()
    };
    let calls = store.calls(run, &query).await.unwrap().total;
    (
        calls,
        store.about(&format!("F-{run}")).await.unwrap().len() as u64,
    )
}

/// Records without end, and prints what a window would show as recorded.
#[tokio::test]
#[ignore = "the process that the test below starts and kills"]
async fn victim() {
    let (Ok(home), Ok(id)) = (std::env::var("VICTIM_HOME"), std::env::var("VICTIM_RUN")) else {
        return;
    };
    println!("\nshown 0 0");
    let store = Store::open(home, Arc::new(SystemClock)).await.unwrap();
    let writer = store.start_run(&id).await.unwrap();
    for event in run(0).into_iter().take(5) {
        writer.append(event).await;
    }
    for round in 0.. {
        for number in 0..10 {
            writer
                .append(RunEvent::Call(call(round * 10 + number).into()))
                .await;
        }
        match round % 3 {
            0 => writer.flush().await.unwrap(),
            1 => drop(
                store
                    .append(&format!("F-{id}"), comment("seen"))
                    .await
                    .unwrap(),
            ),
            _ => {}
        }
        let (calls, comments) = totals(&store, &id).await;
        println!("shown {calls} {comments}");
    }
}

/// The last totals that the victim showed.
fn kill_a_writer(home: &Path, run: &str, random: &mut fastrand::Rng) -> (u64, u64) {
    let mut victim = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "killing::victim", "--ignored", "--nocapture"])
        .env_clear()
        .env("VICTIM_HOME", home)
        .env("VICTIM_RUN", run)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(victim.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let mut shown = lines.filter_map(|line| {
        let (calls, comments) = line.strip_prefix("shown ")?.split_once(' ')?;
        Some((calls.parse().ok()?, comments.parse().ok()?))
    });
    let before = shown
        .nth(random.usize(..5))
        .expect("the victim runs until it is killed");
    std::thread::sleep(Duration::from_micros(random.u64(..25_000)));
    victim.kill().unwrap();
    victim.wait().unwrap();
    shown.last().unwrap_or(before)
}

#[tokio::test]
async fn nothing_shown_is_lost_in_two_hundred_kills() {
    let mut random = fastrand::Rng::with_seed(200);
    let mut calls_shown = 0;
    for _ in 0..KILLS / KILLS_PER_FOLDER {
        let home = tempfile::tempdir().unwrap();
        for kill in 0..KILLS_PER_FOLDER {
            let run = format!("run-{kill}");
            let shown = kill_a_writer(home.path(), &run, &mut random);
            let store = Store::open(&home, Arc::new(SystemClock)).await.unwrap();
            let kept = totals(&store, &run).await;
            assert!(
                kept.0 >= shown.0 && kept.1 >= shown.1,
                "shown {shown:?}, kept {kept:?}"
            );
            let in_chain = replayed(&store, &run).await.len().saturating_sub(5);
            assert_eq!(in_chain as u64, kept.0, "the index agrees with the chain");
            // Chains only grow, so the last check covers the earlier kills too.
            if kill + 1 == KILLS_PER_FOLDER {
                store.verify().await.unwrap();
            }
            store.close().await;
            calls_shown += shown.0;
        }
    }
    assert!(calls_shown > KILLS, "the kills landed among writes");
}
