//! A data folder and a drill folder of a test's own, and the executable to run in them.

// Each test executable uses its own part of this.
#![allow(dead_code)]

pub mod postgres;
pub mod skipped;
pub mod team;
pub mod upstream;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const DRILLBOOK: &str = env!("CARGO_BIN_EXE_drillbook");

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(3)
        .unwrap()
        .to_owned()
}

/// The interpreter of the environment built from `tests/subjects/requirements/NAME.txt`.
pub fn python(name: &str) -> PathBuf {
    let python = repository().join(".venvs").join(name).join("bin/python");
    assert!(python.exists(), "run scripts/setup-subjects first");
    python
}

pub struct Sandbox {
    dir: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self {
            dir: TempDir::new().unwrap(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.program(DRILLBOOK, args)
    }

    /// Runs a shell script in which `$0` is the executable.
    pub fn shell(&self, script: &str) -> Ran {
        self.program("sh", &["-c", script, DRILLBOOK])
            .output()
            .unwrap()
            .into()
    }

    pub fn program(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(self.dir.path())
            .env("DRILLBOOK_HOME", self.path("home"))
            .stdin(Stdio::null());
        // Whoever runs the tests may have these set, and their team's webhook must hear nothing.
        for name in [
            "DRILLBOOK_WEBHOOK_URL",
            "CLICOLOR_FORCE",
            "DISPLAY",
            "WAYLAND_DISPLAY",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Runs with `--json`, asserts the exit code, and returns the value printed.
    #[track_caller]
    pub fn json(&self, args: &[&str], exit: i32) -> Value {
        self.run(&[args, &["--json"]].concat()).exits(exit).json()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
