//! The fix for a mistyped name.

const LONGEST_NAME: usize = 200;

/// "did you mean `x`?" if a choice is close to `typed`, else the list of choices.
pub fn did_you_mean(typed: &str, choices: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let choices: Vec<String> = choices
        .into_iter()
        .map(|choice| choice.as_ref().to_owned())
        .collect();
    let typed = typed.to_lowercase();
    // Comparing takes the product of the two lengths.
    let comparable = |choice: &&String| typed.len().max(choice.len()) <= LONGEST_NAME;
    let nearest = choices
        .iter()
        .filter(comparable)
        .map(|choice| {
            (
                strsim::damerau_levenshtein(&typed, &choice.to_lowercase()),
                choice,
            )
        })
        .min();
    match nearest {
        Some((distance, choice)) if distance <= choice.len().div_ceil(3) => {
            format!("did you mean `{choice}`?")
        }
        _ if choices.is_empty() => "there is nothing to choose from here".into(),
        _ => format!("the choices are `{}`", choices.join("`, `")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_of_text_is_compared_with_nothing() {
        let page = "a".repeat(400_000);
        assert!(did_you_mean(&page, [format!("{page}b")]).starts_with("the choices are"));
    }
}
