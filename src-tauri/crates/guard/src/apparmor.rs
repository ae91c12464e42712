//! AppArmor's ban on user namespaces, as Ubuntu has had since 23.10, and how to lift it.

use std::path::Path;

const SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const PROFILE: &str = "/etc/apparmor.d/drillbook-local";

/// Whether only a program with a profile that says so may use them.
pub fn restricts_namespaces() -> bool {
    std::fs::read_to_string(SWITCH).is_ok_and(|value| value.trim() == "1")
}

/// A shell command that allows them to Drillbook's two executables in `folder`, and to no other.
pub fn remedy(folder: &Path) -> String {
    let escaped = |letter: char| match letter {
        '"' | '*' | '?' | '[' | ']' | '{' | '}' | '^' | '\\' => format!("\\{letter}"),
        '\'' => r"'\''".into(),
        letter => letter.into(),
    };
    let folder: String = folder.to_string_lossy().chars().map(escaped).collect();
    let profile = format!(
        "abi <abi/4.0>, profile drillbook-local \"{folder}/drillbook{{,-desktop}}\" flags=(unconfined) {{ userns, }}"
    );
    format!(
        "printf '%s\\n' '{profile}' | sudo tee {PROFILE} && sudo apparmor_parser --replace {PROFILE}"
    )
}
