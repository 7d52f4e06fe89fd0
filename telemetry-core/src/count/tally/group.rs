//! The counts of one tally, for one value of each of its `by` fields.

use telemetry_format::Scalar;
use telemetry_format::json::Json;
use telemetry_format::tally::{BUCKETS, bucket};

use super::counted::{self, Measure, Pairs, Tally};
use super::plan::{TallyPlan, values};
use super::steps::{self, Role, Visitor};
use crate::shape::{Number, Token};
use crate::sorted_map::SortedMap;

pub(super) struct Group {
    count: u64,
    counters: Box<[u64]>,
    totals: Box<[Total]>,
}

/// A key's sum and maximum, in the pair that suits its type.
#[derive(Clone, Copy)]
struct Total {
    has_number: bool,
    unsigned: (u64, u64),
    signed: (i128, i64),
    float: (f64, f64),
}

impl Total {
    const EMPTY: Self = Self {
        has_number: false,
        unsigned: (0, 0),
        signed: (0, i64::MIN),
        float: (0.0, f64::MIN),
    };

    #[inline(always)]
    fn add_unsigned(&mut self, (sum, max): (u64, u64)) {
        self.unsigned = (
            self.unsigned.0.saturating_add(sum),
            self.unsigned.1.max(max),
        );
    }

    #[inline(always)]
    fn add_signed(&mut self, (sum, max): (i128, i64)) {
        self.signed = (self.signed.0.wrapping_add(sum), self.signed.1.max(max));
    }

    #[inline(always)]
    fn add_float(&mut self, (sum, max): (f64, f64)) {
        self.float = (
            (self.float.0 + sum).clamp(f64::MIN, f64::MAX),
            self.float.1.max(max),
        );
    }

    /// The sum, and the maximum if there was any number.
    fn numbers(self, scalar: Scalar) -> (counted::Number, Option<counted::Number>) {
        use counted::Number::{F32, F64, Signed, Unsigned};
        let (sum, max) = self.float;
        let (sum, max) = match scalar {
            Scalar::Signed { .. } => (Signed(self.signed.0), Signed(self.signed.1.into())),
            Scalar::F32 => (F64(sum.to_bits()), F32((max as f32).to_bits())),
            Scalar::F64 | Scalar::Duration => (F64(sum.to_bits()), F64(max.to_bits())),
            _ => (Unsigned(self.unsigned.0), Unsigned(self.unsigned.1)),
        };
        (sum, self.has_number.then_some(max))
    }
}

impl Group {
    pub(super) fn new(plan: &TallyPlan) -> Self {
        Self {
            count: 0,
            counters: vec![0; plan.size.0].into(),
            totals: vec![Total::EMPTY; plan.size.1].into(),
        }
    }

    #[inline]
    pub(super) fn add(&mut self, plan: &TallyPlan, tape: &[Token]) {
        self.count += 1;
        let mut counter = Counter {
            counters: &mut self.counters,
            totals: &mut self.totals,
        };
        steps::run(&plan.counting, tape, &mut counter);
    }

    /// What the group of this number has counted.
    pub(super) fn tally(&self, plan: &TallyPlan, number: usize) -> Tally {
        let (mut by, mut fields) = (Vec::new(), SortedMap::default());
        for (key, role) in plan.table.keys.iter().zip(&plan.roles) {
            let name = || key.name.clone();
            match *role {
                Role::Values(first) => {
                    let pairs = self.pairs(first, values(key), |value| value);
                    fields.insert(name(), Measure::Values(pairs));
                }
                Role::By { weight, base } => {
                    let position = (number / weight % base).checked_sub(1);
                    let value = position.and_then(|position| values(key).nth(position));
                    by.extend(value.map(|value| (name(), value.canonical())));
                }
                Role::Number { total, histogram } => {
                    if let Some(first) = histogram {
                        let buckets = [None].into_iter().chain(BUCKETS.map(Some));
                        let pairs = self.pairs(first, buckets, |bucket| {
                            bucket.map_or(Json::Null, |bucket| Json::float(bucket.into()))
                        });
                        fields.insert(name(), Measure::Histogram(pairs));
                    }
                    let (sum, max) = self.totals[total].numbers(key.kind.scalar);
                    if key.measures.sum {
                        fields.insert(name() + ".sum", Measure::Sum(sum));
                    }
                    if let Some(max) = max.filter(|_| key.measures.max) {
                        fields.insert(name() + ".max", Measure::Max(max));
                    }
                }
            }
        }
        Tally {
            name: plan.name.to_owned(),
            by,
            count: self.count,
            fields,
        }
    }

    fn pairs<'a, T>(
        &self,
        first: usize,
        values: impl Iterator<Item = T>,
        json: fn(T) -> Json<'a>,
    ) -> Pairs {
        let pairs = values.zip(&self.counters[first..]).enumerate();
        pairs
            .filter(|(_, (_, count))| **count > 0)
            .map(|(position, (value, count))| (position, (json(value).canonical(), *count)))
            .collect::<Vec<_>>()
            .into()
    }
}

struct Counter<'a> {
    counters: &'a mut [u64],
    totals: &'a mut [Total],
}

impl Visitor for Counter<'_> {
    #[inline(always)]
    fn target(&mut self, counter: usize) {
        self.counters[counter] += 1;
    }

    #[inline(always)]
    fn unsigned(&mut self, total: usize, number: u64) {
        self.totals[total].has_number = true;
        self.totals[total].add_unsigned((number, number));
    }

    #[inline(always)]
    fn number(&mut self, total: usize, histogram: Option<usize>, token: Token) {
        let Some(number) = token.number().map(Number::nearest) else {
            return;
        };
        let total = &mut self.totals[total];
        total.has_number = true;
        match token {
            Token::Unsigned(value) => total.add_unsigned((value, value)),
            Token::Signed(value) => total.add_signed((value.into(), value)),
            _ => total.add_float((number, number)),
        }
        if let Some(first) = histogram {
            let position = bucket(number).map_or(0, |bucket| 1 + bucket - BUCKETS.start());
            self.target(first + position as usize);
        }
    }
}
