use super::*;
use crate::yaml::Problem;

const CLEAN: &str = "\
version: 1
id: refund
environment:
  tier: staging
agent:
  command: [python, my agent.py, '${pay.url}']
  input: '1042'
  env:
    RETRIES: '3'
    DEBUG: 'no'
  timeout: 90s
dependencies:
  pay:
    protocol: mcp
    url: http://127.0.0.1:1/mcp
  desk:
    protocol: mcp
    url: http://127.0.0.1:2/mcp
faults:
  - target: pay.refund
    inject: drop
    at: after-execution
    calls: '1'
# What we think.
hypothesis:
  statement: >  # agreed on Monday
    It pays for order #1042 once.
  expect:
    # The one that matters.
    - executed: { tool: pay.refund, at_most: 1 }  # see the incident
    - called: { tool: desk.page, within: 10 sec }  # on-call

# How often.
trials: 2
";

fn load(text: &str) -> Result<Drill, Vec<Problem>> {
    let variables = |name: &str| (name == "TRIALS").then(|| "2".to_owned());
    let environment_file = |name: &str| match name {
        "staging.yaml" => Ok("tier: staging\n".to_owned()),
        "typo.yaml" => Ok("tier: staging\nhost: []\n".to_owned()),
        _ => Err("does not exist".to_owned()),
    };
    let around = Surroundings {
        variables: Some(&variables),
        environment_file: &environment_file,
    };
    Drill::load("drill.yaml", text, around)
}

fn changed(from: &str, to: &str) -> String {
    assert!(CLEAN.contains(from), "{from}");
    CLEAN.replacen(from, to, 1)
}

#[test]
fn a_drill_as_people_type_it_is_the_clean_drill() {
    let clean = load(CLEAN).unwrap();
    for (from, to) in [
        ("version: 1", "---\nVersion: '1'"),
        ("tier: staging", "TIER: Staging"),
        ("\n  tier: staging", " staging.yaml"),
        ("\n  tier: staging", "\n\u{a0}\u{a0}tier: staging"),
        ("tier: staging", "tier:\u{a0}staging\u{a0}"),
        ("version: 1", "```yaml\nversion: 1"),
        ("trials: 2", "trials: 2\n```"),
        ("'${pay.url}'", "${pay.url}"),
        (
            "[python, my agent.py, '${pay.url}']",
            "python \"my agent.py\" ${pay.url}",
        ),
        ("'1042'", "1042"),
        ("'3'", "3"),
        ("'no'", "no"),
        ("90s", "1 min 30 sec"),
        ("after-execution", "After_Execution"),
        ("at_most", "at-most"),
        ("calls: '1'", "calls: 1"),
        (
            "trials: 2",
            "trials: ${env.TRIALS}\nbaseline: Yes\nstop_when:\n---",
        ),
        ("trials: 2", "trials: ${env.UNSET:-2}"),
        ("id: refund", "x-name: &name refund\nid: *name"),
        (
            "pay:\n    protocol: mcp\n    url: http://127.0.0.1:1/mcp\n  desk:\n    protocol: mcp",
            "pay: &pay\n    protocol: mcp\n    url: http://127.0.0.1:1/mcp\n  desk:\n    <<: *pay",
        ),
    ] {
        assert_eq!(load(&changed(from, to)).as_ref(), Ok(&clean), "{to}");
    }
}

