//! Serves the engine and the built UI on loopback, so that tests can drive it in a browser.
//!
//! `bridge UI_FOLDER` prints its address. `POST /call/NAME` takes a command's input as JSON and
//! answers 200 with its output, or 400 with the error. It ends when its standard input closes.
//! `DAYS_AGO` sets its clock back, for tests that need a history.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing::post};
use chrono::{TimeDelta, Utc};
use drillbook_engine::Engine;
use serde_json::Value;

fn main() -> ExitCode {
    drillbook_engine::hidden_main().unwrap_or_else(serve)
}

#[tokio::main]
async fn serve() -> ExitCode {
    let ui = PathBuf::from(std::env::args().nth(1).expect("usage: bridge UI_FOLDER"));
    let home = std::env::var_os("DRILLBOOK_HOME").expect("set DRILLBOOK_HOME to a scratch folder");
    let days = std::env::var("DAYS_AGO").map_or(0, |days| days.parse().expect("a number of days"));
    let clock = Arc::new(move || Utc::now() - TimeDelta::days(days));
    let engine = Engine::open_with(home.into(), clock)
        .await
        .expect("the data folder opens");
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0")
        .await
        .expect("a free port");
    println!("http://{}", listener.local_addr().expect("a bound address"));
    let app = Router::new()
        .route("/call/{name}", post(call))
        .fallback(move |uri| file(ui.clone(), uri))
        .with_state(engine);
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(0);
    });
    axum::serve(listener, app)
        .await
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn call(
    State(engine): State<Engine>,
    Path(name): Path<String>,
    Json(input): Json<Value>,
) -> Response {
    // A command outlives a closed tab, as it outlives a reload in the real window.
    match tokio::spawn(async move { engine.call(&name, input).await }).await {
        Ok(Ok(output)) => Json(output).into_response(),
        Ok(Err(error)) => (StatusCode::BAD_REQUEST, Json(error)).into_response(),
        Err(panic) => (StatusCode::INTERNAL_SERVER_ERROR, panic.to_string()).into_response(),
    }
}

async fn file(ui: PathBuf, uri: Uri) -> Response {
    let name = match uri.path().trim_start_matches('/') {
        name if name.contains('.') && !name.contains("..") => name,
        _ => "index.html",
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    match tokio::fs::read(ui.join(name)).await {
        Ok(bytes) => ([(header::CONTENT_TYPE, kind)], bytes).into_response(),
        Err(_) => StatusCode::NOT_FOUND.into_response(),
    }
}
