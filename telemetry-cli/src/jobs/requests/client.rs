//! Reads the rows that a load generator kept, one for each request that it sent.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::jobs::read::rows::jsonl::{MAX_LINE_BYTES, cause, too_long};
use crate::jobs::read::rows::python;
use crate::jobs::read::rows::quantiles::Times;
use crate::lines::Lines;

/// One line of the file that `telemetry requests summary --client` reads. It needs `trace_id` or
/// `id`. Times are in seconds, and other keys are ignored.
#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "RequestClientRow")]
pub(super) struct Row {
    /// What the client sent as `X-Trace-Id`.
    pub(super) trace_id: Option<Id>,
    /// Without a `trace_id`: the same, after the prefix that `--trace-prefix` names.
    pub(super) id: Option<Id>,
    /// If it is there and not `ok`, the row's times are not compared.
    status: Option<String>,
    /// Time to the first token.
    ttft_s: Option<f64>,
    /// Time for each later token.
    tpot_s: Option<f64>,
    /// Time to the end.
    total_s: Option<f64>,
    /// Another name for `total_s`.
    e2e_s: Option<f64>,
    /// How much of those times passed before the client sent the request.
    pub(super) lag_s: Option<f64>,
}

/// Text, or an integer that stands for its digits.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an id must be text or an integer")]
pub(super) enum Id {
    Text(String),
    Integer(i64),
}

impl Id {
    pub(super) fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Integer(number) => number.to_string(),
        }
    }
}

impl Row {
    /// `None` for a request that failed.
    pub(super) fn times(&self) -> Option<Times> {
        let status = self.status.as_deref().unwrap_or("ok");
        let ok = status.trim().eq_ignore_ascii_case("ok");
        ok.then_some([self.ttft_s, self.tpot_s, self.total_s.or(self.e2e_s)])
    }

    fn parse(line: Option<&[u8]>) -> Result<Self, String> {
        let line = line.ok_or_else(too_long)?;
        // A derived `Deserialize` would also take an array, as the fields in order.
        if !line.starts_with(b"{") {
            return Err("the line is no JSON object; give one for each request".to_owned());
        }
        let row = python::parse(line, "null", |line| serde_json::from_slice(line));
        let row: Self = row.map_err(|error| cause(&error))?;
        if row.trace_id.is_none() && row.id.is_none() {
            return Err("the row has neither `trace_id` nor `id` to join on".to_owned());
        }
        Ok(row)
    }
}

pub(super) fn read(path: &Path) -> Result<Vec<Row>> {
    let (mut lines, mut rows) = (Lines::open(path, MAX_LINE_BYTES)?, Vec::new());
    while let Some(line) = lines.next()? {
        let placed = |cause| anyhow!("{}:{}: {cause}", path.display(), line.number);
        rows.push(Row::parse(line.bytes).map_err(placed)?);
    }
    ensure!(!rows.is_empty(), "{} holds no rows", path.display());
    Ok(rows)
}
