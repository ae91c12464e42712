//! `init --stand-in`, for a dependency that has no staging.

use drillbook_core::connect::Link;
use drillbook_core::staging::Endpoint;
use drillbook_core::suggest::did_you_mean;
use drillbook_engine::stand_ins::{ReadStandIn, read_stand_in};
use drillbook_engine::{Engine, Error, Result};

/// Has Drillbook play the link that `option` names.
pub async fn give(engine: &Engine, option: &str, links: &mut [Link]) -> Result<()> {
    let (named, file) = option.split_once('=').ok_or_else(|| {
        Error::bad_input(format!(
            "`--stand-in {option}` cannot be read. Write one like `PAY_URL=pay.yaml`."
        ))
    })?;
    let is_at = |address: &str| Endpoint::parse(address).is_some_and(|at| at.host == named);
    let is_named = |link: &Link| {
        link.name == named
            || link.variable == named
            || is_at(&link.address)
            || is_at(&link.built_in)
    };
    let Some(place) = links.iter().position(is_named) else {
        let hint = did_you_mean(named, links.iter().map(|link| &link.name));
        return Err(Error::bad_input(format!(
            "`--stand-in` names `{named}`, which no other option declares; {hint}"
        )));
    };
    links[place].stand_in = read_stand_in(engine, ReadStandIn { path: file.into() }).await?;
    Ok(())
}
