//! Steps through a report's own keys, in their canonical order.

use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use super::cursor::{Cursor, Span};
use super::fault::Fault;
use super::parts::{Capture, Cells, Event, First, Mark, Meta, PanicSite, Parts, Runs, Tally};
use super::rules::{OwnKey, Rules};
use super::{marks, sites, tallies};
use crate::limits::{MAX_EVENTS, MAX_UNLISTED_MARKS};
use crate::report::{self, Form, MetaKey, OUTCOMES, ReportKey};
use crate::version;

/// Where a key's value is, and what it stands for: a number, an id, or a position among the
/// key's values. An absent key has no span.
#[derive(Clone, Default)]
struct Found {
    span: Span,
    number: u128,
}

struct Walk<'a> {
    cursor: Cursor<'a>,
    rules: &'a Rules,
    /// What the report must repeat, if it has the same config.
    earlier: Option<&'a Arc<Capture>>,
    config: Option<(Span, Cells)>,
    features: Cells,
    system: Cells,
    events: Vec<Event>,
    tallies: Vec<Tally>,
    runs: Vec<Runs>,
    panic_sites: Vec<PanicSite>,
    setup_sites: Vec<Span>,
    marks: Option<Vec<Mark>>,
    /// Whether `kind`, once it has been read, is `stop`.
    is_stop: bool,
    config_keys: Vec<usize>,
    meta: Option<Meta>,
}

/// Checks a report. It also fails if the report repeats the config of `earlier`, but differs in
/// the meta, features or system.
pub(super) fn report(
    json: &str,
    rules: &Rules,
    manifest: usize,
    earlier: Option<&Arc<Capture>>,
) -> Result<Parts, Fault> {
    let mut walk = Walk {
        cursor: Cursor::new(json),
        rules,
        earlier: earlier.filter(|earlier| earlier.manifest == manifest),
        config: None,
        features: Cells::new(),
        system: Cells::new(),
        events: Vec::new(),
        tallies: Vec::new(),
        runs: Vec::new(),
        panic_sites: Vec::new(),
        setup_sites: Vec::new(),
        marks: None,
        is_stop: false,
        config_keys: Vec::new(),
        meta: None,
    };
    let mut found: [Found; report::Report::KEYS.len()] = Default::default();
    walk.object(&rules.report, &mut found)?;
    if !walk.cursor.is_done() {
        return Err(Fault::undeclared("something follows the report"));
    }
    let number = |key: ReportKey| found[key as usize].number;
    let span = |key: ReportKey| found[key as usize].span.clone();
    let overridden = (!span(ReportKey::overridden).is_empty()).then_some(walk.config_keys);
    let repeated = walk.earlier.filter(|_| walk.config.is_some());
    if repeated.is_some_and(|earlier| earlier.overridden.is_some() != overridden.is_some()) {
        return Err(must_be("overridden", "as before"));
    }
    let is_excluded = |key| {
        walk.meta
            .as_ref()
            .is_some_and(|meta| meta.excluded.binary_search(key).is_ok())
    };
    if rules.manifest.manifest_version < 3 && overridden.iter().flatten().any(is_excluded) {
        return Err(must_be("overridden", "keys that were not excluded"));
    }
    let stated = |key| (!span(key).is_empty()).then(|| number(key));
    let [day, week, month] = [1, 2, 4].map(|bit| number(ReportKey::first) & bit != 0);
    if week != stated(ReportKey::age).is_some() {
        return Err(must_be("age", "beside `week` in `first`, and nowhere else"));
    }
    if walk.runs.is_empty() == (&json[span(ReportKey::kind)] == r#""daily""#) {
        return Err(must_be("runs", "in a daily report, and in no other"));
    }
    let setup = stated(ReportKey::setup).map(|before| before as u32);
    let setup_outcomes = number(ReportKey::setup_outcomes) as u8;
    let is_of_a_setup = walk.marks.is_some() && walk.config.is_some();
    if setup >= Some(MAX_UNLISTED_MARKS) || (!is_of_a_setup && (setup, setup_outcomes) != (None, 0))
    {
        let wanted = "below 16 and, like `setup_outcomes`, beside `config` and `marks`";
        return Err(must_be("setup", wanted));
    }
    let runs = walk.runs.iter().map(|runs| runs.count);
    let runs = runs.fold(0, u64::saturating_add).max(1);
    if walk.panic_sites.iter().any(|site| site.runs > runs) {
        return Err(must_be("panic_sites", "of no more runs than the report"));
    }
    let is_counted = |site: &Span| {
        let mut counted = walk.panic_sites.iter();
        is_of_a_setup && counted.any(|one| json[one.site.clone()] == json[site.clone()])
    };
    if !walk.setup_sites.iter().all(is_counted) {
        let wanted = "among `panic_sites`, and beside `config` and `marks`";
        return Err(must_be("setup_sites", wanted));
    }
    Ok(Parts {
        panic_sites: walk.panic_sites,
        setup_sites: walk.setup_sites,
        marks: walk.marks,
        setup,
        setup_outcomes,
        tallies: walk.tallies,
        outcome: span(ReportKey::outcome),
        phase: span(ReportKey::phase),
        panics: stated(ReportKey::panics).map(|panics| panics as u64),
        remembered: stated(ReportKey::remembered).map(|flag| flag == 1),
        first: First { day, week, month },
        age: span(ReportKey::age),
        runs: walk.runs,
        manifest,
        session: number(ReportKey::session),
        deployment: number(ReportKey::deployment),
        seq: number(ReportKey::seq) as u32,
        time: number(ReportKey::time) as u32,
        uptime_s: number(ReportKey::uptime_s) as u32,
        is_stop: walk.is_stop,
        app: span(ReportKey::app),
        version: span(ReportKey::version),
        role: span(ReportKey::role),
        entry: span(ReportKey::entry),
        events: walk.events,
        events_dropped: number(ReportKey::events_dropped) as u64,
        capture: match walk.config.zip(walk.meta) {
            None => repeated.cloned(),
            Some(((_, config), meta)) => Some(Arc::new(Capture {
                config,
                features: walk.features,
                system: walk.system,
                meta,
                overridden,
                number: OnceLock::new(),
                manifest,
                json: json.into(),
                spans: found.map(|found| found.span),
            })),
        },
    })
}

