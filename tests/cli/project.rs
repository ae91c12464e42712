//! The repository keeps its own rules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;
use serde_json::Value;

use crate::support::{Ran, Sandbox, repository};

/// Each package, and the others that it may depend on.
const LAYERS: [(&str, &[&str]); 11] = [
    ("core", &[]),
    ("features", &[]),
    ("guard", &[]),
    ("practice", &[]),
    ("proxy", &["core"]),
    ("store", &["core"]),
    ("report", &["core"]),
    ("runner", &["core", "guard", "proxy"]),
    (
        "engine",
        &[
            "core", "guard", "practice", "proxy", "runner", "store", "report",
        ],
    ),
    ("drillbook", &["core", "engine", "features"]),
    ("desktop", &["core", "engine"]),
];

#[test]
fn crates_depend_in_one_direction() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "metadata",
        "--no-deps",
        "--offline",
        "--format-version",
        "1",
    ]);
    let metadata = Ran::from(cargo.current_dir(repository()).output().unwrap())
        .exits(0)
        .json();
    let short = |package: &Value| {
        package["name"]
            .as_str()
            .unwrap()
            .trim_start_matches("drillbook-")
            .to_owned()
    };
    for package in metadata["packages"].as_array().unwrap() {
        let name = short(package);
        let (_, allowed) = LAYERS
            .iter()
            .find(|(layer, _)| *layer == name)
            .expect("a known layer");
        for dependency in package["dependencies"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|dependency| dependency["kind"].is_null())
        {
            let used = short(dependency);
            let ours = dependency.get("path").is_some();
            assert!(
                !ours || allowed.contains(&&*used),
                "{name} depends on {used}"
            );
            assert!(
                name == "desktop" || !used.starts_with("tauri"),
                "{name} depends on {used}"
            );
            assert!(
                name != "core" || !["tokio", "sqlx", "reqwest"].contains(&&*used),
                "core does I/O"
            );
            assert!(
                !dependency["features"].to_string().contains("test-unlock"),
                "{name} skips the checklist"
            );
        }
    }
}

/// The code of a module's file or folder, without its comments and its files of tests.
fn code_of(path: &Path) -> String {
    if let Ok(entries) = path.read_dir() {
        let paths = entries.map(|entry| entry.unwrap().path());
        return paths
            .filter(|path| !path.ends_with("tests.rs"))
            .map(|path| code_of(&path))
            .collect();
    }
    let text = read_to_string(path).unwrap();
    text.split_inclusive('\n')
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect()
}

/// Each module of the engine, and the others that it names or whose methods of `Engine` it calls.
fn engine_modules() -> BTreeMap<String, BTreeSet<String>> {
    let entries = repository()
        .join("src-tauri/crates/engine/src")
        .read_dir()
        .unwrap();
    let mut modules = BTreeMap::<String, String>::new();
    for path in entries.map(|entry| entry.unwrap().path()) {
        modules.insert(
            path.file_stem().unwrap().to_str().unwrap().into(),
            code_of(&path),
        );
    }
    // The root holds the `Engine`, and so a piece of state for many of them.
    modules.remove("lib");
    let block = Regex::new(r"(?ms)^impl (?:crate::)?Engine \{.*?^\}").unwrap();
    let method = Regex::new(r"fn (\w+)").unwrap();
    let mut graph: BTreeMap<_, _> = modules
        .keys()
        .map(|name| (name.clone(), BTreeSet::new()))
        .collect();
    for (used, code) in &modules {
        let blocks = block
            .find_iter(code)
            .flat_map(|block| method.captures_iter(block.as_str()));
        let calls: String = blocks
            .map(|method| format!(r"|engine\s*\.{}\(", &method[1]))
            .collect();
        let mention =
            Regex::new(&format!(r"crate::(?:\{{(?:[^;]*,)?\s*)?{used}\b{calls}")).unwrap();
        for (user, code) in &modules {
            if user != used && mention.is_match(code) {
                graph.get_mut(user).unwrap().insert(used.clone());
            }
        }
    }
    graph
}

#[test]
fn the_engines_modules_lie_in_layers() {
    let mut graph = engine_modules();
    assert!(
        graph["checklist"].contains("run") && graph["hold"].contains("stop"),
        "{graph:#?}"
    );
    // Takes off the bottom layer and the top one until nothing, or only a cycle, is left.
    loop {
        let before = graph.clone();
        graph.retain(|name, used| {
            used.retain(|other| before.contains_key(other));
            !used.is_empty() && before.values().any(|others| others.contains(name))
        });
        if graph == before {
            break;
        }
    }
    assert!(
        graph.is_empty(),
        "these use each other; move what they share below them: {graph:?}"
    );
}

