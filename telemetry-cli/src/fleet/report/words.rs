//! The wording that the formats share.

use std::cmp::Reverse;

use serde_json::Value;
use telemetry_format::text::line;

use super::answer::{
    Affected, Cause, Chosen, Comparison, Distribution, Failure, FleetAnswer, LastRelease, Move,
    Named, PanicSite, Ratio, Section, Share, SourceLine, Summed, Totals, Unit,
};

pub(crate) const MAX_ROWS: usize = 12;
pub(crate) const EXCLUDED: &str = "(excluded)";
pub(crate) const DOMINATED: &str = "over half from one session";
pub(crate) const CAUSES: &str = "A value is named if it is far more common in the failed runs \
    than in the others, and chance cannot explain that. One user's restarts count once. A value \
    may only come with the real cause.";

impl Distribution {
    /// The `rows` most used values in the key's own order, and then the rest from the most used on.
    pub(crate) fn most_used(&self, rows: usize) -> (Vec<&Named>, Vec<&Named>) {
        let mut top = Vec::from_iter(0..self.values.len());
        top.sort_by_key(|at| {
            // Nearly every session has each value of a tally, so their rates tell them apart.
            let share = self.values[*at].share;
            Reverse((share.rate.and(share.times()), share.amount()))
        });
        let rest = top.split_off(rows.min(top.len()));
        top.sort_unstable();
        let named = |positions: Vec<usize>| positions.iter().map(|at| &self.values[*at]).collect();
        (named(top), named(rest))
    }

    /// The rows that stand for no one value.
    pub(crate) fn unnamed_rows(&self) -> impl Iterator<Item = (&'static str, Share)> {
        let rows = [("(other, rare)", self.other), (EXCLUDED, self.excluded)];
        rows.into_iter()
            .filter_map(|(label, share)| Some((label, share?)))
    }

    /// The name of what the key's rates are taken of.
    pub(crate) fn occurrences(&self) -> &'static str {
        match self.section {
            Section::Session => "runs",
            Section::Items => "items",
            _ => "times",
        }
    }
}

impl Share {
    /// The occurrences or runs behind its rate.
    pub(crate) fn times(&self) -> Option<u64> {
        self.rate.and(self.runs).or(self.count)
    }

    /// The runs that the units do not cover. They are shown, so that a value which is in any report
    /// never reads as unused.
    pub(crate) fn further_runs(&self) -> Option<String> {
        match (self.runs_outside, self.runs.unwrap_or(self.sessions)) {
            (Some(outside @ 1..), _) => Some(format!("+ {} outside", counted(outside, "run"))),
            (_, runs @ 1..) if self.amount() == 0 => {
                Some(format!("but in {}", counted(runs, "run")))
            }
            _ => None,
        }
    }
}

impl Ratio {
    /// As in `29.3% (12 of 41)`.
    pub(crate) fn in_words(&self) -> String {
        format!(
            "{} ({} of {})",
            rate(self.share),
            grouped(self.count),
            grouped(self.of)
        )
    }
}

impl Failure {
    pub(crate) fn flag(&self) -> Option<&'static str> {
        let outside = self.rose_outside.then_some("more often outside installs");
        self.rose.then_some("more often").or(outside)
    }
}

impl Comparison {
    pub(crate) fn doubt(&self) -> Option<&'static str> {
        let doubt = "A fall may not show until the week ends, as installs can still use a value.";
        self.is_unfinished.then_some(doubt)
    }

    /// Leaves out a flag's `false`, which mirrors its `true`, unless only the `false` clearly moved.
    pub(crate) fn without_mirrors<'a>(&self, moves: &'a [Move]) -> Vec<&'a Move> {
        let is_clear = |key: &str, flag: bool| {
            let mut clear = self.moves.iter();
            clear.any(|one| one.key == key && one.value == flag)
        };
        let is_mirror = |one: &Move| {
            one.value == false
                && one.section != Section::Items
                && (is_clear(&one.key, true) || !is_clear(&one.key, false))
        };
        moves.iter().filter(|one| !is_mirror(one)).collect()
    }
}

impl LastRelease {
    pub(crate) fn method(&self) -> String {
        match self.unit.is_marked() {
            true => format!(
                "A rise is tested on the {} that had the failure, so that one crash loop decides nothing.",
                self.unit.counted()
            ),
            false => {
                "Both releases must mark outcomes for a rise to be tested on installs. Here it \
                      is tested on deployments, so one user's restarts can cause it."
                    .to_owned()
            }
        }
    }
}

impl Affected {
    pub(crate) fn in_words(&self) -> String {
        let Ratio { count, of, share } = self.runs;
        let mut text = format!(
            "{} of {} ({})",
            grouped(count),
            counted(of, "run"),
            rate(share)
        );
        if self.without_restarts < count {
            text += &format!(", or {} without restarts", grouped(self.without_restarts));
        }
        text += ".";
        if let Some(phase) = &self.phase {
            let name = line(&phase.name);
            text += &match phase.runs.count == phase.runs.of {
                true => format!(" It happens in the phase \"{name}\"."),
                false => format!(
                    " Of those with a phase, {} ended in \"{name}\".",
                    percent(phase.runs.share)
                ),
            };
        }
        if self.causes.is_empty() {
            text += " No value stands out.";
        }
        text
    }
}

