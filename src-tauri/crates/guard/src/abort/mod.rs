//! Stopping runs from another process.
//!
//! The engine and the guard each listen on loopback for a token that only the data folder's owner
//! can read. An abort asks both, so either may be frozen, and writes nothing to disk
//! until the stop is confirmed.

mod ask;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use self::ask::ask_both;
use crate::registry::Folder;
use crate::stop::{Requester, StopReport, StopRequest};
use crate::system;
use crate::watchdog::TICK;

const LINE_BYTES: u64 = 64 * 1024;
/// How long both may take to say that they have heard. The stop itself has its own deadlines.
const UNHEARD: Duration = Duration::from_secs(10);

/// Accepts aborts until it is dropped.
pub struct AbortListener {
    pub port: u16,
    closed: Arc<AtomicBool>,
}

/// Someone who waits to hear that the stop is done.
pub struct Caller {
    stream: TcpStream,
    pub request: StopRequest,
}

impl Caller {
    pub fn answer(mut self, report: &StopReport) {
        // In one write: each further one could wait for the acknowledgement of the last.
        let line = format!("{}\n", serde_json::json!(report));
        let _ = self.stream.write_all(line.as_bytes());
    }
}

impl AbortListener {
    pub fn open(token: &str, asked: impl Fn(Caller) + Clone + Send + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let opened = Self {
            port: listener.local_addr()?.port(),
            closed: Arc::default(),
        };
        let (closed, token) = (opened.closed.clone(), format!("{token}\n"));
        thread::Builder::new().spawn(move || {
            for stream in listener
                .incoming()
                .take_while(|_| !closed.load(Ordering::SeqCst))
            {
                let Ok(mut stream) = stream else {
                    thread::sleep(TICK);
                    continue;
                };
                let (token, asked) = (token.clone(), asked.clone());
                // A thread each, so that a caller who says nothing keeps nobody waiting.
                let _ = thread::Builder::new().spawn(move || {
                    let mut said = vec![0; token.len()];
                    let _ = stream.set_read_timeout(Some(UNHEARD));
                    if stream.read_exact(&mut said).is_ok() && said == token.as_bytes() {
                        let mut why = String::new();
                        let _ = BufReader::new((&stream).take(LINE_BYTES)).read_line(&mut why);
                        let _ = stream.write_all(b"\n");
                        let request = StopRequest::new(Requester::Command, why.trim());
                        asked(Caller { stream, request });
                    }
                });
            }
        })?;
        Ok(opened)
    }
}

impl Drop for AbortListener {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        // Wakes the thread that accepts.
        let _ = TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, self.port).into(), TICK);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Aborted {
    pub run: String,
    pub report: StopReport,
}

/// Stops every live run of the data folder at once, and blocks until each is confirmed or given
/// up on. A run that cannot be reached is reported as unconfirmed. `why` is one line, for the
/// record.
pub fn abort_all(home: &Path, why: &str) -> io::Result<Vec<Aborted>> {
    let folders = Folder::all(home)?;
    let Some((first, others)) = folders.split_first() else {
        return Ok(Vec::new());
    };
    Ok(thread::scope(|scope| {
        let others: Vec<_> = (others.iter())
            .map(|folder| scope.spawn(move || abort(folder, why)))
            .collect();
        let first = abort(first, why);
        let others = others.into_iter().map(|abort| abort.join().ok().flatten());
        [first].into_iter().chain(others).flatten().collect()
    }))
}

fn abort(folder: &Folder, why: &str) -> Option<Aborted> {
    let began = Instant::now();
    let unconfirmed = |run: String, why: String| {
        Some(Aborted {
            run,
            report: StopReport::new(began, vec![why]),
        })
    };
    let contact = match folder.contact() {
        Ok(contact) => contact,
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            let why = "a run of another user cannot be reached; stop it as that user";
            return unconfirmed(folder.mark(), why.into());
        }
        // It has started nothing yet, or is over.
        Err(_) => return None,
    };
    if !folder.is_live() {
        // Its engine died earlier. That is news only if there was something to put right.
        let run = folder.clone().abandoned(true)?;
        let was_untidy = !run.owed().is_empty()
            || run.out_of_sight().is_some()
            || !system::marked(&folder.mark()).is_empty();
        let report = was_untidy.then(|| StopReport::new(began, run.clean_up()))?;
        return Some(Aborted {
            run: contact.run,
            report,
        });
    }
    if folder.is_closing() {
        return None;
    }
    if let Some(report) = ask_both(&contact, why) {
        if report.confirmed {
            folder.note_closing();
        }
        return Some(Aborted {
            run: contact.run,
            report,
        });
    }
    let gave_up = Instant::now();
    while folder.is_live() && gave_up.elapsed() < 10 * TICK {
        thread::sleep(TICK / 10);
    }
    if folder.is_live() {
        let why = "neither the engine nor the guard answered, so the agent may still be running; if the run is in a container or a network namespace, abort it from there, or press Ctrl-C in its terminal";
        return unconfirmed(contact.run, why.into());
    }
    // Both have gone meanwhile: the run is over, or it is left to be cleaned up.
    let left = folder
        .clone()
        .abandoned(true)
        .map_or_else(Vec::new, |run| match &run.stopped {
            Some((_, report)) => report.left.clone(),
            None => run.clean_up(),
        });
    Some(Aborted {
        run: contact.run,
        report: StopReport::new(began, left),
    })
}
