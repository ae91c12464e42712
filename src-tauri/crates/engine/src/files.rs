//! Reading the files that people type, and replacing them safely.

use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use drillbook_core::limits::FILE_BYTES;
use drillbook_core::text::decode;

use crate::{Error, Result};

/// The file's text. The error completes a sentence that starts with its name.
pub fn read_text(path: &Path) -> Result<String, String> {
    let explain = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => "does not exist".to_owned(),
        ErrorKind::IsADirectory => "is a folder, not a file".to_owned(),
        _ => format!("cannot be read ({error})"),
    };
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map_err(explain)?;
    file.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(explain)?;
    decode(&bytes)
}

/// Writes the whole file or, if anything fails, leaves the old one as it was.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    // Through a link, it is the file linked to that changes.
    let target = path.canonicalize().or_else(|_| std::path::absolute(path));
    let write = |target: &Path| {
        let mut draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(target))?;
        draft.write_all(contents.as_ref())?;
        if let Ok(old) = std::fs::metadata(target) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(target).map(drop).map_err(|it| it.error)
    };
    target.and_then(|target| write(&target)).map_err(|error| Error::io("write", path, error))
}

/// Replaces a file that a person keeps, with the line ends that it had.
pub fn replace_text(path: &Path, text: &str) -> Result<()> {
    let had_crlf = std::fs::read(path).is_ok_and(|old| old.contains(&b'\r'));
    replace(path, if had_crlf { text.replace('\n', "\r\n") } else { text.into() })
}
