//! A manifest, laid out for checking: the keys of each object, and the values of each key.

#![allow(
    missing_docs,
    reason = "each field is the manifest's property of that name"
)]

use super::cursor::Cursor;
use super::fault::Fault;
use super::markable::{self, Markable};
use super::parts::Cells;
use crate::json::{order, quoted};
use crate::kind::{Kind, Layer, Scalar};
use crate::limits::MAX_ITEMS;
use crate::manifest::{Field, Manifest, Question, Survey};
use crate::read::ReadError;
use crate::report::{self, Form, Meta, Report, ReportKey, Section, When};
use crate::sort;
use crate::survey::MAX_ANSWERS;

type Result<T, E = ReadError> = std::result::Result<T, E>;

/// What a manifest allows. Each string is JSON, as a report spells it.
pub struct Rules {
    pub manifest: Manifest,
    pub(super) digest: String,
    pub app: String,
    pub roles: Vec<String>,
    pub entries: Vec<String>,
    pub config: Table,
    pub features: Table,
    /// For each feature, the position of its key in `config`.
    pub(super) feature_sources: Vec<usize>,
    pub system: Table,
    /// In the manifest's order.
    pub events: Vec<Table>,
    pub event_names: Vec<String>,
    pub(super) counts_panics: bool,
    pub(super) has_sites: bool,
    pub(super) markable: [Vec<Markable>; Section::ALL.len()],
    pub(super) report: Vec<OwnKey>,
    pub(super) meta: Vec<OwnKey>,
}

/// The keys of one object, in canonical order.
pub struct Table {
    place: String,
    pub keys: Vec<Key>,
    /// In a tally: the JSON of each key of its `fields`, its field's position, and its measure.
    pub(super) measures: Vec<(String, usize, Option<String>)>,
}

pub struct Key {
    pub field: Field,
    pub kind: Kind,
    pub name: String,
    pub allowed: Vec<String>,
}

/// One of the library's own keys, as this manifest's reports have it.
pub(super) struct OwnKey {
    pub(super) key: &'static report::Key,
    /// The key's position in the list that describes it.
    pub(super) position: usize,
    /// `,"name":`
    pub(super) opening: String,
    /// The key's possible values, if they are few.
    pub(super) values: Vec<String>,
    /// These three spell out `key.when`. A `match` on it for each key of each report was the
    /// costliest step of the check.
    pub(super) is_required: bool,
    pub(super) needs_stop: bool,
    pub(super) needs_config: bool,
}

impl Rules {
    pub(super) fn of(manifest: Manifest) -> Result<Self> {
        if manifest.digest != manifest.compute_digest() {
            let edited =
                "its digest is not that of its contents, so it was edited; generate it again";
            return Err(ReadError(edited.to_owned()));
        }
        let config = Table::of("config", &manifest.config)?;
        let mut summaries: Vec<_> = manifest.summaries.iter().collect();
        sort::by(&mut summaries, |one, other| order(&one.name, &other.name));
        let (mut features, mut feature_sources) = (Vec::new(), Vec::new());
        for summary in summaries {
            let source = config
                .keys
                .iter()
                .position(|key| key.field.key == summary.key);
            let source = source
                .ok_or_else(|| ReadError(format!("summary `{}` has no key", summary.name)))?;
            feature_sources.push(source);
            features.push(Field {
                key: summary.name.clone(),
                ..config.keys[source].field.clone()
            });
        }
        let is_known = |field: &&Field| {
            let (keys, name) = match field.key.strip_prefix("meta.") {
                Some(name) => (Meta::KEYS, name),
                None => (Report::KEYS, &*field.key),
            };
            let known = keys
                .iter()
                .find(|key| key.name == name)
                .and_then(report::Key::field);
            known.is_some_and(|known| known.kind == field.kind)
        };
        if let Some(field) = manifest.report.iter().find(|field| !is_known(field)) {
            return Err(unknown_kind(field));
        }
        let is_counted = |how: &String| ["tally", "snapshot"].contains(&&**how);
        if let Some(event) = manifest
            .events
            .iter()
            .find(|event| !event.counted_as.iter().all(is_counted))
        {
            return Err(ReadError(format!(
                "`{}` is counted in a way that this program does not know; update the program",
                event.name
            )));
        }
        let is_known = |survey: &Survey| {
            let has_answers =
                |question: &Question| (2..=MAX_ANSWERS).contains(&question.answers.len());
            *survey == Survey::of(survey.questions.clone())
                && survey.questions.iter().all(has_answers)
        };
        if !manifest.survey.iter().all(is_known) {
            let later =
                "its survey is of a kind that this program does not know; update the program";
            return Err(ReadError(later.to_owned()));
        }
        let events = || manifest.events.iter();
        let system = Table::of("system", &manifest.system)?;
        let event_tables = events()
            .map(|event| Table::of(&format!("event {}", event.name), &event.fields))
            .collect::<Result<Vec<_>>>()?;
        Ok(Self {
            digest: quoted(&manifest.digest),
            app: quoted(&manifest.app),
            roles: names_or_null(&manifest.roles),
            entries: names_or_null(&manifest.entries),
            counts_panics: manifest.has_key(ReportKey::panics.key()),
            has_sites: manifest.has_key(ReportKey::panic_sites.key()),
            markable: markable::of(&manifest),
            config,
            features: Table::of("features", &features)?,
            feature_sources,
            system,
            events: event_tables,
            event_names: events().map(|event| quoted(&event.name)).collect(),
            report: OwnKey::all(Report::KEYS, &manifest),
            meta: OwnKey::all(Meta::KEYS, &manifest),
            manifest,
        })
    }
}

