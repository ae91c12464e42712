use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the disk is full, so nothing more can be recorded; free some space and try again")]
    DiskFull,
    #[error("the record could not be read or written ({0}); check the disk and its free space")]
    Disk(String),
    #[error("the record's database is locked by another program; close that and try again")]
    Locked,
    #[error("{0} was written by a newer Drillbook and was left untouched; upgrade to use it")]
    Newer(String),
    #[error("the record is damaged ({0}); bring back a backup with `drillbook restore FILE`")]
    Damaged(String),
    /// Entries from outside that do not verify.
    #[error("{0}")]
    Unverified(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Server(String),
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("the record's database failed: {0}")]
    Database(sqlx::Error),
}

impl Error {
    /// A stable name for scripts.
    pub fn code(&self) -> &'static str {
        match self {
            Self::DiskFull => "disk_full",
            Self::Newer(_) => "newer_version",
            Self::Damaged(_) => "record_damaged",
            Self::Unverified(_) => "unverified",
            Self::NotFound(_) => "not_found",
            Self::Refused(_) => "bad_input",
            Self::Server(_) => "sync_failed",
            Self::File { .. } => "file",
            Self::Disk(_) | Self::Locked | Self::Database(_) => "record",
        }
    }

    /// For `map_err`: names the file that an I/O error is about.
    pub fn at(path: &Path) -> impl Fn(io::Error) -> Self + '_ {
        move |source| match source.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::DiskFull,
            _ => Self::File {
                path: path.to_owned(),
                source,
            },
        }
    }

    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        const BUSY: u32 = 5;
        const IOERR: u32 = 10;
        const CORRUPT: u32 = 11;
        const FULL: u32 = 13;
        const NOTADB: u32 = 26;
        let Some(cause) = error.as_database_error() else {
            return Self::Database(error);
        };
        // SQLite keeps the primary result code in the low byte.
        match cause
            .code()
            .and_then(|code| code.parse::<u32>().ok())
            .map(|code| code & 0xff)
        {
            Some(BUSY) => Self::Locked,
            Some(FULL) => Self::DiskFull,
            Some(IOERR) => Self::Disk(cause.message().into()),
            Some(CORRUPT | NOTADB) => Self::damaged(cause.message()),
            _ => Self::Database(error),
        }
    }
}
