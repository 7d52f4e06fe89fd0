//! The name and effect of each kind of change.

use std::fmt;

/// What a change does to what is collected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// More can be learned, or by someone else.
    Widens,
    /// Less can be learned.
    Narrows,
    /// The same can be learned.
    Neutral,
}

impl fmt::Display for Effect {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Widens => "widens",
            Self::Narrows => "narrows",
            Self::Neutral => "neutral",
        })
    }
}

/// A kind of change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    /// As the output has it.
    pub name: &'static str,
    /// What such a change does.
    pub effect: Effect,
}

macro_rules! rules {
    ($($effect:ident: $($rule:ident $name:literal),*;)*) => {
        impl Rule {
            $($(pub(super) const $rule: Self = Self { name: $name, effect: Effect::$effect };)*)*

            /// Every rule.
            pub const ALL: &'static [Self] = &[$($(Self::$rule),*),*];
        }
    };
}

rules! {
    Widens:
        KEY_ADDED "key_added",
        EVENT_ADDED "event_added",
        VALUE_ADDED "value_added",
        VARIANT_ADDED "variant_added",
        ROLE_ADDED "role_added",
        ENTRY_ADDED "entry_added",
        SUMMARY_ADDED "summary_added",
        BUCKETS_FINER "buckets_finer",
        KIND_WIDENED "kind_widened",
        NULL_ADDED "null_added",
        REDUCER_REMOVED "reducer_removed",
        REDUCER_CHANGED "reducer_changed",
        ENDPOINT_CHANGED "endpoint_changed",
        CONSENT_OPT_OUT "consent_opt_out",
        SURVEY_UNASKED "survey_unasked",
        QUESTION_ADDED "question_added",
        ANSWER_ADDED "answer_added",
        HEARTBEAT_FASTER "heartbeat_faster",
        EXPIRY_LATER "expiry_later",
        OVERRIDDEN_ADDED "overridden_added",
        TALLY_REMOVED "tally_removed",
        MEASURE_ADDED "measure_added",
        SIGNAL_ADDED "signal_added",
        DEFAULT_ON "default_on",
        APP_RENAMED "app_renamed",
        NOT_UNDERSTOOD "not_understood";
    Narrows:
        KEY_REMOVED "key_removed",
        EVENT_REMOVED "event_removed",
        VALUE_REMOVED "value_removed",
        VARIANT_REMOVED "variant_removed",
        ROLE_REMOVED "role_removed",
        ENTRY_REMOVED "entry_removed",
        SUMMARY_REMOVED "summary_removed",
        BUCKETS_COARSER "buckets_coarser",
        KIND_NARROWED "kind_narrowed",
        NULL_REMOVED "null_removed",
        REDUCER_ADDED "reducer_added",
        ENDPOINT_REMOVED "endpoint_removed",
        CONSENT_OPT_IN "consent_opt_in",
        CONSENT_SURVEY "consent_survey",
        QUESTION_REMOVED "question_removed",
        ANSWER_REMOVED "answer_removed",
        HEARTBEAT_SLOWER "heartbeat_slower",
        OVERRIDDEN_REMOVED "overridden_removed",
        TALLY_ADDED "tally_added",
        MEASURE_REMOVED "measure_removed",
        SIGNAL_REMOVED "signal_removed",
        DEFAULT_OFF "default_off",
        EXPIRY_SOONER "expiry_sooner";
    Neutral:
        DESCRIPTION_CHANGED "description_changed",
        PURPOSE_CHANGED "purpose_changed",
        OWNER_CHANGED "owner_changed",
        DOCS_URL_CHANGED "docs_url_changed",
        KEY_RENAMED "key_renamed",
        LABEL_CHANGED "label_changed",
        TYPE_RENAMED "type_renamed";
}
