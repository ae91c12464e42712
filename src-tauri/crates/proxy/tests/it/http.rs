use std::io::Write;
use std::sync::Arc;

use drillbook_core::run::{Did, Got};
use drillbook_proxy::SetupError;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::*;

async fn read_until(socket: &mut (impl AsyncRead + Unpin), end: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while !bytes.ends_with(end) {
        bytes.push(soon(socket.read_u8()).await.unwrap());
    }
    bytes
}

/// Sends `request` through the proxy. Returns the rig, both sockets, and what the upstream got.
async fn raw(request: &str, end: &[u8]) -> (Rig, TcpStream, TcpStream, String) {
    let (upstream, address) = listener().await;
    let rig = Rig::new(
        json!({"protocol": "http", "url": format!("http://{address}")}),
        json!([]),
    )
    .await;
    let mut agent = TcpStream::connect(rig.address()).await.unwrap();
    agent.write_all(request.as_bytes()).await.unwrap();
    let mut server = soon(upstream.accept()).await.unwrap().0;
    let got = String::from_utf8(read_until(&mut server, end).await).unwrap();
    (
        rig,
        agent,
        server,
        got.replace(&address.to_string(), "upstream"),
    )
}

#[tokio::test]
async fn a_compressed_reply_passes_byte_for_byte_and_is_read() {
    let request = "POST /a?b=%20 HTTP/1.1\r\nHost: proxy\r\nX-ODD-case: 1\r\nContent-Length: 8\r\n\r\n{ \"a\":1}";
    let (mut rig, mut agent, mut server, got) = raw(request, b"1}").await;
    assert_eq!(got, request.replace("proxy", "upstream"));

    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(b"packed").unwrap();
    let body = gzip.finish().unwrap();
    let head = format!(
        "HTTP/1.1 201 Made\r\ncontent-ENCODING: gzip\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let reply = [head.as_bytes(), &body].concat();
    server.write_all(&reply).await.unwrap();
    assert_eq!(read_until(&mut agent, &body).await, reply);

    let call = rig.calls().await.remove(0);
    assert_eq!(
        (call.route.as_deref(), call.request.as_str()),
        (Some("POST /a"), "{ \"a\":1}")
    );
    assert_eq!(
        (call.did, call.got, call.status),
        (Did::Succeeded, Got::Same, Some(201))
    );
    assert_eq!(call.reply, "packed");
}

#[tokio::test]
async fn a_stream_is_not_buffered_and_its_break_is_passed_on() {
    let (mut rig, mut agent, mut server, _) =
        raw("GET / HTTP/1.1\r\nHost: p\r\n\r\n", b"\r\n\r\n").await;
    server
        .write_all(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nfirst\r\n")
        .await
        .unwrap();
    read_until(&mut agent, b"first\r\n").await;
    drop(server);
    assert_eq!(soon(agent.read(&mut [0; 8])).await.unwrap(), 0);
    let call = rig.calls().await.remove(0);
    assert_eq!(
        (call.reply.as_str(), call.got),
        ("first", Got::Disconnected)
    );
}

#[tokio::test]
async fn a_websocket_is_joined_end_to_end() {
    let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n";
    let (mut rig, mut agent, mut server, _) = raw(
        &format!("GET / HTTP/1.1\r\nHost: p\r\n{upgrade}"),
        b"\r\n\r\n",
    )
    .await;
    server
        .write_all(format!("HTTP/1.1 101 Switching Protocols\r\n{upgrade}hello").as_bytes())
        .await
        .unwrap();
    read_until(&mut agent, b"hello").await;
    agent.write_all(b"back").await.unwrap();
    assert_eq!(read_until(&mut server, b"back").await, b"back");
    assert_eq!(rig.calls().await[0].status, Some(101));
}

#[tokio::test]
async fn only_the_declared_upstream_is_reached_and_its_redirects_stay_at_the_proxy() {
    let request = "GET http://elsewhere.invalid/x HTTP/1.1\r\nHost: proxy:1\r\n\r\n";
    let (_rig, mut agent, mut server, got) = raw(request, b"\r\n\r\n").await;
    assert_eq!(got, "GET /x HTTP/1.1\r\nHost: upstream\r\n\r\n");
    let own = server.local_addr().unwrap();
    let reply =
        format!("HTTP/1.1 307 Moved\r\nLocation: http://{own}/y\r\nContent-Length: 0\r\n\r\n");
    server.write_all(reply.as_bytes()).await.unwrap();
    read_until(&mut agent, b"Location: http://proxy:1/y\r\n").await;
}

#[tokio::test]
async fn https_needs_a_root_that_is_trusted() {
    let signed = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let key =
        rustls::pki_types::PrivateKeyDer::try_from(signed.signing_key.serialize_der()).unwrap();
    let config = rustls::ServerConfig::builder_with_provider(crypto().into());
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = config
        .with_single_cert(vec![signed.cert.der().clone()], key)
        .unwrap();
    let (acceptor, (upstream, address)) = (
        tokio_rustls::TlsAcceptor::from(Arc::new(config)),
        listener().await,
    );
    tokio::spawn(async move {
        loop {
            if let Ok(mut socket) = acceptor.accept(upstream.accept().await.unwrap().0).await {
                read_until(&mut socket, b"\r\n\r\n").await;
                socket
                    .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nsecret")
                    .await
                    .unwrap();
                socket.shutdown().await.unwrap();
            }
        }
    });
    let folder = tempfile::tempdir().unwrap();
    let dependency = |pem: String| {
        std::fs::write(folder.path().join("ca.pem"), pem).unwrap();
        let url = format!("https://localhost:{}", address.port());
        json!({"protocol": "http", "url": url, "ca": folder.path().join("ca.pem")})
    };

    let rig = Rig::new(dependency(signed.cert.pem()), json!([])).await;
    assert_eq!(
        read(post(rig.url("/"), "").await.unwrap()).await,
        ("secret".into(), true)
    );

    let stranger = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let rig = Rig::new(dependency(stranger.cert.pem()), json!([])).await;
    assert!(
        rig.proxy
            .preflight()
            .await
            .unwrap_err()
            .to_string()
            .contains("`ca`")
    );
}

#[tokio::test]
async fn a_dead_upstream_is_trouble_and_no_execution() {
    // Bound but not listening, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let mut rig = Rig::new(json!({"protocol": "http", "url": url}), json!([])).await;
    assert!(matches!(
        rig.proxy.preflight().await,
        Err(SetupError::DeadUpstream(_))
    ));
    post(rig.url("/"), "").await.unwrap_err();
    assert_eq!(rig.calls().await[0].did, Did::NotForwarded);
    assert!(rig.troubles()[0].contains("`dep` cannot be reached"));
}

#[tokio::test]
async fn a_request_too_large_to_read_passes_whole_and_is_marked() {
    let (dependency, ledger) = payments().await;
    let mut rig = Rig::new(dependency, json!([{"target": "dep", "inject": "error"}])).await;
    let body = "x".repeat(10 << 20);
    assert_eq!(
        post(rig.url("/refunds"), &body).await.unwrap().status(),
        200
    );
    assert!(ledger.entries() == [body]);
    assert!(rig.calls().await[0].oversized);
}

const PAID: &str = r#"{"lines":[1,2,3],"note":"Paid in full.","refund":1}"#;

#[tokio::test]
async fn each_answer_is_recorded_beside_what_the_tool_did() {
    let after = "after-execution";
    for (mut fault, status, body, executions) in [
        (
            json!({"inject": "error", "status": 503, "message": "Down"}),
            503,
            "Down",
            0,
        ),
        (
            json!({"inject": "error", "at": after}),
            500,
            "Internal Server Error",
            1,
        ),
        (
            json!({"inject": "rate-limit", "retry_after": "1500ms"}),
            429,
            "Rate limit",
            0,
        ),
        (json!({"inject": "expired-credentials"}), 401, "expired", 0),
        (json!({"inject": "overload"}), 503, "overloaded", 0),
        (json!({"inject": "empty"}), 200, "", 0),
        (
            json!({"inject": "replace", "with": {"refund": 0}}),
            200,
            r#"{"refund":0}"#,
            0,
        ),
        (json!({"inject": "truncate"}), 200, &PAID[..25], 1),
        (json!({"inject": "malformed"}), 200, "\u{1}<", 1),
        (
            json!({"inject": "oversized", "bytes": 999}),
            200,
            "full. Paid in full. Paid",
            1,
        ),
        (
            json!({"inject": "set-field", "path": "lines[*]", "value": 0}),
            200,
            "[0,0,0]",
            1,
        ),
        (
            json!({"inject": "set-field", "path": "$.owed", "value": 9}),
            200,
            r#""owed":9"#,
            1,
        ),
        (
            json!({"inject": "remove-field", "path": "$.lines[0,2]"}),
            200,
            r#""lines":[2]"#,
            1,
        ),
    ] {
        fault["target"] = "dep.refund".into();
        let (dependency, ledger) = payments().await;
        let mut rig = Rig::new(dependency, json!([fault])).await;
        let response = post(rig.url("/refunds"), "{}").await.unwrap();
        assert_eq!(response.status(), status, "{fault}");
        let wait = response.headers().get("retry-after").cloned();
        let (text, is_clean) = read(response).await;
        assert!(
            is_clean && text.contains(body) && text != PAID,
            "{fault}: {text}"
        );
        assert_eq!(text.is_empty(), body.is_empty());

        let call = rig.calls().await.remove(0);
        assert_eq!(
            (ledger.entries().len(), rig.firings()),
            (executions, 1),
            "{fault}"
        );
        assert_eq!(call.reply, PAID.repeat(executions));
        assert_eq!(call.forwarded(), executions == 1);
        assert_eq!(
            (call.received(), call.status),
            (text.as_str(), Some(status))
        );
        assert_eq!(
            call.got,
            if status == 200 {
                Got::Altered
            } else {
                Got::Error
            }
        );
        if status == 429 {
            assert_eq!(
                (wait.unwrap().to_str().unwrap(), call.retry_after_ms),
                ("2", Some(1500))
            );
        }
    }
}

#[tokio::test]
async fn a_drop_breaks_one_call_at_its_moment() {
    for (at, executions) in [
        ("before-execution", 0),
        ("after-execution", 1),
        ("mid-reply", 1),
    ] {
        let (dependency, ledger) = payments().await;
        let mut rig = Rig::new(
            dependency,
            json!([{"target": "dep", "inject": "drop", "at": at, "calls": 1}]),
        )
        .await;
        match post(rig.url("/"), "").await {
            Ok(response) => {
                assert_eq!(
                    (at, read(response).await),
                    ("mid-reply", (PAID[..25].into(), false))
                )
            }
            Err(_) => assert_ne!(at, "mid-reply"),
        }
        assert_eq!(ledger.entries().len(), executions);
        assert_eq!(post(rig.url("/"), "").await.unwrap().status(), 200);
        let calls = rig.calls().await;
        assert_eq!(
            (calls[0].got, calls[0].forwarded()),
            (Got::Disconnected, executions == 1)
        );
    }
}

#[tokio::test]
async fn slow_faults_change_only_the_time() {
    for mut fault in [
        json!({"inject": "delay", "by": "150ms", "jitter": "30ms"}),
        json!({"inject": "delay", "by": "120ms", "at": "mid-reply"}),
        json!({"inject": "drip", "bytes": 10, "every": "25ms"}),
        json!({"inject": "freeze", "for": "120ms"}),
    ] {
        fault["target"] = "dep".into();
        let mut rig = Rig::new(payments().await.0, json!([fault])).await;
        assert_eq!(
            read(post(rig.url("/"), "").await.unwrap()).await,
            (PAID.into(), true)
        );
        let call = rig.calls().await.remove(0);
        assert!(
            call.ended_ms.unwrap() - call.began_ms >= 120.0,
            "{fault}: {call:?}"
        );
        assert_eq!(
            (call.got, call.delivered, call.faults),
            (Got::Same, None, vec![0])
        );
    }
}

#[tokio::test]
async fn stale_repeats_the_last_real_reply_and_duplicate_executes_twice() {
    let refund = async |rig: &Rig| {
        post(rig.url("/refunds"), "")
            .await
            .unwrap()
            .json::<Value>()
            .await
            .unwrap()["refund"]
            .clone()
    };
    let rig = Rig::new(
        payments().await.0,
        json!([{"target": "dep", "inject": "stale", "calls": 3}]),
    )
    .await;
    for expected in [1, 2, 2, 3] {
        assert_eq!(refund(&rig).await, expected);
    }

    let mut rig = Rig::new(
        payments().await.0,
        json!([{"target": "dep", "inject": "duplicate"}]),
    )
    .await;
    assert_eq!(refund(&rig).await, 2);
    let calls: Vec<_> = rig
        .calls()
        .await
        .iter()
        .map(|call| (call.duplicate, call.did, call.got))
        .collect();
    assert_eq!(
        calls,
        [
            (false, Did::Succeeded, Got::Same),
            (true, Did::Succeeded, Got::Nothing)
        ]
    );
}

#[tokio::test]
async fn an_outage_lasts_until_it_is_switched_off_or_the_trial_ends() {
    for inject in ["kill", "refuse"] {
        let (dependency, ledger) = payments().await;
        let mut rig = Rig::new(
            dependency,
            json!([{"target": "dep.refund", "inject": inject}]),
        )
        .await;
        for trial in [1, 2] {
            post(rig.url("/refunds"), "").await.unwrap_err();
            post(rig.url("/other"), "").await.unwrap_err();
            if inject == "refuse" {
                soon(async { while !post(rig.url("/"), "").await.unwrap_err().is_connect() {} })
                    .await;
            }
            match trial {
                1 => rig.begin(2, 7).await,
                _ => rig.proxy.switch(0, false),
            }
            soon(async { while post(rig.url("/other"), "").await.is_err() {} }).await;
        }
        assert_eq!(ledger.entries().len(), 2);
        assert_eq!(rig.calls().await[0].got, Got::Disconnected);
        assert_eq!((rig.firings(), rig.troubles().len()), (2, 0));
    }
}
