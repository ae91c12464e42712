//! The first step: the agent's command and dependencies, typed, guessed or imported.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use drillbook_core::connect::{Connection, DependencyDraft, McpConfig, links_in_source};
use drillbook_core::drill::{Argv, Drill, MODEL_PROVIDERS, ModelProvider};
use serde::{Deserialize, Serialize};

use super::propose::propose_drills;
use super::secrets::needed_by;
use super::{draft_text, is_untouched_draft, write_new};
use crate::files::read_text;
use crate::run::control::start_baseline;
use crate::run::view::RunInput;
use crate::{Engine, Error, Result};

commands!(
    list_model_providers,
    guess_links,
    import_mcp_config,
    hosts_to_confirm,
    variables_in_doubt,
    connect_agent,
    try_connection
);

const USUAL_CONFIGS: [&str; 6] = [
    ".mcp.json",
    "mcp.json",
    ".vscode/mcp.json",
    ".cursor/mcp.json",
    ".codex/config.toml",
    "mcp_config.json",
];
const HIDDEN_DRAFT: &str = ".drillbook-draft";
const MOST_SOURCE_FILES: usize = 20;

pub async fn list_model_providers(_: &Engine, (): ()) -> Result<Vec<ModelProvider>> {
    Ok(MODEL_PROVIDERS.into())
}

