//! Reads an endpoint's URL.

use std::fmt;
use std::path::PathBuf;

use ureq::http::Uri;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Endpoint {
    Http(Uri),
    File(PathBuf),
}

impl Endpoint {
    pub(crate) fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.trim().split_once("://")?;
        match scheme.to_ascii_lowercase().as_str() {
            scheme @ ("https" | "http") => {
                let url: Uri = format!("{scheme}://{rest}").parse().ok()?;
                has_host_and_port(&url).then_some(Self::Http(url))
            }
            "file" => {
                let rest = (rest
                    .strip_prefix("localhost")
                    .filter(|path| path.starts_with('/')))
                .unwrap_or(rest);
                let path = percent_encoding::percent_decode_str(rest)
                    .decode_utf8()
                    .ok()?;
                // On Windows, `file:///C:/x` is `C:/x`.
                let drive = cfg!(windows) && path.get(2..3) == Some(":");
                let path = path.strip_prefix('/').filter(|_| drive).unwrap_or(&path);
                std::path::absolute(path).ok().map(Self::File)
            }
            _ => None,
        }
    }
}

/// The parser lets an impossible port through, and the client would then use the default one.
pub(super) fn has_host_and_port(url: &Uri) -> bool {
    url.authority().is_some_and(|authority| {
        let host = authority.host();
        !host.is_empty() && (authority.port().is_some() || authority.as_str().ends_with(host))
    })
}

/// Leaves out the user and the query, either of which can hold a secret.
impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => write!(formatter, "the file {}", path.display()),
            Self::Http(url) => {
                let authority = url.authority().map_or("", |authority| authority.as_str());
                let place = authority.rsplit('@').next().unwrap_or_default();
                write!(
                    formatter,
                    "{}://{place}{}",
                    url.scheme_str().unwrap_or_default(),
                    url.path()
                )
            }
        }
    }
}
