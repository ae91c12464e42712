//! A request that the agent hangs up on, while the tool may still be working on it.
//!
//! The tool is told of the hang-up at once, as it would be without the proxy. But the proxy goes on
//! listening, since the tool's first word shows when its work is over.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::lingering::Lingering;
use crate::control::Pass;
use crate::link::{Link, Socket};
use crate::lock;

/// A reply that has not ended this soon after it began is a stream, and gets a closed socket.
const TIME_TO_END: Duration = Duration::from_millis(100);

/// A call that was written to a tool. It lasts for as long as a reply could come.
pub struct SentCall {
    pub name: String,
    pub pass: Arc<Pass>,
    pub is_model: bool,
    /// Set when its exchange is closed.
    pub was_answered: Arc<OnceLock<bool>>,
    pub is_abandoned: AtomicBool,
}

impl SentCall {
    /// Its exchange is over, and the tool had not answered.
    pub fn is_at_tool(&self) -> bool {
        self.was_answered.get() == Some(&false)
    }
}

/// The calls in the latest request on a socket.
pub type LatestCalls = Arc<Mutex<Vec<Arc<SentCall>>>>;

/// A socket to an upstream that, if it is dropped before the reply, waits for one.
pub fn listening(socket: Socket, link: Arc<Link>, calls: LatestCalls) -> Lingering {
    Lingering::new(socket, move |socket| {
        let mut calls = std::mem::take(&mut *lock(&calls));
        // An exchange that is still open may have its whole reply, or may be about to be dropped.
        calls.retain(|call| call.was_answered.get() != Some(&true));
        if calls.is_empty() {
            return;
        }
        for call in &calls {
            call.is_abandoned.store(true, Ordering::Relaxed);
        }
        link.spawn_connection(async move {
            if !is_answered_whole(socket).await {
                let tools = calls.iter().filter(|call| !call.is_model);
                tools.for_each(|call| call.pass.lose_sight_of(call.was_answered.clone()));
            }
        });
    })
}

/// A server that hangs up too, or is in the middle of a stream, may be working still.
async fn is_answered_whole(mut socket: Socket) -> bool {
    let _ = socket.shutdown().await;
    if socket.read_u8().await.is_err() {
        return false;
    }
    let mut nowhere = tokio::io::sink();
    let rest = tokio::io::copy(&mut socket, &mut nowhere);
    tokio::time::timeout(TIME_TO_END, rest).await.is_ok()
}
