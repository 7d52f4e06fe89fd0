//! Numbers and buckets, as reports spell them.

/// The nearest float and, for an integer, what that is off by. So it compares exactly.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Number(f64, i128);

impl Number {
    /// Large integers are in strings.
    pub(crate) fn parse(json: &str) -> Option<Self> {
        let text = json.trim_matches('"');
        let float = text.parse().ok().filter(|float: &f64| float.is_finite())?;
        let rest = text.parse().map_or(0, |whole: i128| whole - float as i128);
        Some(Self(float, rest))
    }

    pub(crate) fn nearest(self) -> f64 {
        self.0
    }
}

/// A sum in which integers stay exact.
#[derive(Clone, Copy, Default)]
pub(crate) struct Total {
    whole: i128,
    rest: f64,
}

impl Total {
    pub(crate) fn parse(json: &str) -> Self {
        let text = json.trim_matches('"');
        let whole = text.parse().ok();
        let rest = whole.map_or_else(|| text.parse().unwrap_or(0.0), |_| 0.0);
        Self {
            whole: whole.unwrap_or(0),
            rest,
        }
    }

    pub(crate) fn to_bits(self) -> [u64; 3] {
        [
            self.whole as u64,
            (self.whole >> 64) as u64,
            self.rest.to_bits(),
        ]
    }

    pub(crate) fn from_bits([low, high, rest]: [u64; 3]) -> Self {
        Self {
            whole: i128::from(high as i64) << 64 | i128::from(low),
            rest: f64::from_bits(rest),
        }
    }

    /// The sum stops at the limits of its types.
    pub(crate) fn add(&mut self, other: Self) {
        self.whole = self.whole.saturating_add(other.whole);
        self.rest = (self.rest + other.rest).clamp(f64::MIN, f64::MAX);
    }

    pub(crate) fn nearest(self) -> f64 {
        self.whole as f64 + self.rest
    }

    /// The sum, spelled as in a report.
    pub(crate) fn value(self) -> serde_json::Value {
        match self.whole {
            _ if self.rest != 0.0 => self.nearest().into(),
            whole if whole.unsigned_abs() < 1 << 53 => (whole as i64).into(),
            whole => whole.to_string().into(),
        }
    }
}

/// The number as a float that never reads as larger. Past 2^53, an integer loses five digits.
pub(crate) fn float_at_most(json: &str) -> Option<f64> {
    const STEP: i128 = 100_000;
    let text = json.trim_matches('"');
    match text.parse::<i128>() {
        Ok(whole) if whole.abs() > 1 << 53 => Some((whole.div_euclid(STEP) * STEP) as f64),
        _ => text.parse().ok(),
    }
}

/// The units in which the page gives large numbers, each with its power of two.
pub(crate) const BINARY_UNITS: [(u32, &str); 4] = [(50, "Pi"), (40, "Ti"), (30, "Gi"), (20, "Mi")];

/// A number or a bucket as the page shows it, such as `1,000,000` or `>=16 Gi`, as reports spell it.
pub(crate) fn in_digits(text: &str) -> String {
    let whole = |text: &str| {
        let in_unit = |(bits, name): (u32, &str)| Some((bits, text.strip_suffix(name)?));
        let (bits, digits) = BINARY_UNITS
            .into_iter()
            .find_map(in_unit)
            .unwrap_or((0, text));
        let groups = Vec::from_iter(digits.trim().split(','));
        let is_grouped = groups[1..].iter().all(|group| group.len() == 3);
        let number: u64 = groups.concat().parse().ok().filter(|_| is_grouped)?;
        Some((u128::from(number) << bits).to_string())
    };
    let edges = text.trim_start_matches(['<', '>', '=']);
    let plain = edges
        .split("..")
        .map(|edge| whole(edge).unwrap_or(edge.to_owned()));
    text[..text.len() - edges.len()].to_owned() + &Vec::from_iter(plain).join("..")
}

/// The numbers from `from`, up to but without `to`.
#[derive(Clone, Copy)]
pub(crate) struct Bucket {
    pub(crate) from: Number,
    pub(crate) to: Number,
}

impl Bucket {
    /// Of `<8`, `8..64` or `>=64`, in quotes or not.
    pub(crate) fn parse(label: &str) -> Option<Self> {
        let label = label.trim_matches('"');
        let (from, to) = if let Some(to) = label.strip_prefix('<') {
            (Number(f64::NEG_INFINITY, 0), Number::parse(to)?)
        } else if let Some(from) = label.strip_prefix(">=") {
            (Number::parse(from)?, Number(f64::INFINITY, 0))
        } else {
            let (from, to) = label.split_once("..")?;
            (Number::parse(from)?, Number::parse(to)?)
        };
        Some(Self { from, to })
    }

    pub(crate) fn holds(self, number: Number) -> bool {
        (self.from..self.to).contains(&number)
    }
}
