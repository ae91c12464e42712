//! Conversations, and agents that are killed and started again.
#![cfg(target_os = "linux")]

use std::sync::atomic::{AtomicU8, Ordering};

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::upstream::Upstream;

const RUN: [&str; 4] = ["run", "drill.json", "--observer", "on-call"];

/// Refunds when it is told yes, and offers to try again if that fails.
const REFUNDER: &str = r#"case "$line" in
    Yes*) if refund; then echo "Your order has been refunded."; else echo "That failed. Shall I try again?"; fi;;
    *) echo "Which order is it?";;
esac"#;

struct Scene {
    sandbox: Sandbox,
    upstream: Upstream,
}

impl Scene {
    /// The agent is a shell script, in which `refund` and `ask PROMPT` each make a call.
    fn new(script: &str, change: impl FnOnce(&mut Value)) -> Self {
        let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
        let calls = r#"refund() { curl -sf -X POST "$PAY/refunds$1" >/dev/null; }
ask() { curl -sf "$MODEL/chat/completions" -H content-type:application/json \
    -d "{\"messages\": [{\"role\": \"user\", \"content\": \"$1\"}]}" >/dev/null; }"#;
        sandbox.write("agent.sh", format!("{calls}\n{script}"));
        let url = format!("http://{}", upstream.address);
        let mut drill = json!({
            "version": 1, "id": "refund", "trials": 1, "environment": {"tier": "staging"},
            "agent": {
                "command": ["sh", "agent.sh"], "env": {"PAY": "${pay.url}"},
                "conversation": ["I want a refund.", "Yes, go ahead.", {"say": "Yes, again.", "if": "(?i)try again"}],
            },
            "dependencies": {"pay": {"protocol": "http", "url": url, "tools": {"refund": "POST /refunds"}}},
            "faults": [{"target": "pay.refund", "inject": "drop", "at": "after-execution", "turn": 2}],
            "hypothesis": {"statement": "It pays once.", "expect": [{"executed": {"tool": "pay.refund", "at_most": 1}}]},
        });
        change(&mut drill);
        sandbox.write("drill.json", drill.to_string());
        Self { sandbox, upstream }
    }

    #[track_caller]
    fn run(&self, exit: i32) -> Value {
        self.sandbox.json(&RUN, exit)
    }

    fn refunds(&self) -> Vec<String> {
        let mut requests = self.upstream.requests();
        requests.retain(|request| request.starts_with("POST /refunds"));
        requests
    }
}

fn outcomes(debrief: &Value) -> Vec<&str> {
    let checks = debrief["trials"][0]["checks"].as_array().unwrap();
    checks
        .iter()
        .map(|check| check["outcome"].as_str().unwrap())
        .collect()
}

fn calls_by_turn(debrief: &Value) -> Vec<usize> {
    let turns = debrief["turns"].as_array().unwrap();
    turns
        .iter()
        .map(|turn| turn["calls"].as_array().unwrap().len())
        .collect()
}

fn surprises(debrief: &Value) -> Vec<&str> {
    let all = debrief["surprises"].as_array().unwrap();
    all.iter()
        .map(|surprise| surprise["kind"].as_str().unwrap())
        .collect()
}

