//! The record of real runs: what it keeps, what it never holds, and how it travels.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::support::postgres::{PASSWORD, Postgres};
use crate::support::upstream::Upstream;
use crate::support::{Ran, Sandbox};

const FLAWED: &str = "refund || refund; echo private-answer";
const FIXED: &str = "refund; echo private-answer";
const OBSERVER: &str = "Private Observer";

/// A data folder with one broken run, and the ids of that run and of its finding.
pub fn after_a_broken_run(upstream: &Upstream) -> (Sandbox, String, String) {
    let sandbox = Sandbox::new();
    sandbox.write("drill.yaml", upstream.drill(FLAWED));
    let run = sandbox.json(&["run", "drill.yaml", "--observer", OBSERVER], 1)["run"].clone();
    let finding = sandbox.json(&["findings"], 0)[0]["id"].clone();
    (
        sandbox,
        run.as_str().unwrap().into(),
        finding.as_str().unwrap().into(),
    )
}

fn fix_and_redrill(sandbox: &Sandbox, upstream: &Upstream, finding: &str) {
    sandbox.write("drill.yaml", upstream.drill(FIXED));
    sandbox.json(
        &[
            "findings",
            "fix",
            finding,
            "--note",
            "private-note <script>",
        ],
        0,
    );
    sandbox.json(&["redrill", finding, "--observer", OBSERVER], 0);
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    for path in folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() {
            files.extend(files_in(&path));
        } else if let Ok(bytes) = std::fs::read(&path) {
            files.insert(path, String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    files
}

fn text_in(folder: &Path) -> String {
    files_in(folder).into_values().collect()
}

fn own_key(sandbox: &Sandbox) -> String {
    sandbox.json(&["keys"], 0)[0]["key"]
        .as_str()
        .unwrap()
        .into()
}

fn state(sandbox: &Sandbox) -> Value {
    sandbox.json(&["findings"], 0)[0]["state"].clone()
}

#[test]
fn secrets_reach_the_tool_but_not_the_record() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let agent = r#"curl -s "$PAY/refunds?api_key=hush-url-1" -H "Authorization: Bearer $SHOP_TOKEN" \
        -d '{"password":"hush-body-2","card":"hush-path-3","note":"hush-own-4"}'
        printf %.7s "$SHOP_TOKEN"; sleep 0.1; echo "$SHOP_TOKEN" | cut -c8-; echo "$SHOP_TOKEN" >&2"#;
    let rules = "redact: { paths: [$.card], patterns: ['hush-own-\\d'] }\n";
    sandbox.write("drill.yaml", upstream.drill(agent) + rules);
    let mut run = sandbox.command(&["baseline", "drill.yaml"]);
    Ran::from(run.env("SHOP_TOKEN", "hush-variable-5").output().unwrap()).exits(0);
    assert_eq!(
        upstream.requests().last().unwrap(),
        "POST /refunds?api_key=hush-url-1"
    );

    sandbox.json(&["export", "--out", "all.jsonl"], 0);
    let export = sandbox.read("all.jsonl");
    let traffic: String = export
        .lines()
        .filter(|line| !line.contains(r#""sealed""#))
        .collect();
    assert!(
        !traffic.contains("hush-") && traffic.contains("<redacted>"),
        "{traffic}"
    );
    for secret in ["hush-url", "hush-body", "hush-own-4", "hush-va", "riable-5"] {
        assert!(!export.contains(secret), "{secret} in {export}");
        assert!(
            !text_in(&sandbox.path("home")).contains(secret),
            "{secret} in the data folder"
        );
    }
}

#[test]
fn a_credential_that_only_a_header_names_is_removed_where_else_it_turns_up() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write("first", "qq81Lm20ZpXw7731a");
    sandbox.write("second", "zt40Rb77KcVn1902e");
    let agent = r#"curl -s "$PAY/refunds" -H "Authorization: Bearer $(cat first)" \
        -H "X-Api-Key: $(cat second)" -d "{\"seen\":\"$(cat first) $(cat second) plain-7\"}""#;
    sandbox.write("drill.yaml", upstream.drill(agent));
    sandbox.run(&["baseline", "drill.yaml"]).exits(0);
    sandbox.json(&["export", "--out", "all.jsonl"], 0);
    let export = sandbox.read("all.jsonl");
    let call = export.lines().rfind(|line| line.contains("plain-7"));
    assert!(call.unwrap().contains("<redacted>"), "{export}");
    assert!(!export.contains("qq81Lm") && !export.contains("zt40Rb"));
}

#[test]
fn a_credential_that_only_a_replys_header_names_is_removed_from_its_body() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write(
        "drill.yaml",
        upstream.drill(r#"refund; curl -s "$PAY/sign-in""#),
    );
    sandbox.run(&["baseline", "drill.yaml"]).exits(0);
    sandbox.json(&["export", "--out", "all.jsonl"], 0);
    let export = sandbox.read("all.jsonl");
    assert!(export.contains("Welcome back"), "{export}");
    assert!(!export.contains("hh52Nq") && !export.contains("wv63Ks"));
}

#[test]
fn a_fix_travels_by_file_and_counts_once_its_key_is_trusted() {
    let upstream = Upstream::start();
    let ((ours, run, finding), theirs) = (after_a_broken_run(&upstream), Sandbox::new());
    ours.json(&["export", &run, "--out", "run.jsonl"], 0);
    let verified = theirs.json(&["verify", ours.path("run.jsonl").to_str().unwrap()], 0);
    assert_eq!(verified["runs"][0]["verdict"], "broken");
    assert_eq!(verified["runs"][0]["recomputed"], "yes");
    assert!(
        !theirs.path("home").exists(),
        "verifying needs nothing but the file"
    );
    ours.json(&["verify", "run.jsonl", "--key", &own_key(&ours)], 0);
    ours.json(&["verify", "run.jsonl", "--key", &own_key(&theirs)], 1);
    ours.json(&["verify", "missing.jsonl"], 2);
    theirs.write(
        "changed.jsonl",
        ours.read("run.jsonl").replace("pay twice", "pay thrice"),
    );
    theirs.json(&["import", "changed.jsonl"], 1);
    assert_eq!(theirs.json(&["runs"], 0), serde_json::json!([]));

    fix_and_redrill(&ours, &upstream, &finding);
    ours.json(&["export", &finding, "--out", "finding.jsonl"], 0);
    let calls = upstream.requests().len();
    theirs.json(&["import", ours.path("finding.jsonl").to_str().unwrap()], 0);
    assert_eq!(state(&theirs), "open");
    theirs.json(&["keys", "trust", &own_key(&ours)], 0);
    assert_eq!(state(&theirs), "verified");
    assert_eq!(upstream.requests().len(), calls, "nothing imported is run");

    ours.json(&["backup", "copy.db"], 0);
    assert_eq!(ours.json(&["prune", "--older-than", "0d"], 0)["runs"], 2);
    assert_eq!(
        ours.json(&["verify"], 0)["runs"][0]["recomputed"],
        "parts_withheld"
    );
    assert_eq!(state(&ours), "verified");
    ours.json(&["restore", "copy.db"], 0);
    assert_eq!(ours.json(&["verify"], 0)["runs"][0]["recomputed"], "yes");
}

#[test]
fn a_site_keeps_private_parts_out_verifies_and_grows_by_what_is_new() {
    let upstream = Upstream::start();
    let (sandbox, run, finding) = after_a_broken_run(&upstream);
    let site = sandbox.path("site");
    sandbox.write("site/CNAME", "drills.example.com");
    sandbox.json(&["publish", "site"], 0);
    let first = files_in(&site);
    let again = sandbox.json(&["publish", "site"], 0);
    assert!(
        again["files"]
            .as_array()
            .unwrap()
            .iter()
            .all(|file| file["change"] == "same")
    );

    fix_and_redrill(&sandbox, &upstream, &finding);
    sandbox.json(&["publish", "site"], 0);
    let record = site.join(format!("record/{run}.jsonl"));
    assert_eq!(files_in(&site)[&record], first[&record]);
    let (host, folder) = (
        upstream.address.to_string(),
        sandbox.path("").display().to_string(),
    );
    let private = ["private-answer", "private-note", OBSERVER, &host, &folder];
    for text in private.iter().chain(&["<script", "src=", "href=\"http"]) {
        assert!(!text_in(&site).contains(text), "{text} is public");
    }
    assert!(
        sandbox
            .read(&format!("site/runs/{run}.html"))
            .contains("It does not pay twice.")
    );
    assert!(
        sandbox
            .read(&format!("site/findings/{finding}.html"))
            .contains("Verified by")
    );
    assert!(sandbox.read("site/feed.xml").contains("Fix verified"));
    sandbox.json(&["verify", "site"], 0);

    sandbox.json(
        &["publish", "site", "--with", "bodies,names,notes,hosts"],
        0,
    );
    assert!(private.iter().all(|text| text_in(&site).contains(text)));
    assert!(
        sandbox
            .read(&format!("site/findings/{finding}.html"))
            .contains("&lt;script&gt;")
    );
    assert_eq!(
        sandbox.json(&["verify", "site"], 0)["runs"][1]["recomputed"],
        "yes"
    );

    let (page, added) = (format!("site/runs/{run}.html"), "site/runs/added.html");
    let honest = sandbox.read(&page);
    sandbox.write(&page, honest.replace("broken", "held"));
    sandbox.json(&["verify", "site"], 1);
    sandbox.write(&page, honest);
    std::fs::rename(&record, sandbox.path("aside")).unwrap();
    sandbox.json(&["verify", "site"], 1);
    std::fs::rename(sandbox.path("aside"), &record).unwrap();
    sandbox.write(added, "");
    sandbox.json(&["verify", "site"], 1);

    // Neither somebody's own pages nor a teammate's runs are overwritten.
    sandbox.write("blog/index.html", "ours");
    sandbox.json(&["publish", "blog"], 2);
    Sandbox::new().json(&["publish", site.to_str().unwrap()], 2);

    sandbox.json(&["export", &run, "--out", "run.html"], 0);
    sandbox.json(
        &[
            "export",
            &finding,
            "--out",
            "ticket.md",
            "--without",
            "notes",
        ],
        0,
    );
    assert!(sandbox.read("run.html").contains("@media print"));
    let ticket = sandbox.read("ticket.md");
    assert!(
        ticket.contains("## History") && !ticket.contains("private-note"),
        "{ticket}"
    );
    sandbox.json(&["export", &run, "--out", "home/record.db"], 2);
}

#[test]
fn a_game_day_is_published_without_its_people_or_their_words() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write("drill.yaml", upstream.drill(FLAWED));
    let plan = "gameday plan Refunds --at 2099-01-31T14:00 --zone Europe/Berlin --drill drill.yaml \
        --facilitator private-lead --observer private-watcher:private-ledger";
    let day = sandbox.json(&plan.split(' ').collect::<Vec<_>>(), 0)["id"].take();
    let day = day.as_str().unwrap();
    for (step, args, exit) in [
        ("begin", &[][..], 0),
        ("check-in", &["private-watcher"], 0),
        ("call", &["private-lead", "holds"], 0),
        ("call", &["private-watcher", "breaks"], 0),
        ("go", &[], 1),
        ("all-clear", &[], 0),
        ("answer", &["customer", "private-words"], 0),
    ] {
        sandbox.json(&[&["gameday", step, day], args].concat(), exit);
    }
    sandbox.json(&["publish", "site"], 0);
    let page = sandbox.read(&format!("site/game-days/{day}.html"));
    assert!(
        page.contains("1 of 2 said") && page.contains("It does not pay twice."),
        "{page}"
    );
    assert!(!text_in(&sandbox.path("site")).contains("private-"));
    sandbox.json(&["export", day, "--out", "day.md"], 0);
    assert!(sandbox.read("day.md").contains("> private-words"));
}

#[test]
fn a_site_without_names_holds_none_however_they_were_written() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let drill = upstream
        .drill(FLAWED)
        .replace(
            "It does not pay twice.",
            "It pages marguerite, and pays once.",
        )
        .replace("id: refund", "id: marguerite-refund")
        + "    - answer: { matches: Marguerite }\n";
    // The record learns of Marguerite only after this run is signed.
    sandbox.write("drill.yaml", drill.clone() + "owner: Tobias Okonkwo\n");
    let early = sandbox.json(&["run", "drill.yaml", "--observer", "ci"], 1)["run"].take();
    let plan = [
        "gameday",
        "plan",
        "OKONKWO's day",
        "--at",
        "2099-01-31T14:00",
        "--zone",
        "UTC",
        "--drill",
        "drill.yaml",
        "--facilitator",
        "Marguerite Vance",
        "--observer",
        "on-call",
    ];
    sandbox.json(&plan, 0);
    sandbox.write(
        "drill.yaml",
        drill + "owner: tobias\ncadence: weekly\ntitle: Plain refunds\n",
    );
    sandbox.json(&["run", "drill.yaml", "--observer", "ci"], 1);
    let finding = sandbox.json(&["findings"], 0)[0]["id"].take();
    let finding = finding.as_str().unwrap();
    sandbox.json(
        &["findings", "set", finding, "--title", "Ask vance about it"],
        0,
    );
    sandbox.json(
        &["findings", "fix", finding, "--note", "Tobias added a key"],
        0,
    );
    sandbox.json(
        &[
            "incidents",
            "log",
            "Vance was paged",
            "--target",
            "pay.refund",
            "--fault",
            "error",
        ],
        0,
    );

    for with in [&[][..], &["--with", "bodies,notes,hosts"]] {
        let published = sandbox
            .run(&[&["publish", "site", "--json"], with].concat())
            .exits(0);
        assert!(published.stderr.contains("Plain refunds"), "{published:?}");
        assert_eq!(published.json()["left_out"], serde_json::json!([early]));
        for (path, text) in files_in(&sandbox.path("site")) {
            for name in ["marguerite", "vance", "tobias", "okonkwo"] {
                assert!(!text.to_lowercase().contains(name), "{name} is in {path:?}");
            }
        }
        assert_eq!(
            sandbox.json(&["verify", "site"], 0)["runs"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
    }
    let overview = sandbox.read("site/index.html");
    assert!(
        overview.contains("A known failure") && overview.contains("not yet met"),
        "{overview}"
    );
}

#[test]
fn offline_edits_to_one_finding_end_the_same_on_every_laptop() {
    let (upstream, server) = (Upstream::start(), Postgres::start());
    let (first, _, finding) = after_a_broken_run(&upstream);
    let team = [first, Sandbox::new(), Sandbox::new()];
    let url = server.url().replace("team@", &format!("team:{PASSWORD}@"));
    let sync = |order: &[usize]| {
        order
            .iter()
            .for_each(|&member| drop(team[member].json(&["sync", &url], 0)))
    };
    sync(&[0, 1, 2]);
    for key in team.each_ref().map(own_key) {
        team.iter()
            .for_each(|laptop| drop(laptop.json(&["keys", "trust", &key], 0)));
    }
    team[1].json(&["findings", "fix", &finding, "--note", "one fix"], 0);
    team[2].json(&["findings", "fix", &finding, "--note", "another fix"], 0);
    sync(&[2, 0, 1, 2, 0]);

    let findings = team.each_ref().map(|laptop| laptop.json(&["findings"], 0));
    assert_eq!(findings[0][0]["state"], "fixed");
    assert!(
        findings[0] == findings[1] && findings[1] == findings[2],
        "{findings:#?}"
    );
    assert!(!text_in(&team[0].path("home")).contains(PASSWORD));
    let mut remembered = team[0].command(&["sync"]);
    Ran::from(remembered.env("PGPASSWORD", PASSWORD).output().unwrap()).exits(0);
}

/// The store's own test kills a writer 200 times. This one does so to whole runs, which is slower;
/// set `KILLS` for more.
#[test]
fn a_killed_run_keeps_all_that_was_shown() {
    let (upstream, mut random) = (Upstream::start(), fastrand::Rng::with_seed(8));
    for _ in 0..std::env::var("KILLS").map_or(5, |kills| kills.parse().unwrap()) {
        let sandbox = Sandbox::new();
        sandbox.write(
            "drill.yaml",
            upstream.drill("for _ in $(seq 10); do refund; done; true"),
        );
        let export = |name| {
            sandbox.json(&["export", "--out", name], 0);
            sandbox.read(name)
        };
        let calls = upstream.requests().len() + random.usize(..25);
        let mut run = sandbox.command(&["run", "drill.yaml", "--observer", "on-call"]);
        let mut run = run
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while upstream.requests().len() < calls && run.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(2));
        }
        let shown = export("shown.jsonl");
        std::thread::sleep(Duration::from_micros(random.u64(..50_000)));
        run.kill().unwrap();
        run.wait().unwrap();

        let kept = export("kept.jsonl");
        assert!(kept.starts_with(shown.rsplit_once(r#"{"end""#).unwrap().0));
        sandbox.json(&["verify", "kept.jsonl"], 0);
    }
}

/// A limit on file size stands in for a full disk, since mounting a small one needs privileges.
#[test]
fn a_record_that_cannot_grow_stops_the_run() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let agent = r#"for _ in $(seq 500); do od -An -N40000 -x /dev/urandom | curl -s -d @- "$PAY/refunds"; done"#;
    sandbox.write("drill.yaml", upstream.drill(agent));
    let limited = r#"trap '' XFSZ; ulimit -f 3000; exec "$0" run drill.yaml --observer on-call"#;
    let ran = sandbox.shell(limited);
    assert!(![Some(0), Some(1), None].contains(&ran.code), "{ran:?}");
    assert!((ran.stdout + &ran.stderr).contains("free space"));
    assert!(upstream.requests().len() < 400, "the agent was stopped");
    sandbox.json(&["verify"], 0);
}
