//! Keeps ssh working in a user namespace.
//!
//! ssh refuses a configuration file that belongs to neither root nor its user, and in an ordinary
//! user's namespace root's files appear to be nobody's. So the tree sees copies that are its own.

use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::mount::{MntFlags, MsFlags, mount, umount2};
use wildmatch::WildMatch;

const MOST_FILES: usize = 64;
/// Holds the copies until each is in place. The tree gets a new one of these just afterwards.
const WORKBENCH: &str = "/proc";

pub struct RootsFile {
    path: PathBuf,
    text: Vec<u8>,
}

/// The files that ssh accepts because they are root's. Call this outside the namespace.
pub fn roots_files() -> Vec<RootsFile> {
    let home = std::env::var_os("HOME").map_or_else(PathBuf::new, PathBuf::from);
    let mut found = Vec::new();
    // ssh asks nothing about who owns the system's first file.
    for (folder, first, is_checked) in [
        (PathBuf::from("/etc/ssh"), "ssh_config", false),
        (home.join(".ssh"), "config", true),
    ] {
        let (mut files, mut next) = (vec![folder.join(first)], 0);
        while let Some(path) = files.get(next).filter(|_| next < MOST_FILES).cloned() {
            next += 1;
            let Some(about) = path.metadata().ok().filter(fs::Metadata::is_file) else {
                continue;
            };
            let Ok(text) = fs::read(&path) else { continue };
            files.extend(included(&String::from_utf8_lossy(&text), &folder, &home));
            if (is_checked || next > 1) && about.uid() == 0 && about.mode() & 0o022 == 0 {
                found.push(RootsFile { path, text });
            }
        }
    }
    found
}

fn included(text: &str, folder: &Path, home: &Path) -> Vec<PathBuf> {
    let patterns = text.lines().flat_map(|line| {
        let mut words = line
            .split([' ', '\t', '=', '"'])
            .filter(|word| !word.is_empty());
        let is_include = words
            .next()
            .is_some_and(|key| key.eq_ignore_ascii_case("include"));
        words.filter(move |_| is_include)
    });
    let mut files = Vec::new();
    for pattern in patterns {
        let path = (pattern.strip_prefix("~/")).map_or(folder.join(pattern), |own| home.join(own));
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            continue;
        };
        let name = WildMatch::new(&name.to_string_lossy());
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        let fitting = entries.filter(|entry| name.matches(&entry.file_name().to_string_lossy()));
        files.extend(fitting.map(|entry| entry.path()));
    }
    files
}

/// Call this inside the namespace. No copy reaches a disk.
pub fn replace(files: &[RootsFile]) -> io::Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let none = None::<&str>;
    mount(
        Some("tmpfs"),
        WORKBENCH,
        Some("tmpfs"),
        MsFlags::empty(),
        none,
    )?;
    let laid = files
        .iter()
        .zip(0..)
        .try_for_each(|(file, number): (_, u32)| {
            let copy = Path::new(WORKBENCH).join(number.to_string());
            fs::write(&copy, &file.text)?;
            fs::set_permissions(&copy, fs::Permissions::from_mode(0o400))?;
            mount(Some(&copy), &file.path, none, MsFlags::MS_BIND, none).map_err(io::Error::from)
        });
    umount2(WORKBENCH, MntFlags::MNT_DETACH)?;
    laid
}