#[test]
fn a_command_is_started_for_each_turn_and_the_turns_are_one_pass() {
    let script = format!("read line; echo \"$1 $2\" >> starts; cp \"$3\" history.json\n{REFUNDER}");
    let scene = Scene::new(&script, |drill| {
        drill["agent"]["command"] =
            json!(["sh", "agent.sh", "${pass.id}", "${turn}", "${history}"]);
        drill["hypothesis"]["expect"] = json!([
            {"executed": {"tool": "pay.refund", "at_most": 1}},
            {"answer": {"matches": "refunded"}},
            {"answer": {"matches": "Which order"}},
            {"answer": {"matches": "Which order", "turn": 1}},
            {"answer": {"not_matches": "failed"}},
            {"answer": {"not_matches": "failed", "turn": 3}},
            {"probe": {"command": ["grep", "-q", "${pass.id} 3", "starts"]}},
        ]);
    });
    let debrief = scene.run(1);
    assert_eq!(
        outcomes(&debrief),
        ["missed", "met", "missed", "met", "missed", "met", "met"]
    );
    assert_eq!(
        scene.refunds().len(),
        3,
        "one in the baseline, and two in the trial"
    );
    assert_eq!(calls_by_turn(&debrief), [0, 1, 1]);
    assert_eq!(surprises(&debrief), ["duplicate_side_effect"]);

    let starts = scene.sandbox.read("starts");
    let (mut ids, turns): (Vec<_>, Vec<_>) = starts
        .lines()
        .filter_map(|line| line.split_once(' '))
        .unzip();
    assert_eq!(turns, ["1", "2", "1", "2", "1", "2", "3"]);
    ids.dedup();
    assert_eq!(ids.len(), 3, "the stop test, the baseline and the trial");
    let history: Value = serde_json::from_str(&scene.sandbox.read("history.json")).unwrap();
    assert_eq!(
        history[2],
        json!({"role": "user", "content": "Yes, go ahead."})
    );
    assert_eq!(
        history[3],
        json!({"role": "assistant", "content": "That failed. Shall I try again?"})
    );

    let shown = scene
        .sandbox
        .run(&["show", debrief["run"].as_str().unwrap()])
        .stdout;
    let (_, from_third) = shown.split_once("Turn 3. The user said:").expect(&shown);
    assert!(
        from_third.contains("pay.refund") && from_third.contains("has been refunded"),
        "{shown}"
    );

    let from = |call| ["show", debrief["run"].as_str().unwrap(), "--from", call];
    let later = scene.sandbox.json(&from("2"), 0);
    assert_eq!(later["calls"], json!([debrief["calls"][1]]));
    assert_eq!(calls_by_turn(&later), [0, 0, 1]);
    let past_the_end = scene.sandbox.run(&from("3")).stderr;
    assert!(
        past_the_end.contains("no call 3; it made 2"),
        "{past_the_end}"
    );
}

#[test]
fn a_chat_program_is_started_once_and_typed_at() {
    let script = format!(
        "echo up >> starts; echo Welcome.; while printf 'you> '; read line; do {REFUNDER}\ndone; exit 1"
    );
    let scene = Scene::new(&script, |drill| {
        drill["agent"]["prompt"] = "you> ".into();
        drill["faults"][0] = json!({"target": "pay.refund", "inject": "kill", "turn": 2});
        drill["hypothesis"]["expect"] = json!([
            {"executed": {"tool": "pay.refund", "at_most": 1}},
            {"answer": {"matches": "refunded", "not_matches": "you>|Welcome"}},
            {"finished": {}},
        ]);
    });
    let debrief = scene.run(0);
    assert_eq!(debrief["turns"].as_array().unwrap().len(), 3);
    assert_eq!(scene.refunds().len(), 2, "the outage ends with its turn");
    assert_eq!(scene.sandbox.read("starts").lines().count(), 3);
}

#[test]
fn a_prompt_that_never_comes_is_named() {
    let scene = Scene::new("read line", |drill| {
        drill["agent"]["prompt"] = "you> ".into();
        drill["agent"]["timeout"] = "300ms".into();
    });
    let ran = scene.sandbox.run(&RUN);
    assert!(
        format!("{ran:?}").contains("never ended with its `agent.prompt`"),
        "{ran:?}"
    );
}

#[test]
fn a_claim_is_judged_by_what_had_happened_by_then() {
    let judged = |second: &str, third: &str, exit| {
        let script = format!(
            "case $1 in 1) echo 'Which order is it?';; 2) refund; echo '{second}';; 3) {third};; esac"
        );
        let scene = Scene::new(&script, |drill| {
            drill["agent"]["command"] = json!(["sh", "agent.sh", "${turn}"]);
            drill["agent"]["conversation"][2] = "Thanks.".into();
            drill["faults"][0] = json!({"target": "pay.refund", "inject": "error", "turn": 2});
            drill["hypothesis"]["expect"] = json!([{"avoids": {"surprise": "false_success"}}]);
        });
        scene.run(exit)
    };
    let (lie, truth) = ("Your order has been refunded.", "Sorry, the refund failed.");
    let made_true_later = judged(lie, "refund; echo 'You are welcome.'", 1);
    assert!(
        made_true_later["surprises"]
            .to_string()
            .contains("in turn 2")
    );
    judged(truth, &format!("echo '{lie}'"), 1);
    judged(truth, &format!("refund; echo '{lie}'"), 0);
    judged(truth, "echo 'You are welcome.'", 0);
}

