use serde::de::DeserializeOwned;

/// Parses an argument as one of the words that the JSON output uses for `T`.
pub fn word<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_value(text.trim().to_lowercase().into())
        .map_err(|error| error.to_string().replace("unknown variant", "there is no"))
}
