//! The answer. Every format is drawn from it.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// What `telemetry report --format json` prints.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Usage report")]
pub(crate) struct FleetAnswer {
    /// The app's name.
    pub(crate) app: String,
    /// As given with `--note`.
    pub(crate) note: Option<String>,
    /// As given with `--where`.
    #[serde(rename = "where")]
    pub(crate) conditions: Vec<String>,
    /// As given with `--since`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) since: Option<String>,
    /// As given with `--until`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) until: Option<String>,
    #[serde(default)]
    pub(crate) unit: Unit,
    /// For an app that sends only daily reports: many of this day and later ones have yet to arrive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) incomplete_since: Option<String>,
    /// As given with `--by`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) by: Option<String>,
    /// Plain numbers and lists that fewer have are folded, and smaller selections are left out.
    pub(crate) min_count: u64,
    /// Lines that were no valid report. They are in no other figure.
    pub(crate) bad_lines: u64,
    /// Files that were gone, or broke off. Their names are on stderr.
    #[serde(default)]
    pub(crate) unread_files: u64,
    /// What a reader must know before the figures, in sentences.
    #[serde(default)]
    pub(crate) remarks: Vec<String>,
    /// `null` if there is no report, if `where` selects fewer than `min_count`, and with
    /// `--fingerprints`. With `by`, it has no `keys`.
    pub(crate) usage: Option<Usage>,
    /// With `by`: each value that at least `min_count` have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) groups: Vec<ValueUsage>,
    /// If two releases say how their runs end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_release: Option<LastRelease>,
    /// How the shares of the last release differ from those of the one before. Not with `by`, and
    /// only if both releases reach `min_count`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) changes: Option<Comparison>,
    /// One for each outcome that is a failure, if any run had it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) failed_runs: Vec<FailedRuns>,
    /// The 8 commonest of each of the 8 newest releases that have any, from the newest release on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) panic_sites: Vec<PanicSite>,
    /// With `where`, unless it selects everything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) companions: Option<Companions>,
    /// If there are answers to it, and no `where` or `by`. They are in no other figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) survey: Option<Survey>,
    /// With `--fingerprints`, if there are configs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fingerprints: Option<Fingerprints>,
}

/// The failures of the last release, beside those of the one before. Each pair has the earlier first.
#[derive(Serialize, JsonSchema)]
pub(crate) struct LastRelease {
    pub(crate) versions: [String; 2],
    /// What a rise is tested on: `installs` or `setups` if both releases mark outcomes.
    pub(crate) unit: Unit,
    pub(crate) failures: Vec<Failure>,
}

/// One way to go wrong.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Failure {
    /// `outcome` or `panicked`.
    pub(crate) key: String,
    pub(crate) value: Value,
    /// What happened to those runs, in words.
    pub(crate) description: &'static str,
    pub(crate) runs: [Ratio; 2],
    /// The installs or setups to which it happened in a week, if they mark it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) units: Option<[Ratio; 2]>,
    /// Whether it rose by more than noise.
    pub(crate) rose: bool,
    /// Whether it rose only among runs outside any install, which may be one user's restarts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) rose_outside: bool,
}

/// Two parts of the fleet. Each pair has the earlier first.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Comparison {
    pub(crate) names: [String; 2],
    /// Without marks it is `deployments`, since the sessions of one are no independent draws.
    pub(crate) unit: Unit,
    pub(crate) units: [u64; 2],
    /// The shares that moved by more than noise, from the largest move on.
    pub(crate) moves: Vec<Move>,
    /// Whether more of the later part is of a week that has not ended. Falls then need more evidence.
    pub(crate) is_unfinished: bool,
    /// The other shares that moved, in the same order.
    #[serde(skip)]
    pub(crate) noise: Vec<Move>,
}

/// One value's shares in two parts of the fleet.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Move {
    pub(crate) section: Section,
    pub(crate) key: String,
    pub(crate) value: Value,
    pub(crate) before: f64,
    pub(crate) after: f64,
    /// The interval of `after` less `before`.
    pub(crate) low: f64,
    pub(crate) high: f64,
}

/// The runs with one outcome.
#[derive(Serialize, JsonSchema)]
pub(crate) struct FailedRuns {
    pub(crate) outcome: String,
    /// What happened to them, in words.
    pub(crate) description: &'static str,
    #[serde(flatten)]
    pub(crate) affected: Affected,
}

