//! The environment variables that the reporter reads, taken once.

use std::env::var_os;
use std::ffi::OsString;

use crate::app::{Declaration, Heartbeat};
use crate::environment::is_any;
use telemetry_format::manifest::Manifest;

/// From the innermost launcher out, as in `srun torchrun`. The first that is set decides.
pub(crate) const RANK_VARIABLES: [&str; 6] = [
    "RANK",
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "SLURM_PROCID",
    "LWS_WORKER_INDEX",
];

/// A variable's name. One that starts with `_` follows the app's prefix.
pub(crate) type Variable = &'static str;

pub(crate) const MODE: Variable = "_TELEMETRY";
pub(crate) const NO_USAGE_STATS: Variable = "_NO_USAGE_STATS";
pub(crate) const ENDPOINT: Variable = "_TELEMETRY_ENDPOINT";
pub(crate) const ACCEPT: Variable = "_TELEMETRY_ACCEPT";
pub(crate) const HEARTBEAT: Variable = "_TELEMETRY_HEARTBEAT";
pub(crate) const ROLE: Variable = "_TELEMETRY_ROLE";
pub(crate) const DEPLOYMENT: Variable = "_TELEMETRY_DEPLOYMENT";
/// Set for the process that a daily app starts.
pub(crate) const UPLOADER: Variable = "_TELEMETRY_UPLOADER";
pub(crate) const STATE: Variable = "_TELEMETRY_STATE";
pub(crate) const CARGO: Variable = "CARGO_MANIFEST_DIR";
pub(crate) const OPT_OUTS: [Variable; 3] = ["DO_NOT_TRACK", "TELEMETRY_DISABLED", NO_USAGE_STATS];

pub(crate) struct Variables {
    pub(crate) prefix: String,
    /// The variables that are set and not blank.
    values: Vec<(Variable, OsString)>,
}

impl Variables {
    /// The variables that can opt out. If one does, consent depends on nothing else.
    pub(crate) fn of_opt_outs(app: &Declaration) -> Self {
        let mut this = Self {
            prefix: Manifest::variable_prefix(app.name),
            values: Vec::new(),
        };
        this.read(&OPT_OUTS);
        this.read(&[MODE, DEPLOYMENT]);
        this
    }

    pub(crate) fn read_the_rest(&mut self) {
        self.read(&[ENDPOINT, ACCEPT, HEARTBEAT, ROLE, UPLOADER, CARGO]);
        self.read(&RANK_VARIABLES);
    }

    fn read(&mut self, variables: &[Variable]) {
        for &variable in variables {
            let value = var_os(self.name(variable)).filter(|value| !is_any(value, &[""]));
            self.values.extend(value.map(|value| (variable, value)));
        }
    }

    /// The name as users type it.
    pub(crate) fn name(&self, variable: Variable) -> String {
        match variable.starts_with('_') {
            true => self.prefix.clone() + variable,
            false => variable.to_owned(),
        }
    }

    pub(crate) fn get(&self, variable: Variable) -> Option<&OsString> {
        let found = self.values.iter().find(|(name, _)| *name == variable);
        found.map(|(_, value)| value)
    }

    pub(crate) fn text(&self, variable: Variable) -> Option<&str> {
        Some(self.get(variable)?.to_str()?.trim())
    }

    /// Anything but a whole number of seconds is ignored. So is 0, which is likelier to mean
    /// "never" than "as often as possible".
    pub(crate) fn heartbeat(&self, app: &Declaration) -> Heartbeat {
        let seconds = self.text(HEARTBEAT).and_then(|text| text.parse().ok());
        let seconds = seconds.filter(|seconds| *seconds > 0);
        seconds.map_or(app.heartbeat, Heartbeat::every)
    }

    pub(crate) fn role(&self, app: &Declaration) -> Option<&'static str> {
        declared(app.roles, self.text(ROLE)?)
    }

    /// The launcher's id as 32 lower-case hex digits, if it is that or a UUID.
    pub(crate) fn deployment(&self) -> Option<String> {
        let groups: Vec<&str> = self.text(DEPLOYMENT)?.split('-').collect();
        let lengths: Vec<usize> = groups.iter().map(|group| group.len()).collect();
        let digits = groups.concat().to_ascii_lowercase();
        let well_formed = matches!(lengths[..], [32] | [8, 4, 4, 4, 12]);
        (well_formed && digits.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(digits)
    }
}

/// The declared name that `wanted` spells. What is reported is never the caller's own text.
pub(crate) fn declared(names: &[&'static str], wanted: &str) -> Option<&'static str> {
    let mut names = names.iter().copied();
    names
        .clone()
        .find(|name| *name == wanted)
        .or_else(|| names.find(|name| name.eq_ignore_ascii_case(wanted.trim())))
}
