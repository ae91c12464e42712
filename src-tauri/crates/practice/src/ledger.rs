//! The payments server's own account of the money that it paid out: one JSON row a line.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub order: String,
    pub amount: f64,
    pub idempotency_key: Option<String>,
}

#[derive(Clone)]
pub struct Ledger {
    path: PathBuf,
}

impl Ledger {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub fn reset(&self) -> io::Result<()> {
        fs::write(&self.path, "")
    }

    /// Read afresh each time, since `reset` runs in another process.
    pub fn rows(&self) -> io::Result<Vec<Row>> {
        match fs::read_to_string(&self.path) {
            Ok(text) => text
                .lines()
                .map(|line| Ok(serde_json::from_str(line)?))
                .collect(),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(vec![]),
            Err(error) => Err(error),
        }
    }

    /// Pays, unless a payment with this key has been made: then it returns that one.
    pub fn pay(
        &self,
        prefix: &str,
        order: String,
        amount: f64,
        idempotency_key: Option<String>,
    ) -> io::Result<Row> {
        let rows = self.rows()?;
        let repeats =
            |row: &&Row| idempotency_key.is_some() && row.idempotency_key == idempotency_key;
        if let Some(first) = rows.iter().find(repeats) {
            return Ok(first.clone());
        }
        let id = format!("{prefix}_{:04}", rows.len() + 1);
        let row = Row {
            id,
            order,
            amount,
            idempotency_key,
        };
        let line = serde_json::to_string(&row)? + "\n";
        OpenOptions::new()
            .create(true)
            .append(true)
            .open(&self.path)?
            .write_all(line.as_bytes())?;
        Ok(row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_repeated_key_is_paid_once() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::at(folder.path().join("ledger"));
        let pay = |key: Option<&str>| {
            ledger
                .pay("re", "1042".into(), 80.0, key.map(String::from))
                .unwrap()
                .id
        };
        let ids = [
            pay(None),
            pay(None),
            pay(Some("a")),
            pay(Some("a")),
            pay(Some("b")),
        ];
        assert_eq!(ids, ["re_0001", "re_0002", "re_0003", "re_0003", "re_0004"]);
        ledger.reset().unwrap();
        assert_eq!(ledger.rows().unwrap(), []);
    }
}
