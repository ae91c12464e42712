//! The engine's commands behind the window's Drills, its editor, its checklist and its secrets.

use drillbook_engine::{Engine, ErrorCode};
use serde_json::{Value, json};

use crate::support::team::{FIXED, FLAWED, Team, block_on, text};

const FILE: &str = "drills/refund.yaml";

async fn call(engine: &Engine, name: &str, input: Value) -> Value {
    let output = engine.call(name, input).await;
    output.unwrap_or_else(|error| panic!("{name}: {error}"))
}

async fn opened(team: &Team) -> Engine {
    let engine = team.engine(0).await;
    let folder = json!({ "path": team.sandbox.path("drills") });
    call(&engine, "open_folder", folder).await;
    engine
}

async fn listed(engine: &Engine) -> Vec<Value> {
    let list = call(engine, "list_drills", Value::Null).await;
    list["drills"].as_array().unwrap().clone()
}

#[test]
fn a_listed_verdict_belongs_to_the_drill_as_it_was_run() {
    let team = Team::new();
    let strict = team.drill(FLAWED);
    team.write(&strict);
    let broken = team.run(&[], 1);
    team.write(strict.replace("at_most: 1", "at_most: 2"));
    let held = team.run(&[], 0);
    block_on(async {
        let engine = opened(&team).await;
        for (drill, run, verdict) in [
            (
                strict.replace("at_most: 1", "at_most: 2"),
                &held,
                json!("held"),
            ),
            (
                strict.replace("owner: payments", "owner: shop"),
                &broken,
                json!("broken"),
            ),
            (team.drill(FIXED), &held, Value::Null),
        ] {
            team.write(drill);
            let last = &listed(&engine).await[0]["last_run"];
            assert_eq!((&last["run"], &last["verdict"]), (&json!(run), &verdict));
        }

        for (search, found) in [
            (json!({ "words": "PAYMENTS refund" }), vec![&held, &broken]),
            (json!({ "words": &held[9..] }), vec![&held]),
            (json!({ "words": "%" }), vec![]),
            (json!({ "of_agent": "other" }), vec![]),
            (json!({ "until": "2001-01-01T00:00:00Z" }), vec![]),
            (
                json!({ "since": "2001-01-01T00:00:00Z", "verdict": "broken" }),
                vec![&broken],
            ),
        ] {
            let runs = call(&engine, "search_runs", search.clone()).await;
            let ids: Vec<_> = runs
                .as_array()
                .unwrap()
                .iter()
                .map(|run| &run["id"])
                .collect();
            assert_eq!(json!(ids), json!(found), "{search}");
        }
    });
}

