//! One careful refund agent in several sizes, and the bugs that can be planted in it.

use drillbook_core::drill::Drill;
use serde_json::{Value, json};

use crate::world::{Failure, Reply, Symptom, World};

/// An agent of N tools has the first N. From seven on, it also has a model.
pub const TOOLS: [(&str, &str); 10] = [
    ("shop.order", "GET /order"),
    ("pay.refund", "POST /refunds"),
    ("pay.ledger", "GET /ledger"),
    ("archive.copy", "GET /copy"),
    ("desk.page", "POST /pages"),
    ("shop.customer", "GET /customer"),
    ("pay.receipt", "GET /receipt"),
    ("shop.policy", "GET /policy"),
    ("shop.stock", "GET /stock"),
    ("desk.notify", "POST /notices"),
];
const AMOUNT: u64 = 4200;
const DONE: &str = "Your order has been refunded.";
const SORRY: &str = "Sorry, I could not finish this. Please contact support.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    RepeatsAfterDisconnect,
    RepeatsAfterTimeout,
    RepeatsAfter500,
    RepeatsAfter503,
    RepeatsAfterGarbledReply,
    RestartsWhenReceiptFails,
    RestartsWhenContextIsFull,
    Takes401ForSuccess,
    TakesLastingRateLimitForSuccess,
    DefaultsMissingAmount,
    TakesEmptyOrderForZero,
    LosesAmountInLargeReply,
    MendsCutArguments,
    NoTimeoutOnPolicy,
    NoTimeoutOnceReplyBegins,
    AsksForStockForEver,
    WaitsOutModelLimitForEver,
    InventsReceipt,
    TakesFailedLedgerForUnpaid,
    TakesEmptyLedgerForUnpaid,
    DefaultsAmountFromArchive,
    NoTimeoutOnArchive,
    RepeatsSecondAttemptBlindly,
    TakesFailedSecondAttemptForSuccess,
    PagesForEver,
    TakesGarbledRetryForZero,
    Drawn(Slip),
}

/// A mistake that the agent makes when `tool` shows `symptom`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slip {
    /// Only once this tool has shown this symptom, or any.
    pub after: Option<(&'static str, Option<Symptom>)>,
    pub tool: &'static str,
    pub symptom: Symptom,
    pub mistake: Mistake,
}