fn names_or_null(names: &[String]) -> Vec<String> {
    names
        .iter()
        .map(|name| quoted(name))
        .chain(["null".to_owned()])
        .collect()
}

fn unknown_kind(field: &Field) -> ReadError {
    ReadError(format!(
        "`{}` has a kind that this program does not know; update the program",
        field.key
    ))
}

impl OwnKey {
    /// In canonical order.
    fn all(keys: &'static [report::Key], manifest: &Manifest) -> Vec<Self> {
        let listed = manifest.report_keys();
        let own = |(position, key): (usize, &'static report::Key)| {
            let listed = listed.iter().find(|field| field.key == key.name);
            let values = match key.form {
                Form::FormatVersion => vec![manifest.manifest_version.to_string()],
                Form::One => vec!["1".to_owned()],
                Form::Word(_) | Form::Declared if listed.is_some() => {
                    let mut values =
                        names_or_null(listed.and_then(|field| field.allowed.as_deref())?);
                    values.truncate(values.len() - usize::from(!listed?.nullable));
                    values
                }
                Form::Word(words) | Form::Words(words) => {
                    words.iter().map(|word| quoted(word)).collect()
                }
                Form::Name(name) | Form::Digest(name) => vec![quoted(name(manifest))],
                Form::OneOf(names) => names_or_null(names(manifest)),
                _ => Vec::new(),
            };
            let opening = format!(",\"{}\":", key.name);
            manifest.has_key(key).then_some(Self {
                key,
                position,
                opening,
                values,
                is_required: !matches!(key.when, When::Sometimes | When::SometimesWithConfig),
                needs_stop: matches!(key.when, When::OnStop),
                needs_config: matches!(key.when, When::WithConfig | When::SometimesWithConfig),
            })
        };
        let mut keys: Vec<Self> = keys.iter().enumerate().filter_map(own).collect();
        sort::by_key(&mut keys, |own| own.key.name);
        keys
    }
}

impl Table {
    fn of(place: &str, fields: &[Field]) -> Result<Self> {
        let mut keys = fields.iter().map(Key::of).collect::<Result<Vec<_>>>()?;
        sort::by(&mut keys, |one, other| {
            order(&one.field.key, &other.field.key)
        });
        let place = place.to_owned();
        let mut measures = Vec::new();
        for (position, Key { field, .. }) in keys.iter().enumerate() {
            measures.extend(
                field
                    .tallied
                    .is_empty()
                    .then(|| (field.key.clone(), position, None)),
            );
            for measure in &field.tallied {
                let key = match &**measure {
                    "by" => continue,
                    "histogram" => field.key.clone(),
                    "sum" | "max" => format!("{}.{measure}", field.key),
                    _ => return Err(unknown_kind(field)),
                };
                measures.push((key, position, Some(measure.clone())));
            }
        }
        sort::by(&mut measures, |one, other| order(&one.0, &other.0));
        measures
            .iter_mut()
            .for_each(|(key, ..)| *key = quoted(key) + ":");
        Ok(Self {
            place,
            keys,
            measures,
        })
    }

