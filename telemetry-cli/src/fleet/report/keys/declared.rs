//! Makes a column for each key that every app has, and for each that a manifest declares.

use smallvec::SmallVec;
use telemetry_format::check::{Checker, Key, Table};
use telemetry_format::json::quoted;
use telemetry_format::report::OUTCOMES;
use telemetry_format::{Scalar, tally};

use super::builtins::Builtin;
use super::columns::{Basis, Columns, is_bucketed};
use super::layout::{ConfigKey, Layout};
use crate::fleet::manifests::is_daily;
use crate::fleet::report::answer::{Measure, Section};

#[rustfmt::skip]
const KEYS: [(Section, &str, Basis, &str); 17] = [
    (Section::Session, "version", Basis::ByUnit, "The app's version."),
    (Section::Session, "role", Basis::IfMarked, "The process's part in its deployment."),
    (Section::Session, "entry", Basis::IfMarked, "How the app was started."),
    (Section::Session, "stopped", Basis::InSessions, "Whether a stop report arrived. If not, it still runs, or it was cut short."),
    (Section::Session, "app", Basis::ByUnit, "The app's name."),
    (Section::Meta, "excluded_keys", Basis::ByUnit, "Keys whose value was left out, as when an allowlist lacks it."),
    (Section::Meta, "capture_succeeded", Basis::InSetups, "Whether the config could be read."),
    (Section::Meta, "payload_truncated", Basis::InSetups, "Whether values were dropped to keep the config within 64 KiB."),
    (Section::Meta, "sequence_truncated", Basis::InSetups, "Whether a list was cut to 256 items."),
    (Section::Events, "name", Basis::IfMarked, "The events that were counted."),
    (Section::Session, "outcome", Basis::IfMarked, "How a run ended. A `lost` run was killed, crashed or rebooted, and made no stop report."),
    (Section::Session, "phase", Basis::InSessions, "What a run was doing when it ended."),
    (Section::Session, "panicked", Basis::IfMarked, "Whether a run had a panic, also one that it survived."),
    (Section::Session, "remembered", Basis::InSessions, "Whether it could keep its folder. If not, it is in no install."),
    (Section::Session, "age", Basis::ByUnit, "How long ago the install first ran. It is `new` in its first week."),
    (Section::Overridden, "keys", Basis::ByUnit, "The keys that differ from their defaults, among those who have the key."),
    (Section::Session, "site", Basis::InSessions, "Where in the source a run panicked."),
];

impl<'a> Columns<'a> {
    pub(crate) fn of(checker: &'a Checker) -> Self {
        let mut this = Self::empty(checker);
        this.add_builtins();
        for manifest in 0..checker.manifests.len() {
            let layout = this.add_manifest(manifest);
            this.layouts.push(layout);
        }
        this
    }

