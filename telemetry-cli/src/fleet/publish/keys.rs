//! The keys that can be published. All that is known of them comes from manifests, and is public.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use telemetry_format::check::{Checker, Key};
use telemetry_format::manifest::Field;
use telemetry_format::report::{EXCLUDED, Section};
use telemetry_format::{Scalar, text};

use crate::fleet::renames::{Renames, loose_spelling};

const RUN_KEYS: [(&str, &str); 3] = [
    ("version", "The release of the program."),
    (
        "role",
        "The process's part among those that were started together.",
    ),
    ("entry", "How the program was started."),
];

/// Where reports have a key: positions among the manifests and in that manifest's section.
pub(super) type KeyPlace = (usize, Section, usize);

/// One key, through all releases.
#[derive(Clone, Default)]
pub(super) struct PublicKey<'a> {
    pub(super) name: String,
    /// What else `--key` may call it.
    other_names: Vec<String>,
    pub(super) description: &'a str,
    /// The key's last declaration. The version, the role and the entry have none.
    pub(super) field: Option<&'a Field>,
    pub(super) places: Vec<KeyPlace>,
    /// The JSON of the values that are published however few installs have them.
    pub(super) listed: BTreeSet<String>,
    /// The names under which a reporter may have marked its values. A renamed key has several.
    pub(super) marked_as: BTreeSet<&'a str>,
    is_default: bool,
}

pub(super) struct Catalogue<'a>(IndexMap<(Section, &'a str), PublicKey<'a>>);

impl<'a> Catalogue<'a> {
    pub(super) fn of(checker: &'a Checker) -> Self {
        let (mut this, renames) = (Self(IndexMap::new()), Renames::of(checker));
        for (manifest, rules) in checker.manifests.iter().enumerate() {
            let listed = [&[][..], &rules.roles, &rules.entries];
            for ((name, description), listed) in RUN_KEYS.into_iter().zip(listed) {
                let own = this.entry(Section::Run, name);
                let position = Section::RUN_KEYS.iter().position(|own| *own == name);
                own.places
                    .extend(position.map(|at| (manifest, Section::Run, at)));
                own.listed.extend(listed.iter().cloned());
                own.marked_as.insert(name);
                (own.description, own.is_default) = (description, name == "version");
            }
            for (at, key) in rules.system.keys.iter().enumerate() {
                let own = this.entry(Section::System, &key.field.key);
                own.declare((manifest, Section::System, at), key);
                own.is_default = key.field.key == "os";
            }
            for (at, key) in rules.config.keys.iter().enumerate() {
                let own = this.entry(Section::Config, renames.current("", &rules.config, key));
                own.declare((manifest, Section::Config, at), key);
                let features = rules.manifest.summaries.iter();
                for feature in features.filter(|feature| feature.key == key.field.key) {
                    own.other_names.push(feature.name.clone());
                    own.other_names.push(format!("features.{}", feature.name));
                    own.is_default = true;
                }
            }
        }
        this.0.sort_keys();
        this
    }

    fn entry(&mut self, section: Section, name: &'a str) -> &mut PublicKey<'a> {
        let is_reserved = RUN_KEYS.iter().any(|(own, _)| *own == name)
            || ["system.", "config."]
                .iter()
                .any(|start| name.starts_with(start));
        let prefixed = format!("{}.{name}", section.name());
        let (own, other) = match section {
            Section::System => (prefixed, name.to_owned()),
            Section::Config if is_reserved => (prefixed, name.to_owned()),
            _ => (name.to_owned(), prefixed),
        };
        self.0.entry((section, name)).or_insert_with(|| PublicKey {
            name: own,
            other_names: vec![other],
            ..PublicKey::default()
        })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &PublicKey<'a>> + Clone {
        self.0.values()
    }

    /// The key that this stands for, and the right spelling of that name.
    pub(super) fn find(&self, wanted: &str) -> Option<(&PublicKey<'a>, &str)> {
        let own = self.all().map(|key| (key, &*key.name));
        let others = self.all().flat_map(|key| {
            let names = key.other_names.iter().map(String::as_str);
            let names = names.chain(key.marked_as.iter().copied());
            names.map(move |name| (key, name))
        });
        let names = Vec::from_iter(own.chain(others));
        let exact = names.iter().find(|(_, name)| *name == wanted);
        let alike = || {
            names
                .iter()
                .find(|(_, name)| loose_spelling(name) == loose_spelling(wanted))
        };
        exact.or_else(alike).copied()
    }

    /// The keys of `--key`, each once and under the name by which it was asked for.
    pub(super) fn choose(&self, wanted: &[String]) -> Result<Vec<PublicKey<'a>>> {
        if wanted.is_empty() {
            return Ok(self.all().filter(|key| key.is_default).cloned().collect());
        }
        let mut chosen = IndexMap::new();
        for wanted in wanted {
            let (key, name) = self.find(wanted).with_context(|| {
                format!(
                    "--key {}: no manifest has that key; name one of the config, a feature, \
                     version, role, entry, or one such as system.os",
                    text::line(wanted)
                )
            })?;
            chosen.entry(&key.name).or_insert_with(|| PublicKey {
                name: name.to_owned(),
                ..key.clone()
            });
        }
        Ok(chosen.into_values().collect())
    }
}

impl<'a> PublicKey<'a> {
    fn declare(&mut self, place: KeyPlace, key: &'a Key) {
        let (field, layers) = (&key.field, &key.kind.layers);
        self.places.push(place);
        (self.field, self.description) = (Some(field), &field.description);
        self.marked_as.insert(&field.key);
        self.marked_as.extend(field.was.as_deref());
        // A list is counted by item, and the items of a list of lists are not listed.
        let has_words = layers.len() <= 1;
        let is_flag = has_words && key.kind.scalar == Scalar::Bool;
        let has_allowlist = place.1 == Section::Config && field.reducers().contains(&"allow");
        let others = [
            ("true", is_flag),
            ("false", is_flag),
            (
                "null",
                field.nullable || layers.first().is_some_and(|list| list.nullable),
            ),
            (
                "[]",
                layers.first().is_some_and(|list| list.length.is_none()),
            ),
            (EXCLUDED, has_allowlist),
        ];
        let others = others.into_iter().filter(|(_, is_listed)| *is_listed);
        self.listed.extend(others.map(|(json, _)| json.to_owned()));
        self.listed
            .extend(key.allowed.iter().filter(|_| has_words).cloned());
    }
}
