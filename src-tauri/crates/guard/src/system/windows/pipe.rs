//! A line made of two pipes. The receiver takes each attached handle out of the sending process.

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::{AsRawHandle, IntoRawHandle};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, PROCESS_DUP_HANDLE};

use super::{Handle, Process, check, detach, open, own};

const PARENT: &str = "DRILLBOOK_PARENT";

pub struct Sender(Mutex<Option<File>>);

pub struct Receiver {
    pipe: File,
    peer: Handle,
}

impl Sender {
    pub fn send(&self, bytes: &[u8], handles: Vec<Handle>) -> io::Result<()> {
        let mut words = vec![bytes.len() as u64, handles.len() as u64];
        words.extend(
            handles
                .into_iter()
                .map(|handle| handle.into_raw_handle() as u64),
        );
        let mut frame: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
        frame.extend_from_slice(bytes);
        crate::lock(&self.0)
            .as_mut()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .write_all(&frame)
    }

    pub fn close(&self) {
        *crate::lock(&self.0) = None;
    }
}

impl Receiver {
    pub fn receive(&mut self) -> io::Result<(Vec<u8>, Vec<Handle>)> {
        let (length, count) = (self.word()?, self.word()?);
        let handles = (0..count)
            .map(|_| self.take_handle())
            .collect::<io::Result<_>>()?;
        let mut bytes = vec![0; length as usize];
        self.pipe.read_exact(&mut bytes)?;
        Ok((bytes, handles))
    }

    fn word(&mut self) -> io::Result<u64> {
        let mut word = [0; 8];
        self.pipe.read_exact(&mut word)?;
        Ok(u64::from_le_bytes(word))
    }

    fn take_handle(&mut self) -> io::Result<Handle> {
        let (theirs, mut ours) = (self.word()? as HANDLE, std::ptr::null_mut());
        let (peer, how) = (
            self.peer.as_raw_handle(),
            DUPLICATE_SAME_ACCESS | DUPLICATE_CLOSE_SOURCE,
        );
        // SAFETY: the sender gave up this handle, and the call opens a new one for this process.
        unsafe {
            check(DuplicateHandle(
                peer,
                theirs,
                GetCurrentProcess(),
                &raw mut ours,
                0,
                0,
                how,
            ))?;
            own(ours)
        }
    }
}

pub fn start_peer(mut command: Command) -> io::Result<(Child, Sender, Receiver)> {
    let ((their_input, to_them), (from_them, their_output)) = (io::pipe()?, io::pipe()?);
    command
        .stdin(their_input)
        .stdout(their_output)
        .stderr(Stdio::null());
    detach(command.env(PARENT, std::process::id().to_string()));
    let child = command.spawn()?;
    let peer = open(child.id(), PROCESS_DUP_HANDLE)?;
    let sender = Sender(Mutex::new(Some(Handle::from(to_them).into())));
    Ok((
        child,
        sender,
        Receiver {
            pipe: Handle::from(from_them).into(),
            peer,
        },
    ))
}

pub fn line_to_parent(_name: &CStr) -> io::Result<(Sender, Receiver, Process)> {
    let parent = std::env::var(PARENT).ok().and_then(|pid| pid.parse().ok());
    let parent = parent.ok_or(io::ErrorKind::InvalidInput)?;
    let take = |raw| {
        // SAFETY: this process uses its standard input and output for nothing else. A child that
        // inherited them would keep the line open.
        unsafe {
            check(SetHandleInformation(raw, HANDLE_FLAG_INHERIT, 0))?;
            own(raw).map(File::from)
        }
    };
    let sender = Sender(Mutex::new(Some(take(io::stdout().as_raw_handle())?)));
    let pipe = take(io::stdin().as_raw_handle())?;
    Ok((
        sender,
        Receiver {
            pipe,
            peer: open(parent, PROCESS_DUP_HANDLE)?,
        },
        Process::of(parent)?,
    ))
}
