//! The observer's page. It holds nothing about the day, so it needs no link.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

macro_rules! ui {
    ($file:literal) => {
        include_str!(concat!("../../../../../ui/", $file))
    };
}

const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

const FILES: [(&str, &str, &str); 8] = [
    ("/", "text/html; charset=utf-8", ui!("observer/index.html")),
    ("/icon.svg", "image/svg+xml", ui!("public/icon.svg")),
    ("/tokens.css", CSS, ui!("src/styles/tokens.css")),
    ("/observer.css", CSS, ui!("observer/observer.css")),
    ("/main.js", SCRIPT, ui!("observer/main.js")),
    ("/dom.js", SCRIPT, ui!("observer/dom.js")),
    ("/render.js", SCRIPT, ui!("observer/render.js")),
    ("/server.js", SCRIPT, ui!("observer/server.js")),
];

pub(super) fn router() -> Router {
    FILES
        .into_iter()
        .fold(Router::new(), |router, (path, kind, text)| {
            router.route(
                path,
                get(move || async move { ([(CONTENT_TYPE, kind)], text) }),
            )
        })
}
