//! One question to a fleet that has been read. Asking changes nothing, so many can follow.

use anyhow::{Result, ensure};
use telemetry_format::check::Rules;
use telemetry_format::report::ReportKey;

use super::answer::{FleetAnswer, Survey, Unit, ValueUsage};
use super::count::figures;
use super::findings::failures::Release;
use super::findings::trends::{self, Trends};
use super::findings::{companions, crashes, failures, fingerprints};
use super::keys::columns::Columns;
use super::read::sessions::Sessions;
use super::remarks;
use super::select::counting::Counting;
use super::select::filter::{Condition, Filter};
use super::select::group::Cut;
use super::select::split::{self, Split};

#[derive(Clone, clap::Args)]
pub(crate) struct Question {
    /// Count only the runs with this value; also with !=, <, <=, > or >=, and repeatedly
    ///
    /// Type the key and the value as the page shows them. The key is one of the config's, a
    /// feature's name, `system.` and a key of the system's, an event's field such as
    /// `loaded.layers`, or `app`, `version`, `role`, `entry`, `stopped`, `outcome`, `phase`,
    /// `panicked`, `site`, `remembered`, `age`, `capture_succeeded`, `event` or `overridden`. On a
    /// list, any item may match.
    #[arg(long = "where", value_name = "KEY=VALUE")]
    pub(crate) conditions: Vec<Condition>,
    /// Give every figure for each value of a key such as `version`, or for each `day` or `week`
    #[arg(long, value_name = "KEY")]
    pub(crate) by: Option<String>,
    /// What counts once in a share; leave it out, and the right unit is picked
    ///
    /// The default is installs, also for an app, a version or a week. Under --where or --by on a
    /// config's key, a feature, the system, `role`, `entry`, `age`, `overridden` or one `outcome`,
    /// it is setups. For any other condition, for days, and where no run is in an install, it is
    /// sessions. A day's short runs with one setup are one session. A unit that cannot answer the
    /// question is refused.
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) unit: Option<Unit>,
    /// Fold the plain numbers and lists that fewer have, and hide a smaller --where or --by
    ///
    /// N counts installs or setups together with the deployments outside them, or else deployments.
    #[arg(long, value_name = "N", default_value_t = 5)]
    pub(crate) min_count: u64,
    /// Say only how many have a config that no other has, and which keys cause that
    #[arg(long, conflicts_with = "by")]
    pub(crate) fingerprints: bool,
}

/// All that was read.
pub(crate) struct Fleet<'a> {
    pub(crate) sessions: Sessions,
    pub(crate) columns: Columns<'a>,
    pub(crate) survey: Option<Survey>,
    pub(crate) bad_lines: u64,
    pub(crate) unread_files: u64,
}

/// A question that fits the manifests.
pub(crate) struct Query<'a> {
    question: &'a Question,
    filter: Filter,
    split: Option<Split>,
}

fn remembers(rules: &Rules) -> bool {
    rules.manifest.has_key(ReportKey::remembered.key())
}

impl<'a> Query<'a> {
    pub(crate) fn of(question: &'a Question, columns: &Columns) -> Result<Self> {
        let unit = question.unit.unwrap_or_default();
        ensure!(
            !unit.is_marked() || columns.checker.manifests.iter().any(remembers),
            "--unit {} needs an app that keeps a state folder; leave --unit out",
            unit.name()
        );
        let split = question.by.as_deref().map(|key| Split::of(key, columns));
        Ok(Self {
            question,
            filter: Filter::of(&question.conditions, columns)?,
            split: split.transpose()?,
        })
    }

    /// The trends come only if they are wanted, and the answer is not split.
    pub(crate) fn answer(
        &self,
        fleet: &Fleet,
        wants_trends: bool,
    ) -> Result<(FleetAnswer, Option<Trends>)> {
        let (question, columns) = (self.question, &fleet.columns);
        let selected = self.filter.select(&fleet.sessions, columns);
        let cut = self.split.map_or(Cut::Whole, |split| split.cut(columns));
        let cut = cut.max(selected.cut);
        cut.ensure_countable(question.unit, selected.has_marked_values())?;
        let counting = Counting {
            sessions: &fleet.sessions,
            columns,
            unit: question.unit.unwrap_or_else(|| selected.default_unit(cut)),
            min_count: question.min_count.max(1),
        };
        let is_filtered = !question.conditions.is_empty();
        let has_survey = !is_filtered && self.split.is_none() && !question.fingerprints;
        let mut answer = FleetAnswer {
            app: columns.apps().join(", "),
            note: None,
            conditions: Vec::from_iter(question.conditions.iter().map(Condition::to_string)),
            since: None,
            until: None,
            unit: counting.unit,
            incomplete_since: fleet.sessions.incomplete_since.map(|day| day.to_string()),
            by: question.by.as_ref().map(|key| key.trim().to_owned()),
            min_count: counting.min_count,
            bad_lines: fleet.bad_lines,
            unread_files: fleet.unread_files,
            remarks: Vec::new(),
            usage: None,
            groups: Vec::new(),
            last_release: None,
            changes: None,
            failed_runs: Vec::new(),
            panic_sites: Vec::new(),
            companions: None,
            survey: fleet.survey.clone().filter(|_| has_survey),
            fingerprints: None,
        };
        let is_shown = match is_filtered {
            true => counting.admits(&selected),
            false => !selected.sessions.is_empty(),
        };
        let mut trends = None;
        if is_shown && question.fingerprints {
            answer.fingerprints = fingerprints::of(&selected, counting);
        } else if is_shown {
            let (mut usage, folds) = figures::usage(&selected, counting);
            let releases = split::by_release(&selected, counting);
            let last_two = failures::last_two(&releases, counting);
            answer.last_release = last_two.and_then(|pair| failures::compare(pair, counting));
            (answer.failed_runs, answer.panic_sites) = crashes::of(&selected, &releases, counting);
            if is_filtered {
                answer.companions = companions::of(&selected, &self.filter, counting);
            }
            if let Some(split) = self.split {
                usage.keys.clear();
                usage.unused_keys.clear();
                let groups = split.groups(&selected, counting).into_iter();
                let groups = groups.filter(|(_, group)| counting.admits(group));
                answer.groups.extend(groups.map(|(value, group)| {
                    let (usage, _) = figures::usage(&group, counting);
                    ValueUsage { value, usage }
                }));
            } else {
                let is_large =
                    |pair: &[&Release; 2]| pair.iter().all(|one| counting.admits(&one.1));
                let sides = last_two
                    .filter(is_large)
                    .map(|pair| pair.map(|(name, runs)| (name.to_string(), runs)));
                answer.changes = sides.map(|sides| trends::compare(sides, &folds, counting));
                trends = wants_trends.then(|| Trends::of(&selected, &releases, &folds, counting));
            }
            answer.usage = Some(usage);
        }
        answer.remarks = remarks::of(&answer, &selected, cut, fleet.survey.is_some());
        Ok((answer, trends))
    }
}