/// One place where a release panics.
#[derive(Serialize, JsonSchema)]
pub(crate) struct PanicSite {
    pub(crate) version: String,
    /// As reports have it: a hash of the file's name, the line and the column.
    pub(crate) site: String,
    /// One run can have several.
    pub(crate) panics: u64,
    /// If `--source` covers the release: the lines that fit, which may be none or several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) source: Option<Vec<SourceLine>>,
    #[serde(flatten)]
    pub(crate) affected: Affected,
}

/// A line of the source.
#[derive(PartialEq, Serialize, JsonSchema)]
pub(crate) struct SourceLine {
    /// Within the folder of `--source`, or from a dependency's own folder on.
    pub(crate) path: String,
    pub(crate) line: u32,
    pub(crate) text: String,
    /// Whether the site's column has `panic!`, `unwrap`, an index or the like, and not just any token.
    pub(crate) names_a_panic: bool,
}

/// Who a failure happens to.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Affected {
    /// Of the runs that tell their outcome or, for a site, of the release's runs.
    pub(crate) runs: Ratio,
    /// Those runs, with one user's restarts counted once.
    pub(crate) without_restarts: u64,
    /// The commonest in which it ended a run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) phase: Option<Phase>,
    /// The values that are far more common in those runs than in the others, the strongest first.
    pub(crate) causes: Vec<Cause>,
}

/// What failed runs were doing.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Phase {
    pub(crate) name: String,
    /// Of the failed runs whose phase is known, without restarts.
    pub(crate) runs: Ratio,
}

/// A value that goes with a failure. It may only come with what really causes it.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Cause {
    #[serde(flatten)]
    pub(crate) value: Chosen,
    /// Both shares are of the runs that have these earlier causes.
    pub(crate) with: Vec<Chosen>,
    /// And that lack these.
    pub(crate) without: Vec<Chosen>,
    /// The failed runs that have it, without restarts.
    pub(crate) failed: Ratio,
    /// The other runs that have it.
    pub(crate) others: Ratio,
}

/// A key, as `--where` takes it, and one of its values or items.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Chosen {
    pub(crate) section: Section,
    pub(crate) key: String,
    pub(crate) value: Value,
    /// The value as the page shows it.
    #[serde(skip)]
    pub(crate) label: String,
}

/// The values that are more common in the selection than in the rest, by more than noise.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Companions {
    /// `setups` or `sessions`.
    pub(crate) unit: Unit,
    /// The 8 clearest.
    pub(crate) values: Vec<Companion>,
}

/// A value, and how many have it on each side.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Companion {
    #[serde(flatten)]
    pub(crate) value: Chosen,
    pub(crate) selected: Ratio,
    pub(crate) others: Ratio,
}

/// A part of a whole.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub(crate) struct Ratio {
    pub(crate) count: u64,
    pub(crate) of: u64,
    /// From 0 to 1.
    pub(crate) share: f64,
}

/// What the survey's answers say.
#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Survey {
    /// Without their repeats.
    pub(crate) answers: u64,
    /// From the first answer to the last. An install answers at most once in 92 days.
    pub(crate) days: u32,
    /// Those that have an answer.
    pub(crate) questions: Vec<Polled>,
}

/// One question.
#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Polled {
    /// If releases differ in its possible answers, those follow, as in `mode[a|absent|b]`.
    pub(crate) key: String,
    /// From the manifest.
    pub(crate) description: String,
    pub(crate) answers: u64,
    /// Whether an interval is over 50 points wide.
    pub(crate) too_few: bool,
    pub(crate) values: Vec<Estimated>,
}

/// The share of installs that truly have a value, and its 95% interval, each from 0 to 1.
#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Estimated {
    pub(crate) value: String,
    pub(crate) share: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

/// How many have a config that no other has.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Fingerprints {
    /// The week whose installs are counted. If `null`, deployments are.
    pub(crate) week: Option<String>,
    pub(crate) total: u64,
    pub(crate) unique: u64,
    /// From 0 to 1.
    pub(crate) share: f64,
    /// Up to ten keys. Each cuts `unique` most, once those before it are dropped.
    pub(crate) dropped: Vec<Dropped>,
}

