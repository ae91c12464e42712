//! An option for each model provider: `--openai URL`, `--anthropic URL` and so on.

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use drillbook_core::connect::DependencyDraft;
use drillbook_core::drill::{MODEL_PROVIDERS, Protocol};

pub struct ModelOptions(Vec<(Protocol, String)>);

impl ModelOptions {
    /// The first is named `model`, and any other after its protocol.
    pub fn links(&self) -> Vec<DependencyDraft> {
        let link =
            |(position, (protocol, address)): (usize, &(Protocol, String))| DependencyDraft {
                name: if position == 0 {
                    "model".into()
                } else {
                    protocol.to_string()
                },
                protocol: *protocol,
                address: address.clone(),
                ..DependencyDraft::default()
            };
        self.0.iter().enumerate().map(link).collect()
    }
}

impl Args for ModelOptions {
    fn augment_args(command: Command) -> Command {
        command.args(MODEL_PROVIDERS.iter().map(|provider| {
            // clap wants a name that lasts as long as the program.
            let name: &str = provider.protocol.to_string().leak();
            let help = format!(
                "The agent's {}-compatible model API, given to it in {}",
                provider.name, provider.variable
            );
            Arg::new(name).long(name).value_name("URL").help(help)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ModelOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = MODEL_PROVIDERS.iter().filter_map(|provider| {
            let address = matches.get_one::<String>(&provider.protocol.to_string())?;
            Some((provider.protocol, address.clone()))
        });
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
