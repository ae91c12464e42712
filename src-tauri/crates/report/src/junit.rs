//! Runs as JUnit XML. Each has a test for the verdict, and one for each expectation.

use drillbook_core::ci::Attempt;
use drillbook_core::judge::{Judgement, Outcome, Verdict};
use drillbook_core::run::RunSummary;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

pub fn run(summary: &RunSummary) -> String {
    write([suite_of(summary)])
}

/// A run that never began, so that CI shows why rather than an earlier run's file.
pub fn not_run(drill: &str, why: &str) -> String {
    write([without_run(drill, failed(NonSuccessKind::Error, why))])
}

/// A suite for each file.
pub fn attempts(attempts: &[Attempt]) -> String {
    write(attempts.iter().map(|attempt| match attempt {
        Attempt::Ran { summary, .. } => suite_of(summary),
        Attempt::Failed { file, why } => without_run(file, failed(NonSuccessKind::Error, why)),
        Attempt::Skipped { file, why } => {
            let mut status = TestCaseStatus::skipped();
            status.set_message(why.as_str());
            without_run(file, status)
        }
    }))
}

fn suite_of(summary: &RunSummary) -> TestSuite {
    let opened = &summary.opened;
    let mut suite = TestSuite::new(&opened.title);
    suite.set_timestamp(summary.started);
    if let Some(took) = summary
        .ended
        .and_then(|ended| (ended - summary.started).to_std().ok())
    {
        suite.set_time(took);
    }
    let (seed, verdict) = (
        opened.seed.to_string(),
        summary.verdict().map_or("live", Verdict::word),
    );
    suite.add_properties([("run", &*summary.id), ("verdict", verdict), ("seed", &seed)]);
    if let Some(words) = summary
        .drill
        .as_ref()
        .and_then(|drill| drill.stand_in_words())
    {
        suite.add_properties([("stand_ins", &*words)]);
    }
    let mut add = |name: String, status| {
        let mut case = TestCase::new(name, status);
        case.set_classname(&opened.drill);
        suite.add_test_case(case);
    };
    if let Some(judgement) = &summary.judgement {
        add("The hypothesis holds".into(), overall(judgement));
        for (index, expected) in summary
            .drill
            .iter()
            .flat_map(|drill| drill.expectations())
            .enumerate()
        {
            add(expected.sentence(), expectation(judgement, index));
        }
        let surprises = judgement
            .surprises
            .iter()
            .map(|surprise| &surprise.sentence);
        let unseen = judgement.blind_spots.iter().map(|spot| &spot.message);
        let notes = [
            section("Surprises", surprises),
            section("Blind spots", unseen),
        ];
        let notes: Vec<_> = notes.into_iter().flatten().collect();
        if !notes.is_empty() {
            suite.set_system_out(notes.join("\n\n"));
        }
    }
    suite
}

fn without_run(drill: &str, status: TestCaseStatus) -> TestSuite {
    let mut case = TestCase::new("The drill runs", status);
    case.set_classname(drill);
    let mut suite = TestSuite::new(drill);
    suite.add_test_case(case);
    suite
}

fn section<'a>(title: &str, lines: impl Iterator<Item = &'a String>) -> Option<String> {
    let lines: Vec<_> = lines.map(String::as_str).collect();
    (!lines.is_empty()).then(|| format!("{title}:\n{}", lines.join("\n")))
}

fn overall(judgement: &Judgement) -> TestCaseStatus {
    let mut status = match judgement.verdict {
        Verdict::Held => return TestCaseStatus::success(),
        Verdict::Broken => failed(NonSuccessKind::Failure, &judgement.reason),
        Verdict::Inconclusive | Verdict::Aborted => {
            failed(NonSuccessKind::Error, &judgement.reason)
        }
    };
    status.set_type(judgement.verdict.word());
    status
}

fn expectation(judgement: &Judgement, index: usize) -> TestCaseStatus {
    let counted = judgement.trials.iter().filter(|trial| trial.counted);
    let checks: Vec<_> = counted
        .filter_map(|trial| Some((trial.pass, trial.checks.get(index)?)))
        .collect();
    let missed: Vec<_> = checks
        .iter()
        .filter(|(_, check)| check.outcome == Outcome::Missed)
        .collect();
    if let Some((_, first)) = missed.first() {
        let message = format!(
            "Missed in {} of {}: {}",
            missed.len(),
            checks.len(),
            first.happened
        );
        let each = missed
            .iter()
            .map(|(pass, check)| format!("Trial {pass}: {}\n", check.happened));
        let mut status = failed(NonSuccessKind::Failure, &message);
        status.set_description(each.collect::<String>());
        return status;
    }
    if judgement.verdict.is_conclusive()
        && checks
            .iter()
            .all(|(_, check)| check.outcome == Outcome::Met)
    {
        return TestCaseStatus::success();
    }
    let mut status = TestCaseStatus::skipped();
    let undecided = checks
        .iter()
        .find(|(_, check)| check.outcome == Outcome::Undecided);
    status.set_message(match undecided {
        Some((_, check)) => format!("The run did not decide it: {}", check.happened),
        None => "The run did not decide it".into(),
    });
    status
}

fn failed(kind: NonSuccessKind, message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(message);
    status
}

fn write(suites: impl IntoIterator<Item = TestSuite>) -> String {
    let mut report = Report::new("drillbook");
    report.add_test_suites(suites);
    report
        .to_string()
        .expect("text can always be written to memory")
}
