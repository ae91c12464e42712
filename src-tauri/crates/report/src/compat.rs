//! Public names of earlier releases. Each module here is re-exported from the one of its name.

pub mod document {
    pub use crate::document::{HistoryStep as Step, SitePlace as Link};
}
