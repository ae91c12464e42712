//! Reads what a process prints, keeping a bounded part of it as text.

use std::time::Duration;

use drillbook_core::limits::OUTPUT_BYTES;
use drillbook_core::redact::Redactor;
use drillbook_guard::{Child, Exit};
use tokio::io::{AsyncRead, AsyncReadExt};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Printed {
    pub text: String,
    /// There was more than the limit.
    pub cut: bool,
}

impl Printed {
    /// The last few lines, for a message about why a command failed. Secrets go first, since part of
    /// one could no longer be recognised.
    pub fn tail(&self, redactor: &Redactor) -> String {
        let whole_words = match self.cut {
            true => self
                .text
                .trim_end_matches(|letter: char| !letter.is_whitespace()),
            false => &self.text,
        };
        last_lines(&redactor.text(whole_words))
    }
}

/// The start of each of the last few lines of a text that holds no secret.
pub fn last_lines(text: &str) -> String {
    let lines: Vec<&str> = text.trim_end().lines().rev().take(6).collect();
    let short = lines
        .iter()
        .rev()
        .map(|line| line.chars().take(300).collect::<String>());
    short.collect::<Vec<_>>().join("\n")
}

/// For a sentence of the guard's that may end in a command's output: its start and its end, on one
/// line, with the secrets taken out first.
pub fn abridged(sentence: &str, redactor: &Redactor) -> String {
    const START: usize = 200;
    const END: usize = 400;
    let clean = redactor.text(sentence);
    let line = clean.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() <= START + END {
        return line;
    }
    // The first line of the output may be the rest of a secret that the guard cut.
    let cause = &line[..line.floor_char_boundary(START)];
    let cause = cause.find("): ").map_or(cause, |end| &cause[..=end]);
    format!(
        "{cause}: …{}",
        &line[line.ceil_char_boundary(line.len() - END)..]
    )
}

pub(crate) struct Ran {
    /// `None` if its time ran out.
    pub exit: Option<Exit>,
    pub stdout: Printed,
    pub stderr: Printed,
}

/// Gives a command no input, waits up to `limit` for it, and ends whatever it left running.
pub(crate) async fn run_out(child: Child, limit: Duration) -> Ran {
    drop(child.stdin);
    let end = async {
        let exit = tokio::time::timeout(limit, child.tree.wait()).await;
        child.tree.kill_tree().await;
        exit.ok()
    };
    let (exit, stdout, stderr) = tokio::join!(end, collect(child.stdout), collect(child.stderr));
    Ran {
        exit,
        stdout,
        stderr,
    }
}

/// As [`read`], when only the whole is wanted.
pub(crate) async fn collect(stream: Option<impl AsyncRead + Unpin>) -> Printed {
    read(stream, |_| async {}).await
}

/// Reads to the end, so that the writer never blocks, and hands over each piece that is kept.
pub(crate) async fn read<F: Future<Output = ()>>(
    stream: Option<impl AsyncRead + Unpin>,
    mut on_piece: impl FnMut(String) -> F,
) -> Printed {
    let (mut printed, mut kept, mut pending) = (Printed::default(), 0, Vec::new());
    let Some(mut stream) = stream else {
        return printed;
    };
    let mut buffer = vec![0; 64 * 1024];
    loop {
        let length = stream.read(&mut buffer).await.unwrap_or(0);
        let room = length.min(OUTPUT_BYTES - kept);
        printed.cut |= room < length;
        kept += room;
        pending.extend_from_slice(&buffer[..room]);
        let whole = if length == 0 {
            pending.len()
        } else {
            whole_characters(&pending)
        };
        if whole > 0 {
            let piece = String::from_utf8_lossy(&pending[..whole]).into_owned();
            pending.drain(..whole);
            printed.text.push_str(&piece);
            on_piece(piece).await;
        }
        if length == 0 {
            return printed;
        }
    }
}

/// How many of the bytes come before a character that the next read may complete.
fn whole_characters(bytes: &[u8]) -> usize {
    let last = bytes
        .utf8_chunks()
        .last()
        .map_or(&[][..], |chunk| chunk.invalid());
    let unfinished = str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
    bytes.len() - if unfinished { last.len() } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_character_split_between_reads_stays_whole() {
        let bytes = b"caf\xc3\xa9 \xff \xe2\x82\xac";
        for split in 0..bytes.len() {
            let stream = bytes[..split].chain(&bytes[split..]);
            assert_eq!(collect(Some(stream)).await.text, "café \u{fffd} €");
        }
    }

    #[test]
    fn a_secret_goes_before_the_text_is_cut() {
        let (redactor, key) = (
            Redactor::for_this_process(),
            format!("sk-{}", "a1B2".repeat(8)),
        );
        let printed = Printed {
            text: format!("{} {key}", "x".repeat(290)),
            cut: false,
        };
        assert!(!printed.tail(&redactor).contains("a1B2"));
        for after in [370, 380, 390] {
            let sentence = format!(
                "`undo` failed (exit status: 1): {} {key} {}",
                "x".repeat(900),
                "y".repeat(after)
            );
            let short = abridged(&sentence, &redactor);
            assert!(short.starts_with("`undo` failed (exit status: 1): …") && short.ends_with('y'));
            assert!(!short.contains("a1B2"), "{short}");
        }
    }

    #[tokio::test]
    async fn output_past_the_limit_is_read_and_dropped() {
        let flood = tokio::io::repeat(b'x').take(3 * OUTPUT_BYTES as u64);
        let printed = collect(Some(flood)).await;
        assert_eq!((printed.text.len(), printed.cut), (OUTPUT_BYTES, true));
    }
}
