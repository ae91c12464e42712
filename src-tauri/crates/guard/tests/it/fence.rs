use std::io::Write;
use std::net::TcpListener;

use drillbook_guard::SpawnError;

use super::skipped::skipped;
use super::*;

/// Prints what it hears on each port, or `unreachable`.
const CALLER: &str = "for (@ARGV) {
    my $peer = IO::Socket::INET->new(qq(127.0.0.1:$_)); print $peer ? scalar <$peer> : qq(unreachable\\n) }";

#[tokio::test]
async fn a_fenced_tree_reaches_its_listeners_and_nothing_else() {
    let [declared, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let ports =
        [&declared, &other].map(|listener| listener.local_addr().unwrap().port().to_string());
    let [run, without_namespaces] = Run::both_ways();
    let order = Spawn {
        fence: Some(vec![declared.local_addr().unwrap()]),
        ..run.order(&[
            "perl",
            "-MIO::Socket::INET",
            "-e",
            CALLER,
            &ports[0],
            &ports[1],
        ])
    };
    let refused = without_namespaces.guard.spawn(order.clone()).await;
    assert!(matches!(refused, Err(SpawnError::Fence(_))));

    match run.guard.spawn(order).await {
        Ok(mut child) => {
            let listener = child.listeners.remove(0);
            std::thread::spawn(move || listener.accept().unwrap().0.write_all(b"proxy\n"));
            assert_eq!(output(&mut child).await, "proxy\nunreachable\n");
        }
        Err(error) => {
            assert!(
                !has_namespaces() && matches!(error, SpawnError::Fence(_)),
                "{error}"
            );
            skipped("the fence itself, which needs namespaces");
        }
    }
}
