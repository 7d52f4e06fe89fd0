//! Reads a folder of request rows, and judges each row by the contract.
//!
//! `folder` walks the files with `jsonl` and `sqlite`, and holds each row to `rules`.

pub(super) mod folder;
pub(super) mod jsonl;
pub(super) mod python;
pub(super) mod quantiles;
pub(super) mod request;
pub(super) mod row;
pub(super) mod rules;
mod sqlite;

pub(super) use self::folder::read;
pub(super) use self::quantiles::quantile;
pub(super) use self::request::{Request, StandIns};
