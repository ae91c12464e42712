//! Gives an app that was started from its icon the variables of the user's terminal.
//!
//! A desktop reads none of the shell's files, and that is where `PATH` and keys are usually set.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(10);
/// Sets the variables off from whatever the shell's files print.
const MARK: &str = "DRILLBOOK-VARIABLES";
/// These describe the shell itself, or choose the window's display and data folder.
const NOT_TAKEN: [&str; 11] = [
    "_",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "DRILLBOOK_HOME",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "TERM",
    "WAYLAND_DISPLAY",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
];

/// Call this before any thread starts.
pub fn adopt_variables() -> io::Result<()> {
    let is_in_terminal = std::env::var("TERM").is_ok_and(|kind| !["", "dumb"].contains(&&*kind));
    let is_off = std::env::var("DRILLBOOK_LOGIN_SHELL").is_ok_and(|value| value == "off");
    let Some(shell) = std::env::var_os("SHELL").filter(|_| !is_in_terminal && !is_off) else {
        return Ok(());
    };
    for entry in ask(&shell)?.split(|byte| *byte == 0) {
        let mut parts = entry.splitn(2, |byte| *byte == b'=').map(OsStr::from_bytes);
        if let (Some(name), Some(value)) = (parts.next(), parts.next())
            && !name.is_empty()
            && !NOT_TAKEN.iter().any(|own| name == *own)
        {
            // SAFETY: no other thread exists yet.
            #[allow(unsafe_code)]
            unsafe {
                std::env::set_var(name, value);
            }
        }
    }
    Ok(())
}

/// The shell's variables, each ended by a zero byte.
fn ask(shell: &OsStr) -> io::Result<Vec<u8>> {
    let (ours, theirs) = UnixStream::pair()?;
    let mut command = Command::new(shell);
    // The C shells take `-l` only by itself.
    let login = (!shell.as_bytes().ends_with(b"csh")).then_some("-l");
    let script = format!("printf {MARK}; /usr/bin/env -0; printf {MARK}");
    command.args(login).args(["-i", "-c", &script]);
    (command.stdin(Stdio::null()).stderr(Stdio::null())).stdout(OwnedFd::from(theirs));
    // SAFETY: `setsid` may be called between fork and exec. Without a session of its own, an
    // interactive shell reaches for the terminal that the desktop runs on.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            Ok(())
        });
    }
    let mut child = command.spawn()?;
    // It holds our copy of the shell's end.
    drop(command);
    let variables = read_between_marks(ours);
    let _ = child.kill();
    child.wait()?;
    variables
}

/// Does not wait for the end of the output, which a daemon that the shell started may hold open.
fn read_between_marks(mut output: UnixStream) -> io::Result<Vec<u8>> {
    let (deadline, mut said, mut chunk) = (Instant::now() + PATIENCE, Vec::new(), [0; 1 << 16]);
    let mark_in =
        |bytes: &[u8]| (bytes.windows(MARK.len())).position(|part| part == MARK.as_bytes());
    loop {
        if let Some(rest) = mark_in(&said).map(|start| &said[start + MARK.len()..])
            && let Some(end) = mark_in(rest)
        {
            return Ok(rest[..end].to_vec());
        }
        let left = deadline.saturating_duration_since(Instant::now());
        let read = (output.set_read_timeout(Some(left))).and_then(|()| output.read(&mut chunk));
        match read {
            Ok(0) => return Err(io::Error::other("it ended before it printed them")),
            Ok(length) => said.extend_from_slice(&chunk[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(_) => return Err(io::Error::other(format!("it took over {PATIENCE:?}"))),
        }
    }
}