pub(super) fn existing(folder: &Path) -> Result<PathBuf> {
    if folder.as_os_str().is_empty() {
        return Err(Error::bad_input(
            "Choose the folder that the agent runs in.",
        ));
    }
    let found = folder.canonicalize().ok().filter(|folder| folder.is_dir());
    found.ok_or_else(|| Error::bad_input(format!("{} is not a folder.", folder.display())))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GuessLinks {
    pub folder: PathBuf,
    pub command: String,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GuessedLinks {
    pub links: Vec<DependencyDraft>,
    /// MCP configuration files in the usual places.
    pub configs: Vec<String>,
}

/// Reads the agent's script and the modules beside it that it imports. Nothing is run.
pub async fn guess_links(engine: &Engine, input: GuessLinks) -> Result<GuessedLinks> {
    let folder = existing(&input.folder)?;
    let words = input
        .command
        .parse::<Argv>()
        .map(|argv| argv.0)
        .unwrap_or_default();
    let mut files: Vec<_> = words.iter().map(|word| folder.join(word)).collect();
    files.retain(|file| file.extension().is_some() && file.is_file());
    let mut source = String::new();
    let mut next = 0;
    while let Some(file) = files
        .get(next)
        .filter(|_| next < MOST_SOURCE_FILES)
        .cloned()
    {
        let text = read_text(&file).unwrap_or_default();
        let imports = text
            .lines()
            .filter(|line| line.contains("import ") || line.contains("require("));
        let names = imports.flat_map(|line| {
            line.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter))
        });
        for name in names
            .filter(|name| !name.is_empty())
            .collect::<BTreeSet<_>>()
        {
            let module = file
                .with_file_name(name)
                .with_extension(file.extension().unwrap_or_default());
            if module.is_file() && !files.contains(&module) {
                files.push(module);
            }
        }
        source += &text;
        next += 1;
    }
    let mut secrets = engine.secrets().get(&folder);
    let mut links = links_in_source(&source, |name| std::env::var(name).ok());
    links
        .iter_mut()
        .for_each(|link| link.address = secrets.url(&link.name, &link.address));
    engine.secrets().set(&folder, secrets);
    let configs = USUAL_CONFIGS
        .into_iter()
        .filter(|config| folder.join(config).is_file());
    Ok(GuessedLinks {
        links,
        configs: configs.map(Into::into).collect(),
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ImportMcpConfig {
    pub folder: PathBuf,
    /// Absolute, or from `folder`.
    pub path: PathBuf,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ImportedConfig {
    /// From the folder, if it is inside it.
    pub path: PathBuf,
    pub links: Vec<DependencyDraft>,
    pub notes: Vec<String>,
}

/// Reads the file, and neither changes it nor starts anything that it names.
pub async fn import_mcp_config(engine: &Engine, input: ImportMcpConfig) -> Result<ImportedConfig> {
    let folder = existing(&input.folder)?;
    let path = folder.join(&input.path);
    let config = read_text(&path).and_then(|text| McpConfig::parse(&text));
    let config =
        config.map_err(|why| Error::bad_input(format!("{} {why}.", input.path.display())))?;
    let path = path.canonicalize().unwrap_or(path);
    // `.vscode/mcp.json` and its like belong to the folder above.
    let clients = [".vscode", ".cursor", ".codex", ".zed"];
    let mut workspace = path.parent().unwrap_or(&folder);
    if clients.iter().any(|name| workspace.ends_with(name)) {
        workspace = workspace.parent().unwrap_or(workspace);
    }
    let inside = |path: &Path| path.strip_prefix(&folder).unwrap_or(path).to_owned();
    let workspace = Path::new(".").join(inside(workspace));
    let mut secrets = engine.secrets().get(&folder);
    let imported = config.import(
        workspace.to_string_lossy().trim_end_matches('/'),
        &mut secrets,
    );
    engine.secrets().set(&folder, secrets);
    Ok(ImportedConfig {
        path: inside(&path),
        links: imported.links,
        notes: imported.notes,
    })
}

pub async fn hosts_to_confirm(_: &Engine, connection: Connection) -> Result<Vec<String>> {
    Ok(connection.hosts_to_confirm().into_iter().collect())
}

/// The variables whose values are secret unless they are marked plain.
pub async fn variables_in_doubt(
    _: &Engine,
    connection: Connection,
) -> Result<BTreeMap<String, String>> {
    connection.variables_in_doubt().map_err(Error::bad_input)
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ConnectAgent {
    pub folder: PathBuf,
    pub connection: Connection,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ConnectedAgent {
    /// A drill with no fault yet.
    pub path: PathBuf,
    /// Variables that the drill reads and that the environment does not give it.
    pub to_export: Vec<String>,
}

impl ConnectAgent {
    /// The folder, and a drill with no fault yet. Its secrets are held for that folder.
    fn drill(&self, engine: &Engine) -> Result<(PathBuf, Drill)> {
        let folder = existing(&self.folder)?;
        let mut secrets = engine.secrets().get(&folder);
        let drill = self.connection.drill(&mut secrets);
        engine.secrets().set(&folder, secrets);
        Ok((folder, drill.map_err(Error::bad_input)?))
    }
}

/// Starts a baseline, and returns its run's id. The form holds what was typed, so the draft is a
/// hidden file, which goes if the baseline does not work.
pub async fn try_connection(engine: &Engine, input: ConnectAgent) -> Result<String> {
    let (folder, drill) = input.drill(engine)?;
    let draft = folder.join(HIDDEN_DRAFT);
    crate::files::replace(&draft, draft_text(&drill)?)?;
    let started = start_baseline(engine, &draft).await;
    let started = started.inspect_err(|_| _ = std::fs::remove_file(&draft))?;
    let (engine, run) = (
        engine.clone(),
        RunInput {
            run: started.run.clone(),
        },
    );
    let id = run.run.clone();
    tokio::spawn(async move {
        let _ = started.finished().await;
        let proposed = propose_drills(&engine, run).await;
        if proposed.is_ok_and(|proposed| proposed.problem.is_some()) {
            let _ = std::fs::remove_file(&draft);
        }
    });
    Ok(id)
}

/// Writes how to reach the agent into its folder. Nothing is started.
pub async fn connect_agent(engine: &Engine, input: ConnectAgent) -> Result<ConnectedAgent> {
    let (folder, drill) = input.drill(engine)?;
    let earlier = folder.join(format!("{}.yaml", drill.id));
    let path = if is_untouched_draft(engine, &earlier) {
        crate::files::replace(&earlier, draft_text(&drill)?)?;
        earlier
    } else {
        write_new(&folder, &drill, draft_text)?
    };
    Ok(ConnectedAgent {
        path,
        to_export: to_export(engine, &folder, &drill),
    })
}

pub(super) fn to_export(engine: &Engine, folder: &Path, drill: &Drill) -> Vec<String> {
    let is_unexported = |name: &String| {
        let exported = std::env::var(name).ok();
        exported.is_none() || exported != engine.secrets().variable(folder, name)
    };
    needed_by(drill).into_iter().filter(is_unexported).collect()
}
