//! A PostgreSQL server of a test's own, on loopback, with a password and TLS.

// Each test executable uses its own part of this.
#![allow(dead_code)]

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, Uid, User};
use tempfile::TempDir;

pub const PASSWORD: &str = "quince-4471-harbour";

pub struct Postgres {
    folder: TempDir,
    port: u16,
    server: Option<Child>,
}

/// PgBouncer, in transaction mode.
pub struct Pooler {
    /// Without the password.
    pub url: String,
    process: Child,
}

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Debian keeps the server's programs off the path.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten();
    let paths = versions.map(|version| version.path().join("bin").join(name));
    paths
        .filter(|path| path.exists())
        .max()
        .unwrap_or_else(|| name.into())
}

/// PostgreSQL refuses to run as root.
fn stand_in() -> Option<(u32, u32)> {
    let nobody = User::from_name("nobody")
        .unwrap()
        .filter(|_| Uid::effective().is_root())?;
    Some((nobody.uid.as_raw(), nobody.gid.as_raw()))
}

impl Postgres {
    pub fn start() -> Self {
        let folder = TempDir::new_in("/tmp").unwrap();
        let mut postgres = Self {
            folder,
            port: 0,
            server: None,
        };
        let tls = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        postgres.give(postgres.folder.path().into());
        postgres.write("password", PASSWORD);
        postgres.write("server.crt", &tls.cert.pem());
        postgres.write("server.key", &tls.signing_key.serialize_pem());
        let options =
            "-D data -U team -A scram-sha-256 --pwfile password --no-sync --no-locale -E UTF8";
        let made = postgres.command("initdb").args(options.split(' ')).output();
        let made = made.expect("PostgreSQL is installed; scripts/test does that");
        assert!(made.status.success(), "{made:?}");
        // Another test may take the port between our finding it free and the server binding it.
        for _ in 0..10 {
            postgres.port = TcpListener::bind("127.0.0.1:0")
                .unwrap()
                .local_addr()
                .unwrap()
                .port();
            if postgres.launch() {
                return postgres;
            }
        }
        panic!("PostgreSQL did not start: {}", postgres.log());
    }

    /// Without the password.
    pub fn url(&self) -> String {
        let root = self.folder.path().join("server.crt");
        let tls = format!("sslmode=verify-full&sslrootcert={}", root.display());
        format!("postgres://team@127.0.0.1:{}/postgres?{tls}", self.port)
    }

    /// It has TLS only towards this server. `None` if PgBouncer is not installed.
    pub fn pooler(&self) -> Option<Pooler> {
        let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
        let port = free.unwrap().port();
        self.write("users", &format!("\"team\" \"{PASSWORD}\"\n"));
        let settings = format!(
            "[databases]\npostgres = host=127.0.0.1 port={}\n[pgbouncer]\n\
             listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = scram-sha-256\nauth_file = users\nserver_tls_sslmode = require\n\
             pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n",
            self.port
        );
        self.write("pooler.ini", &settings);
        let start = |name| {
            self.command(name)
                .arg("pooler.ini")
                .stderr(Stdio::null())
                .spawn()
        };
        let process = start("pgbouncer").or_else(|_| start("/usr/sbin/pgbouncer"));
        let mut pooler = Pooler {
            url: format!("postgres://team@127.0.0.1:{port}/postgres"),
            process: process.ok()?,
        };
        while std::net::TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert_eq!(pooler.process.try_wait().unwrap(), None, "PgBouncer ended");
            std::thread::sleep(Duration::from_millis(20));
        }
        Some(pooler)
    }

    pub fn sql(&self, statement: &str) -> String {
        let mut psql = Command::new(program("psql"));
        psql.args(["-XAtc", statement, &self.url()])
            .env("PGPASSWORD", PASSWORD);
        let output = psql.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// Every process of the server exits at once, with no checkpoint, as in a crash.
    pub fn crash(&mut self) {
        if let Some(mut server) = self.server.take() {
            kill(Pid::from_raw(server.id().cast_signed()), Signal::SIGQUIT).unwrap();
            server.wait().unwrap();
        }
    }

    pub fn recover(&mut self) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !self.launch() {
            assert!(
                Instant::now() < deadline,
                "PostgreSQL did not recover: {}",
                self.log()
            );
        }
    }

    fn launch(&mut self) -> bool {
        let log = fs::File::create(self.folder.path().join("log")).unwrap();
        let options = format!(
            "-D data -p {} -h 127.0.0.1 -l -F -c unix_socket_directories= -c shared_buffers=16MB \
             -c ssl_cert_file=../server.crt -c ssl_key_file=../server.key",
            self.port
        );
        let mut command = self.command("postgres");
        let server = command
            .args(options.split_whitespace())
            .stderr(log)
            .stdout(Stdio::null());
        self.server = Some(server.spawn().unwrap());
        while !self.log().contains("ready to accept connections") {
            if self
                .server
                .take_if(|server| server.try_wait().unwrap().is_some())
                .is_some()
            {
                return false;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        true
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(program(name));
        command.current_dir(self.folder.path()).env("LC_ALL", "C");
        if let Some((user, group)) = stand_in() {
            command.uid(user).gid(group);
        }
        command
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        self.give(path);
    }

    fn give(&self, path: PathBuf) {
        if let Some((user, group)) = stand_in() {
            chown(path, Some(user), Some(group)).unwrap();
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}
