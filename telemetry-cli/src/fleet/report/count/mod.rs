//! Counts who has each value in a group, and makes the group's figures.

pub(super) mod counts;
pub(super) mod distributions;
pub(super) mod figures;
pub(super) mod holders;
pub(super) mod installs;
pub(super) mod quantiles;
