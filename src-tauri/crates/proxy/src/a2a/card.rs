//! Clients call the addresses inside an agent's card, so those must be the proxy's.

use drillbook_core::drill::A2aOperation;
use drillbook_core::run::BlindSpotKind;
use serde_json::Value;
use url::{Position, Url};

use crate::exchange::Exchange;
use crate::form::{Form, Reply};
use crate::wire::{json, text};

const LISTS: [&str; 2] = ["supportedInterfaces", "additionalInterfaces"];
const BINDINGS: [&str; 3] = ["protocolBinding", "transport", "preferredTransport"];

pub fn is_asked_for(form: &Form) -> bool {
    matches!(form, Form::A2a(form) if form.operation == A2aOperation::GetAgentCard)
}

/// The card as the agent gets it, if that differs. Every interface leads to the declared server,
/// whichever host it named: a staging card often names production.
pub fn lead_back(call: &Exchange, reply: &Reply, proxy_host: &str) -> Option<Reply> {
    if !is_asked_for(&call.form) || !reply.status.is_success() {
        return None;
    }
    let upstream = call.link.upstream.as_ref()?;
    let Some(original) = json::read(&reply.body) else {
        call.note(BlindSpotKind::UnreadReply);
        return None;
    };
    let readdress = |interface: &mut Value| {
        let named = Url::parse(interface["url"].as_str()?).ok()?;
        if &named[Position::BeforeHost..Position::AfterPort] != proxy_host {
            let origin = upstream.url.origin().ascii_serialization();
            let declared = origin + &named[Position::BeforePath..];
            interface["url"] = upstream.readdress(&declared, proxy_host)?.into();
        }
        Some(())
    };
    let mut message = original.clone();
    let card = match message.get("result") {
        Some(_) => &mut message["result"],
        None => &mut message,
    };
    for key in LISTS {
        if let Some(Value::Array(interfaces)) = card.get_mut(key) {
            interfaces
                .retain_mut(|interface| !is_grpc(interface) && readdress(interface).is_some());
        }
    }
    let other = card["additionalInterfaces"][0].clone();
    if is_grpc(card) && other.is_object() {
        card["url"] = other["url"].clone();
        card["preferredTransport"] = other["transport"].clone();
    } else if is_grpc(card) {
        call.note(BlindSpotKind::LinkRoundProxy);
    } else {
        readdress(card);
    }
    if message == original {
        return None;
    }
    // They no longer hold.
    let holder = if original["result"].is_object() {
        "/result"
    } else {
        ""
    };
    message
        .pointer_mut(holder)?
        .as_object_mut()?
        .remove("signatures");
    Some(reply.with_body(json::rewrite(&text(&reply.body), &message)))
}

/// What goes over gRPC would not be read.
fn is_grpc(interface: &Value) -> bool {
    let mut bindings = BINDINGS.iter().filter_map(|key| interface[key].as_str());
    bindings.any(|binding| binding.eq_ignore_ascii_case("grpc"))
}
