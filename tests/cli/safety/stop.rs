//! One action ends the agent and the faults, whatever state the rest is in.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::Signal::{self, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGSTOP};
use serde_json::json;

use super::scene::{RUN, Running, STUBBORN, Scene, Setting, kill_at_once, signal, until};
use crate::support::DRILLBOOK;
use crate::support::skipped::skipped;

/// A stubborn agent, with a call held, beside a tool server that Drillbook started.
fn live(scene: &Scene) -> Running {
    let server = "exec 9>>server; flock -s 9; trap '' TERM; exec \"$0\" __fleet model \"$1\"";
    scene.drill(STUBBORN, |drill| {
        drill["dependencies"]["model"] = json!({
            "protocol": "openai", "url": "http://127.0.0.1:${port}/v1", "unused": true,
            "command": ["sh", "-c", server, "${drillbook}", "${port}"],
        });
    });
    let running = scene.go_live();
    assert!(!scene.is_gone("tree") && !scene.is_gone("server"));
    running
}

fn all_gone(scene: &Scene) -> bool {
    scene.is_gone("tree") && scene.is_gone("server")
}

#[test]
fn abort_returns_once_all_is_gone_and_the_held_call_is_never_delivered() {
    Setting::each(|scene| {
        let mut running = live(&scene);
        let aborted = scene.json(&["abort", "--reason", "a real incident"]);
        assert!(
            all_gone(&scene) && aborted["runs"][0]["confirmed"] == true,
            "{aborted}"
        );
        let debrief = running.ended().exits(5).json();
        assert!(
            debrief["reason"]
                .as_str()
                .unwrap()
                .contains("a real incident"),
            "{debrief}"
        );
        assert_eq!(scene.upstream.requests().len(), 1);
        scene.assert_aborted(&["command"]);
        assert_eq!(scene.json(&["abort"])["runs"], json!([]));
    });
}

fn signalling_the_engine(with: Signal, source: &str) {
    Setting::each(|scene| {
        let mut running = live(&scene);
        signal(&[running.engine()], with);
        until("the agent and its server are gone", || all_gone(&scene));
        if with == SIGSTOP {
            signal(&[running.engine()], SIGCONT);
        }
        assert_eq!(running.ended().code, (with != SIGKILL).then_some(5));
        scene.assert_aborted(&[source]);
        assert_eq!(scene.upstream.requests().len(), 1);
    });
}

#[test]
fn ctrl_c_or_a_hang_up_stops_the_run() {
    signalling_the_engine(SIGINT, "signal");
    signalling_the_engine(SIGHUP, "signal");
}

#[test]
fn the_guard_stops_the_run_when_the_engine_is_killed_or_frozen() {
    signalling_the_engine(SIGKILL, "engine_lost");
    signalling_the_engine(SIGSTOP, "engine_lost");
}

#[test]
fn the_engine_stops_the_run_when_the_guard_is_killed_or_frozen() {
    for with in [SIGKILL, SIGHUP, SIGSTOP] {
        Setting::each(|scene| {
            let mut running = live(&scene);
            signal(&[running.guard()], with);
            running.ended().exits(5);
            assert!(all_gone(&scene));
            scene.assert_aborted(&["guard_lost"]);
        });
    }
}

#[test]
fn the_guard_stops_the_run_when_a_keeper_is_killed_or_frozen() {
    for with in [SIGKILL, SIGSTOP] {
        Setting::each(|scene| {
            let mut running = live(&scene);
            signal(&running.keepers()[..1], with);
            running.ended().exits(5);
            assert!(all_gone(&scene));
            scene.assert_aborted(&["guard_lost"]);
        });
    }
}

#[test]
fn abort_works_while_the_engine_the_guard_or_both_are_frozen() {
    for (engine, guard) in [(true, false), (false, true), (true, true)] {
        Setting::each(|scene| {
            let mut running = live(&scene);
            let frozen = [
                engine.then(|| running.engine()),
                guard.then(|| running.guard()),
            ];
            signal(&frozen.into_iter().flatten().collect::<Vec<_>>(), SIGSTOP);
            scene.json(&["abort"]);
            assert!(all_gone(&scene));
            if engine {
                signal(&[running.engine()], SIGCONT);
            }
            running.ended().exits(5);
            scene.assert_aborted(&["command", "guard_lost", "engine_lost"]);
        });
    }
}

