//! The rules of the contract: one function for each.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use telemetry_ops::requests::__contract::{
    COLUMNS, Column, ColumnType, EARLIEST_ARRIVAL, LONGEST_DURATION, META_KEYS, OUTCOMES, Presence,
    VERSION,
};
use telemetry_ops::requests::Outcome;

use super::row::{Meta, Row, Value};

/// A rule of the contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rule {
    NoFiles,
    Unreadable,
    Meta,
    RowCount,
    Required,
    Type,
    SchemaVersion,
    TraceId,
    TerminalState,
    ArrivalTs,
    Duration,
    TokenCount,
    TtftSet,
    TtftWithinTotal,
    Tpot,
    SpansWithinTtft,
    KvFreeFrac,
    CacheHitTokens,
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// The rules that were broken, each with a message.
pub(crate) type Broken = Vec<(Rule, String)>;

/// `now` is in epoch seconds.
pub(crate) fn of_row(row: &Row, now: f64) -> Broken {
    let mut broken = present_and_typed(row);
    // The other rules would only repeat that a value is not there.
    if !broken.is_empty() {
        return broken;
    }
    let found = [
        (Rule::SchemaVersion, known_version(row)),
        (Rule::TraceId, some_trace_id(row)),
        (Rule::TerminalState, known_outcome(row)),
        (Rule::ArrivalTs, epoch_seconds(row, now)),
        (Rule::TokenCount, not_negative(row, Column::PromptTokens)),
        (Rule::TokenCount, not_negative(row, Column::TokensOut)),
        (Rule::TtftSet, ttft_with_a_token(row)),
        (Rule::TtftWithinTotal, ttft_within_total(row)),
        (Rule::Tpot, derived_tpot(row)),
        (Rule::SpansWithinTtft, spans_within_ttft(row)),
        (Rule::KvFreeFrac, free_fraction(row)),
        (Rule::CacheHitTokens, hits_within_prompt(row)),
    ];
    broken.extend(durations_in_seconds(row));
    for (rule, message) in found {
        broken.extend(message.map(|message| (rule, message)));
    }
    broken
}

/// Only the meta tells whether a file has lost rows.
pub(crate) fn of_meta(meta: &Meta) -> Broken {
    let mut broken = Broken::new();
    for (key, value) in META_KEYS.into_iter().zip(&meta.0) {
        let (allowed, wanted) = match key {
            "schema_version" => (VERSION.into()..=VERSION.into(), "1"),
            "closed" => (0..=1, "0 or 1"),
            _ => (0..=i128::MAX, "an integer from 0"),
        };
        if !matches!(value.integer(), Some(number) if allowed.contains(&number)) {
            let message = format!("`{key}` is {value}; it must be {wanted}");
            broken.push((Rule::Meta, message));
        }
    }
    broken
}

fn present_and_typed(row: &Row) -> Broken {
    let mut broken = Broken::new();
    for (column, value) in COLUMNS.iter().zip(&row.0) {
        let (name, presence) = (column.name, column.presence);
        let (rule, wanted) = match (value, column.kind) {
            (Value::Missing, _) if presence == Presence::Nullable => {
                (Rule::Required, "there, if only as null")
            }
            (Value::Missing | Value::Null, _) if presence == Presence::Required => {
                (Rule::Required, "set")
            }
            (Value::Missing | Value::Null, _)
            | (Value::Text(_), ColumnType::Text)
            | (
                Value::Integer(_),
                ColumnType::Integer | ColumnType::Number | ColumnType::Duration,
            )
            | (Value::Number(_), ColumnType::Number | ColumnType::Duration) => continue,
            (_, ColumnType::Integer) if value.integer().is_some() => continue,
            (_, ColumnType::Text) => (Rule::Type, "text"),
            (_, ColumnType::Integer) => (Rule::Type, "an integer"),
            (_, ColumnType::Number | ColumnType::Duration) => (Rule::Type, "a number"),
        };
        broken.push((rule, format!("`{name}` is {value}; it must be {wanted}")));
    }
    broken
}

/// The start of a message, such as "`tokens_out` is -1".
fn is(row: &Row, column: Column) -> String {
    format!("`{}` is {}", column.name(), row[column])
}

fn known_version(row: &Row) -> Option<String> {
    let column = Column::SchemaVersion;
    (row[column].integer()? != VERSION.into())
        .then(|| format!("{}; only {VERSION} is known", is(row, column)))
}

