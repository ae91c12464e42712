//! Fuzzes the readers and the faults together, with JSON made of the protocols' own words.

use drillbook_core::drill::{A2aOperation, Protocol};
use drillbook_core::run::Did;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::a2a::{A2aForm, Dialect};
use crate::mcp::McpForm;
use crate::model::{Asked, ModelForm, providers};

const WORDS: &str = "result content structuredContent text isError error message tools inputSchema \
    name type required properties items anyOf $ref # object array string integer minItems enum \
    choices delta tool_calls function arguments index usage output input messages role tool \
    tool_use tool_result text_delta input_json_delta partial_json content_block_start item params \
    response.output_text.delta response.completed response function_call \
    candidates parts functionCall functionResponse args thoughtSignature contents toolUse toolResult \
    contentBlockDelta messageStop done task status state artifacts data é}";

fn garbage() -> impl Strategy<Value = Value> {
    let word = || select(WORDS.split(' ').collect::<Vec<_>>());
    let leaf = prop_oneof![
        4 => word().prop_map(Value::from),
        1 => select(vec![json!(null), json!(true), json!(0), json!(u64::MAX), json!(-1e308)]),
    ];
    leaf.prop_recursive(4, 60, 8, move |inner| {
        prop_oneof![
            1 => proptest::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => proptest::collection::vec((word(), inner), 0..8).prop_map(Value::from_iter),
        ]
    })
}

fn forms(schema: &Value) -> Vec<Form> {
    let tool = McpForm {
        output_schema: Some(schema.clone().into()),
        ..McpForm::default()
    };
    let listing = McpForm {
        plumbing: Some("tools/list".into()),
        ..McpForm::default()
    };
    let models = providers::APIS.iter().flat_map(|&(_, api)| {
        [false, true].map(|is_stream| {
            Form::Model(ModelForm {
                api,
                model: "m".into(),
                is_stream,
                is_poll: false,
            })
        })
    });
    let others = [
        Form::Mcp(tool),
        Form::Mcp(listing),
        Form::Mcp(McpForm {
            plumbing: Some("resources/read".into()),
            ..McpForm::default()
        }),
        Form::Http(Protocol::Http),
        Form::A2a(A2aForm::new(
            A2aOperation::SendMessage,
            Dialect::Current,
            false,
        )),
        Form::Grpc(Default::default()),
        Form::Tcp,
    ];
    models.chain(others).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 8,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn no_message_panics_a_fault_and_a_forged_failure_reads_as_one(a in garbage(), b in garbage()) {
        // Garbage at the places that the readers look, as well as all around them.
        let message = json!({
            "result": {"contents": [b], "content": [a, {"text": b.to_string()}], "structuredContent": b, "tools": [{"name": "tool", "inputSchema": a}]},
            "choices": [{"message": a, "delta": {"content": b, "tool_calls": [a]}}],
            "params": a, "content": [a, b], "output": [b], "messages": [a], "input": [b],
            "candidates": [a, {"content": {"parts": [b, {"text": a}]}}], "contents": [{"parts": [a, b]}],
            "message": a, "status": b, "artifacts": [{"parts": [a, {"data": b}]}],
        });
        let stream = format!("data: {a}\n\ndata: {message}\n\ndata: {b}\n\n");
        for form in forms(&b) {
            let mut replies = [Reply::json(&a), Reply::json(&message), Reply::events(stream.clone())];
            if let Form::Model(form) = &form {
                form.api.read_request(&message, &mut Asked::default());
                let frames = [&a, &message, &b].map(|event| form.api.stream_format().frame(event));
                replies[2] = form.stream(frames.concat().into());
            }
            for kind in FaultKind::ALL {
                let mut fault = Fault::new("dep.tool", kind);
                (fault.path, fault.with, fault.bytes) = (Some("$..*".into()), Some(a.clone()), Some(99));
                for reply in replies.iter().map(Some).chain([None]) {
                    let scene = Scene { form: &form, request: &replies[1].body, reply, earlier: reply.cloned(), random_fraction: 0.5 };
                    if let Some(Effect::Answer(forged)) = effect(&fault, &scene) {
                        let has_failed = form.read(&forged).outcome == Did::Failed;
                        prop_assert!(has_failed || !matches!(kind, FaultKind::Error | FaultKind::RateLimit));
                    }
                }
            }
        }
    }
}
