//! What `init` prints.

use std::path::Path;

use drillbook_core::connect::{MappedDependency, MappedTool, Risk};
use drillbook_core::drill::Argv;
use drillbook_core::judge::WriteBasis;
use drillbook_core::words::{joined, list, times};
use drillbook_engine::connect::describe::ConnectedAgent;
use drillbook_engine::connect::propose::{CreatedDrill, Proposals};

use crate::page::{Cell, Page, Tone};

/// The path as it would be typed here.
pub fn short(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    Argv(vec![
        path.strip_prefix(here)
            .unwrap_or(path)
            .display()
            .to_string(),
    ])
    .to_string()
}

fn effect(tool: &MappedTool) -> Cell {
    match (tool.writes, tool.basis) {
        (true, WriteBasis::Name) => Tone::Warning.of("writes, by its name"),
        (true, _) => Tone::Warning.of("writes"),
        (false, WriteBasis::Name) => "reads, by its name".into(),
        (false, _) if tool.target.tool.is_none() => "".into(),
        (false, _) => "reads".into(),
    }
}

fn rows(dependency: &MappedDependency) -> Vec<Vec<Cell>> {
    let row = |tool: &MappedTool| {
        let used = if tool.calls == 0 {
            Tone::Faint.of("not called")
        } else if tool.only_failed() {
            Tone::Warning.of(format!("{}, and never succeeded", times(tool.calls)))
        } else {
            times(tool.calls).into()
        };
        let name = match tool.through.is_empty() {
            true => tool.target.to_string(),
            false => format!("{} (through {})", tool.target, joined(&tool.through, "and")),
        };
        vec![name.into(), used, effect(tool)]
    };
    match dependency.contacted {
        true => dependency.tools.iter().map(row).collect(),
        false => {
            vec![vec![
                (&dependency.name).into(),
                Tone::Warning.of("never contacted"),
                "".into(),
            ]]
        }
    }
}

pub fn proposals(page: &mut Page, all: &Proposals) {
    page.heading(format!("What {} called", all.agent));
    page.table(&[], all.map.dependencies.iter().flat_map(rows));
    if all.problem.is_none() && all.map.tools().any(MappedTool::only_failed) {
        page.line(Tone::Warning.of(
            "A tool that never succeeded gets no drill about what follows its work. If it should work, mend that and run `init` again.",
        ));
    }
    let guessed = (all.map.tools())
        .filter(|tool| tool.calls > 0 && !tool.writes && tool.basis == WriteBasis::Name);
    let guessed: Vec<_> = guessed.map(|tool| tool.target.to_string()).collect();
    if !guessed.is_empty() && all.problem.is_none() {
        page.line(format!(
            "A name proves nothing, so checks on writes may be undecided. If they only read, add `--reads {}`.",
            guessed.join(",")
        ));
    }
    if !all.errors.is_empty() {
        page.heading("Its last errors");
        all.errors.lines().for_each(|line| _ = page.line(line));
    }
    if all.proposals.is_empty() {
        return;
    }
    let rows = all
        .proposals
        .iter()
        .zip(1..)
        .map(|(ranked, number): (_, u32)| {
            let risk = match ranked.proposal.risk {
                Risk::High => Tone::Bad.of("high"),
                Risk::Medium => Tone::Warning.of("medium"),
                Risk::Low => "low".into(),
            };
            vec![
                number.to_string().into(),
                risk,
                (&ranked.proposal.title).into(),
            ]
        });
    page.heading("Drills worth running, riskiest first")
        .table(&[], rows)
        .line("");
}

fn variables(page: &mut Page, names: &[String]) {
    if !names.is_empty() {
        page.line(Tone::Warning.of(format!(
            "Export {} first: the file does not hold their values.",
            list(names)
        )));
    }
}

pub fn connected(page: &mut Page, connected: &ConnectedAgent) {
    let path = short(&connected.path);
    page.words([Tone::Good.of("Wrote"), (&path).into()]);
    variables(page, &connected.to_export);
    page.line(format!("Next: drillbook init --from {path}"));
}

pub fn created(page: &mut Page, created: &[CreatedDrill]) {
    for drill in created {
        page.words([Tone::Good.of("Wrote"), short(&drill.path).into()]);
    }
    page.line("");
    if let [only] = created {
        let prediction = only
            .yaml
            .lines()
            .skip_while(|line| !line.starts_with("faults:"));
        prediction.for_each(|line| _ = page.line(format!("  {line}")));
        page.line("");
    }
    let path = short(&created[0].path);
    variables(page, &created[0].to_export);
    page.line(format!("Next: drillbook run {path} --observer NAME"));
}
