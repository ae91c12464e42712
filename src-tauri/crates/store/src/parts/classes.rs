//! Which texts in an event are public. What is not listed here is private.

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use drillbook_core::drill::Span;

use super::Part::{self, Bodies, Hosts, Names, Notes, Other};

#[derive(Clone, Copy)]
pub enum Class {
    Public,
    /// Public, unless it mentions a host or a person.
    Prose,
    /// An id that someone chose. Public, unless it mentions a person.
    Label,
    /// A drill's owner. Public only if it is plainly no person.
    Owner,
    /// Public, and so never taken for a person.
    Dependency,
    /// The judge's words. They are public only if they are stock phrases, since others may quote.
    Ruling,
    Private(Part),
}

use Class::{Dependency, Label, Owner, Private, Prose, Public, Ruling};

pub fn classify(topic: &str, kind: &str, path: &[&str], text: &str) -> Class {
    let listed = match (topic, path) {
        _ if text.is_empty() => Some(Public),
        (_, ["topic" | "kind"]) => Some(Public),
        ("finding", ["run" | "tool" | "key" | "setup" | "changes"]) => Some(Public),
        ("finding", ["title"]) => Some(Prose),
        ("finding" | "program", ["ticket" | "link"]) => Some(Private(Hosts)),
        ("program", ["target" | "digest"]) => Some(Public),
        ("program", ["agent"]) => Some(Prose),
        ("program", ["title"]) => Some(Private(Notes)),
        ("run", _) => in_run(kind, path),
        ("game_day", _) => in_game_day(path),
        _ => None,
    };
    listed.unwrap_or_else(|| by_field(path, text))
}

fn in_run(kind: &str, path: &[&str]) -> Option<Class> {
    Some(match (kind, path) {
        ("call" | "contacted" | "tools_listed", ["dependency" | "tool"]) => Public,
        ("call", ["made_by", "dependency"]) => Public,
        ("call", _) | ("output", _) | ("pass_ended", ["answer"]) => Private(Bodies),
        ("turn_started", ["said"]) | ("turn_ended", ["answer"]) => Private(Bodies),
        ("pass_named", ["id"]) => Public,
        ("pass_placed", _) => Private(Hosts),
        ("evidence", ["detail"]) => Private(Bodies),
        ("tools_listed", ["tools", "name"]) => Public,
        ("opened", ["finding" | "game_day" | "commit" | "baseline_from"]) => Public,
        ("opened", ["drill"]) => Label,
        ("opened", ["title" | "agent"]) => Prose,
        ("opened", ["owner"]) => Owner,
        ("opened", ["path"]) | ("trouble" | "stopped", [.., "message" | "left"]) => Private(Hosts),
        ("sweep_planned", ["cells", "call"]) => Private(Bodies),
        ("sweep_planned", ["cells", "variant"]) => Prose,
        ("faults_chosen", rest) | ("judged", ["sweep", "harms", rest @ ..])
            if rest.first() == Some(&"faults") =>
        {
            return in_drill(rest);
        }
        ("judged", ["sweep", "harms", "check", rest @ ..]) => return in_expectation(rest),
        ("judged", ["sweep", "harms", "title"]) => Prose,
        ("judged", ["sweep", "covered", "target"] | ["sweep", "trusted_keys", "tool"]) => Public,
        ("on_the_wire", ["trusted_with_keys"]) => Public,
        ("harm_saved", ["drill"]) | ("judged", ["sweep", "harms", .., "drill"]) => Label,
        ("harm_saved", _) | ("judged", ["sweep", "harms", "saved", ..]) => Private(Hosts),
        ("host_refused", ["host"]) | ("judged", ["refused_hosts"]) => Private(Hosts),
        ("sealed", ["digest"]) => Public,
        ("sealed", ["drill", rest @ ..]) => return in_drill(rest),
        ("sealed", ["checklist", "staging", "subject"]) => Prose,
        ("sealed", ["checklist", "staging", "detail"]) => Private(Hosts),
        ("sealed", ["checklist", "abort_test", "held"]) => Prose,
        ("judged" | "on_the_wire", ["surprises", "tool"] | [.., "blind_spots", "target"]) => Public,
        ("judged", ["trials", "called"]) => Public,
        ("judged", ["baseline", "warning"]) => Ruling,
        ("judged" | "on_the_wire", [.., "blind_spots", "message"]) => Prose,
        ("judged" | "on_the_wire", [.., "remedies", _]) => Private(Bodies),
        ("judged" | "on_the_wire", ["surprises", "expectation", rest @ ..]) => {
            return in_expectation(rest);
        }
        ("judged" | "on_the_wire", [.., "unsourced"]) => Private(Bodies),
        ("judged" | "on_the_wire", [.., "reason" | "happened" | "sentence" | "problem"]) => Ruling,
        _ => return None,
    })
}

