//! End-to-end tests of the real `drillbook` executable.

#[path = "../support/mod.rs"]
mod support;

mod checklist;
mod ci;
mod conversations;
mod editing;
mod evidence;
mod extends;
mod findings;
mod first_release;
mod fixture;
mod game_day;
mod hindrances;
mod init;
mod init_questions;
mod inner_tools;
mod jobs;
mod late_faults;
mod library;
mod lost_attempts;
mod notify;
mod post;
mod production;
mod program;
mod project;
mod proposals;
mod record;
mod released_paths;
mod runs;
mod safety;
mod secrets;
mod stand_ins;
mod sweep;
mod terminal;
mod trial_end;
mod verdicts;

#[cfg(not(target_os = "linux"))]
#[test]
#[ignore = "`safety`, `trial_end` and the guard's own tests need Linux"]
fn tests_of_process_trees() {}