    /// Steps over an object of these keys. Any of them may be absent.
    pub(super) fn read(&self, cursor: &mut Cursor) -> Result<Cells, Fault> {
        let place = &self.place;
        if !cursor.eat("{") {
            return Err(Fault::undeclared(format!("{place} is not an object")));
        }
        if cursor.eat("}") {
            return Ok(Cells::new());
        }
        let mut cells = Cells::with_capacity(self.keys.len());
        let mut keys = self.keys.iter().enumerate();
        while !cursor.eat("}") {
            let separated = cells.is_empty() || cursor.eat(",");
            let found = keys.find(|(_, key)| cursor.eat(&key.name));
            let Some((position, key)) = found.filter(|_| separated && cursor.eat(":")) else {
                let after = cells.last().map_or("first".to_owned(), |(last, _)| {
                    format!("after `{}`", self.keys[*last].field.key)
                });
                return Err(Fault::undeclared(format!(
                    "{place} has a key that the manifest does not declare; it sorts {after}"
                )));
            };
            let value = cursor.span(|cursor| key.read(cursor)).ok_or_else(|| {
                Fault::undeclared(format!(
                    "{place} `{}` has a value that the manifest does not declare; it takes {}",
                    key.field.key,
                    key.field.kind_and_values()
                ))
            })?;
            cells.push((position, value));
        }
        Ok(cells)
    }
}

impl Key {
    fn of(field: &Field) -> Result<Self> {
        let kind = Kind::parse(&field.kind).ok_or_else(|| unknown_kind(field))?;
        let allowed = field.allowed.iter().flatten();
        Ok(Self {
            kind,
            name: quoted(&field.key),
            allowed: allowed.map(|value| quoted(value)).collect(),
            field: field.clone(),
        })
    }

    /// Whether the key can have this value, given as canonical JSON.
    pub fn accepts(&self, json: &str) -> bool {
        let mut cursor = Cursor::new(json);
        self.read(&mut cursor).is_some() && cursor.is_done()
    }

    pub fn is_number(&self) -> bool {
        self.kind.layers.is_empty() && !matches!(self.kind.scalar, Scalar::Bool | Scalar::Enum)
    }

    pub(super) fn read(&self, cursor: &mut Cursor) -> Option<()> {
        self.value(cursor, self.field.nullable, &self.kind.layers)
    }

    /// Steps over what a mark can hold: the value, but of a list one item, or `[]`.
    pub(super) fn read_item(&self, cursor: &mut Cursor) -> Option<()> {
        match &self.kind.layers[..] {
            [] => self.read(cursor),
            _ if cursor.eat("[]") => Some(()),
            [list, inner @ ..] => self.value(cursor, self.field.nullable || list.nullable, inner),
        }
    }

    fn value(&self, cursor: &mut Cursor, nullable: bool, layers: &[Layer]) -> Option<()> {
        if nullable && cursor.eat("null") {
            return Some(());
        }
        let [layer, inner @ ..] = layers else {
            return self.scalar(cursor);
        };
        let length = cursor.array(MAX_ITEMS, |item| self.value(item, layer.nullable, inner))?;
        layer
            .length
            .is_none_or(|fixed| length == fixed.min(MAX_ITEMS))
            .then_some(())
    }

    fn scalar(&self, cursor: &mut Cursor) -> Option<()> {
        let fits = match self.kind.scalar {
            Scalar::Bool => cursor.boolean().is_some(),
            Scalar::Enum => cursor.one_of(&self.allowed).is_some(),
            Scalar::Count => cursor.integer()? >= 0,
            Scalar::Unsigned { bits } => cursor.integer()? >> bits == 0,
            Scalar::Signed { bits } => matches!(cursor.integer()? >> (bits - 1), 0 | -1),
            Scalar::F32 => shortest::<f32>(cursor.numeral()).is_some_and(f32::is_finite),
            Scalar::F64 => shortest::<f64>(cursor.numeral()).is_some_and(f64::is_finite),
            Scalar::Duration => (0.0..=u64::MAX as f64).contains(&shortest(cursor.numeral())?),
        };
        fits.then_some(())
    }
}

/// The float that `text` is the shortest spelling of. Further digits could carry anything.
pub(super) fn shortest<F: ryu_js::Float + std::str::FromStr>(text: &str) -> Option<F> {
    let number = text.parse().ok()?;
    (ryu_js::Buffer::new().format(number) == text).then_some(number)
}
