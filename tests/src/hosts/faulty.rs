//! Configs that compile, and that the check must refuse.

use serde::Deserialize;
use telemetry_core::Telemetry;

#[derive(Default, Deserialize, Telemetry)]
pub struct Parent {
    #[telemetry]
    pub limit: u32,
    #[telemetry]
    #[serde(flatten)]
    pub child: Child,
}

#[derive(Default, Deserialize, Telemetry)]
pub struct Child {
    #[telemetry]
    pub limit: u32,
}

#[derive(Telemetry)]
pub struct Summarized {
    #[telemetry(summary = "width")]
    pub rank: u16,
}

#[derive(Telemetry)]
pub struct SummaryInSequence {
    #[telemetry]
    pub adapters: Vec<Summarized>,
}

#[derive(Telemetry)]
pub struct SummaryTwice {
    #[telemetry]
    pub draft: Summarized,
    #[telemetry]
    pub target: Summarized,
}
