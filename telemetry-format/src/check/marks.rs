//! Steps through a report's `marks`.

use super::cursor::Cursor;
use super::parts::{Mark, Marked};
use super::rules::{Rules, Table};
use crate::json::{order, quoted};
use crate::manifest::Manifest;
use crate::report::{EXCLUDED, OUTCOMES, PRESENT, ReportKey, Section};
use crate::version;

/// A key that can be marked.
pub(super) struct Markable {
    /// `"name":`
    opening: String,
    key: usize,
    field: usize,
}

/// The keys of each section, in canonical order.
pub(super) fn markable(
    manifest: &Manifest,
    [config, system]: [&Table; 2],
    events: &[Table],
) -> [Vec<Markable>; Section::ALL.len()] {
    fn numbered<'a>(names: impl Iterator<Item = &'a str>) -> Vec<(String, usize, usize)> {
        let names = names.enumerate();
        names.map(|(key, name)| (name.to_owned(), key, 0)).collect()
    }
    let of_table = |table: &Table| numbered(table.keys.iter().map(|key| &*key.field.key));
    let mut of_tallies = Vec::new();
    for (position, (event, table)) in manifest.events.iter().zip(events).enumerate() {
        for (field, key) in table.keys.iter().enumerate() {
            if event.counted_as.is_some() && !key.is_number() {
                of_tallies.push((format!("{}.{}", event.name, key.field.key), position, field));
            }
        }
    }
    Section::ALL.map(|section| {
        let mut keys = match section {
            Section::Overridden if !manifest.has_key(ReportKey::overridden.key()) => Vec::new(),
            Section::Config | Section::Overridden => of_table(config),
            Section::Events => numbered(manifest.events.iter().map(|event| &*event.name)),
            Section::Run => numbered(Section::RUN_KEYS.into_iter()),
            Section::System => of_table(system),
            Section::Tallies => of_tallies.clone(),
        };
        keys.sort_by(|one, other| order(&one.0, &other.0));
        let markable = |(name, key, field): (String, _, _)| Markable {
            opening: quoted(&name) + ":",
            key,
            field,
        };
        keys.into_iter().map(markable).collect()
    })
}

pub(super) fn read(cursor: &mut Cursor, rules: &Rules) -> Option<Vec<Mark>> {
    let (mut marks, mut sections) = (Vec::new(), Section::ALL.into_iter());
    cursor.object(|cursor| {
        let name = cursor.plain_string()?;
        let section = sections.find(|section| section.name() == name)?;
        let mut keys = rules.markable[section as usize].iter();
        cursor.expect(":")?;
        cursor.object(|cursor| {
            let key = keys.find(|key| cursor.eat(&key.opening))?;
            let keep = |cursor: &mut Cursor| {
                marks.push(mark(cursor, rules, section, key)?);
                Some(())
            };
            cursor.array(usize::MAX, keep).map(drop)
        })
    })?;
    Some(marks)
}

fn mark(cursor: &mut Cursor, rules: &Rules, section: Section, key: &Markable) -> Option<Mark> {
    cursor.expect("[")?;
    let value = if cursor.eat(PRESENT) {
        Marked::Present
    } else if section == Section::Config && cursor.eat(EXCLUDED) {
        Marked::Excluded
    } else {
        Marked::Value(cursor.span(|cursor| value(cursor, rules, section, key))?)
    };
    let mut count_before = || match cursor.eat(",null") {
        true => Some(None),
        false => cursor.expect(",").and_then(|()| cursor.whole()).map(Some),
    };
    let (week, version) = (count_before()?, count_before()?);
    week.or(version).and(cursor.expect("]"))?;
    Some(Mark {
        section,
        key: key.key,
        field: key.field,
        value,
        week,
        version,
    })
}

fn value(cursor: &mut Cursor, rules: &Rules, section: Section, key: &Markable) -> Option<()> {
    match section {
        Section::Config => rules.config.keys[key.key].read_item(cursor),
        Section::System => rules.system.keys[key.key].read_item(cursor),
        Section::Tallies => rules.events[key.key].keys[key.field].read(cursor),
        Section::Events | Section::Overridden => cursor.expect("true"),
        Section::Run => match Section::RUN_KEYS[key.key] {
            "entry" => cursor.one_of(&rules.entries).map(drop),
            "role" => cursor.one_of(&rules.roles).map(drop),
            "outcome" => OUTCOMES.contains(&cursor.plain_string()?).then_some(()),
            "panicked" if rules.counts_panics => cursor.expect("true"),
            "version" => version::may_be_sent(cursor.plain_string()?, 3).then_some(()),
            _ => None,
        },
    }
}
