//! Typed messages, with open files attached, between a process and one that it started.

use std::io;
use std::sync::mpsc;
use std::thread;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::system::{Handle, Receiver, Sender};

pub fn send(sender: &Sender, message: &impl Serialize, handles: Vec<Handle>) -> io::Result<()> {
    sender.send(&serde_json::to_vec(message)?, handles)
}

/// `None` once the line has closed.
pub fn receive<T: DeserializeOwned>(receiver: &mut Receiver) -> Option<(T, Vec<Handle>)> {
    let (bytes, handles) = receiver.receive().ok()?;
    Some((serde_json::from_slice(&bytes).ok()?, handles))
}

/// Sends from a thread of its own, so that a frozen peer blocks nobody.
pub struct Outbox<T>(mpsc::Sender<(T, Vec<Handle>)>);

impl<T: Serialize + Send + 'static> Outbox<T> {
    pub fn new(sender: Sender) -> io::Result<Self> {
        let (queue, queued) = mpsc::channel::<(T, Vec<Handle>)>();
        thread::Builder::new().spawn(move || {
            for (message, handles) in queued {
                if send(&sender, &message, handles).is_err() {
                    break;
                }
            }
            sender.close();
        })?;
        Ok(Self(queue))
    }

    pub fn send(&self, message: T) {
        self.send_with(message, Vec::new());
    }

    pub fn send_with(&self, message: T, handles: Vec<Handle>) {
        // The reading side reports a closed line.
        let _ = self.0.send((message, handles));
    }
}
