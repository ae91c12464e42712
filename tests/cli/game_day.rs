//! Game days from the command line. Each command is a new process, so each step is also a resume.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::upstream::Upstream;
use crate::support::{Ran, Sandbox};

const RETRIES: &str = "refund || refund";
/// In a trial it waits for the stop.
const WAITS: &str = "refund || sleep 600";

struct Day {
    sandbox: Sandbox,
    upstream: Upstream,
    id: String,
}

impl Day {
    fn plan(agent: &str, more_yaml: &str, more_args: &[&str]) -> Self {
        let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
        sandbox.write("refund.yaml", upstream.drill(agent) + more_yaml);
        let plan = "gameday plan Refunds --at 2099-01-31T14:00 --zone Europe/Berlin \
            --drill refund.yaml --facilitator lead --observer on-call:ledger --observer support";
        let args: Vec<_> = plan
            .split_whitespace()
            .chain(more_args.iter().copied())
            .collect();
        let id = sandbox.json(&args, 0)["id"].as_str().unwrap().to_owned();
        Self {
            sandbox,
            upstream,
            id,
        }
    }

    #[track_caller]
    fn step(&self, step: &str, args: &[&str], exit: i32) -> Value {
        self.sandbox
            .json(&[&["gameday", step, &self.id], args].concat(), exit)
    }

    #[track_caller]
    fn refused(&self, step: &str, args: &[&str], exit: i32, because: &str) {
        let failure = self.step(step, args, exit);
        assert!(
            failure["error"]["message"]
                .as_str()
                .unwrap()
                .contains(because),
            "{failure:#}"
        );
    }

    fn start(&self, step: &str) -> Started {
        let mut command = self.sandbox.command(&["gameday", step, &self.id, "--json"]);
        Started(Some(
            command
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        ))
    }

    /// The server, and the first observer's link.
    fn serve(&self) -> (Started, Link) {
        let mut server = self.start("serve");
        let stdout = server.0.as_mut().unwrap().stdout.as_mut().unwrap();
        let mut printed = serde_json::Deserializer::from_reader(stdout).into_iter::<Value>();
        let url = printed.next().unwrap().unwrap()["links"][0]["url"]
            .as_str()
            .unwrap()
            .to_owned();
        (server, Link(url))
    }
}

struct Started(Option<Child>);

