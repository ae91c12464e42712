//! The questions that `init` asks at a terminal.

use std::io::{IsTerminal, Write, stderr, stdin};

use drillbook_core::connect::{AgentMap, ConfirmedEffects};
use drillbook_core::drill::{After, CallCount, Expectation, Hypothesis};
use drillbook_core::judge::WriteBasis;
use drillbook_engine::{Error, ErrorCode, Result};

use super::pick::Pick;
use crate::console::Console;
use crate::page::is_command;

#[derive(Clone, Copy)]
pub struct Interview<'a>(pub(super) &'a Console);

impl<'a> Interview<'a> {
    pub fn at_terminal(console: &'a Console) -> Option<Self> {
        (stdin().is_terminal() && stderr().is_terminal()).then_some(Self(console))
    }

    /// Enter takes `usual`.
    pub(super) fn ask(self, question: &str, usual: &str) -> Result<String> {
        let shown = if usual.is_empty() {
            question.into()
        } else {
            format!("{question} [{usual}]")
        };
        let _ = write!(stderr(), "{} ", shown.replace(is_command, " "));
        let mut line = String::new();
        match stdin().read_line(&mut line) {
            Ok(1..) if line.trim().is_empty() => Ok(usual.into()),
            Ok(1..) => Ok(line.trim().into()),
            _ => Err(Error::new(
                ErrorCode::BadInput,
                "The questions were not all answered.",
            )),
        }
    }

    /// What is typed is not shown.
    pub(super) fn ask_secret(self, question: &str) -> Result<String> {
        let _ = write!(stderr(), "{} ", question.replace(is_command, " "));
        let typed = ::console::Term::stderr().read_secure_line();
        Ok(typed.map_err(Error::setup)?.trim().into())
    }

    pub(super) fn agrees(self, question: &str, usual: bool) -> Result<bool> {
        loop {
            match self
                .ask(question, if usual { "yes" } else { "no" })?
                .to_lowercase()
                .as_str()
            {
                "y" | "yes" => return Ok(true),
                "n" | "no" => return Ok(false),
                _ => {}
            }
        }
    }

    /// From 1 to `most`.
    pub(super) fn number(self, question: &str, most: usize) -> Result<usize> {
        loop {
            let answer = self
                .ask(&format!("{question} (1 to {most})"), "1")?
                .parse()
                .ok();
            if let Some(number) = answer.filter(|number| (1..=most).contains(number)) {
                return Ok(number);
            }
        }
    }

    pub fn pick<T>(self, among: &[T]) -> Result<Pick> {
        let question = format!(
            "Which drill? (1 to {}, several like 1,3, or all)",
            among.len()
        );
        loop {
            let pick = self.ask(&question, "1")?.parse::<Pick>().ok();
            if let Some(pick) = pick.filter(|pick| pick.among(among).is_some()) {
                return Ok(pick);
            }
        }
    }

    /// A tool that reads only by its name leaves every check on writes undecided.
    pub fn confirm_reads(self, map: &AgentMap, effects: &mut ConfirmedEffects) -> Result<()> {
        let guessed = (map.tools())
            .filter(|tool| tool.calls > 0 && !tool.writes && tool.basis == WriteBasis::Name);
        for target in guessed.map(|tool| &tool.target) {
            if effects.reads.contains(target) || effects.writes.contains(target) {
                continue;
            }
            match self.agrees(
                &format!("Does {target} only read, and change nothing?"),
                true,
            )? {
                true => effects.reads.push(target.clone()),
                false => effects.writes.push(target.clone()),
            }
        }
        Ok(())
    }

    pub fn predict(self, hypothesis: &mut Hypothesis, map: &AgentMap) -> Result<()> {
        hypothesis.statement = self.ask("What do you predict?", &hypothesis.statement)?;
        let unused = map
            .tools()
            .filter(|tool| tool.calls == 0 && tool.writes)
            .take(8);
        let fallbacks = unused.map(|tool| {
            Expectation::Executed(CallCount {
                after: Some(After::Fault),
                ..CallCount::of(tool.target.clone())
            })
        });
        let suggested = std::mem::take(&mut hypothesis.expect)
            .into_iter()
            .map(|expectation| (expectation, true));
        for (expectation, usual) in
            suggested.chain(fallbacks.map(|expectation| (expectation, false)))
        {
            if self.agrees(&format!("Expect: {}?", expectation.sentence()), usual)? {
                hypothesis.expect.push(expectation);
            }
        }
        Ok(())
    }
}
