//! Writes the host's headers into a request as it leaves.
//!
//! ureq dumps each request that it composes to the host's `log` at trace level. Headers are often
//! keys, so ureq never sees them.

use std::fmt;
use std::sync::Arc;

use ureq::Error;
use ureq::http::{HeaderName, HeaderValue};
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

/// A second one of these would make the request ambiguous.
const RESERVED: [&str; 4] = [
    "content-length",
    "content-type",
    "host",
    "transfer-encoding",
];

/// Header lines, each with its line end. As a connector, it goes last in the chain.
#[derive(Clone, Default)]
pub(super) struct Headers {
    lines: Arc<[u8]>,
    pub(super) has_user_agent: bool,
}

impl Headers {
    /// `None` if it is no header that a host can set.
    pub(super) fn add(&mut self, name: &str, value: &str) -> Option<()> {
        let name: HeaderName = name.trim().parse().ok()?;
        let value: HeaderValue = value.trim().parse().ok()?;
        if RESERVED.contains(&name.as_str()) {
            return None;
        }
        self.has_user_agent |= name == "user-agent";
        let parts = [&*self.lines, name.as_ref(), b": ", value.as_ref(), b"\r\n"];
        self.lines = parts.concat().into();
        Some(())
    }
}

impl fmt::Debug for Headers {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Headers").finish_non_exhaustive()
    }
}

impl<T: Transport> Connector<T> for Headers {
    type Out = WithHeaders<T>;

    fn connect(&self, _: &ConnectionDetails, inner: Option<T>) -> Result<Option<Self::Out>, Error> {
        let unsent = Some(self.clone());
        Ok(inner.map(|inner| WithHeaders { inner, unsent }))
    }
}

/// A connection for one request.
#[derive(Debug)]
pub(super) struct WithHeaders<T> {
    inner: T,
    unsent: Option<Headers>,
}

impl<T: Transport> Transport for WithHeaders<T> {
    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let buffer = self.inner.buffers().output();
        let (room, head) = (buffer.len(), &buffer[..amount]);
        // The connection to a proxy comes through here too. It opens with CONNECT, and gets none.
        let Some(headers) = self.unsent.take().filter(|_| head.starts_with(b"POST ")) else {
            return self.inner.transmit_output(amount, timeout);
        };
        let first_line = head.split_inclusive(|byte| *byte == b'\n').next();
        let (first_line, rest) = head.split_at(first_line.map_or(0, <[u8]>::len));
        for chunk in [first_line, &headers.lines, rest].concat().chunks(room) {
            self.inner.buffers().output()[..chunk.len()].copy_from_slice(chunk);
            self.inner.transmit_output(chunk.len(), timeout)?;
        }
        Ok(())
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.inner.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}
