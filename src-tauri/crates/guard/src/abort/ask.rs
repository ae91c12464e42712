//! Asking a run's engine and its guard for a stop, both at once.
//!
//! It starts no thread: dying processes keep every core busy, so each would have to wait its turn.

use std::io::{self, ErrorKind, Read, Take, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Instant;

use mio::{Events, Interest, Poll, Registry, Token};

use super::{LINE_BYTES, UNHEARD};
use crate::registry::Contact;
use crate::stop::StopReport;
use crate::system::Signal;
use crate::watchdog::TICK;

/// The first report that either gives. `None` once both have hung up, or if neither hears.
pub fn ask_both(contact: &Contact, why: &str) -> Option<StopReport> {
    let line: String = why.replace('\n', " ").chars().take(1000).collect();
    let words = format!("{}\n{line}\n", contact.token);
    let (mut poll, mut events) = (Poll::new().ok()?, Events::with_capacity(2));
    let mut questions = Vec::from(contact.ports.map(Question::to));
    let mut since = Instant::now();
    loop {
        let mut waiting = Vec::new();
        for mut question in questions {
            match question.advance(&words, poll.registry()) {
                Ok(Some(report)) => return Some(report),
                Ok(None) => waiting.push(question),
                Err(_) => since = Instant::now(),
            }
        }
        questions = waiting;
        let is_heard = questions.iter().any(|question| !question.said.is_empty());
        if questions.is_empty() || (!is_heard && since.elapsed() > UNHEARD) {
            return None;
        }
        if poll.poll(&mut events, Some(3 * TICK)).is_err() || events.is_empty() {
            // Both may be frozen. The guard can finish the stop alone.
            contact.guard.signal(Signal::Thaw);
        }
    }
}

/// A listener says an empty line when it has heard, and a line with its report when it is done.
struct Question {
    port: u16,
    stream: Option<Take<mio::net::TcpStream>>,
    said: Vec<u8>,
}

impl Question {
    fn to(port: u16) -> Self {
        Self {
            port,
            stream: None,
            said: Vec::new(),
        }
    }

    /// Reads what has come. After an error, this listener will never answer.
    fn advance(&mut self, words: &str, registry: &Registry) -> io::Result<Option<StopReport>> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => match send(self.port, words, registry) {
                // A frozen listener's queue can be full, which must not hold up the other.
                Err(error) if error.kind() == ErrorKind::TimedOut => return Ok(None),
                sent => self.stream.insert(sent?.take(LINE_BYTES)),
            },
        };
        let ended = stream.read_to_end(&mut self.said);
        match (self.said.as_slice(), ended) {
            ([b'\n', report @ .., b'\n'], _) => Ok(Some(serde_json::from_slice(report)?)),
            (_, Err(error)) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            _ => Err(ErrorKind::UnexpectedEof.into()),
        }
    }
}

fn send(port: u16, words: &str, registry: &Registry) -> io::Result<mio::net::TcpStream> {
    let mut stream = TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), TICK)?;
    stream.write_all(words.as_bytes())?;
    stream.set_nonblocking(true)?;
    let mut stream = mio::net::TcpStream::from_std(stream);
    registry.register(&mut stream, Token(0), Interest::READABLE)?;
    Ok(stream)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;
    use std::thread;

    use tokio::net::TcpSocket;

    use super::*;
    use crate::system::Process;

    const REPORT: &str = "\n{\"confirmed\":false,\"took_ms\":1,\"left\":[\"a server\"]}\n";

    fn left_by(ports: [u16; 2]) -> Option<Vec<String>> {
        let contact = Contact {
            run: "a run".into(),
            token: "token".into(),
            ports,
            guard: Process::of(std::process::id()).unwrap(),
        };
        ask_both(&contact, "A test").map(|report| report.left)
    }

    /// Hears the question, says this a byte at a time, and hangs up.
    fn listener(says: &'static str) -> u16 {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            stream.set_nodelay(true).unwrap();
            let heard = BufReader::new(&stream).lines().take(2).map(Result::unwrap);
            assert_eq!(Vec::from_iter(heard), ["token", "A test"]);
            for byte in says.bytes() {
                stream.write_all(&[byte]).unwrap();
            }
        });
        port
    }

    #[test]
    fn half_a_report_is_no_report_and_the_other_listener_is_waited_for() {
        let half = &REPORT[..20];
        assert_eq!(left_by([listener(half), listener("")]), None);
        let left = left_by([listener(half), listener(REPORT)]);
        assert_eq!(left.unwrap(), ["a server"]);
    }

    /// A listener that takes no more connections, and those that wait for it.
    fn full_queue() -> (TcpListener, u16, Vec<TcpStream>) {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        let listener = socket.listen(1).unwrap().into_std().unwrap();
        listener.set_nonblocking(false).unwrap();
        let address = listener.local_addr().unwrap();
        let connect = || TcpStream::connect_timeout(&address, TICK).ok();
        (
            listener,
            address.port(),
            std::iter::from_fn(connect).collect(),
        )
    }

    #[tokio::test]
    async fn a_frozen_listener_with_a_full_queue_does_not_keep_the_other_from_being_asked() {
        let (_frozen, port, _queue) = full_queue();
        assert_eq!(left_by([port, listener(REPORT)]).unwrap(), ["a server"]);
    }

    #[tokio::test]
    async fn a_listener_whose_queue_was_full_is_asked_again() {
        let (busy, port, queue) = full_queue();
        // The second is reached only after the first try of the first has failed.
        let second = TcpListener::bind("127.0.0.1:0").unwrap();
        let ports = [port, second.local_addr().unwrap().port()];
        thread::spawn(move || {
            drop(second.accept());
            let mut stream = busy.incoming().nth(queue.len()).unwrap().unwrap();
            BufReader::new(&stream).lines().nth(1);
            stream.write_all(REPORT.as_bytes()).unwrap();
        });
        assert_eq!(left_by(ports).unwrap(), ["a server"]);
    }
}
