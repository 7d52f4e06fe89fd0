//! The configs of the hosts that the `review-host` program can be.

pub mod faulty;
pub mod kinds;
pub mod releases;
pub mod written;
