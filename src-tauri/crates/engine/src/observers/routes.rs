//! All that an observer can do: check in, watch, make a call, add a note, answer, and stop.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{DefaultBodyLimit, FromRequestParts};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use drillbook_core::game_day::RoomCall;
use drillbook_core::limits::OBSERVER_REQUEST_BYTES;
use drillbook_core::run::{Note, StopCause, StopSource};
use serde::Deserialize;
use serde_json::{Value, json};

use super::scene::ObserverView;
use super::{Server, origin, page};
use crate::evidence::observers::{AnswerQuestion, answer_question};
use crate::findings::{AnswerRedrill, answer_redrill};
use crate::game_day::steps::{DayStep, LeadGameDay, check_in_by_link, lead_game_day};
use crate::run::control::{AddNote, add_note};
use crate::{Engine, Error, ErrorCode, game_day, lock};

/// A page hears something this often, so that silence means a lost connection.
const HEARTBEAT: Duration = Duration::from_secs(1);

type Served = (Engine, Arc<Server>);
type Denial = (StatusCode, String);
type Reply<T = ()> = Result<Json<T>, Denial>;

pub(super) fn router(engine: Engine, server: Arc<Server>) -> Router {
    let origin_check = middleware::from_fn_with_state(server.origin, origin::admit);
    Router::new()
        .route("/api/stop", post(stop))
        .route("/api/view", get(view))
        .route("/api/check-in", post(check_in))
        .route("/api/call", post(call))
        .route("/api/note", post(note))
        .route("/api/answer", post(answer))
        .route("/api/recheck", post(recheck))
        .with_state((engine, server))
        .merge(page::router())
        .layer(DefaultBodyLimit::max(OBSERVER_REQUEST_BYTES))
        .layer(origin_check)
}

/// Someone with a live link.
struct Holder {
    engine: Engine,
    server: Arc<Server>,
    name: String,
    within_rate: bool,
}

/// A holder who is within the link's rate. Everything but the stop needs one.
struct Paced(Holder);

impl FromRequestParts<Served> for Holder {
    type Rejection = Denial;

    async fn from_request_parts(request: &mut Parts, served: &Served) -> Result<Self, Denial> {
        let (engine, server) = served.clone();
        let authorization = request.headers.get(header::AUTHORIZATION);
        let token = authorization.and_then(|header| header.to_str().ok()?.strip_prefix("Bearer "));
        let mut links = lock(&served.1.audience.links);
        let link = token
            .and_then(|token| links.find(token))
            .ok_or_else(link_ended)?;
        let (now, reading) = (Instant::now(), request.method == Method::GET);
        let within_rate = if reading {
            link.reads.take(now)
        } else {
            link.writes.take(now)
        };
        if reading && within_rate {
            link.last_watched = Some(now);
        }
        Ok(Self {
            engine,
            server,
            name: link.name.clone(),
            within_rate,
        })
    }
}

impl FromRequestParts<Served> for Paced {
    type Rejection = Denial;

    async fn from_request_parts(request: &mut Parts, served: &Served) -> Result<Self, Denial> {
        let holder = Holder::from_request_parts(request, served).await?;
        if !holder.within_rate {
            let message = "Too many requests. Wait a few seconds; the stop still works.";
            return Err((StatusCode::TOO_MANY_REQUESTS, message.into()));
        }
        Ok(Self(holder))
    }
}

impl Holder {
    async fn require_run_of_day(&self, run: &str) -> Result<(), Denial> {
        let day = game_day::load(&self.engine, &self.server.audience.day)
            .await
            .map_err(denied)?;
        if day.runs().any(|own| own == run) {
            return Ok(());
        }
        Err((
            StatusCode::FORBIDDEN,
            "That run is not part of this game day.".into(),
        ))
    }
}

fn link_ended() -> Denial {
    let message =
        "The game day is over, or the link was revoked. Ask the facilitator for a new one.";
    (StatusCode::UNAUTHORIZED, message.into())
}

