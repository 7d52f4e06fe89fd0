//! The keys that a manifest's reports can mark.

use crate::json::{order, quoted};
use crate::manifest::{Field, Manifest};
use crate::report::{ReportKey, Section};
use crate::sort;

/// A key that can be marked.
pub(super) struct Markable {
    /// `"name":`
    pub(super) opening: String,
    pub(super) key: usize,
    pub(super) field: usize,
}

/// The keys of each section, in canonical order.
pub(super) fn of(manifest: &Manifest) -> [Vec<Markable>; Section::ALL.len()] {
    fn numbered<'a>(names: impl Iterator<Item = &'a str>) -> Vec<(String, usize, usize)> {
        let names = names.enumerate();
        names.map(|(key, name)| (name.to_owned(), key, 0)).collect()
    }
    let of_table = |fields| numbered(in_key_order(fields).into_iter().map(|field| &*field.key));
    let mut of_tallies = Vec::new();
    for (position, event) in manifest.events.iter().enumerate() {
        for (number, field) in in_key_order(&event.fields).into_iter().enumerate() {
            if event.counted_as.is_some() && field.tallied.iter().all(|measure| measure == "by") {
                of_tallies.push((format!("{}.{}", event.name, field.key), position, number));
            }
        }
    }
    Section::ALL.map(|section| {
        let mut keys = match section {
            Section::Overridden if !manifest.has_key(ReportKey::overridden.key()) => Vec::new(),
            Section::Config | Section::Overridden => of_table(&manifest.config),
            Section::Events => numbered(manifest.events.iter().map(|event| &*event.name)),
            Section::Run => numbered(Section::RUN_KEYS.into_iter()),
            Section::System => of_table(&manifest.system),
            Section::Tallies => of_tallies.clone(),
        };
        sort::by(&mut keys, |one, other| order(&one.0, &other.0));
        let markable = |(name, key, field): (String, _, _)| Markable {
            opening: quoted(&name) + ":",
            key,
            field,
        };
        keys.into_iter().map(markable).collect()
    })
}

/// Sorts the fields as the check's tables do.
fn in_key_order(fields: &[Field]) -> Vec<&Field> {
    let mut fields = Vec::from_iter(fields);
    sort::by(&mut fields, |one, other| order(&one.key, &other.key));
    fields
}