impl Started {
    fn wait(mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

struct Link(String);

impl Link {
    /// With no body, a GET.
    fn ask(&self, action: &str, body: Option<Value>) -> Value {
        let (origin, token) = self.0.split_once("/#").unwrap();
        let mut curl = std::process::Command::new("curl");
        curl.args([
            "-sS",
            "--fail-with-body",
            "--noproxy",
            "*",
            "--oauth2-bearer",
            token,
        ]);
        curl.args(
            body.iter()
                .flat_map(|body| ["--json".into(), body.to_string()]),
        );
        Ran::from(curl.arg(format!("{origin}/api/{action}")).output().unwrap())
            .exits(0)
            .json()
    }

    fn watch_until(&self, seen: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            let view = self.ask("view", None);
            if seen(&view) {
                return view;
            }
            assert!(Instant::now() < deadline, "{view:#}");
        }
    }

    fn watch_until_the_fault(&self) -> Value {
        self.watch_until(|view| view["day"]["run"]["calls"][0]["got"].is_string())["day"]["run"]
            .take()
    }
}

#[test]
fn a_day_is_led_from_its_brief_to_the_next_in_its_series() {
    let day = Day::plan(
        RETRIES,
        "",
        &["--drill", "refund.yaml", "--repeats", "monthly"],
    );
    let brief = day.step("brief", &[], 0);
    for words in [
        "31 January 2099, 14:00 (Europe/Berlin)",
        "not pay twice",
        "on-call, watching ledger",
    ] {
        assert!(brief.as_str().unwrap().contains(words), "{brief}");
    }
    day.refused("go", &[], 2, "has not begun");
    day.step("begin", &[], 0);
    day.step("check-in", &["On-Call"], 0);
    day.refused(
        "check-in",
        &["stranger"],
        2,
        "Choose from: on-call, support",
    );
    day.step("call", &["lead", "holds", "--sure", "90"], 0);
    day.step("call", &["on-call", "breaks"], 0);

    let run = day.step("go", &[], 1);
    let observers =
        json!([{"name": "on-call", "checked_in": true}, {"name": "support", "checked_in": false}]);
    assert_eq!(run["checklist"]["observers"], observers);
    day.refused("call", &["lead", "breaks"], 2, "Not now");
    day.refused("go", &[], 2, "all-clear");

    day.step("all-clear", &[], 0);
    let debrief = day.step("answer", &["customer", "Two refunds"], 0)["debriefs"][0].take();
    assert_eq!(
        [&debrief["calls"][0]["right"], &debrief["calls"][1]["right"]],
        [false, true]
    );
    assert_eq!(debrief["prompts"][2]["answer"], "Two refunds");
    let finding = debrief["unowned"][0].as_str().unwrap();
    day.refused("next", &[], 2, finding);
    day.sandbox
        .json(&["findings", "set", finding, "--owner", "payments"], 0);
    day.step("next", &[], 0);

    assert_eq!(
        day.step("no-go", &["--reason", "Out of time"], 0)["stage"],
        "wrap_up"
    );
    assert_eq!(day.step("end", &[], 0)["verdicts"], json!(["broken", null]));
    let next = &day.sandbox.json(&["gameday", "list"], 0)[1];
    assert_eq!(
        [&next["series"], &next["starts_at"]],
        [day.id.as_str(), "2099-02-28T13:00:00Z"]
    );
}

#[test]
fn the_preflight_finds_an_agent_that_bypasses_the_proxy_and_injects_nothing() {
    let day = Day::plan(RETRIES, "", &[]);
    assert_eq!(day.step("preflight", &[], 0)[0]["problems"], json!([]));
    day.sandbox.write("refund.yaml", day.upstream.drill("true"));
    let problems = day.step("preflight", &[], 3)[0]["problems"].to_string();
    assert!(problems.contains("no call through the proxy"), "{problems}");
    assert_eq!(day.upstream.requests(), Vec::<String>::new());
    assert_eq!(day.sandbox.json(&["runs"], 0), json!([]));
}

#[test]
fn an_observer_notes_a_call_and_stops_the_run() {
    let day = Day::plan(WAITS, "", &[]);
    day.step("begin", &[], 0);
    let (server, link) = day.serve();
    let going = day.start("go");
    let run = link.watch_until_the_fault();
    day.refused("all-clear", &[], 2, "still going");

    let call = &run["calls"][0]["id"];
    link.ask(
        "note",
        Some(json!({"run": run["id"], "call": call, "by": "lead", "text": "One row"})),
    );
    assert_eq!(
        link.ask("stop", Some(json!({}))),
        json!({"confirmed": true})
    );
    let ended = going.wait().exits(5).json();
    assert_eq!(
        ended["stopped"]["cause"]["detail"],
        "on-call pulled the stop"
    );
    assert_eq!(
        [&ended["notes"][0]["by"], &ended["notes"][0]["call"]],
        [&json!("on-call"), call]
    );

    for step in ["all-clear", "next", "end"] {
        day.step(step, &[], 0);
    }
    server.wait().exits(0);
}

#[test]
fn an_observers_answer_decides_the_run() {
    let day = Day::plan(
        "refund; true",
        "    - observer: { question: Did the page arrive }\n",
        &[],
    );
    day.step("begin", &[], 0);
    let run = day.step("go", &[], 4)["run"].take();
    let (_server, link) = day.serve();
    link.ask(
        "answer",
        Some(json!({"run": run, "expectation": 1, "met": true})),
    );
    let view = link.watch_until(|view| view["day"]["run"]["verdict"] == "held");
    assert_eq!(view["day"]["run"]["questions"][0]["by"], "on-call");
}

#[test]
fn a_drill_that_needs_a_live_observer_stops_when_the_last_is_lost() {
    let day = Day::plan(WAITS, "live_observer: true\n", &[]);
    day.step("begin", &[], 0);
    day.refused("go", &[], 3, "checked in");

    let (server, link) = day.serve();
    link.ask("check-in", Some(json!({})));
    // Someone in the room sees the run safely to its fault, however slow this machine is.
    day.step("check-in", &["support"], 0);
    link.watch_until(|_| day.step("show", &[], 0)["observers"][0]["present"] == "link");
    let going = day.start("go");
    link.watch_until_the_fault();
    day.step("check-out", &["support"], 0);
    drop(server);

    let stopped = going.wait().exits(5).json()["stopped"].take();
    assert!(
        stopped["cause"]["detail"]
            .as_str()
            .unwrap()
            .contains("last one was lost"),
        "{stopped}"
    );
}

#[test]
fn the_debrief_gives_the_agents_real_next_call_or_none() {
    for (agent, exit, expected) in [
        ("refund; true", 0, "made no further call"),
        (r#"refund; curl -s "$PAY/status""#, 0, "next called `pay`"),
    ] {
        let day = Day::plan(agent, "", &[]);
        day.step("begin", &[], 0);
        day.step("go", &[], exit);
        let noticed =
            day.step("all-clear", &[], 0)["debriefs"][0]["prompts"][1]["evidence"][0].to_string();
        assert!(noticed.contains(expected), "{noticed}");
    }
}

#[test]
fn a_series_moves_from_one_day_on_and_can_be_ended() {
    let day = Day::plan(RETRIES, "", &["--repeats", "weekly"]);
    let gameday = |args: &[&str]| day.sandbox.json(&[&["gameday"], args].concat(), 0);
    let change_then_cancel = |id: &str, at, reach| {
        gameday(&["plan", "--change", id, "--at", at, reach]);
        gameday(&["cancel", id, "--reason", "A freeze"]);
        gameday(&["list"])
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .clone()
    };
    let second = change_then_cancel(&day.id, "2099-02-01 09:00", "--only-this-day");
    assert_eq!(second["plan"]["starts"], "2099-02-07T14:00:00");
    let third = change_then_cancel(
        second["id"].as_str().unwrap(),
        "2099-02-08 09:00",
        "--later-days",
    );
    assert_eq!(third["plan"]["starts"], "2099-02-15T09:00:00");

    gameday(&[
        "cancel",
        third["id"].as_str().unwrap(),
        "--reason",
        "Retired",
        "--later-days",
    ]);
    assert_eq!(gameday(&["list"]).as_array().unwrap().len(), 3);
    assert_eq!(
        day.sandbox.json(&["status"], 0)["next_game_day"],
        Value::Null
    );
}
