//! The guard and real process trees, with and without namespaces. What happens when the engine
//! itself is killed or frozen is tested on the real executable, in `tests/cli/safety`.
#![cfg(target_os = "linux")]

mod commands;
mod fence;
#[path = "../../../../../tests/support/skipped.rs"]
mod skipped;
mod sockets;
mod trees;

use std::time::Duration;

use drillbook_guard::{Child, Guard, GuardConfig, Host, Spawn, StartError};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

const DEADLINE: Duration = Duration::from_secs(20);

struct Run {
    guard: Guard,
    home: TempDir,
}

fn start_in(home: &TempDir, namespaces: bool) -> Result<Guard, StartError> {
    let host = Host {
        executable: Some(env!("CARGO_BIN_EXE_guard-test-host").into()),
        namespaces,
    };
    Guard::start_on(
        host,
        GuardConfig {
            home: home.path().into(),
            run: "run-1".into(),
        },
    )
}

/// Whether this machine lets this user have namespaces, by a witness other than the guard.
fn has_namespaces() -> bool {
    let mut unshare = std::process::Command::new("unshare");
    let tried = unshare.args(["-Urnpf", "--mount-proc", "true"]).output();
    tried.is_ok_and(|output| output.status.success())
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

impl Run {
    fn start(namespaces: bool) -> Self {
        let home = TempDir::new().unwrap();
        Self {
            guard: start_in(&home, namespaces).unwrap(),
            home,
        }
    }

    #[track_caller]
    fn both_ways() -> [Self; 2] {
        if !has_namespaces() {
            skipped::skipped("the part that needs namespaces, which this user may not have here");
        }
        [Self::start(true), Self::start(false)]
    }

    fn order(&self, argv: &[&str]) -> Spawn {
        Spawn {
            argv: words(argv),
            cwd: self.home.path().into(),
            ..Spawn::default()
        }
    }

    /// Returns once the program has printed a line.
    async fn ready(&self, argv: &[&str]) -> Child {
        let mut child = self.guard.spawn(self.order(argv)).await.unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .await
            .unwrap();
        assert_eq!(line, "ready\n");
        child
    }
}

/// Every process of a tree holds its standard output, so this ends only when all have gone.
async fn output(child: &mut Child) -> String {
    let mut text = String::new();
    let read = child.stdout.as_mut().unwrap().read_to_string(&mut text);
    tokio::time::timeout(DEADLINE, read)
        .await
        .expect("a process survived")
        .unwrap();
    text
}
