//! The rules for a manifest as a whole.

use super::changes::{Diff, described, paired};
use super::rule::{Effect, Rule};
use crate::manifest::{Consent, Event, Manifest, Survey};

impl Diff {
    /// Compares two manifests.
    pub fn between(old: &Manifest, new: &Manifest) -> Self {
        let mut diff = Self::default();
        diff.fields("config", &old.config, &new.config);
        diff.events(&old.events, &new.events);
        diff.fields("system", &old.system, &new.system);
        diff.fields("report", &old.report_keys(), &new.report_keys());
        diff.names(old, new);
        diff.summaries(old, new);
        diff.survey(old, new);
        diff.delivery(old, new);
        diff.at("app", "manifest")
            .unknown(&old.unknown, &new.unknown);
        // The digests follow from the rest, so if only they differ, a change has gone unseen.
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
        diff.sorted()
    }

    fn events(&mut self, old: &[Event], new: &[Event]) {
        for (name, pair) in paired(old, new, |event| &event.name) {
            let mut subject = self.at("event", name);
            match pair {
                [Some(old), Some(new)] => {
                    subject.counting(old, new);
                    subject.notes(&old.notes(), &new.notes());
                    subject.unknown(&old.unknown, &new.unknown);
                }
                [None, Some(new)] => {
                    subject.note(
                        Rule::EVENT_ADDED,
                        described("is now counted", &new.description_with_notes()),
                    );
                }
                [_, None] => subject.note(Rule::EVENT_REMOVED, "is no longer counted"),
            }
            if let [Some(old), Some(new)] = pair {
                self.measures(old, new);
            }
            let [old, new] = pair.map(|event| event.map_or(&[][..], |event| &event.fields));
            self.fields(&format!("event {name}"), old, new);
        }
    }

    fn names(&mut self, old: &Manifest, new: &Manifest) {
        self.at("app", "roles").values(
            [Rule::ROLE_ADDED, Rule::ROLE_REMOVED],
            &old.roles,
            &new.roles,
        );
        self.at("app", "entries").values(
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
        self.at("app", "args_class").text(
            Rule::TYPE_RENAMED,
            "value",
            Some(&old.args_class),
            Some(&new.args_class),
        );
        for (key, old, new) in [
            ("opt_out_hint", &old.opt_out_hint, &new.opt_out_hint),
            ("subcommand", &old.subcommand, &new.subcommand),
            ("contact", &old.contact, &new.contact),
            ("retention", &old.retention, &new.retention),
        ] {
            let (old, new) = (old.as_ref(), new.as_ref());
            self.at("app", key)
                .text(Rule::DESCRIPTION_CHANGED, "value", old, new);
        }
        self.at("app", "docs_url").text(
            Rule::DOCS_URL_CHANGED,
            "value",
            old.docs_url.as_ref(),
            new.docs_url.as_ref(),
        );
    }

    fn summaries(&mut self, old: &Manifest, new: &Manifest) {
        let is_renamed = |was: &String, key: &String| {
            !new.config.iter().any(|field| field.key == *was)
                && new
                    .config
                    .iter()
                    .any(|field| field.key == *key && field.was.as_ref() == Some(was))
        };
        for (name, pair) in paired(&old.summaries, &new.summaries, |summary| &summary.name) {
            let mut subject = self.at("summary", name);
            match pair {
                [Some(old), Some(new)] if old.key == new.key || is_renamed(&old.key, &new.key) => {
                    subject.unknown(&old.unknown, &new.unknown)
                }
                [_, Some(new)] => {
                    subject.note(Rule::SUMMARY_ADDED, format!("now repeats `{}`", new.key))
                }
                [_, None] => subject.note(Rule::SUMMARY_REMOVED, "is no longer reported"),
            }
        }
    }

    fn survey(&mut self, old: &Manifest, new: &Manifest) {
        for (key, pair) in paired(old.questions(), new.questions(), |question| &question.key) {
            let mut subject = self.at("question", key);
            match pair {
                [Some(old), Some(new)] => {
                    subject.values(
                        [Rule::ANSWER_ADDED, Rule::ANSWER_REMOVED],
                        &old.answers,
                        &new.answers,
                    );
                    subject.unknown(&old.unknown, &new.unknown);
                }
                [None, Some(new)] => {
                    let answers = new.answers.join("\", \"");
                    subject.note(
                        Rule::QUESTION_ADDED,
                        format!("is now in the survey, with the answers \"{answers}\""),
                    );
                }
                [_, None] => subject.note(Rule::QUESTION_REMOVED, "is no longer in the survey"),
            }
        }
        if let Some(new) = &new.survey {
            let usual = Survey::of(Vec::new());
            let (old, mut subject) = (
                old.survey.as_ref().unwrap_or(&usual),
                self.at("app", "survey"),
            );
            subject.values([Rule::KEY_ADDED, Rule::KEY_REMOVED], &old.keys, &new.keys);
            subject.unknown(&old.unknown, &new.unknown);
        }
    }

    /// Compares where reports go, how often they go, and what consent they need.
    fn delivery(&mut self, old: &Manifest, new: &Manifest) {
        let rule = match new.endpoint {
            Some(_) => Rule::ENDPOINT_CHANGED,
            None => Rule::ENDPOINT_REMOVED,
        };
        self.at("app", "endpoint").text(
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
                Consent::Survey if old.consent == Consent::OptIn => (
                    Rule::SURVEY_UNASKED,
                    "is now the survey: it is answered unasked, and reports need a yes",
                ),
                Consent::Survey => (
                    Rule::CONSENT_SURVEY,
                    "is now the survey: reports need a yes",
                ),
                Consent::OptIn => (Rule::CONSENT_OPT_IN, "is now opt-in: reports need a yes"),
            };
            self.at("app", "consent").note(rule, detail);
        }
        self.heartbeat("heartbeat_s", [old, new].map(|app| app.heartbeat_s));
        if old
            .slowest_heartbeat_s
            .or(new.slowest_heartbeat_s)
            .is_some()
        {
            let slowest = |app: &Manifest| app.slowest_heartbeat_s.unwrap_or(app.heartbeat_s);
            self.heartbeat("slowest_heartbeat_s", [old, new].map(slowest));
        }
    }

    fn heartbeat(&mut self, key: &str, [before, now]: [u64; 2]) {
        if before != now {
            let rule = if now < before {
                Rule::HEARTBEAT_FASTER
            } else {
                Rule::HEARTBEAT_SLOWER
            };
            self.at("app", key)
                .note(rule, format!("is now {now}, and was {before}"));
        }
    }
}
