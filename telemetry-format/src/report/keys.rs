//! The one list of a report's keys. The writer, the manifest, the check, the JSON Schema and the
//! SQL columns all follow from it.
//!
//! A new key is a row that ends in `addition`, so that only the apps that ask for it send it. The
//! doc comments stand in hosts' committed manifests, so rewording one makes their checks fail.

use super::form::{Form, Key, When};
use crate::json::Json;

/// How a session can end.
pub const OUTCOMES: &[&str] = &["ok", "error", "terminated", "panic", "unknown", "lost"];

macro_rules! keys {
    ($(#[doc = $about:literal])* $object:ident, $position:ident {$(
        #[doc = $doc:literal]
        $name:ident: $type:ty = $form:expr, $when:ident $(, addition $($never:lifetime)?)?;
    )*}) => {
        $(#[doc = $about])*
        #[derive(Default)]
        pub struct $object<'a> {
            $(#[doc = $doc] pub $name: $type,)*
        }

        /// A position among the keys.
        #[allow(missing_docs, non_camel_case_types)]
        #[derive(Clone, Copy)]
        pub enum $position { $($name),* }

        impl $position {
            /// Its description.
            pub fn key(self) -> &'static Key {
                &$object::KEYS[self as usize]
            }
        }

        impl<'a> $object<'a> {
            /// Every key.
            pub const KEYS: &'static [Key] = {
                // The items of a constant are copied to each place that uses it.
                static KEYS: [Key; [$(stringify!($name)),*].len()] = [$(Key {
                    name: stringify!($name),
                    description: $doc.trim_ascii(),
                    form: $form,
                    when: When::$when,
                    is_addition: false $($($never)? || true)?,
                }),*];
                &KEYS
            };

            /// Appends its canonical JSON. A key that not every report has is left out if null.
            pub fn write(self, out: &mut String) {
                let members = Self::KEYS.iter().zip([$(Json::from(self.$name)),*]);
                let members = members.filter(|(key, value)| {
                    !matches!(value, Json::Null) || (key.when == When::Always && !key.is_addition)
                });
                Json::object(members.map(|(key, value)| (key.name, value))).write(out);
            }
        }
    };
}

