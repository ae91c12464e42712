//! The executable that an agent launches in place of a stdio server.
//!
//! It is a two-line script that runs this program's hidden subcommand, which joins its standard
//! streams to a socket of the proxy. It holds no state, and needs no argument and no environment.

use std::process::ExitCode;

pub use system::listen;

pub const SUBCOMMAND: &str = "__shim";

/// Runs the shim, if that is what this process was started as.
pub fn hidden_main() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()? != SUBCOMMAND {
        return None;
    }
    Some(
        match system::join(arguments.next().unwrap_or_default().as_ref()) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("drillbook: this tool server's run is not live ({error})");
                ExitCode::FAILURE
            }
        },
    )
}

#[cfg(unix)]
mod system {
    use std::fs::{self, Permissions};
    use std::io::{self, Read, Write};
    use std::net::Shutdown;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::net::UnixStream;
    use std::path::Path;
    use std::sync::Arc;
    use std::time::Duration;

    use tempfile::TempDir;
    use tokio::net::UnixListener;

    use super::SUBCOMMAND;
    use crate::link::Link;
    use crate::mcp::stdio;
    use crate::{Route, SetupError};

    /// A socket's whole path must fit in about 100 bytes.
    const LONGEST_TEMP_DIR: usize = 70;

    pub fn listen(
        link: &Arc<Link>,
        folder: &mut Option<TempDir>,
        number: usize,
    ) -> Result<Route, SetupError> {
        let (listener, command) = install(folder, number).map_err(|error| {
            let name = &link.name;
            SetupError::Invalid(format!(
                "the shim for `{name}` cannot be written ({error}); point TMPDIR at a usable folder"
            ))
        })?;
        let serving = link.clone();
        link.run.spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((socket, _)) => {
                        serving.spawn_connection(stdio::serve(serving.clone(), socket))
                    }
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                }
            }
        });
        Ok(Route {
            command: Some(command),
            ..Route::default()
        })
    }

    fn install(folder: &mut Option<TempDir>, number: usize) -> io::Result<(UnixListener, String)> {
        let folder = match folder {
            Some(folder) => folder,
            None => folder.insert(private_folder()?),
        };
        let script = folder.path().join(format!("shim-{number}"));
        let socket = script.with_extension("sock");
        let (program, address) = (quoted(&std::env::current_exe()?), quoted(&socket));
        fs::write(
            &script,
            format!("#!/bin/sh\nexec {program} {SUBCOMMAND} {address}\n"),
        )?;
        fs::set_permissions(&script, Permissions::from_mode(0o700))?;
        Ok((UnixListener::bind(socket)?, script.display().to_string()))
    }

    fn private_folder() -> io::Result<TempDir> {
        let usual = std::path::absolute(std::env::temp_dir())?;
        let parent = if usual.as_os_str().len() > LONGEST_TEMP_DIR {
            "/tmp".into()
        } else {
            usual
        };
        let private = Permissions::from_mode(0o700);
        tempfile::Builder::new()
            .prefix("drillbook-")
            .permissions(private)
            .tempdir_in(parent)
    }

    fn quoted(path: &Path) -> String {
        format!("'{}'", path.display().to_string().replace('\'', r"'\''"))
    }

    /// Returns when the proxy ends the session.
    pub fn join(socket: &Path) -> io::Result<()> {
        let from_proxy = UnixStream::connect(socket)?;
        let to_proxy = from_proxy.try_clone()?;
        std::thread::spawn(move || {
            pass_on(io::stdin().lock(), &to_proxy);
            to_proxy.shutdown(Shutdown::Write)
        });
        pass_on(from_proxy, io::stdout().lock());
        Ok(())
    }

    /// Unlike `io::copy`, this never holds half a line back.
    fn pass_on(mut from: impl Read, mut to: impl Write) {
        let mut buffer = vec![0; 64 * 1024];
        loop {
            match from.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(length @ 1..) if to.write_all(&buffer[..length]).and(to.flush()).is_ok() => {}
                _ => return,
            }
        }
    }
}

#[cfg(not(unix))]
mod system {
    use std::sync::Arc;

    use crate::link::Link;
    use crate::{Route, SetupError};

    pub fn listen(
        link: &Arc<Link>,
        _: &mut Option<tempfile::TempDir>,
        _: usize,
    ) -> Result<Route, SetupError> {
        Err(SetupError::Invalid(format!(
            "`{}` is a server on stdio, which needs Linux or macOS; serve it over HTTP and give its `url`",
            link.name
        )))
    }

    pub fn join(_: &std::path::Path) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
