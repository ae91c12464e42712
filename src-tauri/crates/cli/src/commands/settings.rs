use clap::Args;
use clap::builder::BoolishValueParser;
use drillbook_engine::settings::{SettingsChange, change_settings, get_settings};
use drillbook_engine::{Result, notify};

use crate::console::Console;
use crate::exit::Exit;
use crate::page::{Tone, local};

const EXAMPLES: &str = "\
Examples:
  drillbook settings --webhook \"$SLACK_WEBHOOK\" --test-webhook
  drillbook settings --production on

In CI, set DRILLBOOK_WEBHOOK_URL instead, and nothing is stored.";

/// Show or change this installation's settings
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Settings {
    /// Let drills earn a run in production
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    production: Option<bool>,
    /// Desktop reminders, while the app is open
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    reminders: Option<bool>,
    /// Where to post starts, stops, verdicts and what is overdue; `off` removes it
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
    /// Post one message to the webhook
    #[arg(long)]
    test_webhook: bool,
}

impl Settings {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let (engine, production, reminders) =
            (console.engine().await?, self.production, self.reminders);
        if production.is_some() || reminders.is_some() || self.webhook.is_some() {
            let webhook = self
                .webhook
                .map(|url| if url == "off" { String::new() } else { url });
            let change = SettingsChange {
                production,
                reminders,
                webhook,
            };
            change_settings(&engine, change).await?;
        }
        if self.test_webhook {
            console
                .busy("Posting", notify::test_webhook(&engine, ()))
                .await?;
        }
        let view = get_settings(&engine, ()).await?;
        console.print(&view, |page| {
            let switch = |on| if on { "on" } else { "off" }.to_owned();
            let delivery = view.last_delivery.as_ref().map(|delivery| {
                format!(
                    "{}: {}",
                    local(delivery.at),
                    delivery.failure.as_deref().unwrap_or("delivered")
                )
            });
            let rows = [
                ("Production", Some(switch(view.production))),
                ("Reminders", Some(switch(view.reminders))),
                (
                    "Webhook",
                    view.webhook.clone().or_else(|| Some(switch(false))),
                ),
                ("Last message", delivery),
            ];
            let row = |(name, value): (_, Option<String>)| {
                Some(vec![Tone::Faint.of(name), value?.into()])
            };
            page.table(&[], rows.into_iter().filter_map(row));
        });
        Ok(Exit::Done)
    }
}
