//! Posts reports over HTTP or HTTPS.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use rustls::crypto::CryptoProvider;
use ureq::config::{AutoHeaderValue, Config};
use ureq::http::Uri;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig};
use ureq::unversioned::transport::{Connector, DefaultConnector};
use ureq::{Agent, Error};

use super::headers::Headers;
use super::resolver::Resolver;
use super::{Sink, SinkError, proxy};

/// For one request, from the name lookup to the answer's last header.
const TIMEOUT: Duration = Duration::from_secs(2);

/// What the host adds to requests. It has no `Debug`, so that it cannot be printed.
#[derive(Default)]
pub(crate) struct HttpOptions {
    headers: Headers,
    roots: Vec<Certificate<'static>>,
    /// Whether the host gave a header or certificate that cannot be used.
    pub(crate) invalid: bool,
}

impl HttpOptions {
    pub(crate) fn add_header(&mut self, name: &str, value: &str) {
        self.invalid |= self.headers.add(name, value).is_none();
    }

    pub(crate) fn add_roots(&mut self, pem: &[u8]) {
        let before = self.roots.len();
        let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem);
        for item in ureq::tls::parse_pem(pem).map_while(Result::ok) {
            if let PemItem::Certificate(certificate) = item {
                self.roots.push(certificate);
            }
        }
        self.invalid |= self.roots.len() == before;
    }
}

pub(super) struct HttpSink {
    config: Config,
    resolver: Resolver,
    url: Uri,
    headers: Headers,
}

impl HttpSink {
    pub(super) fn new(url: Uri, options: HttpOptions) -> Option<Self> {
        let proxy = proxy::for_url(&url, |name| std::env::var_os(name)).ok()?;
        let mut tls = TlsConfig::builder();
        let is_https = |url: &Uri| url.scheme_str() == Some("https");
        if is_https(&url) || proxy.as_ref().is_some_and(|proxy| is_https(proxy.uri())) {
            let public = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter();
            let roots = public
                .map(|root| Certificate::from_der(root))
                .chain(options.roots);
            tls = (tls.root_certs(RootCerts::from(roots)))
                .unversioned_rustls_crypto_provider(provider()?);
        }
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(proxy)
            .timeout_global(Some(TIMEOUT))
            .max_redirects(0)
            .http_status_as_error(false)
            .input_buffer_size(16 << 10)
            .output_buffer_size(16 << 10)
            // The defaults tell of the client's version and features, which no manifest lists.
            .user_agent(match options.headers.has_user_agent {
                true => AutoHeaderValue::None,
                false => "telemetry-core".into(),
            })
            .accept(AutoHeaderValue::None)
            .accept_encoding(AutoHeaderValue::None)
            .build();
        Some(Self {
            config,
            resolver: Resolver::default(),
            url,
            headers: options.headers,
        })
    }
}

/// The agent's own provider. The process's default is the host's to install.
fn provider() -> Option<Arc<CryptoProvider>> {
    #[cfg(feature = "aws-lc-rs")]
    let provider = Some(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    #[cfg(all(feature = "ring", not(feature = "aws-lc-rs")))]
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange; the `aws-lc-rs` feature has"
    )]
    let provider = Some(Arc::new(rustls::crypto::ring::default_provider()));
    #[cfg(not(any(feature = "ring", feature = "aws-lc-rs")))]
    let provider = CryptoProvider::get_default().cloned();
    provider
}

impl Sink for HttpSink {
    fn send(&mut self, report: &str) -> Result<(), SinkError> {
        // A new agent each time keeps nothing of the server's: no idle connection for a forked
        // child to inherit, and no cookie, should another crate turn on that feature of ureq.
        let connector = DefaultConnector::default().chain(self.headers.clone());
        let agent = Agent::with_parts(self.config.clone(), connector, self.resolver.clone());
        let request = agent.post(&self.url).content_type("application/json");
        match request
            .send(report)
            .map(|response| response.status().as_u16())
        {
            Ok(200..=299) => Ok(()),
            Ok(429 | 500..=599) => Err(SinkError::Temporary),
            // This is how rustls reports a certificate that it does not trust.
            Err(Error::Io(error)) if error.kind() == ErrorKind::InvalidData => {
                Err(SinkError::Permanent)
            }
            Err(
                Error::Io(_)
                | Error::Timeout(_)
                | Error::HostNotFound
                | Error::ConnectionFailed
                | Error::ConnectProxyFailed(_),
            ) => Err(SinkError::Temporary),
            Ok(_) | Err(_) => Err(SinkError::Permanent),
        }
    }
}
