//! Ways of declaring a type that the derive must accept.

use std::path::PathBuf;

use clap::Parser;
use serde_json::json;
use telemetry_core::Telemetry;
use telemetry_tests::captured::{root, x};
use telemetry_tests::reduced;

struct Opaque;

#[test]
fn a_type_is_judged_by_what_it_is_not_by_its_name() {
    type N = Option<u32>;
    type String = u8;
    reduced!([] N = Some(1)).is_x(1);
    reduced!([] String = 1).is_x(1);
}

#[test]
fn what_is_compiled_out_is_absent_and_cfg_attr_marks() {
    #[derive(Telemetry)]
    struct Config {
        #[cfg(false)]
        #[telemetry]
        gone: String,
        #[cfg_attr(test, telemetry)]
        marked: Kind,
        #[cfg_attr(false, telemetry)]
        unmarked: u8,
    }
    #[derive(Telemetry)]
    enum Kind {
        #[cfg(false)]
        Gone(#[telemetry] String),
        Kept(#[cfg(false)] String, #[telemetry] u8),
    }
    let captured = root(&Config {
        marked: Kind::Kept(1),
        unmarked: 2,
    });
    captured.is(json!({"marked": "Kept", "marked.Kept": 1}));
    assert_eq!(captured.meta["capturable_field_count"], 2);
}

#[test]
fn generics_may_have_lifetimes_defaults_consts_and_a_where_clause() {
    #[derive(Telemetry)]
    struct C<'a, T = u8, const N: usize = 4>
    where
        T: Copy,
    {
        #[telemetry]
        one: &'a T,
        #[telemetry]
        many: [u16; N],
        #[telemetry(allow = ["a"])]
        name: &'a str,
    }
    let name = "a".to_owned();
    let config: C = C {
        one: &1,
        many: [2; 4],
        name: &name,
    };
    root(&config).is(json!({"one": 1, "many": [2, 2, 2, 2], "name": "a"}));
}

#[test]
fn only_reported_fields_are_bounded() {
    #[derive(Telemetry)]
    struct Config<T, S: AsRef<str>> {
        unmarked: T,
        #[telemetry(presence)]
        present: Option<T>,
        #[telemetry(count)]
        counted: Vec<T>,
        #[telemetry(allow = ["a"])]
        name: S,
    }
    root(&Config {
        unmarked: Opaque,
        present: None,
        counted: vec![Opaque],
        name: "a",
    })
    .is(json!({"present": false, "counted": 1, "name": "a"}));
}

#[test]
fn an_associated_type_is_bounded_and_its_owner_is_not() {
    trait Backend {
        type Options;
    }
    impl Backend for Opaque {
        type Options = u8;
    }
    #[derive(Telemetry)]
    struct Config<B: Backend> {
        #[telemetry]
        options: B::Options,
    }
    root(&Config::<Opaque> { options: 1 }).is(json!({"options": 1}));
}

#[test]
fn each_instance_of_a_generic_type_has_its_own_keys() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Config<T> {
        inner: T,
    }
    for _ in 0..2 {
        root(&Config { inner: 1 }).is(json!({"inner": 1}));
        root(&Config {
            inner: Config { inner: true },
        })
        .is(json!({"inner.inner": true}));
    }
}

#[test]
fn recursion_is_fine_where_it_is_unmarked_or_reduced() {
    #[derive(Default, Telemetry)]
    struct Node {
        next: Option<Box<Self>>,
        #[telemetry(presence)]
        fallback: Option<Box<Self>>,
        #[telemetry(count)]
        children: Vec<Node>,
    }
    root(&Node::default()).is(json!({"fallback": false, "children": 0}));
}

#[test]
fn a_packed_struct_works() {
    #[derive(Telemetry)]
    #[repr(C, packed)]
    #[telemetry(all)]
    struct Packed {
        small: u8,
        unaligned: u64,
        #[telemetry(bucket = [8])]
        coarse: u32,
        #[telemetry(changed = 1)]
        moved: u32,
    }
    root(&Packed {
        small: 1,
        unaligned: 2,
        coarse: 3,
        moved: 4,
    })
    .is(json!({"small": 1, "unaligned": 2, "coarse": "<8", "moved": true}));
}

#[test]
fn types_without_fields_or_variants_work() {
    #[derive(Telemetry)]
    enum Never {}
    #[derive(Telemetry)]
    struct Unit;
    #[derive(Telemetry)]
    struct Empty();
    x(None::<Never>).is(json!({"x": null}));
    root(&Unit).is(json!({}));
    root(&Empty()).is(json!({}));
    x(Some(Unit)).is_x(true);
}

#[test]
fn other_attributes_are_left_alone() {
    #[derive(Parser, Telemetry)]
    #[command(name = "engine")]
    #[doc(alias = "options")]
    #[non_exhaustive]
    struct Args {
        #[doc = include_str!("../../src/hosts/included.md")]
        #[doc(alias = "tp")]
        #[arg(long, short = 't', default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
        #[telemetry]
        tensor_parallel: u32,
        #[doc(hidden)]
        #[arg(long)]
        model: Option<PathBuf>,
    }
    root(&Args::parse_from([
        "engine", "-t", "4", "--model", "/CANARY",
    ]))
    .is(json!({"tensor_parallel": 4}));
}

#[test]
fn reducers_work_on_borrowed_and_generic_fields() {
    #[derive(Telemetry)]
    #[telemetry(extra(empty = |config| config.name.is_empty()))]
    struct Config<'a, T, S: AsRef<str>> {
        #[telemetry(with = |name| name.trim(), allow = ["a"])]
        name: &'a str,
        #[telemetry(with = |items| items.len())]
        items: &'a [S],
        #[telemetry(allow = ["a"])]
        names: Vec<S>,
        #[telemetry(bucket = [8])]
        size: Option<T>,
        #[telemetry]
        sizes: Vec<T>,
    }
    let config = Config {
        name: " a",
        items: &["b"],
        names: vec!["a"],
        size: Some(9),
        sizes: vec![1],
    };
    root(&config).is(json!({
        "empty": false, "name": "a", "items": 1, "names": ["a"], "size": ">=8", "sizes": [1],
    }));
}

#[test]
fn a_public_newtype_may_hold_a_private_type() {
    mod library {
        use telemetry_core::Telemetry;

        #[derive(Default, Telemetry)]
        pub struct Public(Private);

        #[derive(Default, Telemetry)]
        struct Private(u16);
    }
    x([library::Public::default()]).is_x([0]);
}

#[test]
fn variants_may_share_a_name() {
    #[derive(Telemetry)]
    enum Kernel {
        #[telemetry(rename = "flash")]
        Flash2,
        #[telemetry(rename = "flash")]
        Flash3,
        Triton,
    }
    x([Kernel::Flash2, Kernel::Flash3, Kernel::Triton]).is_x(["flash", "flash", "Triton"]);
}

#[test]
fn borrowed_fields_of_one_parameter_may_have_different_lifetimes() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Config<'a, 'b, T> {
        a: &'a T,
        b: &'b T,
        c: Option<&'a T>,
        d: Option<&'b T>,
    }
    let (a, b, c, d) = (&1u8, &2, Some(&3), None);
    let captured = telemetry_core::capture(&Config { a, b, c, d });
    assert_eq!(captured.config_json(), r#"{"a":1,"b":2,"c":3,"d":null}"#);
}
