//! The data folder, and the log that is kept in it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use drillbook_core::redact::Redactor;
pub use tracing_appender::non_blocking::WorkerGuard as Log;
use tracing_appender::rolling::{RollingFileAppender, Rotation};

use crate::{Error, ErrorCode, Result};

/// `DRILLBOOK_HOME`, else the platform's usual place.
pub fn locate() -> Result<PathBuf> {
    let chosen = std::env::var_os("DRILLBOOK_HOME")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from);
    chosen
        .or_else(|| Some(dirs::data_local_dir()?.join("drillbook")))
        .ok_or_else(|| {
            Error::new(
                ErrorCode::Io,
                "This account has no home folder. Set DRILLBOOK_HOME to a folder.",
            )
        })
}

/// Creates the folder for its owner alone, and returns its absolute path.
pub(crate) fn create(home: &Path) -> Result<PathBuf> {
    let mut folder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(home).and_then(|()| home.canonicalize()).map_err(|error| {
        let home = home.display();
        let message = format!(
            "Cannot use {home} as the data folder: {error}. Set DRILLBOOK_HOME to a folder that you can write."
        );
        Error::new(ErrorCode::Io, message)
    })
}

/// Logs to `logs/`, a file a day for two weeks, until the value is dropped.
///
/// Lines are written on another thread and dropped if it falls behind, so that a full or slow disk
/// never holds up a stop.
pub fn start_log(home: &Path) -> Option<Log> {
    let folder = create(&home.join("logs")).ok()?;
    let files = RollingFileAppender::builder()
        .rotation(Rotation::DAILY)
        .filename_suffix("log")
        .max_log_files(14)
        .build(folder)
        .ok()?;
    let (writer, flush) = tracing_appender::non_blocking(files);
    let writer = Mutex::new(Redacting(writer));
    tracing_subscriber::fmt()
        .with_writer(writer)
        .with_ansi(false)
        .try_init()
        .ok()?;
    Some(flush)
}

/// Takes secrets out of each line; tracing writes a whole line at a time.
struct Redacting<W>(W);

impl<W: Write> Write for Redacting<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        static REDACTOR: LazyLock<Redactor> = LazyLock::new(Redactor::for_this_process);
        self.0
            .write_all(REDACTOR.text(&String::from_utf8_lossy(line)).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
