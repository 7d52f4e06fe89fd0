//! The numbers that a key's name shows to be a risk.

use super::Field;
use crate::{Kind, Scalar};

/// Words in the names of numbers that tend to be the same for one user, and to differ between two.
const IDENTIFYING: [&str; 24] = [
    "seed",
    "userid",
    "hostid",
    "seeds",
    "id",
    "ids",
    "uid",
    "gid",
    "pid",
    "uuid",
    "guid",
    "port",
    "ports",
    "token",
    "key",
    "secret",
    "salt",
    "hash",
    "checksum",
    "serial",
    "ip",
    "address",
    "timestamp",
    "pin",
];

impl Field {
    /// The word in its key which suggests that the number identifies a user. A key that is reduced
    /// to a boolean, a count or a listed value has none.
    pub fn identifying_word(&self) -> Option<String> {
        if matches!(
            Kind::parse(&self.kind)?.scalar,
            Scalar::Bool | Scalar::Enum | Scalar::Count
        ) {
            return None;
        }
        words(&self.key)
            .into_iter()
            .find(|word| IDENTIFYING.contains(&word.as_str()))
    }
}

/// The words of a key in any of serde's cases, in lower case.
fn words(key: &str) -> Vec<String> {
    let letters: Vec<char> = format!(" {key} ").chars().collect();
    let mut spaced = String::new();
    for around in letters.windows(3) {
        // A capital starts a word in `nodeId`, and the last of several does in `HTTPPort`.
        if around[1].is_uppercase() && (around[0].is_lowercase() || around[2].is_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(if around[1].is_alphabetic() {
            around[1]
        } else {
            ' '
        });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
