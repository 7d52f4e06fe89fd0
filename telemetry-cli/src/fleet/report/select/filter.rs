//! `--where`: which sessions and marks count.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use semver::Version;
use telemetry_format::check::Key;
use telemetry_format::json::{Json, quoted};
use telemetry_format::limits::MAX_ITEMS;
use telemetry_format::report::Site;
use telemetry_format::text::line;

use super::group::{Cut, Group};
use crate::fleet::report::answer::Section;
use crate::fleet::report::keys::builtins::Builtin;
use crate::fleet::report::keys::columns::{Column, Columns, ValueId, leaves};
use crate::fleet::report::keys::scale::{self, Bucket, Number};
use crate::fleet::report::read::sessions::Sessions;
use crate::fleet::report::words::EXCLUDED;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operator {
    Equal,
    Unequal,
    Below,
    AtMost,
    Above,
    AtLeast,
}

/// The longer spellings come first, as the shorter ones start them.
const OPERATORS: [(&str, Operator); 6] = [
    ("!=", Operator::Unequal),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("=", Operator::Equal),
    ("<", Operator::Below),
    (">", Operator::Above),
];

impl Operator {
    pub(crate) fn sign(self) -> &'static str {
        let found = OPERATORS.iter().find(|(_, operator)| *operator == self);
        found.expect("each has a spelling").0
    }

    fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Below => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Above => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    /// Whether it holds for every number in the bucket.
    pub(crate) fn holds_throughout(self, bucket: Bucket, bound: Number) -> bool {
        match self {
            Self::Below | Self::AtMost => bucket.to <= bound,
            _ => bucket
                .from
                .partial_cmp(&bound)
                .is_some_and(|order| self.holds(order)),
        }
    }
}

/// A key, an operator and a value, as typed.
#[derive(Clone)]
pub(crate) struct Condition {
    key: String,
    sign: &'static str,
    operator: Operator,
    value: String,
}

impl FromStr for Condition {
    type Err = &'static str;

    /// The leftmost operator counts, so that `k=<2` names a bucket.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let found = OPERATORS.map(|(sign, operator)| Some((text.find(sign)?, sign, operator)));
        let leftmost = found.into_iter().flatten().min_by_key(|(at, ..)| *at);
        let (at, sign, operator) =
            leftmost.ok_or("write KEY=VALUE, as in role=decode; put one with < or > in quotes")?;
        let [key, value] = [&text[..at], &text[at + sign.len()..]].map(|part| part.trim().into());
        Ok(Self {
            key,
            sign,
            operator,
            value,
        })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}{}", self.key, self.sign, self.value)
    }
}

/// A condition that fits the manifests.
pub(crate) struct Criterion {
    pub(crate) column: usize,
    pub(crate) operator: Operator,
    pub(crate) operand: Operand,
    /// Whether a session has any number of the column's values, as it has of events.
    pub(crate) is_of_set: bool,
}

pub(crate) enum Operand {
    /// A whole value, as canonical JSON.
    Value(String),
    /// One item of a list, as canonical JSON.
    Item(String),
    Bound(Number),
    Version(Version),
}

/// The tests that a session must all pass.
pub(crate) struct Filter(pub(crate) Vec<Criterion>);

impl Filter {
    pub(crate) fn of(conditions: &[Condition], columns: &Columns) -> Result<Self> {
        let mut tests: Vec<Criterion> = Vec::new();
        for condition in conditions {
            let place = || format!("--where {}", line(&condition.to_string()));
            let test = Criterion::of(condition, columns).with_context(place)?;
            let rivals = |other: &Criterion| other.column == test.column && other.fixes_the_value();
            ensure!(
                !(test.fixes_the_value() && tests.iter().any(rivals)),
                "{}: a session has one value for a key, so give the key once, or use --by",
                place()
            );
            tests.push(test);
        }
        Ok(Self(tests))
    }

