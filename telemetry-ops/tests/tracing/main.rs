//! Spans and metrics, as a host uses them.

mod catalog;
mod collector;
mod context;
mod cost;
mod host;
mod metrics;
mod setup;
mod spans;
mod subscriber;
