//! `with`: learns the type that the host's function returns, which generated code cannot name.

use super::{AsIs, AsText, Count, Number, Presence, Text, Values};
use crate::shape::{Recorder, Shape, Telemetry};

/// The lifetime is named so that the result may borrow from the field.
pub struct With<'a, A: ?Sized, R>(fn(&'a A) -> R);

/// A function, and the reducer that reads its result.
pub struct Reduced<'a, A: ?Sized, R> {
    pub shape: &'static Shape,
    function: fn(&'a A) -> R,
    recorder: fn(&R, &mut Recorder),
}

macro_rules! readers {
    ($($method:ident $(<$marker:ident>)?: $bound:path;)*) => {$(
        pub const fn $method$(<$marker>)?(self) -> Reduced<'a, A, R>
        where
            R: $bound,
        {
            Reduced { shape: R::SHAPE, function: self.0, recorder: R::record }
        }
    )*};
}

impl<'a, A: ?Sized, R> With<'a, A, R> {
    pub const fn new(function: fn(&'a A) -> R) -> Self {
        Self(function)
    }

    readers! {
        plain: Telemetry;
        number<M>: Number<M>;
        text<M>: Text<M>;
        count<M>: Count<M>;
        presence<M>: Presence<M>;
        values<M>: Values<AsIs, M>;
        text_values<M>: Values<AsText, M>;
    }
}

impl<'a, A: ?Sized, R> Reduced<'a, A, R> {
    #[inline]
    pub fn record(self, field: &'a A, out: &mut Recorder) {
        (self.recorder)(&(self.function)(field), out);
    }
}

/// Calls a closure that takes its argument's type from the field.
#[inline]
pub fn call<'a, A: ?Sized, R>(field: &'a A, function: impl FnOnce(&'a A) -> R) -> R {
    function(field)
}

/// Calls a closure that names its argument's type, to which the field is coerced.
#[inline]
pub fn call_typed<'a, A: ?Sized, R>(function: impl FnOnce(&'a A) -> R, field: &'a A) -> R {
    function(field)
}
