//! Sets the marks by which installs are counted without an id.

use telemetry_format::json::Json;
use telemetry_format::limits::MAX_UNLISTED_MARKS;
use telemetry_format::manifest::Manifest;
use telemetry_format::report::{OUTCOMES, PRESENT, Section};
use telemetry_format::sort;

use super::spent::{Spent, periods};
use super::values::{Value, Values};
use crate::count::Usage;
use crate::machine::DAY_S;
use crate::sorted_map::SortedMap;

/// Sets the marks of one report.
pub(crate) struct Marker<'a> {
    before: &'a Spent,
    /// The marks that this report has set so far.
    pub(crate) set: Spent,
    /// The report's day, week and month.
    periods: [u64; 3],
}

/// Adds the values of a run's config to these marks, and says whether any value was new.
pub(crate) fn has_new_value(usage: &Usage, manifest: &Manifest, spent: &mut Spent) -> bool {
    let (mut values, mut marker) = (Values::default(), Marker::new(spent, usage.time));
    if let Some(config) = &usage.setup.config {
        values.add_config(config, manifest);
    }
    marker.values(values, &usage.setup.version, usize::MAX);
    let set = marker.set;
    let is_new = !set.is_empty();
    spent.merge(set);
    is_new
}

impl<'a> Marker<'a> {
    pub(crate) fn new(before: &'a Spent, time: u64) -> Self {
        Self {
            before,
            set: Spent::default(),
            periods: periods(time / DAY_S),
        }
    }

    /// A report's `first` and `age`, for an install that is this many seconds old.
    pub(crate) fn periods(&mut self, age_s: u64) -> (Json<'static>, Option<&'static str>) {
        let mut first = Vec::new();
        for (kind, word) in ["day", "week", "month"].into_iter().enumerate() {
            if !self.before.has_period(kind, self.periods[kind]) {
                self.set.periods[kind] = vec![self.periods[kind]];
                first.push(word);
            }
        }
        let age = first.contains(&"week").then_some(match age_s / DAY_S {
            _ if !self.before.was_new => "new",
            ..28 => "<4w",
            28..182 => "<26w",
            _ => "older",
        });
        self.set.was_new = age == Some("new");
        let first = (!first.is_empty()).then(|| Json::array(first));
        (first.into(), age)
    }

    /// A report's `marks`. Keys that would not fit into `room` bytes are left to a later report.
    pub(super) fn values(
        &mut self,
        values: Values,
        version: &str,
        mut room: usize,
    ) -> Json<'static> {
        let (mut keys, renamed) = (Vec::from_iter(values.of_keys), values.was);
        sort::by_key(&mut keys, |((section, _), _)| *section != Section::Run);
        let mut sections = SortedMap::<_, Vec<_>>::default();
        for ((section, key), values) in keys {
            let most = values.iter().map(|value| value.json.len() + 16);
            if most.sum::<usize>() + key.len() + 64 > room {
                continue;
            }
            let name = format!("{} {key}", section.name());
            // In the week of an upgrade, a renamed key goes on with the marks of its old name.
            let is_setting = matches!(section, Section::Config | Section::Overridden);
            let was = renamed.get(&key).filter(|_| is_setting);
            let was = was.map(|was| format!("{} {was}", section.name()));
            let was = was.filter(|was| self.marked(was).next().is_some());
            let in_week = self.key(was.as_ref().unwrap_or(&name), &values);
            let in_version = self.key(&format!("{name} {version}"), &values);
            let jsons = values.iter().map(|value| &*value.json).chain([PRESENT]);
            let marks = jsons.zip(in_week.into_iter().zip(in_version));
            let marks = marks.filter(|(_, (week, version))| week.or(*version).is_some());
            let marks = Json::array(marks.map(|(json, (week, version))| {
                let [week, version] = [week, version].map(|before| before.map(u64::from).into());
                Json::array([Json::written(json), week, version])
            }));
            let marks = marks.canonical();
            if marks != "[]" {
                room = room.saturating_sub(marks.len() + key.len() + 16);
                let keys = sections.entry(section.name());
                keys.push((key.into(), Json::written(marks)));
            }
        }
        let sections = sections.into_iter();
        Json::object(sections.map(|(name, keys)| (name, Json::Object(keys))))
    }

    /// A report's `setup`, and its `setup_outcomes` and `setup_sites`.
    pub(super) fn setup<'b>(
        &mut self,
        usage: &'b Usage,
        has_endings: bool,
    ) -> (Option<u64>, [Json<'b>; 2]) {
        let digest = usage.setup.digest();
        let setup = self.mark("setups", &digest, false);
        let is_marked = self.marked("setups").any(|(_, own)| *own == digest);
        let mut outcomes = OUTCOMES.to_vec();
        outcomes.retain(|outcome| {
            let has_it = usage
                .endings
                .keys()
                .any(|ending| ending.outcome == *outcome);
            (is_marked && has_endings && has_it)
                && self
                    .mark(&format!("setup {digest}"), outcome, true)
                    .is_some()
        });
        let key = format!("sites {digest}");
        let mut sites = Vec::from_iter(usage.counts.sites.names());
        sites.retain(|site| is_marked && self.mark(&key, site, false).is_some());
        let list = |new: Vec<&'b str>| (!new.is_empty()).then(|| Json::array(new)).into();
        (setup.map(u64::from), [outcomes, sites].map(list))
    }

    /// The mark of each value, and last that of having the key, if no value stands for that.
    fn key(&mut self, key: &str, values: &[Value]) -> Vec<Option<u32>> {
        let mark = |value: &Value| self.mark(key, &value.json, value.is_listed);
        let mut marks = Vec::from_iter(values.iter().map(mark));
        let is_present = self.marked(key).any(|(before, _)| *before == 0);
        marks.push(
            (!is_present)
                .then(|| self.mark(key, PRESENT, true))
                .flatten(),
        );
        marks
    }

    /// How many values of the key came before this one. `None` if it takes no mark.
    fn mark(&mut self, key: &str, value: &str, is_listed: bool) -> Option<u32> {
        let week = self.periods[1];
        if self.is_week_closed() || self.marked(key).any(|(_, marked)| marked == value) {
            return None;
        }
        // A report that was given up leaves its places free.
        let is_free = |place: &u32| self.marks_of(key).all(|marks| marks.get(place).is_none());
        let place = (0..).find(is_free)?;
        (is_listed || place < MAX_UNLISTED_MARKS).then(|| {
            let keys = self.set.values.entry(week);
            let values = keys.entry(key.to_owned());
            values.insert(place, value.to_owned());
            place
        })
    }

    /// Whether the week was marked but its values are unknown. No value is then marked that week.
    fn is_week_closed(&self) -> bool {
        let week = self.periods[1];
        self.before.has_period(1, week) && self.before.values.get(&week).is_none()
    }

    /// Each value of the key that is marked this week, with the number of values before it.
    fn marked(&self, key: &str) -> impl Iterator<Item = &(u32, String)> {
        self.marks_of(key).flat_map(|marks| marks.iter())
    }

    /// The key's marks of this week: those of earlier reports, and those of this one.
    fn marks_of(&self, key: &str) -> impl Iterator<Item = &SortedMap<u32, String>> {
        [self.before, &self.set]
            .map(|spent| spent.values.get(&self.periods[1])?.get(key))
            .into_iter()
            .flatten()
    }
}
