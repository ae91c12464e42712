//! The operations of A2A, which are the tools of a dependency that speaks it.

use std::fmt;

use crate::suggest::did_you_mean;

/// Each has its name in 1.0, whichever version and binding carries it, streamed or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum A2aOperation {
    SendMessage,
    CancelTask,
    ListTasks,
    /// A poll or a subscription.
    GetTask,
    GetAgentCard,
}

impl A2aOperation {
    pub const ALL: [Self; 5] = [
        Self::SendMessage,
        Self::CancelTask,
        Self::ListTasks,
        Self::GetTask,
        Self::GetAgentCard,
    ];

    /// The error says which names there are.
    pub fn named(name: &str) -> Result<Self, String> {
        let names = Self::ALL.map(|operation| operation.to_string());
        match names.iter().position(|known| known == name) {
            Some(position) => Ok(Self::ALL[position]),
            None => Err(format!(
                "`{name}` is not an operation of A2A; {}",
                did_you_mean(name, &names)
            )),
        }
    }

    /// The others are faulted only when named, and are not counted.
    pub fn is_call(self) -> bool {
        !matches!(self, Self::GetTask | Self::GetAgentCard)
    }
}

impl fmt::Display for A2aOperation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