impl Walk<'_> {
    fn object(&mut self, keys: &[OwnKey], found: &mut [Found]) -> Result<(), Fault> {
        let (is_object, mut last) = (self.cursor.eat("{"), None);
        for own in keys {
            if (own.needs_stop && !self.is_stop) || (own.needs_config && self.config.is_none()) {
                continue;
            }
            let name = own.key.name;
            if is_object && self.cursor.eat(&own.opening[usize::from(last.is_none())..]) {
                let start = self.cursor.at;
                let number = match self.scalar(own) {
                    Some(number) => number,
                    None => self.value(own)?,
                };
                let number = number.ok_or_else(|| must_be(name, &wanted(own)))?;
                found[own.position] = Found {
                    span: start..self.cursor.at,
                    number,
                };
                self.is_stop |=
                    name == "kind" && self.cursor.text(start..self.cursor.at) == r#""stop""#;
                last = Some(name);
            } else if own.is_required {
                return Err(Fault::undeclared(format!(
                    "`{name}` is missing, or an undeclared key sorts before it"
                )));
            }
        }
        let after = || {
            format!(
                "an undeclared key sorts after `{}`",
                last.unwrap_or_default()
            )
        };
        self.cursor
            .expect("}")
            .ok_or_else(|| Fault::undeclared(after()))
    }

    /// Most keys hold one word or number, for which a call of `value` would cost more than the check.
    #[inline(always)]
    fn scalar(&mut self, own: &OwnKey) -> Option<Option<u128>> {
        let cursor = &mut self.cursor;
        let whole = |number: Option<u32>| number.map(u128::from);
        Some(match own.key.form {
            Form::FormatVersion
            | Form::One
            | Form::Word(_)
            | Form::Name(_)
            | Form::Digest(_)
            | Form::Declared
            | Form::OneOf(_) => cursor.one_of(&own.values).map(|position| position as u128),
            Form::Flag => cursor.boolean().map(u128::from),
            Form::U32 => whole(cursor.whole()),
            Form::Count => cursor.whole(),
            Form::Minute => whole(cursor.whole().filter(|time| time % 60 == 0)),
            Form::Id => cursor.hex().map(u128::from_be_bytes),
            _ => return None,
        })
    }

    /// Steps over a value that `scalar` does not handle. `None` if it is not of the key's form.
    fn value(&mut self, own: &OwnKey) -> Result<Option<u128>, Fault> {
        let (cursor, rules) = (&mut self.cursor, self.rules);
        let is_config = matches!(own.key.form, Form::Config);
        if let Some(earlier) = self.earlier
            && (is_config || own.needs_config)
        {
            let text = earlier.text(&earlier.spans[own.position]);
            if !text.is_empty() && cursor.eat(text) {
                // The cells are in `earlier`. An empty config lets the keys follow that come with one.
                self.config.get_or_insert_default();
                return Ok(Some(0));
            } else if !is_config {
                return Ok(None);
            }
            self.earlier = None;
        }
        let (config_span, config) = match &self.config {
            Some((span, cells)) => (span.clone(), &cells[..]),
            None => (0..0, &[][..]),
        };
        Ok(match own.key.form {
            Form::Words(_) => words(cursor, &own.values),
            Form::Tallies => keep(tallies::read(cursor, rules)?, &mut self.tallies),
            Form::Runs => keep(runs(cursor, rules), &mut self.runs),
            Form::CountedSites => keep(sites::counted(cursor), &mut self.panic_sites),
            Form::Sites => keep(sites::listed(cursor), &mut self.setup_sites),
            Form::Marks => keep(marks::read(cursor, rules).map(Some), &mut self.marks),
            Form::Version => cursor
                .plain_string()
                .filter(|text| version::may_be_sent(text, rules.manifest.manifest_version))
                .map(|_| 0),
            Form::ConfigDigest => {
                let digest: [u8; 32] = Sha256::digest(cursor.text(config_span)).into();
                (cursor.hex() == Some(digest)).then_some(0)
            }
            Form::ConfigKeys => keep(config_keys(cursor, rules), &mut self.config_keys),
            Form::Features => keep(features(cursor, rules, config)?, &mut self.features),
            Form::System => keep(Some(rules.system.read(cursor)?), &mut self.system),
            Form::Events => keep(events(cursor, rules)?, &mut self.events),
            Form::Config => {
                let (start, cells) = (cursor.at, rules.config.read(cursor)?);
                keep(Some(Some((start..cursor.at, cells))), &mut self.config)
            }
            Form::Meta => keep(Some(Some(self.meta()?)), &mut self.meta),
            _ => None,
        })
    }

    /// Nearly all of `meta` follows from the manifest and the config.
    fn meta(&mut self) -> Result<Meta, Fault> {
        use MetaKey::*;
        let mut found: [Found; report::Meta::KEYS.len()] = Default::default();
        self.object(&self.rules.meta, &mut found)?;
        let number = |key: MetaKey| found[key as usize].number as usize;
        let excluded = std::mem::take(&mut self.config_keys);
        let config = self.config.as_ref().map_or(&[][..], |(_, cells)| cells);
        let laws = [
            (
                capturable_field_count,
                self.rules.config.keys.len(),
                "the manifest's number of keys",
            ),
            (
                capture_succeeded,
                number(capture_succeeded) | usize::from(!config.is_empty()),
                "true, or false with an empty config",
            ),
            (
                captured_field_count,
                config.len(),
                "the config's number of keys",
            ),
            (
                excluded_field_count,
                excluded.len(),
                "the number of `excluded_keys`",
            ),
            (
                unsafe_excluded,
                usize::from(!excluded.is_empty()),
                "whether a key was excluded",
            ),
        ];
        if let Some((key, _, wanted)) = laws.iter().find(|(key, value, _)| number(*key) != *value) {
            return Err(must_be(key.key().name, wanted));
        }
        if config
            .iter()
            .any(|(key, _)| excluded.binary_search(key).is_ok())
        {
            return Err(must_be("excluded_keys", "keys that are not in the config"));
        }
        Ok(Meta {
            capture_succeeded: number(capture_succeeded) == 1,
            payload_truncated: number(payload_truncated) == 1,
            sequence_truncated: number(sequence_truncated) == 1,
            excluded,
        })
    }
}

