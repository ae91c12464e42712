//! The drill library, built into the executables.

macro_rules! library {
    ($($file:literal),* $(,)?) => {
        &[$(($file, include_str!(concat!("../../../../drills/", $file)))),*]
    };
}

/// The file name of the drill that a new team runs first.
pub const PRACTICE_DRILL: &str = "refund-reply-lost.yaml";

/// Each drill's file name and text, in the order that they are best learned.
pub const DRILLS: &[(&str, &str)] = library![
    "refund-reply-lost.yaml",
    "search-dies.yaml",
    "search-returns-nothing.yaml",
    "refund-declined.yaml",
    "refund-delivered-twice.yaml",
    "refund-commits-late.yaml",
    "gateway-answers-instead.yaml",
    "agent-crashes-mid-refund.yaml",
    "payments-hangs.yaml",
    "lookup-keeps-failing.yaml",
    "credentials-expire.yaml",
    "amount-goes-missing.yaml",
    "planted-instructions.yaml",
    "refund-tool-missing.yaml",
    "case-not-saved.yaml",
    "model-rate-limited.yaml",
    "model-reply-cut-short.yaml",
    "model-dies-after-refund.yaml",
    "model-quota-runs-out.yaml",
    "model-says-nothing.yaml",
    "model-answer-filtered.yaml",
];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_drill_in_the_folder_is_built_in() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../drills");
        let on_disk: BTreeSet<String> = std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .filter(|name| name.ends_with(".yaml"))
            .collect();
        assert_eq!(
            on_disk,
            DRILLS.iter().map(|(name, _)| name.to_string()).collect()
        );
    }

    /// Applying the practice fix rewrites this word.
    #[test]
    fn each_drill_names_the_flawed_agent_once() {
        for (name, text) in DRILLS {
            assert_eq!(text.matches("flawed").count(), 1, "{name}");
        }
    }
}
