//! These tests write with no check at all, as an engine does that was frozen just after its own.

use std::io::ErrorKind;

use drillbook_guard::{Custody, abort_all};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};

use super::*;

/// The engine's end, and the tool's.
async fn connection(tool: &TcpListener) -> (TcpStream, TcpStream) {
    let ours = TcpStream::connect(tool.local_addr().unwrap()).await;
    (ours.unwrap(), tool.accept().await.unwrap().0)
}

async fn entrust(run: &Run, socket: &TcpStream) -> Option<Custody> {
    run.guard.entrust(socket).await.unwrap()
}

/// Returns only once the connection has ended.
async fn all_that_came(mut socket: TcpStream) -> String {
    let mut text = String::new();
    let read = tokio::time::timeout(DEADLINE, socket.read_to_string(&mut text));
    read.await.expect("the connection is open").unwrap();
    text
}

#[tokio::test]
async fn once_an_abort_is_confirmed_no_socket_takes_a_write_and_no_other_is_accepted() {
    let (run, tool) = (Run::start(false), TcpListener::bind("127.0.0.1:0").await);
    let (tool, mut open) = (tool.unwrap(), Vec::new());
    // More than the chute holds at once.
    for _ in 0..400 {
        let (mut ours, theirs) = connection(&tool).await;
        let custody = entrust(&run, &ours).await.unwrap();
        ours.write_all(b"before").await.unwrap();
        open.push((ours, theirs, custody));
    }

    let aborted = abort_all(run.home.path(), "A test").unwrap();
    assert!(aborted[0].report.confirmed);
    for (mut ours, theirs, _custody) in open {
        let late = ours.write_all(b"after").await;
        assert_eq!(late.unwrap_err().kind(), ErrorKind::BrokenPipe);
        assert_eq!(all_that_came(theirs).await, "before");
    }
    assert!(entrust(&run, &connection(&tool).await.0).await.is_none());
}

#[tokio::test]
async fn a_connection_that_the_engine_closes_ends_and_the_others_go_on() {
    let (run, tool) = (Run::start(false), TcpListener::bind("127.0.0.1:0").await);
    let tool = tool.unwrap();
    let (closed, its_tool) = connection(&tool).await;
    let (mut kept, _other_tool) = connection(&tool).await;
    let (custody, _kept) = (entrust(&run, &closed).await, entrust(&run, &kept).await);
    drop((closed, custody));
    assert_eq!(all_that_came(its_tool).await, "");
    kept.write_all(b"a call").await.unwrap();
}
