//! The keys of a type, and which tokens of a tape go to which key.

use telemetry_format::manifest::{SchemaRow, schema_digest};
use telemetry_format::sort;
use telemetry_format::survey::{ABSENT, MAX_ANSWERS};
use telemetry_format::{Kind, Scalar, json};

use crate::shape::{Measures, Notes};

pub(crate) struct Table {
    /// In declaration order. A key's position here is its *slot*.
    pub(crate) keys: Vec<Key>,
    /// The slots, in key order.
    pub(crate) order: Vec<usize>,
    /// What is written before each value, `,"key":`, in key order.
    pub(crate) openings: Vec<String>,
    /// Says which tokens of a tape go to which slot.
    pub(crate) root: Node,
    pub(crate) digest: String,
    /// The slots of keys that share a name.
    pub(crate) collisions: Vec<[usize; 2]>,
    /// Room for a usual capture.
    pub(crate) capacity: usize,
    /// The declaration's mistakes, each with its remedy. The review fails on them.
    #[cfg_attr(not(feature = "review"), expect(dead_code))]
    pub(crate) mistakes: Vec<String>,
}

pub(crate) struct Key {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) nullable: bool,
    pub(crate) reducer: Option<String>,
    /// In key order, but buckets from low to high.
    pub(crate) allowed: Option<Vec<String>>,
    pub(crate) summary: Option<&'static str>,
    pub(crate) survey: bool,
    pub(crate) measures: Measures,
    pub(crate) notes: Notes,
    /// The whole key that it had in an earlier release.
    pub(crate) was: Option<String>,
    /// The type that declares the key, and what follows it: `["Config", ".", "threads"]`.
    #[cfg_attr(not(feature = "review"), expect(dead_code))]
    pub(crate) origin: [&'static str; 3],
}

/// Declared text, beside its JSON.
#[derive(Debug)]
pub struct Name {
    /// As it was declared.
    pub text: String,
    pub(crate) json: String,
    /// The position among the key's allowed values. A flattened variant has no position.
    pub(crate) position: Option<usize>,
}

pub(crate) enum Node {
    Scalar(usize, Scalar),
    /// An `allow` list or buckets.
    Choice {
        slot: usize,
        names: Box<[Name]>,
        other: Option<Box<Name>>,
    },
    /// The key of an optional struct, which is true once the struct is reached.
    Present(usize),
    Option {
        own: Option<ValueKey>,
        inner: Box<Node>,
    },
    Group(Vec<Node>),
    Enum {
        slot: usize,
        variants: Vec<(Name, Node)>,
    },
    Sequence(Box<Sequence>),
}

pub(crate) struct Sequence {
    /// The key that takes the length, if the items have no value of their own.
    pub(crate) count: Option<usize>,
    /// The slots that each item fills, in key order.
    pub(crate) columns: Vec<usize>,
    pub(crate) sorted: bool,
    pub(crate) item: Node,
}

/// The key that holds a value itself, as opposed to its fields.
#[derive(Clone, Copy)]
pub(crate) struct ValueKey {
    pub(crate) slot: usize,
    /// Whether an unset value is `false` there, rather than `null`.
    pub(crate) presence: bool,
}

impl Name {
    pub(super) fn new(text: &str, key: &Key) -> Self {
        Self {
            text: text.to_owned(),
            json: json::quoted(text),
            position: key.allowed.iter().flatten().position(|value| value == text),
        }
    }
}

impl Table {
    pub(super) fn new(keys: Vec<Key>, root: Node, mistakes: Vec<String>) -> Self {
        let order = in_key_order(&keys, 0);
        let pairs = order.iter().zip(order.iter().skip(1));
        let collisions = pairs
            .filter(|(one, next)| keys[**one].name == keys[**next].name)
            .map(|(one, next)| [*one, *next]);
        let sorted = || order.iter().map(|&slot| &keys[slot]);
        let opening = |key: &Key| {
            let mut opening = String::with_capacity(key.name.len() + 4);
            opening.push(',');
            json::push_text(&mut opening, &key.name);
            opening + ":"
        };
        Self {
            digest: schema_digest(sorted().map(Key::schema)),
            collisions: collisions.collect(),
            openings: sorted().map(opening).collect(),
            capacity: keys.iter().map(|key| key.name.len() + 14).sum(),
            keys,
            order,
            root,
            mistakes,
        }
    }

    pub(crate) fn sorted_keys(&self) -> impl Iterator<Item = &Key> {
        self.order.iter().map(|&slot| &self.keys[slot])
    }

    /// Each summary's name and slot. One that is in a sequence or shares its name is left out,
    /// and the review's check names it.
    pub(crate) fn summaries(&self) -> Vec<(&'static str, usize)> {
        let named = |name| {
            self.keys
                .iter()
                .filter(move |key| key.summary == Some(name))
        };
        let mut summaries: Vec<_> = self
            .keys
            .iter()
            .enumerate()
            .filter_map(|(slot, key)| Some((key.summary?, slot)))
            .filter(|&(name, slot)| {
                self.keys[slot].kind.layers.is_empty() && named(name).count() == 1
            })
            .collect();
        sort::by(&mut summaries, |one, other| json::order(one.0, other.0));
        summaries
    }
}

impl Key {
    /// The survey's answers for this key, or why it cannot be a question.
    pub(crate) fn answers(&self) -> Result<Vec<String>, &'static str> {
        let mut answers = match (&self.allowed, self.kind.scalar) {
            _ if !self.kind.layers.is_empty() => Err("it is inside a sequence; remove `survey`"),
            (Some(values), _) => Ok(values.clone()),
            (None, Scalar::Bool) => Ok(vec!["false".to_owned(), "true".to_owned()]),
            (None, _) => Err("it is a number; add `bucket = [..]`"),
        }?;
        for own in self.nullable.then_some("null").into_iter().chain([ABSENT]) {
            if answers.iter().any(|answer| answer == own) {
                return Err(
                    "one of its values is spelled like the answer `absent` or `null`; rename that value",
                );
            }
            answers.push(own.to_owned());
        }
        let many = "a question has 2 to 8 answers, with `absent` and any `null`; ask about fewer values, as with `with`";
        (2..=MAX_ANSWERS)
            .contains(&answers.len())
            .then_some(answers)
            .ok_or(many)
    }

    fn schema(&self) -> SchemaRow<'_> {
        SchemaRow {
            key: &self.name,
            kind: &self.kind,
            nullable: self.nullable,
            reducer: self.reducer.as_deref(),
            allowed: self.allowed.as_deref(),
        }
    }
}

/// The slots from `first` on, sorted by key.
pub(super) fn in_key_order(keys: &[Key], first: usize) -> Vec<usize> {
    let mut slots: Vec<usize> = (first..keys.len()).collect();
    sort::by(&mut slots, |&one, &other| {
        json::order(&keys[one].name, &keys[other].name)
    });
    slots
}
