//! What a manifest holds.

use crate::json::Json;
use crate::record::record;
use crate::record::write::{ToJson, View};

/// The version in which manifests and reports are written. All earlier ones are read.
pub const LATEST_VERSION: u64 = 3;

record! {
    /// Everything that an app can send, and where.
    pub struct Manifest {
        /// The version of this format.
        #[cfg_attr(feature = "schemas", schemars(range(min = 1, max = LATEST_VERSION)))]
        pub manifest_version: u64,
        /// SHA-256 of all that is not descriptive. Each report names its manifest by it.
        #[cfg_attr(feature = "schemas", schemars(pattern("^[0-9a-f]{64}$")))]
        pub digest: String,
        /// The app's name.
        pub app: String,
        /// The name of the config's type.
        pub args_class: String,
        /// SHA-256 of the config's field table.
        #[cfg_attr(feature = "schemas", schemars(pattern("^[0-9a-f]{64}$")))]
        pub schema_digest: String,
        /// Where reports go, unless the user names another place.
        pub endpoint: Option<String>,
        /// Where users can read what is collected.
        pub docs_url: Option<String>,
        /// Whom users can ask about their reports.
        pub contact: Option<String> = optional,
        /// How long the maintainers say that they keep reports.
        pub retention: Option<String> = optional,
        /// The app's own way to opt out.
        pub opt_out_hint: Option<String> = optional,
        /// The word before `status` or `disable` on the app's command line, if it declares one.
        pub subcommand: Option<String> = optional,
        /// What happens if the user says nothing.
        pub consent: Consent,
        /// Seconds until the first heartbeat.
        pub heartbeat_s: u64,
        /// From version 3 on: the time between heartbeats doubles up to this many seconds.
        pub slowest_heartbeat_s: Option<u64> = optional,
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
        /// From version 2 on: the report's own keys, such as its ids and times.
        pub report: Vec<Field> = optional,
        /// What is sent in place of all that, for a user who takes only the survey.
        pub survey: Option<Survey> = optional,
    }
}

/// What happens if the user says nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(
    feature = "schemas",
    derive(schemars::JsonSchema),
    schemars(rename_all = "snake_case")
)]
pub enum Consent {
    /// Reports are sent.
    #[default]
    OptOut,
    /// Only the survey is answered.
    Survey,
    /// Nothing is sent.
    OptIn,
}

record! {
    /// One key that can be reported.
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
        /// In a tally: `by`, or any of `histogram`, `max` and `sum`. Without, it is counted by value.
        pub tallied: Vec<String> = optional,
        /// The field's doc comment.
        pub description: String,
        /// Why the key is collected.
        pub purpose: Option<String> = optional,
        /// Who answers for it.
        pub owner: Option<String> = optional,
        /// The version of the host from which the review's check fails.
        pub expires: Option<String> = optional,
        /// The key that it had in an earlier release.
        pub was: Option<String> = optional,
    }
}

record! {
    /// One event that can be counted.
    pub struct Event {
        /// The variant's name.
        pub name: String,
        /// `tally` or `snapshot`, if each field is counted on its own, and not each combination.
        pub counted_as: Option<String> = optional,
        /// The variant's doc comment.
        pub description: String,
        /// Why the event is counted.
        pub purpose: Option<String> = optional,
        /// Who answers for it.
        pub owner: Option<String> = optional,
        /// The version of the host from which the review's check fails.
        pub expires: Option<String> = optional,
        /// The keys of the event's `fields`.
        pub fields: Vec<Field>,
    }
}

record! {
    /// A config key whose value is repeated in a report's `features`.
    pub struct Summary {
        /// The name in `features`.
        pub name: String,
        /// The key in `config`.
        pub key: String,
    }
}

record! {
    /// Questions, of which one is answered every three to four months, with random noise.
    pub struct Survey {
        /// SHA-256 of the questions and their answers. Each answer names its survey by it.
        #[cfg_attr(feature = "schemas", schemars(pattern("^[0-9a-f]{64}$")))]
        pub survey_digest: String,
        /// The keys of the report that holds an answer.
        pub keys: Vec<String>,
        /// In key order.
        pub questions: Vec<Question>,
    }
}

record! {
    /// A config key that the survey can ask about.
    pub struct Question {
        /// The key in `config`.
        pub key: String,
        /// Every answer. The last is `absent`.
        pub answers: Vec<String>,
    }
}

impl Consent {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::OptOut => "opt_out",
            Self::Survey => "survey",
            Self::OptIn => "opt_in",
        }
    }
}

impl ToJson for Consent {
    fn to_json(&self, _: View) -> Json<'_> {
        self.name().into()
    }
}

impl Manifest {
    /// What the app's variables start with: `ACME_ENGINE` for `acme-engine`.
    pub fn variable_prefix(app: &str) -> String {
        let letter = |letter: char| match letter.is_ascii_alphanumeric() {
            true => letter.to_ascii_uppercase(),
            false => '_',
        };
        app.chars().map(letter).collect()
    }

    /// The survey's, if there is one.
    pub fn questions(&self) -> &[Question] {
        self.survey.as_ref().map_or(&[], |survey| &survey.questions)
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
        let words = match &self.reducer {
            Some(reducer) if *reducer != self.kind => {
                format!("{}{null} ({})", self.kind, reducer.replace('+', ", "))
            }
            _ => format!("{}{null}", self.kind),
        };
        match self.tallied.is_empty() {
            true => words,
            false => format!("{words}, tallied: {}", self.tallied.join(", ")),
        }
    }

    /// The description, followed by any allowed values.
    pub fn description_with_values(&self) -> String {
        let values = self
            .allowed
            .iter()
            .map(|values| format!(" Values: {}.", values.join(", ")));
        self.description.clone() + &values.collect::<String>()
    }

    /// The kind, followed by any allowed values: `enum (allow) of "a", "b"`.
    pub fn kind_and_values(&self) -> String {
        let values = self
            .allowed
            .iter()
            .map(|values| format!(" of \"{}\"", values.join("\", \"")));
        self.kind_in_words() + &values.collect::<String>()
    }
}
