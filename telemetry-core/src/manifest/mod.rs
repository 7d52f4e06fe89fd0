//! The list of everything that an app can send, and where.

pub(crate) mod docs;
pub(crate) mod notes;
pub mod text;

use self::notes::description;
use crate::app::Declaration;
use crate::json::{self, Json};
use crate::table::{Key, Table};

pub(crate) const VERSION: u64 = 1;

#[cfg(feature = "review")]
type Unknown = std::collections::BTreeMap<String, serde_json::Value>;

/// Everything that an app can send, and where.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "review", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub struct Manifest {
    /// The version of this format.
    #[cfg_attr(feature = "_schemas", schemars(extend("const" = VERSION)))]
    pub manifest_version: u64,
    /// SHA-256 of all that is not descriptive. Each report names its manifest by it.
    #[cfg_attr(feature = "_schemas", schemars(pattern("^[0-9a-f]{64}$")))]
    pub digest: String,
    /// The app's name.
    pub app: String,
    /// The name of the config's type.
    pub args_class: String,
    /// SHA-256 of the config's field table.
    #[cfg_attr(feature = "_schemas", schemars(pattern("^[0-9a-f]{64}$")))]
    pub schema_digest: String,
    /// Where reports go, unless the user names another place.
    pub endpoint: Option<String>,
    /// Where users can read what is collected.
    pub docs_url: Option<String>,
    /// What happens if the user says nothing.
    pub consent: Consent,
    /// Seconds between reports.
    pub heartbeat_s: u64,
    /// The values of a report's `role`.
    pub roles: Vec<String>,
    /// The values of a report's `entry`.
    pub entries: Vec<String>,
    /// The keys of a report's `features`.
    pub summaries: Vec<Summary>,
    /// The keys of a report's `config`.
    pub config: Vec<Field>,
    /// The events that a report can count.
    pub events: Vec<Event>,
    /// The keys of a report's `system`.
    pub system: Vec<Field>,
    /// Properties that this release does not know.
    #[cfg(feature = "review")]
    #[serde(flatten)]
    #[cfg_attr(feature = "_schemas", schemars(skip))]
    pub unknown: Unknown,
}

/// What happens if the user says nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "review",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub enum Consent {
    /// Reports are sent.
    #[default]
    OptOut,
    /// Nothing is sent.
    OptIn,
}

/// One key that can be reported.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "review", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub struct Field {
    /// The dotted key; `[]` marks a column of a sequence.
    pub key: String,
    /// A scalar such as `u32` or `enum`, or an array such as `[u32]`, `[u32?]` or `[u32; 2]`.
    pub kind: String,
    /// Whether the value as a whole can be `null`.
    pub nullable: bool,
    /// The reducers that the value went through, joined by `+`.
    pub reducer: Option<String>,
    /// Every string that an `enum` can be.
    pub allowed: Option<Vec<String>>,
    /// The field's doc comment.
    pub description: String,
    /// Why the key is collected.
    #[cfg_attr(
        feature = "review",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    pub purpose: Option<String>,
    /// Who answers for it.
    #[cfg_attr(
        feature = "review",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    pub owner: Option<String>,
    /// The version of the host from which the review's check fails.
    #[cfg_attr(
        feature = "review",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    pub expires: Option<String>,
    /// Properties that this release does not know.
    #[cfg(feature = "review")]
    #[serde(flatten)]
    #[cfg_attr(feature = "_schemas", schemars(skip))]
    pub unknown: Unknown,
}

/// One event that can be counted.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "review", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub struct Event {
    /// The variant's name.
    pub name: String,
    /// The variant's doc comment.
    pub description: String,
    /// Why the event is counted.
    #[cfg_attr(
        feature = "review",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    pub purpose: Option<String>,
    /// Who answers for it.
    #[cfg_attr(
        feature = "review",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    pub owner: Option<String>,
    /// The version of the host from which the review's check fails.
    #[cfg_attr(
        feature = "review",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    pub expires: Option<String>,
    /// The keys of the event's `fields`.
    pub fields: Vec<Field>,
    /// Properties that this release does not know.
    #[cfg(feature = "review")]
    #[serde(flatten)]
    #[cfg_attr(feature = "_schemas", schemars(skip))]
    pub unknown: Unknown,
}

/// A config key whose value is repeated in a report's `features`.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "review", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub struct Summary {
    /// The name in `features`.
    pub name: String,
    /// The key in `config`.
    pub key: String,
    /// Properties that this release does not know.
    #[cfg(feature = "review")]
    #[serde(flatten)]
    #[cfg_attr(feature = "_schemas", schemars(skip))]
    pub unknown: Unknown,
}

