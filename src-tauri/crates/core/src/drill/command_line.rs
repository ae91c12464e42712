//! A command on one line, as people write it on each system.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    Posix,
    /// A backslash is part of a path, and escapes nothing.
    Windows,
}

impl Quoting {
    pub const HERE: Self = if cfg!(windows) {
        Self::Windows
    } else {
        Self::Posix
    };

    /// `None` if a quote is never closed.
    pub fn split(self, line: &str) -> Option<Vec<String>> {
        if self == Self::Posix {
            return shlex::split(line);
        }
        // No command holds a NUL, and the splitter gives it no meaning.
        let words = shlex::split(&line.replace('\\', "\0"))?;
        Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
    }

    /// The line that [`Self::split`] reads as these words.
    pub fn join(self, words: &[String]) -> String {
        if self == Self::Posix {
            let line = shlex::try_join(words.iter().map(String::as_str));
            return line.unwrap_or_else(|_| words.join(" "));
        }
        let is_special = |letter: char| letter.is_whitespace() || "'\"#".contains(letter);
        let quoted = |word: &String| match word.is_empty() || word.contains(is_special) {
            true => format!("\"{}\"", word.replace('"', r#""'"'""#)),
            false => word.clone(),
        };
        Vec::from_iter(words.iter().map(quoted)).join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::Quoting::{Posix, Windows};

    #[test]
    fn a_backslash_escapes_except_on_windows() {
        assert_eq!(
            Posix.split(r"python my\ agent.py").unwrap(),
            ["python", "my agent.py"]
        );
        assert_eq!(
            Windows
                .split(r#".venv\Scripts\python "C:\My Agents\" '\\host\a'"#)
                .unwrap(),
            [r".venv\Scripts\python", r"C:\My Agents\", r"\\host\a"]
        );
    }

    #[test]
    fn a_line_that_is_shown_reads_back_as_its_words() {
        let words = [r"C:\a b\", "", r#"say "it's""#, "#1", "${pay.url}", r"a\b"].map(String::from);
        for quoting in [Posix, Windows] {
            assert_eq!(quoting.split(&quoting.join(&words)).unwrap(), words);
        }
    }
}
