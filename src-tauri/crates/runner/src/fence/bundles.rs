//! Finds the files of roots that an agent's libraries carry, and read whatever the variables say.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use drillbook_core::drill::Agent;
use walkdir::WalkDir;

const OF_SYSTEM: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];
/// What libraries call theirs.
const FILE_NAMES: [&str; 6] = [
    "ca-bundle.crt",
    "ca-certificates.crt",
    "cacert.pem",
    "cacerts.pem",
    "cacerts.txt",
    "roots.pem",
];
/// Each lists folders that hold libraries.
const LIBRARY_VARIABLES: [&str; 3] = ["PYTHONPATH", "GEM_HOME", "GEM_PATH"];
/// Deep enough for `vendor/bundle/ruby/3.3.0/gems/NAME/lib/data/FILE`.
const DEPTH_IN_PROJECT: usize = 9;
/// Deep enough for `gems/NAME/lib/data/FILE`.
const DEPTH_IN_PACKAGES: usize = 5;
/// For each folder that is searched.
const MOST_ENTRIES: usize = 200_000;
const SCRIPT_BYTES: u64 = 4096;

pub fn of_system() -> impl Iterator<Item = PathBuf> {
    OF_SYSTEM.into_iter().map(PathBuf::from)
}

/// As the agent will find it.
pub fn variable(agent: &Agent, name: &str) -> Option<String> {
    let own = agent.env.get(name).cloned();
    own.or_else(|| std::env::var(name).ok())
}

/// The system's, those that the drill names, and those in the agent's folder and in each Python
/// environment that its command may use.
pub fn within_reach(agent: &Agent, folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let mut found = Vec::from_iter(of_system());
    for named in agent.ca_bundles.iter().flatten() {
        let file = folder.join(named);
        fs::read(&file).map_err(|error| {
            io::Error::other(format!(
                "`{named}`, of `agent.ca_bundles`, cannot be read: {error}"
            ))
        })?;
        found.push(file);
    }
    let listed = |name: &str| -> Vec<PathBuf> {
        let list = variable(agent, name).unwrap_or_default();
        let paths = std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty());
        paths.map(|path| folder.join(path)).collect()
    };
    let mut prefixes = prefixes_of_command(agent, folder, &listed("PATH"));
    prefixes.extend(["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().flat_map(listed));
    prefixes.extend(listed("HOME").iter().map(|home| home.join(".local")));
    prefixes.extend([".venv", "venv"].map(|name| folder.join(name)));
    let mut libraries = BTreeSet::from_iter(prefixes.iter().flat_map(|prefix| packages_of(prefix)));
    libraries.extend(LIBRARY_VARIABLES.into_iter().flat_map(listed));
    found.extend(search(folder, DEPTH_IN_PROJECT));
    for library in libraries {
        found.extend(search(&library, DEPTH_IN_PACKAGES));
    }
    let real = found.iter().filter_map(|file| file.canonicalize().ok());
    Ok(real.filter(|file| file.to_str().is_some()).collect())
}

/// The folder above the `bin` of each program that the command names, or that its scripts do.
fn prefixes_of_command(agent: &Agent, folder: &Path, path: &[PathBuf]) -> BTreeSet<PathBuf> {
    let files_in = |text: &str| -> Vec<PathBuf> {
        let words = text.split(|letter: char| letter.is_whitespace() || "\"';!()".contains(letter));
        let locate = |word: &str| {
            let folders = std::iter::once(folder).chain(path.iter().map(PathBuf::as_path));
            let mut places = folders.map(|folder| folder.join(word));
            places.find(|file| file.is_file())
        };
        words.chain([text]).filter_map(locate).collect()
    };
    let words = agent.command.iter().flat_map(|command| command.iter());
    let mut programs: Vec<_> = words.flat_map(|word| files_in(word)).collect();
    let scripts: Vec<_> = programs.iter().filter_map(|file| script_in(file)).collect();
    programs.extend(scripts.iter().flat_map(|script| files_in(script)));
    let mut prefixes = BTreeSet::new();
    let targets = programs.iter().filter_map(|file| file.canonicalize().ok());
    for program in targets.chain(programs.iter().cloned()) {
        let mut above = program.ancestors().skip(1);
        let (Some(bin), Some(prefix)) = (above.next(), above.next()) else {
            continue;
        };
        if bin.ends_with("shims") {
            prefixes.extend(entries(&prefix.join("versions")));
        } else if bin.ends_with("bin") {
            prefixes.extend([prefix.into(), prefix.join("local")]);
        }
    }
    prefixes
}

/// The start of a file that begins with `#!`.
fn script_in(file: &Path) -> Option<String> {
    let mut start = Vec::new();
    let mut file = File::open(file).ok()?.take(SCRIPT_BYTES);
    file.read_to_end(&mut start).ok()?;
    Some(String::from_utf8_lossy(start.strip_prefix(b"#!")?).into())
}

fn packages_of(prefix: &Path) -> Vec<PathBuf> {
    let versions = entries(&prefix.join("lib"));
    let folders = versions
        .flat_map(|version| ["site-packages", "dist-packages"].map(|name| version.join(name)));
    folders
        .filter_map(|folder| folder.canonicalize().ok())
        .collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn search(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let is_among = |names: &[&str], entry: &walkdir::DirEntry| {
        names.iter().any(|name| entry.file_name() == *name)
    };
    let walk = WalkDir::new(folder).max_depth(depth).into_iter();
    walk.filter_entry(|entry| !is_among(&[".git", "__pycache__"], entry))
        .take(MOST_ENTRIES)
        .flatten()
        .filter(|entry| is_among(&FILE_NAMES, entry))
        .map(walkdir::DirEntry::into_path)
        .collect()
}
