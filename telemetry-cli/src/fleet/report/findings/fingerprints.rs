//! `--fingerprints`: how many have a config that no other has, and which keys cause that.
//!
//! A config is the XOR of a hash for each value that is not its key's usual one. So trying to
//! drop a key costs only as much as there are configs with an unusual value in it.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::fleet::report::answer::{Dropped, Fingerprints, Section, Unit};
use crate::fleet::report::keys::builtins::NEW;
use crate::fleet::report::keys::columns::ValueId;
use crate::fleet::report::read::captures::CaptureId;
use crate::fleet::report::select::counting::Counting;
use crate::fleet::report::select::group::Group;

const MAX_KEYS: usize = 10;

/// `None` if there is no config.
pub(crate) fn of(group: &Group, counting: Counting) -> Option<Fingerprints> {
    let (week, mut members) = members(group, counting.unit);
    let total = members.len() as u64;
    if total == 0 {
        return None;
    }
    members.sort_unstable();
    let alike = Vec::from_iter(members.chunk_by(|one, next| one == next));
    let mut keys = keys(&alike, counting);
    let mut configs = Vec::from_iter(alike.iter().map(|alike| (0, alike.len() as u64)));
    keys.iter().for_each(|key| key.toggle(&mut configs));
    keys.retain(|key| !key.unusual.is_empty());

    let (mut steps, mut name) = (Vec::new(), String::new());
    loop {
        let mut sizes = HashMap::<u64, u64>::default();
        for (config, holders) in &configs {
            *sizes.entry(*config).or_default() += holders;
        }
        let is_unique = Vec::from_iter(configs.iter().map(|(config, _)| sizes[config] == 1));
        let unique = is_unique.iter().filter(|is_unique| **is_unique).count() as u64;
        steps.push(Dropped {
            key: name,
            unique,
            share: unique as f64 / total as f64,
        });
        // Where no single key helps, the most varied one is the best start.
        let worth = |at: &usize| {
            let key = &keys[*at];
            (
                key.gain(&configs, &sizes, &is_unique),
                key.unusual.len(),
                Reverse(key.name),
            )
        };
        let candidates = (0..keys.len()).filter(|_| unique > 0 && steps.len() <= MAX_KEYS);
        let Some(best) = candidates.max_by_key(worth) else {
            break;
        };
        let key = keys.swap_remove(best);
        key.toggle(&mut configs);
        name = key.name.to_owned();
    }
    let Dropped { unique, share, .. } = steps.remove(0);
    Some(Fingerprints {
        week,
        total,
        unique,
        share,
        dropped: steps,
    })
}

/// The first configs of the busiest week's installs, which surely differ, or else of the deployments.
fn members(group: &Group, unit: Unit) -> (Option<String>, Vec<CaptureId>) {
    // In version 2, each throwaway container was a new install.
    let marks = group
        .marks
        .iter()
        .filter(|one| unit.is_marked() && one.first.week && !(one.is_old && one.age == Some(NEW)));
    let mut installs =
        Vec::from_iter(marks.filter_map(|one| Some((one.day.thursday(), one.capture?))));
    installs.sort_unstable();
    let weeks = installs.chunk_by(|one, next| one.0 == next.0);
    match weeks.max_by_key(|week| week.len()) {
        Some(week) => (
            Some(week[0].0.week()),
            week.iter().map(|one| one.1).collect(),
        ),
        None => {
            let firsts = group.deployments().map(|members| members[0]);
            (None, firsts.filter_map(|one| one.capture()).collect())
        }
    }
}

struct KeyValues<'a> {
    name: &'a str,
    /// The value of over half of the configs, if there is one.
    usual: Option<ValueId>,
    /// The position and the value of each other config.
    unusual: Vec<(u32, Option<ValueId>)>,
}

fn keys<'a>(alike: &[&[CaptureId]], counting: Counting<'a>) -> Vec<KeyValues<'a>> {
    let columns = counting.columns;
    let config = |capture| {
        let ids = counting.sessions.captures.values(Some(capture));
        let cells = ids.map(|id| (columns.seen(id).column, id));
        cells.filter(|(column, _)| columns.all[*column].section == Section::Config)
    };
    let mut keys = Vec::from_iter(columns.all.iter().map(|column| KeyValues {
        name: &column.key,
        usual: None,
        unusual: Vec::new(),
    }));
    let mut counts = vec![0; columns.values.len()];
    for captures in alike {
        for (column, id) in config(captures[0]) {
            counts[id as usize] += 1;
            if counts[id as usize] > alike.len() / 2 {
                keys[column].usual = Some(id);
            }
        }
    }
    let mut row = vec![None; keys.len()];
    for (captures, at) in alike.iter().zip(0..) {
        row.fill(None);
        config(captures[0]).for_each(|(column, id)| row[column] = Some(id));
        for (key, id) in keys
            .iter_mut()
            .zip(&row)
            .filter(|(key, id)| key.usual != **id)
        {
            key.unusual.push((at, *id));
        }
    }
    keys
}

impl KeyValues<'_> {
    fn hashes(&self) -> impl Iterator<Item = (usize, u64)> {
        let hash = |id: Option<ValueId>| FixedState::default().hash_one((self.name, id));
        self.unusual
            .iter()
            .map(move |(at, id)| (*at as usize, hash(*id)))
    }

    /// Adds it to the configs, or takes it out again.
    fn toggle(&self, configs: &mut [(u64, u64)]) {
        self.hashes().for_each(|(at, hash)| configs[at].0 ^= hash);
    }

    /// How many configs are no longer unique without it.
    fn gain(&self, configs: &[(u64, u64)], sizes: &HashMap<u64, u64>, is_unique: &[bool]) -> u64 {
        let mut moved = HashMap::<u64, (u64, u64)>::default();
        for (at, hash) in self.hashes() {
            let (holders, unique) = moved.entry(configs[at].0 ^ hash).or_default();
            *holders += configs[at].1;
            *unique += u64::from(is_unique[at]);
        }
        let gains = moved.into_iter().map(|(config, (holders, unique))| {
            let there = sizes.get(&config).copied().unwrap_or(0);
            u64::from(holders + there > 1) * (unique + u64::from(there == 1))
        });
        gains.sum()
    }
}
