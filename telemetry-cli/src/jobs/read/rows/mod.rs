//! Reads a folder of request rows, and judges each row by the contract.
//!
//! `folder` walks the files with `jsonl` and `sqlite`, and holds each row to `rules`.

pub(crate) mod folder;
pub(crate) mod jsonl;
pub(crate) mod python;
pub(crate) mod quantiles;
pub(crate) mod request;
pub(crate) mod row;
pub(crate) mod rules;
mod sqlite;

pub(crate) use self::folder::read;
pub(crate) use self::quantiles::quantile;
pub(crate) use self::request::{Request, StandIns};
