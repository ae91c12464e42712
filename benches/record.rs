//! Records a small and a large run, then times the command line on both. `scripts/bench-record`
//! starts this, with the executable in `DRILLBOOK`.

#[path = "../tests/support/postgres.rs"]
mod postgres;
#[allow(dead_code)]
#[path = "../src-tauri/crates/store/tests/it/support.rs"]
mod support;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use drillbook_core::judge::Judge;
use drillbook_core::redact::Redactor;
use drillbook_core::run::{Call, RunEvent};
use drillbook_store::Store;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use postgres::{PASSWORD, Postgres};

/// Processor time is the fairer figure on a machine that is doing other things.
#[derive(Clone, Copy)]
struct Cost {
    wall: f64,
    processor: f64,
    megabytes: f64,
}

fn processor_time(who: UsageWho) -> f64 {
    let usage = getrusage(who).unwrap();
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}

fn peak_megabytes(process: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.trim_end_matches("kB").trim().parse::<f64>().ok()? / 1000.0)
}

fn measure(program: &str, home: &Path, args: &[&str]) -> Cost {
    let (start, before) = (Instant::now(), processor_time(UsageWho::RUSAGE_CHILDREN));
    let mut command = Command::new(program);
    command
        .args(args)
        .current_dir(home)
        .env("DRILLBOOK_HOME", home)
        .env("PGPASSWORD", PASSWORD);
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let mut megabytes = 0.0;
    while child.try_wait().unwrap().is_none() {
        megabytes = peak_megabytes(&child.id().to_string()).unwrap_or(megabytes);
        std::thread::sleep(Duration::from_millis(2));
    }
    assert!(child.wait().unwrap().success(), "{program} {args:?} failed");
    let processor = processor_time(UsageWho::RUSAGE_CHILDREN) - before;
    Cost {
        wall: start.elapsed().as_secs_f64(),
        processor,
        megabytes,
    }
}

/// The way that the engine does it: redact, judge, store.
async fn record(store: &Store, calls: u64) -> Cost {
    let (start, before) = (Instant::now(), processor_time(UsageWho::RUSAGE_SELF));
    let (mut redactor, mut judge) = (Redactor::for_this_process(), Judge::default());
    let frame = support::run(0);
    let traffic = (0..calls).map(|id| {
        let reply = format!(
            r#"{{"refund":"re_{id}","status":"succeeded","amount":{}}}"#,
            id % 9973
        );
        RunEvent::Call(
            Call {
                reply,
                ..support::call(id)
            }
            .into(),
        )
    });
    let writer = store.start_run("run").await.unwrap();
    for event in frame[..5]
        .iter()
        .cloned()
        .chain(traffic)
        .chain(frame[5..8].iter().cloned())
    {
        for event in redactor.event(event) {
            judge.observe(&event);
            writer.append(event).await;
        }
    }
    writer
        .append(RunEvent::Judged(judge.judgement().into()))
        .await;
    writer.finish().await.unwrap();
    let processor = processor_time(UsageWho::RUSAGE_SELF) - before;
    let megabytes = peak_megabytes("self").unwrap();
    Cost {
        wall: start.elapsed().as_secs_f64(),
        processor,
        megabytes,
    }
}

async fn costs(drillbook: &str, calls: u64) -> Vec<(&'static str, Cost)> {
    let (home, store) = support::open().await;
    let recording = record(&store, calls).await;
    store.close().await;
    let run = |args: &[&str]| measure(drillbook, home.path(), args);
    let mut costs = vec![
        ("record", recording),
        ("export", run(&["export", "run", "--out", "run.jsonl"])),
        ("verify", run(&["verify", "run.jsonl"])),
        (
            "sha256sum of the export",
            measure("sha256sum", home.path(), &["run.jsonl"]),
        ),
    ];
    let server = Postgres::start();
    costs.push(("first sync", run(&["sync", &server.url()])));
    let mut idle: Vec<_> = (0..11).map(|_| run(&["sync", &server.url()])).collect();
    idle.sort_by(|one, other| one.wall.total_cmp(&other.wall));
    costs.push(("sync with nothing new (median of 11)", idle[5]));
    let size = |name| home.path().join(name).metadata().unwrap().len() / calls;
    let (stored, exported) = (size("record.db"), size("run.jsonl"));
    println!("{calls} calls: {stored} bytes a call stored, {exported} exported");
    costs
}

#[tokio::main]
async fn main() {
    let drillbook = std::env::var("DRILLBOOK").expect("DRILLBOOK names the executable");
    let calls = std::env::args()
        .nth(1)
        .map_or(100_000, |text| text.parse().unwrap());
    let (small, large) = (
        costs(&drillbook, calls).await,
        costs(&drillbook, calls * 10).await,
    );
    println!(
        "\n| | {calls} calls | {} calls | Processor ratio | Memory ratio |",
        calls * 10
    );
    println!("|---|---|---|---|---|");
    let cell = |cost: Cost| {
        format!(
            "{:.3} s ({:.3} s), {:.0} MB",
            cost.processor, cost.wall, cost.megabytes
        )
    };
    for ((name, small), (_, large)) in small.into_iter().zip(large) {
        let (time, memory) = (
            large.processor / small.processor,
            large.megabytes / small.megabytes,
        );
        println!(
            "| {name} | {} | {} | {time:.1} | {memory:.2} |",
            cell(small),
            cell(large)
        );
    }
    println!("\nEach cell is processor time (wall time), and peak resident memory.");
}