fn keep<T>(value: Option<T>, place: &mut T) -> Option<u128> {
    *place = value?;
    Some(0)
}

fn must_be(key: &str, wanted: &str) -> Fault {
    Fault::undeclared(format!("`{key}` must be {wanted}"))
}

#[cold]
fn wanted(own: &OwnKey) -> String {
    String::from(match own.key.form {
        Form::FormatVersion | Form::Name(_) | Form::Digest(_) => "the manifest's",
        Form::One | Form::Word(_) | Form::Declared | Form::OneOf(_) => {
            return own.values.join(" or ");
        }
        Form::Words(_) => return format!("some of {}, in that order", own.values.join(", ")),
        Form::Tallies => "a list of tallies",
        Form::Runs => "a list of counts by entry and outcome",
        Form::CountedSites => "a sorted list of 1 to 8 sites, each with its `count` and `runs`",
        Form::Sites => "a sorted list of 1 to 8 sites",
        Form::Marks => "an object of declared keys, each with marks of its declared values",
        Form::Flag => "a boolean",
        Form::U32 => "a whole number below 2^32",
        Form::Count => "a whole number",
        Form::Minute => "a whole minute in Unix seconds",
        Form::Id => "32 lower-case hex digits",
        Form::Version => "a semantic version of at most 64 bytes, with no free text",
        Form::ConfigDigest => "the config's SHA-256",
        Form::ConfigKeys => "a sorted list of declared keys",
        Form::Features => "the config's summaries",
        Form::Events => "a list of at most 1,000 events",
        Form::Config | Form::System | Form::Meta => "an object",
    })
}

