//! The version, role, entry and config of a run.

use serde::{Deserialize, Serialize};
use telemetry_format::json::{self, Json};

use crate::capture::{Cell, Recording};
use crate::table::Table;

/// A version, role, entry and config together.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub(crate) version: String,
    pub(crate) role: Option<String>,
    pub(crate) entry: Option<String>,
    pub(crate) config: Option<Config>,
}

/// A capture, and what a report says beside it. The first three are JSON.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Config {
    pub(crate) json: String,
    pub(crate) meta: String,
    pub(crate) features: String,
    pub(crate) excluded: Vec<String>,
    /// `None` if the config or its default could not be captured.
    pub(crate) overridden: Option<Vec<String>>,
}

impl Setup {
    /// Tells this setup from the install's other setups. The value is never sent.
    pub(crate) fn digest(&self) -> String {
        let meta = self.config.as_ref().map(|config| &*config.meta);
        let parts = [
            Some(&*self.version),
            self.role.as_deref(),
            self.entry.as_deref(),
            meta,
        ];
        json::digest(&Json::array(parts).canonical())[..16].to_owned()
    }
}

impl Config {
    pub(crate) fn of(recording: &Recording, defaults: Option<&Recording>) -> Self {
        let (table, (capture, cells)) = (Table::of(recording.shape), recording.capture());
        let keys = |is_wanted: &dyn Fn(usize) -> bool| {
            let slots = table.order.iter().filter(|slot| is_wanted(**slot));
            Vec::from_iter(slots.map(|slot| table.keys[*slot].name.clone()))
        };
        let defaults = defaults.map(Recording::capture);
        let defaults = defaults.filter(|(default, _)| default.succeeded() && capture.succeeded());
        let summaries = table.summaries().into_iter();
        let features = summaries
            .filter(|&(_, slot)| cells[slot].is_reported())
            .map(|(name, slot)| (name, Json::written(cells[slot].to_json())));
        Self {
            json: capture.config_json().to_owned(),
            meta: capture.meta_json().to_owned(),
            features: Json::object(features).canonical(),
            excluded: keys(&|slot| matches!(cells[slot], Cell::Excluded)),
            overridden: defaults
                .map(|(_, defaults)| keys(&|slot| overrides(&cells[slot], &defaults[slot]))),
        }
    }
}

/// A key that only the config or only the default has, as under a variant, is no override.
fn overrides(cell: &Cell, default: &Cell) -> bool {
    match (cell, default) {
        (Cell::Absent, _) | (_, Cell::Absent) | (Cell::Excluded, Cell::Excluded) => false,
        (Cell::Excluded, _) | (_, Cell::Excluded) => true,
        _ => cell.to_json() != default.to_json(),
    }
}
