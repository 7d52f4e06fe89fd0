//! The options of `#[telemetry(..)]` on a type.

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Path, Token, WherePredicate};

use super::field::FieldOptions;
use super::notes::Notes;
use super::{GivenOption, RawOption, Value, as_string};
use crate::case::Case;
use crate::errors::Errors;

#[derive(Default)]
pub(crate) struct ContainerOptions {
    pub(crate) all: Option<GivenOption<()>>,
    pub(crate) exhaustive: Option<GivenOption<()>>,
    pub(crate) extras: Vec<GivenOption<FieldOptions>>,
    pub(crate) rename_all: Option<GivenOption<Case>>,
    /// `names = "clap"`.
    pub(crate) names: Option<GivenOption<()>>,
    pub(crate) bound: Option<GivenOption<Vec<WherePredicate>>>,
    pub(crate) krate: Option<GivenOption<Path>>,
    pub(crate) notes: Notes,
}

impl ContainerOptions {
    pub(crate) fn parse(attrs: &[Attribute], errors: &Errors) -> Self {
        let found = super::read(attrs, &["telemetry"], errors);
        let mut this = Self {
            notes: Notes::from_docs(attrs),
            ..Self::default()
        };
        for mark in found.bare {
            let message = "`#[telemetry]` marks a field; \
                           to mark every field of this type, write `#[telemetry(all)]`";
            errors.at(mark, message);
        }
        for entry in &found.entries {
            match entry.name.to_string().as_str() {
                "all" => entry.store(&mut this.all, entry.flag(errors), errors),
                "exhaustive" => entry.store(&mut this.exhaustive, entry.flag(errors), errors),
                "extra" => this.take_extras(entry, errors),
                "rename_all" => entry.store(&mut this.rename_all, case(entry, errors), errors),
                "names" => entry.store(&mut this.names, names(entry, errors), errors),
                "bound" => entry.store(&mut this.bound, bound(entry, errors), errors),
                "crate" => entry.store(&mut this.krate, crate_path(entry, errors), errors),
                _ if this.notes.take(entry, errors) => {}
                _ => entry.unknown("type", super::TYPE_OPTIONS, errors),
            }
        }
        this
    }

    fn take_extras(&mut self, entry: &RawOption, errors: &Errors) {
        let tokens = match &entry.value {
            Value::List(tokens) if !tokens.is_empty() => tokens.clone(),
            _ => {
                let message = "`extra` needs a key and a function; write `extra(name = function)`";
                return errors.at(&entry.name, message);
            }
        };
        for extra in super::split(tokens, errors) {
            let value = FieldOptions::computed(&extra, errors);
            let name = extra.name;
            if self.extras.iter().any(|earlier| earlier.name == name) {
                errors.at(&name, format!("`{name}` is given twice; remove one"));
            }
            self.extras.push(GivenOption { name, value });
        }
    }
}

fn case(entry: &RawOption, errors: &Errors) -> Option<Case> {
    let name = entry.string("\"snake_case\"", errors)?;
    let case = Case::named(&name.value());
    if case.is_none() {
        errors.at(name, format!("unknown case; use one of {}", Case::names()));
    }
    case
}

fn names(entry: &RawOption, errors: &Errors) -> Option<()> {
    let source = entry.string("\"clap\"", errors)?;
    if source.value() != "clap" {
        let message = "`names` can only be \"clap\"; to follow serde's names, remove it";
        errors.at(source, message);
    }
    Some(())
}

fn bound(entry: &RawOption, errors: &Errors) -> Option<Vec<WherePredicate>> {
    let text = entry.string("\"T: Telemetry\"", errors)?;
    let parsed = text.parse_with(Punctuated::<WherePredicate, Token![,]>::parse_terminated);
    if parsed.is_err() {
        let message = "`bound` needs where-predicates; write `bound = \"T: Telemetry\"`";
        errors.at(text, message);
    }
    parsed.ok().map(Vec::from_iter)
}

fn crate_path(entry: &RawOption, errors: &Errors) -> Option<Path> {
    let expr = entry.expr("path::to::telemetry_core", errors)?;
    let path = match &expr {
        Expr::Path(path) => Some(path.path.clone()),
        other => as_string(other).and_then(|text| text.parse().ok()),
    };
    if path.is_none() {
        let message = "`crate` needs a path; write `crate = path::to::telemetry_core`";
        errors.at(expr, message);
    }
    path
}
