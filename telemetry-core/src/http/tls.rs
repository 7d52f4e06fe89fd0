//! Which crypto provider HTTPS uses, and whose certificates it trusts.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use ureq::tls::{Certificate, PemItem, RootCerts};

/// The certificates that may vouch for a server.
pub enum Roots {
    /// Mozilla's, the system's, and these.
    PublicAnd(Vec<Certificate<'static>>),
    /// These alone.
    Only(Vec<Certificate<'static>>),
}

impl Roots {
    pub(super) fn load(self) -> RootCerts {
        let own = match self {
            Self::PublicAnd(own) => own,
            Self::Only(own) => return own.into(),
        };
        let mozilla = webpki_root_certs::TLS_SERVER_ROOT_CERTS;
        let mut system = rustls_native_certs::load_native_certs().certs;
        // Most of the system's roots repeat Mozilla's, and each copy would stay in the host's
        // memory.
        system.retain(|root| !mozilla.contains(root));
        let system = system
            .iter()
            .map(|root| Certificate::from_der(root).to_owned());
        let mozilla = mozilla.iter().map(|root| Certificate::from_der(root));
        mozilla.chain(system).chain(own).into()
    }
}

/// The certificates in PEM text.
pub fn certificates(pem: &[u8]) -> Vec<Certificate<'static>> {
    let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem);
    let items = ureq::tls::parse_pem(pem).map_while(Result::ok);
    let certificate = |item| match item {
        PemItem::Certificate(certificate) => Some(certificate),
        _ => None,
    };
    items.filter_map(certificate).collect()
}

/// The provider that the host has installed, or else one that is built in. We never install a
/// provider.
pub(super) fn provider() -> Option<Arc<CryptoProvider>> {
    let built_in = || built::aws_lc_rs().or_else(built::ring).map(Arc::new);
    CryptoProvider::get_default().cloned().or_else(built_in)
}

/// `cfg` cannot see the features of rustls, which any crate of the host can turn on. But where
/// rustls has a provider's module, importing it in a block shadows the empty module here.
#[allow(dead_code, unused_imports, deprecated, clippy::useless_conversion)]
mod built {
    macro_rules! providers {
        ($($name:ident)*) => {$(
            mod $name {
                pub(super) fn default_provider() -> Option<rustls::crypto::CryptoProvider> {
                    None
                }
            }

            pub(super) fn $name() -> Option<rustls::crypto::CryptoProvider> {
                use rustls::crypto::*;
                $name::default_provider().into()
            }
        )*};
    }

    providers!(aws_lc_rs ring);
}
