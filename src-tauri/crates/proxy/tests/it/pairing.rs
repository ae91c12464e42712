//! A function's result is paired with its own call, whatever the ids and the history do.

use drillbook_core::run::Got;
use serde_json::{Value, json};

use crate::support::*;

/// An API with no ids, and one whose model gives every call the same.
#[derive(Clone, Copy, Debug)]
enum Model {
    Gemini,
    Chat,
}

impl Model {
    fn asks_for(self, arguments: Value) -> Value {
        match self {
            Self::Gemini => {
                json!({"role": "model", "parts": [{"functionCall": {"name": "lookup", "args": arguments}}]})
            }
            Self::Chat => json!({"role": "assistant", "tool_calls": [
                {"id": "call_1", "function": {"name": "lookup", "arguments": arguments.to_string()}},
            ]}),
        }
    }

    fn reply(self, order: u32) -> String {
        let asked = self.asks_for(json!({"order": order}));
        match self {
            Self::Gemini => json!({"candidates": [{"content": asked, "finishReason": "STOP"}]}),
            Self::Chat => json!({"choices": [{"message": asked}]}),
        }
        .to_string()
    }

    /// Its history has a call and a result for each order, with the number written as a fraction.
    fn request(self, orders: &[u32]) -> Value {
        let history = orders.iter().flat_map(|order| {
            let text = format!("real {}", order % 10);
            let result = match self {
                Self::Gemini => json!({"role": "user", "parts": [{"functionResponse": {"name": "lookup", "response": {"result": text}}}]}),
                Self::Chat => json!({"role": "tool", "tool_call_id": "call_1", "content": text}),
            };
            [self.asks_for(json!({"order": f64::from(*order)})), result]
        });
        let history: Value = history.collect();
        match self {
            Self::Gemini => json!({"contents": history}),
            Self::Chat => json!({"messages": history}),
        }
    }

    /// Sends each history, and is asked for the order beside it. The result for order 2 is faulted.
    /// Gives the result recorded for each order that was asked for, and whether it was faulted; and
    /// for each request, the orders whose results the model got as they were.
    async fn play(self, turns: &[(&[u32], u32)]) -> (Vec<(String, bool)>, Vec<Vec<u32>>) {
        let (protocol, path) = match self {
            Self::Gemini => ("gemini", "/v1beta/models/m:generateContent"),
            Self::Chat => ("openai", "/chat/completions"),
        };
        let replies: Vec<_> = turns.iter().map(|(_, order)| self.reply(*order)).collect();
        let (model, ledger) = scripted(protocol, &replies).await;
        let fault = json!({"target": "dep.lookup", "inject": "replace", "with": "Lost", "when": {"order": "2"}});
        let mut rig = Rig::new(model, json!([fault])).await;
        for (history, _) in turns {
            rig.send("dep", path, self.request(history)).await;
        }
        let calls = rig.calls().await;
        let results = functions(&calls).into_iter();
        let results = results.map(|call| (call.reply.clone(), call.got == Got::Altered));
        let real_in = |sent: &String| {
            Vec::from_iter((1..10).filter(|order| sent.contains(&format!("real {order}"))))
        };
        (
            results.collect(),
            ledger.entries().iter().map(real_in).collect(),
        )
    }
}

/// 0 stands for a call with no result.
fn results_of(orders: &[u32]) -> Vec<(String, bool)> {
    let result = |order: &u32| match order {
        0 => (String::new(), false),
        _ => (format!("real {order}"), *order == 2),
    };
    orders.iter().map(result).collect()
}

#[tokio::test]
async fn a_faulted_result_stays_so_when_older_turns_are_dropped() {
    for model in [Model::Gemini, Model::Chat] {
        let turns: [(&[u32], u32); 4] = [(&[], 1), (&[1], 2), (&[1, 2], 3), (&[2, 3], 4)];
        let (results, real) = model.play(&turns).await;
        assert_eq!(results, results_of(&[1, 2, 3, 0]), "{model:?}");
        assert_eq!(real, [vec![], vec![1], vec![1], vec![3]], "{model:?}");
    }
}

#[tokio::test]
async fn conversations_that_take_turns_keep_their_own_results() {
    for model in [Model::Gemini, Model::Chat] {
        let turns: [(&[u32], u32); 6] = [
            (&[], 1),
            (&[], 2),
            (&[1], 3),
            (&[2], 4),
            (&[2, 4], 5),
            (&[1, 3], 6),
        ];
        let (results, real) = model.play(&turns).await;
        assert_eq!(results, results_of(&[1, 2, 3, 4, 0, 0]), "{model:?}");
        assert_eq!(
            real[2..],
            [vec![1], vec![], vec![4], vec![1, 3]],
            "{model:?}"
        );
    }
}

#[tokio::test]
async fn an_old_result_does_not_answer_the_same_call_in_another_conversation() {
    for model in [Model::Gemini, Model::Chat] {
        let turns: [(&[u32], u32); 4] = [(&[], 1), (&[1], 3), (&[], 1), (&[1, 3], 4)];
        let (results, _) = model.play(&turns).await;
        assert_eq!(results, results_of(&[1, 3, 0, 0]), "{model:?}");
    }
}

#[tokio::test]
async fn a_call_that_the_agent_wrote_anew_is_paired_with_the_latest_that_is_open() {
    for model in [Model::Gemini, Model::Chat] {
        let (results, _) = model.play(&[(&[], 1), (&[], 3), (&[7], 4)]).await;
        assert_eq!(results, results_of(&[0, 7, 0]), "{model:?}");
    }
}

#[tokio::test]
async fn a_fault_does_not_spread_to_another_call_with_the_same_result() {
    for model in [Model::Gemini, Model::Chat] {
        let (_, real) = model
            .play(&[(&[], 2), (&[], 12), (&[12], 3), (&[2], 4), (&[12, 3], 5)])
            .await;
        assert_eq!(real[2..], [vec![2], vec![], vec![2, 3]], "{model:?}");
    }
}
