//! The guard process. It starts the keepers, watches them and the engine, and carries out the stop.

mod keepers;

use std::collections::BTreeMap;
use std::io;
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use self::keepers::Keepers;
use crate::abort::{AbortListener, Caller};
use crate::command::{self, StopCommand};
use crate::line::{self, Outbox};
use crate::message::{FromGuard, FromKeeper, SpawnError, ToGuard};
use crate::registry::{Folder, GUARD_LOCK};
use crate::sockets::Sockets;
use crate::stop::{Requester, StopReport, StopRequest};
use crate::sweep;
use crate::system::{self, Handle, Process};
use crate::watchdog::{Ticking, Watchdog};

enum Input {
    Engine(ToGuard, Vec<Handle>),
    EngineClosed,
    Keeper(u64, FromKeeper, Vec<Handle>),
    KeeperGone(u64),
    Abort(Caller),
    /// The stop is done, but for these things.
    Finished(Vec<String>),
}

struct Server {
    folder: Folder,
    engine: Outbox<FromGuard>,
    inputs: mpsc::Sender<Input>,
    keepers: Keepers,
    sockets: Sockets,
    armed: BTreeMap<u64, StopCommand>,
    watched: Vec<Process>,
    callers: Vec<Caller>,
    /// Until the engine has heard of it.
    request: Option<StopRequest>,
    began: Option<Instant>,
    report: Option<StopReport>,
}

pub fn main() -> io::Result<()> {
    let (sender, mut receiver, engine) = system::line_to_parent(c"drillbook-guard")?;
    let Some((ToGuard::Begin { folder, token }, mut chute)) = line::receive(&mut receiver) else {
        return Ok(());
    };
    system::adopt_orphans(true);
    let folder = Folder(folder);
    let _lock = folder.lock(GUARD_LOCK)?;
    let (inputs, queue) = mpsc::channel();
    let abort_listener = AbortListener::open(&token, {
        let inputs = inputs.clone();
        move |caller| drop(inputs.send(Input::Abort(caller)))
    })?;
    thread::Builder::new().spawn({
        let inputs = inputs.clone();
        move || {
            while let Some((message, handles)) = line::receive(&mut receiver) {
                let _ = inputs.send(Input::Engine(message, handles));
            }
            let _ = inputs.send(Input::EngineClosed);
        }
    })?;
    let server = Server {
        keepers: Keepers::new(inputs.clone(), folder.mark()),
        sockets: Sockets::new(chute.pop()),
        folder,
        engine: Outbox::new(sender)?,
        inputs,
        armed: BTreeMap::new(),
        watched: Vec::new(),
        callers: Vec::new(),
        request: None,
        began: None,
        report: None,
    };
    server.engine.send(FromGuard::Ready {
        port: abort_listener.port,
    });
    server.serve(Ticking::new(queue), engine);
    Ok(())
}

impl Server {
    fn serve(mut self, mut inputs: Ticking<Input>, engine: Process) {
        let mut watchdog = Watchdog::new(engine);
        let (mut closed, mut lost) = (false, false);
        while !(closed && self.report.is_some()) {
            match inputs.wait() {
                Some(Input::Engine(message, handles)) => {
                    watchdog.heard();
                    self.obey(message, handles);
                }
                Some(Input::EngineClosed) => {
                    closed = true;
                    // The copies would keep a dead engine's connections open.
                    self.sockets.cut();
                    self.request(
                        Requester::EngineLost,
                        "Drillbook was killed, or crashed".into(),
                    );
                }
                Some(Input::Keeper(id, message, handles)) => {
                    self.keepers.note(id, &message);
                    self.engine.send_with(FromGuard::Tree(id, message), handles);
                }
                Some(Input::KeeperGone(id)) => {
                    if !self.keepers.remove(id) {
                        self.request(Requester::GuardLost, "Part of the guard was killed".into());
                    }
                    self.engine.send(FromGuard::Gone(id));
                }
                Some(Input::Abort(caller)) => {
                    self.request(Requester::Command, caller.request.detail.clone());
                    self.callers.push(caller);
                }
                Some(Input::Finished(mut left)) => {
                    // Last, so that a working engine has stopped by itself, and takes no cut for
                    // the tool's doing.
                    left.extend(self.sockets.cut());
                    let report = StopReport::new(self.began.unwrap_or_else(Instant::now), left);
                    self.engine.send(FromGuard::Stopped(report.clone()));
                    self.report = Some(report);
                }
                None => {
                    self.sockets.collect();
                    if let Some(fate) = watchdog.tick() {
                        lost = true;
                        self.request(Requester::EngineLost, format!("Drillbook {fate}"));
                    }
                    if self.keepers.any_stays_frozen() {
                        self.request(Requester::GuardLost, "Part of the guard was frozen".into());
                    }
                }
            }
            // A working engine answers for itself, once it has lifted its faults.
            if let Some(report) = self.report.as_ref().filter(|_| closed || lost) {
                self.callers
                    .drain(..)
                    .for_each(|caller| caller.answer(report));
            }
        }
        if let (Some(request), Some(report)) = (&self.request, &self.report) {
            self.folder.leave_last_words(request, report);
        }
    }

    fn obey(&mut self, message: ToGuard, handles: Vec<Handle>) {
        match message {
            ToGuard::Beat(beat) => self.engine.send(FromGuard::Beat(beat)),
            ToGuard::Spawn(id, order) => {
                let started = match self.began {
                    Some(_) => Err(SpawnError::Stopped),
                    None => self.keepers.start(id, order, handles),
                };
                self.engine.send(match started {
                    Ok(keeper) => FromGuard::Keeper(id, keeper),
                    Err(error) => FromGuard::Tree(id, FromKeeper::Failed(error)),
                });
            }
            ToGuard::Tell(id, message) => self.keepers.tell(id, message),
            ToGuard::Arm(id, command) => drop(self.armed.insert(id, command)),
            ToGuard::Disarm(id) => drop(self.armed.remove(&id)),
            ToGuard::Watch(process) if self.began.is_some() => {
                sweep::end_with_descendants(&[process]);
            }
            ToGuard::Watch(process) => self.watched.push(process),
            ToGuard::Release(id) => self.sockets.release(id),
            ToGuard::Stop => self.stop(),
            ToGuard::Farewell => self.request = None,
            ToGuard::Begin { .. } => {}
        }
    }

    fn request(&mut self, source: Requester, detail: String) {
        if self.began.is_none() {
            let request = StopRequest::new(source, detail);
            self.engine.send(FromGuard::Stopping(request.clone()));
            self.request = Some(request);
            self.stop();
        }
    }

    fn stop(&mut self) {
        if self.began.is_some() {
            return;
        }
        self.began = Some(Instant::now());
        let keepers = self.keepers.end_all();
        let (armed, watched) = (self.armed.clone(), self.watched.clone());
        let (folder, inputs) = (self.folder.clone(), self.inputs.clone());
        let unsettled = self.keepers.unsettled.clone();
        let finish = move || {
            let mut left = keepers::await_none_left(&keepers);
            left.extend(sweep::end_with_descendants(&watched));
            left.extend(unsettled.left());
            // What a stop command starts is the user's to keep.
            system::adopt_orphans(false);
            left.extend(command::run_all(&armed, |id| folder.forget_undo(id)));
            let _ = inputs.send(Input::Finished(left));
        };
        // A fork bomb may have left no room for a thread.
        if thread::Builder::new().spawn(finish.clone()).is_err() {
            finish();
        }
    }
}
