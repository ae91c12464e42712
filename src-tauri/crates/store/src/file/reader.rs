//! Reads an export a batch at a time, and checks its first and last lines.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use drillbook_core::limits::BATCH_BYTES;
use sha2::{Digest, Sha256};

use super::{FORMAT, Footer, Header, VERSION, statement};
use crate::chain::{BATCH_ENTRIES, Defect, Line};
use crate::key::is_signed_by;
use crate::{Error, Result};

pub struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    digest: Sha256,
    /// The number of the line last read, and of the first line of the last batch.
    line: usize,
    batch_line: usize,
    /// The last line, once it has been reached.
    footer: Option<String>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        if !path.metadata().map_err(Error::at(path))?.is_file() {
            return Err(Error::Refused(format!("{} is not a file", path.display())));
        }
        let file = BufReader::with_capacity(1 << 16, File::open(path).map_err(Error::at(path))?);
        let (path, digest) = (path.to_owned(), Sha256::new());
        let mut reader = Self {
            path,
            file,
            digest,
            line: 0,
            batch_line: 0,
            footer: None,
        };
        let first = reader.next_line(1024).ok().flatten().unwrap_or_default();
        reader.digest.update(&first);
        match serde_json::from_str::<Header>(&first) {
            Ok(header) if header.format == FORMAT && header.version == VERSION => Ok(reader),
            Ok(header) if header.format == FORMAT && header.version > VERSION => {
                Err(Error::Newer(reader.path.display().to_string()))
            }
            _ => Err(reader.flaw(1, "this is not the first line of a Drillbook export")),
        }
    }

    /// The lines up to the next signature, or else as many as there are. They are not checked.
    pub fn next_batch(&mut self) -> Result<Option<String>> {
        let mut lines = String::new();
        self.batch_line = self.line + 1;
        while self.footer.is_none() && self.line + 1 - self.batch_line < BATCH_ENTRIES {
            let Some(text) = self.next_line(BATCH_BYTES - lines.len())? else {
                break;
            };
            if text.starts_with("{\"end\":") {
                self.footer = Some(text);
                break;
            }
            self.digest.update(&text);
            lines.push_str(&text);
            if text.contains("\"signature\"")
                && serde_json::from_str::<Line>(&text).is_ok_and(|line| line.signature.is_some())
            {
                break;
            }
        }
        Ok((!lines.is_empty()).then_some(lines))
    }

    /// After the last batch: the key that signed the file as a whole.
    pub fn finish(mut self) -> Result<String> {
        let Some(footer) = self.footer.take() else {
            return Err(self.flaw(
                self.line,
                "the file ends before its last line: it was cut off",
            ));
        };
        let Ok(Footer {
            end,
            signer,
            signature,
        }) = serde_json::from_str(&footer)
        else {
            return Err(self.flaw(self.line, "the last line was changed or cut off"));
        };
        if !is_signed_by(&signer, &statement(&end), &signature) {
            return Err(self.flaw(self.line, "the file's signature is false"));
        }
        if end != hex::encode(self.digest.clone().finalize()) {
            let cause = "the file is not as it was signed: entries or parts were dropped or moved";
            return Err(self.flaw(self.line, cause));
        }
        while let Some(extra) = self.next_line(BATCH_BYTES)? {
            if !extra.trim().is_empty() {
                return Err(self.flaw(self.line, "this was added after the file's last line"));
            }
        }
        Ok(signer)
    }

    pub fn defect(&self, defect: Defect) -> Error {
        self.flaw(self.batch_line + defect.line, &defect.cause)
    }

    /// Ends in one line feed, even if git or an editor put a carriage return before it.
    fn next_line(&mut self, most: usize) -> Result<Option<String>> {
        let mut bytes = Vec::new();
        let mut file = (&mut self.file).take(most as u64 + 1);
        if file
            .read_until(b'\n', &mut bytes)
            .map_err(Error::at(&self.path))?
            == 0
        {
            return Ok(None);
        }
        self.line += 1;
        let is_cut = bytes.len() > most;
        bytes.pop_if(|last| *last == b'\n');
        bytes.pop_if(|last| *last == b'\r');
        bytes.push(b'\n');
        if is_cut || bytes.len() > most {
            return Err(self.flaw(self.line, "this is longer than any entry"));
        }
        String::from_utf8(bytes)
            .map(Some)
            .map_err(|_| self.flaw(self.line, "this is not text"))
    }

    fn flaw(&self, line: usize, cause: &str) -> Error {
        Error::Unverified(format!("{}, line {line}: {cause}", self.path.display()))
    }
}
