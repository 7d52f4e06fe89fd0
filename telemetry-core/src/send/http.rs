//! Posts reports over HTTP or HTTPS.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, SystemTime};

use ureq::http::header::{
    CONTENT_LENGTH, CONTENT_TYPE, HOST, RETRY_AFTER, TRANSFER_ENCODING, USER_AGENT,
};
use ureq::http::{HeaderMap, HeaderName, HeaderValue};
use ureq::tls::Certificate;

use super::transport::{Transport, Undelivered, with_open_streams};
use crate::http::{Client, Roots, Route, certificates};

/// The time limit of each step of a request. A host's exit does not wait this long.
const TIMEOUT: Duration = Duration::from_secs(10);

/// What the host adds to requests. It has no `Debug`, so that it cannot be printed.
#[derive(Default)]
pub(crate) struct HttpOptions {
    pub(crate) headers: HeaderMap,
    roots: Vec<Certificate<'static>>,
    /// Whether the host gave a header or certificate that cannot be used.
    pub(crate) invalid: bool,
}

impl HttpOptions {
    pub(crate) fn add_header(&mut self, name: &str, value: &str) {
        let reserved = [
            CONTENT_LENGTH,
            CONTENT_TYPE,
            HOST,
            RETRY_AFTER,
            TRANSFER_ENCODING,
        ];
        let added = match (name.trim().parse::<HeaderName>(), value.trim().parse()) {
            (Ok(name), Ok(value)) if !reserved.contains(&name) => {
                self.headers.try_append(name, value).is_ok()
            }
            _ => false,
        };
        self.invalid |= !added;
    }

    pub(crate) fn add_roots(&mut self, pem: &[u8]) {
        let roots = certificates(pem);
        self.invalid |= roots.is_empty();
        self.roots.extend(roots);
    }
}

pub(super) struct HttpTransport {
    /// The client is made at the first request, so that a run that sends nothing reads no
    /// certificates.
    unused: Option<(Route, Roots)>,
    client: Option<Client>,
    headers: HeaderMap,
    /// Whether a request has been answered since the last `hang_up`.
    may_be_connected: bool,
}

impl HttpTransport {
    pub(super) fn new(route: Route, options: HttpOptions) -> Self {
        let mut headers = options.headers;
        (headers.entry(USER_AGENT)).or_insert(HeaderValue::from_static("telemetry-core"));
        Self {
            unused: Some((route, Roots::PublicAnd(options.roots))),
            client: None,
            headers,
            may_be_connected: false,
        }
    }
}

impl Transport for HttpTransport {
    fn post(&mut self, lines: &str, is_connected: &Arc<AtomicBool>) -> Result<(), Undelivered> {
        with_open_streams()?;
        if let Some((route, roots)) = self.unused.take() {
            self.client = Some(Client::patient(route, roots, TIMEOUT));
        }
        let Some(client) = &mut self.client else {
            return Err(Undelivered::later("the HTTP client could not be set up"));
        };
        let content_type = match lines.contains('\n') {
            true => "application/x-ndjson",
            false => "application/json",
        };
        (self.headers).insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        match client.post_watched(&self.headers, lines.as_bytes(), is_connected) {
            Ok(answer) => {
                self.may_be_connected = true;
                let pause_s = answer.headers().get(RETRY_AFTER).and_then(seconds_until);
                Undelivered::of_status(answer.status().as_u16(), pause_s).map_or(Ok(()), Err)
            }
            // The server had closed the connection of the request before.
            Err(failure) if self.may_be_connected && failure.is_broken_connection() => {
                self.hang_up();
                self.post(lines, is_connected)
            }
            Err(failure) => Err(Undelivered::later(failure.to_string())),
        }
    }

    fn hang_up(&mut self) {
        self.may_be_connected = false;
        if let Some(client) = &mut self.client {
            client.forget_server();
        }
    }
}

/// `Retry-After` is seconds or a date.
fn seconds_until(value: &HeaderValue) -> Option<u64> {
    let text = value.to_str().ok()?.trim();
    text.parse().ok().or_else(|| {
        let time = httpdate::parse_http_date(text).ok()?;
        Some(time.duration_since(SystemTime::now()).ok()?.as_secs() + 1)
    })
}
