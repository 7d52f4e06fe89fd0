//! Shows the answer as text, as CSV or as a page.

pub(super) mod csv;
pub(super) mod destination;
pub(super) mod page;
pub(super) mod panel;
pub(super) mod serve;
pub(super) mod text;
pub(super) mod view;
