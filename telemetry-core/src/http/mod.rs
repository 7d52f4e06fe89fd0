//! The one HTTP client, for usage reports and for OTLP. Nothing else opens a socket.

mod connected;
mod failure;
mod proxy;
mod tls;
mod url;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rustls::crypto::CryptoProvider;
use ureq::config::{AutoHeaderValue, Config, ConfigBuilder};
use ureq::http::header::CONTENT_LENGTH;
use ureq::http::{HeaderMap, Response, Uri};
use ureq::tls::TlsConfig;
use ureq::typestate::AgentScope;
use ureq::{Agent, Body, Proxy, SendBody};

use self::connected::{Telling, watch};
pub use self::failure::Failure;
pub use self::tls::{Roots, certificates};
pub use self::url::parse_url;

/// The way to a URL: through which proxy, and with which crypto provider. Finding it does no I/O.
pub struct Route {
    url: Uri,
    proxy: Option<Proxy>,
    /// `None` if no hop uses TLS.
    provider: Option<Arc<CryptoProvider>>,
}

/// Why there is no [`Route`].
#[derive(Debug, PartialEq)]
pub enum NoRoute {
    /// The user wants a proxy that cannot be used. It is never passed over.
    UnusableProxy,
    /// rustls has no crypto provider, neither installed nor built in.
    NoTlsProvider,
}

impl Route {
    /// Through the proxy that the environment names for the URL, if it names one.
    pub fn to(url: Uri) -> Result<Self, NoRoute> {
        let proxy = proxy::for_url(&url, |name| std::env::var_os(name));
        Self::through(url, proxy.map_err(|_| NoRoute::UnusableProxy)?)
    }

    /// Whatever the proxy variables say.
    pub fn direct(url: Uri) -> Result<Self, NoRoute> {
        Self::through(url, None)
    }

    fn through(url: Uri, proxy: Option<Proxy>) -> Result<Self, NoRoute> {
        let is_https = |hop: &Uri| hop.scheme_str() == Some("https");
        let provider = match is_https(&url) || proxy.iter().map(Proxy::uri).any(is_https) {
            true => Some(tls::provider().ok_or(NoRoute::NoTlsProvider)?),
            false => None,
        };
        Ok(Self {
            url,
            proxy,
            provider,
        })
    }

    /// Whether the URL or its proxy is an `https://` one.
    pub fn uses_tls(&self) -> bool {
        self.provider.is_some()
    }

    pub(crate) fn url(&self) -> &Uri {
        &self.url
    }
}

/// Posts to one URL. It adds no header but `Host` and the body's length.
pub struct Client {
    url: Uri,
    config: Config,
    /// Holds all that a server can leave with us: a connection, a TLS session and, should another
    /// crate turn on that feature of ureq, cookies.
    agent: Option<Agent>,
}

impl Client {
    /// `timeout` is for one request, from the name lookup on. For HTTPS, this reads the system's
    /// certificates.
    pub fn new(route: Route, roots: Roots, timeout: Duration) -> Self {
        Self::of(
            route,
            roots,
            Agent::config_builder().timeout_global(Some(timeout)),
        )
    }

    /// `timeout` is for each step of a request, so that a slow link is no failure. The name lookup
    /// has the system's own: for another, ureq would start a thread, and panic if it could not.
    pub(crate) fn patient(route: Route, roots: Roots, timeout: Duration) -> Self {
        let config = Agent::config_builder()
            .timeout_connect(Some(timeout))
            .timeout_send_request(Some(timeout))
            .timeout_send_body(Some(timeout))
            .timeout_recv_response(Some(timeout));
        Self::of(route, roots, config)
    }

    fn of(route: Route, roots: Roots, config: ConfigBuilder<AgentScope>) -> Self {
        let mut tls = TlsConfig::builder();
        if let Some(provider) = route.provider {
            tls = tls.root_certs(roots.load());
            // Its type is that of rustls 0.23. ureq's only other way is the provider of the whole
            // process, which is the host's to install.
            tls = tls.unversioned_rustls_crypto_provider(connected::telling(&provider));
        }
        let config = config
            .tls_config(tls.build())
            .proxy(route.proxy)
            // A redirect would take the headers to a host that nobody named.
            .max_redirects(0)
            .http_status_as_error(false)
            // The defaults tell of the client's version and features, which no manifest lists.
            .user_agent(AutoHeaderValue::None)
            .accept(AutoHeaderValue::None)
            .accept_encoding(AutoHeaderValue::None)
            .build();
        Self {
            url: route.url,
            config,
            agent: None,
        }
    }

    /// The answer, whatever its status.
    pub fn post(&mut self, headers: &HeaderMap, body: &[u8]) -> Result<Response<Body>, Failure> {
        let agent = self.agent.get_or_insert_with(|| self.config.new_agent());
        let mut request = agent.post(&self.url);
        for (name, value) in headers.iter().filter(|(name, _)| *name != CONTENT_LENGTH) {
            request = request.header(name, value);
        }
        let request = request.header(CONTENT_LENGTH, body.len());
        Ok(request.send(SendBody::from_reader(&mut Telling(body)))?)
    }

    /// As [`Self::post`]. It sets `is_connected` once the server, or its proxy, has taken the connection.
    pub(crate) fn post_watched(
        &mut self,
        headers: &HeaderMap,
        body: &[u8],
        is_connected: &Arc<AtomicBool>,
    ) -> Result<Response<Body>, Failure> {
        watch(is_connected, || self.post(headers, body))
    }

    /// Drops all that could link the next request to the last, or that a forked child could inherit.
    pub(crate) fn forget_server(&mut self) {
        self.agent = None;
    }
}
