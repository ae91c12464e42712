//! Writes chains as JSON Lines, in flat memory.

use std::io::{BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{FORMAT, Footer, Header, VERSION, statement};
use crate::chain::{Head, decompress, without_parts};
use crate::database::folder_of;
use crate::{BoxFuture, Error, Parts, Result, Store};

pub enum Scope {
    Everything,
    /// Every chain about these runs, findings and game days.
    Subjects(Vec<String>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Exported {
    pub entries: u64,
    pub runs: u64,
    pub bytes: u64,
    /// The subjects that lack some entries, because those hold a name that cannot be detached.
    pub left_out: Vec<String>,
}

impl Store {
    /// The file appears whole or not at all. It holds the parts that this view shows.
    pub async fn export(&self, scope: &Scope, to: &Path) -> Result<Exported> {
        let file =
            tempfile::NamedTempFile::new_in(folder_of(to)).map_err(Error::at(folder_of(to)))?;
        let exported = self
            .write_export(scope, &mut BufWriter::new(file.as_file()), to)
            .await?;
        file.persist(to)
            .map_err(|failure| Error::at(to)(failure.error))?;
        Ok(exported)
    }

    /// The same record always gives the same bytes. `name` is for errors.
    pub fn write_export<'a>(
        &'a self,
        scope: &'a Scope,
        out: &'a mut (dyn Write + Send),
        name: &'a Path,
    ) -> BoxFuture<'a, Result<Exported>> {
        Box::pin(async move {
            let (mut exported, mut digest) = (Exported::default(), Sha256::new());
            let mut write = |lines: &str, digest: &mut Sha256| {
                digest.update(lines);
                exported.bytes += lines.len() as u64;
                out.write_all(lines.as_bytes()).map_err(Error::at(name))
            };
            write(
                &line(&Header {
                    format: FORMAT.into(),
                    version: VERSION,
                }),
                &mut digest,
            )?;
            let mut heads = Vec::new();
            for head in self.heads(scope).await? {
                if self.holds_a_name(&head.id).await? {
                    exported.left_out.push(head.subject);
                } else {
                    heads.push(head);
                }
            }
            exported.left_out.dedup();
            for head in &heads {
                let mut from = 0;
                loop {
                    let mut batches = self.page(&head.id, None, &mut from).await?;
                    // A live run is cut where it stood when the export began.
                    batches.retain(|batch| batch.first < head.length);
                    if batches.is_empty() {
                        break;
                    }
                    for batch in batches {
                        let mut lines = decompress(&batch.lines)?;
                        if self.shown.parts != Parts::ALL {
                            lines = without_parts(&lines, |line, _| self.shown.parts_of(line))?;
                        }
                        write(&lines, &mut digest)?;
                    }
                }
            }
            let end = hex::encode(digest.clone().finalize());
            let signature = self.key.sign(&statement(&end));
            write(
                &line(&Footer {
                    end,
                    signer: self.signer().into(),
                    signature,
                }),
                &mut digest,
            )?;
            out.flush().map_err(Error::at(name))?;
            exported.entries = heads.iter().map(|head| head.length.cast_unsigned()).sum();
            exported.runs = heads.iter().filter(|head| head.is_run()).count() as u64;
            Ok(exported)
        })
    }

    pub(crate) async fn heads(&self, scope: &Scope) -> Result<Vec<Head>> {
        let query = match scope {
            Scope::Everything => sqlx::query_as("SELECT * FROM chains ORDER BY subject, id"),
            Scope::Subjects(subjects) => sqlx::query_as(
                "SELECT * FROM chains WHERE subject IN (SELECT value FROM json_each(?))
                 ORDER BY subject, id",
            )
            .bind(serde_json::Value::from(&subjects[..]).to_string()),
        };
        Ok(query.fetch_all(&self.reading).await?)
    }
}

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it has only text keys") + "\n"
}
