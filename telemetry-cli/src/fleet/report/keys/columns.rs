//! The keys of all manifests together, and a number for each value that was seen.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use serde_json::value::RawValue;
use telemetry_format::Scalar;
use telemetry_format::check::{Checker, Key, same};
use telemetry_format::json::quoted;
use telemetry_format::report::ReportKey;

use super::builtins::Builtin;
pub(crate) use super::builtins::ValueId;
use super::layout::{Layout, TallyLayout};
use super::scale::{Bucket, Number};
use crate::fleet::renames::{Renames, loose_spelling};
use crate::fleet::report::answer::{Measure, Section};

/// What a column's shares are of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Basis {
    ByUnit,
    /// Counted by unit, but the column has no marks of its own, so setups stand in for installs.
    InSetups,
    /// Counted in installs or setups if they mark the column, and else in sessions.
    IfMarked,
    InSessions,
}

impl Basis {
    pub(crate) fn is_by_unit(self) -> bool {
        matches!(self, Self::ByUnit | Self::InSetups)
    }
}

pub(crate) struct Column<'a> {
    pub(crate) section: Section,
    pub(crate) key: String,
    pub(crate) description: &'a str,
    pub(crate) basis: Basis,
    /// For a snapshot or a field of one: whether installs mark its values.
    pub(crate) has_marks: bool,
    pub(crate) measure: Measure,
    /// Whether it says how often it occurred in all, as a tally's field does.
    pub(crate) has_rates: bool,
    /// Whether it is of a snapshot, of which only a session's latest counts.
    pub(crate) is_snapshot: bool,
    /// Shares are of those who have a value in this column, which is mostly itself.
    pub(crate) base: usize,
    /// For a list, the column of its items.
    pub(crate) items: Option<usize>,
    /// The name under which `excluded_keys` lists it, as JSON.
    pub(crate) excluded_as: Option<String>,
    /// For a tally's field whose values can be left out, the column that counts the omissions.
    pub(crate) excluded: Option<usize>,
    /// The key's declaration in each manifest that has it, with that manifest's position.
    pub(crate) declared: Vec<(usize, &'a Key)>,
    /// The values that the manifests name, as JSON.
    pub(crate) names: IndexSet<String, RandomState>,
    /// By canonical JSON.
    pub(crate) values: IndexMap<Box<str>, ValueId, RandomState>,
}

/// A value that was seen.
pub(crate) struct Seen {
    pub(crate) column: usize,
    /// The position in the column's `values`.
    position: u32,
    /// The value itself, or the bucket that a later release would have sent in its place.
    pub(crate) shown_as: ValueId,
    /// A list's items, each as often as it has them.
    pub(crate) items: Box<[ValueId]>,
}

pub(crate) struct Columns<'a> {
    pub(crate) checker: &'a Checker,
    pub(crate) all: Vec<Column<'a>>,
    /// In the order of the checker's manifests.
    pub(crate) layouts: Vec<Layout>,
    pub(crate) values: Vec<Seen>,
    /// By manifest, event and `by` values.
    pub(crate) tallies: IndexMap<(usize, usize, String), TallyLayout, RandomState>,
    /// Whether any manifest has `marks`, and whether any has `overridden`.
    pub(crate) has_marks: bool,
    pub(crate) has_defaults: bool,
    pub(crate) renames: Renames<'a>,
    positions: HashMap<(Section, String, Measure, bool), usize>,
}

impl<'a> Columns<'a> {
    /// The result has no column yet.
    pub(crate) fn empty(checker: &'a Checker) -> Self {
        let any_has = |key: ReportKey| {
            let mut manifests = checker.manifests.iter();
            manifests.any(|rules| rules.manifest.has_key(key.key()))
        };
        Self {
            has_marks: any_has(ReportKey::marks),
            has_defaults: any_has(ReportKey::overridden),
            checker,
            all: Vec::new(),
            layouts: Vec::new(),
            values: Vec::new(),
            tallies: IndexMap::default(),
            renames: Renames::of(checker),
            positions: HashMap::default(),
        }
    }

    pub(crate) fn column(&mut self, section: Section, key: String) -> usize {
        self.measured(section, key, Measure::Values, false)
    }

    pub(crate) fn measured(
        &mut self,
        section: Section,
        key: String,
        measure: Measure,
        is_snapshot: bool,
    ) -> usize {
        let next = self.all.len();
        let place = (section, key.clone(), measure, is_snapshot);
        let position = *self.positions.entry(place).or_insert(next);
        if position == next {
            self.all.push(Column {
                section,
                description: "",
                basis: match section != Section::Events || is_snapshot {
                    true => Basis::ByUnit,
                    false => Basis::InSessions,
                },
                has_marks: false,
                measure,
                has_rates: false,
                is_snapshot,
                base: position,
                items: None,
                excluded_as: (section == Section::Config).then(|| quoted(&key)),
                excluded: None,
                key,
                declared: Vec::new(),
                names: IndexSet::default(),
                values: IndexMap::default(),
            });
        }
        position
    }

