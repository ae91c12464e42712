//! The chain's format, which `docs/record-format.md` specifies.

mod check;
mod line;
mod seal;

use std::io::Read;

use drillbook_core::limits::BATCH_BYTES;
use sha2::{Digest, Sha256};

pub use check::{Checked, Defect, check, check_parts, start_of};
pub use line::{ByPart, ChainedEntry, Layer, Line};
pub use seal::{BATCH_ENTRIES, Draft, seal};

use crate::key::to_hex;
use crate::{Error, Parts, Result};

/// Where a chain has got to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    pub id: String,
    pub topic: String,
    pub subject: String,
    pub signer: String,
    pub length: i64,
    /// Of its last entry; empty before the first.
    pub hash: String,
    pub last_at: i64,
    /// It holds a sealed hypothesis.
    pub sealed: bool,
}

from_row!(SqliteRow => Head: id, topic, subject, signer, length, hash, last_at, sealed);

impl Head {
    pub fn new(id: &str, topic: &str, subject: &str, signer: &str) -> Self {
        let [id, topic, subject, signer] = [id, topic, subject, signer].map(String::from);
        Self {
            id,
            topic,
            subject,
            signer,
            length: 0,
            hash: String::new(),
            last_at: 0,
            sealed: false,
        }
    }

    /// A run's own chain, as opposed to somebody's notes about the run.
    pub fn is_run(&self) -> bool {
        self.topic == "run" && self.id == self.subject
    }

    fn advance(&mut self, entry: &str) {
        let hash = Sha256::new()
            .chain_update(&self.hash)
            .chain_update(entry)
            .finalize();
        self.hash = to_hex(&hash);
        self.length += 1;
    }

    /// What is signed at the end of the batch that began at `first`.
    fn statement(&self, first: i64) -> String {
        format!("drillbook batch {first} {}", self.hash)
    }
}

/// Consecutive entries of one chain, the last of them signed.
#[derive(Default)]
pub struct Batch {
    pub first: i64,
    pub lines: String,
    pub layers: u8,
    pub withheld: Parts,
}

pub fn sha256(text: &str) -> String {
    to_hex(&Sha256::digest(text))
}

/// Ids name files and appear in addresses, so they are plain.
pub fn is_id(text: &str) -> bool {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._:-".contains(&byte);
    (1..=200).contains(&text.len()) && text.bytes().all(plain) && !text.starts_with('.')
}

/// The same entries, each with only the parts that `kept` names for it.
pub fn without_parts(lines: &str, kept: impl Fn(&Line, &ChainedEntry) -> Parts) -> Result<String> {
    let mut fewer = String::new();
    for text in lines.lines() {
        let (line, chained) = Line::parse(text).map_err(Error::damaged)?;
        Line {
            parts: line.parts.only(kept(&line, &chained)),
            ..line
        }
        .write(&mut fewer);
    }
    Ok(fewer)
}

pub fn compress(lines: &str) -> Vec<u8> {
    zstd::bulk::compress(lines.as_bytes(), 1).expect("compressing in memory does not fail")
}

pub fn decompress(frame: &[u8]) -> Result<String> {
    let mut lines = String::new();
    let decoder = zstd::Decoder::with_buffer(frame).map_err(Error::damaged)?;
    decoder
        .take(BATCH_BYTES as u64 + 1)
        .read_to_string(&mut lines)
        .map_err(Error::damaged)?;
    if lines.len() > BATCH_BYTES {
        return Err(Error::damaged(
            "a batch is larger than any that Drillbook writes",
        ));
    }
    Ok(lines)
}
