use serde_json::json;

use super::*;
use crate::drill::FaultKind;

const BLOCK: &str = "\
# Top.
id: 'it''s'  # the name
about: |  # why
  Order #1042, café.
agent:
  command: [python, ${pay.url}]  # as it is
  env:
    API_KEY: \"a # b\" # lent
  Time-Out:
dependencies:
  pay: &base
    url: http://a.test  # staging
  desk:
    <<: *base
  mail: *base
faults:
# First.
- target: pay.refund  # the write
  inject: drop
- { target: desk, inject: hang }  # second
- target: mail
# End.
";

const FLOW: &str = "{ id: é, # the name\n  faults: [\n    { target: a, when: {} }, # one\n    { target: b }\n  ], owner: }\n";

const JSON: &str =
    "{\n  \"id\": \"a\",\n  \"faults\": [{\"target\": \"a\"}, {\"target\":\"b\"}]\n}\n";

fn changed(text: &str, path: &str, value: Option<Json>) -> String {
    let path: Vec<&str> = path.split('.').collect();
    with_value(text, &path, value.as_ref()).unwrap_or_else(|why| panic!("{path:?}: {why}"))
}

#[test]
fn only_the_lines_of_the_value_change() {
    let cases = [
        ("id", Some(json!("a, b")), "'it''s'", "a, b"),
        (
            "owner",
            Some(json!("no")),
            "agent:",
            "owner: \"no\"\nagent:",
        ),
        (
            "about",
            Some(json!("Less.")),
            "about: |  # why\n  Order #1042, café.",
            "# why\nabout: Less.",
        ),
        ("agent.command.2", Some(json!("x")), "url}]", "url}, x]"),
        ("agent.command.0", None, "python, ", ""),
        ("agent.timeout", Some(json!("5s")), "Out:", "Out: 5s"),
        (
            "agent.env.ApiKey",
            Some(json!("1")),
            "lent\n",
            "lent\n    ApiKey: \"1\"\n",
        ),
        (
            "agent.env.API_KEY",
            None,
            "env:\n    API_KEY: \"a # b\" # lent",
            "# lent\n  env: {}",
        ),
        (
            "dependencies.desk.failed_when.ok",
            Some(json!(false)),
            "<<: *base\n",
            "<<: *base\n    failed_when:\n      ok: false\n",
        ),
        (
            "faults.0.target",
            None,
            "- target: pay.refund  # the write\n  inject",
            "# the write\n- inject",
        ),
        ("faults.1.inject", Some(json!("drop")), "hang", "drop"),
        ("faults.1", None, "- { target: desk, inject: hang }  ", ""),
        (
            "faults.3.target",
            Some(json!("x")),
            "# End",
            "- target: x\n# End",
        ),
        ("not.there", None, "", ""),
    ];
    for (path, value, from, to) in cases {
        assert_eq!(changed(BLOCK, path, value), BLOCK.replacen(from, to, 1));
    }
}

#[test]
fn a_change_to_an_anchored_value_does_not_reach_its_aliases() {
    let text = changed(BLOCK, "dependencies.pay.url", Some(json!("http://b.test")));
    let all = &yaml::parse(&text).unwrap().json()["dependencies"];
    let urls = ["pay", "desk", "mail"].map(|name| all[name]["url"].as_str().unwrap());
    assert_eq!(urls, ["http://b.test", "http://a.test", "http://a.test"]);
}

fn paths(json: &Json, path: &str, found: &mut Vec<String>) {
    let children: Vec<(String, &Json)> = match json {
        Json::Object(map) => map
            .iter()
            .map(|(key, value)| (key.clone(), value))
            .collect(),
        Json::Array(items) => (0..).map(|n: u8| n.to_string()).zip(items).collect(),
        _ => vec![],
    };
    for (step, child) in children {
        found.push(format!("{path}{step}"));
        paths(child, &format!("{path}{step}."), found);
    }
}

#[test]
fn every_value_of_every_style_can_be_set_and_removed_with_no_comment_lost() {
    let values = [json!("a: #,\n"), json!([{ "a": [1], "b": {} }]), json!([])];
    for text in [BLOCK, FLOW, JSON] {
        let before = yaml::parse(text).unwrap().json();
        let mut found = Vec::new();
        paths(&before, "", &mut found);
        // Its anchor cannot go while others use it.
        found.retain(|path| !path.starts_with("dependencies.pay"));
        for path in found {
            let pointer = format!("/{}", path.replace('.', "/"));
            for value in values.iter().cloned().map(Some).chain([None]) {
                let edited = changed(text, &path, value.clone());
                let after = yaml::parse(&edited).unwrap().json();
                let mut wanted = before.clone();
                let (parent, last) = pointer.rsplit_once('/').unwrap();
                match (value, wanted.pointer_mut(parent).unwrap()) {
                    (None, Json::Array(items)) => drop(items.remove(last.parse().unwrap())),
                    (None, map) => drop(map.as_object_mut().unwrap().remove(last)),
                    (Some(value), _) => *wanted.pointer_mut(&pointer).unwrap() = value,
                }
                assert_eq!(after, wanted, "{edited}");
                for (_, comment) in text.lines().filter_map(|line| line.rsplit_once("# ")) {
                    assert!(edited.contains(&format!("# {comment}")), "{edited}");
                }
                assert_eq!(serde_json::from_str::<Json>(&edited).is_ok(), text == JSON);
            }
        }
    }
}