/// A bit for each of the words that it has.
fn words(cursor: &mut Cursor, words: &[String]) -> Option<u128> {
    let (mut words, mut bits) = (words.iter().enumerate(), 0);
    cursor.array(usize::MAX, |cursor| {
        words
            .find(|(_, word)| cursor.eat(word))
            .map(|(position, _)| bits |= 1 << position)
    })?;
    Some(bits).filter(|bits| *bits > 0)
}

fn runs(cursor: &mut Cursor, rules: &Rules) -> Option<Vec<Runs>> {
    let (mut runs, has_details) = (Vec::new(), rules.manifest.manifest_version >= 3);
    let phases = rules.report.iter().find(|own| own.key.name == "phase");
    cursor.array(usize::MAX, |cursor| {
        let count = cursor
            .expect(r#"{"count":"#)
            .and_then(|()| cursor.whole())
            .filter(|count| *count > 0)?;
        cursor.expect(r#","entry":"#)?;
        let entry = cursor.span(|cursor| cursor.one_of(&rules.entries))?;
        cursor.expect(r#","outcome":"#)?;
        let outcome =
            cursor.span(|cursor| cursor.plain_string().filter(|word| OUTCOMES.contains(word)))?;
        let (mut panicked, mut phase) = (None, 0..0);
        if has_details && rules.counts_panics {
            cursor.expect(r#","panicked":"#)?;
            panicked = Some(cursor.boolean()?);
        }
        if let Some(phases) = phases.filter(|_| has_details) {
            cursor.expect(r#","phase":"#)?;
            phase = cursor.span(|cursor| cursor.one_of(&phases.values))?;
        }
        runs.push(Runs {
            count,
            entry,
            outcome,
            panicked,
            phase,
        });
        cursor.expect("}")
    })?;
    Some(runs).filter(|runs| !runs.is_empty())
}

/// Their positions in the config's table.
fn config_keys(cursor: &mut Cursor, rules: &Rules) -> Option<Vec<usize>> {
    let mut keys = rules.config.keys.iter().enumerate();
    let mut found = Vec::new();
    cursor.array(usize::MAX, |cursor| {
        let (position, _) = keys.find(|(_, key)| cursor.eat(&key.name))?;
        found.push(position);
        Some(())
    })?;
    Some(found)
}

/// The features, if they repeat exactly what the config has.
fn features(
    cursor: &mut Cursor,
    rules: &Rules,
    config: &[(usize, Span)],
) -> Result<Option<Cells>, Fault> {
    let features = rules.features.read(cursor)?;
    let sources = rules.feature_sources.iter().enumerate();
    let expected = sources.filter_map(|(feature, source)| {
        let cell = config.binary_search_by_key(source, |(key, _)| *key).ok()?;
        Some((feature, cursor.text(config[cell].1.clone())))
    });
    let found = features
        .iter()
        .map(|(feature, value)| (*feature, cursor.text(value.clone())));
    Ok(found.eq(expected).then_some(features))
}

fn events(cursor: &mut Cursor, rules: &Rules) -> Result<Option<Vec<Event>>, Fault> {
    let (mut events, mut fault) = (Vec::new(), None);
    let length = cursor.array(MAX_EVENTS, |cursor| {
        let event = event(cursor, rules).map_err(|found| fault = Some(found));
        event.ok().map(|event| events.push(event))
    });
    fault.map_or(Ok(length.map(|_| events)), Err)
}

fn event(cursor: &mut Cursor, rules: &Rules) -> Result<Event, Fault> {
    const NAME: &str = r#"},"name":"#;
    let malformed =
        || Fault::undeclared("an event must be a `count` from 1, `fields` and a `name` alone");
    let count = cursor
        .expect(r#"{"count":"#)
        .and_then(|()| cursor.whole())
        .filter(|count| *count > 0 && cursor.eat(r#","fields":"#))
        .ok_or_else(malformed)?;
    // The name, which says what the fields may be, comes after them.
    let start = cursor.at;
    let name = cursor
        .skip_past(NAME)
        .map(|()| {
            cursor
                .one_of(&rules.event_names)
                .filter(|name| rules.manifest.events[*name].counted_as.is_none())
        })
        .ok_or_else(malformed)?
        .ok_or_else(|| Fault::undeclared("an event's `name` is not one of the manifest's"))?;
    cursor.at = start;
    let fields = rules.events[name].read(cursor)?;
    let closed = cursor.eat(&NAME[1..]) && cursor.eat(&rules.event_names[name]) && cursor.eat("}");
    closed
        .then_some(Event {
            name,
            fields,
            count,
        })
        .ok_or_else(malformed)
}
