//! How much waits for export, and how often it leaves.
//!
//! The SDK reads these variables too, but passes over a wrong value, and spins on a delay of 0.

use std::time::Duration;

use crate::otel::SetupError;
use crate::otel::error::Warnings;
use crate::otel::variables::{BATCH_SIZE, METRIC_INTERVAL, QUEUE_SIZE, SPAN_DELAY, Variables};

/// The room for spans is taken at set-up.
const MAX_SPANS: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::otel) struct Batching {
    pub(super) queue_size: usize,
    pub(super) batch_size: usize,
    pub(super) span_delay: Duration,
    pub(super) metric_interval: Duration,
}

impl Batching {
    /// With the standard's defaults, a burst overflows 2,048 spans, and a kill loses 5 s of spans.
    pub(in crate::otel) fn resolve(
        variables: &Variables,
        warnings: &mut Warnings,
    ) -> Result<Self, SetupError> {
        let mut number = |name, default: u32, most, unit| {
            let Some(text) = variables.get(name) else {
                return Ok(default);
            };
            let number = text.parse().ok();
            let number = number.filter(|number| (1..=most).contains(number));
            let problem = format!("{text:?} is not a whole number of {unit} from 1 to {most}");
            let number = number.ok_or(SetupError::new("exporter", problem).set_by(name));
            let number = warnings.tolerate(number, &format!("{default} is used"))?;
            Ok(number.unwrap_or(default))
        };
        let time = |milliseconds: u32| Duration::from_millis(milliseconds.into());
        Ok(Self {
            queue_size: number(QUEUE_SIZE, 65_536, MAX_SPANS, "spans")? as usize,
            batch_size: number(BATCH_SIZE, 512, MAX_SPANS, "spans")? as usize,
            span_delay: time(number(SPAN_DELAY, 200, u32::MAX, "milliseconds")?),
            metric_interval: time(number(METRIC_INTERVAL, 60_000, u32::MAX, "milliseconds")?),
        })
    }
}
