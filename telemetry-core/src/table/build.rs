//! Walks a shape, and decides the name and kind of each key.

use telemetry_format::json::sorted;
use telemetry_format::{Kind, Layer, Scalar};

use super::cache::Cache;
use super::layout::{Key, Name, Node, Sequence, Table, ValueKey, in_key_order};
use super::place::Place;
use crate::shape::{Choices, Form, Member, Notes, Number, Shape, Variant};

pub(crate) struct Event {
    pub(crate) variant: &'static Variant,
    pub(crate) table: Table,
}

impl Table {
    /// The table of a config, or of any other value that is captured whole.
    pub(crate) fn of(shape: &'static Shape) -> &'static Self {
        static TABLES: Cache<Table> = Cache::new();
        TABLES.get(shape, root)
    }

    /// The name, description and table of each variant of an enum of events.
    pub(crate) fn of_events(shape: &'static Shape) -> &'static [Event] {
        static TABLES: Cache<Vec<Event>> = Cache::new();
        TABLES.get(shape, events)
    }
}

fn root(shape: &'static Shape) -> Table {
    let mut builder = Builder::default();
    // Reserve once: touching new memory is most of a first capture's time, and growing would double
    // it.
    builder.keys.reserve(most_keys(shape));
    let (node, _) = builder.shape(shape, Place::root());
    Table::new(builder.keys, node, builder.mistakes)
}

fn most_keys(shape: &Shape) -> usize {
    1 + match shape.form {
        Form::Option(inner) | Form::Sequence { item: inner, .. } => most_keys(inner),
        _ => shape
            .members
            .iter()
            .map(|member| most_keys(member.shape))
            .sum(),
    }
}

/// The payload of each variant is a root of its own.
fn events(shape: &'static Shape) -> Vec<Event> {
    let event = |(variant, members): (&'static Variant, _)| {
        let mut builder = Builder::default();
        let mut place = Place::root();
        place.inherited = shape.notes;
        let node = builder.payload(shape, variant, members, place);
        let table = Table::new(builder.keys, node, builder.mistakes);
        Event { variant, table }
    };
    payloads(shape).map(event).collect()
}

fn payloads(shape: &Shape) -> impl Iterator<Item = (&'static Variant, &'static [Member])> {
    let variants = match shape.form {
        Form::Enum { variants, .. } => variants,
        _ => &[],
    };
    let mut members = shape.members;
    variants.iter().map(move |variant| {
        let payload = members.split_off(..variant.payload);
        (variant, payload.unwrap_or_default())
    })
}

/// The enum whose variants stand in the place of this one, as clap's `flatten` has it.
fn flattened(variant: &Variant, members: &'static [Member]) -> Option<&'static Shape> {
    let inner = members
        .first()
        .filter(|member| variant.flatten && member.reducer.is_none())?
        .shape;
    matches!(inner.form, Form::Enum { .. }).then_some(inner)
}

fn variant_names(shape: &Shape) -> Vec<&'static str> {
    let names = |(variant, members): (&'static Variant, _)| {
        flattened(variant, members).map_or_else(|| vec![variant.name], variant_names)
    };
    payloads(shape).flat_map(names).collect()
}

#[derive(Default)]
struct Builder {
    keys: Vec<Key>,
    mistakes: Vec<String>,
}

type Built = (Node, Option<ValueKey>);

impl Builder {
    fn key(&mut self, place: &Place, scalar: Scalar, allowed: Option<Vec<String>>) -> usize {
        let layers = place.layers.clone();
        self.keys.push(Key {
            name: place.key.clone(),
            kind: Kind { scalar, layers },
            nullable: place.nullable,
            reducer: (!place.reducers.is_empty()).then(|| place.reducers.join("+")),
            allowed,
            summary: place.summary,
            survey: place.survey,
            measures: place.measures,
            notes: Notes {
                docs: place.notes.docs,
                ..place.notes.or(place.inherited)
            },
            was: place.old_key(&place.key),
            origin: place.origin,
        });
        self.keys.len() - 1
    }

    fn shape(&mut self, shape: &'static Shape, mut place: Place) -> Built {
        place.notes = place.notes.or(shape.notes);
        match (&shape.form, shape.members) {
            (Form::Scalar(scalar), _) => self.leaf(*scalar, &place.settled()),
            (Form::Text, _) => self.leaf(Scalar::Enum, &place.settled()),
            (Form::Option(inner), _) => {
                place.optional = true;
                place.joined = place.joined.filter(|_| place.flattened);
                let (inner, own) = self.shape(inner, place);
                let inner = Box::new(inner);
                (Node::Option { own, inner }, own)
            }
            (
                Form::Sequence {
                    item,
                    sorted,
                    length,
                },
                _,
            ) => self.sequence(item, *sorted, *length, place.settled()),
            (Form::Newtype, [inner, extras @ ..]) => {
                let (node, own) = self.member(shape, inner, place.clone());
                place.joined = place.joined.filter(|_| inner.shape.is_bare_struct());
                let extras = self.fields(shape, extras, &place.settled());
                (Node::Group([node].into_iter().chain(extras).collect()), own)
            }
            (Form::Struct | Form::Newtype, _) => self.structure(shape, place),
            (Form::Enum { tag, .. }, _) => self.enumeration(shape, *tag, place.settled()),
        }
    }

    fn leaf(&mut self, scalar: Scalar, place: &Place) -> Built {
        let (names, other, allowed) = match place.choices {
            Choices::Free => {
                let slot = self.key(place, scalar, None);
                return (Node::Scalar(slot, scalar), own(slot));
            }
            Choices::Allow { entries, other, .. } => {
                let entries = entries.spelled();
                let allowed = sorted(entries.iter().map(String::as_str).chain(other));
                (entries, other, allowed)
            }
            Choices::Bucket(edges) => {
                let is_whole = !matches!(scalar, Scalar::Duration | Scalar::F32 | Scalar::F64);
                if is_whole && edges.iter().any(|edge| matches!(edge, Number::Seconds(_))) {
                    self.mistakes.push(format!(
                        "`{}` is an integer, and its `Duration` edges compare as seconds; \
                         write them as numbers in the field's own unit",
                        place.origin.concat()
                    ));
                }
                let labels = bucket_labels(edges);
                (labels.clone(), None, labels)
            }
        };
        let slot = self.key(place, Scalar::Enum, Some(allowed));
        let name = |text: &str| Name::new(text, &self.keys[slot]);
        let (names, other) = (
            names.iter().map(|text| name(text)).collect(),
            other.map(name).map(Box::new),
        );
        (Node::Choice { slot, names, other }, own(slot))
    }

    fn sequence(
        &mut self,
        item: &'static Shape,
        sorted: bool,
        length: Option<usize>,
        mut place: Place,
    ) -> Built {
        let count = item
            .is_bare_struct()
            .then(|| self.key(&place, Scalar::Count, None));
        place.joined = None;
        place.flattened = false;
        place.sequences += 1;
        let nullable = false;
        place.layers.push(Layer { nullable, length });
        let first = self.keys.len();
        let (item, of_items) = self.shape(item, place);
        let sequence = Sequence {
            count,
            columns: in_key_order(&self.keys, first),
            sorted,
            item,
        };
        let slot = count.or(of_items.map(|own| own.slot));
        (Node::Sequence(Box::new(sequence)), slot.and_then(own))
    }

    fn structure(&mut self, shape: &'static Shape, mut place: Place) -> Built {
        let presence = place.optional && !place.flattened;
        let slot = presence.then(|| self.key(&place, Scalar::Bool, None));
        if place.optional {
            place.may_be_missing();
        }
        if shape.is_silent && shape.members.is_empty() && !presence && !place.origin[0].is_empty() {
            self.marks_no_field(&place.origin.concat());
        }
        let fields = self.fields(shape, shape.members, &place);
        let nodes = slot.map(Node::Present).into_iter().chain(fields);
        let own = slot.map(|slot| ValueKey { slot, presence });
        (Node::Group(nodes.collect()), own)
    }

    fn enumeration(&mut self, shape: &'static Shape, tag: Option<&str>, mut place: Place) -> Built {
        if let (Some(tag), Some(parent), true) = (tag, place.joined.take(), place.flattened) {
            place.key = format!("{parent}{tag}");
            place.sequences = 0;
        }
        let slot = self.key(
            &place,
            Scalar::Enum,
            Some(sorted(variant_names(shape).into_iter())),
        );
        (self.variants(shape, slot, &place), own(slot))
    }

    fn variants(&mut self, shape: &'static Shape, slot: usize, place: &Place) -> Node {
        let variant = |(variant, members): (&'static Variant, _)| {
            let node = match flattened(variant, members) {
                // The inner enum's variant takes the slot, in place of this variant's name.
                Some(inner) => self.variants(inner, slot, place),
                None => {
                    let mut inner = place.within(&place.prefix(), variant.name);
                    inner.may_be_missing();
                    // A lone payload goes by its variant's name.
                    if let [
                        Member {
                            name: None,
                            was: Some(old),
                            ..
                        },
                    ] = members
                    {
                        inner.rename_from(old, &place.prefix());
                    }
                    self.payload(shape, variant, members, inner)
                }
            };
            (Name::new(variant.name, &self.keys[slot]), node)
        };
        let variants = payloads(shape).map(variant).collect();
        let first_extra = shape.members.partition_point(|member| !member.extra);
        let extras = self.fields(shape, &shape.members[first_extra..], place);
        Node::Group(
            [Node::Enum { slot, variants }]
                .into_iter()
                .chain(extras)
                .collect(),
        )
    }

    fn marks_no_field(&mut self, reported: &str) {
        self.mistakes.push(format!(
            "`{reported}` is reported, but none of its own fields is marked; \
             mark those to report, or give them `#[telemetry(skip)]`"
        ));
    }

    fn payload(
        &mut self,
        shape: &'static Shape,
        variant: &Variant,
        members: &'static [Member],
        mut place: Place,
    ) -> Node {
        if variant.is_silent {
            self.marks_no_field(&[shape.name, "::", variant.name].concat());
        }
        match members {
            [only] if only.name.is_none() => {
                place.notes = only.notes.or(Notes::new(variant.docs));
                place.origin = [shape.name, "::", variant.name];
                self.member(shape, only, place).0
            }
            _ => Node::Group(self.fields(shape, members, &place)),
        }
    }

    fn fields(&mut self, shape: &Shape, members: &'static [Member], parent: &Place) -> Vec<Node> {
        let prefix = &parent.joined.clone().unwrap_or_else(|| parent.prefix());
        let field = |member: &'static Member| {
            let name = member.name.unwrap_or_default();
            let mut place = parent.within(prefix, name);
            place.origin = [shape.name, ".", name];
            place.flattened = member.flatten;
            place.joined = member.flatten.then(|| prefix.clone());
            if let Some(old) = member.was {
                place.rename_from(old, prefix);
            }
            self.member(shape, member, place).0
        };
        members.iter().map(field).collect()
    }

    fn member(&mut self, holder: &Shape, member: &'static Member, mut place: Place) -> Built {
        place.reducers.extend(member.reducer);
        if !matches!(member.choices, Choices::Free) {
            place.choices = member.choices;
        }
        place.measures = place.measures.and(member.measures);
        place.survey |= member.survey;
        place.summary = place.summary.or(member.summary);
        place.notes = place.notes.or(member.notes);
        if place.origin[0].is_empty() {
            place.origin[0] = holder.name;
        }
        let inner = member.shape.leaf();
        let has_names =
            matches!(inner.form, Form::Struct | Form::Enum { .. }) && member.reducer.is_none();
        if holder.is_named_by_clap && has_names && !inner.is_named_by_clap {
            self.mistakes.push(format!(
                "`{}` is not named as clap names it, although `{}` is; give it \
                 `#[telemetry(names = \"clap\")]` too",
                inner.name, holder.name
            ));
        }
        self.shape(member.shape, place)
    }
}

fn own(slot: usize) -> Option<ValueKey> {
    let presence = false;
    Some(ValueKey { slot, presence })
}

fn bucket_labels(edges: &[Number]) -> Vec<String> {
    let lowest = edges.first().map(|edge| format!("<{edge}"));
    let between = edges
        .iter()
        .zip(edges.iter().skip(1))
        .map(|(from, to)| format!("{from}..{to}"));
    let highest = edges.last().map(|edge| format!(">={edge}"));
    lowest.into_iter().chain(between).chain(highest).collect()
}
