//! The recording fault proxy.
