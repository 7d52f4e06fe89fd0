//! Spans, metrics and request rows for the operator's own backend. All are off until the operator
//! turns them on, and a host that only reports usage never links this crate.

#![forbid(unsafe_code)]