impl Cause {
    /// The words before the cause's value in a sentence.
    pub(crate) fn scope(&self) -> String {
        let parts = [("with", &self.with), ("without", &self.without)].into_iter();
        let parts = parts.flat_map(|(word, all)| {
            all.iter()
                .map(move |one| format!("{word} {}", one.in_words()))
        });
        match Vec::from_iter(parts).join(" and ") {
            none if none.is_empty() => none,
            scope => format!("Among the runs {scope}: "),
        }
    }

    /// The words after the cause's value.
    pub(crate) fn rates(&self) -> String {
        let [failed, others] = [self.failed, self.others].map(|ratio| ratio.in_words());
        format!(" in {failed} of the failed runs, against {others} of the others.")
    }
}

impl Chosen {
    pub(crate) fn in_words(&self) -> String {
        format!("{} {} {}", line(&self.key), self.section.verb(), self.label)
    }
}

impl PanicSite {
    /// The site's file and line if only one file fits, and else the site as reports spell it.
    pub(crate) fn place(&self) -> String {
        match self.source.as_deref() {
            Some([only]) => only.place(),
            _ => self.site.clone(),
        }
    }

    pub(crate) fn doubt(&self) -> Option<&'static str> {
        match self.source.as_deref()? {
            [] => Some(
                "fits no file. Is --source this release, have you run `cargo fetch` in it, and is \
                 rustup's component rust-src installed?",
            ),
            [only] if only.names_a_panic => None,
            [_] => Some("is the one file that fits, if --source is this release"),
            _ => Some("fits several files"),
        }
    }
}

impl SourceLine {
    pub(crate) fn place(&self) -> String {
        format!("{}:{}", line(&self.path), self.line)
    }
}

impl Unit {
    /// The name of what this unit's figures count.
    pub(crate) fn counted(self) -> &'static str {
        match self {
            Self::Installs => "install-weeks",
            Self::Setups => "setup-weeks",
            _ => self.name(),
        }
    }
}

impl Summed {
    /// The words after the sum's figure.
    pub(crate) fn remark(&self) -> String {
        let week = self.week.iter().map(|week| format!(" in {week}"));
        week.chain(self.incomplete.then(|| ", which is incomplete".to_owned()))
            .chain(self.dominated.then(|| format!(", {DOMINATED}")))
            .collect()
    }
}

pub(crate) fn bare(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// Text is bare, unless it could be taken for the fold or for another type's value.
pub(crate) fn label(value: &Value) -> String {
    let is_plain = |text: &str| {
        text.starts_with(|first: char| first != '(' && !first.is_whitespace())
            && text != "other"
            && serde_json::from_str::<Value>(text).is_err()
    };
    match value {
        Value::String(text) if is_plain(text) => line(text),
        other => line(&other.to_string()),
    }
}

impl Section {
    /// What stands between a key of this section and its value.
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Items | Self::Meta => "has",
            _ => "=",
        }
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Features => "Features",
            Self::Session => "Versions, roles, outcomes and uptime",
            Self::Config => "Config",
            Self::Overridden => "Overridden defaults",
            Self::Items => "Lists, by item",
            Self::Meta => "Excluded and cut",
            Self::Events => "Events",
            Self::System => "Machines",
        }
    }
}

impl Totals {
    pub(crate) fn named(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let all = [
            ("install_weeks", self.install_weeks),
            ("setup_weeks", self.setup_weeks),
            ("runs", Some(self.runs)),
            ("runs_outside", self.runs_outside),
            ("sessions", Some(self.sessions)),
            ("deployments", Some(self.deployments)),
            ("sessions_with_config", Some(self.sessions_with_config)),
            ("sessions_not_remembered", self.sessions_not_remembered),
            ("reports", Some(self.reports)),
            ("repeats", Some(self.repeats)),
            ("events_dropped", Some(self.events_dropped)),
        ];
        all.into_iter()
            .filter_map(|(name, count)| Some((name, count?)))
    }
}

impl FleetAnswer {
    /// `--where`, `--since` and `--until`, as in `where role=decode, since 2026-03-01`.
    pub(crate) fn selection(&self) -> Option<String> {
        let conditions = Some(self.conditions.join(" and ")).filter(|all| !all.is_empty());
        let parts = [
            ("where", &conditions),
            ("since", &self.since),
            ("until", &self.until),
        ];
        let parts = parts.map(|(word, text)| Some(format!("{word} {}", line(text.as_ref()?))));
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    pub(crate) fn method(&self) -> String {
        let folds = match self.min_count {
            1 => String::new(),
            count => format!(
                " Plain numbers and lists that fewer than {count} have are folded into (other, rare), \
                 and quantiles of plain numbers have two digits."
            ),
        };
        format!(
            "An install is a state folder that has lasted an hour. A setup is an install's version, \
             role, entry and config together. A session is a run that sent reports of its own, or one \
             day's short runs. A deployment is the processes that were launched together. Shares are of \
             those that have the key.{folds}"
        )
    }
}

/// As in `1 run` and `1,200 runs`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

/// `1234567` as `1,234,567`.
pub(crate) fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// A percentage in which a small share is never rounded to zero.
pub(crate) fn percent(share: f64) -> String {
    match share {
        ..0.001 => rate(share),
        _ => format!("{:.1}%", share * 100.0),
    }
}

/// A percentage with two significant digits, since rates of failures can be very small.
pub(crate) fn rate(rate: f64) -> String {
    let places = (1.0 - (rate * 100.0).log10().floor()).clamp(1.0, 6.0) as usize;
    format!("{:.*}%", if rate > 0.0 { places } else { 1 }, rate * 100.0)
}

pub(crate) fn number(number: f64) -> String {
    ryu_js::Buffer::new().format(number).to_owned()
}
