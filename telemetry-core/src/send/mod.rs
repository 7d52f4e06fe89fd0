//! The last stage: takes what waits in the outbox to a URL, a file or the host's own sink.

mod courier;
mod endpoint;
mod http;
mod sink;
mod transport;

pub(crate) use self::courier::{Courier, Sent};
pub(crate) use self::endpoint::Endpoint;
pub(crate) use self::http::HttpOptions;
pub use self::sink::{Sink, SinkError};
pub(crate) use self::transport::Transport;
#[cfg(feature = "_simulation")]
pub(crate) use self::transport::Undelivered;
