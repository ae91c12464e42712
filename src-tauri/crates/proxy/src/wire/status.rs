//! The error of Google's APIs, which A2A and gRPC take over.

use serde_json::{Value, json};

pub fn google_status(code: u16, message: &str) -> Value {
    json!({"error": {"code": code, "message": message, "status": google_code(code)}})
}

pub fn google_code(http_status: u16) -> &'static str {
    match http_status {
        401 => "UNAUTHENTICATED",
        403 => "PERMISSION_DENIED",
        404 => "NOT_FOUND",
        409 => "ABORTED",
        429 => "RESOURCE_EXHAUSTED",
        499 => "CANCELLED",
        501 => "UNIMPLEMENTED",
        502 | 503 => "UNAVAILABLE",
        408 | 504 => "DEADLINE_EXCEEDED",
        500.. => "INTERNAL",
        _ => "INVALID_ARGUMENT",
    }
}
