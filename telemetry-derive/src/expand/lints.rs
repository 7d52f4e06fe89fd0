//! Reads the compiler's own attributes that generated code has to respect.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::{Attribute, Meta};

use crate::ast::{Body, Container};

/// Allows `deprecated` only where the type needs it, as the lint may be forbidden elsewhere.
pub(super) fn allow_deprecated(container: &Container) -> Option<TokenStream> {
    let mut attrs: Vec<&Attribute> = container.input.attrs.iter().collect();
    attrs.extend(container.reported().flat_map(|field| &field.input.attrs));
    if let Body::Enum(variants) = &container.body {
        attrs.extend(variants.iter().flat_map(|variant| &variant.input.attrs));
    }
    let needs_it = |attr: &Attribute| {
        attr.path().is_ident("deprecated")
            || lists(attr, "allow", "deprecated")
            || lists(attr, "expect", "deprecated")
    };
    let is_needed = attrs.into_iter().any(needs_it);
    is_needed.then(|| quote!(#[allow(deprecated)]))
}

pub(super) fn is_packed(container: &Container) -> bool {
    let mut attrs = container.input.attrs.iter();
    attrs.any(|attr| lists(attr, "repr", "packed"))
}

fn lists(attr: &Attribute, name: &str, word: &str) -> bool {
    let is_word = |token| matches!(token, TokenTree::Ident(ident) if ident == word);
    matches!(&attr.meta, Meta::List(list)
        if list.path.is_ident(name) && list.tokens.clone().into_iter().any(is_word))
}