    fn add_builtins(&mut self) {
        for (section, key, basis, description) in KEYS {
            let column = self.column(section, key.to_owned());
            self.all[column].basis = basis;
            self.all[column].description = description;
        }
        for name in ["failed_in", "with_defaults", "without_default", "totals"] {
            self.measured(Section::Meta, name.to_owned(), Measure::Hidden, false);
        }
        self.all[Builtin::ExcludedKeys as usize].base = Builtin::CaptureSucceeded as usize;
        self.all[Builtin::EventName as usize].base = Builtin::Stopped as usize;
        self.all[Builtin::Overridden as usize].base = Builtin::WithDefaults as usize;
        for column in [Builtin::Outcome, Builtin::Phase, Builtin::Panicked] {
            self.all[column as usize].has_rates = true;
        }
        for total in ["reports", "repeats", "events_dropped", "panics"] {
            self.id(Builtin::Totals as usize, total);
        }
        self.flag(Builtin::Remembered, false);
        self.id(Builtin::Age as usize, r#""new""#);
        self.flag(Builtin::WithDefaults, true);
        self.flag(Builtin::Panicked, true);
        self.flag(Builtin::Panicked, false);
        for outcome in OUTCOMES {
            self.id(Builtin::Outcome as usize, &quoted(outcome));
        }
    }

    fn add_manifest(&mut self, manifest: usize) -> Layout {
        let rules = &self.checker.manifests[manifest];
        let config = self.add(manifest, Section::Config, &rules.config);
        let keys = config.into_iter().zip(&rules.config.keys);
        let mut keys = Vec::from_iter(keys.map(|(column, key)| {
            let name = quoted(&self.all[column].key);
            ConfigKey {
                column,
                features: SmallVec::new(),
                above: above(key, &rules.config).collect(),
                excluded: self.id(Builtin::ExcludedKeys as usize, &name),
                overridden: self.id(Builtin::Overridden as usize, &name),
                without_default: self.id(Builtin::WithoutDefault as usize, &name),
            }
        }));
        let features = self.add(manifest, Section::Features, &rules.features);
        for summary in &rules.manifest.summaries {
            let column = self.column(Section::Features, summary.name.clone());
            let mut pairs = rules.config.keys.iter().zip(&mut keys);
            if let Some((_, source)) = pairs.find(|(key, _)| key.field.key == summary.key) {
                source.features.push(column);
                self.all[column].excluded_as = Some(quoted(&self.all[source.column].key));
            }
        }
        self.add_names(manifest);
        let events = || 0..rules.events.len();
        let is_old = rules.manifest.manifest_version < 3;
        let names = rules.event_names.iter();
        Layout {
            keys,
            features,
            system: self.add(manifest, Section::System, &rules.system),
            event_names: Vec::from_iter(names.map(|one| self.id(Builtin::EventName as usize, one))),
            snapshots: Vec::from_iter(events().map(|event| self.snapshot(manifest, event))),
            events: Vec::from_iter(events().map(|event| self.add_event(manifest, event))),
            marked_fields: Vec::from_iter(events().map(|event| self.add_marked(manifest, event))),
            is_old,
            is_late: is_old || is_daily(&rules.manifest),
        }
    }

    /// The values that the manifest declares for the builtin columns.
    fn add_names(&mut self, manifest: usize) {
        let rules = &self.checker.manifests[manifest];
        let flags = ["true", "false"].map(String::from);
        for field in rules.manifest.additions() {
            let words = field.allowed.iter().flatten().map(|name| quoted(name));
            let words = words.chain(field.nullable.then(|| "null".into()));
            let (builtin, names) = match &*field.key {
                "outcome" => (Builtin::Outcome, words.collect()),
                "phase" => (Builtin::Phase, words.collect()),
                "age" => (Builtin::Age, words.collect()),
                "panics" => (Builtin::Panicked, flags.to_vec()),
                "remembered" => (Builtin::Remembered, flags.to_vec()),
                _ => continue,
            };
            self.all[builtin as usize].names.extend(names);
        }
        for (builtin, names) in [
            (Builtin::Role, &rules.roles[..]),
            (Builtin::Entry, &rules.entries),
            (Builtin::App, std::slice::from_ref(&rules.app)),
            (Builtin::EventName, &rules.event_names),
            (Builtin::Stopped, &flags),
        ] {
            self.all[builtin as usize].names.extend(names.to_vec());
        }
    }

    fn add(&mut self, manifest: usize, section: Section, table: &'a Table) -> Vec<usize> {
        let add = |key: &'a Key| {
            let name = match section {
                Section::Config => self.renames.current("", table, key),
                _ => &key.field.key,
            };
            let position = self.column(section, name.to_owned());
            let items = match section {
                _ if key.kind.layers.is_empty() => None,
                Section::Config => Some(self.column(Section::Items, name.to_owned())),
                Section::System => Some(self.column(Section::Items, format!("system.{name}"))),
                _ => None,
            };
            for column in [position].into_iter().chain(items) {
                self.all[column].declare(manifest, key);
                self.all[column].base = position;
            }
            if !key.kind.layers.is_empty() {
                self.all[position].basis = Basis::InSetups;
            }
            self.all[position].items = self.all[position].items.or(items);
            position
        };
        table.keys.iter().map(add).collect()
    }

