//! A capture reads only what it reports.

use std::cell::Cell;
use std::collections::VecDeque;

use telemetry_core::Telemetry;
use telemetry_tests::captured::{root, x};
use telemetry_tests::reduced;

const MANY: usize = 10_000_000;

thread_local!(static READS: Cell<usize> = const { Cell::new(0) });

/// Counts each time that it is read. It has no size, so that millions cost nothing to make.
#[derive(Clone, Copy, Telemetry)]
struct Probe {
    #[telemetry(with = |()| read())]
    seen: (),
}

const PROBE: Probe = Probe { seen: () };

impl AsRef<str> for Probe {
    fn as_ref(&self) -> &str {
        read();
        "a"
    }
}

fn read() -> bool {
    READS.set(READS.get() + 1);
    true
}

fn reads<T>(capture: impl FnOnce() -> T) -> usize {
    READS.set(0);
    capture();
    READS.get()
}

#[test]
fn only_marked_fields_are_read_and_each_once() {
    #[derive(Telemetry)]
    struct Config {
        #[telemetry]
        marked: Probe,
        unmarked: Probe,
        #[telemetry(skip)]
        skipped: Probe,
    }
    let config = Config {
        marked: PROBE,
        unmarked: PROBE,
        skipped: PROBE,
    };
    assert_eq!(reads(|| root(&config)), 1);
}

#[test]
fn ten_million_items_are_read_as_often_as_256() {
    let many = || Vec::from([PROBE; MANY]);
    assert_eq!(reads(|| x([PROBE; 256])), 256);
    assert_eq!(reads(|| x(many())), 256);
    assert_eq!(reads(|| x(VecDeque::from(many()))), 256);
    assert_eq!(reads(|| x([many(), many()])), 512);
    assert_eq!(reads(|| reduced!([allow = ["a"]] Vec<Probe> = many())), 256);
}

#[test]
fn count_and_presence_read_no_item() {
    assert_eq!(
        reads(|| reduced!([count] Vec<Probe> = vec![PROBE; 9]).is_x(9)),
        0
    );
    assert_eq!(
        reads(|| reduced!([presence] Option<Probe> = Some(PROBE)).is_x(true)),
        0
    );
}

#[test]
fn items_past_the_cut_are_not_even_stepped_over() {
    // Nothing that walks this sequence would finish.
    let endless: &[Probe] = &[PROBE; usize::MAX];
    assert_eq!(x(endless).config["x"], usize::MAX.to_string());
}
