//! The webhook, against a listener that the test holds.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;

use crate::support::team::{FIXED, FLAWED, Team, text};

/// Each message, with the connection on which it has not been answered yet.
struct Webhook(Receiver<(String, TcpStream)>);

impl Webhook {
    fn set_for(team: &Team) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!(
            "http://{}/services/s3cret-path",
            listener.local_addr().unwrap()
        );
        let shown = team
            .sandbox
            .run(&["settings", "--webhook", &url])
            .exits(0)
            .stdout;
        assert!(!shown.contains("s3cret"), "{shown}");
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .try_for_each(|stream| sender.send((message(&stream), stream)))
        });
        Self(messages)
    }

    fn next(&self) -> (String, TcpStream) {
        self.0
            .recv_timeout(Duration::from_secs(120))
            .expect("a message")
    }

    fn answer(&self, status: &str) -> String {
        let (message, mut connection) = self.next();
        let _ = write!(
            connection,
            "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n"
        );
        message
    }

    /// Does `work`, answering each of the next messages with one of `statuses` meanwhile.
    fn answering(self, statuses: &[&str], work: impl FnOnce() + Send) -> (Self, Vec<String>) {
        let messages = std::thread::scope(|scope| {
            scope.spawn(work);
            statuses.iter().map(|status| self.answer(status)).collect()
        });
        (self, messages)
    }
}

fn message(connection: &TcpStream) -> String {
    let mut reader = BufReader::new(connection);
    let head = reader
        .by_ref()
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty());
    let head: Vec<_> = head.collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap()];
    reader.read_exact(&mut body).unwrap();
    text(&serde_json::from_slice::<Value>(&body).unwrap()["text"])
}

#[test]
fn it_hears_of_the_start_the_stop_and_the_verdict_and_a_title_mentions_nobody() {
    let team = Team::new();
    team.write(
        team.drill(FLAWED) + "title: <!channel>\nbaseline: false\nstop_when: { calls: 1 }\n",
    );
    let (_, mut messages) =
        Webhook::set_for(&team).answering(&["200 OK"; 3], || _ = team.run(&[], 5));
    messages.sort();
    let starts: Vec<_> = messages
        .iter()
        .map(|message| message.split(" in ").next().unwrap())
        .collect();
    let title = "“&lt;!channel&gt;”";
    assert_eq!(
        starts,
        ["Started", "Stopped", "Verdict aborted"].map(|start| format!("{start}: {title}"))
    );
}

#[test]
fn a_run_ends_without_waiting_for_a_webhook_that_never_answers() {
    let team = Team::new();
    team.write(team.drill(FIXED));
    let webhook = Webhook::set_for(&team);
    team.run(&["--trials", "1"], 0);
    let mut unanswered = [webhook.next(), webhook.next()];
    unanswered.sort_by_key(|(message, _)| message.clone());
    let (message, connection) = &unanswered[1];
    assert!(message.starts_with("Verdict held"), "{message}");
    // The command has exited, and yet someone is still waiting on this connection.
    connection.set_nonblocking(true).unwrap();
    assert_eq!(
        connection.peek(&mut [0]).unwrap_err().kind(),
        std::io::ErrorKind::WouldBlock
    );
}

#[test]
fn what_is_overdue_is_posted_and_a_failure_is_named_without_the_address() {
    let team = Team::new();
    team.write(team.drill(FIXED));
    team.ran_days_ago(&[30], &["--present", "on-call", "--trials", "1"], 0);
    let check = || _ = team.json(&["status", "--check", "--notify"], 1);
    let (webhook, messages) = Webhook::set_for(&team).answering(&["503 Busy", "200 OK"], check);
    assert!(
        messages[1].starts_with("Overdue:\n• refund: The drill is"),
        "{messages:?}"
    );

    webhook.answering(&["404 Not Found"], || {
        let refusal = team.refusal(&["settings", "--test-webhook"]);
        assert!(
            refusal.contains("404") && !refusal.contains("s3cret"),
            "{refusal}"
        );
    });
    assert!(
        team.refusal(&["settings", "--webhook", "ftp://localhost/"])
            .contains("https://")
    );
}

#[test]
fn a_webhook_that_asks_for_a_wait_is_not_called_sooner() {
    let team = Team::new();
    let test = || _ = team.json(&["settings", "--test-webhook"], 0);
    let webhook = Webhook::set_for(&team);
    let began = std::time::Instant::now();
    let (webhook, _) = webhook.answering(&["429 Busy\r\nretry-after: 4", "200 OK"], test);
    assert!(began.elapsed() >= Duration::from_secs(4));

    webhook.answering(
        &["429 Busy\r\nretry-after: Thu, 01 Jan 2099 00:00:00 GMT"],
        || {
            let refusal = team.refusal(&["settings", "--test-webhook"]);
            assert!(refusal.contains("asked for a wait"), "{refusal}");
        },
    );
}
