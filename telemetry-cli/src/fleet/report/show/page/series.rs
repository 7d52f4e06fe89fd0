//! One key in each week or release, as lists of numbers for the page's script.

use serde_json::Value;

use crate::fleet::report::answer::{Distribution, Share};
use crate::fleet::report::findings::trends::Step;

/// A key that has rates is followed by its rates, and any other by its shares.
pub(super) struct Series<'a>(Vec<Option<&'a Distribution>>);

impl<'a> Series<'a> {
    pub(super) fn of(key: &Distribution, steps: &'a [Step]) -> Self {
        // A week from before the key was marked has it in another unit.
        let is_alike =
            |its: &&Distribution| its.count.is_some() || its.units.is_some() == key.units.is_some();
        let find = |step: &'a Step| Distribution::find(&step.keys, key.section, &key.key);
        Self(
            steps
                .iter()
                .map(|step| find(step).filter(is_alike))
                .collect(),
        )
    }

    /// What the bases count.
    pub(super) fn unit(key: &Distribution) -> &'static str {
        key.count.map_or(key.unit.counted(), |_| key.occurrences())
    }

    pub(super) fn bases(&self) -> Option<String> {
        self.list(|key| key.count.unwrap_or(key.base()).to_string())
    }

    /// How many had the value. If that is not of the key's base, a slash and its own base follow.
    pub(super) fn amounts(&self, value: &Value) -> Option<String> {
        self.list(|key| match key.share_of(value) {
            Some(share @ Share { of: Some(of), .. }) => format!("{}/{of}", share.amount()),
            Some(share) => key
                .count
                .and(share.times())
                .unwrap_or(share.amount())
                .to_string(),
            None => String::new(),
        })
    }

    /// The position of the last step in which any report had the value.
    pub(super) fn last_with(&self, value: &Value) -> Option<usize> {
        let has =
            |key: &Option<&Distribution>| key.is_some_and(|key| key.share_of(value).is_some());
        self.0.iter().rposition(has)
    }

    /// Zero is empty.
    fn list(&self, text: impl Fn(&Distribution) -> String) -> Option<String> {
        let texts = Vec::from_iter(self.0.iter().map(|key| key.map(&text).unwrap_or_default()));
        self.0.iter().any(Option::is_some).then(|| texts.join(","))
    }
}