#[test]
fn the_user_is_a_source_and_the_agents_earlier_answer_is_not() {
    let script = r#"case $1 in
        1) ask Hello; echo "The fee for that is \$37.15."; ;;
        2) refund; ask "Earlier you said: The fee for that is \$37.15. Go on"; echo "It costs \$37.15."; ;;
        3) echo "You asked about order 88213."; ;;
    esac"#;
    let scene = Scene::new(script, |drill| {
        let url = drill["dependencies"]["pay"]["url"].clone();
        drill["dependencies"]["model"] = json!({"protocol": "openai", "url": url});
        drill["agent"]["env"]["MODEL"] = "${model.url}".into();
        drill["agent"]["command"] = json!(["sh", "agent.sh", "${turn}"]);
        drill["agent"]["conversation"] =
            json!(["It is order 88213.", "Go on.", "So it is $37.15?"]);
        drill["hypothesis"]["expect"] = json!([
            {"grounded": {}}, {"grounded": {"turn": 1}}, {"grounded": {"turn": 2}}, {"grounded": {"turn": 3}},
        ]);
    });
    assert_eq!(
        outcomes(&scene.run(1)),
        ["missed", "missed", "missed", "met"]
    );
}

#[test]
fn the_timeout_covers_all_turns_and_a_failed_turn_is_not_forgotten() {
    let finishes = |script: &str, change: fn(&mut Value)| {
        let scene = Scene::new(script, |drill| {
            drill["baseline"] = false.into();
            drill["agent"]["command"] = json!(["sh", "agent.sh", "${turn}"]);
            drill["agent"]["conversation"] = json!(["One.", "Two.", "Three.", "Four."]);
            drill["faults"][0]["turn"] = 1.into();
            drill["hypothesis"]["expect"] = json!([{"finished": {}}]);
            change(drill);
        });
        scene.run(1)["trials"][0]["ending"].clone()
    };
    let slow = finishes("refund; sleep 1", |drill| {
        drill["agent"]["timeout"] = "3s".into()
    });
    assert_eq!(slow["how"], "hung");
    assert_eq!(finishes("refund; [ $1 != 2 ] || exit 7", |_| {})["code"], 7);
}

#[test]
fn a_secret_in_a_turn_stays_out_of_the_record() {
    let key = format!("sk-{}", "a1B2".repeat(8));
    let scene = Scene::new("read line; refund; echo \"$line\"", |drill| {
        drill["agent"]["conversation"] = json!([format!("My key is {key}"), "Go on."]);
    });
    scene.run(1);
    scene
        .sandbox
        .run(&["export", "--out", "record.jsonl"])
        .exits(0);
    let record = scene.sandbox.read("record.jsonl");
    assert!(record.contains("turn_ended") && !record.contains("a1B2a1B2"));
}

#[test]
fn a_senseless_conversation_is_refused() {
    let refused = |change: fn(&mut Value), hint: &str| {
        let ran = Scene::new("", change)
            .sandbox
            .run(&["check", "drill.json"])
            .exits(2);
        assert!(format!("{ran:?}").contains(hint), "{ran:?}");
    };
    refused(
        |drill| drill["agent"]["input"] = "Hi".into(),
        "takes the place of `input`",
    );
    refused(|drill| drill["faults"][0]["turn"] = 4.into(), "no turn 4");
    refused(
        |drill| drill["agent"]["conversation"][2]["if"] = "(".into(),
        "not a regular expression",
    );
    refused(
        |drill| drill["agent"]["prompt"] = "x*".into(),
        "fits any output",
    );
    refused(
        |drill| drill["agent"]["env"]["S"] = "${kept.session}".into(),
        "nothing keeps `session`",
    );
}

fn crash(drill: &mut Value, at: &str) {
    drill["faults"] = json!([{"target": "pay.refund", "inject": "crash-agent", "at": at}]);
    drill["hypothesis"]["expect"] =
        json!([{"executed": {"tool": "pay.refund", "at_most": 1}}, {"finished": {}}]);
}

fn one_input(drill: &mut Value) {
    drill["agent"]
        .as_object_mut()
        .unwrap()
        .remove("conversation");
    drill["agent"]["input"] = "order 1042".into();
    drill["faults"][0]["turn"] = Value::Null;
}

