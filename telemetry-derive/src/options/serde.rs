//! The serde options that decide what users type. Serde reports its own errors.

use syn::{Attribute, LitStr};

use super::{RawOption, Value, as_string};
use crate::case::Case;
use crate::errors::Errors;

#[derive(Default)]
pub(crate) struct SerdeOptions {
    pub(crate) rename: Option<LitStr>,
    pub(crate) rename_all: Option<Case>,
    pub(crate) rename_all_fields: Option<Case>,
    pub(crate) tag: Option<LitStr>,
    pub(crate) flatten: bool,
    /// Skipped in either direction: `skip_serializing` is how a secret is usually hidden.
    pub(crate) skip: bool,
}

impl SerdeOptions {
    pub(crate) fn parse(attrs: &[Attribute]) -> Self {
        let mut this = Self::default();
        for entry in super::read(attrs, &["serde"], &Errors::default()).entries {
            let text = deserialize_side(&entry);
            let case = text.as_ref().and_then(|name| Case::named(&name.value()));
            match entry.name.to_string().as_str() {
                "rename" => this.rename = text.or(this.rename),
                "rename_all" => this.rename_all = case.or(this.rename_all),
                "rename_all_fields" => this.rename_all_fields = case.or(this.rename_all_fields),
                "tag" => this.tag = text,
                "flatten" => this.flatten = true,
                "skip" | "skip_serializing" | "skip_deserializing" => this.skip = true,
                _ => {}
            }
        }
        this
    }
}

/// `x` of `name = "x"` or `name(deserialize = "x")`.
fn deserialize_side(entry: &RawOption) -> Option<LitStr> {
    match &entry.value {
        Value::Flag => None,
        Value::Expr(expr) => as_string(expr).cloned(),
        Value::List(tokens) => super::split(tokens.clone(), &Errors::default())
            .iter()
            .find(|side| side.name == "deserialize")
            .and_then(deserialize_side),
    }
}
