//! Sorts the changes between two manifests by whether they widen what is collected.

mod field;
mod rule;

use std::collections::BTreeMap;

use semver::Version;
use serde_json::Value;

pub use self::rule::{Effect, Rule};
use crate::manifest::notes::Notes;
use crate::manifest::{Consent, Event, Field, Manifest, text};

/// The changes from one manifest to another, with those that widen first.
#[derive(Debug, Default)]
pub struct Diff {
    pub changes: Vec<Change>,
}

/// One change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub rule: Rule,
    /// Where it is: `app`, `config`, `system`, or `event` and the event's name.
    pub place: String,
    /// The key or property that changed.
    pub key: String,
    /// What happened to it, as the rest of a sentence.
    pub detail: String,
}

impl Diff {
    /// Compares two manifests.
    pub fn between(old: &Manifest, new: &Manifest) -> Self {
        let mut diff = Self::default();
        diff.fields("config", &old.config, &new.config);
        diff.events(&old.events, &new.events);
        diff.fields("system", &old.system, &new.system);
        diff.names(old, new);
        diff.summaries(old, new);
        diff.delivery(old, new);
        diff.at("app", "manifest")
            .unknown(&old.unknown, &new.unknown);
        // The digests follow from the rest, so on their own they tell of something unseen.
        let [before, now] = [old, new].map(|manifest| {
            let rest = Manifest {
                schema_digest: String::new(),
                ..manifest.clone()
            };
            (
                rest.compute_digest(),
                [&manifest.digest, &manifest.schema_digest],
            )
        });
        if before.0 == now.0 && before.1 != now.1 && diff.count(Effect::Widens) == 0 {
            let detail = "changed, though nothing that it covers did";
            diff.at("app", "digest").note(Rule::NOT_UNDERSTOOD, detail);
        }
        diff.changes.sort_by_key(|change| change.rule.effect);
        diff
    }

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
        let line = |Change {
                        rule,
                        place,
                        key,
                        detail,
                    }: &Change| {
            let effect = format!(
                "{}{}",
                label(rule.effect),
                if rule.effect == Effect::Widens {
                    " "
                } else {
                    ""
                }
            );
            let sentence = text::line(&format!("{place} `{key}` {detail} [{}]", rule.name));
            format!("{effect}  {sentence}\n")
        };
        self.changes.iter().map(line).collect::<String>() + &self.verdict() + "\n"
    }

    fn at<'a>(&'a mut self, place: &'a str, key: &'a str) -> Spot<'a> {
        let changes = &mut self.changes;
        Spot {
            changes,
            place,
            key,
        }
    }

    fn fields(&mut self, place: &str, old: &[Field], new: &[Field]) {
        for (key, pair) in paired(old, new, |field| &field.key) {
            let mut spot = self.at(place, key);
            match pair {
                [Some(old), Some(new)] => field::compare(&mut spot, old, new),
                [None, Some(new)] => spot.note(Rule::KEY_ADDED, field::introduction(new)),
                [_, None] => spot.note(Rule::KEY_REMOVED, "is no longer collected"),
            }
        }
    }

    fn events(&mut self, old: &[Event], new: &[Event]) {
        for (name, pair) in paired(old, new, |event| &event.name) {
            let mut spot = self.at("event", name);
            match pair {
                [Some(old), Some(new)] => {
                    spot.notes(&old.notes(), &new.notes());
                    spot.unknown(&old.unknown, &new.unknown);
                }
                [None, Some(new)] => {
                    spot.note(
                        Rule::EVENT_ADDED,
                        described("is now counted", &new.description_with_notes()),
                    );
                }
                [_, None] => spot.note(Rule::EVENT_REMOVED, "is no longer counted"),
            }
            let [old, new] = pair.map(|event| event.map_or(&[][..], |event| &event.fields));
            self.fields(&format!("event {name}"), old, new);
        }
    }

    fn names(&mut self, old: &Manifest, new: &Manifest) {
        (self.at("app", "roles")).values(
            [Rule::ROLE_ADDED, Rule::ROLE_REMOVED],
            &old.roles,
            &new.roles,
        );
        (self.at("app", "entries")).values(
            [Rule::ENTRY_ADDED, Rule::ENTRY_REMOVED],
            &old.entries,
            &new.entries,
        );
        if old.app != new.app {
            let detail = format!(
                "is now `{}`, so opt-outs that users set for `{}` stop working",
                new.app, old.app
            );
            self.at("app", "name").note(Rule::APP_RENAMED, detail);
        }
        (self.at("app", "args_class")).text(
            Rule::TYPE_RENAMED,
            "value",
            Some(&old.args_class),
            Some(&new.args_class),
        );
        (self.at("app", "docs_url")).text(
            Rule::DOCS_URL_CHANGED,
            "value",
            old.docs_url.as_ref(),
            new.docs_url.as_ref(),
        );
    }

    fn summaries(&mut self, old: &Manifest, new: &Manifest) {
        for (name, pair) in paired(&old.summaries, &new.summaries, |summary| &summary.name) {
            let mut spot = self.at("summary", name);
            match pair {
                [Some(old), Some(new)] if old.key == new.key => {
                    spot.unknown(&old.unknown, &new.unknown)
                }
                [_, Some(new)] => {
                    spot.note(Rule::SUMMARY_ADDED, format!("now repeats `{}`", new.key))
                }
                [_, None] => spot.note(Rule::SUMMARY_REMOVED, "is no longer reported"),
            }
        }
    }

    /// Where reports go, how often, and on whose word.
    fn delivery(&mut self, old: &Manifest, new: &Manifest) {
        let rule = match new.endpoint {
            Some(_) => Rule::ENDPOINT_CHANGED,
            None => Rule::ENDPOINT_REMOVED,
        };
        (self.at("app", "endpoint")).text(
            rule,
            "value",
            old.endpoint.as_ref(),
            new.endpoint.as_ref(),
        );
        if old.consent != new.consent {
            let (rule, detail) = match new.consent {
                Consent::OptOut => (
                    Rule::CONSENT_OPT_OUT,
                    "is now opt-out: reports are sent unasked",
                ),
                Consent::OptIn => (Rule::CONSENT_OPT_IN, "is now opt-in: reports need a yes"),
            };
            self.at("app", "consent").note(rule, detail);
        }
        let (before, now) = (old.heartbeat_s, new.heartbeat_s);
        if before != now {
            let rule = if now < before {
                Rule::HEARTBEAT_FASTER
            } else {
                Rule::HEARTBEAT_SLOWER
            };
            self.at("app", "heartbeat_s")
                .note(rule, format!("is now {now}, and was {before}"));
        }
    }
}