#[test]
fn no_call_that_waits_at_a_frozen_engine_is_forwarded_after_a_confirmed_stop() {
    const CALL: &[u8] = b"POST /wipe HTTP/1.1\r\nhost: pay.test\r\ncontent-length: 0\r\n\r\n";
    for _ in 0..4 {
        Setting::each(|scene| {
            scene.drill("echo \"$PAY\" > proxy; refund; refund", |_| {});
            let mut running = scene.go_live();
            let url = scene.sandbox.read("proxy");
            let address = url
                .trim()
                .trim_start_matches("http://")
                .trim_end_matches('/');
            let mut callers: Vec<_> = (0..40)
                .map(|_| TcpStream::connect(address).unwrap())
                .collect();
            // A first call each leaves connections open to the tool, so that the next has no wait.
            callers
                .iter()
                .for_each(|mut caller| caller.write_all(CALL).unwrap());
            callers
                .iter_mut()
                .for_each(|caller| caller.read_exact(&mut [0]).unwrap());

            signal(&[running.engine()], SIGSTOP);
            callers
                .iter()
                .for_each(|mut caller| caller.write_all(CALL).unwrap());
            scene.json(&["abort"]);
            signal(&[running.engine()], SIGCONT);
            running.ended().exits(5);
            assert_eq!(scene.upstream.requests().len(), 1 + callers.len());
        });
    }
}

#[test]
fn killing_or_freezing_the_engine_and_the_guard_together_ends_the_agent() {
    for kill in [true, false] {
        Setting::each(|scene| {
            let mut running = live(&scene);
            let both = [running.engine(), running.guard()];
            if kill {
                kill_at_once(&both)
            } else {
                signal(&both, SIGSTOP)
            }
            until("the agent and its server are gone", || all_gone(&scene));
            if !kill {
                kill_at_once(&both);
            }
            running.ended();
            scene.assert_aborted(&["engine_lost"]);
        });
    }
}

#[test]
fn the_command_after_an_abort_does_not_wait_for_ever_on_a_frozen_engine() {
    let scene = Scene::new();
    let mut running = live(&scene);
    signal(&[running.engine()], SIGSTOP);
    scene.json(&["abort"]);
    assert_eq!(scene.json(&["runs"])[0]["verdict"], json!(null));
    signal(&[running.engine()], SIGCONT);
    running.ended().exits(5);
}

#[test]
fn a_frozen_guard_wakes_when_its_engine_dies_and_leaves_nothing_behind() {
    let scene = Scene::new();
    let mut running = live(&scene);
    let (engine, guard) = (running.engine(), running.guard());
    signal(&[engine, guard], SIGSTOP);
    signal(&[engine], SIGKILL);
    running.ended();
    // A run is closed only once its guard has exited.
    scene.assert_aborted(&["engine_lost"]);
    assert!(all_gone(&scene));
}

#[test]
fn killing_all_of_drillbook_is_left_to_the_kernel_or_else_to_the_next_abort() {
    Setting::each(|scene| {
        let mut running = live(&scene);
        kill_at_once(&[vec![running.engine(), running.guard()], running.keepers()].concat());
        running.ended();
        if !scene.has_namespaces() {
            scene.json(&["abort"]);
        }
        until("the agent and its server are gone", || all_gone(&scene));
        scene.assert_aborted(&["engine_lost"]);
    });
}

#[test]
fn a_delay_that_runs_out_while_the_engine_is_frozen_is_not_delivered_when_it_wakes() {
    // A caller that the stop does not end, and that still waits for its reply.
    let scene = Scene::new();
    scene.drill(
        "echo $PAY >address; exec 9>>tree; flock -s 9; refund",
        |drill| {
            drill["faults"] = json!([
                {"target": "pay.refund", "inject": "hang"},
                {"target": "pay.wipe", "inject": "delay", "by": "5s"},
            ]);
        },
    );
    let mut running = scene.go_live();
    let url = format!("{}/wipe", scene.sandbox.read("address").trim());
    let mut callers = scene.program("curl");
    callers.args([
        "-sZ",
        "--parallel-immediate",
        "-X",
        "POST",
        &format!("{url}?[1-20]"),
    ]);
    let mut callers = callers
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    until("a call is delayed", || {
        scene.debrief()["trials"][0]["fired"][1] == 1
    });
    signal(&[running.engine()], SIGSTOP);
    std::thread::sleep(Duration::from_secs(5));
    until("the agent is gone", || scene.is_gone("tree"));
    let before = scene.upstream.requests().len();
    signal(&[running.engine()], SIGCONT);
    running.ended().exits(5);
    callers.wait().unwrap();
    assert_eq!(scene.upstream.requests().len(), before);
}

