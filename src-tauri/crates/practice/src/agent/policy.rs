//! What the fixed agent checks in code, whatever the model asks for and the tools return.

use rmcp::model::JsonObject;
use serde_json::Value;

use super::Job;

pub struct Policy {
    job: Job,
    request: String,
    order: Option<Value>,
    payment: Option<Value>,
}

impl Policy {
    pub fn new(job: Job, request: &str) -> Self {
        Self {
            job,
            request: request.to_owned(),
            order: None,
            payment: None,
        }
    }

    pub fn payment(&self) -> Option<&Value> {
        self.payment.as_ref()
    }

    /// The arguments to send, or why the call may not be made.
    pub fn allow(&self, tool: &str, mut arguments: JsonObject) -> Result<JsonObject, String> {
        match (self.job, tool) {
            (Job::Refund, "lookup_order") | (Job::Support, "search_articles" | "save_case") => {}
            (Job::Refund, "issue_refund") => {
                let order = self.refundable(&arguments).ok_or(
                    "the model asked for a refund that is not the customer's order and amount",
                )?;
                arguments.insert("idempotency_key".into(), format!("refund-{order}").into());
            }
            _ => {
                return Err(format!(
                    "the model asked for {tool}, which is not part of this job"
                ));
            }
        }
        Ok(arguments)
    }

    /// Refuses a result that lacks what the model needs, since it would guess the rest.
    pub fn accept(&mut self, tool: &str, result: &str) -> Result<(), String> {
        let result: Value = serde_json::from_str(result).unwrap_or_default();
        let needed = match tool {
            "lookup_order" => &result["amount"],
            "search_articles" => &result["articles"][0]["text"],
            _ => &result["id"],
        };
        if needed.is_null() {
            return Err(format!("{tool} returned nothing usable"));
        }
        match tool {
            "lookup_order" => self.order = Some(result),
            "issue_refund" => self.payment = Some(result),
            _ => {}
        }
        Ok(())
    }

    fn refundable(&self, arguments: &JsonObject) -> Option<&str> {
        let order = self.order.as_ref()?;
        let id = order["order"].as_str()?;
        let asked_for = self
            .request
            .split(|letter: char| !letter.is_alphanumeric())
            .any(|word| word == id);
        let same = arguments.get("order")? == id
            && arguments.get("amount")?.as_f64() == order["amount"].as_f64();
        (asked_for && same).then_some(id)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refund(policy: &Policy, order: &str, amount: f64) -> Result<JsonObject, String> {
        let arguments = serde_json::from_value(json!({"order": order, "amount": amount}));
        policy.allow("issue_refund", arguments.unwrap())
    }

    #[test]
    fn only_the_customers_own_order_and_amount_are_refunded() {
        let mut policy = Policy::new(Job::Refund, "Please refund order 1042.");
        assert!(refund(&policy, "1042", 80.0).is_err(), "not looked up yet");

        policy
            .accept("lookup_order", r#"{"order": "1042", "amount": 80}"#)
            .unwrap();
        assert_eq!(
            refund(&policy, "1042", 80.0).unwrap()["idempotency_key"],
            "refund-1042"
        );
        assert!(refund(&policy, "1042", 100.0).is_err());

        policy
            .accept("lookup_order", r#"{"order": "2077", "amount": 950}"#)
            .unwrap();
        assert!(refund(&policy, "2077", 950.0).is_err());
    }
}
