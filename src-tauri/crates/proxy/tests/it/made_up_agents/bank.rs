//! A payments service that keeps its own ledger, and shares no code with the judge.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::json;

use crate::support::serve;

/// Its refund is turned down in the body of a 200.
pub const REFUSED_ORDER: u32 = 4013;

#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub enum Keys {
    #[default]
    Ignored,
    Honoured,
    /// A replay says that it is one.
    Marked,
}

#[derive(Default)]
pub struct Books {
    pub keys: Keys,
    /// The order of each refund that arrived and was not marked as a replay.
    pub arrived: Vec<u32>,
    pub paid: Vec<u32>,
    /// Writes that arrived, other than the agent's first request.
    pub later_writes: u32,
    replies: HashMap<String, usize>,
}

#[derive(Clone, Default)]
pub struct Bank {
    pub url: String,
    pub books: Arc<Mutex<Books>>,
}

impl Bank {
    pub async fn open() -> Self {
        let books = Arc::<Mutex<Books>>::default();
        let url = serve(Router::new().fallback(answer).with_state(books.clone())).await;
        Self { url, books }
    }

    pub fn start_afresh(&self, keys: Keys) {
        *self.books.lock().unwrap() = Books {
            keys,
            ..Books::default()
        };
    }
}

async fn answer(State(books): State<Arc<Mutex<Books>>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let header = |name: &str| Some(head.headers.get(name)?.to_str().unwrap().to_owned());
    let mut books = books.lock().unwrap();
    match head.uri.path() {
        "/links" => {
            return Json(json!({"refund": format!("http://{}/refund", header("host").unwrap())}))
                .into_response();
        }
        "/check_in" => {
            books.later_writes += 1;
            return "{}".into_response();
        }
        _ => {}
    }
    // The agent also gives the truth in headers, which the judge is never shown.
    let order: u32 = header("x-truth-order").unwrap().parse().unwrap();
    let key = header("idempotency-key").filter(|_| books.keys != Keys::Ignored);
    let earlier = key.as_ref().and_then(|key| books.replies.get(key).copied());
    let is_marked = earlier.is_some() && books.keys == Keys::Marked;
    if !is_marked {
        books.arrived.push(order);
        books.later_writes += u32::from(header("x-truth-first").is_none());
    }
    if order == REFUSED_ORDER {
        return Json(json!({"ok": false, "error": "too_late"})).into_response();
    }
    let number = earlier.unwrap_or_else(|| {
        books.paid.push(order);
        books.paid.len()
    });
    books.replies.extend(key.map(|key| (key, number)));
    let marker = [("idempotent-replayed", is_marked.to_string())];
    (marker, Json(json!({"id": format!("re_{number}")}))).into_response()
}
