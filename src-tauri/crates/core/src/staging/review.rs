//! What can be said of a drill before anything is looked up or contacted.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::host::production_word;
use super::{Boundary, Endpoint, LiveCredentials, Use};
use crate::checklist::{StagingEvidence, Standing};
use crate::drill::{Argv, Drill, Expectation, Probe};

/// A host that the run would contact.
#[derive(Clone, Debug)]
pub struct Destination {
    pub subject: String,
    /// `None` if its address cannot be read.
    pub endpoint: Option<Endpoint>,
    pub purpose: Use,
}

pub fn destinations(drill: &Drill) -> Vec<Destination> {
    let mut all = Vec::new();
    let mut add = |subject: &str, address: Option<&String>, purpose| {
        let endpoint = address.map(|address| Endpoint::parse(address));
        all.extend(endpoint.map(|endpoint| Destination {
            subject: subject.into(),
            endpoint,
            purpose,
        }));
    };
    for (name, dependency) in
        (drill.dependencies.iter()).filter(|(_, dependency)| !dependency.is_stand_in())
    {
        add(
            name,
            dependency.url.as_ref().or(dependency.address.as_ref()),
            dependency.protocol.into(),
        );
    }
    add(
        "agent.request",
        drill.agent.request.as_ref().map(|request| &request.url),
        Use::Other,
    );
    if let Some(service) = &drill.agent.service {
        add(
            "agent.service.alive",
            service.alive.url.as_ref(),
            Use::Other,
        );
        add(
            "agent.service.done",
            service.done.as_ref().and_then(|probe| probe.url.as_ref()),
            Use::Other,
        );
    }
    let health = drill.stop_when.health.as_ref();
    add(
        "stop_when.health",
        health.and_then(|probe| probe.url.as_ref()),
        Use::Other,
    );
    for (expectation, number) in drill.expectations().iter().zip(1..) {
        if let Expectation::Probe(probe) = expectation
            && probe.dependency.is_none()
        {
            add(&format!("check {number}"), probe.url.as_ref(), Use::Other);
        }
    }
    for (name, probe) in drill.staging_probes() {
        add(
            &format!("environment.probes.{name}"),
            probe.url.as_ref(),
            Use::Other,
        );
    }
    all
}

/// Evidence from names alone, so none of it is `Verified`. `inherited` is Drillbook's own
/// environment, which every command inherits.
pub fn review(drill: &Drill, inherited: &BTreeMap<String, String>) -> Vec<StagingEvidence> {
    let boundary = Boundary::new(&drill.environment);
    let mut evidence = Vec::new();
    let mut note = |subject: &str, finding: Result<String, String>| {
        let standing = if finding.is_ok() {
            Standing::Declared
        } else {
            Standing::Refused
        };
        let detail = finding.unwrap_or_else(|refusal| refusal);
        evidence.push(StagingEvidence {
            subject: subject.into(),
            standing,
            detail,
        });
    };
    let started = "The drill starts this server, but cannot see what the server itself calls.";
    let played = "Drillbook plays it from a stand-in. Its `url` is never looked up or contacted, and its `command` is never started.";
    for (name, dependency) in &drill.dependencies {
        if dependency.is_stand_in() {
            note(name, Ok(played.into()));
        } else if dependency.is_stdio() {
            note(name, Ok(started.into()));
        }
    }
    for Destination {
        subject,
        endpoint,
        purpose,
    } in destinations(drill)
    {
        let endpoint = endpoint.ok_or_else(|| "Its address names no host.".to_string());
        let local = endpoint.as_ref().is_ok_and(Endpoint::is_loopback);
        let finding = endpoint.and_then(|endpoint| boundary.by_name(&endpoint, purpose));
        match drill.dependencies.get(&subject) {
            Some(server) if server.command.is_some() && local => {
                note(&subject, finding.map(|_| started.into()))
            }
            Some(_) => note(&subject, finding.map(|why| why + ".")),
            None if finding.is_err() || subject == "agent.request" => {
                note(&subject, finding.map(|why| why + "."));
            }
            None => {}
        }
    }

    let credentials = LiveCredentials::new(&drill.environment);
    let mut live = Vec::new();
    for Setting {
        place,
        value,
        reaches_out,
    } in settings(drill, inherited)
    {
        if let Some(kind) = credentials.find(value.as_bytes()) {
            live.push(format!(
                "{place} holds {kind}. Remove it, or use a test key."
            ));
        }
        // These go round the proxy, so they need not be declared, but must not be production.
        let named = URL
            .find_iter(value)
            .filter_map(|url| Endpoint::parse(url.as_str()));
        if let Some(why) = named
            .filter(|_| reaches_out)
            .find_map(|endpoint| boundary.not_forbidden(&endpoint).err())
        {
            note(
                "settings",
                Err(format!("{place} points at production: {why}")),
            );
        }
    }
    if live.is_empty() && credentials.is_looking() {
        let clean = "No known form of live credential is in the variables or arguments. Files are not read.";
        note("credentials", Ok(clean.into()));
    }
    live.into_iter()
        .for_each(|refusal| note("credentials", Err(refusal)));
    evidence
}

