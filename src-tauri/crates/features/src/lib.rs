//! No code. Cargo builds a library once for each set of features, and everything above it too. The
//! app asks for more features than the command line does, so without this crate a third of the
//! libraries, and the slowest, would be built twice.
//!
//! To see what has drifted, compare `cargo tree --format '{p} {f}'` for the two packages.
