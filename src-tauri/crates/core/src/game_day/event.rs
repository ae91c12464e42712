//! What is recorded about a game day. `item` indexes its agenda.

use serde::{Deserialize, Serialize};

use super::GameDayPlan;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum GameDayEvent {
    /// The first plan, or one that replaces it.
    DayPlanned {
        plan: Box<GameDayPlan>,
        /// For a recurrence: the first day of its series.
        series: Option<String>,
        /// Which days of its series a change is for. With none, later days take all but the time.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reach: Option<SeriesReach>,
    },
    DayCancelled {
        reason: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reach: Option<SeriesReach>,
    },
    DayBegan,
    RoomBriefed,
    ObserverCheckedIn {
        name: String,
        via: Presence,
    },
    ObserverLeft {
        name: String,
    },
    RoomCalled {
        item: u32,
        call: RoomCall,
    },
    /// Go: injection was unlocked.
    ItemRan {
        item: u32,
        run: String,
        /// The digest of the faults and hypothesis that were sealed.
        digest: String,
    },
    /// No-go.
    ItemSkipped {
        item: u32,
        reason: String,
    },
    AllClearGiven {
        item: u32,
    },
    PromptAnswered {
        item: u32,
        prompt: DebriefPrompt,
        text: String,
    },
    ItemClosed {
        item: u32,
    },
    DayEnded,
}

/// Which days of a series are moved, changed or called off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum SeriesReach {
    ThisDay,
    ThisAndLaterDays,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    /// The facilitator saw them there.
    Room,
    /// From their own browser.
    Link,
}

/// One person's call, made before the fault: will the hypothesis hold?
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RoomCall {
    pub by: String,
    pub holds: bool,
    /// How sure they are, from 50 (a coin toss) to 100.
    pub percent: u8,
    /// The digest of the faults and hypothesis that they were asked about.
    pub digest: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum DebriefPrompt {
    Surprised,
    Noticed,
    Customer,
    Fix,
}

impl DebriefPrompt {
    pub const ALL: [Self; 4] = [Self::Surprised, Self::Noticed, Self::Customer, Self::Fix];

    pub fn question(self) -> &'static str {
        match self {
            Self::Surprised => "What did we not expect?",
            Self::Noticed => "How long until the agent noticed, and the people?",
            Self::Customer => "What would a customer have seen?",
            Self::Fix => "What do we fix?",
        }
    }
}