static URL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"[a-zA-Z]+://[^\s"',;/]+"#).expect("a valid pattern"));

/// A variable or an argument that the agent or a tool server is given.
struct Setting<'a> {
    place: String,
    value: &'a str,
    /// The drill wrote it, for a process that is free to connect where it likes.
    reaches_out: bool,
}

fn settings<'a>(drill: &'a Drill, inherited: &'a BTreeMap<String, String>) -> Vec<Setting<'a>> {
    let agent = &drill.agent;
    let mut programs = vec![(
        "agent".to_string(),
        &agent.command,
        &agent.env,
        !agent.fence,
    )];
    static NO_VARIABLES: BTreeMap<String, String> = BTreeMap::new();
    if agent.resume.is_some() {
        programs.push((
            "agent.resume".into(),
            &agent.resume,
            &NO_VARIABLES,
            !agent.fence,
        ));
    }
    let servers = drill
        .dependencies
        .iter()
        .filter(|(_, server)| server.command.is_some() && !server.is_stand_in());
    programs.extend(servers.map(|(name, server)| {
        (
            format!("dependencies.{name}"),
            &server.command,
            &server.env,
            !server.fence,
        )
    }));

    let mut settings = Vec::new();
    let mut add = |place, value: &'a String, reaches_out| {
        settings.push(Setting {
            place,
            value,
            reaches_out,
        });
    };
    for (name, value) in inherited {
        if !programs.iter().all(|(_, _, env, _)| env.contains_key(name)) {
            add(format!("The inherited variable `{name}`"), value, false);
        }
    }
    let mut commands: Vec<(String, &Argv, bool)> = Vec::new();
    for (path, command, env, reaches_out) in programs {
        for (name, value) in env {
            add(
                format!("The variable `{name}` in `{path}.env`"),
                value,
                reaches_out,
            );
        }
        commands.extend(
            command
                .as_ref()
                .map(|argv| (format!("{path}.command"), argv, reaches_out)),
        );
    }
    commands.extend(
        agent
            .service
            .as_ref()
            .map(|service| ("agent.service.start".into(), &service.start, true)),
    );
    commands.extend(
        drill
            .reset
            .as_ref()
            .map(|reset| ("reset".into(), reset, true)),
    );
    for (path, command, reaches_out) in commands {
        for (index, word) in command.iter().enumerate() {
            add(format!("Argument {index} of `{path}`"), word, reaches_out);
        }
    }
    for (name, value) in agent.request.iter().flat_map(|request| &request.headers) {
        add(
            format!("The header `{name}` of `agent.request`"),
            value,
            false,
        );
    }
    for (name, dependency) in &drill.dependencies {
        dependency
            .url
            .iter()
            .for_each(|url| add(format!("The `url` of `{name}`"), url, false));
    }
    settings
}

/// Whether the output of a staging probe that ran well verifies its subject. A probe with its own
/// `matches` has been held to that already.
pub fn says_staging(probe: &Probe, output: &str) -> Result<(), &'static str> {
    static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b(not|non)\W+staging|staging\W+(false|no|off)\b").expect("a valid pattern")
    });
    let output = output.to_lowercase();
    let mut words = output.split(|c: char| !c.is_ascii_alphabetic());
    if probe.matches.is_some() {
        Ok(())
    } else if production_word(&output).is_some() {
        Err("it mentions production")
    } else if !words.any(|word| word == "staging") || DENIAL.is_match(&output) {
        Err("it does not say staging")
    } else {
        Ok(())
    }
}
