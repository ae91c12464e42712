mod histories;
mod keeping;
mod killing;
#[path = "../../../../../tests/support/postgres.rs"]
mod postgres;
mod recording;
mod sharing;
#[path = "../../../../../tests/support/skipped.rs"]
mod skipped;
mod support;
mod syncing;
