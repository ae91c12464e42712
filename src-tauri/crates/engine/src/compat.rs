//! Public paths of earlier releases, for what has since moved or been renamed.

pub mod staging {
    pub use drillbook_runner::staging::{Reach, Resolver, Unreached, check};
}
