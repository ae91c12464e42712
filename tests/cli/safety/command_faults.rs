//! A fault made of the user's own commands is undone, however the run ends.

use nix::sys::signal::Signal::{SIGCONT, SIGKILL, SIGSTOP};
use serde_json::{Value, json};

use super::scene::{RUN, Scene, Setting, kill_at_once, signal, until};

fn outage(scene: &Scene, agent: &str, change: impl FnOnce(&mut Value)) {
    scene.drill(agent, |drill| {
        drill["faults"] = json!([{
            "target": "pay", "inject": "command",
            "run": "touch down", "undo": ["sh", "-c", "test ! -e stuck && rm -f down"],
        }]);
        change(drill);
    });
}

#[test]
fn it_is_in_place_for_each_trial_and_never_for_the_baseline() {
    let scene = Scene::new();
    outage(
        &scene,
        "refund; if [ -e down ]; then echo down; else echo up; fi >>seen",
        |drill| {
            (drill["baseline"], drill["trials"]) = (true.into(), 2.into());
        },
    );
    scene.run(&RUN).exits(0);
    assert_eq!(scene.sandbox.read("seen"), "up\ndown\ndown\n");
    assert!(!scene.exists("down"));
}

#[test]
fn from_and_for_place_it_and_lift_it_within_the_trial() {
    let scene = Scene::new();
    let agent =
        "refund; until [ -e was ]; do sleep 0.05; done; until [ ! -e down ]; do sleep 0.05; done";
    outage(&scene, agent, |drill| {
        let fault = &mut drill["faults"][0];
        (fault["run"], fault["from"], fault["for"]) =
            ("touch down was".into(), "200ms".into(), "200ms".into());
    });
    scene.run(&RUN).exits(0);
}

#[test]
fn a_command_that_fails_is_undone_and_is_no_finding() {
    let scene = Scene::new();
    outage(&scene, "refund", |drill| {
        drill["faults"][0]["run"] = json!(["sh", "-c", "touch down; echo no cluster >&2; exit 1"]);
    });
    let debrief = scene.run(&RUN).exits(4).json();
    assert!(
        debrief["reason"].as_str().unwrap().contains("no cluster"),
        "{debrief}"
    );
    assert!(!scene.exists("down") && debrief["findings"] == json!([]));
}

#[test]
fn it_is_undone_when_the_engine_or_the_guard_is_lost() {
    for (engine, with) in [
        (true, SIGKILL),
        (true, SIGSTOP),
        (false, SIGKILL),
        (false, SIGSTOP),
    ] {
        let scene = Scene::in_setting(Setting {
            demoted: false,
            namespaces: false,
        });
        outage(&scene, "sleep 120", |_| {});
        let mut running = scene.go_live();
        assert!(scene.exists("down"));
        signal(
            &[if engine {
                running.engine()
            } else {
                running.guard()
            }],
            with,
        );
        until("the undo has run", || !scene.exists("down"));
        signal(&[running.engine()], SIGCONT);
        running.ended();
    }
}

#[test]
fn the_next_start_runs_an_undo_that_even_the_guard_missed() {
    Setting::each(|scene| {
        outage(&scene, "sleep 120", |_| {});
        let mut running = scene.go_live();
        kill_at_once(&[running.engine(), running.guard()]);
        running.ended();
        assert!(scene.exists("down"));
        scene.json(&["runs"]);
        assert!(!scene.exists("down"));
        scene.assert_aborted(&["engine_lost"]);
    });
}

#[test]
fn an_undo_that_fails_is_said_loudly_until_it_is_settled() {
    for settle in [&["abort"][..], &["abort", "--forget-undos"]] {
        let scene = Scene::new();
        outage(&scene, "refund; touch stuck", |_| {});
        let left = scene.run(&RUN).exits(6).json()["stopped"]["left"].to_string();
        assert!(
            left.contains("the fault on pay may still be in place"),
            "{left}"
        );
        assert!(
            scene
                .run(&["runs"])
                .exits(0)
                .stderr
                .contains("the fault on pay")
        );
        assert!(
            scene
                .run(&["abort"])
                .exits(6)
                .stderr
                .contains("NOT CONFIRMED")
        );
        scene.run(&["doctor"]).exits(1);

        std::fs::remove_file(scene.sandbox.path("stuck")).unwrap();
        scene.json(settle);
        assert_eq!(scene.exists("down"), settle.len() == 2);
        assert_eq!(scene.run(&["runs"]).exits(0).stderr, "");
    }
}
