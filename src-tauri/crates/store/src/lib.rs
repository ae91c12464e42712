//! The append-only, signed record.
