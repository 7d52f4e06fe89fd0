//! Two tokens that no message or log may hold: the backend's, which is for the collector, and the
//! job's, which the run asks of the tasks.

use std::env;

use anyhow::{Result, ensure};

use super::environment::encode;

/// The variable in which the collector finds the token, whichever one the user keeps it in.
pub(super) const VARIABLE: &str = "OTEL_TOKEN";
/// How a file speaks of the token.
pub(super) const REFERENCE: &str = "${env:OTEL_TOKEN}";
/// The variable that holds the job's token.
pub(super) const JOB_VARIABLE: &str = "TELEMETRY_JOB_TOKEN";
/// How a file speaks of that.
pub(super) const JOB_REFERENCE: &str = "${env:TELEMETRY_JOB_TOKEN}";

/// It has neither `Debug` nor `Display`, so that no message can hold it by accident.
#[derive(Clone, Default)]
pub(super) struct Token(String, &'static str);

impl Token {
    /// The token in a variable, or `None` if that is unset or blank.
    pub(super) fn in_variable(name: &str) -> Option<Self> {
        let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
        let reference = if name == JOB_VARIABLE {
            JOB_REFERENCE
        } else {
            REFERENCE
        };
        (!value.is_empty()).then_some(Self(value, reference))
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
            let name = if name == VARIABLE {
                name
            } else {
                "that `token_env` names"
            };
            anyhow::bail!(
                "no token: set the variable {name}, or set `token_env = \"\"` if the backend needs \
                 none, or `export = false` to keep the data in the job's folder"
            );
        };
        token.fit_to_send(name).map(Some)
    }

    /// The job's: the one that the user has exported, or else a new one.
    pub(super) fn of_job() -> Result<Self> {
        Self::in_variable(JOB_VARIABLE)
            .map_or_else(Self::random, |token| token.fit_to_send(JOB_VARIABLE))
    }

    pub(super) fn random() -> Result<Self> {
        random_hex(4).map(Self::handed_on)
    }

    /// The job's, as task 0 hands it to the others.
    pub(super) fn handed_on(text: String) -> Self {
        Self(text, JOB_REFERENCE)
    }

    fn fit_to_send(self, name: &str) -> Result<Self> {
        ensure!(
            self.0.bytes().all(|byte| matches!(byte, b' '..=b'~')),
            "the token in {name} holds a line break or another character that a header cannot"
        );
        ensure!(
            !self.0.contains("${") && !self.0.contains("$$"),
            "the token in {name} holds `${{` or `$$`, which the collector would expand"
        );
        Ok(self)
    }

    /// Compares in a time that does not tell how much of the text is right.
    pub(super) fn is(&self, text: &[u8]) -> bool {
        let pairs = self.0.bytes().zip(text);
        self.0.len() == text.len() && pairs.fold(0, |bits, (one, other)| bits | (one ^ other)) == 0
    }

    pub(super) fn expose(&self) -> &str {
        &self.0
    }

    /// Whether the text holds the token. One under eight bytes would be found by chance.
    pub(super) fn is_in(&self, text: &str) -> bool {
        self.0.len() >= 8 && text.contains(&self.0)
    }

    /// The text without the token: plain, quoted as logs quote it, or encoded as in a list of headers.
    pub(super) fn hide(&self, text: &str) -> String {
        let quoted = self.0.replace('\\', r"\\").replace('"', "\\\"");
        let encoded = encode(&self.0);
        let hide = |piece: &str| {
            let pieces = piece
                .split(&encoded)
                .map(|part| part.replace(&self.0, self.1));
            pieces.collect::<Vec<_>>().join(self.1)
        };
        text.split(&quoted)
            .map(hide)
            .collect::<Vec<_>>()
            .join(self.1)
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