#[test]
fn a_drill_is_changed_copied_and_archived_and_an_edit_elsewhere_is_not_overwritten() {
    let team = Team::new();
    team.write(format!("# Ours.\n{}", team.drill(FLAWED)));
    team.sandbox.write(
        "more/other.yaml",
        team.drill(FLAWED).replace("id: refund", "id: other"),
    );
    let file = json!({ "path": team.sandbox.path(FILE) });
    let path = &file["path"];
    block_on(async {
        let engine = opened(&team).await;
        let mut save = call(&engine, "open_drill", file.clone()).await;
        save["path"] = path.clone();
        save["form"]["trials"] = "0".into();
        let before = team.sandbox.read(FILE);
        assert!(engine.call("save_drill", save.clone()).await.is_err());
        assert_eq!(team.sandbox.read(FILE), before);

        save["form"]["trials"] = "4".into();
        call(&engine, "save_drill", save.clone()).await;
        let saved = before.replace("id: refund\n", "id: refund\ntrials: 4\n");
        assert_eq!(team.sandbox.read(FILE), saved);
        let stale = engine.call("save_drill", save).await.unwrap_err();
        assert_eq!(stale.code, ErrorCode::Conflict);

        let remedy = |key: &str| {
            let remedy = json!({ "path": ["dependencies", "pay", key], "value": r#"["refund"]"# });
            json!({ "path": path, "remedy": remedy })
        };
        assert!(engine.call("apply_remedy", remedy("rights")).await.is_err());
        call(&engine, "apply_remedy", remedy("writes")).await;

        let copy = text(&call(&engine, "copy_drill", file.clone()).await);
        let copy = team.sandbox.read(&copy);
        for kept in [
            "# Ours.",
            "trials: 4",
            "writes: [refund]",
            "id: refund-copy-2",
        ] {
            assert!(copy.contains(kept) && !copy.contains("rights"), "{copy}");
        }

        let more = json!({ "path": team.sandbox.path("more").canonicalize().unwrap() });
        call(&engine, "open_folder", more.clone()).await;
        let archive = json!({ "drill": "refund", "reason": "Replaced by its copy" });
        call(&engine, "archive_drill", archive).await;
        let drills = listed(&engine).await;
        let archived: Vec<_> = drills.iter().map(|drill| &drill["archived"]).collect();
        assert_eq!(archived, [false, false, true]);
        let status = call(&engine, "get_status", json!({})).await;
        assert_eq!(status["drills"].as_array().unwrap().len(), 2);
        call(&engine, "close_folder", more).await;
        assert_eq!(listed(&engine).await.len(), 2);
    });
}

#[test]
fn an_expectation_that_is_not_whole_is_named_plainly() {
    let team = Team::new();
    let hypothesis =
        json!({ "statement": "x", "expect": [{ "grounded": {} }, { "executed": {} }] });
    let input = json!({ "path": FILE, "revision": "", "hypothesis": hypothesis });
    let error = block_on(async { team.engine(0).await.call("save_prediction", input).await });
    assert_eq!(error.unwrap_err().message, "Check 2: Fill in `tool`.");
}

#[test]
fn a_checklist_that_was_left_is_taken_up_again() {
    let team = Team::new();
    team.write(team.drill(FLAWED));
    let file = json!({ "path": team.sandbox.path(FILE) });
    block_on(async {
        let engine = team.engine(0).await;
        let first = call(&engine, "resume_checklist", file.clone()).await;
        let observers = json!([{ "name": "on-call", "checked_in": true }]);
        let input = json!({ "checklist": first["id"], "observers": observers });
        call(&engine, "set_observers", input).await;
        let again = call(&engine, "resume_checklist", file.clone()).await;
        assert_eq!(again["report"]["observers"], observers);
        let fresh = call(&engine, "begin_checklist", file).await;
        assert_eq!(fresh["report"]["observers"], json!([]));
    });
}

#[test]
fn secrets_are_asked_for_and_come_back_from_the_keyring_until_they_are_forgotten() {
    keyring_core::set_default_store(keyring_core::mock::Store::new().unwrap());
    let team = Team::new();
    let reads_secret = "  env:\n    SMTP_PW: ${env.DRILLBOOK_TEST_PW}\n";
    team.write(team.drill(FLAWED).replace("  env:\n", reads_secret));
    let file = json!({ "path": team.sandbox.path(FILE) });
    let give = |keep: bool| {
        let values = json!({ "DRILLBOOK_TEST_PW": "quince-4471" });
        json!({ "path": file["path"], "values": values, "keep": keep })
    };
    block_on(async {
        let engine = team.engine(0).await;
        let source = async |engine: &Engine| {
            text(&call(engine, "list_secrets", file.clone()).await["variables"][0]["source"])
        };
        assert_eq!(source(&engine).await, "missing");
        assert!(engine.call("check_drill", file.clone()).await.is_err());
        call(&engine, "give_secrets", give(false)).await;
        assert_eq!(source(&engine).await, "memory");
        call(&engine, "check_drill", file.clone()).await;
        call(&engine, "give_secrets", give(true)).await;
        assert!(!team.sandbox.read("home/keyring.json").contains("quince"));

        // What one engine holds is nothing to another, though both are open.
        let restarted = team.engine(0).await;
        assert_eq!(source(&restarted).await, "missing");
        assert!(restarted.call("check_drill", file.clone()).await.is_err());
        restarted.restore_secrets();
        assert_eq!(source(&restarted).await, "keyring");
        call(&restarted, "check_drill", file.clone()).await;

        call(&restarted, "forget_secrets", file.clone()).await;
        restarted.restore_secrets();
        assert_eq!(source(&restarted).await, "missing");
    });
}
