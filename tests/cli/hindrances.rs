//! When this machine is in the way, a command says so.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use drillbook_core::limits::NOTE_BYTES;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Connection, SqliteConnection};

use crate::support::Sandbox;
use crate::support::upstream::Upstream;

/// On memory and on processor time. A limit that held only without them would be none.
const CAPS: &str = "ulimit -d 500000; ulimit -t 60";

#[test]
fn a_run_says_that_the_database_is_locked_and_goes_on_once_it_is_not() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write("drill.yaml", upstream.drill("refund; true"));
    sandbox.json(&["runs"], 0);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let record = SqliteConnectOptions::new().filename(sandbox.path("home/record.db"));
    let mut other = runtime
        .block_on(SqliteConnection::connect_with(&record))
        .unwrap();
    runtime
        .block_on(sqlx::query("BEGIN EXCLUSIVE").execute(&mut other))
        .unwrap();

    let capped = format!(r#"{CAPS}; exec "$0" run drill.yaml --observer ci"#);
    let mut run = sandbox.program("sh", &["-c", &capped, env!("CARGO_BIN_EXE_drillbook")]);
    let mut run = run
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut told = BufReader::new(run.stderr.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let warning = told.find(|line| line.contains("locked by another program"));
    let requests = upstream.requests();
    runtime.block_on(other.close()).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(0));
    assert!(warning.unwrap().contains("record.db"));
    assert_eq!(
        requests, [""; 0],
        "no pass begins before its seal is stored"
    );
}

#[test]
fn a_limit_on_file_size_ends_a_run_with_a_message() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write("drill.yaml", upstream.drill("refund; true"));
    for blocks in [0, 8] {
        let limited =
            format!(r#"{CAPS}; ulimit -f {blocks}; exec "$0" run drill.yaml --observer ci"#);
        let ran = sandbox.shell(&limited).exits(2);
        assert!(ran.stderr.contains("`ulimit -f`"), "{ran:?}");
    }
    sandbox.json(&["run", "drill.yaml", "--observer", "ci"], 0);
}

#[test]
fn a_run_whose_record_was_cut_short_says_that_calls_may_be_missing() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let agent = r#"while refund -d "$(head -c 9000 /dev/urandom | od -An -tx1)"; do :; done"#;
    let drill = upstream
        .drill(agent)
        .replace("refunds\\\"; }", "refunds\\\" \\\"$@\\\"; }");
    sandbox.write("drill.yaml", drill);
    sandbox.shell(r#"ulimit -f 1000; exec "$0" baseline drill.yaml"#);
    let run = sandbox.json(&["runs"], 0)[0]["run"].clone();
    let shown = sandbox.run(&["show", run.as_str().unwrap()]);
    let warning = "More calls may have reached a tool than the record holds";
    assert!(shown.stdout.contains(warning), "{shown:?}");
}

#[test]
fn a_reason_past_its_limit_is_cut_and_still_holds() {
    let sandbox = Sandbox::new();
    let reason = "é".repeat(NOTE_BYTES);
    let capped = format!(r#"{CAPS}; exec "$0" abort --hold --reason {reason} --json"#);
    let held = sandbox.shell(&capped).exits(0);
    assert!(held.stderr.contains("cut to its limit of 16 KiB"));
    assert_eq!(held.json()["hold"]["reason"], reason[..NOTE_BYTES]);
}

#[test]
fn thousands_of_patterns_are_refused_within_a_cap_on_memory_and_processor_time() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let check = |n| format!("    - answer: {{ not_matches: '\\w{{20}}{n}' }}\n");
    let checks: String = (0..2_000).map(check).collect();
    sandbox.write("drill.yaml", upstream.drill("true") + &checks);
    let capped = format!(r#"{CAPS}; exec "$0" check drill.yaml"#);
    let ran = sandbox.shell(&capped).exits(2);
    assert!(ran.stderr.contains("32 MiB"), "{ran:?}");
}
