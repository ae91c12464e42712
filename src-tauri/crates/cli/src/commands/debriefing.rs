//! The commands that take a debrief further: compare, answer and expect.

use clap::{Args, ValueEnum};
use drillbook_core::judge::ComparedCall;
use drillbook_engine::Result;
use drillbook_engine::comparison::{CompareTrial, compare_trial};
use drillbook_engine::connect::prediction::{ExpectNextTime, expect_next_time};
use drillbook_engine::evidence::observers::{AnswerQuestion, answer_question};
use drillbook_engine::run::view::{RunInput, get_run};
use serde_json::json;

use crate::console::Console;
use crate::exit::Exit;
use crate::page::{Cell, Tone};
use crate::rows::verdict_cell;

/// Show a trial beside the baseline, and where they first part
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook compare 20270114-3fa9 --trial 2")]
pub struct Compare {
    /// The run's id, or enough of its start
    run: String,
    /// The trial to compare [default: the first that broke]
    #[arg(long, value_name = "N")]
    trial: Option<u32>,
}

impl Compare {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        let view = get_run(&engine, RunInput { run: self.run }).await?;
        let broke = view
            .judgement
            .trials
            .iter()
            .find(|trial| trial.broke())
            .map(|trial| trial.pass);
        let pass = self.trial.or(broke).unwrap_or(1);
        let compared = compare_trial(
            &engine,
            CompareTrial {
                run: view.summary.id,
                pass,
            },
        )
        .await?;
        let comparison = &compared.comparison;
        console.print(&compared, |page| {
            let name = |call: &Option<ComparedCall>| -> Cell {
                call.as_ref().map_or("", |call| &call.name).into()
            };
            let rows = comparison.rows.iter().enumerate().map(|(index, row)| {
                let first = [comparison.first_departure, comparison.first_difference]
                    .contains(&Some(index));
                let difference = row.difference.as_deref().unwrap_or_default();
                let difference = if first {
                    Tone::Warning.of(format!("◀ {difference}"))
                } else {
                    difference.into()
                };
                vec![
                    (index + 1).to_string().into(),
                    name(&row.baseline),
                    name(&row.trial),
                    difference,
                ]
            });
            page.line(&comparison.sentence).line("");
            page.table(
                &["Step", "Baseline", &format!("Trial {pass}"), "Difference"],
                rows,
            );
            if let Some(calls) = compared.cut_at {
                page.line(format!(
                    "Only the first {calls} calls of each are compared."
                ));
            }
            for (whose, answer) in [
                ("The baseline's", &compared.baseline_answer),
                ("The trial's", &compared.trial_answer),
            ] {
                page.heading(format!("{whose} answer"));
                answer
                    .iter()
                    .flat_map(|answer| answer.lines())
                    .take(20)
                    .for_each(|line| _ = page.line(line));
            }
        });
        Ok(Exit::Done)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum YesOrNo {
    Yes,
    No,
}

/// Answer a question that only an observer can, and judge the run again
#[derive(Args)]
#[command(
    after_help = "Example:\n  drillbook answer 20270114-3fa9 yes --by on-call\n\nThe exit code is the new verdict's."
)]
pub struct Answer {
    /// The run's id, or enough of its start
    run: String,
    /// Whether what the question asks is so
    #[arg(ignore_case = true)]
    answer: YesOrNo,
    /// Who answers
    #[arg(long, value_name = "NAME")]
    by: String,
    /// The question's place among the checks, from 1, if there are several
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    expectation: Option<u32>,
    /// The trial that the answer is about [default: every trial]
    #[arg(long, value_name = "N")]
    trial: Option<u32>,
    /// What you saw
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

impl Answer {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        let answer = AnswerQuestion {
            run: self.run.clone(),
            expectation: self.expectation.map(|number| number - 1),
            pass: self.trial,
            yes: self.answer == YesOrNo::Yes,
            by: self.by,
            detail: self.note,
        };
        answer_question(&engine, answer).await?;
        let view = get_run(&engine, RunInput { run: self.run }).await?;
        let (verdict, reason) = (view.judgement.verdict, &view.judgement.reason);
        let value = json!({"run": view.summary.id, "verdict": verdict, "reason": reason});
        console.print(&value, |page| {
            _ = page.words([verdict_cell(Some(verdict), ":"), reason.into()])
        });
        Ok(verdict.into())
    }
}

/// Add the check that would catch a surprise to its drill file
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook expect 20270114-3fa9 1")]
pub struct Expect {
    /// The run's id, or enough of its start
    run: String,
    /// The surprise's place in `drillbook show`, from 1
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    surprise: u32,
}

impl Expect {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let input = ExpectNextTime {
            run: self.run,
            surprise: self.surprise as usize - 1,
        };
        let sentence = expect_next_time(&console.engine().await?, input).await?;
        console.print(&json!({"expectation": sentence}), |page| {
            page.words([Tone::Good.of("The drill now expects:"), (&sentence).into()]);
        });
        Ok(Exit::Done)
    }
}
