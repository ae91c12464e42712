mod keeping;
mod killing;
#[path = "../../../../../tests/support/postgres.rs"]
mod postgres;
mod recording;
mod sharing;
mod support;
mod syncing;
