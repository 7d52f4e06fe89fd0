//! The options of `#[telemetry(..)]` on a field.

use std::collections::BTreeSet;

use syn::{Attribute, Expr, ExprArray, Ident, Lit, LitStr};

use super::notes::Notes;
use super::{GivenOption, RawOption, as_literal, as_string};
use crate::errors::Errors;

#[derive(Default)]
pub(crate) struct FieldOptions {
    /// Whether the field has an attribute of ours, with or without options.
    pub(crate) present: bool,
    /// The name of each known option as written, and `telemetry` for a bare mark.
    pub(crate) written: Vec<Ident>,
    pub(crate) allow: Option<GivenOption<Expr>>,
    pub(crate) other: Option<GivenOption<LitStr>>,
    pub(crate) presence: Option<GivenOption<()>>,
    pub(crate) count: Option<GivenOption<()>>,
    pub(crate) changed: Option<GivenOption<Expr>>,
    pub(crate) bucket: Option<GivenOption<Vec<Expr>>>,
    pub(crate) values: Option<GivenOption<()>>,
    pub(crate) with: Option<GivenOption<Expr>>,
    pub(crate) rename: Option<GivenOption<LitStr>>,
    pub(crate) skip: Option<GivenOption<()>>,
    pub(crate) summary: Option<GivenOption<LitStr>>,
    pub(crate) survey: Option<GivenOption<()>>,
    pub(crate) flatten: Option<GivenOption<()>>,
    pub(crate) was: Option<GivenOption<LitStr>>,
    /// `by`, `histogram`, `max` and `sum`.
    measures: [Option<GivenOption<()>>; 4],
    pub(crate) notes: Notes,
}

impl FieldOptions {
    pub(crate) fn parse(attrs: &[Attribute], errors: &Errors) -> Self {
        let found = super::read(attrs, &["telemetry"], errors);
        let mut this = Self {
            present: found.present,
            notes: Notes::from_docs(attrs),
            ..Self::default()
        };
        if let Some(mark) = found.bare.first() {
            this.written.extend(mark.path().get_ident().cloned());
        }
        for again in found.bare.iter().skip(1) {
            errors.at(again, "`#[telemetry]` is given twice; remove one");
        }
        for entry in &found.entries {
            if this.take(entry, errors) {
                this.written.push(entry.name.clone());
            } else {
                entry.unknown("field", super::FIELD_OPTIONS, errors);
            }
        }
        this
    }

    /// The options of an `extra`, which is a `with` on the whole value.
    pub(super) fn computed(entry: &RawOption, errors: &Errors) -> Self {
        let mut this = Self {
            notes: Notes::from_docs(&entry.attrs),
            ..Self::default()
        };
        entry.store(&mut this.with, entry.function(errors), errors);
        this
    }

    fn take(&mut self, entry: &RawOption, errors: &Errors) -> bool {
        let text = |example| entry.text(example, errors);
        match entry.name.to_string().as_str() {
            "allow" => entry.store(&mut self.allow, allowlist(entry, errors), errors),
            "other" => entry.store(&mut self.other, text("\"other\""), errors),
            "presence" => entry.store(&mut self.presence, entry.flag(errors), errors),
            "count" => entry.store(&mut self.count, entry.flag(errors), errors),
            "changed" => entry.store(&mut self.changed, entry.expr("DEFAULT", errors), errors),
            "bucket" => entry.store(&mut self.bucket, edges(entry, errors), errors),
            "values" => entry.store(&mut self.values, entry.flag(errors), errors),
            "with" => entry.store(&mut self.with, entry.function(errors), errors),
            "rename" => entry.store(&mut self.rename, text("\"name\""), errors),
            "skip" => entry.store(&mut self.skip, entry.flag(errors), errors),
            "summary" => entry.store(&mut self.summary, text("\"name\""), errors),
            "survey" => entry.store(&mut self.survey, entry.flag(errors), errors),
            "flatten" => entry.store(&mut self.flatten, entry.flag(errors), errors),
            "was" => entry.store(&mut self.was, text("\"old_name\""), errors),
            "by" => entry.store(&mut self.measures[0], entry.flag(errors), errors),
            "histogram" => entry.store(&mut self.measures[1], entry.flag(errors), errors),
            "max" => entry.store(&mut self.measures[2], entry.flag(errors), errors),
            "sum" => entry.store(&mut self.measures[3], entry.flag(errors), errors),
            "description" => self.notes.take_description(entry, errors),
            _ => return self.notes.take(entry, errors),
        }
        true
    }

