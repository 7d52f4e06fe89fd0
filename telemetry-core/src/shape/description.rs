//! The const description of a type.

use telemetry_format::Scalar;

use super::{Entries, Notes, Number};

pub struct Shape {
    /// The type's name, without module path or generics.
    pub name: &'static str,
    pub form: Form,
    /// The marked fields, of one variant after the other in an enum, and then the extras.
    pub members: &'static [Member],
    pub notes: Notes,
    /// Whether it has unmarked fields, and no marked one.
    pub is_silent: bool,
    pub is_named_by_clap: bool,
}

pub enum Form {
    Scalar(Scalar),
    /// Text, of which the member's `allow` list decides what is reported.
    Text,
    Option(&'static Shape),
    Sequence {
        item: &'static Shape,
        /// The items are sorted, since the order of a set or map is random or reveals its keys.
        sorted: bool,
        length: Option<usize>,
    },
    Struct,
    Newtype,
    Enum {
        variants: &'static [Variant],
        tag: Option<&'static str>,
    },
}

pub struct Variant {
    pub name: &'static str,
    pub docs: &'static str,
    /// How many of the shape's members are this variant's.
    pub payload: usize,
    /// `tally` or `snapshot`, for an event that is one.
    pub counted_as: Option<&'static str>,
    /// Whether the variants of its payload stand in its place.
    pub flatten: bool,
    /// Whether it has unmarked fields, and no marked one.
    pub is_silent: bool,
}

pub struct Member {
    /// `None` for the only field of a tuple, which goes by the key of what holds it.
    pub(crate) name: Option<&'static str>,
    pub(crate) shape: &'static Shape,
    pub(crate) notes: Notes,
    pub(crate) reducer: Option<&'static str>,
    pub(crate) choices: Choices,
    pub(crate) summary: Option<&'static str>,
    pub(crate) was: Option<&'static str>,
    pub(crate) survey: bool,
    pub(crate) flatten: bool,
    pub(crate) extra: bool,
    pub(super) implied: bool,
    pub(super) in_tally: bool,
    pub(crate) measures: Measures,
}

/// What a tally does with a field, besides counting it by value.
#[derive(Clone, Copy, Default)]
pub(crate) struct Measures {
    pub(crate) by: bool,
    pub(crate) histogram: bool,
    pub(crate) max: bool,
    pub(crate) sum: bool,
}

impl Measures {
    pub(super) const NONE: Self = Self {
        by: false,
        histogram: false,
        max: false,
        sum: false,
    };

    pub(crate) const fn and(self, other: Self) -> Self {
        Self {
            by: self.by | other.by,
            histogram: self.histogram | other.histogram,
            max: self.max | other.max,
            sum: self.sum | other.sum,
        }
    }

    pub(crate) const fn need_number(self) -> bool {
        self.histogram | self.max | self.sum
    }
}

/// The table of values that stands in for a member's text or numbers.
#[derive(Clone, Copy, Default)]
pub(crate) enum Choices {
    #[default]
    Free,
    Allow {
        entries: &'static dyn Entries,
        is_text: bool,
        other: Option<&'static str>,
    },
    Bucket(&'static [Number]),
}

impl Shape {
    pub const BOOL: &'static Self = &Self::new("bool", Form::Scalar(Scalar::Bool));
    /// Stands in for a type that does not compile.
    pub const REFUSED: &'static Self = &Self::new("", Form::Struct);

    pub(crate) const fn new(name: &'static str, form: Form) -> Self {
        Self {
            name,
            form,
            members: &[],
            notes: Notes::new(""),
            is_silent: false,
            is_named_by_clap: false,
        }
    }

    pub(crate) const fn option(inner: &'static Self) -> Self {
        Self::new("Option", Form::Option(inner))
    }

    pub(crate) const fn sequence(
        name: &'static str,
        item: &'static Self,
        sorted: bool,
        length: Option<usize>,
    ) -> Self {
        let form = Form::Sequence {
            item,
            sorted,
            length,
        };
        Self::new(name, form)
    }

    /// What is reported once options and newtypes are looked through.
    pub(crate) const fn core(&self) -> &Self {
        const CHOICE: &Shape = &Shape::new("", Form::Text);
        match (&self.form, self.members) {
            (Form::Option(inner), _) => inner.core(),
            (Form::Newtype, [inner, ..]) => match inner.choices {
                Choices::Free => inner.shape.core(),
                _ => CHOICE,
            },
            _ => self,
        }
    }

    /// The same, looking through sequences too.
    pub(crate) const fn leaf(&self) -> &Self {
        match self.core().form {
            Form::Sequence { item, .. } => item.leaf(),
            _ => self.core(),
        }
    }

    /// `Item` refuses bytes, but cannot see those that a newtype's `with` function returns.
    #[track_caller]
    pub(crate) const fn refuse_bytes(&self) {
        assert!(
            !matches!(self.core().form, Form::Sequence { item, .. }
                if matches!(item.leaf().form, Form::Scalar(Scalar::Unsigned { bits: 8 }))),
            "a sequence of bytes cannot be reported, as bytes can spell any text; \
             use `#[telemetry(count)]` or `#[telemetry(presence)]`"
        );
    }

    #[track_caller]
    pub(crate) const fn require_events(&self) {
        assert!(
            matches!(self.form, Form::Enum { .. }) && !self.has_extras(),
            "the events of an `App` are an enum without `extra`, with one variant for each event"
        );
    }

    /// Whether an event of this enum is a tally.
    pub(crate) const fn has_tallies(&self) -> bool {
        let Form::Enum { mut variants, .. } = self.form else {
            return false;
        };
        while let [
            Variant {
                counted_as: None, ..
            },
            rest @ ..,
        ] = variants
        {
            variants = rest;
        }
        !variants.is_empty()
    }

    pub(super) const fn has_extras(&self) -> bool {
        match (&self.form, self.members) {
            (Form::Option(inner) | Form::Sequence { item: inner, .. }, _) => inner.has_extras(),
            (Form::Newtype, [inner]) => inner.shape.has_extras(),
            (_, members) => matches!(members, [.., last] if last.extra),
        }
    }

    pub(super) const fn is_optional(&self) -> bool {
        match (&self.form, self.members) {
            (Form::Newtype, [inner, ..]) => inner.shape.is_optional(),
            (form, _) => matches!(form, Form::Option(_)),
        }
    }

    /// Whether the type is reported as nothing but fields, with no value under its own key.
    pub(crate) const fn is_bare_struct(&self) -> bool {
        matches!(self.core().form, Form::Struct) && !self.is_optional()
    }
}