fn pages() -> Vec<PathBuf> {
    let docs = repository()
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let top =
        ["README.md", "CONTRIBUTING.md", "drills/README.md"].map(|name| repository().join(name));
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain(top)
        .collect()
}

/// What a part of a drill is checked inside of, when a page shows only that part.
const SURROUNDING: &str = "\
version: 1
id: example
environment: { tier: staging }
agent: { command: [agent] }
dependencies:
  model: { protocol: openai, url: 'http://localhost:1/v1' }
  payments: { protocol: mcp, url: 'http://localhost:2/mcp' }
  search: { protocol: mcp, url: 'http://localhost:3/mcp' }
  desk: { protocol: mcp, command: [desk] }
";

fn top_keys(yaml: &str) -> BTreeSet<&str> {
    let keys = yaml
        .lines()
        .filter(|line| line.starts_with(char::is_alphabetic));
    keys.filter_map(|line| Some(line.split_once(':')?.0))
        .collect()
}

/// The part, with whatever it lacks taken from [`SURROUNDING`].
fn whole_drill(part: &str) -> String {
    let first = part
        .lines()
        .find(|line| !line.starts_with('#'))
        .unwrap_or_default();
    let indented = || {
        part.lines()
            .map(|line| format!("    {line}\n"))
            .collect::<String>()
    };
    let part = match first {
        _ if first.starts_with("- target") || first.starts_with("- { target") => {
            format!("faults:\n{}", indented())
        }
        _ if first.starts_with("- ") => format!("hypothesis:\n  expect:\n{}", indented()),
        _ => part.to_owned(),
    };
    let (shown, mut keep) = (top_keys(&part), true);
    let rest = SURROUNDING.split_inclusive('\n').filter(|line| {
        if !line.starts_with(' ') {
            keep = top_keys(line).is_disjoint(&shown);
        }
        keep
    });
    rest.collect::<String>() + &part
}

#[test]
fn every_drill_in_the_docs_is_valid() {
    let block = Regex::new(r"(?ms)^```yaml\n(.*?)^```").unwrap();
    let variable = Regex::new(r"\$\{env\.(\w+)").unwrap();
    let (sandbox, mut checked) = (Sandbox::new(), 0);
    for page in pages() {
        let text = read_to_string(&page).unwrap();
        let blocks = block
            .captures_iter(&text)
            .map(|found| found.get(1).unwrap().as_str());
        // A CI workflow is YAML too.
        for part in blocks.filter(|part| !top_keys(part).contains("jobs")) {
            sandbox.write("drill.yaml", whole_drill(part));
            let mut check = sandbox.command(&["check", "drill.yaml"]);
            check.envs(
                variable
                    .captures_iter(part)
                    .map(|found| (found[1].to_owned(), "example")),
            );
            let ran = Ran::from(check.output().unwrap());
            assert_eq!(
                ran.code,
                Some(0),
                "{}\n{part}\n{}",
                page.display(),
                ran.stderr
            );
            checked += 1;
        }
    }
    assert!(checked > 5, "only {checked} drills were found");
}

#[test]
fn the_readmes_drill_comes_out_as_the_readme_says() {
    let readme = read_to_string(repository().join("README.md")).unwrap();
    let block = |language: &str| {
        let (_, rest) = readme.split_once(&format!("```{language}\n")).unwrap();
        rest.split_once("```").unwrap().0
    };
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let sandbox = Sandbox::new();
    sandbox.write("refund.yaml", block("yaml"));
    let mut shown = block("console").lines();
    let command = shown.next().unwrap().strip_prefix("$ drillbook ").unwrap();
    let ran = sandbox
        .run(&command.split(' ').collect::<Vec<_>>())
        .exits(1);
    let printed = words(&format!("{}\n{}", ran.stderr, ran.stdout));
    for line in shown {
        assert!(printed.contains(&words(line)), "{line}\n{printed}");
    }
}

#[test]
fn every_link_in_the_docs_leads_somewhere() {
    let link = Regex::new(r"\]\(([^)#:]+)[)#]").unwrap();
    for page in pages() {
        for target in link.captures_iter(&read_to_string(&page).unwrap()) {
            assert!(
                page.with_file_name(&target[1]).exists(),
                "{}: {}",
                page.display(),
                &target[1]
            );
        }
    }
}

#[test]
fn the_shipped_schema_is_current() {
    let shipped = read_to_string(repository().join("drills/drill.schema.json")).unwrap();
    let current = Sandbox::new().run(&["schema"]).exits(0).stdout;
    assert!(
        shipped == current,
        "run: drillbook schema > drills/drill.schema.json"
    );
}
