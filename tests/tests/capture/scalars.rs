//! Booleans, numbers and durations, and the wrappers that are reported as what they hold.

use std::num::{NonZeroI8, NonZeroI64, NonZeroU8, NonZeroU32, NonZeroU64, NonZeroUsize};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value::Null;
use telemetry_tests::captured::x;

#[test]
fn booleans_and_integers_are_their_values() {
    x(true).is_x(true);
    x(false).is_x(false);
    x(u8::MAX).is_x(255);
    x(u16::MAX).is_x(65_535);
    x(u32::MAX).is_x(4_294_967_295_u64);
    x(7_u64).is_x(7);
    x(7_usize).is_x(7);
    x(i8::MIN).is_x(-128);
    x(i16::MIN).is_x(-32_768);
    x(i32::MIN).is_x(-2_147_483_648);
    x(-7_i64).is_x(-7);
    x(-7_isize).is_x(-7);
}

#[test]
fn non_zero_integers_are_their_values() {
    x(NonZeroU8::MAX).is_x(255);
    x(NonZeroU32::MIN).is_x(1);
    x(NonZeroUsize::MIN).is_x(1);
    x(NonZeroI8::MIN).is_x(-128);
    x(NonZeroU64::MAX).is_x("18446744073709551615");
    x(NonZeroI64::MIN).is_x("-9223372036854775808");
}

#[test]
fn integers_that_a_double_would_round_are_strings() {
    x((1_u64 << 53) - 1).is_x(9_007_199_254_740_991_u64);
    x(1_u64 << 53).is_x("9007199254740992");
    x((1_i64 << 53) - 1).is_x(9_007_199_254_740_991_i64);
    x(1_i64 << 53).is_x("9007199254740992");
    x(1 - (1_i64 << 53)).is_x(-9_007_199_254_740_991_i64);
    x(-(1_i64 << 53)).is_x("-9007199254740992");
    x(u64::MAX).is_x("18446744073709551615");
    x(i64::MIN).is_x("-9223372036854775808");
}

#[test]
fn floats_take_their_shortest_form() {
    let cases = [
        (x(0.9_f32), "0.9"),
        (x(1e-7_f32), "1e-7"),
        (x(1e20_f32), "100000000000000000000"),
        (x(f32::MAX), "3.4028235e+38"),
        (x(-0.0_f32), "0"),
        (x(0.1 + 0.2), "0.30000000000000004"),
        (x(4.0), "4"),
        (x(-0.0), "0"),
        (x(1e21), "1e+21"),
        (x(0.000_001), "0.000001"),
        (x(5e-324), "5e-324"),
    ];
    for (captured, number) in cases {
        assert_eq!(captured.config_json, format!(r#"{{"x":{number}}}"#));
    }
}

#[test]
fn nan_and_infinities_are_excluded() {
    for number in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        x(number).excludes_x();
        x(f64::from(number)).excludes_x();
        x(Some(number)).excludes_x();
    }
}

#[test]
fn a_duration_is_seconds() {
    x(Duration::ZERO).is_x(0);
    x(Duration::from_secs(600)).is_x(600);
    x(Duration::from_millis(1500)).is_x(1.5);
    x(Duration::from_nanos(1)).is_x(1e-9);
    x(Duration::MAX).is_x(1.844_674_407_370_955_2e19);
}

#[test]
fn a_duration_has_the_digits_that_its_user_typed() {
    for millis in 0..5000_u32 {
        x(Duration::from_millis(millis.into())).is_x(f64::from(millis) / 1000.0);
    }
}

#[test]
fn an_option_is_null_or_its_value() {
    x(Some(3_u8)).is_x(3);
    x(None::<u8>).is_x(Null);
}

#[test]
fn nested_options_collapse() {
    x(Some(Some(3_u8))).is_x(3);
    x(Some(None::<u8>)).is_x(Null);
    x(None::<Option<u8>>).is_x(Null);
}

#[test]
fn pointers_are_what_they_point_to() {
    x(Box::new(3)).is_x(3);
    x(Rc::new(3)).is_x(3);
    x(Arc::new(Some(Box::new(3)))).is_x(3);
    x::<&i32>(&3).is_x(3);
    x::<&mut i32>(&mut 3).is_x(3);
}