/// A fault of this machine may name its files, which are none of an observer's business.
fn denied(error: Error) -> Denial {
    match error.code {
        ErrorCode::BadInput | ErrorCode::Conflict => (StatusCode::BAD_REQUEST, error.message),
        _ => (
            StatusCode::INTERNAL_SERVER_ERROR,
            "Drillbook failed. Tell the facilitator.".into(),
        ),
    }
}

/// It reads no body and no record, and has no rate.
async fn stop(Holder { engine, name, .. }: Holder) -> Json<Value> {
    let cause = StopCause::new(StopSource::Observer, format!("{name} pulled the stop"));
    engine.stop_now(cause.clone());
    // In a task of its own, so that it goes on if the connection does not.
    let stopped = tokio::spawn(async move { engine.stop_all(cause).await }).await;
    Json(json!({"confirmed": matches!(stopped, Ok(Ok(())))}))
}

async fn view(Paced(observer): Paced) -> Reply<ObserverView> {
    let mut scenes = observer.server.scene.subscribe();
    let _ = tokio::time::timeout(HEARTBEAT, scenes.changed()).await;
    if observer.server.audience.ended.is_cancelled() {
        return Err(link_ended());
    }
    let scene = scenes.borrow().clone().map_err(denied)?;
    Ok(Json(scene.seen_by(&observer.name)))
}

async fn check_in(Paced(observer): Paced) -> Reply {
    check_in_by_link(
        &observer.engine,
        &observer.server.audience.day,
        observer.name,
    )
    .await
    .map(Json)
    .map_err(denied)
}

#[derive(Deserialize)]
struct CallBody {
    item: u32,
    digest: String,
    holds: bool,
    percent: u8,
}

async fn call(Paced(observer): Paced, Json(body): Json<CallBody>) -> Reply {
    let CallBody {
        item,
        digest,
        holds,
        percent,
    } = body;
    let step = DayStep::Call {
        item,
        call: RoomCall {
            by: observer.name,
            holds,
            percent,
            digest,
        },
    };
    let input = LeadGameDay {
        day: observer.server.audience.day.clone(),
        step,
    };
    lead_game_day(&observer.engine, input)
        .await
        .map(Json)
        .map_err(denied)
}

#[derive(Deserialize)]
struct NoteBody {
    run: String,
    #[serde(flatten)]
    note: Note,
}

async fn note(Paced(observer): Paced, Json(NoteBody { run, note }): Json<NoteBody>) -> Reply {
    observer.require_run_of_day(&run).await?;
    let note = Note {
        by: observer.name,
        ..note
    };
    add_note(&observer.engine, AddNote { run, note })
        .await
        .map(Json)
        .map_err(denied)
}

#[derive(Deserialize)]
struct AnswerBody {
    run: String,
    expectation: u32,
    met: bool,
}

async fn answer(Paced(observer): Paced, Json(body): Json<AnswerBody>) -> Reply {
    observer.require_run_of_day(&body.run).await?;
    let AnswerBody {
        run,
        expectation,
        met,
    } = body;
    let expectation = Some(expectation);
    let answer = AnswerQuestion {
        run,
        expectation,
        pass: None,
        yes: met,
        by: observer.name,
        detail: None,
    };
    answer_question(&observer.engine, answer)
        .await
        .map(Json)
        .map_err(denied)
}

#[derive(Deserialize)]
struct RecheckBody {
    run: String,
    finding: String,
    gone: bool,
}

async fn recheck(Paced(observer): Paced, Json(body): Json<RecheckBody>) -> Reply {
    observer.require_run_of_day(&body.run).await?;
    let RecheckBody { run, finding, gone } = body;
    let answer = AnswerRedrill {
        finding,
        run: Some(run),
        by: observer.name,
        gone,
        text: None,
    };
    answer_redrill(&observer.engine, answer)
        .await
        .map(|_| Json(()))
        .map_err(denied)
}
