//! Windows: a job object holds each tree, and the system ends it when its keeper dies.

mod chute;
mod pipe;

use std::io;
use std::net::TcpListener;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use windows_sys::Win32::Foundation::{FILETIME, HANDLE, WAIT_OBJECT_0};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::*;

pub use self::chute::Chute;
pub use self::pipe::*;
use super::{Process, Seen, Signal};
use crate::message::{Exit, FromKeeper, Order, SpawnError};
use crate::watchdog::TICK;
use crate::{keeper, line, lock};

pub type Handle = OwnedHandle;

/// # Safety
/// `raw` is null, or an open handle that nothing else owns.
unsafe fn own(raw: HANDLE) -> io::Result<Handle> {
    if raw.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: as the caller promises.
    Ok(unsafe { Handle::from_raw_handle(raw) })
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// While the handle is open, the id cannot be reused.
fn open(pid: u32, access: u32) -> io::Result<Handle> {
    let access = access | PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE;
    // SAFETY: the call returns a new handle or null.
    unsafe { own(OpenProcess(access, 0, pid)) }
}

pub(super) fn inspect(pid: u32) -> Option<Seen> {
    let handle = open(pid, 0).ok()?;
    let mut times = [FILETIME::default(); 4];
    let [born, exit, kernel, user] = &mut times;
    // SAFETY: the handle is open, and each pointer is to a `FILETIME`.
    let ended = unsafe {
        check(GetProcessTimes(
            handle.as_raw_handle(),
            born,
            exit,
            kernel,
            user,
        ))
        .ok()?;
        WaitForSingleObject(handle.as_raw_handle(), 0) == WAIT_OBJECT_0
    };
    let born = u64::from(born.dwHighDateTime) << 32 | u64::from(born.dwLowDateTime);
    let name = "a keeper or a command".into();
    Some(Seen {
        process: Process { pid, born },
        parent: 0,
        frozen: false,
        ended,
        name,
    })
}

/// Windows has no signal that freezes a process.
pub(super) fn send_signal(process: Process, signal: Signal) {
    if let (Signal::Kill, Ok(handle)) = (signal, open(process.pid, PROCESS_TERMINATE))
        && process.look().is_some()
    {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(handle.as_raw_handle(), 1) };
    }
}

// Job objects leave no orphan to look for.
pub fn processes() -> Vec<Seen> {
    Vec::new()
}

pub fn marked(_mark: &str) -> Vec<Seen> {
    Vec::new()
}

pub fn adopt_orphans(_adopt: bool) {}

pub fn allow_many_files() {}

pub fn reap() -> bool {
    false
}

pub fn listeners(_handles: Vec<Handle>) -> Vec<TcpListener> {
    Vec::new()
}

pub fn this_executable() -> io::Result<Command> {
    Ok(Command::new(std::env::current_exe()?))
}

/// Out of reach of the console's Ctrl-C.
pub fn detach(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

/// A console program that a window starts would open a console of its own.
pub fn hide_console(command: &mut Command) {
    detach(command);
}

pub fn kill_detached(child: &mut Child) {
    let _ = child.kill();
}

/// It inherits the access rules of the data folder.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir(path)
}

/// The keeper joins the job before it starts anything, so that no process is ever outside it.
pub struct Tree {
    job: Handle,
    first: Mutex<Child>,
    ending: AtomicBool,
}

fn join_new_job() -> io::Result<Handle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let (class, size) = (
        JobObjectExtendedLimitInformation,
        size_of_val(&limits) as u32,
    );
    // SAFETY: the job is a new handle, and `limits` is of the size and class given.
    unsafe {
        let job = own(CreateJobObjectW(null(), null()))?;
        let raw = job.as_raw_handle();
        check(SetInformationJobObject(
            raw,
            class,
            (&raw const limits).cast(),
            size,
        ))?;
        check(AssignProcessToJobObject(raw, GetCurrentProcess()))?;
        Ok(job)
    }
}

impl Tree {
    pub fn start(order: &Order, stdio: Vec<Handle>, guard: &Sender) -> Result<Self, SpawnError> {
        if order.fence.is_some() {
            return Err(SpawnError::Fence("only Linux can build one".into()));
        }
        let job = join_new_job().map_err(|error| SpawnError::Failed {
            program: order.argv.first().cloned().unwrap_or_default(),
            cause: format!("no job object could be made for it: {error}"),
        })?;
        let first = keeper::launch(order, stdio, hide_console)?;
        let _ = line::send(guard, &FromKeeper::Started, Vec::new());
        Ok(Self {
            job,
            first: first.into(),
            ending: false.into(),
        })
    }

    pub fn members(&self) -> Vec<Seen> {
        Vec::new()
    }

    /// Ends the keeper with the rest.
    pub fn end(&self) {
        self.ending.store(true, Ordering::SeqCst);
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }

    pub fn wait(&self, guard: &Sender) -> bool {
        let status = lock(&self.first).wait();
        if let (Ok(status), false) = (status, self.ending.load(Ordering::SeqCst)) {
            let exit = Exit::Code(status.code().unwrap_or(1));
            let _ = line::send(guard, &FromKeeper::Exited(exit), Vec::new());
        }
        while self.active() > 1 {
            std::thread::sleep(TICK);
        }
        !self.ending.load(Ordering::SeqCst)
    }

    fn active(&self) -> u32 {
        let mut info = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (
            JobObjectBasicAccountingInformation,
            size_of_val(&info) as u32,
        );
        let job = self.job.as_raw_handle();
        // SAFETY: the handle is open, and `info` is of the size and class given.
        unsafe { QueryInformationJobObject(job, class, (&raw mut info).cast(), size, null_mut()) };
        info.ActiveProcesses
    }
}
