//! Lets `telemetry-ops` read a URL and pick its proxy by the reporter's rules.

use ureq::Proxy;
use ureq::http::Uri;

use super::{Endpoint, proxy};

/// `None` unless it is an `http://` or `https://` URL with a host and a possible port.
pub fn http_url(text: &str) -> Option<Uri> {
    match Endpoint::parse(text)? {
        Endpoint::Http(url) => Some(url),
        Endpoint::File(_) => None,
    }
}

/// The proxy, if the environment names one. `None` if it names one that cannot be used.
pub fn proxy_for(url: &Uri) -> Option<Option<Proxy>> {
    proxy::for_url(url, |name| std::env::var_os(name)).ok()
}
