//! A URL that reports can go to.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::http::{HttpOptions, HttpTransport};
use super::transport::{Transport, Undelivered, with_open_streams};
use crate::http::{NoRoute, Route, parse_url};
use crate::line_file::LineFile;

pub(crate) enum Endpoint {
    Http(Box<Route>),
    File(PathBuf),
}

impl Endpoint {
    /// `None` if it is no valid URL.
    pub(crate) fn parse(url: &str) -> Option<Result<Self, NoRoute>> {
        let (scheme, rest) = url.trim().split_once("://")?;
        if !scheme.eq_ignore_ascii_case("file") {
            return Some(Route::to(parse_url(url)?).map(Box::new).map(Self::Http));
        }
        let local = rest.strip_prefix("localhost");
        let rest = local.filter(|path| path.starts_with('/')).unwrap_or(rest);
        let path = percent_encoding::percent_decode_str(rest)
            .decode_utf8()
            .ok()?;
        let path = match cfg!(windows) {
            true => windows_path(&path),
            false => path.into_owned(),
        };
        std::path::absolute(path).ok().map(Self::File).map(Ok)
    }

    /// The whole URL, including any secret.
    pub(crate) fn whole(&self) -> String {
        match self {
            Self::Http(route) => route.url().to_string(),
            Self::File(path) => path.display().to_string(),
        }
    }

    pub(crate) fn transport(self, options: HttpOptions) -> Box<dyn Transport> {
        match self {
            Self::Http(route) => Box::new(HttpTransport::new(*route, options)),
            Self::File(path) => Box::new(FileTransport(path)),
        }
    }
}

/// `file:///C:/x` is `C:/x`, and `file://server/share/x` is on that share.
fn windows_path(path: &str) -> String {
    match (path.strip_prefix('/'), path.split_once('/')) {
        (Some(rest), _) if rest.get(1..2) == Some(":") => rest.to_owned(),
        (None, Some((server, _))) if !server.contains([':', '\\']) && !server.starts_with('.') => {
            format!("//{path}")
        }
        _ => path.to_owned(),
    }
}

/// The file is opened for each write, so that the user can move it away.
struct FileTransport(PathBuf);

impl Transport for FileTransport {
    fn post(&mut self, lines: &str, is_connected: &Arc<AtomicBool>) -> Result<(), Undelivered> {
        with_open_streams()?;
        is_connected.store(true, Ordering::Relaxed);
        let written = LineFile::open(&self.0).and_then(|file| file.append(lines));
        written.map_err(|error| {
            Undelivered::later(format!("{error}; name a file that can be written"))
        })
    }
}

/// Leaves out the user and the query, either of which can hold a secret.
impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => write!(formatter, "the file {}", path.display()),
            Self::Http(route) => {
                let url = route.url();
                let authority = url.authority().map_or("", |authority| authority.as_str());
                let place = authority.rsplit('@').next().unwrap_or_default();
                let scheme = url.scheme_str().unwrap_or_default();
                write!(formatter, "{scheme}://{place}{}", url.path())
            }
        }
    }
}
