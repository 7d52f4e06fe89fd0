//! The values that a report holds, as they are marked.

use telemetry_format::json::{Json, quoted};
use telemetry_format::manifest::{Field, Manifest};
use telemetry_format::report::{EXCLUDED, Section};

use crate::count::{Config, Measure, Usage};
use crate::sorted_map::SortedMap;

/// Each key's values as JSON, in the order in which they are marked.
#[derive(Default)]
pub(super) struct Values {
    pub(super) of_keys: SortedMap<(Section, String), Vec<Value>>,
    /// The earlier name of each config key that was renamed.
    pub(super) was: SortedMap<String, String>,
}

pub(super) struct Value {
    pub(super) json: String,
    /// Whether the manifest lists the value. Other values are marked only up to a cap.
    pub(super) is_listed: bool,
}

impl Values {
    /// The values include outcomes only if the report tells how runs ended.
    pub(super) fn of(usage: &Usage, has_endings: bool, manifest: &Manifest) -> Self {
        let (mut values, setup, counts) = (Self::default(), &usage.setup, &usage.counts);
        values.add(Section::Run, "version", quoted(&setup.version), false);
        for (key, name) in [("role", &setup.role), ("entry", &setup.entry)] {
            values.add_listed(Section::Run, key, &Json::from(name.as_deref()).canonical());
        }
        for ending in usage.endings.keys().filter(|_| has_endings) {
            values.add_listed(Section::Run, "outcome", &quoted(&ending.outcome));
        }
        if counts.panics > 0 {
            values.add_listed(Section::Run, "panicked", "true");
        }
        for site in counts.sites.names() {
            values.add(Section::Run, "site", quoted(site), false);
        }
        if let Some(config) = &setup.config {
            values.add_config(config, manifest);
            let system = usage.system.as_deref().unwrap_or_default();
            values.add_object(Section::System, system, &manifest.system);
        }
        for name in counts.events.names() {
            values.add_listed(Section::Events, name, "true");
        }
        let snapshots = counts.snapshots.iter().flat_map(|taken| taken.iter());
        for tally in counts.tallies.iter().chain(snapshots) {
            if tally.count > 0 {
                values.add_listed(Section::Events, &tally.name, "true");
            }
            let mut add = |field: &str, value: &str| {
                values.add_listed(Section::Tallies, &format!("{}.{field}", tally.name), value);
            };
            tally.by.iter().for_each(|(field, value)| add(field, value));
            for (field, measure) in tally.fields.iter() {
                if let Measure::Values(pairs) = measure {
                    pairs.values().for_each(|(value, _)| add(field, value));
                }
            }
        }
        values
    }

    pub(super) fn add_config(&mut self, config: &Config, manifest: &Manifest) {
        let renamed = |field: &Field| Some((field.key.clone(), field.was.clone()?));
        self.was = Vec::from_iter(manifest.config.iter().filter_map(renamed)).into();
        self.add_object(Section::Config, &config.json, &manifest.config);
        for key in &config.excluded {
            self.add_listed(Section::Config, key, EXCLUDED);
        }
        for key in config.overridden.iter().flatten() {
            self.add_listed(Section::Overridden, key, "true");
        }
    }

    fn add_object(&mut self, section: Section, json: &str, fields: &[Field]) {
        let Ok(Json::Object(members)) = Json::parse(json) else {
            return;
        };
        // Both are in key order.
        let mut fields = fields.iter();
        for (key, value) in members {
            let field = fields.find(|field| field.key == key);
            let has_list = field.is_some_and(|field| field.allowed.is_some());
            let items = match value {
                Json::Array(items) if !items.is_empty() => items,
                value => vec![value],
            };
            for item in items {
                let is_word = has_list && matches!(item, Json::Text(_));
                let json = item.canonical();
                let is_listed = is_word || ["true", "false", "null", "[]"].contains(&&*json);
                self.add(section, &key, json, is_listed);
            }
        }
    }

    fn add_listed(&mut self, section: Section, key: &str, json: &str) {
        self.add(section, key, json.to_owned(), true);
    }

    fn add(&mut self, section: Section, key: &str, json: String, is_listed: bool) {
        let values = self.of_keys.entry((section, key.to_owned()));
        if values.iter().all(|value| value.json != json) {
            values.push(Value { json, is_listed });
        }
    }
}
