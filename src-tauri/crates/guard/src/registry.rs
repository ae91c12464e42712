//! The live runs of a data folder: one folder each under `live/`.
//!
//! A run is live while its engine or its guard holds a file lock there. The system releases a
//! lock when its holder dies, so liveness never rests on a process id.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::command::{self, StopCommand};
use crate::stop::{StopReport, StopRequest};
use crate::sweep;
use crate::system::{self, Process, System};

pub const ENGINE_LOCK: &str = "engine.lock";
pub const GUARD_LOCK: &str = "guard.lock";
const RECOVERY_LOCK: &str = "recovery.lock";
const CONTACT: &str = "contact.json";
const LAST_WORDS: &str = "stopped.json";
const TRIED: &str = "tried";
/// The run is over, and its folder stays only for an undo.
const RETIRED: &str = "retired";
/// Empty until an abort has had the stop confirmed.
const CLOSING: &str = "closing";
/// How long an engine is given, after that, to store its verdict. A frozen one cannot.
const TIME_TO_CLOSE: Duration = Duration::from_secs(1);

/// How to reach a run's engine and guard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contact {
    pub run: String,
    pub token: String,
    pub ports: [u16; 2],
    pub guard: Process,
}

#[derive(Clone, Debug)]
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn create(home: &Path) -> io::Result<Self> {
        let live = std::path::absolute(home)?.join("live");
        fs::create_dir_all(&live)?;
        let path = live.join(crate::random_name()?);
        system::create_private_folder(&path)?;
        // Made now, since a file that appeared as the folder is removed would keep it there.
        File::create(path.join(CLOSING))?;
        Ok(Self(path))
    }

    pub fn all(home: &Path) -> io::Result<Vec<Self>> {
        match fs::read_dir(home.join("live")) {
            Ok(entries) => entries.map(|entry| Ok(Self(entry?.path()))).collect(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    /// Marks every process of the run, through its environment.
    pub fn mark(&self) -> String {
        self.0
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    pub fn lock(&self, name: &str) -> io::Result<File> {
        // Made now, so that recovery needs no room on the disk.
        File::create(self.0.join(RECOVERY_LOCK))?;
        let file = File::create(self.0.join(name))?;
        file.lock()?;
        Ok(file)
    }

    pub fn is_locked(&self, name: &str) -> bool {
        File::open(self.0.join(name))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn is_live(&self) -> bool {
        self.is_locked(ENGINE_LOCK) || self.is_locked(GUARD_LOCK)
    }

    pub fn note_closing(&self) {
        let note = File::options().write(true).open(self.0.join(CLOSING));
        let _ = note.and_then(|note| note.set_len(1));
    }

    /// Its stop was confirmed a moment ago, and its engine has only the record left to finish.
    pub fn is_closing(&self) -> bool {
        let note = fs::metadata(self.0.join(CLOSING)).ok();
        let noted = note.filter(|note| note.len() > 0);
        let age = noted.and_then(|note| note.modified().ok()?.elapsed().ok());
        age.is_some_and(|age| age < TIME_TO_CLOSE) && self.is_live()
    }

    fn write(&self, name: &str, value: &impl Serialize, durable: bool) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(&serde_json::to_vec(value)?)?;
        if durable {
            file.as_file().sync_all()?;
        }
        file.persist(self.0.join(name))?;
        Ok(())
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> io::Result<T> {
        Ok(serde_json::from_slice(&fs::read(self.0.join(name))?)?)
    }

    pub fn publish(&self, contact: &Contact) -> io::Result<()> {
        self.write(CONTACT, contact, false)
    }

    pub fn contact(&self) -> io::Result<Contact> {
        self.read(CONTACT)
    }

    pub fn keep_undo(&self, id: u64, undo: &StopCommand) -> io::Result<()> {
        self.write(&format!("undo-{id}.json"), undo, true)?;
        // Recovery finds an undo by way of these, so they too must survive a power cut. Not
        // every system can flush a folder.
        for path in [&self.0.join(CONTACT), &self.0, &self.0.join("..")] {
            let _ = File::open(path).and_then(|file| file.sync_all());
        }
        Ok(())
    }

    pub fn forget_undo(&self, id: u64) {
        let _ = fs::remove_file(self.0.join(format!("undo-{id}.json")));
    }

    fn undo(&self, id: u64) -> io::Result<StopCommand> {
        self.read(&format!("undo-{id}.json"))
    }

    fn undo_ids(&self) -> Vec<u64> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let id = |name: &str| {
            name.strip_prefix("undo-")?
                .strip_suffix(".json")?
                .parse()
                .ok()
        };
        entries
            .filter_map(|entry| id(entry.file_name().to_str()?))
            .collect()
    }

    /// Left by a guard that outlives its engine, for the record.
    pub fn leave_last_words(&self, request: &StopRequest, report: &StopReport) {
        let _ = self.write(LAST_WORDS, &(request, report), false);
    }

    /// Removes the folder, unless an undo is still owed.
    pub fn retire(&self) {
        if self.undo_ids().is_empty() {
            let _ = fs::remove_file(self.0.join(CONTACT));
            let _ = fs::remove_dir_all(&self.0);
        } else {
            let _ = File::create(self.0.join(RETIRED));
        }
    }

    /// `None` if the run is live, or (unless `wait`) another process is recovering it.
    pub fn abandoned(self, wait: bool) -> Option<Abandoned> {
        let run = self.contact().ok()?.run;
        if self.is_live() {
            return None;
        }
        let lock = File::open(self.0.join(RECOVERY_LOCK)).ok()?;
        if wait {
            lock.lock().ok()?
        } else {
            lock.try_lock().ok()?
        }
        self.contact().ok()?;
        Some(Abandoned {
            run,
            stopped: self.read(LAST_WORDS).ok(),
            folder: self,
            _lock: lock,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiveRun {
    pub run: String,
}

pub fn live_runs(home: &Path) -> Vec<LiveRun> {
    let live = Folder::all(home)
        .unwrap_or_default()
        .into_iter()
        .filter(Folder::is_live);
    live.filter_map(|folder| {
        Some(LiveRun {
            run: folder.contact().ok()?.run,
        })
    })
    .collect()
}

/// How many runs an abort has just stopped, whose verdicts are still to be stored. Each counts for
/// at most a second.
pub fn closing_runs(home: &Path) -> usize {
    let folders = Folder::all(home).unwrap_or_default();
    folders.into_iter().filter(Folder::is_closing).count()
}

/// The ids of runs that are live or abandoned.
pub fn known_runs(home: &Path) -> Vec<String> {
    let folders = Folder::all(home).unwrap_or_default();
    folders
        .iter()
        .filter_map(|folder| Some(folder.contact().ok()?.run))
        .collect()
}

/// A run whose engine died, or that still owes an undo. Holding this keeps others off it.
#[derive(Debug)]
pub struct Abandoned {
    pub run: String,
    /// What the guard did, if it outlived the engine and could write.
    pub stopped: Option<(StopRequest, StopReport)>,
    folder: Folder,
    _lock: File,
}

/// Gives a guard whose engine has just died a moment to finish.
pub fn abandoned_runs(home: &Path) -> Vec<Abandoned> {
    let (folders, began) = (Folder::all(home).unwrap_or_default(), Instant::now());
    let is_finishing =
        |folder: &Folder| !folder.is_locked(ENGINE_LOCK) && folder.is_locked(GUARD_LOCK);
    while folders.iter().any(is_finishing) && began.elapsed() < Duration::from_secs(2) {
        std::thread::sleep(10 * sweep::PAUSE);
    }
    folders
        .into_iter()
        .filter_map(|folder| folder.abandoned(false))
        .collect()
}

impl Abandoned {
    /// What may still be changed, for each undo that has not succeeded.
    pub fn owed(&self) -> Vec<String> {
        let describe = |id| {
            self.folder
                .undo(id)
                .map_or_else(|error| error.to_string(), |undo| undo.otherwise)
        };
        self.folder.undo_ids().into_iter().map(describe).collect()
    }

    /// An earlier [`clean_up`](Self::clean_up) left something.
    pub fn was_tried(&self) -> bool {
        self.folder.0.join(TRIED).exists()
    }

    /// What may run on where it cannot be found, if nothing saw the run's trees end.
    pub(crate) fn out_of_sight(&self) -> Option<String> {
        let was_seen = self.stopped.is_some() || self.folder.0.join(RETIRED).exists();
        System::HERE.left_by_a_lost_keeper().filter(|_| !was_seen)
    }

    /// Ends any process that is left, runs the undos that are owed, and names what remains.
    pub fn clean_up(&self) -> Vec<String> {
        let mark = self.folder.mark();
        let mut left = sweep::end(|| system::marked(&mark));
        left.extend(self.out_of_sight());
        let mut undos = BTreeMap::new();
        for id in self.folder.undo_ids() {
            match self.folder.undo(id) {
                Ok(undo) => drop(undos.insert(id, undo)),
                Err(error) => left.push(format!("an undo could not be read: {error}")),
            }
        }
        left.extend(command::run_all(&undos, |id| self.folder.forget_undo(id)));
        if !left.is_empty() {
            let _ = File::create(self.folder.0.join(TRIED));
        }
        left
    }

    /// Call once the record says what became of the run. An undo that is owed stays.
    pub fn retire(self) {
        self.folder.retire();
    }

    /// Gives up the undos too, for when someone has put things right by hand.
    pub fn forgive(&self) {
        self.folder
            .undo_ids()
            .into_iter()
            .for_each(|id| self.folder.forget_undo(id));
    }
}
