//! An agent's MCP servers. A session that breaks is opened again by the next call.

use std::collections::BTreeMap;
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, JsonObject};
use rmcp::service::RunningService;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};

type Session = RunningService<RoleClient, ()>;

pub enum Address {
    Url(reqwest::Client, String),
    Command(String),
}

struct Server {
    address: Address,
    session: Option<Session>,
}

struct Tool {
    server: usize,
    safe_to_repeat: bool,
    definition: Value,
}

pub struct Tools {
    servers: Vec<Server>,
    listed: BTreeMap<String, Tool>,
    pace: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("{0}")]
    Failed(String),
    #[error("the credentials were refused")]
    Unauthorized,
    #[error("the connection was lost")]
    Disconnected,
}

impl Tools {
    pub fn new(addresses: impl IntoIterator<Item = Address>, pace: Duration) -> Self {
        let servers = addresses.into_iter().map(|address| Server {
            address,
            session: None,
        });
        Self {
            servers: servers.collect(),
            listed: BTreeMap::new(),
            pace,
        }
    }

    /// Lists every server's tools. One that is down does not hide the others.
    pub async fn list(&mut self) -> Result<(), ToolError> {
        let mut outcome = Ok(());
        for (index, server) in self.servers.iter_mut().enumerate() {
            let tools = server.list().await.unwrap_or_else(|error| {
                outcome = Err(error);
                vec![]
            });
            for tool in tools {
                let safe_to_repeat = tool.annotations.is_some_and(|hints| {
                    hints.read_only_hint == Some(true) || hints.idempotent_hint == Some(true)
                });
                let function = json!({
                    "name": tool.name, "description": tool.description,
                    "parameters": tool.input_schema,
                });
                let definition = json!({"type": "function", "function": function});
                self.listed.insert(
                    tool.name.into(),
                    Tool {
                        server: index,
                        safe_to_repeat,
                        definition,
                    },
                );
            }
        }
        outcome
    }

    /// In the form that a model is offered them.
    pub fn definitions(&self) -> Vec<Value> {
        self.listed
            .values()
            .map(|tool| tool.definition.clone())
            .collect()
    }

    pub fn safe_to_repeat(&self, name: &str) -> bool {
        self.listed
            .get(name)
            .is_some_and(|tool| tool.safe_to_repeat)
    }

    /// The pause that makes a practice run slow enough to watch.
    pub async fn pause(&self) {
        tokio::time::sleep(self.pace).await;
    }

    pub async fn call(&mut self, name: &str, arguments: JsonObject) -> Result<String, ToolError> {
        let missing = || ToolError::Failed(format!("there is no tool named {name}"));
        let server = &mut self.servers[self.listed.get(name).ok_or_else(missing)?.server];
        // Out of its slot until the reply is in, so that a broken or abandoned session is dropped.
        let session = server.take_session().await?;
        let request = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments);
        let result = session
            .call_tool(request)
            .await
            .map_err(|error| match error {
                rmcp::ServiceError::McpError(error) => ToolError::Failed(error.message.into()),
                error if error.auth_challenge().is_some() => ToolError::Unauthorized,
                _ => ToolError::Disconnected,
            })?;
        server.session = Some(session);

        let blocks = result.content.iter().filter_map(|block| block.as_text());
        let text = blocks.map(|block| block.text.as_str()).collect();
        if result.is_error == Some(true) {
            Err(ToolError::Failed(text))
        } else {
            Ok(text)
        }
    }
}

impl Server {
    async fn list(&mut self) -> Result<Vec<rmcp::model::Tool>, ToolError> {
        let session = self.take_session().await?;
        let tools = session
            .list_all_tools()
            .await
            .map_err(|_| ToolError::Disconnected)?;
        self.session = Some(session);
        Ok(tools)
    }

    async fn take_session(&mut self) -> Result<Session, ToolError> {
        if let Some(session) = self.session.take() {
            return Ok(session);
        }
        let opened = match &self.address {
            Address::Url(http, url) => {
                let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                ().serve(StreamableHttpClientTransport::with_client(
                    http.clone(),
                    config,
                ))
                .await
            }
            Address::Command(program) => {
                let child = TokioChildProcess::new(tokio::process::Command::new(program)).map_err(
                    |error| ToolError::Failed(format!("cannot start {program}: {error}")),
                )?;
                ().serve(child).await
            }
        };
        opened.map_err(|_| ToolError::Failed("the server cannot be reached".to_owned()))
    }
}
