//! Asks the Worker of `deploy/worker` for its pages.

use std::io::Read;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use flate2::read::GzDecoder;
use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, HeaderValue, USER_AGENT};
use serde::Deserialize;
use telemetry_core::__ops::{Client, Roots, Route, parse_url};
use telemetry_format::limits::MAX_REPORT_BYTES;

use crate::fleet::day::Day;

const TOKEN: &str = "TELEMETRY_PULL_TOKEN";
const TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Worker {
    /// Without any user or password.
    host: String,
    client: Client,
    headers: HeaderMap,
}

/// Bodies that arrived on one day, in their order.
#[derive(Deserialize)]
pub(super) struct BodyPage {
    day: u16,
    /// Each body is gzipped, and then spelled in hex.
    bodies: Vec<String>,
    /// Asks for what follows this page.
    pub(super) cursor: String,
    pub(super) is_last: bool,
    /// Whether the Worker may have deleted bodies between the last pull and this page.
    pub(super) has_gap: bool,
}

impl BodyPage {
    pub(super) fn day(&self) -> Day {
        Day(self.day.into())
    }

    /// A damaged body comes out empty, and an overlong one cut. Both then count as an invalid report.
    pub(super) fn bodies(&self) -> impl Iterator<Item = Vec<u8>> {
        let unpack = |hex: &String| {
            let (gzip, mut body) = (const_hex::decode(hex).ok()?, Vec::new());
            let mut limited = GzDecoder::new(&*gzip).take(MAX_REPORT_BYTES as u64 + 1);
            limited.read_to_end(&mut body).ok().map(|_| body)
        };
        (self.bodies.iter()).map(move |hex| unpack(hex).unwrap_or_default())
    }
}

impl Worker {
    /// `url` may also be the endpoint that the host declares.
    pub(super) fn at(url: &str) -> Result<Self> {
        let base = url.trim().trim_end_matches('/');
        let base = base.strip_suffix("/v1/reports").unwrap_or(base);
        let url = parse_url(&format!("{base}/v1/pull")).filter(|url| url.query().is_none());
        let url = url.context("give the Worker's address, such as https://usage.example.com")?;
        let host = url.host().unwrap_or_default().to_owned();
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        let is_local =
            host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback());
        ensure!(
            is_local || url.scheme_str() == Some("https"),
            "http:// would show the token and the reports to the network; use https://"
        );

        let token = std::env::var(TOKEN).unwrap_or_default();
        let token = token.trim_start_matches('\u{feff}').trim();
        ensure!(!token.is_empty(), "set {TOKEN} to the Worker's secret");
        let bearer = HeaderValue::try_from(format!("Bearer {token}"));
        let bearer = bearer.map_err(|_| anyhow!("{TOKEN} must be one line of plain text"))?;
        let headers = HeaderMap::from_iter([
            (AUTHORIZATION, bearer),
            (USER_AGENT, HeaderValue::from_static("telemetry-cli")),
        ]);

        let route = match is_local {
            true => Route::direct(url),
            false => Route::to(url),
        };
        let route =
            route.map_err(|_| anyhow!("cannot use the proxy; mend or unset HTTPS_PROXY"))?;
        Ok(Self {
            host,
            client: Client::new(route, Roots::PublicAnd(Vec::new()), TIMEOUT),
            headers,
        })
    }

    /// `None` if nothing follows. No error quotes the answer or the cursor, as the log may be public.
    pub(super) fn page_after(&mut self, cursor: &str) -> Result<Option<BodyPage>> {
        let host = &self.host;
        let answer = self.client.post(&self.headers, cursor.trim().as_bytes());
        let mut answer = answer.map_err(|failure| anyhow!("cannot reach {host}: {failure}"))?;
        match answer.status().as_u16() {
            200 => {}
            204 => return Ok(None),
            401 => {
                bail!("{host} refused the token; set {TOKEN} to the Worker's secret of that name")
            }
            409 => bail!(
                "--out was filled from another database than that of {host}; give a new folder"
            ),
            status @ (429 | 500..) => {
                bail!("{host} answered {status}; nothing is lost, so pull again later")
            }
            status => {
                bail!("{host} answered {status}; check that the address is that of your Worker")
            }
        }
        let json = answer.body_mut().read_to_vec();
        let json = json.with_context(|| format!("the answer of {host} broke off; pull again"))?;
        let page = serde_json::from_slice::<BodyPage>(&json).ok();
        let page = page.filter(|page| !page.cursor.is_empty() && page.cursor != cursor);
        let not_ours = || {
            format!("{host} sent no page of reports; check that the address is that of your Worker")
        };
        page.map(Some).with_context(not_ours)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_never_crosses_a_network_in_the_clear() {
        for url in ["http://usage.example.com", " HTTP://localhost.example.com/"] {
            let error = Worker::at(url).err().unwrap();
            assert!(error.to_string().ends_with("use https://"), "{error}");
        }
    }
}