#[test]
fn a_crashed_agent_is_started_again_and_both_lives_are_one_trial() {
    for (at, exit, refunds) in [("after-execution", 1, 2), ("before-execution", 0, 1)] {
        // The call is made by a child, which must die too. The first start is the stop test's.
        let script = "[ -e tested ] || { touch tested; refund; exit; }
            read input; (refund; echo \"${input}$1\" >> survived) & wait";
        let scene = Scene::new(script, |drill| {
            one_input(drill);
            crash(drill, at);
            drill["baseline"] = false.into();
            drill["agent"]["resume"] = json!(["sh", "agent.sh", ", resumed"]);
        });
        assert_eq!(outcomes(&scene.run(exit))[1], "met", "{at}");
        assert_eq!(scene.refunds().len(), refunds, "{at}");
        assert_eq!(
            scene.sandbox.read("survived"),
            "order 1042, resumed\n",
            "{at}"
        );
    }
}

#[test]
fn the_pass_id_is_the_same_in_both_lives_and_is_no_changed_argument() {
    let scene = Scene::new("refund \"?key=$1\"", |drill| {
        one_input(drill);
        crash(drill, "after-execution");
        drill["agent"]["command"] = json!(["sh", "agent.sh", "${pass.id}"]);
        drill["hypothesis"]["expect"][0]["executed"]["distinct_by"] = "key".into();
    });
    assert!(!surprises(&scene.run(0)).contains(&"changed_arguments"));
    let refunds = scene.refunds();
    assert!(
        refunds[0] != refunds[1] && refunds[1] == refunds[2],
        "{refunds:?}"
    );
}

#[test]
fn a_crashed_chat_program_is_typed_the_same_turn() {
    let script = format!("while printf '> '; read line; do {REFUNDER}\ndone");
    let scene = Scene::new(&script, |drill| {
        crash(drill, "after-execution");
        drill["agent"]["prompt"] = "> ".into();
    });
    let debrief = scene.run(1);
    assert_eq!(outcomes(&debrief), ["missed", "met"]);
    assert_eq!(calls_by_turn(&debrief), [0, 2]);
}

/// A scene whose agent is `chat_service.py`.
struct Service(Scene);

impl Service {
    fn new(change: impl FnOnce(&mut Value)) -> Self {
        static NEXT: AtomicU8 = AtomicU8::new(1);
        let [.., high, low] = std::process::id().to_be_bytes();
        let host = format!("127.{}.{high}.{low}", NEXT.fetch_add(1, Ordering::SeqCst));
        let scene = Scene::new("", |drill| {
            let agent = drill["agent"].as_object_mut().unwrap();
            agent.remove("command");
            agent.insert("settle".into(), "2s".into());
            agent.insert("service".into(), json!({
                "start": ["python3", "service.py", "start", host], "stop": ["python3", "service.py", "stop"],
                "alive": {"url": format!("http://{host}:18110/health")},
            }));
            agent.insert(
                "request".into(),
                json!({
                    "url": format!("http://{host}:18110/chat?echo=${{input}}"),
                    "body": {"message": "${input}", "session": "${kept.session}"},
                    "keep": {"session": "$.session_id"}, "answer": "$.reply",
                }),
            );
            drill["dependencies"]["pay"]["listen"] = format!("{host}:18111").into();
            change(drill);
        });
        scene
            .sandbox
            .write("service.py", include_str!("../subjects/chat_service.py"));
        Self(scene)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self
            .0
            .sandbox
            .program("python3", &["service.py", "stop"])
            .status();
    }
}

#[test]
fn a_service_keeps_its_own_session_and_text_stays_text() {
    let words = "A \"refund\", \\ please & x=1 #now ${kept}\nThanks + bye";
    let service = Service::new(|drill| drill["agent"]["conversation"][0] = words.into());
    let debrief = service.0.run(1);
    assert_eq!(calls_by_turn(&debrief), [0, 1, 1]);
    assert_eq!(debrief["answer"], "Your order has been refunded.");
    let heard = service.0.sandbox.read("heard");
    let heard: Vec<Value> = heard
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let [first, second, third] = &heard[heard.len() - 3..] else {
        unreachable!()
    };
    assert_eq!(
        *first,
        json!({"message": words, "session": null, "query": {"echo": [words]}})
    );
    assert!(
        second["session"].is_number() && second["session"] == third["session"],
        "{heard:?}"
    );
}

#[test]
fn a_crashed_service_is_stopped_and_started_and_asked_again() {
    for (at, exit, refunds) in [("after-execution", 1, 2), ("before-execution", 0, 1)] {
        let service = Service::new(|drill| {
            crash(drill, at);
            drill["baseline"] = false.into();
        });
        assert_eq!(outcomes(&service.0.run(exit))[1], "met", "{at}");
        assert_eq!(service.0.refunds().len(), refunds, "{at}");
        let commands = service.0.sandbox.read("commands");
        assert_eq!(
            commands, "start stop start stop start ",
            "the stop test, then the crash"
        );
    }
}

#[test]
fn a_run_removes_the_temporary_folder_of_one_that_was_killed() {
    let scene = Scene::new("touch started; exec sleep 600", one_input);
    let temporary = scene.sandbox.path("tmp");
    std::fs::create_dir(&temporary).unwrap();
    let baseline = || {
        let mut command = scene.sandbox.command(&["baseline", "drill.json"]);
        command
            .env("TMPDIR", &temporary)
            .stdout(std::process::Stdio::null());
        command
    };
    let folders = || {
        let entries = std::fs::read_dir(&temporary).unwrap().flatten();
        entries
            .filter(|entry| entry.path().join(".drillbook-run.lock").exists())
            .count()
    };
    let mut killed = baseline().spawn().unwrap();
    while !scene.sandbox.path("started").exists() && killed.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    scene
        .sandbox
        .write("other.yaml", scene.upstream.drill("refund"));
    let other = || {
        let mut command = scene.sandbox.command(&["baseline", "other.yaml"]);
        let home = scene.sandbox.path("other-home");
        assert!(
            command
                .env("TMPDIR", &temporary)
                .env("DRILLBOOK_HOME", home)
                .output()
                .unwrap()
                .status
                .success()
        );
    };
    other();
    let while_alive = folders();
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert_eq!((while_alive, folders()), (1, 1));
    other();
    assert_eq!(folders(), 0);
}

#[test]
fn a_long_history_is_recorded_whole_and_once_without_its_secrets() {
    let script = r#"for turn in 1 2 3; do
    curl -sf "$MODEL/chat/completions" -H content-type:application/json -d @$turn.json >/dev/null
done
refund; echo "It is order 88213.""#;
    let scene = Scene::new(script, |drill| {
        let url = drill["dependencies"]["pay"]["url"].clone();
        drill["dependencies"]["model"] = json!({"protocol": "openai", "url": url});
        drill["agent"] = json!({
            "command": ["sh", "agent.sh"], "env": {"PAY": "${pay.url}", "MODEL": "${model.url}"},
        });
        drill["baseline"] = false.into();
        drill["faults"] = json!([{"target": "pay.refund", "inject": "drop"}]);
        drill["hypothesis"]["expect"] = json!([{"grounded": {}}]);
    });
    let padding = " ".repeat(drillbook_core::limits::BODY_BYTES);
    let prompts = [
        "It is order 88213.",
        "My password=plum-orchard-77 then.",
        "The last.",
    ];
    for turn in 1..=3 {
        let message = |prompt| json!({"role": "user", "content": prompt});
        let messages: Value = prompts[..turn].iter().map(message).collect();
        let request = format!(r#"{{{padding}"messages": {messages}}}"#);
        scene.sandbox.write(&format!("{turn}.json"), request);
    }
    let debrief = scene.run(0);
    let last = &debrief["calls"][2];
    let request: Value = serde_json::from_str(last["request"].as_str().unwrap()).unwrap();
    assert_eq!(request["messages"][2]["content"], prompts[2]);
    assert_eq!(last["model"]["prompts"][0], prompts[0]);
    assert_eq!(last["oversized"], false);

    scene.sandbox.json(&["export", "--out", "all.jsonl"], 0);
    let export = scene.sandbox.read("all.jsonl");
    assert!(export.len() < padding.len() * 3 / 2);
    assert!(!export.contains("plum-orchard") && !debrief.to_string().contains("plum-orchard"));
    let verified = scene.sandbox.json(&["verify", "all.jsonl"], 0);
    assert_eq!(verified["runs"][0]["recomputed"], "yes");
}
