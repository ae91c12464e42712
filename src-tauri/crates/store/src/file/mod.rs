//! The record as files: an export, and a published folder of them.

mod export;
mod folder;
mod import;
mod reader;

use serde::{Deserialize, Serialize};

pub use export::{Exported, Scope};
pub use folder::{Hashing, MANIFEST, Manifest, hash_file};
pub use import::Imported;
pub(crate) use reader::Reader;

const FORMAT: &str = "drillbook-record";
const VERSION: u32 = 1;

/// The first line.
#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

/// The last line. Without it, whole batches could be cut off or dropped unseen.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Footer {
    /// SHA-256 of all the lines before it.
    end: String,
    signer: String,
    signature: String,
}

fn statement(end: &str) -> String {
    format!("drillbook export {end}")
}
