//! Public names of earlier releases. Each module here is re-exported from the one of its name.

pub mod connect {
    pub use crate::connect::DependencyDraft as Link;
}

pub mod facts {
    pub use crate::facts::{
        FailedTrials as Failure, JudgedRun as Run, SealedDrill as Plan, SealedDrills as Plans,
    };
}