/// How many configs are still unique without this key and those before it.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Dropped {
    pub(crate) key: String,
    pub(crate) unique: u64,
    pub(crate) share: f64,
}

/// What counts once in a share.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Unit {
    /// A run of one process, or a day's short runs with one setup
    #[default]
    Sessions,
    /// The processes that were launched together, with the config of the first
    Deployments,
    /// An install in one week, for each value that it had then
    Installs,
    /// An install's version, role, entry and config together, in one week
    Setups,
}

/// The sessions that have one value of the key `by`.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ValueUsage {
    pub(crate) value: Value,
    pub(crate) usage: Usage,
}

/// The selected sessions.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Usage {
    pub(crate) totals: Totals,
    /// Whether one session gives over half of `events_dropped`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) events_dropped_dominated: bool,
    /// In order.
    pub(crate) days: Vec<Activity>,
    /// Those of each day, week and month. A version has only weeks, and any other part of the
    /// fleet has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) installs: Vec<Installs>,
    /// Each key that a report has, with a value or excluded.
    pub(crate) keys: Vec<Distribution>,
    /// The config's keys that no report has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unused_keys: Vec<String>,
}

/// Counts over all days.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Totals {
    /// Runs of one process, however they were reported.
    pub(crate) runs: u64,
    /// For an app with a folder: the runs that are in no install.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) runs_outside: Option<u64>,
    /// The runs that sent reports of their own, and the daily reports.
    pub(crate) sessions: u64,
    /// Sets of processes that were launched together.
    pub(crate) deployments: u64,
    /// Sessions of which a config arrived.
    pub(crate) sessions_with_config: u64,
    /// Reports, without their repeats.
    pub(crate) reports: u64,
    /// Lines with the `session` and `seq` of an earlier one.
    pub(crate) repeats: u64,
    /// Events that hosts counted but could not send.
    pub(crate) events_dropped: u64,
    /// The setups of all weeks, added up, if installs mark them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) setup_weeks: Option<u64>,
    /// For an app with a folder: the installs of all weeks, added up, if marks can tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) install_weeks: Option<u64>,
    /// For such an app: the sessions that could not keep their folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sessions_not_remembered: Option<u64>,
}

/// The installs that ran in one day, week or month.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Installs {
    /// `days`, `weeks` or `months`.
    pub(crate) of: &'static str,
    /// Such as `2026-03-01`, `2026-W10` or `2026-03`, in UTC.
    pub(crate) period: String,
    pub(crate) installs: u64,
    /// Those whose first report it has. The others are returning.
    pub(crate) new: u64,
    /// Whether it is not over, only some of its days count, or daily reports may still arrive.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) incomplete: bool,
    /// That of the next period is one more.
    #[serde(skip)]
    pub(crate) number: u32,
}

/// Who reported on a day.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Activity {
    /// In UTC, by the hosts' clocks.
    pub(crate) day: String,
    pub(crate) sessions: u64,
    pub(crate) deployments: u64,
}

/// The part of a report that a key comes from. `items` holds the items of lists, and
/// `overridden` the one key `keys`, whose values are the keys that differ from their defaults.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Section {
    Features,
    Session,
    Config,
    Overridden,
    Items,
    Meta,
    Events,
    System,
}

/// The values of one key.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Distribution {
    pub(crate) section: Section,
    /// Among events, `name`, or an event's name, a dot and a field. A tally's `by` fields follow
    /// its name, as in `search[route=a].hits.sum`.
    pub(crate) key: String,
    /// From the manifest.
    pub(crate) description: String,
    /// What its shares are of. It is not the answer's unit where that cannot count this key.
    pub(crate) unit: Unit,
    /// The sessions that shares are taken of, unless there are `units`.
    pub(crate) sessions: u64,
    /// The units that shares are taken of, if the key is counted in another unit than sessions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) units: Option<u64>,
    /// For a tally's field, `outcome`, `phase` and `panicked`: the occurrences or runs that rates and quantiles are of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) count: Option<u64>,
    /// For a tally's `sum`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sum: Option<Summed>,
    /// Numbers and buckets from low to high, others from most to least used.
    pub(crate) values: Vec<Named>,
    /// The values that a manifest lists, and that no report has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unused: Vec<Value>,
    /// The plain numbers and lists that fewer than `min_count` have, together.
    pub(crate) other: Option<Share>,
    /// Those whose value was left out. The share is of them and those that have the key. For a
    /// tally's field, those with any such occurrence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) excluded: Option<Share>,
    /// For a number.
    pub(crate) quantiles: Vec<Quantile>,
    /// How many the quantiles are of, if some have `null` or a bucket in place of a number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) quantiles_of: Option<u64>,
    #[serde(skip)]
    pub(crate) declared: Declared,
}

