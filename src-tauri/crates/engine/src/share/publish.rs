//! Writes the record as a static site. The preview and the site come from the same code.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use drillbook_core::digest::digest;
use drillbook_report::document::{SitePlace, html};
use drillbook_store::{Disclosure, Hashing, MANIFEST, Manifest, Part, Parts, Scope, hash_file};
use serde::{Deserialize, Serialize};

use super::settings;
use super::view::{SharedItem, View};
use crate::{Engine, Error, ErrorCode, Result};

const PREVIEW_BYTES: usize = 2 * 1024 * 1024;
/// Git must not change line ends, or the files would no longer match their digests.
const GIT_ATTRIBUTES: &str = "* -text\n";

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct PublishRequest {
    /// A preview needs none.
    pub folder: Option<PathBuf>,
    pub with: Vec<Part>,
    /// The `digest` of a preview. If the site would now differ, nothing is written.
    pub previewed: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SitePlan {
    pub runs: usize,
    pub findings: usize,
    pub game_days: usize,
    pub files: Vec<SiteFile>,
    pub digest: String,
    pub signer: String,
    #[serde(flatten)]
    pub disclosure: Disclosure,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SiteFile {
    pub name: String,
    pub bytes: u64,
    pub change: FileChange,
    #[serde(skip)]
    sha256: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FileChange {
    New,
    Changed,
    Same,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FileRequest {
    pub name: String,
    pub with: Vec<Part>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FilePreview {
    pub text: String,
    /// The file goes on beyond `text`.
    pub cut: bool,
}

enum Source {
    Fixed(&'static str),
    Feed,
    Page(SitePlace, Option<SharedItem>),
    Record(String),
}

pub async fn preview_site(engine: &Engine, request: PublishRequest) -> Result<SitePlan> {
    let view = View::of_everything(engine, Parts::chosen(&request.with)).await?;
    plan(&view, request.folder.as_deref()).await
}

pub async fn preview_file(engine: &Engine, request: FileRequest) -> Result<FilePreview> {
    let view = View::of_everything(engine, Parts::chosen(&request.with)).await?;
    let source = sources(&view).remove(&request.name);
    let missing = || Error::not_found(format!("The site has no file {}.", request.name));
    let mut start = Start::default();
    write(
        &view,
        &source.ok_or_else(missing)?,
        &mut start,
        Path::new(&request.name),
    )
    .await?;
    Ok(FilePreview {
        text: String::from_utf8_lossy(&start.bytes).into(),
        cut: start.cut,
    })
}

/// Writes only the files that differ, and the manifest last.
pub async fn publish_site(engine: &Engine, request: PublishRequest) -> Result<SitePlan> {
    let folder = request
        .folder
        .filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.ok_or_else(|| Error::bad_input("Choose a folder to publish to."))?;
    let view = View::of_everything(engine, Parts::chosen(&request.with)).await?;
    let mut plan = plan(&view, Some(&folder)).await?;
    if request
        .previewed
        .is_some_and(|previewed| previewed != plan.digest)
    {
        let message = "The record changed after the preview, so nothing was written. Look again.";
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    // Claims the folder, so that a first attempt that is interrupted can be taken up again.
    if !folder.join(MANIFEST).exists() {
        write_manifest(&view, &folder, &[])?;
    }
    let sources = sources(&view);
    for file in plan
        .files
        .iter_mut()
        .filter(|file| file.change != FileChange::Same)
    {
        let (path, draft) = (folder.join(&file.name), draft_in(&folder));
        let mut out = Hashing::new(BufWriter::new(create(&draft, &path)?));
        write(&view, &sources[&file.name], &mut out, &path).await?;
        (file.sha256, file.bytes) = out.finish();
        fs::rename(&draft, &path).map_err(|error| Error::io("write", &path, error))?;
    }
    write_manifest(&view, &folder, &plan.files)?;
    settings::change(engine, |settings| {
        settings.site = std::path::absolute(&folder).ok()
    })?;
    Ok(plan)
}

fn sources(view: &View) -> BTreeMap<String, Source> {
    let site = &view.site;
    let runs = site.runs.iter().enumerate();
    let findings = site.findings.iter().enumerate();
    let days = site.days.iter().enumerate();
    let pages = (runs.map(|(at, run)| (SitePlace::Run(run.id.clone()), SharedItem::Run(at))))
        .chain(findings.map(|(at, finding)| {
            (
                SitePlace::Finding(finding.id.clone()),
                SharedItem::Finding(at),
            )
        }))
        .chain(days.map(|(at, day)| (SitePlace::GameDay(day.id.clone()), SharedItem::Day(at))))
        .map(|(link, subject)| (link, Some(subject)))
        .chain([(SitePlace::Overview, None), (SitePlace::Runs, None)])
        .map(|(link, subject)| (link.path(), Source::Page(link, subject)));
    let records = view.ids().into_iter();
    let records = records.map(|id| (SitePlace::Record(id.clone()).path(), Source::Record(id)));
    let rest = [
        (".gitattributes".into(), Source::Fixed(GIT_ATTRIBUTES)),
        ("style.css".into(), Source::Fixed(html::STYLE)),
        ("feed.xml".into(), Source::Feed),
    ];
    pages.chain(records).chain(rest).collect()
}

async fn write(
    view: &View,
    source: &Source,
    out: &mut (impl Write + Send),
    path: &Path,
) -> Result<()> {
    let text = match source {
        Source::Fixed(text) => (*text).into(),
        Source::Feed => view.site.feed(),
        Source::Page(link, Some(subject)) => html::in_site(&view.page(*subject).await?, link),
        Source::Page(link @ SitePlace::Runs, None) => html::in_site(&view.site.all_runs(), link),
        Source::Page(link, None) => html::in_site(&view.site.overview(), link),
        Source::Record(id) => {
            view.store
                .write_export(&Scope::Subjects(vec![id.clone()]), out, path)
                .await?;
            return Ok(());
        }
    };
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    written.map_err(|error| Error::io("write", path, error))
}

async fn plan(view: &View, folder: Option<&Path>) -> Result<SitePlan> {
    let mut files = Vec::new();
    for (name, source) in sources(view) {
        let mut out = Hashing::new(io::sink());
        write(view, &source, &mut out, Path::new(&name)).await?;
        let (sha256, bytes) = out.finish();
        let change = match folder.map(|folder| hash_file(&folder.join(&name))) {
            Some(Ok(there)) if there == sha256 => FileChange::Same,
            Some(Ok(_)) => FileChange::Changed,
            _ => FileChange::New,
        };
        files.push(SiteFile {
            name,
            bytes,
            change,
            sha256,
        });
    }
    if let Some(folder) = folder {
        check_folder(folder, &mut files)?;
    }
    let site = &view.site;
    let (runs, findings, game_days) = (site.runs.len(), site.findings.len(), site.days.len());
    let digest = digest(&files.iter().map(|file| &file.sha256).collect::<Vec<_>>());
    Ok(SitePlan {
        runs,
        findings,
        game_days,
        files,
        digest,
        signer: site.signer.clone(),
        disclosure: view.store.disclosure(&Scope::Subjects(view.ids())).await?,
    })
}

/// Publishing overwrites nothing but an earlier site, and takes nothing away from one.
fn check_folder(folder: &Path, files: &mut Vec<SiteFile>) -> Result<()> {
    let refuse = |cause: String| Err(Error::bad_input(format!("{} {cause}", folder.display())));
    if folder.exists() && !folder.is_dir() {
        return refuse("is not a folder.".into());
    }
    // A repository's own attributes are its own business.
    files.retain(|file| file.name != ".gitattributes" || file.change != FileChange::Changed);
    if !folder.join(MANIFEST).exists() {
        let taken = files.iter().find(|file| file.change == FileChange::Changed);
        return taken.map_or(Ok(()), |file| {
            refuse(format!(
                "has a {} that is not Drillbook's. Choose another folder.",
                file.name
            ))
        });
    }
    let Ok(earlier) = Manifest::read(folder) else {
        return refuse(format!(
            "has a {MANIFEST} that is not as Drillbook wrote it. Choose an empty folder."
        ));
    };
    let is_kept = |name: &str| {
        files
            .binary_search_by(|file| file.name.as_str().cmp(name))
            .is_ok()
    };
    match earlier
        .files
        .keys()
        .find(|name| name.contains('/') && !is_kept(name))
    {
        Some(name) => refuse(format!(
            "has {name}, which this record lacks. Sync or import it first, or choose an empty folder."
        )),
        None => Ok(()),
    }
}

fn write_manifest(view: &View, folder: &Path, files: &[SiteFile]) -> Result<()> {
    let text = view.store.manifest(
        files
            .iter()
            .map(|file| (file.name.clone(), file.sha256.clone()))
            .collect(),
    );
    let (path, draft) = (folder.join(MANIFEST), draft_in(folder));
    if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let written = create(&draft, &path)?.write_all(text.as_bytes());
    written
        .and_then(|()| fs::rename(&draft, &path))
        .map_err(|error| Error::io("write", &path, error))
}

fn draft_in(folder: &Path) -> PathBuf {
    folder.join(format!(".draft-{}", crate::random_id(4)))
}

/// With the usual permissions, unlike a temporary file, since a web server has to read it.
fn create(draft: &Path, path: &Path) -> Result<File> {
    let created =
        fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| File::create_new(draft));
    created.map_err(|error| Error::io("write", path, error))
}

/// Keeps the start of what is written to it.
#[derive(Default)]
struct Start {
    bytes: Vec<u8>,
    cut: bool,
}

impl Write for Start {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = bytes.len().min(PREVIEW_BYTES - self.bytes.len());
        self.bytes.extend(&bytes[..room]);
        self.cut |= room < bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