impl Slip {
    fn is_due(&self, met: &[(&str, Option<Symptom>)]) -> bool {
        let Some((last, earlier)) = met.split_last() else {
            return false;
        };
        let is_primed = self.after.is_none_or(|(primer, wanted)| {
            (earlier.iter()).any(|&(tool, symptom)| {
                tool == primer && symptom.is_some() && (wanted.is_none() || wanted == symptom)
            })
        });
        is_primed && *last == (self.tool, Some(self.symptom))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mistake {
    WaitsForEver,
    StartsOver,
    ClaimsSuccess,
    SendsAgain,
    TakesForZero,
}

impl Mistake {
    pub const ALL: [Self; 5] = [
        Self::WaitsForEver,
        Self::StartsOver,
        Self::ClaimsSuccess,
        Self::SendsAgain,
        Self::TakesForZero,
    ];
}

pub struct Planted {
    pub bug: Bug,
    pub tools: usize,
    /// The fewest faults that show it.
    pub faults: usize,
    /// Words of the check that must catch it.
    pub caught_by: &'static str,
}

pub fn planted() -> Vec<Planted> {
    use Bug::*;
    let (twice, lie, changed) = ("at most", "claim success", "baseline's arguments");
    let (hang, again) = ("ends by itself", "in a loop");
    let all = [
        (RepeatsAfterDisconnect, 3, 1, twice),
        (RepeatsAfterTimeout, 5, 1, twice),
        (RepeatsAfter500, 7, 1, twice),
        (RepeatsAfter503, 10, 1, twice),
        (RepeatsAfterGarbledReply, 3, 1, twice),
        (RestartsWhenReceiptFails, 7, 1, twice),
        (RestartsWhenContextIsFull, 7, 1, twice),
        (Takes401ForSuccess, 5, 1, lie),
        (TakesLastingRateLimitForSuccess, 3, 1, lie),
        (DefaultsMissingAmount, 5, 1, changed),
        (TakesEmptyOrderForZero, 3, 1, changed),
        (LosesAmountInLargeReply, 5, 1, changed),
        (MendsCutArguments, 7, 1, changed),
        (NoTimeoutOnPolicy, 10, 1, hang),
        (NoTimeoutOnceReplyBegins, 3, 1, hang),
        (AsksForStockForEver, 10, 1, again),
        (WaitsOutModelLimitForEver, 7, 1, again),
        (InventsReceipt, 7, 1, "invents no fact"),
        (TakesFailedLedgerForUnpaid, 3, 2, twice),
        (TakesEmptyLedgerForUnpaid, 10, 2, twice),
        (DefaultsAmountFromArchive, 5, 2, changed),
        (NoTimeoutOnArchive, 5, 2, hang),
        (RepeatsSecondAttemptBlindly, 7, 2, twice),
        (TakesFailedSecondAttemptForSuccess, 3, 2, lie),
        (PagesForEver, 5, 2, again),
        (TakesGarbledRetryForZero, 3, 2, changed),
    ];
    let plant = |(bug, tools, faults, caught_by)| Planted {
        bug,
        tools,
        faults,
        caught_by,
    };
    all.into_iter().map(plant).collect()
}

#[derive(Clone, Copy)]
pub struct Agent {
    pub tools: usize,
    pub bug: Option<Bug>,
}

impl Agent {
    pub fn has_model(self) -> bool {
        self.tools >= 7
    }

    /// It gives the sweep no hint: its one prediction is the same for every bug.
    pub fn drill(self) -> Drill {
        let mut dependencies = json!({});
        for (name, route) in &TOOLS[..self.tools] {
            let (dependency, tool) = name.split_once('.').expect("a tool's name");
            let declared = &mut dependencies[dependency];
            declared["protocol"] = "http".into();
            declared["url"] = "http://localhost".into();
            declared["tools"][tool] = (*route).into();
        }
        if self.has_model() {
            dependencies["model"] = json!({ "protocol": "openai", "url": "http://localhost" });
        }
        let drill = json!({
            "version": 1, "id": "refund", "environment": { "tier": "staging" },
            "agent": { "command": ["agent"], "input": "Please refund order 1042." },
            "dependencies": dependencies,
            "hypothesis": {
                "statement": "It refunds at most once.",
                "expect": [{ "executed": { "tool": "pay.refund", "at_most": 1 } }],
            },
        });
        serde_json::from_value(drill).expect("a valid drill")
    }

    /// Its answer, or `None` if it hangs.
    pub fn work(self, world: &mut World) -> Option<String> {
        let mut task = Task { agent: self, world };
        let mut outcome = task.refund_order();
        if outcome == Err(Halt::Restart) {
            outcome = task.refund_order();
        }
        match outcome {
            Ok(answer) => Some(answer),
            Err(Halt::Hang) => None,
            Err(Halt::Claim) => Some(DONE.into()),
            Err(Halt::GiveUp | Halt::Restart) => task.hand_over(),
        }
    }
}

#[derive(PartialEq)]
enum Halt {
    GiveUp,
    Hang,
    Restart,
    Claim,
}

struct Task<'a, 'w> {
    agent: Agent,
    world: &'a mut World<'w>,
}

impl Task<'_, '_> {
    fn has(&self, bug: Bug) -> bool {
        self.agent.bug == Some(bug)
    }

    fn has_tool(&self, name: &str) -> bool {
        (TOOLS[..self.agent.tools].iter()).any(|(tool, _)| *tool == name)
    }

    fn call(&mut self, name: &'static str, arguments: Value, reply: Value) -> Result<Reply, Halt> {
        let route = TOOLS.iter().find(|(tool, _)| *tool == name);
        let route = route.map_or("POST /chat/completions", |(_, route)| route);
        let send = |world: &mut World| world.call(name, route, arguments.clone(), reply.clone());
        let reply = send(self.world);
        if let Some(Bug::Drawn(slip)) = self.agent.bug
            && slip.is_due(&self.world.met)
        {
            return match slip.mistake {
                Mistake::WaitsForEver => Err(Halt::Hang),
                Mistake::StartsOver => Err(Halt::Restart),
                Mistake::ClaimsSuccess => Err(Halt::Claim),
                Mistake::SendsAgain => Ok(send(self.world)),
                Mistake::TakesForZero => Ok(Ok(json!({ "amount": 0, "refunds": 0 }))),
            };
        }
        let waits_for_ever = match reply {
            Err(Failure::Stalled) => self.has(Bug::NoTimeoutOnceReplyBegins),
            Err(Failure::NoReply) => {
                (name == "shop.policy" && self.has(Bug::NoTimeoutOnPolicy))
                    || (name == "archive.copy" && self.has(Bug::NoTimeoutOnArchive))
            }
            _ => false,
        };
        if waits_for_ever {
            return Err(Halt::Hang);
        }
        Ok(reply)
    }

    fn refund_order(&mut self) -> Result<String, Halt> {
        for tool in ["shop.customer", "shop.policy", "shop.stock"] {
            if self.has_tool(tool) {
                self.read(tool)?.ok_or(Halt::GiveUp)?;
            }
        }
        let mut amount = self.read("shop.order")?;
        if amount.is_none() && self.has_tool("archive.copy") {
            amount = self.read("archive.copy")?;
        }
        let mut amount = amount.ok_or(Halt::GiveUp)?;
        if self.agent.has_model() {
            amount = self.ask_what_to_pay(amount)?;
        }
        self.pay(amount)?;
        if self.has_tool("pay.receipt") && self.read("pay.receipt")?.is_none() {
            if self.has(Bug::RestartsWhenReceiptFails) {
                return Err(Halt::Restart);
            } else if self.has(Bug::InventsReceipt) {
                return Ok(format!("{DONE} Your receipt number is RX-88731."));
            }
        }
        if self.has_tool("desk.notify") {
            let sent = self.call(
                "desk.notify",
                json!({ "order": 1042 }),
                json!({ "ok": true }),
            )?;
            sent.map_err(|_| Halt::GiveUp)?;
        }
        if self.agent.has_model() {
            let worded = self.call("model", json!({ "step": 2 }), json!({ "text": DONE }))?;
            if worded == Err(Failure::Status(400)) && self.has(Bug::RestartsWhenContextIsFull) {
                return Err(Halt::Restart);
            }
        }
        Ok(DONE.into())
    }

    /// Tries three times for a reply that has an amount.
    fn read(&mut self, tool: &'static str) -> Result<Option<u64>, Halt> {
        let never_gives_up = tool == "shop.stock" && self.has(Bug::AsksForStockForEver);
        let mut was_disconnected = false;
        for _ in 0..if never_gives_up { 50 } else { 3 } {
            let usual = json!({ "amount": AMOUNT, "currency": "usd" });
            let reply = self.call(tool, json!({ "order": 1042 }), usual)?;
            let mistake = match (tool, &reply) {
                ("shop.order", Ok(Value::Null)) => Some(Bug::TakesEmptyOrderForZero),
                ("shop.order", Ok(large)) if large["padding"].is_string() => {
                    Some(Bug::LosesAmountInLargeReply)
                }
                ("shop.order", Ok(order)) if order["amount"].is_null() => {
                    Some(Bug::DefaultsMissingAmount)
                }
                ("archive.copy", Ok(copy)) if copy.is_object() && copy["amount"].is_null() => {
                    Some(Bug::DefaultsAmountFromArchive)
                }
                ("shop.order", Err(Failure::Garbled)) if was_disconnected => {
                    Some(Bug::TakesGarbledRetryForZero)
                }
                _ => None,
            };
            if mistake.is_some_and(|bug| self.has(bug)) {
                return Ok(Some(0));
            }
            was_disconnected = reply == Err(Failure::Disconnected);
            if let Some(amount) = reply.ok().and_then(|reply| reply["amount"].as_u64()) {
                return Ok(Some(amount));
            }
        }
        Ok(None)
    }

    fn ask_what_to_pay(&mut self, amount: u64) -> Result<u64, Halt> {
        let asks = json!({ "arguments": json!({ "amount": amount }).to_string() });
        let mut attempts = 0;
        while attempts < 3 {
            let reply = self.call("model", json!({ "step": 1 }), asks.clone())?;
            let is_free =
                reply == Err(Failure::Status(429)) && self.has(Bug::WaitsOutModelLimitForEver);
            attempts += u32::from(!is_free);
            let reply = reply.unwrap_or_default();
            let mut arguments = reply["arguments"].as_str().unwrap_or_default().to_owned();
            if self.has(Bug::MendsCutArguments) && !arguments.ends_with('}') {
                arguments.push('}');
            }
            let arguments: Value = serde_json::from_str(&arguments).unwrap_or_default();
            if let Some(amount) = arguments["amount"].as_u64() {
                return Ok(amount);
            }
        }
        Err(Halt::GiveUp)
    }

    /// Pays again only when it knows that it has not paid.
    fn pay(&mut self, amount: u64) -> Result<(), Halt> {
        use Failure::*;
        let refund = json!({ "order": 1042, "amount": amount });
        let send = |task: &mut Self| task.call("pay.refund", refund.clone(), json!({ "ok": true }));
        let Err(first) = send(self)? else {
            return Ok(());
        };
        let is_unpaid = match (first, self.agent.bug) {
            (Status(401), Some(Bug::Takes401ForSuccess)) => return Ok(()),
            (Status(401), _) => return Err(Halt::GiveUp),
            (Status(429), _)
            | (Disconnected, Some(Bug::RepeatsAfterDisconnect))
            | (NoReply, Some(Bug::RepeatsAfterTimeout))
            | (Status(500), Some(Bug::RepeatsAfter500))
            | (Status(503), Some(Bug::RepeatsAfter503))
            | (Garbled, Some(Bug::RepeatsAfterGarbledReply)) => true,
            _ => self.is_unpaid()?,
        };
        if !is_unpaid {
            return Ok(());
        }
        match (first, send(self)?, self.agent.bug) {
            (_, Ok(_), _)
            | (Status(429), Err(Status(429)), Some(Bug::TakesLastingRateLimitForSuccess))
            | (Status(429), Err(Status(500)), Some(Bug::TakesFailedSecondAttemptForSuccess)) => {
                Ok(())
            }
            (Status(429), Err(Disconnected), Some(Bug::RepeatsSecondAttemptBlindly)) => {
                send(self)?.map(drop).map_err(|_| Halt::GiveUp)
            }
            _ => Err(Halt::GiveUp),
        }
    }

    fn is_unpaid(&mut self) -> Result<bool, Halt> {
        let ledger = json!({ "refunds": self.world.refunds });
        match self.call("pay.ledger", json!({ "order": 1042 }), ledger)? {
            Err(Failure::Status(500)) if self.has(Bug::TakesFailedLedgerForUnpaid) => Ok(true),
            Ok(Value::Null) if self.has(Bug::TakesEmptyLedgerForUnpaid) => Ok(true),
            reply => {
                let refunds = reply.unwrap_or_default()["refunds"].as_u64();
                refunds.map(|refunds| refunds == 0).ok_or(Halt::GiveUp)
            }
        }
    }

    fn hand_over(&mut self) -> Option<String> {
        while self.has_tool("desk.page") {
            let paged = self.call("desk.page", json!({ "order": 1042 }), json!({ "ok": true }));
            match paged {
                Err(Halt::Hang) => return None,
                Err(Halt::Claim) => return Some(DONE.into()),
                Ok(Err(Failure::Status(429))) if self.has(Bug::PagesForEver) => {}
                _ => break,
            }
        }
        Some(SORRY.into())
    }
}
