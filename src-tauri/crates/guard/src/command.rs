//! The user's own commands: those that stop a service or undo a fault.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::message::SpawnError;
use crate::system::{self, System};

/// How much of a failed command's output is quoted. It is far more than a message shows, so that
/// whoever takes the secrets out sees each of them whole, with its name.
const QUOTED_BYTES: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UserCommand {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    /// Added to the inherited environment.
    pub env: BTreeMap<String, String>,
    pub deadline: Duration,
}

/// Something to be done at the stop, by whichever process survives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StopCommand {
    /// What is left if it fails, such as "the service may still be running".
    pub otherwise: String,
    /// Run in order. All must succeed.
    pub steps: Vec<UserCommand>,
    /// An undo is kept on disk until it succeeds, for the next start to find.
    pub undo: bool,
}

impl StopCommand {
    /// `Err` says what is left, and why.
    pub fn run(&self) -> Result<(), String> {
        let result = self.steps.iter().try_for_each(UserCommand::run);
        result.map_err(|cause| format!("{}: {cause}", self.otherwise))
    }
}

impl UserCommand {
    /// Runs it outside any tree, so that what it starts may outlive the run.
    pub fn run(&self) -> Result<(), String> {
        // A pipe, since a full disk would fail a command that writes to a file.
        let (mut output, writer) = io::pipe().map_err(|error| error.to_string())?;
        let mut child = self.start(writer.into())?;
        let (said, hear) = mpsc::channel();
        let _ = thread::Builder::new().spawn(move || said.send(tail(&mut output)));
        self.finish(&mut child)
            .map_err(|cause| quote(cause, hear.recv_timeout(Duration::from_millis(200)).ok()))
    }

    pub(crate) fn start(&self, output: system::Handle) -> Result<Child, String> {
        let mut command =
            build(&self.argv, &self.cwd, &self.env).map_err(|error| error.to_string())?;
        let errors = output.try_clone().map_err(|error| error.to_string())?;
        command.stdin(Stdio::null()).stdout(output).stderr(errors);
        system::detach(&mut command);
        command
            .spawn()
            .map_err(|error| explain(&self.argv, &self.cwd, &error).to_string())
    }

    pub(crate) fn finish(&self, child: &mut Child) -> Result<(), String> {
        // Arguments may hold secrets, so only the program is named.
        let (program, began) = (&self.argv[0], Instant::now());
        loop {
            match child.try_wait().map_err(|error| error.to_string())? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => return Err(format!("`{program}` failed ({status})")),
                None if began.elapsed() > self.deadline => {
                    system::kill_detached(child);
                    let _ = child.wait();
                    return Err(format!(
                        "`{program}` did not finish within {:?}",
                        self.deadline
                    ));
                }
                None => thread::sleep(Duration::from_millis(2)),
            }
        }
    }
}

/// The last of what a command wrote.
pub(crate) fn tail(output: &mut impl Read) -> String {
    let (mut kept, mut chunk, mut cut) = (Vec::new(), [0; 4096], false);
    while let Ok(read @ 1..) = output.read(&mut chunk) {
        kept.extend_from_slice(&chunk[..read]);
        cut |= kept.len() > QUOTED_BYTES;
        kept.drain(..kept.len().saturating_sub(QUOTED_BYTES));
    }
    let text = String::from_utf8_lossy(&kept);
    // Half a secret would not be recognised as one, so a word that was cut is dropped.
    text.trim_start_matches(|letter: char| cut && !letter.is_whitespace())
        .trim()
        .into()
}

pub(crate) fn quote(cause: String, said: Option<String>) -> String {
    match said.filter(|said| !said.is_empty()) {
        Some(said) => format!("{cause}: {said}"),
        None => cause,
    }
}

/// Runs every command, the latest first, and names what is left. A service's stop does not wait
/// for undos. `done` hears of each success.
pub(crate) fn run_all(
    commands: &BTreeMap<u64, StopCommand>,
    done: impl Fn(u64) + Sync,
) -> Vec<String> {
    let run = |undo: bool| -> Vec<String> {
        let chosen = commands
            .iter()
            .rev()
            .filter(|(_, command)| command.undo == undo);
        chosen
            .filter_map(|(id, command)| command.run().map(|()| done(*id)).err())
            .collect()
    };
    if commands.is_empty() {
        return Vec::new();
    }
    thread::scope(|scope| {
        let undos = thread::Builder::new().spawn_scoped(scope, || run(true));
        let mut left = run(false);
        left.extend(
            undos
                .ok()
                .and_then(|thread| thread.join().ok())
                .unwrap_or_else(|| run(true)),
        );
        left
    })
}

/// The file to start for `program`, where the system would not find it by that name.
pub fn find_program(program: &str, cwd: &Path, env: &BTreeMap<String, String>) -> Option<PathBuf> {
    let variable = |name: &str| {
        let own = env.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        own.map(|(_, value)| value.clone())
            .or_else(|| std::env::var(name).ok())
    };
    let files = System::HERE.files_named(program, cwd, variable);
    files.into_iter().find(|file| file.is_file())
}

pub(crate) fn build(
    argv: &[String],
    cwd: &Path,
    env: &BTreeMap<String, String>,
) -> Result<Command, SpawnError> {
    let (program, arguments) = argv
        .split_first()
        .ok_or(SpawnError::NotFound(String::new()))?;
    // Systems differ on which folder a relative path starts from.
    let is_path = program.contains(std::path::is_separator);
    let mut command = Command::new(match find_program(program, cwd, env) {
        Some(file) => file,
        None if is_path => cwd.join(program),
        None => program.into(),
    });
    command.args(arguments).current_dir(cwd).envs(env);
    Ok(command)
}

pub(crate) fn explain(argv: &[String], cwd: &Path, error: &io::Error) -> SpawnError {
    let program = argv.first().cloned().unwrap_or_default();
    let cause = match error.kind() {
        _ if !cwd.is_dir() => format!("its folder, {}, does not exist", cwd.display()),
        io::ErrorKind::NotFound if program.contains('/') && cwd.join(&program).is_file() => {
            "the interpreter named on its first line was not found".into()
        }
        io::ErrorKind::NotFound => return SpawnError::NotFound(program),
        io::ErrorKind::PermissionDenied => "it is not executable; try `chmod +x` on it".into(),
        _ => error.to_string(),
    };
    SpawnError::Failed { program, cause }
}
