//! Two tokens that no message or log may hold: the backend's, which is for the collector, and the
//! job's, which the run asks of the tasks.

use std::env;

use anyhow::{Result, ensure};

use super::environment::encode;

/// The variable in which the collector finds the backend's token, whatever `token_env` says.
pub(super) const VARIABLE: &str = "OTEL_TOKEN";
/// Stands for the backend's token in a config or a log.
pub(super) const REFERENCE: &str = "${env:OTEL_TOKEN}";
/// The variable that holds the job's token.
pub(super) const JOB_VARIABLE: &str = "TELEMETRY_JOB_TOKEN";
/// Stands for the job's token in a config or a log.
pub(super) const JOB_REFERENCE: &str = "${env:TELEMETRY_JOB_TOKEN}";

/// It has neither `Debug` nor `Display`, so that no message can hold it by accident.
#[derive(Clone, Default)]
pub(super) struct Token {
    secret: String,
    /// Replaces the secret in a text that is shown or stored.
    reference: &'static str,
}

impl Token {
    /// The token in a variable, or `None` if the variable is unset or blank.
    pub(super) fn in_variable(name: &str) -> Option<Self> {
        let secret = env::var_os(name)?.to_string_lossy().trim().to_owned();
        let reference = match name {
            JOB_VARIABLE => JOB_REFERENCE,
            _ => REFERENCE,
        };
        (!secret.is_empty()).then_some(Self { secret, reference })
    }

    /// The token that `token_env` names, fit to be sent. An empty name asks for none.
    pub(super) fn configured(name: &str) -> Result<Option<Self>> {
        if name.is_empty() {
            return Ok(None);
        }
        // What is wrong here is not repeated, since it may be the token itself.
        ensure!(
            name.len() <= 64 && is_variable_name(name),
            "`token_env` must be the name of a variable, such as {VARIABLE}, and not the token"
        );
        let Some(token) = Self::in_variable(name) else {
            // Many tokens would pass for a name.
            let name = match name {
                VARIABLE => name,
                _ => "that `token_env` names",
            };
            anyhow::bail!(
                "no token: set the variable {name}, or set `token_env = \"\"` if the backend needs \
                 none, or `export = false` to keep the data in the job's folder"
            );
        };
        token.check_sendable(name).map(Some)
    }

    /// The job's token: the one that the user has exported, or else a random token.
    pub(super) fn of_job() -> Result<Self> {
        Self::in_variable(JOB_VARIABLE)
            .map_or_else(Self::random, |token| token.check_sendable(JOB_VARIABLE))
    }

    pub(super) fn random() -> Result<Self> {
        random_hex(4).map(Self::from_text)
    }

    /// The job's token, from its text.
    pub(super) fn from_text(secret: String) -> Self {
        let reference = JOB_REFERENCE;
        Self { secret, reference }
    }

    fn check_sendable(self, name: &str) -> Result<Self> {
        ensure!(
            self.secret.bytes().all(|byte| matches!(byte, b' '..=b'~')),
            "the token in {name} holds a line break or another character that a header cannot"
        );
        ensure!(
            !self.secret.contains("${") && !self.secret.contains("$$"),
            "the token in {name} holds `${{` or `$$`, which the collector would expand"
        );
        Ok(self)
    }

    /// Compares in a time that does not tell how much of the text is right.
    pub(super) fn is(&self, text: &[u8]) -> bool {
        let pairs = self.secret.bytes().zip(text);
        self.secret.len() == text.len()
            && pairs.fold(0, |bits, (one, other)| bits | (one ^ other)) == 0
    }

    pub(super) fn expose(&self) -> &str {
        &self.secret
    }

    /// Whether the text holds the token. A token under eight bytes would be found by chance.
    pub(super) fn is_in(&self, text: &str) -> bool {
        self.secret.len() >= 8 && text.contains(&self.secret)
    }

    /// The text without the token: plain, quoted as logs quote it, or encoded as in a list of headers.
    pub(super) fn hide(&self, text: &str) -> String {
        let quoted = self.secret.replace('\\', r"\\").replace('"', "\\\"");
        let encoded = encode(&self.secret);
        // The text is split, so that no replacement looks inside an earlier replacement.
        let plain = |part: &str| part.replace(&self.secret, self.reference);
        let hide =
            |part: &str| Vec::from_iter(part.split(&encoded).map(plain)).join(self.reference);
        Vec::from_iter(text.split(&quoted).map(hide)).join(self.reference)
    }
}

/// The text without the token that this variable holds, if it holds one.
pub(super) fn without(variable: &str, text: &str) -> String {
    let token = Token::in_variable(variable).filter(|token| token.is_in(text));
    token.map_or_else(|| text.to_owned(), |token| token.hide(text))
}

pub(super) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && !name.contains(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
}

/// Sixteen digits for each word.
pub(super) fn random_hex(words: usize) -> Result<String> {
    let word = |_| getrandom::u64().map(|word| format!("{word:016x}"));
    let hex: Result<String, _> = (0..words).map(word).collect();
    hex.map_err(|error| anyhow::anyhow!("the system gives no random numbers: {error}"))
}
