//! Digests that identify a drill, or a part of one, on any machine and in any version.

use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// SHA-256 of the value's canonical JSON, in hex.
pub fn digest(value: &impl Serialize) -> String {
    hex::encode(Sha256::digest(canonical(value)))
}

/// As [`digest`], but a reader without `key` cannot test guesses at a secret inside the value.
pub fn keyed_digest(key: &[u8], value: &impl Serialize) -> String {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.update(&canonical(value));
    hex::encode(mac.finalize().into_bytes())
}

fn canonical(value: &impl Serialize) -> Vec<u8> {
    let mut value = serde_json::to_value(value).expect("drills have only text keys");
    drop_unset(&mut value);
    serde_json_canonicalizer::to_vec(&value).expect("a JSON value is always finite")
}

/// A field that a later version adds is unset in older drills, and must not change their digests.
fn drop_unset(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| match field {
                Value::Null | Value::Bool(false) => false,
                Value::Array(items) => !items.is_empty(),
                _ => true,
            });
            fields.values_mut().for_each(drop_unset);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn unset_fields_leave_the_digest_alone() {
        let old = digest(&json!({"tool": "a"}));
        assert_eq!(old, digest(&json!({"tool": "a", "new": null, "more": []})));
        assert_ne!(old, digest(&json!({"tool": "a", "at_most": 0})));
    }

    #[test]
    fn the_key_changes_the_digest() {
        assert_ne!(keyed_digest(b"one", &"x"), keyed_digest(b"two", &"x"));
    }
}
