//! `was`: the name that a key has today.

use foldhash::HashMap;
use telemetry_format::check::{Checker, Key, Table};

/// For each event (the config is the one without a name) and old key, the key that took its place.
pub(crate) struct Renames<'a>(HashMap<(&'a str, &'a str), &'a str>);

impl<'a> Renames<'a> {
    pub(crate) fn of(checker: &'a Checker) -> Self {
        let mut renames = HashMap::default();
        for manifest in checker.manifests.iter().map(|rules| &rules.manifest) {
            let events = manifest
                .events
                .iter()
                .map(|event| (&*event.name, &event.fields));
            for (event, fields) in events.chain([("", &manifest.config)]) {
                let pairs = fields
                    .iter()
                    .filter_map(|field| Some((field.was.as_deref()?, &*field.key)));
                renames.extend(pairs.map(|(old, new)| ((event, old), new)));
            }
        }
        Self(renames)
    }

    /// A table that also has one of its later names uses the old one for something else.
    pub(crate) fn current(&self, event: &'a str, table: &Table, key: &'a Key) -> &'a str {
        let mut names = vec![&*key.field.key];
        while let Some(&next) = self.0.get(&(event, names[names.len() - 1])) {
            // The key was renamed back. All its names must lead to the same name.
            if let Some(start) = names.iter().position(|name| *name == next) {
                return names[start..]
                    .iter()
                    .fold(next, |least, name| least.min(name));
            } else if table.keys.iter().any(|other| other.field.key == next) {
                return names[0];
            }
            names.push(next);
        }
        names[names.len() - 1]
    }
}

/// The same for all the ways in which a user may type a key's name.
pub(crate) fn loose_spelling(name: &str) -> String {
    name.trim().to_ascii_lowercase().replace(['-', '.'], "_")
}
