//! What describes a type or field to a reader: its doc comment, and options such as `owner`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Expr, LitStr, Meta};

use super::{GivenOption, RawOption};
use crate::errors::Errors;

#[derive(Default)]
pub(crate) struct Notes {
    /// Expressions, since a doc comment may be an `include_str!`.
    docs: Vec<Expr>,
    description: Option<GivenOption<LitStr>>,
    purpose: Option<GivenOption<LitStr>>,
    owner: Option<GivenOption<LitStr>>,
    expires: Option<GivenOption<LitStr>>,
}

impl Notes {
    pub(super) fn from_docs(attrs: &[Attribute]) -> Self {
        let docs = attrs.iter().filter_map(|attr| match &attr.meta {
            Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(doc.value.clone()),
            _ => None,
        });
        Self {
            docs: docs.collect(),
            ..Self::default()
        }
    }

    /// The description, else the doc comment as one string.
    pub(crate) fn docs(&self) -> TokenStream {
        if let Some(GivenOption { value, .. }) = &self.description {
            return quote!(#value);
        }
        match &self.docs[..] {
            [] => quote!(""),
            [line] => quote!(#line),
            lines => quote!(::core::concat!(#(#lines, "\n"),*)),
        }
    }

    /// Those of `purpose`, `owner` and `expires` that were given.
    pub(crate) fn given(&self) -> impl Iterator<Item = &GivenOption<LitStr>> {
        [&self.purpose, &self.owner, &self.expires]
            .into_iter()
            .flatten()
    }

    pub(super) fn take_description(&mut self, entry: &RawOption, errors: &Errors) {
        let text = entry.text("\"What is reported.\"", errors);
        entry.store(&mut self.description, text, errors);
    }

    /// Takes the entry if it is `purpose`, `owner` or `expires`.
    pub(super) fn take(&mut self, entry: &RawOption, errors: &Errors) -> bool {
        let (slot, value) = match entry.name.to_string().as_str() {
            "purpose" => (&mut self.purpose, entry.text("\"why\"", errors)),
            "owner" => (&mut self.owner, entry.text("\"team\"", errors)),
            "expires" => (&mut self.expires, version(entry, errors)),
            _ => return false,
        };
        entry.store(slot, value, errors);
        true
    }
}

/// A full semantic version: `2` and `2.0` are `2.0.0`.
fn version(entry: &RawOption, errors: &Errors) -> Option<LitStr> {
    let written = entry.string("\"2.0.0\"", errors)?;
    let full = ["", ".0", ".0.0"]
        .map(|rest| written.value().trim().to_owned() + rest)
        .into_iter()
        .find(|full| semver::Version::parse(full).is_ok());
    if full.is_none() {
        let message = "`expires` needs a version of the host; write `expires = \"2.0.0\"`";
        errors.at(&written, message);
    }
    full.map(|full| LitStr::new(&full, written.span()))
}