keys! {
    /// One usage report: one line of a request or of a file.
    Report, ReportKey {
        /// The version of this format.
        report_version: u64 = Form::FormatVersion, Always;
        /// When in its session a report was made, or `daily` for a day's short runs with one setup.
        kind: &'a str = Form::Word(&["start", "heartbeat", "stop", "daily"]), Always;
        /// The report's number within its session, from 0. A repeat has the same one.
        seq: u64 = Form::U32, Always;
        /// The app's name.
        app: &'a str = Form::Name(|manifest| &manifest.app), Always;
        /// The app's semantic version.
        version: &'a str = Form::Version, Always;
        /// Of the manifest that lists what this report can hold.
        manifest_digest: &'a str = Form::Digest(|manifest| &manifest.digest), Always;
        /// Random, and new for each reporter.
        session: &'a str = Form::Id, Always;
        /// Shared by the processes that were launched together.
        deployment: &'a str = Form::Id, Always;
        /// One of the manifest's roles.
        role: Option<&'a str> = Form::OneOf(|manifest| &manifest.roles), Always;
        /// One of the manifest's entries.
        entry: Option<&'a str> = Form::OneOf(|manifest| &manifest.entries), Always;
        /// Unix seconds, rounded down to the minute.
        time: u64 = Form::Minute, Always;
        /// Whole seconds since the reporter started.
        uptime_s: u64 = Form::U32, Always;
        /// In a session's first report, after a change, and beside any mark.
        config: Json<'a> = Form::Config, Sometimes;
        /// Facts about one capture.
        meta: Json<'a> = Form::Meta, WithConfig;
        /// The values of the manifest's summaries.
        features: Json<'a> = Form::Features, WithConfig;
        /// Facts about the machine.
        system: Json<'a> = Form::System, WithConfig;
        /// The settings that differ from their defaults.
        overridden: Json<'a> = Form::ConfigKeys, SometimesWithConfig, addition;
        /// The events since the last report.
        events: Json<'a> = Form::Events, Always;
        /// Events lost to the bounds or to a failed report.
        events_dropped: u64 = Form::Count, Always;
        /// The tallies since the last report, and the snapshots.
        tallies: Json<'a> = Form::Tallies, Always, addition;
        /// How the program ended. No message, place or stack of an error is ever read.
        outcome: Option<&'a str> = Form::Word(OUTCOMES), OnStop, addition;
        /// What the program was doing when it ended.
        phase: Json<'a> = Form::Declared, OnStop, addition;
        /// How many panics there have been since the start, also those that the program survived.
        panics: Option<u64> = Form::Count, Always, addition;
        /// Where in the program's source the panics since the last report happened, and how often. Each of up to 8 sites is 12 bits of a hash of the file's name, a line and a column. No folder, message or stack is sent.
        panic_sites: Json<'a> = Form::CountedSites, Sometimes, addition;
        /// Whether the program could keep its folder on this machine.
        remembered: Option<bool> = Form::Flag, Always, addition;
        /// The periods (UTC) in which this is the first report of this install.
        first: Json<'a> = Form::Words(&["day", "week", "month"]), Sometimes, addition;
        /// In a week's first report: how long ago the program first ran here. It is `new` only once.
        age: Option<&'a str> = Form::Word(&["new", "<4w", "<26w", "older"]), Sometimes, addition;
        /// In a daily report: how often the program ran, by how it was started and how it ended.
        runs: Json<'a> = Form::Runs, Sometimes, addition;
        /// Which of this report's values the install reports for the first time this week, in all and with this version, and how many other values each key had before.
        marks: Json<'a> = Form::Marks, Sometimes, addition;
        /// If the install reports this version, role, entry and config together for the first time this week: how many such setups came before.
        setup: Option<u64> = Form::U32, Sometimes, addition;
        /// The outcomes that the install reports of this setup for the first time this week.
        setup_outcomes: Json<'a> = Form::Words(OUTCOMES), Sometimes, addition;
        /// The sites of panics that the install reports of this setup for the first time this week.
        setup_sites: Json<'a> = Form::Sites, Sometimes, addition;
    }
}

keys! {
    /// Facts about one capture.
    Meta, MetaKey {
        /// The version of the capture format.
        capture_version: u64 = Form::One, Always;
        /// The version of the rules that decide what a field becomes.
        field_policy_version: u64 = Form::One, Always;
        /// The root type's name, without module path or generics.
        args_class: &'a str = Form::Name(|manifest| &manifest.args_class), Always;
        /// Where the values came from.
        source: &'a str = Form::Word(&["typed_config"]), Always;
        /// Of the config JSON's bytes.
        config_digest: &'a str = Form::ConfigDigest, Always;
        /// Of the type's field table.
        schema_digest: &'a str = Form::Digest(|manifest| &manifest.schema_digest), Always;
        /// Keys in the field table.
        capturable_field_count: u64 = Form::U32, Always;
        /// Keys in the config.
        captured_field_count: u64 = Form::U32, Always;
        /// Keys that the sanitizer dropped.
        excluded_field_count: u64 = Form::U32, Always;
        /// Those keys, sorted.
        excluded_keys: Json<'a> = Form::ConfigKeys, Always;
        /// Whether there are any.
        unsafe_excluded: bool = Form::Flag, Always;
        /// Whether a reported sequence was cut to 256 items.
        sequence_truncated: bool = Form::Flag, Always;
        /// Whether values were dropped to keep the config within 64 KiB.
        payload_truncated: bool = Form::Flag, Always;
        /// False if the host's code panicked or two fields share a key.
        capture_succeeded: bool = Form::Flag, Always;
    }
}
