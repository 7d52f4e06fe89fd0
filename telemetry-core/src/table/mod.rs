//! A shape laid out as a sorted table of keys, once for each type.

mod build;
mod cache;
mod kind;

pub use self::kind::{Kind, Layer};
use crate::json::{self, Json};
use crate::shape::{Notes, Scalar, Shape};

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
}

pub(crate) struct Key {
    pub(crate) name: Name,
    pub(crate) kind: Kind,
    pub(crate) nullable: bool,
    pub(crate) reducer: Option<String>,
    /// In key order, but buckets from low to high.
    pub(crate) allowed: Option<Vec<String>>,
    pub(crate) summary: Option<&'static str>,
    pub(crate) notes: Notes,
    /// The type and field that declare the key.
    pub(crate) origin: String,
}

/// Declared text, beside its JSON.
#[derive(Debug)]
pub struct Name {
    /// As it was declared.
    pub text: String,
    pub(crate) json: String,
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
        own: Option<Own>,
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
pub(crate) struct Own {
    pub(crate) slot: usize,
    /// Whether an unset value is `false` there, rather than `null`.
    pub(crate) presence: bool,
}

impl Name {
    fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        let json = Json::Text(&text).canonical_in(String::with_capacity(text.len() + 2));
        Self { text, json }
    }
}

impl Table {
    /// The table of a config, or of any other value that is captured whole.
    pub(crate) fn of(shape: &'static Shape) -> &'static Self {
        static TABLES: cache::Cache<Table> = cache::Cache::new();
        TABLES.get(shape, build::root)
    }

    /// The name, description and table of each variant of an enum of events.
    pub(crate) fn of_events(shape: &'static Shape) -> &'static [build::Event] {
        static TABLES: cache::Cache<Vec<build::Event>> = cache::Cache::new();
        TABLES.get(shape, build::events)
    }

    fn new(keys: Vec<Key>, root: Node) -> Self {
        let order = in_key_order(&keys, 0);
        let pairs = order.iter().zip(order.iter().skip(1));
        let collisions = pairs
            .filter(|(one, next)| keys[**one].name.text == keys[**next].name.text)
            .map(|(one, next)| [*one, *next]);
        let kinds: Vec<String> = keys.iter().map(|key| key.kind.to_string()).collect();
        let rows = order.iter().map(|&slot| keys[slot].schema(&kinds[slot]));
        Self {
            digest: json::digest(&Json::Array(rows.collect()).canonical()),
            collisions: collisions.collect(),
            openings: order
                .iter()
                .map(|&slot| [",", &keys[slot].name.json, ":"].concat())
                .collect(),
            capacity: keys.iter().map(|key| key.name.json.len() + 12).sum(),
            keys,
            order,
            root,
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
        let mut summaries: Vec<_> = (self.keys.iter().enumerate())
            .filter_map(|(slot, key)| Some((key.summary?, slot)))
            .filter(|&(name, slot)| {
                self.keys[slot].kind.layers.is_empty() && named(name).count() == 1
            })
            .collect();
        summaries.sort_by(|one, other| json::order(one.0, other.0));
        summaries
    }
}

impl Key {
    /// What `schema_digest` covers of a key.
    fn schema<'a>(&'a self, kind: &'a str) -> Json<'a> {
        let allowed = self.allowed.as_ref().map_or(Json::Null, |allowed| {
            let mut sorted: Vec<&String> = allowed.iter().collect();
            sorted.sort_by(|one, other| json::order(one, other));
            Json::texts(sorted)
        });
        Json::Object(vec![
            ("allowed", allowed),
            ("key", Json::Written(&self.name.json)),
            ("kind", Json::Text(kind)),
            ("nullable", Json::Bool(self.nullable)),
            ("reducer", Json::optional(self.reducer.as_deref())),
        ])
    }
}

/// The slots from `first` on, sorted by key.
fn in_key_order(keys: &[Key], first: usize) -> Vec<usize> {
    let mut slots: Vec<usize> = (first..keys.len()).collect();
    slots.sort_by(|&one, &other| json::order(&keys[one].name.text, &keys[other].name.text));
    slots
}