impl Manifest {
    pub(crate) fn of(app: &Declaration) -> Self {
        let config = Table::of(app.config);
        let summary = |(name, slot): (&str, usize)| Summary {
            name: name.to_owned(),
            key: config.keys[slot].name.text.clone(),
            #[cfg(feature = "review")]
            unknown: Unknown::new(),
        };
        let mut events: Vec<Event> = (Table::of_events(app.events).iter())
            .map(|event| Event {
                name: event.variant.name.to_owned(),
                description: description(event.variant.docs),
                purpose: app.events.notes.purpose.map(str::to_owned),
                owner: app.events.notes.owner.map(str::to_owned),
                expires: app.events.notes.expires.map(str::to_owned),
                fields: fields(&event.table),
                #[cfg(feature = "review")]
                unknown: Unknown::new(),
            })
            .collect();
        events.sort_by(|one, other| json::order(&one.name, &other.name));
        let mut manifest = Self {
            manifest_version: VERSION,
            app: app.name.to_owned(),
            args_class: app.config.name.to_owned(),
            schema_digest: config.digest.clone(),
            endpoint: app.endpoint.map(str::to_owned),
            docs_url: app.docs_url.map(str::to_owned),
            consent: if app.opt_in {
                Consent::OptIn
            } else {
                Consent::OptOut
            },
            heartbeat_s: app.heartbeat_s,
            roles: json::sorted(app.roles.iter().copied()),
            entries: json::sorted(app.entries.iter().copied()),
            summaries: config.summaries().into_iter().map(summary).collect(),
            config: fields(config),
            events,
            system: fields(Table::of(app.system.shape)),
            ..Self::default()
        };
        manifest.digest = manifest.compute_digest();
        manifest
    }

    /// What `digest` is, unless the file was edited. Rewording a description leaves it alone, so
    /// that a receiver needs a new manifest only when reports can differ.
    pub fn compute_digest(&self) -> String {
        fn table(fields: &[Field]) -> Json<'_> {
            let rows = fields.iter().map(|field| {
                Json::Object(vec![
                    (
                        "allowed",
                        field.allowed.as_ref().map_or(Json::Null, Json::texts),
                    ),
                    ("key", Json::Text(&field.key)),
                    ("kind", Json::Text(&field.kind)),
                    ("nullable", Json::Bool(field.nullable)),
                    ("reducer", Json::optional(field.reducer.as_deref())),
                ])
            });
            Json::Array(rows.collect())
        }
        let events = self.events.iter().map(|event| {
            Json::Object(vec![
                ("fields", table(&event.fields)),
                ("name", Json::Text(&event.name)),
            ])
        });
        let summaries = self.summaries.iter().map(|summary| {
            Json::Object(vec![
                ("key", Json::Text(&summary.key)),
                ("name", Json::Text(&summary.name)),
            ])
        });
        let consent = match self.consent {
            Consent::OptOut => "opt_out",
            Consent::OptIn => "opt_in",
        };
        let covered = Json::Object(vec![
            ("app", Json::Text(&self.app)),
            ("args_class", Json::Text(&self.args_class)),
            ("config", table(&self.config)),
            ("consent", Json::Text(consent)),
            ("endpoint", Json::optional(self.endpoint.as_deref())),
            ("entries", Json::texts(&self.entries)),
            ("events", Json::Array(events.collect())),
            ("heartbeat_s", Json::Number(self.heartbeat_s)),
            ("manifest_version", Json::Number(self.manifest_version)),
            ("roles", Json::texts(&self.roles)),
            ("schema_digest", Json::Text(&self.schema_digest)),
            ("summaries", Json::Array(summaries.collect())),
            ("system", table(&self.system)),
        ]);
        json::digest(&covered.canonical())
    }

    /// Each table of keys, under the name of its place in a report: `config`, `system`, or
    /// `event` and the event's name.
    pub fn tables(&self) -> Vec<(String, &[Field])> {
        let events = self.events.iter();
        let mut tables = vec![("config".to_owned(), &self.config[..])];
        tables.extend(events.map(|event| (format!("event {}", event.name), &event.fields[..])));
        tables.push(("system".to_owned(), &self.system));
        tables
    }
}

impl Field {
    fn of(key: &Key) -> Self {
        Self {
            key: key.name.text.clone(),
            kind: key.kind.to_string(),
            nullable: key.nullable,
            reducer: key.reducer.clone(),
            allowed: key.allowed.clone(),
            description: description(key.notes.docs),
            purpose: key.notes.purpose.map(str::to_owned),
            owner: key.notes.owner.map(str::to_owned),
            expires: key.notes.expires.map(str::to_owned),
            #[cfg(feature = "review")]
            unknown: Unknown::new(),
        }
    }

    /// The reducers, in the order in which they applied.
    pub fn reducers(&self) -> Vec<&str> {
        self.reducer
            .iter()
            .flat_map(|names| names.split('+'))
            .collect()
    }

    /// The kind, nullability and reducers, for a reader: `bool (presence)`, `u32 or null`.
    pub fn kind_in_words(&self) -> String {
        let null = if self.nullable { " or null" } else { "" };
        match &self.reducer {
            Some(reducer) if *reducer != self.kind => {
                format!("{}{null} ({})", self.kind, reducer.replace('+', ", "))
            }
            _ => format!("{}{null}", self.kind),
        }
    }
}

pub(crate) fn fields(table: &Table) -> Vec<Field> {
    table.sorted_keys().map(Field::of).collect()
}
