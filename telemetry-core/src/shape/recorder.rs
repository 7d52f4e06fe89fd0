//! Records a value as a tape of tokens, none of which can hold text.
//!
//! Recording is the only step that runs the host's code or reads its data. It is cheap, so a
//! host's thread does that much and leaves the rest to whoever holds the tape.

use std::hash::{Hash, Hasher};

use super::entries::Value;
use super::{Choices, Member, Number};
use telemetry_format::limits::MAX_ITEMS;

/// Each payload is a whole word, so that a token is passed in two registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    /// `None`.
    Unset,
    /// `Some`; the value follows.
    Set,
    Bool(u64),
    Signed(i64),
    Unsigned(u64),
    /// The bits of a finite float.
    F32(u64),
    F64(u64),
    /// A position among a key's variants, entries or buckets.
    Index(usize),
    /// A value that is not on the `allow` list.
    Unlisted,
    Excluded,
    /// The true length of a sequence; its items follow.
    Length(usize),
}

/// One word a token: events are counted by the hash of their tape.
impl Hash for Token {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.word() ^ u64::from(matches!(self, Self::Set)));
    }
}

pub struct Recorder {
    pub(crate) tape: Vec<Token>,
    choices: Choices,
}

impl Recorder {
    pub(crate) const fn new() -> Self {
        Self {
            tape: Vec::new(),
            choices: Choices::Free,
        }
    }

    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.push(Token::Bool(value.into()));
    }

    #[inline]
    pub fn index(&mut self, position: usize) {
        self.push(Token::Index(position));
    }

    #[inline]
    pub fn excluded(&mut self) {
        self.push(Token::Excluded);
    }

    /// Records a member whose text or numbers are replaced by positions in its table of values.
    #[inline(always)]
    pub fn choose(&mut self, member: &Member, record: impl FnOnce(&mut Self)) {
        let start = self.tape.len();
        self.choices = member.choices;
        record(self);
        if let Choices::Bucket(edges) = member.choices {
            for token in self.tape.iter_mut().skip(start) {
                *token = token
                    .number()
                    .map_or(*token, |number| bucket(edges, number));
            }
        }
    }

    #[inline]
    pub(super) fn push(&mut self, token: Token) {
        #[cold]
        #[inline(never)]
        fn grown(mut tape: Vec<Token>, token: Token) -> Vec<Token> {
            tape.push(token);
            tape
        }
        // Growing by value lets the compiler keep the tape's length in a register.
        if self.tape.len() < self.tape.capacity() {
            self.tape.push(token);
        } else {
            self.tape = grown(std::mem::take(&mut self.tape), token);
        }
    }

    #[inline]
    pub(super) fn option<T>(&mut self, value: Option<T>, record: impl FnOnce(T, &mut Self)) {
        self.push(if value.is_some() {
            Token::Set
        } else {
            Token::Unset
        });
        if let Some(value) = value {
            record(value, self);
        }
    }

    /// Reads no item past the cut, unless the items have to be sorted first.
    #[inline]
    pub(super) fn items<I: ExactSizeIterator>(
        &mut self,
        items: I,
        sorted: bool,
        record: impl Fn(I::Item, &mut Self),
    ) {
        let length = items.len();
        self.push(Token::Length(length));
        for item in items.take(if sorted { length } else { MAX_ITEMS }) {
            record(item, self);
        }
    }

    /// Records where a value is on the member's `allow` list.
    pub(super) fn listed(&mut self, value: Option<Value>) {
        let position = match (self.choices, value) {
            (Choices::Allow { entries, .. }, Some(value)) => entries.position(value),
            _ => None,
        };
        self.push(position.map_or(Token::Unlisted, Token::Index));
    }

    /// An integer too wide for a token can only be bucketed.
    pub(super) fn wide(&mut self, value: i128) {
        self.push(match self.choices {
            Choices::Bucket(edges) => bucket(edges, Number::Integer(value)),
            _ => Token::Excluded,
        });
    }
}

impl Token {
    /// The token's payload, or 0.
    #[inline(always)]
    pub(crate) fn word(self) -> u64 {
        match self {
            Self::Unset | Self::Set | Self::Unlisted | Self::Excluded => 0,
            Self::Signed(value) => value as u64,
            Self::Bool(word) | Self::Unsigned(word) | Self::F32(word) | Self::F64(word) => word,
            Self::Index(value) | Self::Length(value) => value as u64,
        }
    }

    #[inline]
    pub(crate) fn number(self) -> Option<Number> {
        match self {
            Self::Signed(value) => Some(Number::Integer(value.into())),
            Self::Unsigned(value) => Some(Number::Integer(value.into())),
            Self::F32(bits) => Some(Number::F32(f32::from_bits(bits as u32))),
            Self::F64(bits) => Some(Number::F64(f64::from_bits(bits))),
            _ => None,
        }
    }
}

/// Counting, unlike a search, has no branch for the processor to guess.
#[inline]
fn bucket(edges: &[Number], number: Number) -> Token {
    let mut position = 0;
    for edge in edges {
        position += usize::from(edge.compare(number).is_le());
    }
    Token::Index(position)
}