    pub(crate) fn select<'a>(&self, sessions: &'a Sessions, columns: &Columns) -> Group<'a> {
        let mut selected = Group::of_all(sessions);
        for test in &self.0 {
            let mut passes = vec![false; columns.values.len()];
            // `event!=NAME` asks for the sessions without that event, not for those with another.
            let is_reversed = test.is_of_set && test.operator == Operator::Unequal;
            for id in columns.all[test.column].values.values() {
                passes[*id as usize] = test.passes(*id, columns) != is_reversed;
            }
            selected.sessions.retain(|session| {
                let mut any = false;
                sessions.values(session, test.column, columns, |id| {
                    any |= passes[id as usize]
                });
                any != is_reversed
            });
            selected.marks.retain(|marks| {
                let mut any = false;
                let take = |id| any |= passes[id as usize];
                sessions.marked_values(marks, test.column, columns, take);
                any != is_reversed
            });
            selected.cut_by(test.column, columns);
            selected.cut = selected.cut.max(test.cut(columns));
        }
        selected
    }
}

impl Criterion {
    fn of(condition: &Condition, columns: &Columns) -> Result<Self> {
        let (mut column, mut text) = (columns.find(&condition.key)?, &*condition.value);
        if let Some(name) = &columns.all[column].excluded_as
            && text.eq_ignore_ascii_case(EXCLUDED)
        {
            (column, text) = (Builtin::ExcludedKeys as usize, name);
        }
        let of_keys = [Builtin::ExcludedKeys as usize, Builtin::Overridden as usize];
        let (operator, operand) = match condition.operator {
            operator if column == Builtin::Version as usize => {
                let version = Version::parse(text.trim_matches('"').trim_start_matches(['v', 'V']));
                let version = version.ok().context("it takes a version such as 1.4.0")?;
                (operator, Operand::Version(version))
            }
            operator @ (Operator::Equal | Operator::Unequal)
                if column == Builtin::Site as usize =>
            {
                let site = Site::parse(&text.trim_matches('"').to_ascii_lowercase());
                let site = site.context("it takes a site such as a3f:88:13")?;
                (operator, Operand::Value(quoted(&site.to_string())))
            }
            operator @ (Operator::Equal | Operator::Unequal) if of_keys.contains(&column) => {
                let key = &columns.all[columns.find(text.trim_matches('"'))?];
                ensure!(
                    key.section == Section::Config,
                    "it takes a key of the config"
                );
                (operator, Operand::Value(quoted(&key.key)))
            }
            operator @ (Operator::Equal | Operator::Unequal) => {
                (operator, value(text, &columns.all[column])?)
            }
            operator => bound(operator, text, &columns.all[column])?,
        };
        Ok(Self {
            column,
            operator,
            operand,
            is_of_set: of_keys.contains(&column)
                || column == Builtin::Site as usize
                || columns.all[column].section == Section::Events,
        })
    }

    pub(crate) fn cut(&self, columns: &Columns) -> Cut {
        // A setup would count once for each of its other outcomes.
        match self.column == Builtin::Outcome as usize && self.operator != Operator::Equal {
            true => Cut::Run,
            false => Cut::by(self.column, columns),
        }
    }

    fn fixes_the_value(&self) -> bool {
        let is_one_of_several = self.is_of_set || matches!(self.operand, Operand::Item(_));
        self.operator == Operator::Equal && !is_one_of_several
    }

    /// A number that is shown in a bucket answers to the number and to the bucket.
    fn passes(&self, id: ValueId, columns: &Columns) -> bool {
        let (column, operator) = (&columns.all[self.column], self.operator);
        let (sent, shown) = (columns.json(id), columns.json(columns.seen(id).shown_as));
        let is = |wanted: &str, (sent, shown): (&str, &str)| {
            (sent == wanted || shown == wanted) == (operator == Operator::Equal)
        };
        match &self.operand {
            Operand::Value(wanted) => is(wanted, (sent, shown)),
            Operand::Item(wanted) => {
                let mut items = leaves(sent).into_iter().zip(leaves(shown));
                items.any(|item| is(wanted, item))
            }
            Operand::Bound(bound) => leaves(sent).into_iter().any(|item| {
                let order = column
                    .number(item)
                    .and_then(|number| number.partial_cmp(bound));
                let bucket = column.bucket(item);
                order.is_some_and(|order| operator.holds(order))
                    || bucket.is_some_and(|bucket| operator.holds_throughout(bucket, *bound))
            }),
            Operand::Version(wanted) => {
                Version::parse(sent.trim_matches('"')).is_ok_and(|version| {
                    let is_of_one_build = !wanted.build.is_empty()
                        && matches!(operator, Operator::Equal | Operator::Unequal);
                    operator.holds(match is_of_one_build {
                        true => version.cmp(wanted),
                        false => version.cmp_precedence(wanted),
                    })
                })
            }
        }
    }
}

