//! The first step: the agent's command and dependencies, typed, guessed or imported.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use drillbook_core::connect::{
    Connection, DependencyDraft, McpConfig, NeededValue, Secrets, links_in_source, read_variables,
};
use drillbook_core::drill::{Drill, MODEL_PROVIDERS, ModelProvider};
use serde::{Deserialize, Serialize};

use super::code::read_code;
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
    missing_values,
    variables_in_doubt,
    connect_agent,
    try_connection
);

const USUAL_CONFIGS: [&str; 10] = [
    ".mcp.json",
    "mcp.json",
    ".vscode/mcp.json",
    ".cursor/mcp.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".zed/settings.json",
    "opencode.json",
    "opencode.jsonc",
    "mcp_config.json",
];
const HIDDEN_DRAFT: &str = ".drillbook-draft";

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

/// Reads the agent's script or module, and the team's own modules that it imports. Nothing is run.
pub async fn guess_links(engine: &Engine, input: GuessLinks) -> Result<GuessedLinks> {
    let folder = existing(&input.folder)?;
    let source = read_code(&folder, &input.command);
    let mut secrets = engine.secrets().get(&folder);
    let mut links = links_in_source(&source, |name| std::env::var(name).ok());
    for link in &mut links {
        link.address = secrets.url(&link.name, &link.address);
    }
    engine.secrets().set(&folder, secrets);
    let configs = USUAL_CONFIGS
        .into_iter()
        .filter(|config| may_name_servers(&folder.join(config)));
    Ok(GuessedLinks {
        links,
        configs: configs.map(Into::into).collect(),
    })
}

/// A client's file of settings need name none.
fn may_name_servers(path: &Path) -> bool {
    let is_only_for_servers =
        (path.file_name()).is_some_and(|name| name.to_string_lossy().contains("mcp"));
    path.is_file()
        && (is_only_for_servers
            || read_text(path).is_ok_and(|text| McpConfig::parse(&text).is_ok()))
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
    let path = path.canonicalize().unwrap_or(path);
    let config = read_text(&path).and_then(|text| McpConfig::parse_at(&text, &path, &folder));
    let config =
        config.map_err(|why| Error::bad_input(format!("{} {why}.", input.path.display())))?;
    let mut secrets = engine.secrets().get(&folder);
    let mut imported = config.import(&config.workspace(), &mut secrets);
    engine.secrets().set(&folder, secrets);
    // An agent makes its own headers, and may load what they need from here.
    let own = read_text(&folder.join(".env")).and_then(|text| read_variables(&text));
    let own = own.unwrap_or_default();
    for link in (imported.links.iter_mut()).filter(|link| link.command.is_empty()) {
        link.env.retain(|name, _| !own.contains_key(name));
    }
    Ok(ImportedConfig {
        path: path.strip_prefix(&folder).unwrap_or(&path).into(),
        links: imported.links,
        notes: imported.notes,
    })
}

/// The connection with the exported value of each variable that names a host and was not given.
pub fn with_exported_hosts(connection: &Connection) -> Connection {
    let mut known = connection.clone();
    for name in connection.host_variables() {
        if let (None, Ok(value)) = (connection.value_of(&name), std::env::var(&name)) {
            known.values.insert(name, value);
        }
    }
    known
}

pub async fn hosts_to_confirm(_: &Engine, connection: Connection) -> Result<Vec<String>> {
    let hosts = with_exported_hosts(&connection).hosts_to_confirm();
    Ok(hosts.into_iter().collect())
}

/// What to ask a person for: the variables that the dependencies read and that nothing else gives.
/// One stays in the list once it is in `values`, so that it can be corrected.
pub async fn missing_values(engine: &Engine, input: ConnectAgent) -> Result<Vec<NeededValue>> {
    let (connection, held) = (&input.connection, engine.secrets().get(&input.folder).0);
    let is_known = |needed: &NeededValue| {
        connection.value_of(&needed.name).is_some()
            || std::env::var(&needed.name).is_ok()
            || (held.contains_key(&needed.name) && !needed.names_host)
    };
    let mut needed = connection.needed_values();
    needed.retain(|needed| connection.values.contains_key(&needed.name) || !is_known(needed));
    Ok(needed)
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
        let mut connection = with_exported_hosts(&self.connection);
        connection.follow_source(&read_code(&folder, &connection.command));
        let drill = connection.drill(&mut secrets);
        self.hold_given_values(&mut secrets);
        engine.secrets().set(&folder, secrets);
        Ok((folder, drill.map_err(Error::bad_input)?))
    }

    fn hold_given_values(&self, secrets: &mut Secrets) {
        for NeededValue {
            name, is_secret, ..
        } in self.connection.needed_values()
        {
            let exported = std::env::var(&name).ok();
            let given = self.connection.value_of(&name);
            if let Some(value) = given.filter(|value| is_secret && Some(value) != exported.as_ref())
            {
                secrets.0.insert(name, value);
            }
        }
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
