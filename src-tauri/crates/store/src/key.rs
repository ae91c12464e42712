//! This installation's Ed25519 key.

use std::cell::RefCell;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use sha2::{Digest, Sha256};

use crate::{Error, Result};

const FILE: &str = "signing.key";

pub struct Key {
    secret: SigningKey,
    public: String,
}

impl Key {
    /// The caller holds the folder's lock.
    pub fn load_or_create(home: &Path) -> Result<Self> {
        let path = home.join(FILE);
        let seed = match fs::read_to_string(&path) {
            Ok(text) => from_hex(text.trim()).ok_or_else(|| {
                let path = path.display();
                Error::Refused(format!(
                    "{path} is not a signing key; put the original back, or remove it to get a new one"
                ))
            })?,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                create(home, &path).map_err(Error::at(&path))?
            }
            Err(error) => return Err(Error::at(&path)(error)),
        };
        crate::database::keep_private(&path)?;
        let secret = SigningKey::from_bytes(&seed);
        Ok(Self {
            public: hex::encode(secret.verifying_key().as_bytes()),
            secret,
        })
    }

    pub fn public(&self) -> &str {
        &self.public
    }

    pub fn sign(&self, message: &str) -> String {
        hex::encode(self.secret.sign(message.as_bytes()).to_bytes())
    }

    pub fn derive(&self, purpose: &str) -> [u8; 32] {
        Sha256::new()
            .chain_update(purpose)
            .chain_update(self.secret.as_bytes())
            .finalize()
            .into()
    }
}

/// A temporary file is readable by its owner alone from the moment that it exists.
fn create(home: &Path, path: &Path) -> std::io::Result<[u8; 32]> {
    let seed = random();
    let mut file = tempfile::NamedTempFile::new_in(home)?;
    writeln!(file, "{}", hex::encode(seed))?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(seed)
}

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// As [`random`], with one call to the system for many.
pub fn salt() -> [u8; 16] {
    thread_local!(static UNUSED: RefCell<Vec<[u8; 16]>> = const { RefCell::new(Vec::new()) });
    UNUSED.with_borrow_mut(|unused| {
        if unused.is_empty() {
            unused.extend(random::<2048>().as_chunks::<16>().0);
        }
        unused.pop().expect("it was just filled")
    })
}

/// For what each entry needs several of: `hex::encode` grows its text a letter at a time.
pub fn to_hex(bytes: &[u8]) -> String {
    let mut digits = vec![0; 2 * bytes.len()];
    hex::encode_to_slice(bytes, &mut digits).expect("two digits to a byte");
    String::from_utf8(digits).expect("digits are ASCII")
}

/// Lower case only, so that each value has one spelling.
pub fn from_hex<const N: usize>(text: &str) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    hex::decode_to_slice(text, &mut bytes).ok()?;
    (!text.bytes().any(|byte| byte.is_ascii_uppercase())).then_some(bytes)
}

pub fn is_signed_by(signer: &str, message: &str, signature: &str) -> bool {
    let key = from_hex(signer).and_then(|key| VerifyingKey::from_bytes(&key).ok());
    key.zip(from_hex(signature))
        .is_some_and(|(key, signature)| {
            key.verify_strict(message.as_bytes(), &Signature::from_bytes(&signature))
                .is_ok()
        })
}
