//! Variables as people paste them, from a shell or a `.env` file.

use std::collections::BTreeMap;

/// Reads `NAME=value` lines. `export`, quotes, comments and blank lines are understood.
pub fn read_variables(text: &str) -> Result<BTreeMap<String, String>, String> {
    let mut variables = BTreeMap::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        // The line may hold a secret, so it is not quoted.
        let refuse = |why: &str| format!("Line {number} of the variables {why}.");
        let line = line.strip_prefix("export ").unwrap_or(line);
        let (name, value) = line
            .split_once('=')
            .map(|(name, value)| (name.trim(), value.trim()))
            .filter(|(name, _)| !name.is_empty() && !name.contains(char::is_whitespace))
            .ok_or_else(|| refuse("is not like NAME=value"))?;
        let value = unquoted(value)
            .ok_or_else(|| refuse("has a quote that is not closed, or more after it"))?;
        if variables.insert(name.to_owned(), value).is_some() {
            return Err(refuse(&format!("gives {name} again; keep one")));
        }
    }
    Ok(variables)
}

fn unquoted(value: &str) -> Option<String> {
    if !value.starts_with(['"', '\'']) {
        return Some(value.split(" #").next()?.trim_end().into());
    }
    serde_json::from_str(value).ok().or_else(|| {
        let [word] = shlex::split(value)?.try_into().ok()?;
        Some(word)
    })
}

/// The line that [`read_variables`] reads as this variable.
pub fn variable_line(name: &str, value: &str) -> String {
    let bare = !value.contains(char::is_control)
        && unquoted(value.trim()).is_some_and(|read| read == value);
    match bare {
        true => format!("{name}={value}"),
        false => format!("{name}={}", serde_json::Value::from(value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_read_as_a_shell_or_an_env_file_has_it() {
        for line in [
            "FOO=a b",
            "export FOO=\"a b\"",
            "# mine\n\n  FOO = 'a b' # why",
            "FOO=a b # why",
        ] {
            let expected = [("FOO".into(), "a b".into())].into();
            assert_eq!(read_variables(line), Ok(expected), "{line}");
        }
        for (text, cause) in [
            ("A=1\nhunter2", "Line 2 of the variables is not like"),
            ("set A=hunter2", "is not like"),
            ("A=\"hunter2", "not closed"),
            ("A=1\nA=hunter2", "gives A again"),
        ] {
            let error = read_variables(text).unwrap_err();
            assert!(
                error.contains(cause) && !error.contains("hunter"),
                "{error}"
            );
        }
    }

    #[test]
    fn any_value_reads_back_from_its_line() {
        for value in ["", " a", "a\nb", "'a'", "a #b", "{\"a\": \"=\"}", "c:\\new"] {
            let read = read_variables(&variable_line("A", value)).unwrap();
            assert_eq!(read["A"], value);
        }
    }
}
