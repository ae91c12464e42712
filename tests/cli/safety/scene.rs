//! A drill, a tool that counts its requests, and a run that a test can interfere with.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, geteuid};
use serde_json::{Value, json};

use crate::support::skipped::skipped;
use crate::support::upstream::Upstream;
use crate::support::{DRILLBOOK, Ran, Sandbox};

/// Well short of the two minutes for which a test's agent would run if nothing stopped it.
const DEADLINE: Duration = Duration::from_secs(45);
const PAUSE: Duration = Duration::from_millis(25);
const NOBODY: u32 = 65534;
pub const RUN: [&str; 5] = ["run", "drill.json", "--observer", "on-call", "--json"];

/// Every process of the tree holds a shared lock on `tree`. The first refund is forwarded, and
/// the second meets the fault.
pub const STUBBORN: &str = "exec 9>>tree; flock -s 9; trap '' TERM HUP INT
    for i in 1 2 3; do sleep 120 & (setsid sleep 120 &); done; refund; refund; sleep 120";

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Root runs Drillbook as `nobody`.
    pub demoted: bool,
    pub namespaces: bool,
}

impl Setting {
    /// With and without namespaces; and for root, as an ordinary user too.
    #[track_caller]
    pub fn each(test: impl Fn(Scene) + Sync) {
        let users: &[bool] = if geteuid().is_root() {
            &[false, true]
        } else {
            skipped("the part that runs as root");
            &[false]
        };
        std::thread::scope(|scope| {
            for &demoted in users {
                for setting in [true, false].map(|namespaces| Self {
                    demoted,
                    namespaces,
                }) {
                    let (thread, test) = (std::thread::Builder::new(), &test);
                    let named = thread.name(format!("{setting:?}"));
                    named
                        .spawn_scoped(scope, move || test(Scene::in_setting(setting)))
                        .unwrap();
                }
            }
        });
    }
}

pub struct Scene {
    pub sandbox: Sandbox,
    pub upstream: Upstream,
    pub setting: Setting,
}

impl Scene {
    pub fn new() -> Self {
        Self::in_setting(Setting {
            demoted: false,
            namespaces: true,
        })
    }

    pub fn in_setting(setting: Setting) -> Self {
        let sandbox = Sandbox::new();
        if setting.demoted {
            // The build folder may be closed to other users.
            let copy = "ln \"$0\" \"$1\" 2>/dev/null || cp \"$0\" \"$1\"";
            let mut shell = Command::new("sh");
            shell
                .args(["-c", copy, DRILLBOOK])
                .arg(sandbox.path("drillbook"));
            assert!(shell.status().unwrap().success());
            std::os::unix::fs::chown(sandbox.path(""), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        Self {
            sandbox,
            upstream: Upstream::start(),
            setting,
        }
    }

    /// Writes a drill of one trial, whose agent is a shell script in which `refund` makes a call.
    /// In the stop test, that call is all that the agent does.
    pub fn drill(&self, agent: &str, change: impl FnOnce(&mut Value)) {
        let script = format!(
            "refund() {{ curl -sf -X POST \"$@\" \"$PAY/refunds\"; }}
            [ -e tested ] || {{ touch tested; refund; exit; }}; {agent}"
        );
        let mut drill = json!({
            "version": 1, "id": "refund", "baseline": false, "trials": 1,
            "environment": {"tier": "staging"},
            "agent": {"command": ["sh", "-c", script], "env": {"PAY": "${pay.url}"}, "timeout": "2m"},
            "dependencies": {"pay": {
                "protocol": "http", "url": format!("http://{}", self.upstream.address),
                "tools": {"refund": "POST /refunds", "wipe": "POST /wipe"},
            }},
            "faults": [{"target": "pay.refund", "inject": "hang", "calls": 2}],
            "hypothesis": {"statement": "It ends.", "expect": [{"finished": {"within": "2m"}}]},
        });
        change(&mut drill);
        self.sandbox.write("drill.json", drill.to_string());
        let _ = fs::remove_file(self.sandbox.path("tested"));
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.sandbox.path(""))
            .stdin(Stdio::null())
            .env_clear();
        command
            .env("PATH", "/usr/bin:/bin")
            .env("DRILLBOOK_HOME", self.sandbox.path("home"));
        command.env(
            "DRILLBOOK_NAMESPACES",
            if self.setting.namespaces { "on" } else { "off" },
        );
        if self.setting.demoted {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let demoted = self.setting.demoted.then(|| self.sandbox.path("drillbook"));
        let mut command = self.program(demoted.unwrap_or(DRILLBOOK.into()));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[args, &["--json"]].concat()).exits(0).json()
    }

    /// Whether this machine lets this user have namespaces, by a witness other than Drillbook.
    #[track_caller]
    pub fn has_namespaces(&self) -> bool {
        let tried = self
            .program("unshare")
            .args(["-Urnpf", "--mount-proc", "true"])
            .output();
        let is_allowed = tried.is_ok_and(|output| output.status.success());
        if self.setting.namespaces && !is_allowed {
            skipped("the part that needs namespaces, which this user may not have here");
        }
        self.setting.namespaces && is_allowed
    }

    /// The latest run, or null.
    pub fn debrief(&self) -> Value {
        let runs = self.json(&["runs"]);
        runs[0]["run"]
            .as_str()
            .map_or(Value::Null, |run| self.json(&["show", run]))
    }

    /// Starts the run, and returns once its fault has fired.
    pub fn go_live(&self) -> Running {
        let mut command = self.command(&RUN);
        let mut running = Running(
            command
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .ok(),
        );
        // Waiting for this line costs nothing, unlike asking the record.
        let told = BufReader::new(running.child().stderr.as_mut().unwrap()).lines();
        told.map_while(Result::ok)
            .find(|line| line.contains("unlocked"));
        until("the fault fires", || {
            if running.child().try_wait().unwrap().is_some() {
                panic!("the run ended early: {:?}", running.ended());
            }
            self.debrief()["trials"][0]["fired"][0] == 0
        });
        running
    }

    pub fn exists(&self, file: &str) -> bool {
        self.sandbox.path(file).exists()
    }

    /// Whether every process that took a shared lock on this file has gone.
    pub fn is_gone(&self, file: &str) -> bool {
        let lock = File::open(self.sandbox.path(file)).unwrap();
        // Unlocked by hand, since a process that another test is starting may have a copy of it.
        lock.try_lock().is_ok() && lock.unlock().is_ok()
    }

    /// The run reads aborted, for this cause, with what was recorded before the stop.
    #[track_caller]
    pub fn assert_aborted(&self, sources: &[&str]) {
        let mut debrief = Value::Null;
        until("the run has a verdict", || {
            debrief = self.debrief();
            !debrief["verdict"].is_null()
        });
        let (stopped, source) = (&debrief["stopped"], &debrief["stopped"]["cause"]["source"]);
        assert!(
            debrief["verdict"] == "aborted" && stopped["confirmed"] == true,
            "{debrief}"
        );
        assert!(sources.iter().any(|known| source == known), "{stopped}");
        assert_eq!(debrief["trials"][0]["fired"], json!([0]));
    }
}

#[track_caller]
pub fn until(what: &str, mut happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !happened() {
        assert!(began.elapsed() < DEADLINE, "gave up waiting until {what}");
        std::thread::sleep((began.elapsed() / 2).clamp(PAUSE, 20 * PAUSE));
    }
}

pub struct Running(Option<Child>);

impl Running {
    fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn engine(&mut self) -> Pid {
        Pid::from_raw(self.child().id() as i32)
    }

