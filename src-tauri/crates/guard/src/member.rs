//! What a process of a tree is doing, for a caller that must decide whether to wait for it.

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub pid: u32,
    pub parent: u32,
    /// The system's short name for it.
    pub name: String,
    pub argv: Vec<String>,
    pub activity: Activity,
    /// Grows whenever one of its threads has run.
    pub switches: u64,
    /// It listens on a TCP port.
    pub is_server: bool,
    /// The far port of each of its TCP connections.
    pub connected_ports: Vec<u16>,
}

/// Of a process with several threads, the last that is true of any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// It waits for input, a lock or a child, with no time limit.
    Blocked,
    /// It waits for input or a lock, but may also wake by itself.
    Polling,
    /// It runs, sleeps, or cannot be seen.
    Working,
}
