//! Where a command's words go: its result to standard output, its progress to standard error.

use std::cell::OnceCell;
use std::io::Write;
use std::time::Duration;

use drillbook_core::yaml::Problem;
use drillbook_engine::{Engine, Error, ErrorCode, Result, abort, home};
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::json;

use crate::exit::Exit;
use crate::page::{Page, Tone, is_command};

pub struct Console {
    json: bool,
    log: OnceCell<Option<home::Log>>,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            log: OnceCell::new(),
        }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Opens the data folder, and starts the log in it.
    pub async fn engine(&self) -> Result<Engine> {
        let home = home::locate()?;
        self.log.get_or_init(|| home::start_log(&home));
        let engine = Engine::open(home).await?;
        for owed in abort::owed_undos(engine.home()) {
            let warning = format!("{owed}. {}", abort::HOW_TO_SETTLE);
            self.tell(|page| {
                page.words([Tone::Bad.of("NOT UNDONE:"), warning.into()]);
            });
        }
        Ok(engine)
    }

    /// The command's one result: `value` under `--json`, else the page that `describe` writes.
    pub fn print(&self, value: &impl Serialize, describe: impl FnOnce(&mut Page)) {
        let text = if self.json {
            as_json(value)
        } else {
            written(describe)
        };
        // A reader that has closed the pipe wants no more, and that is no failure of ours.
        let _ = anstream::stdout().write_all(text.as_bytes());
    }

    /// A document that the command makes, such as a manual page. Under `--json` it is one string.
    pub fn document(&self, text: &str) {
        let text = if self.json {
            as_json(&text)
        } else {
            text.into()
        };
        let _ = std::io::stdout().write_all(text.as_bytes());
    }

    /// Progress and warnings.
    pub fn tell(&self, describe: impl FnOnce(&mut Page)) {
        // Clears the line of any spinner.
        let clear = if std::io::IsTerminal::is_terminal(&std::io::stderr()) {
            "\r\x1b[2K"
        } else {
            ""
        };
        let _ = anstream::stderr().write_all((clear.to_owned() + &written(describe)).as_bytes());
    }

    pub fn warn(&self, warning: &str) {
        self.tell(|page| _ = page.words([Tone::Warning.of("warning:"), warning.into()]));
    }

    /// Shows a spinner, on a terminal only, for as long as `work` takes.
    pub async fn busy<T>(&self, doing: &'static str, work: impl Future<Output = T>) -> T {
        let spinner = ProgressBar::new_spinner().with_message(doing);
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(120));
        }
        let done = work.await;
        spinner.finish_and_clear();
        done
    }

    pub fn fail(&self, error: &Error) -> Exit {
        if self.json {
            self.print(&json!({ "error": error }), |_| {});
        }
        self.explain(error);
        error.code.into()
    }

    /// An error that the command outlives.
    pub fn explain(&self, error: &Error) {
        self.tell(|page| explain(error, page));
    }
}

fn written(describe: impl FnOnce(&mut Page)) -> String {
    let mut page = Page::default();
    describe(&mut page);
    page.text().into()
}

/// JSON leaves some control characters bare, and people do read it on a terminal.
fn as_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).unwrap_or_else(|error| {
        json!({ "error": Error::bad_input(error.to_string()) }).to_string()
    });
    let mut text = String::with_capacity(json.len() + 1);
    for line in json.split_inclusive('\n') {
        // A long conversation has a hundred megabytes of these.
        if line.is_ascii() && !line.contains('\x7f') {
            text += line;
            continue;
        }
        for c in line.chars() {
            if is_command(c) {
                text += &format!("\\u{:04x}", c as u32)
            } else {
                text.push(c)
            }
        }
    }
    text + "\n"
}

fn explain(error: &Error, page: &mut Page) {
    if !error.problems.is_empty() {
        error
            .problems
            .iter()
            .for_each(|problem| point_at(problem, page));
    } else if error.code == ErrorCode::Refused {
        page.line(Tone::Bad.of("Refused. Nothing was injected."))
            .line(&error.message);
    } else {
        page.words([Tone::Bad.of("error:"), error.message.as_str().into()]);
    }
}

fn point_at(problem: &Problem, page: &mut Page) {
    page.words([Tone::Bad.of("error:"), problem.into()]);
    if let (Some(line), Some(column), Some(excerpt)) =
        (problem.line, problem.column, &problem.excerpt)
    {
        page.words([Tone::Faint.of(format!("{line:>5} |")), excerpt.into()]);
        if column <= excerpt.chars().count() + 1 {
            page.words([
                Tone::Faint.of("      |"),
                Tone::Bad.of(format!("{:>column$}", "^")),
            ]);
        }
    }
}