    fn add_event(&mut self, manifest: usize, event: usize) -> Vec<Option<usize>> {
        let rules = &self.checker.manifests[manifest];
        let is_tally = rules.manifest.events[event].counted_as.is_some();
        let add = |key: &'a Key| {
            let has_column = !is_tally || key.field.is_tallied("by");
            has_column.then(|| self.field(manifest, event, "", key, Measure::Values))
        };
        rules.events[event].keys.iter().map(add).collect()
    }

    fn add_marked(&mut self, manifest: usize, event: usize) -> Vec<Option<usize>> {
        let rules = &self.checker.manifests[manifest];
        let is_tally = rules.manifest.events[event].counted_as.is_some();
        let add = |key: &'a Key| {
            if !self.has_marks || !is_tally || key.is_number() {
                return None;
            }
            let position = self.field(manifest, event, "", key, Measure::Values);
            let column = &mut self.all[position];
            column.has_marks = true;
            if !column.is_snapshot {
                column.basis = Basis::IfMarked;
            }
            Some(position)
        };
        rules.events[event].keys.iter().map(add).collect()
    }

    /// The column of an event's field. `group` is empty, or as in `[route=a]`.
    fn field(
        &mut self,
        manifest: usize,
        event: usize,
        group: &str,
        key: &'a Key,
        measure: Measure,
    ) -> usize {
        let rules = &self.checker.manifests[manifest];
        let (table, declared) = (&rules.events[event], &rules.manifest.events[event]);
        let suffix = match measure {
            Measure::Sum => ".sum",
            Measure::Max => ".max",
            _ => "",
        };
        let name = self.renames.current(&declared.name, table, key);
        let name = format!("{}{group}.{name}{suffix}", declared.name);
        let base = self.snapshot(manifest, event);
        let is_counted = declared.counted_as.is_some() && can_be_excluded(key, table);
        let mut column =
            |measure| self.measured(Section::Events, name.clone(), measure, base.is_some());
        let (position, excluded) = (column(measure), is_counted.then(|| column(Measure::Hidden)));
        let column = &mut self.all[position];
        column.excluded = column.excluded.or(excluded);
        column.declare(manifest, key);
        column.has_rates |= declared.counted_as.is_some() && measure != Measure::Max;
        column.base = base.unwrap_or(position);
        if measure == Measure::Histogram {
            // In order, so that a bucket is found without its text.
            self.id(position, "null");
            for bucket in tally::BUCKETS {
                self.id(position, &bucket.to_string());
            }
        }
        position
    }

    /// The column that says whether a snapshot holds anything, and how many things.
    fn snapshot(&mut self, manifest: usize, event: usize) -> Option<usize> {
        let event = &self.checker.manifests[manifest].manifest.events[event];
        event.is_snapshot().then(|| {
            let position =
                self.measured(Section::Events, event.name.clone(), Measure::Values, true);
            self.all[position].description = &event.description;
            self.all[position].has_marks = true;
            self.id(position, "true");
            self.id(position, "false");
            position
        })
    }

    /// A position in `tallies`. A group gets its columns when it is first seen.
    pub(crate) fn tally(&mut self, manifest: usize, event: usize, group: String) -> usize {
        let place = (manifest, event, group);
        self.tallies.get_index_of(&place).unwrap_or_else(|| {
            let keys = self.checker.manifests[manifest].events[event].keys.iter();
            let layout = keys.map(|key| {
                let measures = [
                    (Measure::Values, key.field.tallied.is_empty()),
                    (Measure::Histogram, key.field.is_tallied("histogram")),
                    (Measure::Sum, key.field.is_tallied("sum")),
                    (Measure::Max, key.field.is_tallied("max")),
                ];
                measures.map(|(measure, has)| {
                    has.then(|| self.field(manifest, event, &place.2, key, measure))
                })
            });
            let layout = layout.collect();
            self.tallies.insert_full(place, layout).0
        })
    }
}

/// The positions of the keys that this one is under.
fn above(key: &Key, table: &Table) -> impl Iterator<Item = usize> {
    (0..table.keys.len()).filter(|other| {
        let rest = key.field.key.strip_prefix(&table.keys[*other].field.key);
        rest.is_some_and(|rest| rest.starts_with('.'))
    })
}

/// Whether a tally's field lacks a value only when an allowlist lacks it, or its variant is skipped.
/// A field under a variant or an option also lacks a value whenever its parent is not chosen.
fn can_be_excluded(key: &Key, table: &Table) -> bool {
    key.kind.scalar == Scalar::Enum && !is_bucketed(key) && above(key, table).next().is_none()
}
