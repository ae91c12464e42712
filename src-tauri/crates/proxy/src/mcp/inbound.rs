//! One message or batch from the agent.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use drillbook_core::run::CallRole;
use serde_json::Value;

use super::form::McpForm;
use super::message::{self, Message, Params};
use super::scope::{Awaited, Loss, Scope, Via};
use super::state::Pause;
use crate::exchange::{Attempt, Exchange, Fate, LateRequest};
use crate::form::{Form, Reply};
use crate::link::Link;
use crate::lock;
use crate::wire::{Skim, text};

const TOOLS_CALL: &str = "tools/call";
const PROTOCOL_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
/// Each member costs a call's memory, however short it is. A longer batch counts as unread.
const MOST_MEMBERS: usize = 1_000;

/// Where a message came from.
#[derive(Clone)]
pub struct Origin {
    pub link: Arc<Link>,
    pub scope: Arc<Scope>,
    pub is_http: bool,
    pub session: Option<Loss>,
    /// Those of its request that the record keeps.
    pub headers: BTreeMap<String, String>,
    pub credentials: Vec<String>,
}

pub struct Inbound {
    origin: Origin,
    members: Vec<Member>,
    is_batch: bool,
}

struct Member {
    raw: Bytes,
    /// `None` for a notification, or an answer to the server.
    call: Option<Arc<Exchange>>,
    /// It goes on with a call that has already met the faults before execution.
    is_sequel: bool,
}

/// What the faults made of it.
#[derive(Default)]
pub struct Passage {
    /// The members that go on. Empty if none does.
    pub members: Vec<Bytes>,
    pub is_batch: bool,
    /// They are not what the agent sent.
    pub is_changed: bool,
    pub forwarded: Vec<Arc<Exchange>>,
    /// Requests to deliver once more, first.
    pub copies: Vec<(Bytes, Awaited)>,
    /// Requests that have been answered with a timeout, and are to be delivered later.
    pub late: Vec<(Bytes, Box<LateRequest>)>,
    pub answers: Vec<(Arc<Exchange>, Reply)>,
    pub silenced: Vec<Arc<Exchange>>,
    pub is_disconnected: bool,
}

impl Inbound {
    pub async fn read(origin: &Origin, content: &Bytes) -> Self {
        origin.link.run.pass().contact(&origin.link.name);
        let batch = message::batch(content).filter(|members| members.len() <= MOST_MEMBERS);
        let mut inbound = Self {
            origin: origin.clone(),
            members: Vec::new(),
            is_batch: batch.is_some(),
        };
        for raw in batch.unwrap_or_else(|| vec![content.clone()]) {
            let copy;
            let parsed = match Message::with_params(&raw) {
                None => {
                    copy = message::standardized(&raw).unwrap_or_default();
                    Message::with_params(&copy)
                }
                parsed => parsed,
            };
            let member = match parsed {
                Some((message, params)) => origin.admit(&message, params, None).await,
                _ if raw.trim_ascii().is_empty() => None,
                _ => origin.admit_unread(&raw).await.map(|call| (call, false)),
            };
            let is_sequel = member.as_ref().is_some_and(|(_, is_sequel)| *is_sequel);
            inbound.members.push(Member {
                raw,
                call: member.map(|(call, _)| call),
                is_sequel,
            });
        }
        inbound
    }

    /// For a message of which `start` is all that can be read.
    pub async fn unread(origin: &Origin, start: &Bytes) -> Self {
        let member = Member {
            raw: start.clone(),
            call: origin.admit_unread(start).await,
            is_sequel: false,
        };
        Self {
            origin: origin.clone(),
            members: vec![member],
            is_batch: false,
        }
    }

    /// Answers every call in it with `reply`, and returns them.
    pub fn refuse(self, reply: &Reply) -> Vec<Arc<Exchange>> {
        let calls: Vec<_> = self
            .members
            .into_iter()
            .filter_map(|member| member.call)
            .collect();
        for call in &calls {
            call.settle(Fate::Answer(reply.clone().into()));
        }
        self.origin.scope.hand_over(&calls);
        calls
    }

    pub async fn strike(self) -> Passage {
        let mut passage = Passage {
            is_batch: self.is_batch,
            ..Passage::default()
        };
        let calls: Vec<_> = self
            .members
            .iter()
            .filter_map(|member| member.call.clone())
            .collect();
        for Member {
            raw,
            call,
            is_sequel,
        } in self.members
        {
            let mut request = raw.clone();
            let step = match &call {
                Some(call) if is_sequel => call.meet_outage().await,
                Some(call) => call.before(&mut request).await,
                None => self.origin.link.passage().await,
            };
            passage.is_changed |= !matches!(step, Fate::Pass) || request != raw;
            match (step, call) {
                (Fate::Disconnect, _) => {
                    calls.iter().for_each(|call| call.disconnected());
                    return Passage {
                        is_disconnected: true,
                        ..Passage::default()
                    };
                }
                // It was cancelled while a fault held it.
                (Fate::Pass, Some(call)) if call.is_closed() && !is_sequel => {
                    passage.is_changed = true;
                    passage.silenced.push(call);
                }
                (Fate::Pass, call) => {
                    if let Some(copy) = call.as_ref().and_then(|call| call.copy()) {
                        passage.copies.push(as_copy(&request, copy));
                    }
                    passage.members.push(request);
                    passage.forwarded.extend(call.filter(|_| !is_sequel));
                }
                (Fate::Answer(reply), Some(call)) => {
                    self.origin.scope.hand_over(std::slice::from_ref(&call));
                    passage
                        .late
                        .extend(call.take_late().map(|late| (request, late)));
                    passage.answers.push((call, *reply));
                }
                (_, call) => passage.silenced.extend(call),
            }
        }
        passage
    }
}

