//! Why a request got no answer.

use std::fmt;

use rustls::CertificateError;
use ureq::Error;

/// Why a request got no answer. It shows as the cause and the remedy, and repeats neither the URL
/// nor a header.
#[derive(Debug)]
pub struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl Failure {
    /// Whether a connection broke, as one does that the server had closed after its last answer.
    pub(crate) fn is_broken_connection(&self) -> bool {
        use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        let broken = [
            BrokenPipe,
            ConnectionAborted,
            ConnectionReset,
            UnexpectedEof,
        ];
        matches!(&self.0, Error::Io(error) if broken.contains(&error.kind()))
    }

    fn of_tls(&self) -> Option<&rustls::Error> {
        match &self.0 {
            Error::Io(error) => error.get_ref()?.downcast_ref(),
            Error::Rustls(error) => Some(error),
            _ => None,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const CHECK: &str = "check the address, and that the server runs";
        match (self.of_tls(), &self.0) {
            (Some(error), _) => write!(out, "{error}; {}", tls_remedy(error)),
            (_, Error::Io(error)) => write!(out, "{error}; {CHECK}"),
            (_, Error::Timeout(_)) => write!(out, "no answer came in time; {CHECK}"),
            (_, Error::HostNotFound | Error::ConnectionFailed) => {
                write!(out, "{}; {CHECK}", self.0)
            }
            (_, Error::ConnectProxyFailed(_)) => {
                write!(
                    out,
                    "the proxy opened no tunnel; list the server in NO_PROXY"
                )
            }
            _ => write!(
                out,
                "the answer is not HTTP; check the URL's scheme and port"
            ),
        }
    }
}

fn tls_remedy(error: &rustls::Error) -> &'static str {
    let rustls::Error::InvalidCertificate(fault) = error else {
        return "check the URL's scheme and port";
    };
    match fault {
        CertificateError::UnknownIssuer | CertificateError::BadSignature => {
            "add the certificate of its issuer to the system's store, or name it in SSL_CERT_FILE"
        }
        // rustls has no variant for this one.
        CertificateError::Other(cause) if cause.to_string().contains("CaUsedAsEndEntity") => {
            "the server's certificate is its own CA: make it with `openssl req -x509 -addext \
             basicConstraints=CA:FALSE -addext subjectAltName=DNS:<its name>` (or `IP:<its address>`), and name it in \
             SSL_CERT_FILE"
        }
        _ => {
            "give the server a current certificate with the subjectAltName `DNS:<its name>` or `IP:<its address>`"
        }
    }
}
