//! The one table of commands. Every front end reaches the engine through it, so none can drift.

#[cfg(feature = "typescript")]
mod typescript;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use futures_util::future::BoxFuture;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

#[cfg(feature = "typescript")]
use ts_rs::TS as Described;
#[cfg(feature = "typescript")]
pub use typescript::typescript;

use crate::{Engine, Error, Result};

type Table = BTreeMap<&'static str, Command>;

/// This and all that fills the table are inline, and so are compiled only into a program that
/// reaches commands by name. The command line does not, and is spared a third of this crate.
#[inline]
fn table() -> &'static Table {
    static TABLE: OnceLock<Table> = OnceLock::new();
    TABLE.get_or_init(gather)
}

#[inline]
fn gather() -> Table {
    let tables = [
        // One line for each module that has commands.
        crate::checklist::commands(),
        crate::comparison::commands(),
        crate::compat::commands(),
        crate::connect::describe::commands(),
        crate::connect::discover::commands(),
        crate::connect::editor::commands(),
        crate::connect::secrets::commands(),
        crate::connect::prediction::commands(),
        crate::connect::propose::commands(),
        crate::drills::commands(),
        crate::evidence::observers::commands(),
        crate::findings::commands(),
        crate::game_day::commands(),
        crate::observers::commands(),
        crate::hold::commands(),
        crate::incidents::commands(),
        crate::notify::commands(),
        crate::production::commands(),
        crate::program::commands(),
        crate::settings::commands(),
        crate::practice::commands(),
        crate::share::commands(),
        crate::run::control::commands(),
        crate::run::view::commands(),
        crate::stand_ins::commands(),
        crate::sweep::commands(),
        crate::timeline::commands(),
        crate::welcome::commands(),
    ];
    let mut commands = BTreeMap::new();
    for command in tables.into_iter().flatten() {
        let name = command.name;
        assert!(
            commands.insert(name, command).is_none(),
            "two commands are named {name}"
        );
    }
    commands
}

/// Lists a module's commands, each an `async fn(&Engine, Input) -> Result<Output>`.
macro_rules! commands {
    ($($name:ident),+ $(,)?) => {
        #[inline]
        pub(crate) fn commands() -> Vec<$crate::api::Command> {
            vec![$($crate::api::Command::new(
                stringify!($name),
                |engine: $crate::Engine, input| async move { $name(&engine, input).await },
            )),+]
        }
    };
}

/// Stands in for `ts_rs::TS` in builds that write no TypeScript.
#[cfg(not(feature = "typescript"))]
pub(crate) trait Described {}
#[cfg(not(feature = "typescript"))]
impl<T> Described for T {}

type Handler = dyn Fn(Engine, Value) -> BoxFuture<'static, Result<Value>> + Send + Sync;

pub(crate) struct Command {
    name: &'static str,
    handler: Box<Handler>,
    #[cfg(feature = "typescript")]
    signature: fn(&mut typescript::Declarations) -> String,
}

impl Command {
    pub(crate) fn new<I, O, F>(name: &'static str, run: fn(Engine, I) -> F) -> Self
    where
        I: DeserializeOwned + Described + Send + 'static,
        O: Serialize + Described + 'static,
        F: Future<Output = Result<O>> + Send + 'static,
    {
        let handler = move |engine, input: Value| -> BoxFuture<'static, Result<Value>> {
            Box::pin(async move {
                let input = I::deserialize(&input).map_err(unreadable)?;
                serde_json::to_value(run(engine, input).await?).map_err(unreadable)
            })
        };
        Self {
            name,
            handler: Box::new(handler),
            #[cfg(feature = "typescript")]
            signature: typescript::signature::<I, O>,
        }
    }
}

fn unreadable(error: serde_json::Error) -> Error {
    Error::bad_input(error.to_string())
}

impl Engine {
    /// Runs the command `name`. One that takes nothing takes `null`.
    pub async fn call(&self, name: &str, input: Value) -> Result<Value> {
        let command = table()
            .get(name)
            .ok_or_else(|| Error::not_found(format!("There is no command `{name}`.")))?;
        (command.handler)(self.clone(), input).await
    }
}
