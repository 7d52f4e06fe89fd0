//! What is off allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use crate::host::*;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: each call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations() -> u64 {
    let before = ALLOCATIONS.get();
    let kernel = KERNEL.enter_with(|| Backend { backend: "cuda" });
    STEP.start().in_scope(|| WAIT.start().polled());
    kernel.end_with(|| Outcome { tokens: 1 });
    ALLOCATIONS.get() - before
}

#[test]
fn a_span_that_is_off_allocates_nothing() {
    let turn = turn();
    assert_eq!(allocations(), 0);
    POWER.set_with(1, || unreachable!());
    drop(turn);
    record_with("span_groups = 'none'", || assert_eq!(allocations(), 0));
    record(|| assert!(allocations() > 0));
}

#[test]
fn reading_attributes_allocates_nothing() {
    let cost = |work: fn()| {
        // The fewest, since the first span and a wake-up of the exporter can allocate more.
        let once = |_| {
            let before = ALLOCATIONS.get();
            work();
            ALLOCATIONS.get() - before
        };
        (0..10).map(once).min()
    };
    record(|| {
        let described = cost(|| drop(KERNEL.enter_with(|| Backend { backend: "cuda" })));
        assert_eq!(described, cost(|| drop(STEP.enter())));
    });
}
