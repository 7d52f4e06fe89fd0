//! A list of changes, and how one is added to it.

use semver::Version;

use super::rule::{Effect, Rule};
use crate::json::Json;
use crate::manifest::Notes;
use crate::record::Unknown;
use crate::{sort, text};

/// The changes from one declaration to another, with those that widen first.
#[derive(Debug, Default)]
pub struct Diff {
    /// Each of them.
    pub changes: Vec<Change>,
}

/// One change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The rule that found it.
    pub rule: Rule,
    /// Where it is: `app`, `config`, `system`, `report`, or a word such as `event` and a name.
    pub place: String,
    /// The key or property that changed.
    pub key: String,
    /// What happened to it, as the rest of a sentence.
    pub detail: String,
}

impl Diff {
    /// How many changes have this effect.
    pub fn count(&self, effect: Effect) -> usize {
        self.changes
            .iter()
            .filter(|change| change.rule.effect == effect)
            .count()
    }

    /// The answer to the reviewer's question, in one sentence.
    pub fn verdict(&self) -> String {
        let [widens, narrows, neutral] =
            [Effect::Widens, Effect::Narrows, Effect::Neutral].map(|effect| self.count(effect));
        let answer = match (widens, narrows, neutral) {
            (0, 0, 0) => return "Nothing changes in what is collected.".to_owned(),
            (0, 0, _) => "This collects the same",
            (0, _, _) => "This collects less",
            _ => "This collects more",
        };
        format!("{answer}: {widens} widening, {narrows} narrowing, {neutral} neutral.")
    }

    /// A line for each change, and the verdict. `label` may colour an effect's name.
    pub fn text(&self, label: impl Fn(Effect) -> String) -> String {
        let line = |change: &Change| {
            let Change {
                rule,
                place,
                key,
                detail,
            } = change;
            let gap = if rule.effect == Effect::Widens {
                "   "
            } else {
                "  "
            };
            let sentence = text::line(&format!("{place} `{key}` {detail} [{}]", rule.name));
            format!("{}{gap}{sentence}\n", label(rule.effect))
        };
        self.changes.iter().map(line).collect::<String>() + &self.verdict() + "\n"
    }

    pub(super) fn at<'a>(&'a mut self, place: &'a str, key: &'a str) -> Subject<'a> {
        let changes = &mut self.changes;
        Subject {
            changes,
            place,
            key,
        }
    }

    pub(super) fn sorted(mut self) -> Self {
        sort::by_key(&mut self.changes, |change| change.rule.effect);
        self
    }
}

/// One key or property, whose changes are being noted.
pub(super) struct Subject<'a> {
    changes: &'a mut Vec<Change>,
    place: &'a str,
    key: &'a str,
}

impl Subject<'_> {
    pub(super) fn note(&mut self, rule: Rule, detail: impl Into<String>) {
        self.changes.push(Change {
            rule,
            place: self.place.to_owned(),
            key: self.key.to_owned(),
            detail: detail.into(),
        });
    }

    pub(super) fn text(
        &mut self,
        rule: Rule,
        what: &str,
        old: Option<&String>,
        new: Option<&String>,
    ) {
        if old != new {
            let [old, new] =
                [old, new].map(|text| text.map_or("none".to_owned(), |text| format!("\"{text}\"")));
            self.note(rule, format!("now has the {what} {new}, and had {old}"));
        }
    }

    pub(super) fn notes(&mut self, old: &Notes, new: &Notes) {
        // No expiry is the latest of all.
        let expiry = match [old, new].map(|notes| notes.expires.map(|text| Version::parse(text))) {
            [Some(Err(_)), _] | [_, Some(Err(_))] => Rule::NOT_UNDERSTOOD,
            [Some(Ok(before)), Some(Ok(now))] if now < before => Rule::EXPIRY_SOONER,
            [None, _] => Rule::EXPIRY_SOONER,
            [Some(_), _] => Rule::EXPIRY_LATER,
        };
        self.text(expiry, "expiry", old.expires, new.expires);
        let [before, now] = [old, new].map(|notes| Some(notes.description));
        self.text(Rule::DESCRIPTION_CHANGED, "description", before, now);
        self.text(Rule::PURPOSE_CHANGED, "purpose", old.purpose, new.purpose);
        self.text(Rule::OWNER_CHANGED, "owner", old.owner, new.owner);
    }

    pub(super) fn values(&mut self, [added, removed]: [Rule; 2], old: &[String], new: &[String]) {
        let pairs = paired(old, new, |value| value);
        for (rule, side, verb) in [(added, 0, "can now be"), (removed, 1, "can no longer be")] {
            let missing = pairs.iter().filter(|(_, pair)| pair[side].is_none());
            let values: Vec<String> = missing.map(|(value, _)| format!("\"{value}\"")).collect();
            if !values.is_empty() {
                self.note(rule, format!("{verb} {}", values.join(", ")));
            }
        }
    }

    pub(super) fn unknown(&mut self, old: &Unknown, new: &Unknown) {
        let canonical = |(_, value): &(String, Json)| value.clone().canonical();
        for (name, [old, new]) in paired(&old.0, &new.0, |(name, _)| name) {
            if old.map(canonical) == new.map(canonical) {
                continue;
            }
            if name == "notes" {
                self.note(
                    Rule::DESCRIPTION_CHANGED,
                    "has notes of a later release that changed",
                );
                continue;
            }
            let detail = format!("changed its `{name}`, which this program does not know");
            self.note(Rule::NOT_UNDERSTOOD, detail);
        }
    }
}

/// The old and the new item of each name, sorted by name.
pub(super) fn paired<'a, T>(
    old: &'a [T],
    new: &'a [T],
    name: fn(&T) -> &String,
) -> Vec<(&'a String, [Option<&'a T>; 2])> {
    let old = old.iter().map(|item| (name(item), [Some(item), None]));
    let new = new.iter().map(|item| (name(item), [None, Some(item)]));
    let mut pairs = Vec::from_iter(old.chain(new));
    sort::by_key(&mut pairs, |(name, _)| *name);
    pairs.dedup_by(|(name, [old, new]), (kept_name, kept)| {
        if name == kept_name {
            *kept = [old.or(kept[0]), new.or(kept[1])];
        }
        name == kept_name
    });
    pairs
}

pub(super) fn described(sentence: &str, description: &str) -> String {
    match description {
        "" => format!("{sentence}, with no description"),
        _ => format!("{sentence}: {description}"),
    }
}