    /// The column of a config key, by today's name.
    pub(crate) fn config(&self, key: &str) -> Option<&Column<'a>> {
        let place = (Section::Config, key.to_owned(), Measure::Values, false);
        self.positions
            .get(&place)
            .map(|position| &self.all[*position])
    }

    pub(crate) fn apps(&self) -> Vec<&str> {
        let manifests = self.checker.manifests.iter();
        let apps: BTreeSet<_> = manifests.map(|rules| &*rules.manifest.app).collect();
        apps.into_iter().collect()
    }

    /// The column that a user means. A bare key is the config's before it is any other section's.
    pub(crate) fn find(&self, key: &str) -> Result<usize> {
        let sections = [
            Section::Config,
            Section::Features,
            Section::Session,
            Section::System,
            Section::Meta,
            Section::Events,
        ];
        let key = key.trim_start_matches("--");
        let find = |section, key: &str| {
            let in_any_case = |column: &Column| {
                let earlier = column.keys().filter(|_| section == Section::Config);
                let mut names = earlier.map(|key| &key.field.key).chain([&column.key]);
                (column.section, column.measure) == (section, Measure::Values)
                    && names.any(|name| loose_spelling(name) == loose_spelling(key))
            };
            let place = (section, key.to_owned(), Measure::Values, false);
            let exact = self.positions.get(&place).copied();
            exact.or_else(|| self.all.iter().position(in_any_case))
        };
        let prefixed = |section: Section| {
            let (prefix, key) = key.split_once('.')?;
            find(section, key).filter(|_| prefix.eq_ignore_ascii_case(section.name()))
        };
        let other = match &*loose_spelling(key) {
            "event" => Some(Builtin::EventName as usize),
            "overridden" => Some(Builtin::Overridden as usize),
            _ => None,
        };
        let bare = sections.into_iter().find_map(|section| find(section, key));
        bare.or_else(|| sections.into_iter().find_map(prefixed))
            .or(other)
            .context("no manifest has a key of that name with values to choose by; `telemetry show` lists the keys")
    }

    #[inline]
    pub(crate) fn id(&mut self, column: usize, json: &str) -> ValueId {
        // Most keys have only a few values, and then a scan beats a hash.
        let mut first = self.all[column].values.iter().take(4);
        match first.find(|(known, _)| same(known.as_bytes(), json.as_bytes())) {
            Some((_, id)) => *id,
            None => self.look_up(column, json),
        }
    }

    fn look_up(&mut self, column: usize, json: &str) -> ValueId {
        let known = &mut self.all[column].values;
        known.get(json).copied().unwrap_or_else(|| {
            let id = position(self.values.len());
            self.values.push(Seen {
                column,
                position: position(known.len()),
                shown_as: id,
                items: Box::default(),
            });
            known.insert(json.into(), id);
            id
        })
    }

    #[inline]
    pub(crate) fn flag(&mut self, column: Builtin, value: bool) -> ValueId {
        self.id(column as usize, if value { "true" } else { "false" })
    }

    pub(crate) fn seen(&self, id: ValueId) -> &Seen {
        &self.values[id as usize]
    }

    pub(crate) fn column_of(&self, id: ValueId) -> &Column<'a> {
        &self.all[self.seen(id).column]
    }

    pub(crate) fn json(&self, id: ValueId) -> &str {
        let seen = self.seen(id);
        let found = self.all[seen.column]
            .values
            .get_index(seen.position as usize);
        found.expect("no value is ever removed").0
    }

    pub(crate) fn value(&self, id: ValueId) -> Value {
        parse(self.json(id))
    }

    /// After the last report: puts numbers into the buckets of the newest release that has some,
    /// and takes lists apart. The manifests are those of the reports, from the oldest release on.
    pub(crate) fn settle(&mut self, manifests: &[usize]) {
        for column in 0..self.all.len() {
            let Column {
                declared, items, ..
            } = &self.all[column];
            let bucketed = manifests.iter().rev().find_map(|wanted| {
                let (_, key) = declared.iter().find(|(manifest, _)| manifest == wanted)?;
                is_bucketed(key).then_some(*key)
            });
            let items = *items;
            if self.all[column].section == Section::Items || bucketed.is_none() && items.is_none() {
                continue;
            }
            for id in Vec::from_iter(self.all[column].values.values().copied()) {
                let json = self.json(id).to_owned();
                let moved = bucketed.and_then(|key| {
                    Some(into_buckets(&json, key)).filter(|moved| key.accepts(moved))
                });
                let shown = moved.unwrap_or(json);
                self.values[id as usize].shown_as = self.id(column, &shown);
                let listed = match &*shown {
                    // Installs mark these in place of an item.
                    "[]" | "null" if self.has_marks => vec![&*shown],
                    _ if shown.starts_with('[') => leaves(&shown),
                    _ => continue,
                };
                if let Some(items) = items {
                    let ids = listed.into_iter().map(|item| self.id(items, item));
                    self.values[id as usize].items = ids.collect();
                }
            }
        }
    }
}

