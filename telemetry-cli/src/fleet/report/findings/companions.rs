//! What goes with it? The values that are more common in a selection than in the rest of the fleet.

use std::collections::BTreeMap;

use super::intervals::{Estimate, difference};
use super::traits::{Setup, Traits};
use crate::fleet::day::Day;
use crate::fleet::report::answer::{Companion, Companions, Ratio, Unit};
use crate::fleet::report::keys::builtins::Builtin;
use crate::fleet::report::keys::columns::{self, ValueId};
use crate::fleet::report::read::marks::Marks;
use crate::fleet::report::select::counting::Counting;
use crate::fleet::report::select::filter::Filter;
use crate::fleet::report::select::group::{Cut, Group};

const MAX_VALUES: usize = 8;

/// How many of a group's setups or sessions have each value.
struct Holders {
    having: Vec<u64>,
    all: u64,
}

impl Holders {
    /// `counts` picks the marks that stand for a setup.
    fn of(
        group: &Group,
        unit: Unit,
        counts: impl Fn(&Marks) -> bool,
        traits: &Traits,
        counting: Counting,
    ) -> Self {
        let (mut having, mut all) = (traits.table::<u64>(), 0);
        let mut add = |session, capture| {
            let values = traits.of(Setup::of(session, capture, counting));
            values.for_each(|id| having[id as usize] += 1);
            all += 1;
        };
        if unit == Unit::Setups {
            for marks in group.marks.iter().filter(|one| counts(one)) {
                add(counting.sessions.session_of(marks), marks.capture);
            }
        } else {
            for session in &group.sessions {
                add(session, session.capture());
            }
        }
        Self { having, all }
    }
}

/// About how many different users the selection and the whole fleet have. An install counts again in
/// each week and for each setup, and its runs are no independent draws either.
fn users(selected: &Group, fleet: &Group, is_new: &dyn Fn(&Marks) -> bool) -> [f64; 2] {
    let busiest = |group: &Group, counts: &dyn Fn(&Marks) -> bool| {
        let mut weeks = BTreeMap::<Day, u32>::new();
        for marks in group.marks.iter().filter(|marks| counts(marks)) {
            *weeks.entry(marks.day.thursday()).or_default() += 1;
        }
        f64::from(weeks.into_values().max().unwrap_or(0))
    };
    let installs = busiest(fleet, &|marks| marks.first.week);
    let (own, setups) = (
        busiest(selected, is_new),
        busiest(fleet, &|marks| marks.is_setup),
    );
    match own * installs * setups > 0.0 {
        true => [own * (installs / setups).min(1.0), installs],
        false => [selected, fleet].map(|group| group.deployments().count() as f64),
    }
}

/// `None` if the selection is the whole fleet.
pub(crate) fn of(selected: &Group, filter: &Filter, counting: Counting) -> Option<Companions> {
    let (columns, traits) = (counting.columns, Traits::new(counting));
    let lists = &counting.sessions.mark_lists;
    let has_a_new_site = |marks: &Marks| marks.setup_sites(lists).next().is_some();
    // Whether a report is its setup's first of the week among the selected runs.
    let is_new = |marks: &Marks| {
        selected.is_unit(marks, Unit::Setups) || (selected.cut == Cut::Run && has_a_new_site(marks))
    };
    // A site has marks of its own. By sessions, one user's restarts would stand for many users.
    let is_by_site = filter
        .0
        .iter()
        .any(|test| test.column == Builtin::Site as usize)
        && selected.marks.iter().any(|marks| has_a_new_site(marks));
    let unit = match is_by_site {
        true => Unit::Setups,
        false => selected.default_unit(selected.cut.max(Cut::Config)),
    };
    let fleet = Group::of_all(counting.sessions);
    let is_unit = |marks: &Marks| fleet.is_unit(marks, unit);
    let (own, whole) = selected.both(
        || Holders::of(selected, unit, is_new, &traits, counting),
        || Holders::of(&fleet, unit, is_unit, &traits, counting),
    );
    let others = whole.all.checked_sub(own.all).filter(|rest| *rest > 0)?;
    let [own_users, all_users] = users(selected, &fleet, &is_new);
    let other_users = all_users * others as f64 / whole.all as f64;
    let is_selected_by = |id: ValueId| {
        let column = columns.column_of(id);
        filter.0.iter().any(|test| {
            let excluded_as = &columns.all[test.column].excluded_as;
            // A feature shares that name with its key.
            [columns.seen(id).column, column.base].contains(&test.column)
                || (excluded_as.is_some() && *excluded_as == column.excluded_as)
        })
    };
    let ids = (0..columns::position(own.having.len())).filter(|id| own.having[*id as usize] > 0);
    let ids = Vec::from_iter(ids.filter(|id| !is_selected_by(*id)));
    let mut found = Vec::from_iter(ids.iter().filter_map(|&id| {
        let having = own.having[id as usize];
        let rest = whole.having[id as usize].saturating_sub(having);
        let ratios = [Ratio::new(having, own.all), Ratio::new(rest, others)];
        let sides = [(ratios[0].share, own_users), (ratios[1].share, other_users)];
        let [after, before] = sides.map(|(share, draws)| Estimate { share, draws });
        let (low, _) = difference(before, after, ids.len());
        (low > 0.0 && traits.may_name(id, having)).then_some((low, id, ratios))
    }));
    found.sort_by(|one, next| {
        let by_name = || columns.json(one.1).cmp(columns.json(next.1));
        next.0.total_cmp(&one.0).then_with(by_name)
    });
    found.truncate(MAX_VALUES);
    let values = found
        .into_iter()
        .map(|(_, id, [selected, others])| Companion {
            value: traits.chosen(id),
            selected,
            others,
        });
    Some(Companions {
        unit,
        values: values.collect(),
    })
}