/// A row without a trace id cannot be joined to the client's.
fn some_trace_id(row: &Row) -> Option<String> {
    (row[Column::TraceId].text() == Some("")).then(|| "`trace_id` is empty".to_owned())
}

fn known_outcome(row: &Row) -> Option<String> {
    let (column, names) = (Column::TerminalState, OUTCOMES.map(Outcome::as_str));
    (!names.contains(&row[column].text()?)).then(|| {
        let names = names.join(", ");
        format!("{}; it must be one of {names}", is(row, column))
    })
}

/// Other clocks and units fall far outside these bounds. A day is allowed for a wrong clock.
fn epoch_seconds(row: &Row, now: f64) -> Option<String> {
    let hint = match row[Column::ArrivalTs].number()? {
        arrival if arrival < EARLIEST_ARRIVAL => "before 2000; is it from a monotonic clock?",
        arrival if arrival > now + LONGEST_DURATION => "over a day ahead; is it in milliseconds?",
        _ => return None,
    };
    let value = is(row, Column::ArrivalTs);
    Some(format!("{value}, which in epoch seconds is {hint}"))
}

/// Mixed clocks give a negative duration or one of decades.
fn durations_in_seconds(row: &Row) -> impl Iterator<Item = (Rule, String)> {
    COLUMNS.iter().zip(&row.0).filter_map(|(column, value)| {
        let (name, seconds) = (column.name, value.number()?);
        (column.kind == ColumnType::Duration && !(0.0..=LONGEST_DURATION).contains(&seconds)).then(
            || {
                let wanted = format!("it must be seconds, from 0 to {LONGEST_DURATION}");
                (Rule::Duration, format!("`{name}` is {value}; {wanted}"))
            },
        )
    })
}

fn not_negative(row: &Row, column: Column) -> Option<String> {
    (row[column].integer()? < 0).then(|| format!("{}; it must be 0 or more", is(row, column)))
}

fn ttft_with_a_token(row: &Row) -> Option<String> {
    let has_token = row[Column::TokensOut].integer()? >= 1;
    (has_token != row[Column::TtftS].number().is_some()).then(|| {
        let (ttft, tokens) = (is(row, Column::TtftS), is(row, Column::TokensOut));
        format!("{ttft} and {tokens}; it must be set exactly when there is a token")
    })
}

// The allowances for rounding, here and below, are those of the contract's own checker.
fn ttft_within_total(row: &Row) -> Option<String> {
    let (ttft, total) = (Column::TtftS, Column::TotalS);
    (row[ttft].number()? > row[total].number()? * (1.0 + 1e-9))
        .then(|| format!("{}, but {}", is(row, ttft), is(row, total)))
}

/// With one definition, engines can be compared.
fn derived_tpot(row: &Row) -> Option<String> {
    let (tokens, column) = (row[Column::TokensOut].number()?, Column::TpotS);
    let tpot = row[column].number();
    if tokens < 2.0 {
        return tpot.map(|_| format!("{}; under two tokens it must be null", is(row, column)));
    }
    let wanted = (row[Column::TotalS].number()? - row[Column::TtftS].number()?) / (tokens - 1.0);
    let fine = tpot.is_some_and(|tpot| (tpot - wanted).abs() <= 1e-3 * wanted.abs() + 1e-9);
    (!fine).then(|| {
        let value = is(row, column);
        format!("{value}, but (total_s - ttft_s) / (tokens_out - 1) is {wanted:?}")
    })
}

/// Both spans end before the first token.
fn spans_within_ttft(row: &Row) -> Option<String> {
    let spans = row[Column::QueueWaitS].number()? + row[Column::PrefillS].number()?;
    (spans > row[Column::TtftS].number()? * (1.0 + 1e-6) + 1e-9).then(|| {
        let ttft = is(row, Column::TtftS);
        format!("queue_wait_s + prefill_s is {spans:?}, but {ttft}")
    })
}

fn free_fraction(row: &Row) -> Option<String> {
    let column = Column::KvFreeFrac;
    (!(0.0..=1.0).contains(&row[column].number()?))
        .then(|| format!("{}; it must be from 0 to 1", is(row, column)))
}

fn hits_within_prompt(row: &Row) -> Option<String> {
    let (column, prompt) = (Column::CacheHitTokens, row[Column::PromptTokens].integer()?);
    (!(0..=prompt).contains(&row[column].integer()?)).then(|| {
        let hits = is(row, column);
        format!("{hits}; it must be from 0 to the prompt's {prompt}")
    })
}
