//! Accepts the agent's connections.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use drillbook_core::drill::Protocol;
use drillbook_core::run::MadeBy;
use futures_util::FutureExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_util::sync::CancellationToken;

use super::{Link, OutageKind};
use crate::{SetupError, http, tcp};

const BACKLOG: u32 = 4096;

/// Listens at the dependency's `listen` address, or on a free loopback port.
pub fn listen(link: &Arc<Link>) -> Result<SocketAddr, SetupError> {
    let wanted = match link.made_by {
        Some(MadeBy::Dependency(_)) => SocketAddr::from(([127, 0, 0, 1], 0)),
        _ => (link.dependency.listen_address()).map_err(SetupError::Invalid)?,
    };
    let name = link.name.clone();
    let busy = move |error: io::Error| {
        let cause = match error.kind() {
            io::ErrorKind::AddrInUse => "the port is busy".into(),
            _ => error.to_string(),
        };
        SetupError::BusyPort(format!(
            "the proxy for `{name}` cannot listen on {wanted}: {cause}; \
             free that address, or change `listen`"
        ))
    };
    let mut listener = bind(wanted)
        .and_then(|socket| socket.listen(BACKLOG))
        .map_err(&busy)?;
    let address = listener.local_addr().map_err(&busy)?;
    let serving = link.clone();
    link.run.spawn(async move {
        loop {
            tokio::select! {
                () = accept(&serving, &listener) => {}
                () = serving.until_out(OutageKind::Refusing, true) => {}
            }
            // A socket that is bound but not listening keeps the port, and the system refuses
            // for it.
            serving.lose_attempts(&serving.run.pass());
            drop(listener);
            let kept = bind(address);
            serving.until_out(OutageKind::Refusing, false).await;
            match kept
                .or_else(|_| bind(address))
                .and_then(|socket| socket.listen(BACKLOG))
            {
                Ok(again) => listener = again,
                Err(error) => return serving.trouble(busy(error).to_string()),
            }
        }
    });
    Ok(address)
}

pub fn serve_on(
    link: &Arc<Link>,
    listener: std::net::TcpListener,
) -> Result<CancellationToken, SetupError> {
    let unusable = |error: io::Error| SetupError::Invalid(format!("cannot listen: {error}"));
    listener.set_nonblocking(true).map_err(unusable)?;
    let listener = TcpListener::from_std(listener).map_err(unusable)?;
    let serving = link.clone();
    let closer = CancellationToken::new();
    let accepting = async move { accept(&serving, &listener).await };
    link.run.spawn(
        closer
            .clone()
            .run_until_cancelled_owned(accepting)
            .map(drop),
    );
    Ok(closer)
}

/// An open stream takes two files, and the usual soft limit is 1,024 or less.
pub fn allow_many_connections() {
    #[cfg(unix)]
    {
        use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};
        // The most that macOS grants.
        const OPEN_FILES: nix::libc::rlim_t = 10_240;
        if let Ok((soft, hard)) = getrlimit(RLIMIT_NOFILE) {
            setrlimit(RLIMIT_NOFILE, soft.max(OPEN_FILES).min(hard), hard).ok();
        }
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    }?;
    // On Windows this would let another program take over a port that is in use.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket)
}

pub async fn accept(link: &Arc<Link>, listener: &TcpListener) {
    loop {
        let socket = next(listener, |error| {
            let name = &link.name;
            link.trouble(format!(
                "the proxy for `{name}` cannot accept connections: {error}"
            ));
        });
        let serve = |socket| match link.dependency.protocol {
            Protocol::Tcp => link.spawn_connection(tcp::serve(link.clone(), socket)),
            _ => link.spawn_connection(http::serve(link.clone(), socket)),
        };
        link.run.take_connection(socket.await, serve);
    }
}

/// The next connection. `report` hears of each failure on the way.
pub async fn next(listener: &TcpListener, report: impl Fn(io::Error)) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((socket, _)) => {
                socket.set_nodelay(true).ok();
                return socket;
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                report(error);
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
    }
}