/// The total of a tally's field.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Summed {
    /// A number, or the digits of a large integer in a string.
    pub(crate) value: Value,
    /// For a snapshot: the last whole week, whose snapshots alone are added up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) week: Option<String>,
    /// Whether no week is whole, so that `week` is the latest.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) incomplete: bool,
    /// Whether one session gives over half of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) dominated: bool,
}

/// What a key holds of a tally's field.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    /// Its values, as for any other key.
    #[default]
    Values,
    Histogram,
    Sum,
    Max,
    /// No key: it serves the figures of another.
    Hidden,
}

/// What the manifests say of a key, for the page.
#[derive(Default)]
pub(crate) struct Declared {
    pub(crate) measure: Measure,
    /// Whether its numbers are seconds.
    pub(crate) is_duration: bool,
    /// The values that they list.
    pub(crate) names: Vec<Value>,
    /// What `false` and `true` stand for.
    pub(crate) flag: Option<[&'static str; 2]>,
    /// Whether the values are numbers or buckets.
    pub(crate) is_scale: bool,
}

/// A value that somebody has.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Named {
    pub(crate) value: Value,
    #[serde(flatten)]
    pub(crate) share: Share,
}

/// How much a value is used.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub(crate) struct Share {
    /// Each with its last config.
    pub(crate) sessions: u64,
    /// The runs that had it at any time. Events have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) runs: Option<u64>,
    /// With installs or setups: the runs that had it, and are in no install.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) runs_outside: Option<u64>,
    /// For an overridden key: those who have that key, of whom `share` is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) of: Option<u64>,
    /// If the key is counted in another unit than sessions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) units: Option<u64>,
    /// From 0 to 1.
    pub(crate) share: f64,
    /// How often an event, an outcome or a panic happened, or an item is listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) count: Option<u64>,
    /// Its part of the key's `count`, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rate: Option<f64>,
    /// Whether one session gives over half of an event's `count`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) dominated: bool,
}

/// A quantile over the key's unit, or over a histogram's occurrences, by nearest rank.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Quantile {
    pub(crate) percent: u8,
    /// That of a plain number has two digits, unless `min_count` is 1.
    pub(crate) value: f64,
}

impl Unit {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sessions => "sessions",
            Self::Deployments => "deployments",
            Self::Installs => "installs",
            Self::Setups => "setups",
        }
    }

    /// Whether it is counted by the marks of installs.
    pub(crate) fn is_marked(self) -> bool {
        matches!(self, Self::Installs | Self::Setups)
    }
}

impl Ratio {
    pub(crate) fn new(count: u64, of: u64) -> Self {
        let share = count as f64 / of.max(1) as f64;
        Self { count, of, share }
    }
}

impl Section {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Features => "features",
            Self::Session => "session",
            Self::Config => "config",
            Self::Overridden => "overridden",
            Self::Items => "items",
            Self::Meta => "meta",
            Self::Events => "events",
            Self::System => "system",
        }
    }
}

impl Distribution {
    pub(crate) fn find<'a>(keys: &'a [Self], section: Section, key: &str) -> Option<&'a Self> {
        keys.iter()
            .find(|one| one.section == section && one.key == key)
    }

    /// What shares are taken of.
    pub(crate) fn base(&self) -> u64 {
        self.units.unwrap_or(self.sessions)
    }

    pub(crate) fn share_of(&self, value: &Value) -> Option<Share> {
        let named = self.values.iter().find(|named| named.value == *value);
        named.map(|named| named.share)
    }
}

impl Share {
    /// In the key's unit.
    pub(crate) fn amount(&self) -> u64 {
        self.units.unwrap_or(self.sessions)
    }
}
