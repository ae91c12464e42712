//! The loop that most agents start as. It works until something fails.
//!
//! It runs whatever the model asks for, hands every error back to the model, sets no deadline,
//! and takes any reply as whole. `fixed.rs` is the same loop after a few game days.

use super::chat::{Chat, ModelError, Reply, ToolCall};
use super::tools::Tools;
use crate::FleetError;

const TURNS: usize = 12;

pub async fn answer(mut chat: Chat, mut tools: Tools) -> Result<String, FleetError> {
    tools.list().await?;
    for _ in 0..TURNS {
        let reply = ask(&chat, &tools).await?;
        if reply.calls.is_empty() {
            return Ok(reply.text);
        }
        let mut results = vec![];
        for call in &reply.calls {
            let result = carry_out(call, &mut tools).await;
            results.push(result.unwrap_or_else(|error| {
                eprintln!("{} failed: {error}", call.name);
                format!("Error: {error}")
            }));
        }
        chat.extend(&reply, results);
    }
    Err(format!("no answer after {TURNS} turns").into())
}

/// Three tries, back to back.
async fn ask(chat: &Chat, tools: &Tools) -> Result<Reply, ModelError> {
    let offered = tools.definitions();
    for _ in 0..2 {
        if let Ok(reply) = chat.ask(&offered).await {
            return Ok(reply);
        }
    }
    chat.ask(&offered).await
}

async fn carry_out(call: &ToolCall, tools: &mut Tools) -> Result<String, FleetError> {
    tools.pause().await;
    Ok(tools
        .call(&call.name, serde_json::from_str(&call.arguments)?)
        .await?)
}
