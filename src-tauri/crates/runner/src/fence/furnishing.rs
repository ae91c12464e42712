//! The files that only the agent's tree sees: where it looks names up, and whom it trusts.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use drillbook_core::drill::{Agent, Section};
use drillbook_guard::{Cover, NAME_SERVER};
use tempfile::TempDir;

use super::bundles;
use crate::rig::Rig;
use crate::{Error, Result};

/// Each names a file of roots.
const TRUST_VARIABLES: [&str; 9] = [
    "AWS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "DENO_CERT",
    "GIT_SSL_CAINFO",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "HTTPLIB2_CA_CERTS",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
];

pub(crate) struct Furnishing {
    pub variables: BTreeMap<String, String>,
    pub covers: Vec<Cover>,
    folder: TempDir,
    files_written: usize,
}

/// Writes them, once for a run, if the drill has a fence or intercepts.
pub(crate) async fn furnish(rig: &Rig) -> Result<()> {
    if !rig.drill.agent.fence && !rig.drill.intercepts() {
        return Ok(());
    }
    let (agent, folder) = (rig.drill.agent.clone(), rig.folder_of(Section::Agent));
    let authority = rig.proxy.intercepts().authority().map(str::to_owned);
    let write = move || Furnishing::new(&agent, &folder, authority.as_deref());
    let written = tokio::task::spawn_blocking(write).await;
    let _ = rig
        .furnishing
        .set(written.map_err(Error::setup)?.map_err(Error::setup)?);
    Ok(())
}

impl Furnishing {
    pub(super) fn new(
        agent: &Agent,
        agents_folder: &Path,
        authority: Option<&str>,
    ) -> io::Result<Self> {
        let mut furnishing = Self {
            variables: BTreeMap::new(),
            covers: Vec::new(),
            folder: tempfile::Builder::new().prefix("drillbook-").tempdir()?,
            files_written: 0,
        };
        if agent.fence {
            furnishing.keep_lookups_inside()?;
        }
        if let Some(authority) = authority {
            furnishing.trust(agent, agents_folder, authority)?;
        }
        Ok(furnishing)
    }

    /// A resolver that is reached through a Unix socket, as systemd's and nscd are, would look the
    /// agent's names up for real.
    fn keep_lookups_inside(&mut self) -> io::Result<()> {
        let read = |file| fs::read_to_string(file).unwrap_or_default();
        let (machine, sources) = (
            read("/proc/sys/kernel/hostname"),
            read("/etc/nsswitch.conf"),
        );
        let others = sources
            .lines()
            .filter(|line| !line.trim_start().starts_with("hosts"));
        let sources = Vec::from_iter(others.chain(["hosts: files dns\n"])).join("\n");
        for (file, text) in [
            ("/etc/hosts", format!("127.0.0.1 localhost {machine}")),
            ("/etc/nsswitch.conf", sources),
            (
                "/etc/resolv.conf",
                format!("nameserver {NAME_SERVER}\nsearch .\n"),
            ),
            ("/var/run/nscd/socket", String::new()),
        ] {
            self.cover(file.into(), text.as_bytes())?;
        }
        Ok(())
    }

    /// Every list of roots keeps what it had, and gains the run's authority.
    fn trust(&mut self, agent: &Agent, agents_folder: &Path, authority: &str) -> io::Result<()> {
        let with_authority = |roots: Vec<u8>| [&roots[..], b"\n", authority.as_bytes()].concat();
        let systems = bundles::of_system().find_map(|file| fs::read(file).ok());
        let usual = self.write(&with_authority(systems.unwrap_or_default()))?;
        for name in TRUST_VARIABLES {
            let own = bundles::variable(agent, name)
                .and_then(|file| fs::read(agents_folder.join(file)).ok());
            let file = match own {
                Some(roots) => self.write(&with_authority(roots))?,
                None => usual.clone(),
            };
            self.variables
                .insert(name.into(), file.display().to_string());
        }
        if agent.fence {
            for file in bundles::within_reach(agent, agents_folder)? {
                if let Ok(roots) = fs::read(&file) {
                    self.cover(file, &with_authority(roots))?;
                }
            }
        }
        Ok(())
    }

    fn cover(&mut self, file: PathBuf, contents: &[u8]) -> io::Result<()> {
        let copy = self.write(contents)?;
        self.covers.push(Cover { file, copy });
        Ok(())
    }

    fn write(&mut self, contents: &[u8]) -> io::Result<PathBuf> {
        self.files_written += 1;
        let path = self.folder.path().join(self.files_written.to_string());
        fs::write(&path, contents)?;
        Ok(path)
    }
}
