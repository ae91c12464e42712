//! The fix for a mistyped name.

/// "did you mean `x`?" if a choice is close to `typed`, else the list of choices.
pub fn did_you_mean(typed: &str, choices: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let choices: Vec<String> = choices.into_iter().map(|it| it.as_ref().to_owned()).collect();
    let typed = typed.to_lowercase();
    let nearest = choices
        .iter()
        .map(|choice| (strsim::damerau_levenshtein(&typed, &choice.to_lowercase()), choice))
        .min();
    match nearest {
        Some((distance, choice)) if distance <= choice.len().div_ceil(3) => {
            format!("did you mean `{choice}`?")
        }
        Some(_) => format!("the choices are `{}`", choices.join("`, `")),
        None => "there is nothing to choose from here".into(),
    }
}
