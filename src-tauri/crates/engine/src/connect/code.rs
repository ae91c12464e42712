//! Finds an agent's own code from its command. Nothing is run.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use drillbook_core::drill::Argv;
use regex::Regex;

use crate::files::read_text;

const MOST_FILES: usize = 60;
const SCRIPT_ENDINGS: [&str; 8] = ["ts", "mts", "tsx", "js", "mjs", "cjs", "jsx", "rb"];
const NODE_RUNNERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];

/// The text of the files that the command starts, and of the team's own modules that they import.
pub(super) fn read_code(folder: &Path, command: &str) -> String {
    let mut files = started_by(folder, command);
    files.extend(
        (package_scripts(folder, command).iter()).flat_map(|line| started_by(folder, line)),
    );
    let (mut code, mut read, mut next) = (String::new(), Vec::new(), 0);
    while let Some(file) = files.get(next).filter(|_| read.len() < MOST_FILES) {
        next += 1;
        let file = file.canonicalize().unwrap_or_else(|_| file.clone());
        if read.contains(&file) {
            continue;
        }
        let text = read_text(&file).unwrap_or_default();
        files.extend(match file.extension().and_then(|ending| ending.to_str()) {
            Some("py") => python_imports(folder, &file, &text),
            Some("sh") => Vec::from_iter(text.lines().flat_map(|line| started_by(folder, line))),
            _ => relative_imports(&file, &text),
        });
        code = code + &text + "\n";
        read.push(file);
    }
    code
}

fn words_of(line: &str) -> Vec<String> {
    let spaced = || line.split_whitespace().map(Into::into).collect();
    line.parse::<Argv>()
        .map_or_else(|_| spaced(), |argv| argv.0)
}

/// The files that a command line names: by path, as `-m shop.agent`, or as `shop.agent:app`.
fn started_by(folder: &Path, line: &str) -> Vec<PathBuf> {
    let (mut files, mut previous) = (Vec::new(), "");
    let words = words_of(line);
    for word in &words {
        let module = match word.strip_prefix("-m") {
            _ if previous == "-m" => Some(word.as_str()),
            Some(joined) => Some(joined),
            None => word.split_once(':').map(|(module, _)| module),
        };
        if let Some(module) = module.filter(|module| is_module_name(module)) {
            for root in python_roots(folder) {
                files.extend(python_module(&root, &format!("{module}.__main__")));
            }
        }
        let path = folder.join(word);
        files.extend((path.extension().is_some() && path.is_file()).then_some(path));
        previous = word;
    }
    files
}

fn is_module_name(text: &str) -> bool {
    let is_name = |step: &str| {
        !step.is_empty() && (step.chars()).all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    text.split('.').all(is_name)
}

/// What `npm start` or `uv run shop` stands for, by the project's own file.
fn package_scripts(folder: &Path, command: &str) -> Vec<String> {
    let words = words_of(command);
    let read = |name| read_text(&folder.join(name)).unwrap_or_default();
    let package: serde_json::Value =
        serde_json::from_str(&read("package.json")).unwrap_or_default();
    let is_node = (words.first()).is_some_and(|program| NODE_RUNNERS.contains(&program.as_str()));
    let project = read("pyproject.toml");
    let entry_point = |name: &str| {
        let mut settings = project.lines().filter_map(|line| line.split_once('='));
        let (_, value) = settings.find(|(key, value)| key.trim() == name && value.contains(':'))?;
        Some(value.trim())
    };
    let scripts = words.iter().filter_map(|word| match word.as_str() {
        "." => package["main"].as_str(),
        name if is_node => package["scripts"][name].as_str(),
        path => entry_point(path.rsplit('/').next()?),
    });
    scripts.map(Into::into).collect()
}

fn python_roots(folder: &Path) -> [PathBuf; 2] {
    [folder.into(), folder.join("src")]
}

/// The files that importing this dotted name runs, as far as it names modules.
fn python_module(root: &Path, name: &str) -> Vec<PathBuf> {
    let (mut path, mut files) = (root.to_owned(), Vec::new());
    for step in name.split('.').filter(|step| !step.is_empty()) {
        path.push(step);
        files.extend([path.with_extension("py"), path.join("__init__.py")]);
    }
    files.retain(|file| file.is_file());
    files
}

fn python_imports(folder: &Path, file: &Path, text: &str) -> Vec<PathBuf> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        let from = r"from +(?<dots>\.*)(?<package>[\w.]*) +";
        Regex::new(&format!(
            r"(?m)^[ \t]*(?:{from})?import +(?<names>\([^)]*\)|[^#\n]+)"
        ))
        .expect("a fixed pattern")
    });
    let mut files = Vec::new();
    for found in IMPORT.captures_iter(text) {
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        let levels = part("dots").len();
        let mut roots = Vec::from_iter(file.ancestors().nth(levels.max(1)).map(PathBuf::from));
        roots.extend(python_roots(folder).into_iter().filter(|_| levels == 0));
        let names = (part("names").split([',', '(', ')']))
            .filter_map(|name| name.split_whitespace().next());
        for name in names {
            let name = format!("{}.{name}", part("package"));
            files.extend(roots.iter().flat_map(|root| python_module(root, &name)));
        }
    }
    files
}

fn relative_imports(file: &Path, text: &str) -> Vec<PathBuf> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:from|import|require|require_relative)[\s(]*["'](\.[^"'\n]*)["']"#)
            .expect("a fixed pattern")
    });
    let imported = IMPORT.captures_iter(text).filter_map(|found| {
        let path = file.with_file_name(&found[1]);
        // TypeScript names a module by the file that it is compiled to.
        let guesses = SCRIPT_ENDINGS.iter().flat_map(|ending| {
            [
                path.with_added_extension(ending),
                path.with_extension(ending),
                path.join("index").with_extension(ending),
            ]
        });
        let mut all = std::iter::once(path.clone()).chain(guesses);
        all.find(|guess| guess.is_file())
    });
    imported.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_code_is_found_however_the_agent_is_started() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("src/shop/agent.py", "from . import (\n  tools as t,\n)"),
            ("src/shop/__main__.py", "import os, shop.agent"),
            ("src/shop/tools/__init__.py", "from ..pay import refund"),
            ("src/shop/pay.py", "from shop import agent  # PAY_URL"),
            ("src/shop/unused.py", "UNUSED_URL"),
            (
                "pyproject.toml",
                "[project.scripts]\nrefunds = \"shop.agent:main\"",
            ),
            ("start.sh", "exec python -m shop.agent"),
            (
                "package.json",
                r#"{"main": "web/main.ts", "scripts": {"start": "tsx web/main.ts"}}"#,
            ),
            ("web/main.ts", "import { tools } from './tools';"),
            ("web/tools/index.ts", "export * from \"../pay.client.js\";"),
            ("web/pay.client.ts", "PAY_URL"),
        ] {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        for command in [
            "python -m shop.agent",
            "uv run python -mshop",
            "uvicorn shop.agent:app",
            "uv run refunds",
            "sh start.sh",
            "npm start",
            "node .",
        ] {
            let code = read_code(folder.path(), command);
            let counts = ["PAY_URL", "UNUSED_URL"].map(|name| code.matches(name).count());
            assert_eq!(counts, [1, 0], "{command}");
        }
    }
}
