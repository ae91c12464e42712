//! Connect your agent: from what a team already has to its first drill.

mod config_origin;
#[cfg(test)]
mod config_tests;
mod config_text;
mod config_values;
mod connection;
mod discovery;
mod effects;
pub(crate) mod expect;
mod map;
mod mcp_config;
mod model_clients;
mod needed_values;
mod proposals;
mod remote;
mod secrets;
mod source;
#[cfg(test)]
mod tests;
mod variables;

pub use crate::compat::connect::*;
pub use connection::*;
pub use effects::ConfirmedEffects;
pub use map::*;
pub use mcp_config::*;
pub use needed_values::NeededValue;
pub use proposals::*;
pub use secrets::Secrets;
pub use source::links_in_source;
pub use variables::{read_variables, variable_line};

/// A name that a drill accepts for a dependency or as its id.
pub fn safe_name(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let name = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    let name = name.trim_start_matches(['_', '-']);
    match &name[..name.floor_char_boundary(60)] {
        "" => "server".into(),
        name if name.eq_ignore_ascii_case("env") => "env-server".into(),
        name => name.into(),
    }
}

/// `payments-api` as `PAYMENTS_API`.
fn variable_name(text: &str) -> String {
    let words = text
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_uppercase()
}
