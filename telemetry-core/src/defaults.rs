//! The host's function that makes its default config.

#![expect(
    unsafe_code,
    reason = "an `App` of an unsized config cannot name that function's type"
)]

use std::mem::transmute;

use crate::capture::Recording;
use crate::{Telemetry, contain};

#[derive(Clone, Copy)]
pub(crate) struct Defaults {
    /// A `fn() -> Option<C>`.
    make: fn(),
    /// Calls that function, and knows its `C`.
    record: unsafe fn(fn()) -> Option<Recording>,
}

impl Defaults {
    pub(crate) const fn new<C: Telemetry>(make: fn() -> Option<C>) -> Self {
        unsafe fn record<C: Telemetry>(make: fn()) -> Option<Recording> {
            // SAFETY: the caller passes what `new` made of a function of this type.
            let make = unsafe { transmute::<fn(), fn() -> Option<C>>(make) };
            make().map(|config| Recording::of(&config))
        }
        Self {
            // SAFETY: it is called only after it has been changed back.
            make: unsafe { transmute::<fn() -> Option<C>, fn()>(make) },
            record: record::<C>,
        }
    }

    /// `None` if the host has no default to give, or panics.
    pub(crate) fn record(self) -> Option<Recording> {
        // SAFETY: `new` set both fields for one type.
        contain::panics(|| unsafe { (self.record)(self.make) }).flatten()
    }
}
