//! How the command line behaves toward people, scripts and pipes.

use std::process::Stdio;

use crate::support::upstream::Upstream;
use crate::support::{Ran, Sandbox};

#[test]
fn a_typo_is_shown_on_its_line_with_the_fix() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "drill.yaml",
        Upstream::start()
            .drill("refund")
            .replace("at_most", "at_mots"),
    );
    let told = sandbox.run(&["check", "drill.yaml"]).exits(2).stderr;
    assert!(
        told.contains("drill.yaml:23:37: ") && told.contains("did you mean `at_most`?"),
        "{told}"
    );
    assert!(told.contains("at_mots: 1 }\n"), "{told}");
    assert!(
        !sandbox.path("home").exists(),
        "check touched the data folder"
    );
}

#[test]
fn every_failure_is_one_json_value() {
    let sandbox = Sandbox::new();
    for (args, code) in [
        (&["check", "missing.yaml"][..], "invalid_drill"),
        (&["check", "."], "invalid_drill"),
        (&["check", "/dev/zero"], "invalid_drill"),
        (&["show", "nothing"], "not_found"),
        (
            &["redrill", "nothing", "--observer", "on-call"],
            "not_found",
        ),
        (&["run"], "bad_input"),
        (&["rnu"], "bad_input"),
    ] {
        let error = sandbox.json(args, 2)["error"].take();
        assert_eq!(error["code"], code, "{args:?}: {error}");
        assert!(!error["message"].as_str().unwrap().is_empty());
    }
}

#[test]
fn an_agent_cannot_drive_the_terminal_and_a_pipe_gets_no_colour() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write(
        "drill.yaml",
        upstream.drill("refund; printf '\\033]0;owned\\007\\302\\2332J'"),
    );
    let piped = sandbox.run(&["baseline", "drill.yaml"]).exits(0);
    assert!(!(piped.stdout + &piped.stderr).contains('\x1b'));

    for json in [&[][..], &["--json"]] {
        let mut command = sandbox.command(&[&["baseline", "drill.yaml"], json].concat());
        let forced = command
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR")
            .output()
            .unwrap();
        let shown = Ran::from(forced).exits(0).stdout;
        assert_eq!(shown.contains("\x1b[1m"), json.is_empty(), "{shown:?}");
        assert!(
            shown.contains("2J") && !shown.contains("\x1b]") && !shown.contains('\u{9b}'),
            "{shown:?}"
        );
    }
}

#[test]
fn a_closed_pipe_changes_nothing() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write("drill.yaml", upstream.drill("refund || refund"));
    let run = ["run", "drill.yaml", "--observer", "on-call"];
    for (args, exit) in [
        (&run[..], 1),
        (&["runs"], 0),
        (&["man"], 0),
        (&["--help"], 0),
    ] {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let status = sandbox
            .command(args)
            .stdout(closed())
            .stderr(closed())
            .status()
            .unwrap();
        assert_eq!(status.code(), Some(exit), "{args:?}");
    }
}

#[test]
fn every_command_has_an_example_and_is_in_the_manual() {
    let sandbox = Sandbox::new();
    let manual =
        std::fs::read_to_string(crate::support::repository().join("docs/command-line.md")).unwrap();
    let help = sandbox.run(&["--help"]).exits(0).stdout;
    let commands: Vec<&str> = help
        .lines()
        .take_while(|line| *line != "Options:")
        .filter_map(|line| line.strip_prefix("  ")?.split_whitespace().next())
        .collect();
    assert_eq!(commands[..5], ["practice", "init", "run", "show", "abort"]);
    assert!(commands.contains(&"redrill"));
    for command in commands {
        let help = sandbox.run(&[command, "--help"]).exits(0).stdout;
        assert!(
            help.contains("Example") && help.contains(&format!("drillbook {command}")),
            "{help}"
        );
        assert!(
            manual.contains(&format!("`{command}")),
            "docs/command-line.md lacks {command}"
        );
    }
}

#[test]
fn doctor_says_whether_the_desktop_has_a_shortcut_and_a_tray() {
    let sandbox = Sandbox::new();
    // Stands in for the session bus. Written by a shell, since a file that this process has open
    // for writing while another test forks cannot be run.
    let bus = r#"printf '#!/bin/sh\necho "   boolean $TRAY"' > dbus-send; chmod +x dbus-send"#;
    sandbox.shell(bus).exits(0);
    for (desktop, expected) in [
        ("TRAY=true", ["limited", "limited"]),
        ("DISPLAY=test TRAY=true", ["good", "good"]),
        ("DISPLAY=test TRAY=false", ["good", "limited"]),
        (
            "DISPLAY=test WAYLAND_DISPLAY=test TRAY=true",
            ["limited", "good"],
        ),
    ] {
        let doctor = format!(r#"PATH="$PWD:$PATH" {desktop} "$0" doctor --json"#);
        let checks = sandbox.shell(&doctor).exits(0).json()["checks"].take();
        let health = |subject| {
            &checks
                .as_array()
                .unwrap()
                .iter()
                .find(|check| check["subject"] == subject)
                .unwrap()["health"]
        };
        assert_eq!([health("shortcut"), health("tray")], expected, "{desktop}");
    }
}