fn in_game_day(path: &[&str]) -> Option<Class> {
    Some(match path {
        ["series" | "via" | "run" | "prompt"] | [.., "digest"] => Public,
        ["plan", "zone" | "repeats"] | ["plan", "agenda", "finding"] => Public,
        ["plan", "agenda", "drill"] => Label,
        [.., "title"] => Prose,
        [.., "name" | "stop_holder" | "scribe"] => Private(Names),
        [.., "purpose" | "watches"] => Private(Notes),
        [.., "path"] => Private(Hosts),
        _ => return None,
    })
}

fn in_drill(path: &[&str]) -> Option<Class> {
    Some(match path {
        ["id" | "swept_from"] => Label,
        ["owner"] => Owner,
        ["dependencies", "key"] => Dependency,
        ["cadence"] | ["dependencies", "*", "tools", "key"] => Public,
        ["dependencies", "*", "writes" | "reads"] => Prose,
        ["dependencies", "*", "stand_in", ..] | ["faults", "headers", ..] => Private(Bodies),
        ["title"] | ["agent", "name"] | ["hypothesis", "statement"] => Prose,
        ["about"] => Private(Notes),
        ["agent", "input"] => Private(Bodies),
        ["agent", "timeout" | "settle"] | ["agent", "request", "answer"] => Public,
        ["agent", "answer", _] => Prose,
        ["agent", "conversation", ..] | ["agent", "request", "body", ..] => Private(Bodies),
        ["agent", "prompt"] | ["agent", "request", "keep", ..] => Prose,
        ["agent", "helpers" | "resume"] => Private(Hosts),
        ["environment" | "agent" | "dependencies" | "reset", ..] => return in_wiring(path),
        ["faults", "target" | "calls"] | ["stop_when", "forbidden"] => Public,
        ["faults", "after" | "path"] | ["faults", "when", "key"] => Public,
        ["faults", "message" | "rename", ..] => Prose,
        ["faults", "when" | "matches" | "value" | "with", ..] => Private(Bodies),
        ["faults", "run" | "undo"] | ["folders", "*"] => Private(Hosts),
        ["stop_when", "forbidden", "tool"] => Public,
        ["stop_when", "forbidden", "with", ..] => Private(Bodies),
        ["hypothesis", "expect", rest @ ..] => return in_expectation(rest),
        _ => return None,
    })
}

fn in_wiring(path: &[&str]) -> Option<Class> {
    let names_a_place = |field: &&str| {
        let places = [
            "hosts",
            "shared",
            "never",
            "url",
            "address",
            "listen",
            "ca",
            "ca_bundles",
            "client_certificate",
            "client_key",
            "intercept",
            "answer_file",
        ];
        places.contains(field)
            || ["command", "env", "reset", "tools", "cwd", "start", "stop"].contains(field)
    };
    path.iter().any(names_a_place).then_some(Private(Hosts))
}

/// A prediction is the point of publishing, so what it says is public; what it runs is not.
fn in_expectation(path: &[&str]) -> Option<Class> {
    match *path.last()? {
        "tool" | "distinct_by" | "after" | "exit" | "first" | "then" | "except" => Some(Public),
        "matches" | "not_matches" | "question" | "that" | "claim" | "same" | "ignore" => {
            Some(Prose)
        }
        "url" | "command" | "key_env" => Some(Private(Hosts)),
        "key" | "*" | "allow" => Some(Private(Bodies)),
        _ => None,
    }
}

/// Field names that mean the same in every event, and values that only the program writes.
fn by_field(path: &[&str], text: &str) -> Class {
    let is_word = || text.len() < 40 && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'_'));
    match path {
        [.., "by"] if is_span(text) => Public,
        [.., "by" | "facilitator" | "approver" | "owner"] | [.., "observers", "name"] => {
            Private(Names)
        }
        [.., "text" | "note" | "comment" | "reason"] => Private(Notes),
        [.., "kind" | "how"] if is_word() => Public,
        _ if is_time(text) || is_span(text) => Public,
        _ => Private(Other),
    }
}

fn is_time(text: &str) -> bool {
    DateTime::parse_from_rfc3339(text).is_ok()
        || text.parse::<NaiveDateTime>().is_ok()
        || (text.len() == 10 && text.parse::<NaiveDate>().is_ok())
}

fn is_span(text: &str) -> bool {
    text.len() < 16
        && text
            .parse::<Span>()
            .is_ok_and(|span| span.to_string() == text)
}
