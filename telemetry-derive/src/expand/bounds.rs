//! Works out the where-clause: only what is reported is bounded.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Generics, Type};

use crate::ast::{Container, Field, name_and_arguments};

/// The type's own predicates, and those that its reported fields need.
pub(super) fn predicates(container: &Container, private: &TokenStream) -> Vec<TokenStream> {
    let generics = &container.input.generics;
    let clause = generics.where_clause.iter();
    let mut predicates = Vec::from_iter(
        clause
            .flat_map(|clause| &clause.predicates)
            .map(ToTokens::to_token_stream),
    );
    if let Some(bound) = &container.options.bound {
        predicates.extend(bound.value.iter().map(ToTokens::to_token_stream));
        return predicates;
    }
    for field in container.reported() {
        if let Some((ty, bound)) = needed(field, private)
            && names_a_parameter(ty.to_token_stream(), generics)
        {
            predicates.push(quote!(#ty: #bound));
        }
    }
    predicates
}

/// The type to bound, and its bound. The other reducers work from the bounds that the author wrote, such as `T: AsRef<str>`.
fn needed<'a>(field: &Field<'a>, private: &TokenStream) -> Option<(&'a Type, TokenStream)> {
    match field.options.reducers()[..] {
        [] | ["bucket"] => Some((pointee(field.ty()), quote!(#private::Telemetry))),
        ["values"] | ["values", "bucket"] => Some((map_value(field.ty())?, quote!(#private::Item))),
        _ => None,
    }
}

/// `T` of `&'a T` or `Option<&'a T>`. Two bounds that differ only in a lifetime are ambiguous.
fn pointee(ty: &Type) -> &Type {
    match (ty, name_and_arguments(ty)) {
        (Type::Reference(reference), _) => pointee(&reference.elem),
        (_, Some((name, inner)))
            if name == "Option" && matches!(inner[..], [Type::Reference(_)]) =>
        {
            pointee(inner[0])
        }
        _ => ty,
    }
}

/// `V` of `Map<K, V>`, looking through `Option` and pointers.
fn map_value(ty: &Type) -> Option<&Type> {
    match name_and_arguments(ty)?.1[..] {
        [inner] => map_value(inner),
        [_, value, ..] => Some(value),
        [] => None,
    }
}

fn names_a_parameter(tokens: TokenStream, generics: &Generics) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => generics.type_params().any(|param| param.ident == ident),
        TokenTree::Group(group) => names_a_parameter(group.stream(), generics),
        _ => false,
    })
}
