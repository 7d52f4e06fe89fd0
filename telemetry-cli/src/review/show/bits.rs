//! An upper bound on the bits that a key can carry: log2 of the values that it can take.

use telemetry_format::limits::{MAX_CONFIG_BYTES, MAX_ITEMS};
use telemetry_format::manifest::Field;
use telemetry_format::tally::BUCKETS;
use telemetry_format::{Kind, Scalar};

/// No value is longer than a whole config.
pub(super) const MAX_BITS: f64 = MAX_CONFIG_BYTES as f64 * 8.0;

pub(super) fn bound(field: &Field, kind: &Kind) -> f64 {
    let mut bits = match kind.scalar {
        _ if field.is_tallied("sum") => 64.0,
        _ if field.tallied == ["histogram"] => (BUCKETS.len() as f64 + 1.0).log2(),
        Scalar::Bool => 1.0,
        Scalar::Unsigned { bits } | Scalar::Signed { bits } => f64::from(bits),
        Scalar::F32 => 32.0,
        Scalar::F64 | Scalar::Duration | Scalar::Count => 64.0,
        Scalar::Enum => field
            .allowed
            .as_ref()
            .map_or(MAX_BITS, |values| (values.len().max(1) as f64).log2()),
    };
    for layer in kind.layers.iter().rev() {
        if layer.nullable {
            bits = one_more_value(bits);
        }
        bits = match layer.length {
            Some(length) => bits * length.min(MAX_ITEMS) as f64,
            None => any_length(bits),
        }
        .min(MAX_BITS);
    }
    // An enum can be left out. So can a float, but it has bit patterns to spare for that.
    let further_values = usize::from(field.nullable) + usize::from(kind.scalar == Scalar::Enum);
    let bits = (0..further_values).fold(bits, |bits, _| one_more_value(bits));
    // Rounds up to a tenth, ignoring float error. Adding zero turns `-0.0` into `0.0`.
    ((bits * 10.0 - 1e-6).ceil() / 10.0).clamp(0.0, MAX_BITS) + 0.0
}

fn one_more_value(bits: f64) -> f64 {
    bits + (1.0 + (-bits).exp2()).log2()
}

/// Counts the sequences of each length from 0 to the longest.
fn any_length(item: f64) -> f64 {
    (0..MAX_ITEMS).fold(0.0, |shorter, _| one_more_value(shorter + item))
}
