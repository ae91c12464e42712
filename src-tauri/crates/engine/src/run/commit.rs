//! The commit that a run drills.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

const PATIENCE: Duration = Duration::from_secs(10);

/// The commit checked out around `folder`, and whether a tracked file differs from it. `None`
/// outside a checkout, or if Git cannot say.
pub(super) async fn checked_out(folder: &Path) -> Option<(String, bool)> {
    let folder = folder.canonicalize().ok()?;
    // A Mac with no Git offers to install it each time that it is called.
    folder.ancestors().find(|up| up.join(".git").exists())?;
    let mut git = Command::new("git");
    drillbook_guard::hide_console(git.as_std_mut());
    git.args(["--no-optional-locks", "status", "--porcelain=v2"])
        .args(["--branch", "--no-ahead-behind", "--untracked-files=no"])
        .current_dir(&folder)
        // A hook sets these for the repository that it runs in.
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .stdin(Stdio::null())
        .kill_on_drop(true);
    let output = tokio::time::timeout(PATIENCE, git.output()).await;
    let output = output.ok()?.ok().filter(|ran| ran.status.success())?;
    let status = String::from_utf8_lossy(&output.stdout);
    let commit = (status.lines()).find_map(|line| line.strip_prefix("# branch.oid "))?;
    let has_changes = status.lines().any(|line| !line.starts_with('#'));
    (commit != "(initial)").then(|| (commit.into(), has_changes))
}
