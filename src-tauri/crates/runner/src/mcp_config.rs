//! Hands the agent a copy of its MCP configuration in which every server is the proxy.

use std::io::Write;
use std::path::Path;

use drillbook_core::connect::{McpConfig, StandIn};
use drillbook_core::drill::{Agent, MCP_CONFIG};
use drillbook_proxy::Proxy;

use crate::files::read_text;
use crate::{Error, Result};

/// Writes the copy into `scratch`, and fills in `${mcp_config}`.
pub(crate) fn hand_over(
    mut agent: Agent,
    proxy: &Proxy,
    folder: &Path,
    scratch: &Path,
) -> Result<Agent> {
    let Some(name) = agent.mcp_config.clone() else {
        return Ok(agent);
    };
    let original = folder.join(&name);
    let stand_in = |server: &str| {
        let route = proxy.route(server)?;
        route
            .url
            .map(StandIn::Url)
            .or(route.command.map(StandIn::Command))
    };
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let text = read_text(&original).and_then(|text| {
        McpConfig::parse_at(&text, &real(&original), &real(folder))?.rewritten(stand_in)
    });
    let text =
        text.map_err(|why| Error::setup(format!("The agent's `mcp_config`, {name}, {why}.")))?;

    // Clients tell the format by the name, and the copy keeps any secret in the original's headers.
    let copy = scratch.join(original.file_name().unwrap_or("mcp.json".as_ref()));
    let write = || {
        let mut private = tempfile::NamedTempFile::new_in(scratch)?;
        private.write_all(text.as_bytes())?;
        private.persist(&copy).map_err(|error| error.error)
    };
    write().map_err(|error| Error::io("write", &copy, error))?;
    let words = agent
        .command
        .iter_mut()
        .chain(&mut agent.resume)
        .flat_map(|command| &mut command.0)
        .chain(agent.env.values_mut());
    words.for_each(|word| *word = word.replace(MCP_CONFIG, &copy.to_string_lossy()));
    Ok(agent)
}
