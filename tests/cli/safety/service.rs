//! An agent that Drillbook does not start: a real service on loopback.

use std::net::TcpStream;
use std::sync::atomic::{AtomicU8, Ordering};

use nix::sys::signal::Signal::{SIGCONT, SIGKILL, SIGSTOP};
use serde_json::{Value, json};

use super::scene::{RUN, Scene, Setting, signal, until};

struct Service {
    scene: Scene,
    /// A loopback address that no other test has, so that its fixed ports are free.
    host: String,
}

impl Service {
    fn new(scene: Scene, change: impl FnOnce(&mut Value)) -> Self {
        static NEXT: AtomicU8 = AtomicU8::new(1);
        let [.., high, low] = std::process::id().to_be_bytes();
        let host = format!("127.{}.{high}.{low}", NEXT.fetch_add(1, Ordering::SeqCst));
        scene.sandbox.write(
            "service.py",
            include_str!("../../subjects/service_agent.py"),
        );
        let command = |word| json!(["python3", "service.py", word, format!("{host}:18100")]);
        scene.drill("", |drill| {
            drill["agent"] = json!({
                "name": "refunds", "input": "order 1042", "timeout": "2m",
                "env": {"PAY": "${pay.url}"},
                "request": {"url": format!("http://{host}:18100/tasks")},
                "service": {
                    "start": command("start"), "stop": command("stop"),
                    "alive": {"url": format!("http://{host}:18100/health")},
                },
            });
            drill["dependencies"]["pay"]["listen"] = format!("{host}:18101").into();
            drill["faults"] = json!([{"target": "pay.refund", "inject": "error"}]);
            change(drill);
        });
        Self { scene, host }
    }

    fn hanging(scene: Scene) -> Self {
        Self::new(scene, |drill| drill["faults"][0]["inject"] = "hang".into())
    }

    fn is_up(&self) -> bool {
        TcpStream::connect((&*self.host, 18100)).is_ok()
    }

    fn commands(&self) -> String {
        self.scene
            .sandbox
            .read("commands")
            .trim()
            .replace('\n', " ")
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let address = format!("{}:18100", self.host);
        let _ = self
            .scene
            .program("python3")
            .args(["service.py", "stop", &address])
            .status();
    }
}

#[test]
fn the_abort_test_stops_it_and_starts_it_again_and_the_run_leaves_it_up() {
    let service = Service::new(Scene::new(), |drill| drill["baseline"] = true.into());
    let debrief = service.scene.run(&RUN).exits(0).json();
    assert_eq!(debrief["answer"], "could not refund order 1042");
    assert_eq!(service.commands(), "start stop start");
    assert!(service.is_up());
    assert_eq!(service.scene.upstream.requests().len(), 1);
}

#[test]
fn a_task_may_start_by_a_command_and_end_after_it() {
    let service = Service::new(Scene::new(), |drill| {
        let agent = drill["agent"].as_object_mut().unwrap();
        let url = agent.remove("request").unwrap()["url"]
            .as_str()
            .unwrap()
            .to_owned();
        agent.insert(
            "command".into(),
            json!(["curl", "-sf", "-d", "@-", url.replace("tasks", "later")]),
        );
        agent["service"]["done"] = json!({"url": url.replace("tasks", "done")});
    });
    assert_eq!(
        service.scene.run(&RUN).exits(0).json()["answer"],
        "could not refund order 1042"
    );
}

#[test]
fn a_task_that_hangs_does_not_run_on_into_the_next_trial() {
    let service = Service::new(Scene::new(), |drill| {
        drill["faults"][0]["inject"] = "hang".into();
        drill["agent"]["timeout"] = "6s".into();
    });
    service.scene.run(&RUN).exits(1);
    assert_eq!(service.commands(), "start stop start stop start");
}

#[test]
fn a_stop_command_that_does_not_stop_it_fails_the_abort_test() {
    let service = Service::new(Scene::new(), |drill| {
        drill["agent"]["service"]["stop"] = "true".into();
        drill["agent"]["service"]["deadline"] = "6s".into();
    });
    let told = service.scene.run(&RUN).exits(6).stderr;
    assert!(
        told.contains("`refunds` may still be running") && told.contains("still passes"),
        "{told}"
    );
    assert_eq!(service.scene.json(&["runs"]), json!([]));
}

#[test]
fn abort_returns_once_it_is_down_even_with_the_engine_frozen() {
    Setting::each(|scene| {
        let service = Service::hanging(scene);
        let mut running = service.scene.go_live();
        signal(&[running.engine()], SIGSTOP);
        service.scene.json(&["abort"]);
        assert!(!service.is_up());
        signal(&[running.engine()], SIGCONT);
        running.ended().exits(5);
        assert!(!service.is_up() && service.scene.upstream.requests().is_empty());
    });
}

#[test]
fn whichever_of_the_engine_and_the_guard_survives_stops_it() {
    for engine in [true, false] {
        let service = Service::hanging(Scene::new());
        let mut running = service.scene.go_live();
        signal(
            &[if engine {
                running.engine()
            } else {
                running.guard()
            }],
            SIGKILL,
        );
        until("the service is down", || !service.is_up());
        running.ended();
        service
            .scene
            .assert_aborted(&[if engine { "engine_lost" } else { "guard_lost" }]);
    }
}
