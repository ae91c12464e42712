//! The list of commands in `--help`, in groups.

use clap::builder::Styles;

const GROUPS: [(&str, &str); 7] = [
    ("Start here", "practice init run show abort"),
    (
        "Prepare a drill",
        "discover check baseline stand-in sweep expect",
    ),
    ("Runs", "runs compare answer release"),
    (
        "Follow up",
        "findings redrill gameday status incidents calendar production archive",
    ),
    (
        "Share the record",
        "export verify import sync keys publish post",
    ),
    ("Look after the record", "backup restore prune"),
    ("This machine", "doctor settings schema completions man"),
];

/// A template for clap's help. A command that no group names is listed at the end.
pub fn help_template(cli: &clap::Command) -> String {
    let mut left: Vec<_> = cli
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .collect();
    let names = left.iter().map(|command| command.get_name().len());
    let width = names.max().unwrap_or_default();
    let mut groups = vec![];
    for (heading, names) in GROUPS {
        let members = names.split(' ').filter_map(|name| {
            let place = left.iter().position(|command| command.get_name() == name)?;
            Some(left.remove(place))
        });
        groups.push((heading, members.collect::<Vec<_>>()));
    }
    groups.push(("Other commands", left));
    groups.retain(|(_, commands)| !commands.is_empty());

    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut text = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (heading, commands) in groups {
        text += &format!("\n{header}{heading}:{header:#}\n");
        for command in commands {
            let name = command.get_name();
            let about = command.get_about().cloned().unwrap_or_default();
            text += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
        }
    }
    text + &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}")
}

#[cfg(test)]
mod tests {
    use clap::Command;

    use super::help_template;

    #[test]
    fn a_command_that_no_group_names_is_listed_last() {
        let cli = Command::new("drillbook").subcommands(["novel", "man", "init"].map(Command::new));
        let help = cli.clone().help_template(help_template(&cli)).render_help();
        let help = help.to_string();
        let places = ["Start here:", "init", "  man", "Other commands:", "novel"]
            .map(|words| help.find(words).expect(words));
        assert!(places.is_sorted(), "{help}");
        assert!(!help.contains("Follow up"), "{help}");
    }
}
