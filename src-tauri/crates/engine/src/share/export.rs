//! One file: signed entries for another Drillbook, or a page for a person.

use std::path::{Path, PathBuf};

use drillbook_report::document::{html, markdown};
use drillbook_store::{Part, Parts, Scope};
use serde::{Deserialize, Serialize};

use super::view::View;
use crate::{Engine, Error, Result, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    Jsonl,
    Html,
    Markdown,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct ExportRequest {
    /// A run, finding or game day. With none, the whole record.
    pub id: Option<String>,
    pub out: PathBuf,
    /// By default, the one that the file's name suggests.
    pub format: Option<ExportFormat>,
    pub with: Vec<Part>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ExportDone {
    pub out: PathBuf,
    pub format: ExportFormat,
    pub bytes: u64,
    /// For JSON Lines.
    pub entries: Option<u64>,
    pub signer: String,
    /// What lacks its signed entries, because they hold a name that cannot be detached.
    pub left_out: Vec<String>,
}

pub async fn export_record(engine: &Engine, request: ExportRequest) -> Result<ExportDone> {
    let ExportRequest {
        id,
        out,
        format,
        with,
    } = request;
    files::check_destination(engine.home(), &out)?;
    let format = format.unwrap_or_else(|| format_of(&out));
    let parts = Parts::chosen(&with);
    let view = match &id {
        Some(id) => Some(View::of(engine, id, parts).await?),
        None => None,
    };
    let (bytes, entries, left_out) = match (format, view) {
        (ExportFormat::Jsonl, view) => {
            let scope = view.map_or(Scope::Everything, |(view, _)| Scope::Subjects(view.ids()));
            let exported = engine
                .store()
                .sharing(parts)
                .await?
                .export(&scope, &out)
                .await?;
            (exported.bytes, Some(exported.entries), exported.left_out)
        }
        (_, Some((view, subject))) => {
            let render = if format == ExportFormat::Html {
                html::standalone
            } else {
                markdown::render
            };
            let text = render(&view.page(subject).await?);
            files::write_report(engine.home(), &out, &text)?;
            (text.len() as u64, None, vec![])
        }
        (_, None) => {
            return Err(Error::bad_input(
                "A page is about one run, finding or game day. Name one, or use `publish` for all.",
            ));
        }
    };
    Ok(ExportDone {
        out,
        format,
        bytes,
        entries,
        left_out,
        signer: engine.store().signer().into(),
    })
}

fn format_of(path: &Path) -> ExportFormat {
    match path
        .extension()
        .map(|extension| extension.to_string_lossy().to_lowercase())
        .as_deref()
    {
        Some("html" | "htm") => ExportFormat::Html,
        Some("md" | "markdown") => ExportFormat::Markdown,
        _ => ExportFormat::Jsonl,
    }
}
