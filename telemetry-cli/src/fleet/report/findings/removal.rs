//! Can I remove this option? The values that the manifests declare, by how many use them.

use serde_json::Value;

use crate::fleet::report::answer::{Distribution, Named, Section, Usage};

/// The config's keys, the items of its lists, and the roles and entries.
fn options(usage: &Usage) -> impl Iterator<Item = &Distribution> {
    usage.keys.iter().filter(|key| match key.section {
        Section::Config | Section::Items => true,
        Section::Session => matches!(&*key.key, "role" | "entry"),
        _ => false,
    })
}

/// The declared values that no report has, by key.
pub(crate) fn unused(usage: &Usage) -> Vec<(&Distribution, &[Value])> {
    let keys = options(usage).filter(|key| !key.unused.is_empty());
    keys.map(|key| (key, &key.unused[..])).collect()
}

/// The declared values that are in use, from the least used on.
pub(crate) fn least_used(usage: &Usage) -> Vec<(&Distribution, &Named)> {
    let mut all = Vec::new();
    for key in options(usage) {
        let is_declared =
            |one: &&Named| !one.value.is_null() && key.declared.names.contains(&one.value);
        all.extend(key.values.iter().filter(is_declared).map(|one| (key, one)));
    }
    all.sort_by_key(|(_, Named { share, .. })| (share.amount(), share.runs_outside, share.runs));
    all
}
