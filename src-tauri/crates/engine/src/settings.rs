//! This installation's choices. They are not in the record, so nothing imported can change them.

use std::io::ErrorKind;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::http::is_loopback;
use crate::webhook::{Delivery, last_delivery};
use crate::{Engine, Error, Result, files};

commands!(get_settings, change_settings);

/// For CI, where the data folder is no place for a secret.
const WEBHOOK_VARIABLE: &str = "DRILLBOOK_WEBHOOK_URL";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub production: bool,
    pub no_reminders: bool,
    webhook: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SettingsView {
    /// Runs in production can be earned here.
    pub production: bool,
    pub reminders: bool,
    /// The webhook's host alone: the rest of its address is a secret.
    pub webhook: Option<String>,
    pub last_delivery: Option<Delivery>,
}

/// What is left out stays as it is.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct SettingsChange {
    pub production: Option<bool>,
    pub reminders: Option<bool>,
    /// Empty to remove it.
    pub webhook: Option<String>,
}

impl Engine {
    pub(crate) fn settings(&self) -> Result<Settings> {
        let path = self.home().join("settings.json");
        match std::fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| {
                let (path, line) = (path.display(), error.line());
                Error::bad_input(format!(
                    "{path} is damaged at line {line}. Correct it, or delete it."
                ))
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Settings::default()),
            Err(error) => Err(Error::io("read", &path, error)),
        }
    }
}

impl Settings {
    pub fn webhook(&self) -> Result<Option<Url>> {
        let variable = std::env::var(WEBHOOK_VARIABLE)
            .ok()
            .filter(|url| !url.trim().is_empty());
        variable
            .as_deref()
            .or(self.webhook.as_deref())
            .map(webhook_url)
            .transpose()
    }
}

fn webhook_url(text: &str) -> Result<Url> {
    let is_safe = |url: &Url| url.scheme() == "https" || url.scheme() == "http" && is_loopback(url);
    Url::parse(text.trim()).ok().filter(is_safe).ok_or_else(|| {
        Error::bad_input(
            "A webhook's address starts with https://, or with http:// on this machine.",
        )
    })
}

pub async fn get_settings(engine: &Engine, (): ()) -> Result<SettingsView> {
    let settings = engine.settings()?;
    Ok(SettingsView {
        production: settings.production,
        reminders: !settings.no_reminders,
        webhook: settings
            .webhook()?
            .and_then(|url| url.host_str().map(Into::into)),
        last_delivery: last_delivery(engine.home()),
    })
}

pub async fn change_settings(engine: &Engine, change: SettingsChange) -> Result<SettingsView> {
    let mut settings = engine.settings()?;
    settings.production = change.production.unwrap_or(settings.production);
    settings.no_reminders = change.reminders.map_or(settings.no_reminders, |on| !on);
    if let Some(typed) = change.webhook {
        let url = crate::typed::given("The webhook's address", Some(typed))?;
        settings.webhook = url.as_deref().map(webhook_url).transpose()?.map(Into::into);
    }
    let text = serde_json::to_string_pretty(&settings).map_err(Error::setup)?;
    files::replace(&engine.home().join("settings.json"), text)?;
    get_settings(engine, ()).await
}
