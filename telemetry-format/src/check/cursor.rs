//! Steps through canonical JSON, over nothing but what the caller expects.

use crate::limits::MAX_EXACT;

/// Where a value's JSON is in its report.
pub type Span = std::ops::Range<usize>;

/// `==`, by words. Most keys and values are so short that calling `memcmp` costs more than comparing.
#[inline(always)]
pub fn same(one: &[u8], other: &[u8]) -> bool {
    #[inline(always)]
    fn by_words<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        let mut words = one.as_chunks::<N>().0.iter().zip(other.as_chunks::<N>().0);
        words.all(|(one, other)| one == other) && one.last_chunk::<N>() == other.last_chunk::<N>()
    }
    one.len() == other.len()
        && match one.len() {
            33.. => one == other,
            8.. => by_words::<8>(one, other),
            4.. => by_words::<4>(one, other),
            _ => by_words::<1>(one, other),
        }
}

/// After a step that gave `None`, its position means nothing.
pub(super) struct Cursor<'a> {
    json: &'a str,
    pub(super) at: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(json: &'a str) -> Self {
        Self { json, at: 0 }
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.json.as_bytes()[self.at..]
    }

    pub(super) fn is_done(&self) -> bool {
        self.rest().is_empty()
    }

    #[inline]
    pub(super) fn text(&self, span: Span) -> &'a str {
        &self.json[span]
    }

    /// Steps over `literal`, if it comes next.
    #[inline(always)]
    pub(super) fn eat(&mut self, literal: &str) -> bool {
        let next = self.rest().get(..literal.len());
        let found = next.is_some_and(|next| same(next, literal.as_bytes()));
        if found {
            self.at += literal.len();
        }
        found
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, literal: &str) -> Option<()> {
        self.eat(literal).then_some(())
    }

    /// Goes to the end of the next `literal`, for a look ahead.
    pub(super) fn skip_past(&mut self, literal: &str) -> Option<()> {
        let (rest, literal) = (self.rest(), literal.as_bytes());
        let mut starts = memchr::memchr_iter(*literal.first()?, rest);
        self.at += starts.find(|at| rest[*at..].starts_with(literal))? + literal.len();
        Some(())
    }

    /// The position of the literal that comes next.
    #[inline]
    pub(super) fn one_of(&mut self, literals: &[String]) -> Option<usize> {
        literals.iter().position(|literal| self.eat(literal))
    }

    /// What `step` steps over.
    #[inline]
    pub(super) fn span<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<Span> {
        let start = self.at;
        step(self).map(|_| start..self.at)
    }

    #[inline]
    pub(super) fn boolean(&mut self) -> Option<bool> {
        self.eat("true")
            .then_some(true)
            .or_else(|| self.eat("false").then_some(false))
    }

    #[inline]
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        let is_wanted = |byte: &&u8| byte.is_ascii() && wanted(**byte);
        self.at += self.rest().iter().take_while(is_wanted).count();
        self.text(start..self.at)
    }

    /// All that could be part of a number.
    pub(super) fn numeral(&mut self) -> &'a str {
        self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e'))
    }

    /// Steps over a number that has no leading zero, fraction or exponent.
    #[inline]
    fn digits(&mut self) -> Option<u64> {
        let (rest, mut number, mut length) = (self.rest(), 0_u64, 0);
        while let Some(digit @ b'0'..=b'9') = rest.get(length) {
            number = number.checked_mul(10)?.checked_add((digit - b'0').into())?;
            length += 1;
        }
        self.at += length;
        let is_plain = length == 1 || (length > 1 && rest[0] != b'0');
        (is_plain && !matches!(rest.get(length), Some(b'.' | b'e'))).then_some(number)
    }

    /// A JSON number that is a whole number, and fits `T`.
    #[inline]
    pub(super) fn whole<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let number = self.digits().filter(|number| *number <= MAX_EXACT)?;
        number.try_into().ok()
    }

    /// An integer, which is in a string if and only if a JSON number would round it.
    #[inline]
    pub(super) fn integer(&mut self) -> Option<i128> {
        let quoted = self.eat("\"");
        let negative = self.eat("-");
        let magnitude = self.digits()?;
        let well_formed = quoted == (magnitude > MAX_EXACT)
            && (!quoted || self.eat("\""))
            && (!negative || magnitude > 0);
        well_formed.then(|| i128::from(magnitude) * if negative { -1 } else { 1 })
    }

    /// The inside of a string of ASCII without escapes.
    pub(super) fn plain_string(&mut self) -> Option<&'a str> {
        self.expect("\"")?;
        let text = self.take_while(|byte| byte != b'"' && byte != b'\\');
        self.expect("\"").map(|()| text)
    }

    /// A string of exactly `N` bytes in lower-case hex.
    pub(super) fn hex<const N: usize>(&mut self) -> Option<[u8; N]> {
        // A table, as random digits defeat branch prediction.
        const HALVES: [u8; 256] = {
            let (mut halves, mut half) = ([u8::MAX; 256], 0);
            while half < 16 {
                halves[b"0123456789abcdef"[half] as usize] = half as u8;
                half += 1;
            }
            halves
        };
        self.expect("\"")?;
        let (mut bytes, mut seen) = ([0; N], 0);
        let (pairs, _) = self.rest().get(..2 * N)?.as_chunks::<2>();
        for (byte, pair) in bytes.iter_mut().zip(pairs) {
            let [high, low] = pair.map(|digit| HALVES[usize::from(digit)]);
            seen |= high | low;
            *byte = high << 4 | low;
        }
        self.at += 2 * N;
        (seen < 16 && self.eat("\"")).then_some(bytes)
    }

    /// An object, each of whose members `member` steps over.
    pub(super) fn object(&mut self, mut member: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.expect("{")?;
        let first = self.at;
        while !self.eat("}") {
            if self.at > first {
                self.expect(",")?;
            }
            member(self)?;
        }
        Some(())
    }

    /// An array of at most `max` items, and its length.
    #[inline]
    pub(super) fn array(
        &mut self,
        max: usize,
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<usize> {
        self.expect("[")?;
        let mut length = 0;
        while !self.eat("]") {
            if length == max || (length > 0 && !self.eat(",")) {
                return None;
            }
            item(self)?;
            length += 1;
        }
        Some(length)
    }
}
