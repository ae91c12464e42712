//! Reading the files that people type, and replacing them safely.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

pub(crate) use drillbook_runner::files::read_text;

use crate::{Error, Result};

/// Writes the whole file or, if anything fails, leaves the old one as it was. A new file is for its
/// owner alone.
pub(crate) fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    write_whole(path, contents.as_ref(), 0o600)
}

/// Writes a report where the user asked for it. A new file gets the usual permissions, since a web
/// server or the next step of a CI job may have to read it.
pub fn write_report(home: &Path, path: &Path, text: &str) -> Result<()> {
    check_destination(home, path)?;
    write_shared(path, text)
}

/// As [`replace`], but a new file gets the usual permissions.
pub(crate) fn write_shared(path: &Path, text: &str) -> Result<()> {
    write_whole(path, text.as_bytes(), 0o666)
}

/// As [`write_report`], and makes the folder if there is none.
pub(crate) fn write_in_new_folder(home: &Path, path: &Path, text: &str) -> Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|error| Error::io("create", folder, error))?;
    }
    write_report(home, path, text)
}

/// Writing replaces the file at `path`, which must not be a device, a pipe or the record itself.
pub(crate) fn check_destination(home: &Path, path: &Path) -> Result<()> {
    let is_record = |real: PathBuf| {
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        (name.starts_with("record.db") || name == "signing.key")
            && real.parent() == home.canonicalize().ok().as_deref()
    };
    let cause = if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        "is not an ordinary file"
    } else if path.canonicalize().is_ok_and(is_record) {
        "is part of the record"
    } else {
        return Ok(());
    };
    Err(Error::bad_input(format!(
        "{} {cause}. Name a file to write.",
        path.display()
    )))
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn write_whole(path: &Path, contents: &[u8], mode_if_new: u32) -> Result<()> {
    let write = || {
        // Through a link, it is the file linked to that changes.
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode_if_new);
        let folder = target.parent().unwrap_or(&target);
        let mut draft = tempfile::Builder::new().make_in(folder, |path| options.open(path))?;
        if let Ok(old) = target.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file_mut().write_all(contents)?;
        draft.as_file().sync_all()?;
        draft
            .persist(&target)
            .map(drop)
            .map_err(|unsaved| unsaved.error)
    };
    write().map_err(|error| Error::io("write", path, error))
}

/// Replaces a file that a person keeps, with the line ends that it had.
pub(crate) fn replace_text(path: &Path, text: &str) -> Result<()> {
    let had_crlf = std::fs::read(path).is_ok_and(|old| old.contains(&b'\r'));
    replace(
        path,
        if had_crlf {
            text.replace('\n', "\r\n")
        } else {
            text.into()
        },
    )
}