/// One key or property, whose changes are being noted.
struct Spot<'a> {
    changes: &'a mut Vec<Change>,
    place: &'a str,
    key: &'a str,
}

impl Spot<'_> {
    fn note(&mut self, rule: Rule, detail: impl Into<String>) {
        self.changes.push(Change {
            rule,
            place: self.place.to_owned(),
            key: self.key.to_owned(),
            detail: detail.into(),
        });
    }

    fn text(&mut self, rule: Rule, what: &str, old: Option<&String>, new: Option<&String>) {
        if old != new {
            let [old, new] =
                [old, new].map(|text| text.map_or("none".to_owned(), |text| format!("\"{text}\"")));
            self.note(rule, format!("now has the {what} {new}, and had {old}"));
        }
    }

    fn notes(&mut self, old: &Notes, new: &Notes) {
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

    fn values(&mut self, [added, removed]: [Rule; 2], old: &[String], new: &[String]) {
        let pairs = paired(old, new, |value| value);
        for (rule, side, verb) in [(added, 0, "can now be"), (removed, 1, "can no longer be")] {
            let missing = pairs.iter().filter(|(_, pair)| pair[side].is_none());
            let values: Vec<String> = missing.map(|(value, _)| format!("\"{value}\"")).collect();
            if !values.is_empty() {
                self.note(rule, format!("{verb} {}", values.join(", ")));
            }
        }
    }

    fn unknown(&mut self, old: &BTreeMap<String, Value>, new: &BTreeMap<String, Value>) {
        let names = old
            .keys()
            .chain(new.keys().filter(|name| !old.contains_key(*name)));
        for name in names.filter(|name| old.get(*name) != new.get(*name)) {
            let detail = format!("changed its `{name}`, which this program does not know");
            self.note(Rule::NOT_UNDERSTOOD, detail);
        }
    }
}

/// The old and the new item of each name.
fn paired<'a, T>(
    old: &'a [T],
    new: &'a [T],
    name: fn(&T) -> &String,
) -> BTreeMap<&'a String, [Option<&'a T>; 2]> {
    let mut pairs = BTreeMap::<_, [_; 2]>::new();
    for (side, items) in [old, new].into_iter().enumerate() {
        for item in items {
            pairs.entry(name(item)).or_default()[side] = Some(item);
        }
    }
    pairs
}

fn described(sentence: &str, description: &str) -> String {
    match description {
        "" => format!("{sentence}, with no description"),
        _ => format!("{sentence}: {description}"),
    }
}
