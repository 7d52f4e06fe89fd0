//! Where the collector exports to, and with which token.

use anyhow::{Context, Result, ensure};
use ureq::http::Uri;

use crate::jobs::run::config::{Config, TURN_OFF};
use crate::jobs::run::folder::DataKind;
use crate::jobs::run::token::Token;

/// Both fields are `None` if the data stays in the job's folder.
#[derive(Default)]
pub(crate) struct Backend {
    pub(crate) url: Option<String>,
    pub(crate) token: Option<Token>,
}

impl Backend {
    pub(super) fn new(config: &Config) -> Result<Self> {
        if !config.export {
            return Ok(Self::default());
        }
        let endpoint = config.endpoint.as_deref().unwrap_or_default().trim();
        ensure!(
            !endpoint.is_empty(),
            "no endpoint: set `endpoint` to your backend's OTLP/HTTP URL, or `export = false` to \
             keep the data in the job's folder, {TURN_OFF}"
        );
        Ok(Self {
            url: Some(base_url(endpoint)?),
            token: Token::configured(config.token_env.trim())?,
        })
    }
}

/// No message repeats the endpoint, which may hold a password.
fn base_url(endpoint: &str) -> Result<String> {
    const FORM: &str = "`endpoint` must be a URL such as https://otlp.example.com:4318";
    let url: Uri = endpoint.parse().ok().context(FORM)?;
    let scheme = url.scheme_str().context(FORM)?.to_ascii_lowercase();
    let authority = url.authority().context(FORM)?;
    ensure!(
        !authority.as_str().contains('@') && !endpoint.contains(['?', '#']),
        "`endpoint` may hold no user, password or query; the token comes from `token_env`"
    );
    let host = authority.host();
    let port_is_valid = authority.port().is_some() || authority.as_str() == host;
    ensure!(
        matches!(&*scheme, "http" | "https") && !host.is_empty() && port_is_valid,
        FORM
    );
    let path = url.path().trim_end_matches('/');
    for signal in DataKind::ALL.map(DataKind::name) {
        ensure!(
            !path.ends_with(&format!("/v1/{signal}")),
            "`endpoint` is the base URL: leave out /v1/{signal}, which the collector adds"
        );
    }
    Ok(format!("{scheme}://{authority}{path}"))
}
