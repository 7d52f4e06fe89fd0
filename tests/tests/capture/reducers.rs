//! The options of a field that turn an unsafe value into a safe one.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value::Null;
use serde_json::json;
use telemetry_core::Telemetry;
use telemetry_tests::reduced;

struct Opaque;

#[test]
fn allow_reports_the_entry_whatever_the_ascii_case() {
    reduced!([allow = ["fp8", "Int4"]] String = "FP8".into()).is_x("fp8");
    reduced!([allow = ["fp8", "Int4"]] String = "iNT4".into()).is_x("Int4");
}

#[test]
fn allow_excludes_all_but_an_equal_text() {
    let near = [
        "fp8 CANARY",
        "/CANARY/fp8",
        "fp8/",
        " fp8",
        "fp8\0",
        "fp",
        "",
        "É",
        "\u{212a}",
    ];
    for text in near {
        reduced!([allow = ["fp8", "é", "k"]] String = text.into()).excludes_x();
        reduced!([allow = ["fp8", "é", "k"]] PathBuf = text.into()).excludes_x();
    }
}

#[test]
fn allow_takes_any_text_or_path() {
    struct Name;
    impl AsRef<str> for Name {
        fn as_ref(&self) -> &str {
            "a"
        }
    }
    reduced!([allow = ["a"]] &'static str = "a").is_x("a");
    reduced!([allow = ["a"]] Cow<'static, str> = "a".into()).is_x("a");
    reduced!([allow = ["a"]] Box<str> = "a".into()).is_x("a");
    reduced!([allow = ["a"]] Arc<str> = "a".into()).is_x("a");
    reduced!([allow = ["a"]] Arc<String> = Arc::new("a".into())).is_x("a");
    reduced!([allow = ["a"]] PathBuf = "A".into()).is_x("a");
    reduced!([allow = ["a"]] &'static Path = Path::new("a")).is_x("a");
    reduced!([allow = ["a"]] Name = Name).is_x("a");
}

#[cfg(unix)]
#[test]
fn a_path_that_is_no_utf8_equals_no_entry() {
    use std::os::unix::ffi::OsStringExt;
    reduced!([allow = ["\u{fffd}"]] PathBuf = OsString::from_vec(vec![0xff]).into()).excludes_x();
}

#[test]
fn allow_looks_inside_options_and_sequences() {
    reduced!([allow = ["a"]] Option<String> = None).is_x(Null);
    reduced!([allow = ["a"]] Option<PathBuf> = Some("a".into())).is_x("a");
    reduced!([allow = ["a", "b"]] Vec<&'static str> = vec!["B", "a"]).is_x(["b", "a"]);
    reduced!([allow = ["a"]] [&'static str; 1] = ["a"]).is_x(["a"]);
    reduced!([allow = ["a"]] Option<VecDeque<Option<String>>> = Some([None].into())).is_x([Null]);
    reduced!([allow = ["a"]] Vec<&'static str> = vec!["a", "CANARY"]).excludes_x();
}

#[test]
fn allow_takes_a_const() {
    const SLICE: &[&str] = &["a", "b"];
    const ARRAY: [&str; 2] = ["a", "b"];
    const ENTRY: &str = "b";
    reduced!([allow = SLICE] String = "b".into()).is_x("b");
    reduced!([allow = ARRAY] String = "b".into()).is_x("b");
    reduced!([allow = &["a", "b"]] String = "b".into()).is_x("b");
    reduced!([allow = ["a", ENTRY]] String = "b".into()).is_x("b");
}

#[test]
fn other_stands_in_for_what_is_not_listed() {
    reduced!([allow = ["a"], other = "custom"] String = "CANARY".into()).is_x("custom");
    reduced!([other = "custom", allow = ["a"]] String = "a".into()).is_x("a");
    reduced!([allow = ["a"], other = "custom"] Option<String> = None).is_x(Null);
    reduced!([allow = ["a"], other = "custom"] Vec<&'static str> = vec!["CANARY", "a"])
        .is_x(["custom", "a"]);
}

#[test]
fn presence_of_an_option_is_whether_it_is_some() {
    reduced!([presence] Option<Opaque> = Some(Opaque)).is_x(true);
    reduced!([presence] Option<Opaque> = None).is_x(false);
    reduced!([presence] Option<String> = Some(String::new())).is_x(true);
    reduced!([presence] Arc<Option<Opaque>> = Arc::new(None)).is_x(false);
}

#[test]
fn presence_of_text_or_a_collection_is_whether_it_holds_anything() {
    for (text, present) in [("", false), ("a", true)] {
        reduced!([presence] String = text.into()).is_x(present);
        reduced!([presence] &'static str = text).is_x(present);
        reduced!([presence] Cow<'static, str> = text.into()).is_x(present);
        reduced!([presence] PathBuf = text.into()).is_x(present);
        reduced!([presence] OsString = text.into()).is_x(present);
        reduced!([presence] Vec<u8> = text.into()).is_x(present);
        reduced!([presence] HashSet<char> = text.chars().collect()).is_x(present);
        reduced!([presence] BTreeMap<usize, char> = text.char_indices().collect()).is_x(present);
    }
}

#[test]
fn count_is_the_number_of_items() {
    reduced!([count] Vec<Opaque> = vec![Opaque, Opaque]).is_x(2);
    reduced!([count] Vec<u8> = vec![0; 1000]).is_x(1000);
    reduced!([count] [Opaque; 1] = [Opaque]).is_x(1);
    reduced!([count] Box<[Opaque]> = Box::new([])).is_x(0);
    reduced!([count] VecDeque<char> = ['a'].into()).is_x(1);
    reduced!([count] BTreeSet<char> = ['a', 'b'].into()).is_x(2);
    reduced!([count] HashMap<char, Opaque> = [('a', Opaque)].into()).is_x(1);
}

#[test]
fn count_looks_inside_an_option() {
    reduced!([count] Option<Vec<u8>> = Some(vec![1, 2, 3])).is_x(3);
    reduced!([count] Option<Arc<Vec<u8>>> = Some(Arc::new(vec![1, 2, 3]))).is_x(3);
    reduced!([count] Option<Vec<u8>> = None).is_x(Null);
}

#[test]
fn changed_is_whether_the_field_differs() {
    reduced!([changed = Path::new("/cache")] PathBuf = "/cache".into()).is_x(false);
    reduced!([changed = Path::new("/cache")] PathBuf = "/CANARY".into()).is_x(true);
    reduced!([changed = "localhost"] String = "localhost".into()).is_x(false);
    reduced!([changed = Ipv4Addr::LOCALHOST] Ipv4Addr = Ipv4Addr::UNSPECIFIED).is_x(true);
    reduced!([changed = Some(8000)] Option<u16> = None).is_x(true);
}

#[test]
fn a_bucket_includes_its_lower_edge() {
    let cases = [
        (0, "<8"),
        (7, "<8"),
        (8, "8..64"),
        (63, "8..64"),
        (64, ">=64"),
    ];
    for (number, label) in cases {
        reduced!([bucket = [8, 64]] u32 = number).is_x(label);
    }
}

#[test]
fn edges_are_const_expressions_wider_than_i32() {
    const BLOCK: usize = 16;
    reduced!([bucket = [80 << 30]] u64 = (80 << 30) - 1).is_x("<85899345920");
    reduced!([bucket = [80 << 30]] u64 = 80 << 30).is_x(">=85899345920");
    reduced!([bucket = [BLOCK, 4 * BLOCK]] u8 = 20).is_x("16..64");
    reduced!([bucket = [-10, 0]] i8 = -10).is_x("-10..0");
    reduced!([bucket = [1000]] u8 = 255).is_x("<1000");
}

#[test]
fn big_integers_meet_their_edges_exactly() {
    reduced!([bucket = [u64::MAX]] u64 = u64::MAX - 1).is_x("<18446744073709551615");
    reduced!([bucket = [u64::MAX]] u64 = u64::MAX).is_x(">=18446744073709551615");
}

#[test]
fn a_bucket_takes_the_number_as_it_would_be_reported() {
    reduced!([bucket = [0.5, 0.9]] f32 = 0.9).is_x(">=0.9");
    reduced!([bucket = [0.1_f32]] f64 = 0.1).is_x(">=0.1");
    reduced!([bucket = [1, 2]] f64 = 1.5).is_x("1..2");
    reduced!([bucket = [0]] f64 = -0.0).is_x(">=0");
    reduced!([bucket = [0.5]] u8 = 0).is_x("<0.5");
    reduced!([bucket = [1, 60]] Duration = Duration::from_millis(999)).is_x("<1");
    reduced!([bucket = [8]] Option<u32> = None).is_x(Null);
    reduced!([bucket = [8]] f64 = f64::NAN).excludes_x();
    reduced!([bucket = [8]] f32 = f32::INFINITY).excludes_x();
}

#[test]
fn a_bucket_may_follow_a_count() {
    reduced!([count, bucket = [1, 4]] Vec<Opaque> = vec![Opaque]).is_x("1..4");
    reduced!([bucket = [1, 4], count] Vec<Opaque> = vec![]).is_x("<1");
    reduced!([count, bucket = [1]] Option<Vec<Opaque>> = None).is_x(Null);
}

#[test]
fn values_drops_the_keys_of_a_map() {
    #[derive(Telemetry)]
    struct Tenant {
        #[telemetry]
        weight: u8,
    }
    reduced!([values] HashMap<char, u16> = [('a', 2), ('b', 1), ('c', 2)].into()).is_x([1, 2, 2]);
    reduced!([values] Option<BTreeMap<char, u16>> = None).is_x(Null);
    reduced!([values] BTreeMap<char, Tenant> = [('a', Tenant { weight: 3 })].into())
        .is(json!({"x": 1, "x[].weight": [3]}));
}

#[test]
fn values_comes_before_the_other_reducers() {
    type Routes = BTreeMap<char, &'static str>;
    let routes = || Routes::from([('a', "Y"), ('b', "x")]);
    reduced!([allow = ["x", "y"], values] Routes = routes()).is_x(["x", "y"]);
    reduced!([values, allow = ["x"]] Routes = routes()).excludes_x();
    reduced!([values, count] Routes = routes()).is_x(2);
    reduced!([values, presence] Routes = routes()).is_x(true);
}

#[test]
fn with_takes_a_path_or_a_closure() {
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, 80));
    reduced!([with = SocketAddr::is_ipv4] SocketAddr = address).is_x(true);
    reduced!([with = |address| address.port()] SocketAddr = address).is_x(80);
    reduced!([with = |address: &SocketAddr| address.is_ipv6()] SocketAddr = address).is_x(false);
    reduced!([with = Path::has_root] PathBuf = "/CANARY".into()).is_x(true);
}

#[test]
fn the_result_of_with_faces_the_same_rules() {
    struct Foreign(Vec<u16>);
    #[derive(Telemetry)]
    struct Facts {
        #[telemetry]
        items: usize,
    }
    fn borrowed(foreign: &Foreign) -> &[u16] {
        &foreign.0
    }
    reduced!([with = borrowed] Foreign = Foreign(vec![2, 1])).is_x([2, 1]);
    reduced!([with = |foreign| foreign.0.first()] Foreign = Foreign(vec![])).is_x(Null);
    reduced!([with = |foreign| Facts { items: foreign.0.len() }] Foreign = Foreign(vec![7]))
        .is(json!({"x.items": 1}));
    reduced!([with = |_| f64::NAN] Opaque = Opaque).excludes_x();
}

#[test]
fn with_comes_before_every_other_reducer() {
    reduced!([allow = ["a"], with = str::trim] String = " A ".into()).is_x("a");
    reduced!([with = |text| text.replace('-', ""), allow = ["ab"]] String = "a-b".into())
        .is_x("ab");
    reduced!([with = str::trim, presence] String = " ".into()).is_x(false);
    reduced!([with = str::trim, changed = "a"] String = " a ".into()).is_x(false);
    reduced!([with = str::as_bytes, count] String = "abc".into()).is_x(3);
    reduced!([with = str::len, bucket = [2]] String = "abc".into()).is_x(">=2");
    reduced!([with = |n| BTreeMap::from([('a', *n), ('b', 1)]), values] u16 = 2).is_x([1, 2]);
}

#[test]
fn rename_skip_and_summary_decide_only_the_key() {
    reduced!([rename = "y"] u8 = 1).is(json!({"y": 1}));
    reduced!([skip] u8 = 1).is(json!({}));
    reduced!([summary = "size"] u8 = 1).is_x(1);
}
