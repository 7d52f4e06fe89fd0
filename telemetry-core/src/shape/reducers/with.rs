//! `with`: learns the type that the host's function returns, which generated code cannot name.

use super::{AsIs, AsText, Count, Number, Presence, Text, Values};
use crate::shape::{Marked, Recorder, Shape};

/// The lifetime is named so that the result may borrow from the field.
pub struct With<'a, A: ?Sized, R>(fn(&'a A) -> R);

/// A function, and the reducer that reads its result.
pub struct Reduced<'a, A: ?Sized, R> {
    pub shape: &'static Shape,
    function: fn(&'a A) -> R,
    recorder: fn(&R, &mut Recorder),
}

// The readers are written out, as an error would quote a macro's source to the host.
impl<'a, A: ?Sized, R> With<'a, A, R> {
    pub const fn new(function: fn(&'a A) -> R) -> Self {
        Self(function)
    }

    const fn read(
        self,
        shape: &'static Shape,
        recorder: fn(&R, &mut Recorder),
    ) -> Reduced<'a, A, R> {
        let function = self.0;
        Reduced {
            shape,
            function,
            recorder,
        }
    }

    pub const fn plain(self) -> Reduced<'a, A, R>
    where
        R: Marked,
    {
        self.read(R::SHAPE, R::record)
    }

    pub const fn number<M>(self) -> Reduced<'a, A, R>
    where
        R: Number<M>,
    {
        self.read(R::SHAPE, R::record)
    }

    pub const fn text<M>(self) -> Reduced<'a, A, R>
    where
        R: Text<M>,
    {
        self.read(R::SHAPE, R::record)
    }

    pub const fn count<M>(self) -> Reduced<'a, A, R>
    where
        R: Count<M>,
    {
        self.read(R::SHAPE, R::record)
    }

    pub const fn presence<M>(self) -> Reduced<'a, A, R>
    where
        R: Presence<M>,
    {
        self.read(R::SHAPE, R::record)
    }

    pub const fn values<M>(self) -> Reduced<'a, A, R>
    where
        R: Values<AsIs, M>,
    {
        self.read(R::SHAPE, R::record)
    }

    pub const fn text_values<M>(self) -> Reduced<'a, A, R>
    where
        R: Values<AsText, M>,
    {
        self.read(R::SHAPE, R::record)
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
