//! Writes one reported field: its entry in the table, and the call that records it.
//!
//! Both name the field's type in the same way and at the same span. The compiler therefore folds
//! their two complaints about an unsafe type into one error.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, Ident, Pat};

use super::literals::{wide_item_type, wide_type};
use super::scope::{Scope, optional};
use crate::ast::{Field, Mark};
use crate::options::GivenOption;
use crate::options::field::FieldOptions;

pub(super) struct Member<'a> {
    name: Option<TokenStream>,
    ty: TokenStream,
    options: &'a FieldOptions,
    /// The methods without arguments to call on the table's entry, such as `flatten`.
    flags: Vec<&'static str>,
}

impl<'a> Member<'a> {
    pub(super) fn field(field: &'a Field) -> Self {
        let flags = [
            field.flatten.then_some("flatten"),
            field.options.flatten.as_ref().map(|_| "has_fields"),
            (field.mark == Mark::Implied).then_some("implied"),
        ];
        Self {
            name: field.name.as_ref().map(ToTokens::to_token_stream),
            ty: field.ty().to_token_stream(),
            options: &field.options,
            flags: flags.into_iter().flatten().collect(),
        }
    }

    pub(super) fn in_tally(mut self, is_in_tally: bool) -> Self {
        self.flags.extend(is_in_tally.then_some("in_tally"));
        self
    }

    pub(super) fn extra(extra: &'a GivenOption<FieldOptions>) -> Self {
        Self {
            name: Some(extra.name.unraw().to_string().to_token_stream()),
            ty: quote!(Self),
            options: &extra.value,
            flags: vec!["extra"],
        }
    }

    /// The trait that reads the value: its method on `With`, and its path.
    fn reader(&self, private: &TokenStream) -> (&'static str, TokenStream) {
        let options = self.options;
        if options.presence.is_some() {
            ("presence", quote!(#private::Presence<_>))
        } else if options.count.is_some() {
            ("count", quote!(#private::Count<_>))
        } else if options.values.is_some() && options.allow.is_some() {
            ("text_values", quote!(#private::Values<#private::AsText, _>))
        } else if options.values.is_some() {
            ("values", quote!(#private::Values<#private::AsIs, _>))
        } else if options.allow.is_some() {
            ("text", quote!(#private::Text<_>))
        } else if options.bucket.is_some() {
            ("number", quote!(#private::Number<_>))
        } else {
            ("plain", quote!(#private::Marked))
        }
    }

    /// Expressions for the shape, and for the function that records the value.
    fn shape_and_recorder(&self, scope: &Scope) -> (TokenStream, TokenStream) {
        let (private, ty) = (&scope.private, &self.ty);
        let (method, reader) = self.reader(private);
        let Some(with) = &self.options.with else {
            let path = quote!(<#ty as #reader>);
            return (quote!(#path::SHAPE), quote!(#path::record));
        };
        let value = Ident::new("__value", Span::mixed_site());
        let call = call(&with.value, &value.to_token_stream(), private);
        let method = Ident::new(method, generated_at(&with.value));
        let reduced = quote!(#private::With::<#ty, _>::new(|#value| #call).#method());
        (quote!(#reduced.shape), quote!(#reduced.record))
    }

    pub(super) fn entry(&self, scope: &Scope) -> TokenStream {
        let (private, options) = (&scope.private, self.options);
        let shape = match options.changed {
            Some(_) => quote!(#private::Shape::BOOL),
            None => self.shape_and_recorder(scope).0,
        };
        let mut calls = Vec::new();
        let reducers = options.reducers().join("+");
        if !reducers.is_empty() {
            calls.push(quote!(.reducer(#reducers)));
        }
        if let Some(allow) = &options.allow {
            let entries = &allow.value;
            let other = optional(options.other.as_ref().map(|other| &other.value));

            let ty = wide_item_type(entries).unwrap_or_else(|| quote!(_));
            // `split_at` turns an array, a slice or a reference to either into a slice.
            calls.push(
                quote!(.allow::<#ty>(const { &(const { &#entries }).split_at(0).1 }, #other)),
            );
        }
        if let Some(bucket) = &options.bucket {
            let edges = bucket.value.iter().map(|edge| {
                let ty = wide_type(edge).unwrap_or_else(|| quote!(_));
                quote!(#private::EdgeOf::<#ty>(#edge).edge())
            });
            calls.push(quote!(.bucket(const { &[#(#edges),*] })));
        }
        if let Some(summary) = &options.summary {
            let name = &summary.value;
            calls.push(quote!(.summary(#name)));
        }
        if let Some(GivenOption { value, .. }) = &options.was {
            calls.push(quote!(.was(#value)));
        }
        calls.extend(options.survey.as_ref().map(|_| quote!(.survey())));
        calls.extend(options.measures().map(|measure| quote!(.#measure())));
        for flag in &self.flags {
            let flag = Ident::new(flag, Span::call_site());
            calls.push(quote!(.#flag()));
        }
        let (function, arguments) = match &self.name {
            Some(name) if calls.is_empty() && options.notes.given().next().is_none() => {
                let docs = options.notes.docs();
                (quote!(plain), quote!(#name, #shape, #docs))
            }
            name => {
                let (name, notes) = (optional(name.as_ref()), scope.notes(&options.notes));
                let member = quote!(#private::Member::new(#name, #shape, #notes) #(#calls)*);
                (quote!(checked), member)
            }
        };
        // A check that fails while the table is evaluated is reported at this call.
        let mut spans = self.ty.clone().into_iter().map(generated_at);
        let first = spans.next().unwrap_or_else(Span::call_site);
        let path = respanned(quote!(#private::Member::#function), first);
        quote_spanned!(spans.last().unwrap_or(first)=> #path(#arguments))
    }

    /// The statement that records `value`, a reference to the field at `position` in the table.
    pub(super) fn record(
        &self,
        scope: &Scope,
        position: usize,
        value: &TokenStream,
    ) -> TokenStream {
        let (Scope { private, out }, options) = (scope, self.options);
        if let Some(default) = &options.changed {
            let current = match &options.with {
                Some(with) => call(&with.value, value, private),
                None => quote!(*#value),
            };
            let default = &default.value;
            let differs = quote_spanned!(generated_at(default)=> !=);
            return quote!(#out.bool((#current) #differs (#default)););
        }
        let recorder = self.shape_and_recorder(scope).1;
        if options.allow.is_none() && options.bucket.is_none() {
            return quote!(#recorder(#value, #out););
        }
        let entry = quote!(&<Self as #private::Telemetry>::SHAPE.members[#position]);
        quote!(#out.choose(#entry, |#out| #recorder(#value, #out));)
    }
}

/// Calls the host's function so that `&PathBuf` coerces to `&Path`, and a closure needs no types.
fn call(function: &Expr, value: &TokenStream, private: &TokenStream) -> TokenStream {
    match function {
        Expr::Closure(closure) if matches!(closure.inputs.first(), Some(Pat::Type(_))) => {
            quote!(#private::call_typed(#closure, #value))
        }
        Expr::Closure(closure) => quote!(#private::call(#value, #closure)),
        path => quote!(#path(#value)),
    }
}

/// Points at the host's tokens, but is known to lints as generated code.
fn generated_at(tokens: impl ToTokens) -> Span {
    Span::call_site().located_at(tokens.span())
}

fn respanned(tokens: TokenStream, span: Span) -> TokenStream {
    let respan = |mut token: TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    tokens.into_iter().map(respan).collect()
}
