//! A stream toward the agent or a server that several tasks write whole messages to.

use std::sync::Arc;

use bytes::Bytes;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Mutex, OwnedMutexGuard, mpsc};

use crate::http::body::Trailers;

pub enum Piece {
    Data(Bytes),
    /// Only on HTTP, and last.
    Trailers(Trailers),
    /// Breaks the connection, once what came before is written.
    Break,
}

/// The stream ends cleanly when the last clone is dropped.
#[derive(Clone)]
pub struct Outlet {
    pieces: mpsc::Sender<Piece>,
    turn: Arc<Mutex<()>>,
}

/// The sole right to write, so that a message sent in parts is not interleaved with another.
pub struct Turn {
    pieces: mpsc::Sender<Piece>,
    _held: OwnedMutexGuard<()>,
}

impl Outlet {
    pub fn new() -> (Self, mpsc::Receiver<Piece>) {
        let (pieces, receiver) = mpsc::channel(4);
        (
            Self {
                pieces,
                turn: Arc::default(),
            },
            receiver,
        )
    }

    pub async fn turn(&self) -> Turn {
        Turn {
            pieces: self.pieces.clone(),
            _held: self.turn.clone().lock_owned().await,
        }
    }

    /// Returns whether the other end is still there.
    pub async fn send(&self, bytes: Bytes) -> bool {
        self.turn().await.send(bytes).await
    }

    pub async fn end_with(&self, trailers: Trailers) {
        self.pieces.send(Piece::Trailers(trailers)).await.ok();
    }

    pub async fn sever(&self) {
        self.pieces.send(Piece::Break).await.ok();
    }

    pub async fn closed(&self) {
        self.pieces.closed().await;
    }

    pub fn is_closed(&self) -> bool {
        self.pieces.is_closed()
    }
}

impl Turn {
    pub async fn send(&self, bytes: Bytes) -> bool {
        bytes.is_empty() || self.pieces.send(Piece::Data(bytes)).await.is_ok()
    }
}

/// Writes the pieces out. Returns whether they ended cleanly.
pub async fn write_out(mut pieces: mpsc::Receiver<Piece>, mut to: impl AsyncWrite + Unpin) -> bool {
    while let Some(piece) = pieces.recv().await {
        let Piece::Data(bytes) = piece else {
            return false;
        };
        if to.write_all(&bytes).await.is_err() || to.flush().await.is_err() {
            return false;
        }
    }
    to.shutdown().await.is_ok()
}