/// The request under an id of its own, so that its reply is kept from the agent.
pub fn as_copy(request: &Bytes, call: Arc<Exchange>) -> (Bytes, Awaited) {
    let (id, via) = (
        Value::from(format!("drillbook-copy-{}", call.id)),
        Via::Copy,
    );
    (message::with_id(request, &id), Awaited { call, id, via })
}

impl Passage {
    pub fn content(&self) -> Bytes {
        message::join(&self.members, self.is_batch)
    }
}

impl Origin {
    /// A message that cannot be read may be any call, and is recorded as one.
    async fn admit_unread(&self, raw: &Bytes) -> Option<Arc<Exchange>> {
        let outline = Skim::of(raw);
        let mut message = Message::parse(&outline).unwrap_or_default();
        if message.method.is_none() && (message.result.is_none() || self.link.blocks_calls()) {
            message.method = Some(TOOLS_CALL.into());
        }
        let shown = text(raw);
        let params = message.params().unwrap_or_default();
        Some(self.admit(&message, params, Some(shown)).await?.0)
    }

    /// Returns the call that the message is part of, and whether that had begun already.
    async fn admit(
        &self,
        message: &Message<'_>,
        params: Params<'_>,
        unread: Option<String>,
    ) -> Option<(Arc<Exchange>, bool)> {
        let method = message.method.as_deref()?;
        if let ("notifications/cancelled", Some(id)) = (method, &params.request_id) {
            self.scope.cancel(id);
        }
        if message.id.is_none() && method != TOOLS_CALL && unread.is_none() {
            return None;
        }
        let id = message.id.clone().unwrap_or_default();
        let is_tool = method == TOOLS_CALL;
        let tool = if is_tool {
            params.name.clone()
        } else {
            Some(method.into())
        };
        let sequel = unread
            .is_none()
            .then(|| self.sequel(method, &params, &tool, &id))
            .flatten();
        let is_sequel = sequel.is_some();
        let call = match sequel {
            Some(call) => call,
            None => {
                let form = McpForm {
                    id: id.clone(),
                    plumbing: (!is_tool).then(|| method.into()),
                    is_typed: params
                        .meta
                        .as_ref()
                        .is_some_and(|meta| meta.get(PROTOCOL_VERSION).is_some()),
                    uri: params.uri.clone().unwrap_or_default(),
                    is_http: self.is_http,
                    session: self.session.clone(),
                    output_schema: tool
                        .as_ref()
                        .and_then(|tool| self.link.mcp.output_schema(tool)),
                };
                if is_tool {
                    lock(&self.link.run.mcp_tools).extend(tool.clone());
                }
                let arguments = if is_tool {
                    params.arguments
                } else {
                    message.params
                };
                let attempt = Attempt {
                    role: if is_tool {
                        CallRole::Tool
                    } else {
                        CallRole::Plumbing
                    },
                    tool,
                    headers: self.headers.clone(),
                    credentials: self.credentials.clone(),
                    is_unread: unread.is_some(),
                    request: unread
                        .unwrap_or_else(|| arguments.map_or("{}", |raw| raw.get()).into()),
                    ..Attempt::default()
                };
                Exchange::admit(&self.link, Form::Mcp(form), attempt).await
            }
        };
        let via = if is_sequel && method == "tasks/get" {
            Via::TaskStatus
        } else {
            Via::Result
        };
        self.scope.expect(Awaited {
            call: call.clone(),
            id,
            via,
        });
        Some((call, is_sequel))
    }

    fn sequel(
        &self,
        method: &str,
        params: &Params,
        tool: &Option<String>,
        id: &Value,
    ) -> Option<Arc<Exchange>> {
        let resume = |pause| self.link.mcp.resume(&pause);
        let answers_server = params.input_responses.is_some() || params.request_state.is_some();
        resume(Pause::Redirect {
            tool: tool.clone(),
            id: id.clone(),
        })
        .or_else(|| match method {
            "tasks/get" | "tasks/result" => resume(Pause::Task(params.task_id.clone()?)),
            _ if answers_server => resume(Pause::Input {
                tool: tool.clone(),
                state: params.request_state.clone(),
            }),
            _ => None,
        })
    }
}
