//! What a packager has allowed, by `TELEMETRY_BUILD` in the environment of the build.

use crate::app::Declaration;

/// It lowers what any app in the build does, and changes no manifest.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Build {
    AsDeclared,
    OptIn,
    Off,
}

pub(super) const BUILD: Build = match option_env!("TELEMETRY_BUILD") {
    None => Build::AsDeclared,
    Some(value) => match value.trim_ascii() {
        word if word.is_empty() => Build::AsDeclared,
        word if word.eq_ignore_ascii_case("opt-in") => Build::OptIn,
        word if word.eq_ignore_ascii_case("off") => Build::Off,
        _ => panic!("TELEMETRY_BUILD is not understood; set it to `opt-in` or `off`, or unset it"),
    },
};

/// Whether nothing at all is sent without a yes.
pub(crate) fn is_opt_in(app: &Declaration) -> bool {
    app.opt_in || BUILD == Build::OptIn
}

/// Whether full reports need a yes.
pub(crate) fn needs_a_yes(app: &Declaration) -> bool {
    is_opt_in(app) || app.survey_by_default
}