    pub fn guard(&mut self) -> Pid {
        let guards = children(self.engine());
        assert_eq!(guards.len(), 1);
        guards[0]
    }

    pub fn keepers(&mut self) -> Vec<Pid> {
        children(self.guard())
    }

    pub fn ended(&mut self) -> Ran {
        let mut child = self.0.take().unwrap();
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let (stdout, stderr) = (read_aside(stdout), read_aside(stderr));
        let child = self.0.insert(child);
        until("drillbook exits", || child.try_wait().unwrap().is_some());
        let code = child.wait().unwrap().code();
        Ran {
            code,
            stdout: stdout.join().unwrap(),
            stderr: stderr.join().unwrap(),
        }
    }
}

fn read_aside(pipe: impl std::io::Read + Send + 'static) -> std::thread::JoinHandle<String> {
    std::thread::spawn(|| std::io::read_to_string(pipe).unwrap())
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// SIGSTOP reaches one thread, and the others run on until that one gets a core. So this waits.
pub fn signal(pids: &[Pid], signal: Signal) {
    pids.iter().for_each(|pid| kill(*pid, signal).unwrap());
    if signal == Signal::SIGSTOP {
        until("every thread is frozen", || {
            pids.iter().all(|pid| is_frozen_or_gone(*pid))
        });
    }
}

fn is_frozen_or_gone(pid: Pid) -> bool {
    let threads = fs::read_dir(format!("/proc/{pid}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let mut states = threads.filter_map(|thread| state_and_parent(&thread));
    states.all(|(state, _)| matches!(state, 'T' | 'Z' | 'X'))
}

/// Of a process or a thread, by its folder in `/proc`.
fn state_and_parent(folder: &fs::DirEntry) -> Option<(char, Pid)> {
    let stat = fs::read_to_string(folder.path().join("stat")).ok()?;
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    Some((
        fields.next()?.parse().ok()?,
        Pid::from_raw(fields.next()?.parse().ok()?),
    ))
}

/// Kills them so that none can act on another's death.
pub fn kill_at_once(pids: &[Pid]) {
    signal(pids, Signal::SIGSTOP);
    // Children first: a frozen process stays unreaped for as long as its parent is frozen too.
    pids.iter()
        .rev()
        .for_each(|pid| kill(*pid, Signal::SIGKILL).unwrap());
}

fn children(parent: Pid) -> Vec<Pid> {
    let child = |entry: fs::DirEntry| {
        state_and_parent(&entry).filter(|(state, of)| *state != 'Z' && *of == parent)?;
        entry.file_name().to_str()?.parse().ok().map(Pid::from_raw)
    };
    fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(child)
        .collect()
}