impl<'a> Column<'a> {
    pub(crate) fn declare(&mut self, manifest: usize, key: &'a Key) {
        self.description = &key.field.description;
        self.declared.push((manifest, key));
        if key.kind.layers.is_empty() || self.section == Section::Items {
            let flags = (key.kind.scalar == Scalar::Bool).then_some(["true", "false"]);
            self.names.extend(key.allowed.iter().cloned());
            self.names
                .extend(flags.into_iter().flatten().map(String::from));
        }
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &Key> {
        self.declared.iter().map(|(_, key)| *key)
    }

    /// Whether a release sends numbers for it, alone or in a list.
    pub(crate) fn has_numbers(&self) -> bool {
        self.keys()
            .any(|key| !matches!(key.kind.scalar, Scalar::Bool | Scalar::Enum))
    }

    /// Whether this value is a plain number or a list, which a single user may be alone in having.
    pub(crate) fn is_foldable(&self, json: &str) -> bool {
        let is_list = json.starts_with('[') && json != "[]";
        matches!(self.measure, Measure::Values | Measure::Max)
            && (is_list || self.number(json).is_some())
    }

    /// Whether it is the column that says if a snapshot holds anything.
    pub(crate) fn is_snapshot_itself(&self) -> bool {
        self.is_snapshot && self.declared.is_empty() && self.measure == Measure::Values
    }

    /// What `false` and `true` stand for.
    pub(crate) fn flag_words(&self) -> Option<[&'static str; 2]> {
        let key = self.keys().last();
        match key.and_then(|key| key.field.reducers().pop()) {
            Some("presence") => Some(["unset", "set"]),
            Some("changed") => Some(["default", "changed"]),
            _ => self.is_snapshot_itself().then_some(["empty", "not empty"]),
        }
    }

    pub(crate) fn buckets(&self) -> impl Iterator<Item = (&str, Bucket)> {
        let labels = self
            .keys()
            .filter(|key| is_bucketed(key))
            .flat_map(|key| &key.allowed);
        labels.filter_map(|label| Some((&**label, Bucket::parse(label)?)))
    }

    /// The value or item as a number, if it is one, and not a name that looks like one.
    pub(crate) fn number(&self, json: &str) -> Option<Number> {
        Number::parse(json).filter(|_| self.has_numbers() && !self.names.contains(json))
    }

    pub(crate) fn bucket(&self, json: &str) -> Option<Bucket> {
        Bucket::parse(json).filter(|_| self.keys().any(is_bucketed))
    }

    /// Where the value stands on the key's scale. What is on none comes last.
    pub(crate) fn rank(&self, json: &str) -> f64 {
        let number = self.number(json).or_else(|| Some(self.bucket(json)?.from));
        number.map_or(f64::INFINITY, Number::nearest)
    }
}

pub(crate) fn is_bucketed(key: &Key) -> bool {
    key.field.reducers().contains(&"bucket")
}

/// A position in a table of sessions or values.
pub(crate) fn position(index: usize) -> u32 {
    index.try_into().expect("memory runs out long before")
}

pub(crate) fn parse(json: &str) -> Value {
    serde_json::from_str(json).expect("it passed the check")
}

fn elements(json: &str) -> Option<impl Iterator<Item = &str>> {
    let elements: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(elements.into_iter().map(RawValue::get))
}

/// The items of a list at any depth. What is no list is its own only item.
pub(crate) fn leaves(json: &str) -> Vec<&str> {
    elements(json).map_or(vec![json], |elements| elements.flat_map(leaves).collect())
}

fn into_buckets(json: &str, key: &Key) -> String {
    if let Some(elements) = elements(json) {
        let elements: Vec<_> = elements.map(|element| into_buckets(element, key)).collect();
        return format!("[{}]", elements.join(","));
    }
    let holds = |label: &&String| {
        let both = Bucket::parse(label).zip(Number::parse(json));
        both.is_some_and(|(bucket, number)| bucket.holds(number))
    };
    key.allowed
        .iter()
        .find(holds)
        .map_or(json, |label| label)
        .to_owned()
}
