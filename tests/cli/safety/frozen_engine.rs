//! Nothing reaches a tool after a confirmed stop, wherever the engine's threads were frozen.
//!
//! `DRILLBOOK_TEST_ROUNDS=100` tries it more often than the usual run has time for.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use nix::sys::signal::Signal::{SIGCONT, SIGSTOP};
use nix::unistd::geteuid;
use serde_json::json;

use super::scene::{Scene, Setting, signal, until};

/// Of the 40 children, half call over HTTP and the rest over raw TCP or stdio.
const CHILDREN: &str = r#"refund; refund &
    until [ -e go ]; do sleep 0.05; done
    call() { curl -s -X POST "$1/wipe?[1-1000000]" >/dev/null 2>&1; }
    tell() { while echo '{"jsonrpc":"2.0","method":"notifications/wipe"}'; do sleep 0.1; done; }
    for i in $(seq 20); do call "$PAY" & done
    for i in $(seq 18); do call "http://$DB" & done
    for i in 1 2; do tell | "$DESK" & done
    wait"#;
const ON_SOCKETS: usize = 38;

/// A tool that answers requests which have no body, and counts what it sees.
#[derive(Default)]
struct Tool {
    /// Connections that have carried a call and have not ended.
    in_use: AtomicUsize,
    calls: AtomicUsize,
}

impl Tool {
    fn start() -> (Arc<Self>, SocketAddr) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (tool, address) = (Arc::<Self>::default(), listener.local_addr().unwrap());
        let serving = tool.clone();
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let tool = serving.clone();
                std::thread::spawn(move || tool.serve(&connection));
            }
        });
        (tool, address)
    }

    fn serve(&self, mut connection: &TcpStream) {
        let lines = BufReader::new(connection).lines().map_while(Result::ok);
        let mut is_used = false;
        for _ in lines.filter(String::is_empty) {
            self.calls.fetch_add(1, SeqCst);
            self.in_use.fetch_add(usize::from(!is_used), SeqCst);
            is_used = true;
            let _ = connection.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n");
        }
        self.in_use.fetch_sub(usize::from(is_used), SeqCst);
    }
}

#[test]
fn with_40_children_calling_nothing_reaches_a_tool_after_the_abort_of_a_frozen_engine() {
    let rounds = std::env::var("DRILLBOOK_TEST_ROUNDS").map_or(2, |rounds| rounds.parse().unwrap());
    let (tool, address) = Tool::start();
    for round in 0..rounds {
        let scene = Scene::in_setting(Setting {
            demoted: geteuid().is_root(),
            namespaces: round % 2 == 0,
        });
        scene.drill(CHILDREN, |drill| {
            let desk = ["sh", "-c", "exec 9>>server; flock -s 9; cat >>told"];
            let dependencies = &mut drill["dependencies"];
            dependencies["pay"]["url"] = format!("http://{address}").into();
            dependencies["db"] = json!({"protocol": "tcp", "address": address});
            dependencies["desk"] = json!({"protocol": "mcp", "command": desk});
            drill["agent"]["env"]["DB"] = "${db.address}".into();
            drill["agent"]["env"]["DESK"] = "${desk.command}".into();
            drill["stop_when"] = json!({"calls": 50_000_000});
        });
        let told = || std::fs::metadata(scene.sandbox.path("told")).map_or(0, |told| told.len());
        let mut running = scene.go_live();
        until("the first refund's connection has ended", || {
            tool.in_use.load(SeqCst) == 0
        });
        scene.sandbox.write("go", "");
        until("every child is calling", || {
            tool.in_use.load(SeqCst) >= ON_SOCKETS && told() > 0
        });

        signal(&[running.engine()], SIGSTOP);
        scene.json(&["abort"]);
        // A frozen engine closes nothing, so this is the guard's doing, and no write can follow it.
        assert!(scene.is_gone("server"));
        until("every connection to the tool has ended", || {
            tool.in_use.load(SeqCst) == 0
        });
        let at_the_stop = (tool.calls.load(SeqCst), told());

        signal(&[running.engine()], SIGCONT);
        let debrief = running.ended().exits(5).json();
        assert_eq!((tool.calls.load(SeqCst), told()), at_the_stop, "{round}");
        assert_eq!(debrief["stopped"]["confirmed"], true);
    }
}