    /// The options that were written, of those that are named here.
    pub(crate) fn written_of(&self, names: &[&str]) -> impl Iterator<Item = &Ident> {
        let is_named = |written: &&Ident| names.iter().any(|name| *written == name);
        self.written.iter().filter(is_named)
    }

    /// What a tally is to do with the field.
    pub(crate) fn measures(&self) -> impl Iterator<Item = &Ident> {
        self.measures.iter().flatten().map(|given| &given.name)
    }

    /// The reducers, in the order in which they apply.
    pub(crate) fn reducers(&self) -> Vec<&'static str> {
        let all = [
            ("with", self.with.is_some()),
            ("values", self.values.is_some()),
            ("allow", self.allow.is_some()),
            ("presence", self.presence.is_some()),
            ("changed", self.changed.is_some()),
            ("count", self.count.is_some()),
            ("bucket", self.bucket.is_some()),
        ];
        let given = all.into_iter().filter(|(_, given)| *given);
        given.map(|(name, _)| name).collect()
    }
}

fn allowlist(entry: &RawOption, errors: &Errors) -> Option<Expr> {
    let expr = entry.expr("[\"a\", \"b\"]", errors)?;
    let remedy = "write `allow = [\"a\", \"b\"]`, or name a const";
    match &expr {
        Expr::Lit(_) => errors.at(&expr, format!("`allow` needs a list; {remedy}")),
        Expr::Array(list) if list.elems.is_empty() => {
            errors.at(list, format!("an empty list allows nothing; {remedy}"));
        }
        Expr::Array(list) if list.elems.iter().any(|item| as_string(item).is_some()) => {
            let mut seen = BTreeSet::new();
            for (item, literal) in literals(list) {
                let message = match literal {
                    Lit::Str(text) if seen.insert(text.value().to_ascii_lowercase()) => continue,
                    Lit::Str(_) => {
                        "this entry is listed twice, as `allow` ignores case; remove one"
                    }
                    _ => "`allow` lists text; put this entry in double quotes",
                };
                errors.at(item, message);
            }
        }
        Expr::Array(list) => {
            let mut seen = BTreeSet::new();
            for (item, literal) in literals(list) {
                match literal {
                    Lit::Int(number) if seen.insert(number.base10_digits()) => {}
                    Lit::Int(_) => errors.at(item, "this entry is listed twice; remove one"),
                    _ => errors.at(item, format!("`allow` lists text or integers; {remedy}")),
                }
            }
        }
        _ => {}
    }
    Some(expr)
}

fn literals(list: &ExprArray) -> impl Iterator<Item = (&Expr, &Lit)> {
    list.elems
        .iter()
        .filter_map(|item| Some((item, as_literal(item)?)))
}

fn edges(entry: &RawOption, errors: &Errors) -> Option<Vec<Expr>> {
    match entry.expr("[8, 64]", errors)? {
        Expr::Array(list) if !list.elems.is_empty() => {
            for text in list.elems.iter().filter_map(as_string) {
                errors.at(text, "an edge is a number; remove the quotes");
            }
            Some(list.elems.into_iter().collect())
        }
        other => {
            let message = "`bucket` needs a list of edges; write `bucket = [8, 64]`";
            errors.at(other, message);
            None
        }
    }
}
