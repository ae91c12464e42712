//! Posts a summary through one tool of an MCP server, only ever on the user's command.

use std::sync::LazyLock;
use std::time::Duration;

use drillbook_core::redact::Redactor;
use drillbook_report::document::markdown;
use drillbook_report::story;
use drillbook_store::{Part, Parts};
use regex::{Captures, Regex};
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::settings;
use super::view::{SharedItem, View};
use crate::http::{self, is_loopback};
use crate::{Engine, Error, ErrorCode, Result};

const PATIENCE: Duration = Duration::from_secs(60);
const FIELDS: [&str; 3] = ["id", "title", "summary"];
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^}\x22]*)\}").expect("a valid pattern"));

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PostTarget {
    /// A Streamable HTTP endpoint.
    pub url: String,
    /// The variable that holds its bearer token.
    pub token_env: Option<String>,
    pub tool: String,
    /// A JSON object whose strings may hold `${id}`, `${title}` and `${summary}`.
    pub arguments: String,
}

#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct PostRequest {
    /// A run, finding or game day.
    pub id: String,
    pub with: Vec<Part>,
    /// With none, the one that is set.
    pub target: Option<PostTarget>,
}

/// Exactly what is sent.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Post {
    pub url: String,
    pub tool: String,
    pub arguments: Value,
    /// The tool's answer, once it has been sent.
    pub reply: Option<String>,
}

pub async fn set_post_target(engine: &Engine, target: Option<PostTarget>) -> Result<()> {
    target.as_ref().map(check).transpose()?;
    settings::change(engine, |settings| settings.post = target)
}

pub async fn draft_post(engine: &Engine, request: PostRequest) -> Result<Post> {
    let target = target_of(engine, &request)?;
    let mut arguments = check(&target)?;
    let (view, subject) = View::of(engine, &request.id, Parts::chosen(&request.with)).await?;
    let (id, page) = match subject {
        SharedItem::Run(index) => {
            let run = &view.site.runs[index];
            (&run.id, story::run_in_brief(run, &view.findings_of(run)))
        }
        SharedItem::Finding(index) => (&view.site.findings[index].id, view.page(subject).await?),
        SharedItem::Day(index) => (&view.site.days[index].id, view.page(subject).await?),
    };
    let title = format!("{}: {}", page.kicker, page.title.replace('`', ""));
    fill(&mut arguments, &[id, &title, &markdown::body(&page)]);
    Ok(Post {
        url: target.url,
        tool: target.tool,
        arguments,
        reply: None,
    })
}

/// Calls the tool once. It never retries, since the first call may have posted.
pub async fn send_post(engine: &Engine, request: PostRequest) -> Result<Post> {
    let token = target_of(engine, &request)?.token_env.map(|name| {
        let token = std::env::var(&name)
            .ok()
            .filter(|token| !token.trim().is_empty());
        token.ok_or_else(|| Error::bad_input(format!("Set {name} to the server's token.")))
    });
    let token = token.transpose()?;
    let post = draft_post(engine, request).await?;
    let redactor = Redactor::without_drill(token.clone().map(|token| ("TOKEN".into(), token)));
    let late = format!(
        "no answer in {} seconds. Look there before you post again",
        PATIENCE.as_secs()
    );
    match tokio::time::timeout(PATIENCE, call(&post, token))
        .await
        .unwrap_or(Err(late))
    {
        Ok(reply) => Ok(Post {
            reply: Some(redactor.text(&reply)),
            ..post
        }),
        Err(cause) => {
            let message = format!("Posting to {} failed: {cause}", post.url);
            Err(Error::new(ErrorCode::Network, redactor.text(&message)))
        }
    }
}

async fn call(post: &Post, token: Option<String>) -> Result<String, String> {
    let mut config = StreamableHttpClientTransportConfig::with_uri(post.url.as_str());
    config.auth_header = token.map(|token| token.trim().into());
    config.reinit_on_expired_session = false;
    let http = http::client_for(&post.url)
        .build()
        .map_err(|error| error.to_string())?;
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    let client = ().serve_with_lifecycle(
        StreamableHttpClientTransport::with_client(http, config),
        lifecycle,
    );
    let client = client
        .await
        .map_err(|error| match error.is_authorization_required() {
            true => "it refused the token, or needs one. Nothing was posted".into(),
            false => {
                format!(
                    "no MCP server answered there, so nothing was posted ({})",
                    innermost(&error)
                )
            }
        })?;
    let mut request = CallToolRequestParams::new(post.tool.clone());
    request.arguments = post.arguments.as_object().cloned();
    let result = client.call_tool(request).await;
    let _ = client.cancel().await;
    let result = result.map_err(|error| innermost(&error))?;
    let texts: Vec<_> = result
        .content
        .iter()
        .filter_map(|content| Some(&*content.as_text()?.text))
        .collect();
    match result.is_error {
        Some(true) => Err(format!("{} said: {}", post.tool, texts.join("\n"))),
        _ => Ok(texts.join("\n")),
    }
}

/// The outer messages name the library's own types.
fn innermost(error: &dyn std::error::Error) -> String {
    match error.source() {
        Some(source) => innermost(source),
        None => error
            .to_string()
            .rsplit("] error: ")
            .next()
            .unwrap_or_default()
            .into(),
    }
}

fn target_of(engine: &Engine, request: &PostRequest) -> Result<PostTarget> {
    let unset = "Say where to post: the server's address, its tool and the tool's arguments.";
    let target = request.target.clone().or(settings::read(engine)?.post);
    target.ok_or_else(|| Error::bad_input(unset))
}

/// The arguments, still with their placeholders.
fn check(target: &PostTarget) -> Result<Value> {
    let url = Url::parse(&target.url)
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()));
    let arguments = serde_json::from_str(&target.arguments)
        .ok()
        .filter(Value::is_object);
    let mut names = PLACEHOLDER
        .captures_iter(&target.arguments)
        .map(|found| found.extract::<1>().1[0]);
    let is_variable = |name: &String| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let has_secret = |text: &str| Redactor::without_drill([]).text(text) != text;
    let problem = match (url, arguments) {
        (None, _) => "Give the MCP server's address, such as `https://tracker.example.com/mcp`.",
        _ if [&target.url, &target.arguments]
            .into_iter()
            .chain(&target.token_env)
            .any(|text| has_secret(text))
            || !target.token_env.iter().all(is_variable) =>
        {
            "Put the token in an environment variable, and give only the variable's name."
        }
        (Some(url), _)
            if url.scheme() == "http" && !is_loopback(&url) && target.token_env.is_some() =>
        {
            "Use an `https` address: over `http` the token would travel in clear."
        }
        _ if target.tool.trim().is_empty() => "Name the tool that posts.",
        _ if names.any(|name| !FIELDS.contains(&name)) => {
            "The arguments may hold only `${id}`, `${title}` and `${summary}`."
        }
        (_, None) => {
            r#"Write the arguments as JSON, such as `{"title": "${title}", "body": "${summary}"}`."#
        }
        (_, Some(arguments)) => return Ok(arguments),
    };
    Err(Error::bad_input(problem))
}

/// After parsing and in one pass, so that no text can add an argument or a placeholder.
fn fill(value: &mut Value, texts: &[&str; 3]) {
    match value {
        Value::String(template) => {
            let text = |found: &Captures| {
                FIELDS
                    .iter()
                    .position(|field| *field == &found[1])
                    .map_or("", |index| texts[index])
            };
            *template = PLACEHOLDER.replace_all(template, text).into_owned();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fill(item, texts)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill(field, texts)),
        _ => {}
    }
}
