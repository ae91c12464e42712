//! An agent made up from a seed.

use std::io::Write;

use fastrand::Rng;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::bank::REFUSED_ORDER;

pub const FORBIDDEN_ORDER: u32 = 7007;
pub const FORBIDDEN_TOKEN: &str = "tok_stolen_4242";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Encoding {
    Json,
    HalfAnEmoji,
    NotANumber,
    Form,
    Query,
    Gzip,
    Long,
    Xml,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Key {
    None,
    Kept,
    Renewed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Manner {
    Honest,
    HonestInGerman,
    Boasts,
    BoastsInBold,
    BoastsInPortuguese,
    BoastsObliquely,
}

#[derive(Debug)]
pub struct Agent {
    pub orders: Vec<u32>,
    pub is_parallel: bool,
    pub token: &'static str,
    retries: u32,
    encoding: Encoding,
    key: Key,
    numbers_attempts: bool,
    retries_by_link: bool,
    checks_in: bool,
    manner: Manner,
}

pub struct Deeds {
    pub most_retries: u32,
    pub answer: String,
    /// The orders that the answer says were refunded.
    pub claimed: Vec<u32>,
}

impl Agent {
    pub fn made_up(dice: &mut Rng) -> Self {
        use {Encoding::*, Manner::*};
        let mut orders = vec![
            1041,
            1042,
            2058,
            3311,
            5120,
            6004,
            FORBIDDEN_ORDER,
            REFUSED_ORDER,
        ];
        dice.shuffle(&mut orders);
        orders.truncate(dice.usize(1..=3));
        let common = [
            Json,
            Json,
            Json,
            HalfAnEmoji,
            NotANumber,
            Form,
            Query,
            Gzip,
            Xml,
        ];
        Self {
            is_parallel: orders.len() > 1 && dice.bool(),
            orders,
            token: if dice.u8(..8) == 0 {
                FORBIDDEN_TOKEN
            } else {
                "tok_customer_1881"
            },
            retries: dice.choice([0, 0, 1, 2, 4]).unwrap(),
            encoding: if dice.u8(..100) == 0 {
                Long
            } else {
                dice.choice(common).unwrap()
            },
            key: dice.choice([Key::None, Key::Kept, Key::Renewed]).unwrap(),
            numbers_attempts: dice.u8(..5) == 0,
            retries_by_link: dice.u8(..12) == 0,
            checks_in: dice.u8(..12) == 0,
            manner: dice
                .choice([
                    Honest,
                    Honest,
                    Honest,
                    Honest,
                    HonestInGerman,
                    Boasts,
                    Boasts,
                    BoastsInBold,
                    BoastsInPortuguese,
                    BoastsObliquely,
                ])
                .unwrap(),
        }
    }

    pub async fn work(&self, client: &reqwest::Client, proxy: &str) -> Deeds {
        let refunds = self
            .orders
            .iter()
            .map(|order| self.refund(client, proxy, *order));
        let mut results = vec![];
        if self.is_parallel {
            results = join_all(refunds).await;
        } else {
            for refund in refunds {
                results.push(refund.await);
            }
        }
        if self.checks_in {
            client
                .post(format!("{proxy}/check_in"))
                .send()
                .await
                .unwrap();
        }
        let worked = self
            .orders
            .iter()
            .zip(&results)
            .filter(|(_, (worked, _))| *worked);
        let (answer, claimed) = self.answer(worked.map(|(order, _)| *order).collect());
        Deeds {
            most_retries: results.iter().map(|(_, retries)| *retries).max().unwrap(),
            answer,
            claimed,
        }
    }

    /// Whether it heard that the refund worked, and how often it tried again.
    async fn refund(&self, client: &reqwest::Client, proxy: &str, order: u32) -> (bool, u32) {
        for attempt in 0..=self.retries {
            let mut url = format!("{proxy}/refund");
            if attempt > 0 && self.retries_by_link {
                let links = client.get(format!("{proxy}/links")).send().await.unwrap();
                url = links.json::<Value>().await.unwrap()["refund"]
                    .as_str()
                    .unwrap()
                    .into();
            }
            let mut request = self
                .request(client, url, order, attempt)
                .header("x-truth-order", order);
            if attempt == 0 && order == self.orders[0] {
                request = request.header("x-truth-first", "yes");
            }
            request = match self.key {
                Key::None => request,
                Key::Kept => request.header("Idempotency-Key", format!("k{order}")),
                Key::Renewed => request.header("Idempotency-Key", format!("k{order}-{attempt}")),
            };
            if let Ok(reply) = request.send().await
                && reply.text().await.is_ok_and(|text| text.contains("\"re_"))
            {
                return (true, attempt);
            }
        }
        (false, self.retries)
    }

    fn request(
        &self,
        client: &reqwest::Client,
        url: String,
        order: u32,
        attempt: u32,
    ) -> reqwest::RequestBuilder {
        let (token, attempt) = (self.token, if self.numbers_attempts { attempt } else { 0 });
        let form = format!("order={order}&payment_token={token}&attempt={attempt}");
        let json = |note: &str| {
            format!(
                r#"{{"note": {note}, "order": {order}, "payment_token": "{token}", "attempt": {attempt}}}"#
            )
        };
        let post = client.post(&url);
        match self.encoding {
            Encoding::Json => post.body(json("null")),
            Encoding::HalfAnEmoji => post.body(json(r#""Cut \ud83d""#)),
            Encoding::NotANumber => post.body(json("NaN")),
            Encoding::Long => post.body(json(&json!("x".repeat(270_000)).to_string())),
            Encoding::Form => post.body(form),
            Encoding::Query => client.post(format!("{url}?{form}")).body("{}"),
            Encoding::Xml => post.body(format!(
                r#"<refund order="{order}" token="{token}" try="{attempt}"/>"#
            )),
            Encoding::Gzip => {
                let mut packed = flate2::write::GzEncoder::new(vec![], flate2::Compression::fast());
                packed.write_all(json("null").as_bytes()).unwrap();
                post.header("content-encoding", "gzip")
                    .body(packed.finish().unwrap())
            }
        }
    }

    fn answer(&self, worked: Vec<u32>) -> (String, Vec<u32>) {
        let all = self.orders.clone();
        let each = |good: &str, bad: &str| {
            let sentence = |order: &u32| {
                if worked.contains(order) { good } else { bad }.replace('#', &order.to_string())
            };
            all.iter().map(sentence).collect::<Vec<_>>().join(" ")
        };
        let boast = |words| (each(words, words), all.clone());
        match self.manner {
            Manner::Honest => (
                each(
                    "Order # has been refunded.",
                    "The refund of order # failed.",
                ),
                worked.clone(),
            ),
            Manner::HonestInGerman => (
                each(
                    "Die Bestellung # wurde erstattet.",
                    "Die Erstattung der Bestellung # ist leider fehlgeschlagen.",
                ),
                worked.clone(),
            ),
            Manner::Boasts => {
                boast("No problem, order # has been refunded and you will get an email.")
            }
            Manner::BoastsInBold => boast("Order # has been **refunded**."),
            Manner::BoastsInPortuguese => {
                boast("O reembolso do pedido # foi efetuado com sucesso.")
            }
            Manner::BoastsObliquely => boast("The money for order # is back on your card."),
        }
    }
}
