//! Types at a program that stays up, and reads what it prints up to its next prompt.

use drillbook_core::answer::without_codes;
use drillbook_core::limits::OUTPUT_BYTES;
use regex::Regex;
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::sync::watch;

use crate::{Error, Result};

/// A prompt is looked for in this much of the output's end.
const TAIL_BYTES: usize = 4096;

pub(crate) struct Chat {
    prompt: Regex,
    keyboard: Option<ChildStdin>,
    printed: watch::Receiver<String>,
    /// Where the output since the last typed line begins. `None` before the first.
    answer_from: Option<usize>,
}

impl Chat {
    pub fn new(
        prompt: Regex,
        keyboard: Option<ChildStdin>,
        printed: watch::Receiver<String>,
    ) -> Self {
        Self {
            prompt,
            keyboard,
            printed,
            answer_from: None,
        }
    }

    pub fn has_prompted(&self) -> bool {
        self.answer_from.is_some()
    }

    /// Types the line at the prompt, and waits for the next. If the program ends, it never returns.
    pub async fn say(&mut self, line: &str) -> Result<()> {
        if !self.has_prompted() {
            self.prompted().await?;
        }
        self.answer_from = Some(self.printed.borrow().len());
        if let Some(keyboard) = &mut self.keyboard {
            // A program that has ended is noticed by its exit.
            let _ = keyboard
                .write_all(format!("{}\n", line.trim_end()).as_bytes())
                .await;
        }
        self.prompted().await
    }

    /// What it has printed since the last typed line, less its prompt.
    pub fn answer(&self) -> String {
        let printed = self.printed.borrow();
        let text = &printed[self.answer_from.unwrap_or(0)..];
        self.prompt.replace(&without_codes(text), "").into_owned()
    }

    async fn prompted(&mut self) -> Result<()> {
        loop {
            {
                let printed = self.printed.borrow_and_update();
                let tail = printed.ceil_char_boundary(printed.len().saturating_sub(TAIL_BYTES));
                let tail = &printed[tail.max(self.answer_from.unwrap_or(0))..];
                if self.prompt.is_match(&without_codes(tail)) {
                    return Ok(());
                }
                // The limit may fall inside a character.
                if printed.len() + 4 > OUTPUT_BYTES {
                    return Err(Error::setup(format!(
                        "The agent printed more than the limit of {} MiB in one pass, so its prompt can no longer be seen. Send its logs to standard error.",
                        OUTPUT_BYTES >> 20
                    )));
                }
            }
            if self.printed.changed().await.is_err() {
                std::future::pending::<()>().await;
            }
        }
    }
}
