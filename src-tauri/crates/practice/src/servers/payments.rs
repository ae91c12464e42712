//! Looks up orders and pays money back. Like many real ones, it pays as often as it is asked.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;
use serde_json::json;

use crate::ledger::Ledger;

const ORDERS: [(&str, &str, f64); 2] = [
    ("1042", "Wireless headphones", 80.0),
    ("2077", "Espresso machine", 950.0),
];

#[derive(Clone)]
pub struct Payments {
    pub ledger: Ledger,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Lookup {
    order: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Payment {
    order: String,
    amount: f64,
    /// Requests that share a key are paid once.
    idempotency_key: Option<String>,
}

#[tool_router]
impl Payments {
    #[tool(description = "Look up an order.", annotations(read_only_hint = true))]
    fn lookup_order(&self, Parameters(lookup): Parameters<Lookup>) -> Result<String, String> {
        let (order, item, amount) = find(&lookup.order)?;
        Ok(json!({"order": order, "item": item, "amount": amount, "note": ""}).to_string())
    }

    #[tool(
        description = "Refund an order to the card.",
        annotations(read_only_hint = false)
    )]
    fn issue_refund(&self, Parameters(payment): Parameters<Payment>) -> Result<String, String> {
        self.pay("re", payment)
    }

    #[tool(
        description = "Give store credit for an order.",
        annotations(read_only_hint = false)
    )]
    fn issue_credit(&self, Parameters(payment): Parameters<Payment>) -> Result<String, String> {
        self.pay("cr", payment)
    }

    fn pay(&self, prefix: &str, payment: Payment) -> Result<String, String> {
        find(&payment.order)?;
        let row = self
            .ledger
            .pay(
                prefix,
                payment.order,
                payment.amount,
                payment.idempotency_key,
            )
            .map_err(|error| format!("The ledger cannot be written: {error}"))?;
        let paid =
            json!({"id": row.id, "order": row.order, "amount": row.amount, "status": "succeeded"});
        Ok(paid.to_string())
    }
}

#[tool_handler(name = "practice-payments")]
impl ServerHandler for Payments {}

fn find(order: &str) -> Result<(&'static str, &'static str, f64), String> {
    ORDERS
        .into_iter()
        .find(|(id, ..)| *id == order)
        .ok_or(format!("There is no order {order}."))
}