#[test]
fn a_path_that_leads_nowhere_is_refused() {
    let set = |path: &[&str]| with_value(BLOCK, path, Some(&json!(1))).unwrap_err();
    assert_eq!(set(&["faults", "4"]), "this list has no place 4");
    assert!(set(&["dependencies", "pay"]).contains("cannot be edited safely"));
    assert_eq!(set(&["id", "more"]), "`more` cannot go under `it's`");
}

#[test]
fn a_remedy_adds_to_the_list_that_is_there_and_only_once() {
    let remedy = Remedy::new("", &["reads"], json!(["b"]));
    for (text, wanted) in [
        ("id: x\n", "id: x\nreads: [b]\n"),
        ("reads: a # one\n", "reads: [a, b] # one\n"),
        ("reads:\n  - a\n", "reads:\n  - a\n  - b\n"),
        ("reads: [b, a]", "reads: [b, a]"),
    ] {
        assert_eq!(with_remedy(text, &remedy).unwrap(), wanted);
    }
}

const DRILL: &str = "\
version: 1
id: refund  # keep
trials: 2  # for now
environment: { tier: staging }
agent:
  command: [agent]
  env:
    PAY: ${pay.url}  # the proxy
    OLD: 1
dependencies:
  pay: { protocol: mcp, url: 'http://pay.test' }
faults:
  - { target: pay.lookup, inject: hang }
  # The one that matters.
  - target: pay.refund
    Inject: Delay
    by: 1 sec  # as seen
";

fn fault(values: Json) -> FaultForm {
    let values = serde_json::from_value(values).unwrap();
    FaultForm {
        place: None,
        values,
    }
}

#[test]
fn a_form_changes_what_was_changed_in_it_and_writes_no_secret() {
    let mut secrets = crate::connect::Secrets::default();
    let mut form = DrillForm::of(DRILL).unwrap();
    assert_eq!(form.apply(DRILL, &mut secrets).unwrap(), DRILL);

    (form.owner, form.trials) = ("payments".into(), "5".into());
    form.variables = "PAY=${pay.url}\nexport MODE=\"slow\"\nSMTP_PW=hunter22".into();
    form.plain = vec!["MODE".into()];
    form.faults.remove(0);
    form.faults[0].values.insert("calls".into(), json!(1));
    let added = json!({ "at": "mid-reply", "inject": "drop", "target": "pay" });
    form.faults.push(fault(added));
    let expected = DRILL
        .replace("2  # for now", "5  # for now\nowner: payments")
        .replace("OLD: 1", "MODE: slow\n    SMTP_PW: ${env.SMTP_PW}")
        .replace("  - { target: pay.lookup, inject: hang }\n", "")
        + "    calls: 1\n  - target: pay\n    inject: drop\n    at: mid-reply\n"
        + "redact:\n  variables: [SMTP_PW]\n";
    assert_eq!(form.apply(DRILL, &mut secrets).unwrap(), expected);
    assert_eq!(secrets.0, [("SMTP_PW".into(), "hunter22".into())].into());
}

#[test]
fn a_form_s_mistakes_are_told_at_their_fields() {
    let (drill, before) = (Drill::from_yaml(DRILL), DrillForm::of(DRILL).unwrap());
    let drill = drill.unwrap();
    assert!(before.review(&before, &drill).is_sound());
    let form = DrillForm {
        trials: "many".into(),
        cadence: "now and then".into(),
        variables: "PAY=${pey.url}".into(),
        faults: vec![
            fault(json!({})),
            fault(json!({ "target": "pay", "inject": "delay" })),
            fault(json!({ "target": "pay", "inject": "delay", "by": "10", "calls": "x" })),
            fault(json!({ "target": "pay", "inject": "refusal" })),
        ],
        ..before.clone()
    };
    let review = form.review(&before, &drill);
    let all = review.faults.iter().map(|fault| &fault.problems);
    let fields: Vec<_> = (all.chain([&review.problems]))
        .map(|problems| problems.keys().cloned().collect::<Vec<_>>().join(" "))
        .collect();
    let last = "cadence trials variables";
    assert_eq!(fields, ["inject target", "by", "by calls", "inject", last]);
    let offered = &review.faults[3].kinds;
    assert!(offered.contains(&FaultKind::Delay) && !offered.contains(&FaultKind::Refusal));
}

#[test]
fn a_form_sets_how_the_agent_is_started() {
    let (drill, before) = (Drill::from_yaml(DRILL), DrillForm::of(DRILL).unwrap());
    let form = |command: &str, timeout: &str| DrillForm {
        agent: Some(AgentForm {
            command: command.into(),
            input: "Refund it.".into(),
            timeout: timeout.into(),
            fence: Some(true),
        }),
        ..before.clone()
    };
    let sound = form("python 'my agent.py' --token hunter22", "2m");
    let text = sound.apply(DRILL, &mut Default::default()).unwrap();
    assert!(
        text.contains("# the proxy") && !text.contains("hunter22"),
        "{text}"
    );
    let reopened = DrillForm::of(&text).unwrap().agent;
    let hidden = "python 'my agent.py' --token '${env.THE_AGENT_TOKEN}'";
    assert_eq!(reopened, form(hidden, "2m").agent);

    let drill = drill.unwrap();
    assert!(sound.review(&before, &drill).is_sound());
    for (command, timeout) in [("a | b", "10"), ("", "0s")] {
        let problems = form(command, timeout).review(&before, &drill).problems;
        assert_eq!(Vec::from_iter(problems.keys()), ["command", "timeout"]);
    }
}