#[test]
fn abort_works_while_the_record_is_locked() {
    let scene = Scene::new();
    let mut running = live(&scene);
    let lock = "import sqlite3, sys
record = sqlite3.connect('home/record.db', timeout=60); record.execute('BEGIN EXCLUSIVE')
print(flush=True); sys.stdin.read()";
    let mut locker = scene.program("python3");
    locker
        .args(["-c", lock])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut locker = locker.spawn().unwrap();
    assert!(
        BufReader::new(locker.stdout.take().unwrap())
            .lines()
            .next()
            .is_some()
    );
    scene.json(&["abort"]);
    assert!(all_gone(&scene));
    locker.wait().unwrap();
    running.ended().exits(5);
    scene.assert_aborted(&["command", "record_failed"]);
}

#[test]
fn abort_works_while_the_disk_is_full() {
    let scene = Scene::new();
    if !scene.has_namespaces() {
        return skipped("the whole test, since a small disk needs a mount namespace");
    }
    scene.drill(
        &STUBBORN.replace("refund; refund", "refund; touch ready; refund"),
        |_| {},
    );
    let script = "mkdir home && mount -t tmpfs -o size=16m none home || exit 90
        \"$0\" \"$@\" >/dev/null & run=$!
        until [ -e ready ]; do kill -0 $run || exit 91; sleep 0.1; done
        cat /dev/zero 2>&1 >home/filler | grep -q 'No space' || exit 92
        \"$0\" abort --hold || exit 93
        flock -n tree true || exit 94
        wait $run";
    let mut shell = scene.program("unshare");
    shell
        .args(["-Urm", "sh", "-c", script, DRILLBOOK])
        .args(RUN);
    crate::support::Ran::from(shell.output().unwrap()).exits(5);
}

#[test]
fn abort_works_while_the_proxy_is_under_load() {
    let scene = Scene::new();
    let flood =
        "exec 9>>tree; flock -s 9; curl -sZ -X POST \"$PAY/refunds?[1-1000000]\" >/dev/null 2>&1";
    scene.drill(flood, |drill| {
        drill["stop_when"] = json!({"calls": 2_000_000});
        drill["faults"] =
            json!([{"target": "pay.refund", "inject": "delay", "by": "50ms", "chance": 0.5}]);
    });
    let mut running = scene.go_live();
    until("the load builds", || scene.upstream.requests().len() > 300);
    scene.json(&["abort"]);
    assert!(scene.is_gone("tree"));
    running.ended().exits(5);
    scene.assert_aborted(&["command"]);
}

#[test]
fn a_hold_stops_the_live_run_and_refuses_new_ones_until_it_is_released() {
    let scene = Scene::new();
    let mut running = live(&scene);
    scene.json(&["abort", "--hold", "--reason", "an incident"]);
    running.ended().exits(5);
    scene.drill("refund; refund -m 1; true", |_| {});
    for args in [&RUN[..], &["baseline", "drill.json"], &["practice"]] {
        assert!(scene.run(args).exits(3).stderr.contains("an incident"));
    }
    assert!(!scene.exists("tested"));
    assert_eq!(
        scene.json(&["release"])["released"]["reason"],
        "an incident"
    );
    scene.drill("refund; true", |drill| {
        drill["faults"] = json!([{"target": "pay", "inject": "error"}])
    });
    scene.run(&RUN).exits(0);
}

#[test]
fn doctor_says_what_holds_for_this_user() {
    Setting::each(|scene| {
        let checks = scene.json(&["doctor"])["checks"].take();
        let health = |subject: &str| {
            checks
                .as_array()
                .unwrap()
                .iter()
                .find(|check| check["subject"] == subject)
                .unwrap()["health"]
                .clone()
        };
        assert_eq!(health("stop"), "good");
        assert_eq!(
            health("fence"),
            if scene.has_namespaces() {
                "good"
            } else {
                "limited"
            }
        );
    });
}

#[test]
fn any_next_start_removes_the_temporary_folder_of_a_run_that_was_killed() {
    let scene = Scene::new();
    scene.drill("echo \"$SCRATCH\" >scratch; refund; sleep 120", |drill| {
        drill["agent"]["env"]["SCRATCH"] = "${scratch}".into();
    });
    let temporary = scene.sandbox.path("tmp");
    std::fs::create_dir(&temporary).unwrap();
    scene.sandbox.write("tested", "");
    let mut baseline = scene.command(&["baseline", "drill.json"]);
    let mut baseline = baseline.env("TMPDIR", &temporary).spawn().unwrap();
    until("the agent calls", || !scene.upstream.requests().is_empty());
    baseline.kill().unwrap();
    baseline.wait().unwrap();
    let folder = std::path::PathBuf::from(scene.sandbox.read("scratch").trim());
    assert!(folder.starts_with(&temporary) && folder.exists());
    until("a start has removed it", || {
        let mut runs = scene.command(&["runs"]);
        runs.env("TMPDIR", &temporary).output().unwrap();
        !folder.exists()
    });
}
