//! The decisions that differ by system, as pure functions, so that each is tested on any system.

use std::path::{Path, PathBuf};

/// What Windows takes when `PATHEXT` is not set.
const USUAL_EXTENSIONS: &str = ".COM;.EXE;.BAT;.CMD";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

impl System {
    pub const HERE: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };

    /// What is left when a keeper was not seen to end its tree. Linux hands the orphans to the
    /// guard or finds them by their mark, and Windows ends them with the job object.
    pub fn left_by_a_lost_keeper(self) -> Option<String> {
        let left = "a process of the agent or a tool server may still be running, since macOS cannot find it once Drillbook is killed; look for it, and end it";
        (self == Self::MacOs).then(|| left.into())
    }

    /// The files that `program` may stand for, in order, where the system does not look for them
    /// itself. Windows tries only `.exe`, while `npx` is `npx.cmd`, beside an `npx` that it cannot run.
    pub fn files_named(
        self,
        program: &str,
        cwd: &Path,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Vec<PathBuf> {
        if self != Self::Windows {
            return Vec::new();
        }
        let extensions = variable("PATHEXT").unwrap_or(USUAL_EXTENSIONS.into());
        let extensions = extensions.to_lowercase();
        // The others need an interpreter, which only a shell would pick.
        let can_start = |extension: &&str| [".com", ".exe", ".bat", ".cmd"].contains(extension);
        let extensions = extensions.split(';').filter(can_start);
        let path = variable("PATH").unwrap_or_default();
        let folders: Vec<_> = match program.contains(['/', '\\']) {
            true => vec![cwd.to_owned()],
            false => (path.split(';').filter(|folder| !folder.is_empty()))
                .map(|folder| folder.trim_matches('"').into())
                .collect(),
        };
        let mut files = Vec::new();
        for folder in folders {
            let with = |extension| folder.join(format!("{program}{extension}"));
            files.extend(extensions.clone().map(with));
        }
        files
    }
}

#[cfg(test)]
mod tests {
    use super::System::{Linux, MacOs, Windows};
    use super::*;

    #[test]
    fn only_on_macos_does_a_lost_keeper_leave_the_stop_unconfirmed() {
        let is_left = |system: System| system.left_by_a_lost_keeper().is_some();
        assert_eq!([Linux, MacOs, Windows].map(is_left), [false, true, false]);
    }

    #[test]
    fn windows_tries_each_extension_in_each_folder_and_never_the_bare_name() {
        let variable = |name: &str| match name {
            "PATH" => Some(r#"first;;"second one""#.into()),
            _ => Some(".EXE;.JS;.CMD".into()),
        };
        let files =
            |system: System, program| system.files_named(program, "work".as_ref(), variable);
        let npx = [
            "first/npx.exe",
            "first/npx.cmd",
            "second one/npx.exe",
            "second one/npx.cmd",
        ];
        assert_eq!(files(Windows, "npx"), npx.map(PathBuf::from));
        let local = ["work/bin/tool.exe", "work/bin/tool.cmd"];
        assert_eq!(files(Windows, "bin/tool"), local.map(PathBuf::from));
        assert!(files(Linux, "npx").is_empty() && files(MacOs, "npx").is_empty());
    }
}