#[test]
fn a_mistake_is_shown_on_its_line_with_its_fix() {
    for (from, to, line, words) in [
        ("at_most", "at_mots", 30, "did you mean `at_most`?"),
        ("inject: drop", "inject: dorp", 21, "did you mean `drop`?"),
        ("90s", "90", 11, "has no unit"),
        ("trials: 2", "id: again", 34, "repeated (first on line 2)"),
        ("  tier: staging", "\ttier: staging", 4, "tab"),
        ("  timeout", "\ttimeout", 11, "tab"),
        ("    inject", "\tinject", 21, "tab"),
        ("  tier: staging", "  hosts: []", 3, "`tier` is missing"),
        (
            "http://127.0.0.1:2/mcp",
            "localhost:2",
            18,
            "not a usable `url`",
        ),
        (
            "\n    url: http://127.0.0.1:2/mcp",
            "",
            17,
            "nothing says where it is",
        ),
        ("target: pay", "target: pey", 20, "did you mean `pay`?"),
        ("tool: desk", "tool: dusk", 31, "did you mean `desk`?"),
        ("pay.url", "pay.command", 6, "write `${pay.url}`"),
        ("'1042'", "${env.ORDER}", 7, "`ORDER` is not set"),
        ("'1042'", "Order: 1042", 7, "put quotes around"),
        ("trials: 2", "trials: 1001", 34, "limit"),
        ("trials: 2", "trials: -1", 34, "out of range"),
        ("trials: 2", "trials: 1,5", 34, "a whole number"),
        ("version: 1", "version: 2\nnew: key", 1, "upgrade"),
        (
            "\n  tier: staging",
            " gone.yaml",
            3,
            "`gone.yaml` does not exist",
        ),
        ("trials: 2", "---\nid: other", 35, "second document"),
    ] {
        let problem = load(&changed(from, to)).unwrap_err().remove(0);
        assert!(problem.message.contains(words), "{to}: {problem}");
        assert_eq!(problem.line, Some(line), "{to}: {problem}");
    }
}

#[test]
fn a_mistake_in_the_environment_file_is_shown_there() {
    let problem = load(&changed("\n  tier: staging", " typo.yaml"))
        .unwrap_err()
        .remove(0);
    assert_eq!(
        (problem.file.as_str(), problem.line),
        ("typo.yaml", Some(2))
    );
}

#[test]
fn nesting_and_aliases_past_their_limits_are_refused() {
    let laughs = (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |text, n| {
        format!("{text}a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)
    });
    let tower = (1..99).fold("a0: &a0 [x]\n".to_owned(), |text, n| {
        format!("{text}a{n}: &a{n} [*a{}]\n", n - 1)
    });
    for text in [laughs, tower, "[".repeat(100_000), "- ".repeat(100_000)] {
        let problem = load(&text).unwrap_err().remove(0);
        assert!(problem.message.contains("limit"), "{problem}");
    }
}

#[test]
fn a_written_drill_reads_back_the_same_and_spells_out_no_default() {
    let mut drill = load(CLEAN).unwrap();
    drill.baseline = false;
    drill.title = Some("A: \"b\" # c\nd".into());
    let text = edit::to_yaml(&drill).unwrap();
    assert_eq!(load(&text), Ok(drill), "{text}");
    assert!(
        text.contains("    - executed: { tool: pay.refund, at_most: 1 }\n"),
        "{text}"
    );
    assert!(
        !text.contains("null") && !text.contains("[]") && !text.contains("{}"),
        "{text}"
    );
}

#[test]
fn editing_the_hypothesis_keeps_every_comment_and_unchanged_line() {
    let mut hypothesis = load(CLEAN).unwrap().hypothesis.unwrap();
    assert_eq!(edit::with_hypothesis(CLEAN, &hypothesis).unwrap(), CLEAN);

    let softer = load(&changed("at_most: 1", "at_most: 2")).unwrap();
    hypothesis.expect[0] = softer.expectations()[0].clone();
    hypothesis.statement = "It may pay twice.".into();
    let expected = "\
# What we think.
hypothesis:
  # agreed on Monday
  statement: It may pay twice.
  expect:
    # The one that matters.
    - executed: { tool: pay.refund, at_most: 2 }  # see the incident
    - called: { tool: desk.page, within: 10 sec }  # on-call

# How often.
trials: 2
";
    let (head, _) = CLEAN.split_once("# What we think.").unwrap();
    assert_eq!(
        edit::with_hypothesis(CLEAN, &hypothesis).unwrap(),
        format!("{head}{expected}")
    );

    for unwritten in [
        head.to_owned(),
        format!("{head}hypothesis: {{}} # to do\ntrials: 2"),
    ] {
        let edited = edit::with_hypothesis(&unwritten, &hypothesis).unwrap();
        assert_eq!(
            load(&edited).unwrap().hypothesis.as_ref(),
            Some(&hypothesis),
            "{edited}"
        );
        assert_eq!(edited.contains("# to do"), unwritten.contains("# to do"));
    }
}
