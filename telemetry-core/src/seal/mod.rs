//! The third stage: makes a report of what was counted, and sets its marks. It does no I/O.

mod answer;
mod draw;
mod marks;
mod report;
mod spent;
mod values;

pub(crate) use self::answer::answer;
pub(crate) use self::draw::Draws;
pub(crate) use self::marks::{Marker, has_new_value};
pub(crate) use self::report::{Occasion, Sealed, Standing, seal};
pub(crate) use self::spent::Spent;
