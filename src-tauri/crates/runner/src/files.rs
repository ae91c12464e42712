//! Reading the files that people type.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use drillbook_core::limits::FILE_BYTES;
use drillbook_core::text::decode;

/// The file's text. The error completes a sentence that starts with its name.
pub fn read_text(path: &Path) -> Result<String, String> {
    let explain = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => "does not exist".to_owned(),
        ErrorKind::IsADirectory => "is a folder, not a file".to_owned(),
        _ => format!("cannot be read ({error})"),
    };
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(explain)?;
    file.take(FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(explain)?;
    decode(&bytes)
}
