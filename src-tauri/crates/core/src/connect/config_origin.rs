//! Where an MCP configuration file lies, which gives its paths and its projects their meaning.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// A file in one of these belongs to the folder above it.
const CLIENT_FOLDERS: [&str; 9] = [
    ".amazonq",
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".kiro/settings",
    ".roo",
    ".vscode",
    ".zed",
];
const PROJECT_SERVERS: &str = "mcpServers";

/// Both folders are absolute, or empty if they are not known.
#[derive(Default)]
pub(super) struct Origin {
    pub files_folder: PathBuf,
    pub agents_folder: PathBuf,
    /// The entry of `projects` that the agent's folder lies in.
    pub project: Option<String>,
}

impl Origin {
    /// Claude Code keeps the servers of every project in one file. This takes out all but those
    /// of the agent's own, and returns the folders that lost some.
    pub fn keep_own_project(&mut self, document: &mut Value) -> Vec<String> {
        let Some(Value::Object(projects)) = document.get_mut("projects") else {
            return Vec::new();
        };
        let has_servers = |project: &Value| {
            (project[PROJECT_SERVERS].as_object()).is_some_and(|servers| !servers.is_empty())
        };
        self.project = (projects.iter())
            .filter(|(folder, project)| {
                has_servers(project) && self.agents_folder.starts_with(folder)
            })
            .map(|(folder, _)| folder.clone())
            .max_by_key(String::len);
        let mut others = Vec::new();
        for (folder, project) in projects {
            if has_servers(project) && self.project.as_ref() != Some(folder) {
                project[PROJECT_SERVERS] = Value::Object(Default::default());
                others.push(folder.clone());
            }
        }
        others
    }

    /// The JSON pointer of the servers of the agent's own project.
    pub fn project_place(&self) -> Option<String> {
        let step = self.project.as_ref()?.replace('~', "~0").replace('/', "~1");
        Some(format!("/projects/{step}/{PROJECT_SERVERS}"))
    }

    /// What `${workspaceFolder}` stands for: from the agent's folder, if it is inside it.
    pub fn workspace(&self) -> String {
        let client = (CLIENT_FOLDERS.iter()).find(|name| self.files_folder.ends_with(name));
        let levels = client.map_or(0, |name| name.split('/').count());
        let above = self.files_folder.ancestors().nth(levels);
        let workspace = (self.project.as_deref().map(Path::new))
            .or(above)
            .unwrap_or(&self.files_folder);
        let inside = workspace.strip_prefix(&self.agents_folder);
        let workspace = Path::new(".").join(inside.unwrap_or(workspace));
        workspace.to_string_lossy().trim_end_matches('/').into()
    }

    /// The same workspace, as a server that runs in `cwd` must name it.
    pub fn workspace_from(&self, workspace: &str, cwd: &str) -> String {
        if Path::new(workspace).is_absolute() {
            return workspace.into();
        }
        let steps = || (Path::new(cwd).components()).filter(|step| *step != Component::CurDir);
        let below = workspace.trim_start_matches("./");
        // A relative path keeps the drill usable in another checkout.
        let is_inside = steps().all(|step| matches!(step, Component::Normal(_)));
        let base = match steps().count() {
            _ if !is_inside || cwd.contains("${") => self.agents_folder.display().to_string(),
            levels => vec![".."; levels].join("/"),
        };
        match below {
            _ if base.is_empty() => workspace.into(),
            "." => base,
            below => format!("{base}/{below}"),
        }
    }

    /// opencode reads `{file:PATH}` from beside the configuration, and a copy lies elsewhere.
    pub fn anchor_files(&self, value: &mut Value) {
        static FILE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{file:([^{}~][^{}]*)\}").expect("a fixed pattern"));
        let anchored = |found: &Captures| {
            let path = self.files_folder.join(found[1].trim_start_matches("./"));
            format!("{{file:{}}}", path.display())
        };
        match value {
            Value::String(text) => *text = FILE.replace_all(text, anchored).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.anchor_files(item)),
            Value::Object(fields) => {
                (fields.values_mut()).for_each(|field| self.anchor_files(field));
            }
            _ => {}
        }
    }
}
