//! The signed list of the files in a published folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use drillbook_core::limits::BATCH_BYTES;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::chain::{is_id, sha256};
use crate::key::is_signed_by;
use crate::{Error, Result, Store};

pub const MANIFEST: &str = "manifest.json";
/// The folder of exports.
const RECORDS: &str = "record";
const FORMAT: &str = "drillbook-site";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    format: String,
    version: u32,
    pub signer: String,
    signature: String,
    /// Each file's path, with the SHA-256 of its contents.
    pub files: BTreeMap<String, String>,
}

impl Store {
    /// The text of the manifest for these files.
    pub fn manifest(&self, files: BTreeMap<String, String>) -> String {
        let (format, signer) = (FORMAT.into(), self.signer().into());
        let mut manifest = Manifest {
            format,
            version: 1,
            signer,
            signature: "".into(),
            files,
        };
        manifest.signature = self.key.sign(&manifest.statement());
        serde_json::to_string_pretty(&manifest).expect("it has only text keys") + "\n"
    }
}

impl Manifest {
    /// Checks its signature, and that each path stays inside the folder.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        let flaw = |cause| Error::Unverified(format!("{}: {cause}", path.display()));
        if !path.is_file() {
            return Err(flaw(
                "it is missing, so this is not a whole published folder",
            ));
        }
        let file = File::open(&path)
            .map_err(Error::at(&path))?
            .take(BATCH_BYTES as u64);
        let manifest: Self = serde_json::from_reader(BufReader::new(file))
            .map_err(|_| flaw("this is not the manifest of a published folder"))?;
        if manifest.format == FORMAT && manifest.version > 1 {
            return Err(Error::Newer(path.display().to_string()));
        }
        let is_inside = |name: &String| name == ".gitattributes" || name.split('/').all(is_id);
        let is_whole = (&*manifest.format, manifest.version) == (FORMAT, 1)
            && manifest.files.keys().all(is_inside)
            && is_signed_by(&manifest.signer, &manifest.statement(), &manifest.signature);
        if is_whole {
            Ok(manifest)
        } else {
            Err(flaw("it was changed after it was signed"))
        }
    }

    pub fn records(&self, folder: &Path) -> Vec<PathBuf> {
        let names = self
            .files
            .keys()
            .filter(|name| Path::new(name).starts_with(RECORDS));
        names.map(|name| folder.join(name)).collect()
    }

    /// The top of the folder may hold the host's own files, such as `CNAME`; the rest may not.
    pub(crate) fn check_files(&self, folder: &Path) -> Result<()> {
        let flaw = |path: &Path, cause| Error::Unverified(format!("{} {cause}", path.display()));
        for (name, digest) in &self.files {
            let path = folder.join(name);
            if !path.is_file() {
                return Err(flaw(&path, "was removed after publishing"));
            }
            if hash_file(&path).map_err(Error::at(&path))? != *digest {
                return Err(flaw(&path, "was changed after publishing"));
            }
        }
        let mut inner: Vec<_> = self
            .files
            .keys()
            .filter_map(|name| name.split_once('/'))
            .collect();
        inner.dedup_by_key(|(inner, _)| *inner);
        for (inner, _) in inner {
            for file in fs::read_dir(folder.join(inner)).map_err(Error::at(folder))? {
                let file = file.map_err(Error::at(folder))?;
                let name = file.file_name().to_string_lossy().into_owned();
                if !name.starts_with('.') && !self.files.contains_key(&format!("{inner}/{name}")) {
                    return Err(flaw(&file.path(), "was added after publishing"));
                }
            }
        }
        Ok(())
    }

    /// The list is in the form that `sha256sum` prints.
    fn statement(&self) -> String {
        let lines = self
            .files
            .iter()
            .map(|(name, digest)| format!("{digest}  {name}\n"));
        format!("drillbook site {}", sha256(&lines.collect::<String>()))
    }
}

/// Measures and hashes what passes through it.
pub struct Hashing<W> {
    out: W,
    digest: Sha256,
    bytes: u64,
}

impl<W> Hashing<W> {
    pub fn new(out: W) -> Self {
        Self {
            out,
            digest: Sha256::new(),
            bytes: 0,
        }
    }

    pub fn finish(self) -> (String, u64) {
        (hex::encode(self.digest.finalize()), self.bytes)
    }
}

impl<W: io::Write> io::Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.digest.update(&bytes[..written]);
        self.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

pub fn hash_file(path: &Path) -> io::Result<String> {
    let mut hashing = Hashing::new(io::sink());
    io::copy(&mut File::open(path)?, &mut hashing)?;
    Ok(hashing.finish().0)
}