/// The value or item that `text` spells. A typo is an error, not an empty answer.
fn value(text: &str, column: &Column) -> Result<Operand> {
    let names = || {
        column
            .names
            .iter()
            .chain(column.keys().flat_map(|key| &key.allowed))
    };
    let canonical = |text: &str| Json::parse(text).map(Json::canonical).ok();
    let as_text = quoted(text);
    let mut words = column.flag_words().into_iter().flatten();
    let flag = words.position(|word| word.eq_ignore_ascii_case(text));
    let digits = scale::in_digits(text);
    let spellings = [
        flag.map(|flag| (flag == 1).to_string()),
        names().find(|name| **name == as_text).cloned(),
        canonical(text),
        names()
            .find(|name| name.eq_ignore_ascii_case(&as_text))
            .cloned(),
        canonical(&text.to_ascii_lowercase()),
        Some(as_text),
        canonical(&digits),
        Some(quoted(&digits)),
    ];
    let is_flag = column.section == Section::Meta || column.is_snapshot_itself();
    for json in spellings.into_iter().flatten() {
        if column.keys().any(|key| accepts_item(key, &json)) {
            return Ok(Operand::Item(json));
        } else if column.names.contains(&json)
            || column.keys().any(|key| key.accepts(&json))
            || (is_flag && matches!(&*json, "true" | "false"))
        {
            return Ok(Operand::Value(json));
        }
    }
    match column.keys().last() {
        Some(key) => bail!("it takes {}", line(&key.field.kind_and_values())),
        None if column.names.is_empty() => bail!("the manifests declare none"),
        None => bail!(
            "it takes one of {}",
            line(&Vec::from_iter(names().cloned()).join(", "))
        ),
    }
}

fn accepts_item(key: &Key, json: &str) -> bool {
    let layers = &key.kind.layers;
    let list = layers.iter().rfold(json.to_owned(), |inner, layer| {
        let length = layer.length.map_or(1, |length| length.min(MAX_ITEMS));
        format!("[{}]", vec![inner; length].join(","))
    });
    !layers.is_empty() && key.accepts(&list)
}

/// A comparison with a bucket is one with an edge of it.
fn bound(operator: Operator, text: &str, column: &Column) -> Result<(Operator, Operand)> {
    let labels: Vec<_> = column.buckets().map(|(label, _)| label).collect();
    ensure!(
        column.has_numbers() || !labels.is_empty(),
        "only numbers, buckets and versions have an order; use = or !="
    );
    let text = &scale::in_digits(text);
    let (operator, bound) = match (operator, column.bucket(text)) {
        (Operator::Above, Some(bucket)) => (Operator::AtLeast, bucket.to),
        (Operator::AtMost, Some(bucket)) => (Operator::Below, bucket.to),
        (_, Some(bucket)) => (operator, bucket.from),
        (_, None) => (operator, Number::parse(text).context("it takes a number")?),
    };
    let is_edge = matches!(operator, Operator::Below | Operator::AtLeast)
        && column
            .buckets()
            .any(|(_, bucket)| bucket.from == bound || bucket.to == bound);
    ensure!(
        is_edge || column.has_numbers(),
        "that would cut a bucket in two; use < or >= with an edge of {}",
        line(&labels.join(", "))
    );
    Ok((operator, Operand::Bound(bound)))
}
