//! The guard's copies of the engine's sockets to tools.
//!
//! An engine can be frozen between any check and its write, so only another process can make that
//! write fail. The engine hands each socket over before its first write, and the guard shuts them
//! all before it reports a stop.

use std::collections::HashMap;
use std::net::{Shutdown, TcpStream};

use crate::system::{self, Chute, Handle};

const NOT_CUT: &str = "a connection to a tool may still be open, since the guard could open no more files; raise `ulimit -n`";

pub struct Sockets {
    chute: Option<Chute>,
    /// `None` for one that the system could not deliver.
    copies: HashMap<u64, Option<TcpStream>>,
}

impl Sockets {
    pub fn new(chute: Option<Handle>) -> Self {
        system::allow_many_files();
        Self {
            chute: chute.map(Chute::from),
            copies: HashMap::new(),
        }
    }

    /// Makes room in the chute. A socket that waits there is as safe as one that is taken.
    pub fn collect(&mut self) {
        if let Some(chute) = &self.chute {
            self.copies.extend(std::iter::from_fn(|| chute.take()));
        }
    }

    /// The engine has closed its own, and the connection ends with this copy.
    pub fn release(&mut self, id: u64) {
        self.collect();
        self.copies.remove(&id);
    }

    /// After this no socket can be written to or handed over. It names what is left, if anything.
    pub fn cut(&mut self) -> Option<String> {
        // The engine looks whether the chute is closed after it puts a socket in, so each socket
        // is either collected here or never used.
        self.chute.iter().for_each(Chute::close);
        self.collect();
        self.chute = None;
        let copies = std::mem::take(&mut self.copies);
        for socket in copies.values().flatten() {
            // Replies that have arrived stay readable, for the record.
            let _ = socket.shutdown(Shutdown::Write);
        }
        (copies.values().any(Option::is_none)).then(|| NOT_CUT.into())
    }
}
