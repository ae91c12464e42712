use std::path::Path;

use serde::Serialize;

use super::{Manifest, Reader};
use crate::{BoxFuture, Merged, Result, Store, verify};

/// A live run shares the write lock, so an import holds it for this much at a time.
const TRANSACTION_BYTES: usize = 512 * 1024;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Imported {
    pub merged: Merged,
    /// Signers in the file that this installation does not trust.
    pub untrusted: Vec<String>,
}

impl Store {
    /// Merges an export or a published folder. Nothing is taken from one that does not verify.
    pub fn import<'a>(
        &'a self,
        path: &'a Path,
        pinned: &'a [String],
    ) -> BoxFuture<'a, Result<Imported>> {
        Box::pin(async move {
            let verification = verify(path, pinned).await?;
            let files = if path.is_dir() {
                Manifest::read(path)?.records(path)
            } else {
                vec![path.to_owned()]
            };
            let mut merged = Merged::default();
            for file in files {
                let mut reader = Reader::open(&file)?;
                let mut next = reader.next_batch()?;
                while next.is_some() {
                    let (mut transaction, mut bytes) = (self.begin().await?, 0);
                    while let Some(lines) = next.take_if(|_| bytes < TRANSACTION_BYTES) {
                        bytes += lines.len();
                        merged.take(&mut transaction, lines).await?;
                        next = reader.next_batch()?;
                    }
                    transaction.commit().await?;
                }
            }
            let keys = self.keys().await?;
            let mut untrusted = verification.signers;
            untrusted.retain(|signer| {
                !keys
                    .iter()
                    .any(|known| known.trusted && known.key == *signer)
            });
            Ok(Imported { merged, untrusted })
        })
    }
}
