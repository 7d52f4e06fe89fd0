//! Writes the impl: a const table, and one call for each field.

mod bounds;
mod lints;
mod literals;
mod member;
mod scope;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;

use self::member::Member;
use self::scope::{Scope, optional};
use crate::ast::{Body, Container, Field, Variant, is_silent};

pub(crate) fn implementation(container: &Container) -> TokenStream {
    let scope = Scope::new(container);
    let Scope { private, out } = &scope;
    let ident = &container.input.ident;
    let (impl_generics, type_generics, _) = container.input.generics.split_for_impl();
    let predicates = bounds::predicates(container, private);

    let mut members = Members {
        scope: &scope,
        table: Vec::new(),
    };
    let (form, body) = members.body(container);
    let extras = container.options.extras.iter().map(Member::extra);
    let extras = Vec::from_iter(extras.map(|extra| members.push(&extra, &quote!(self))));
    let table = members.table;

    let name = ident.unraw().to_string();
    let notes = scope.notes(&container.options.notes);
    let is_silent = is_silent(container.fields().into_iter());
    let is_named_by_clap = container.options.names.is_some();
    let allow = lints::allow_deprecated(container);
    let inherited = inherited_item_bound(container, private);
    let evaluation = evaluation(container, private);
    quote! {
        #allow
        const _: () = {
            #[automatically_derived]
            impl #impl_generics #private::Telemetry for #ident #type_generics
            where #(#predicates,)*
            {
                const SHAPE: &'static #private::Shape = &#private::Shape {
                    name: #name,
                    form: #form,
                    members: &[#(#table),*],
                    notes: #notes,
                    is_silent: #is_silent,
                    is_named_by_clap: #is_named_by_clap,
                };

                fn record(&self, #out: &mut #private::Recorder) {
                    #body
                    #(#extras)*
                }
            }

            #[automatically_derived]
            impl #impl_generics #private::Item for #ident #type_generics
            where #(#predicates,)* #inherited
            {}

            #evaluation
        };
    }
}

/// The errors, and an empty impl, so that no use of the type adds an error of its own.
pub(crate) fn fallback(container: &Container, error: &syn::Error) -> TokenStream {
    let Scope { private, .. } = Scope::new(container);
    let ident = &container.input.ident;
    let (impl_generics, type_generics, where_clause) = container.input.generics.split_for_impl();
    let error = error.to_compile_error();
    quote! {
        #error
        impl #impl_generics #private::Telemetry for #ident #type_generics #where_clause {
            const SHAPE: &'static #private::Shape = #private::Shape::REFUSED;
            fn record(&self, _: &mut #private::Recorder) {}
        }
        impl #impl_generics #private::Item for #ident #type_generics #where_clause {}
    }
}

/// A newtype may be in a sequence only if its field may, or bytes could hide in one.
fn inherited_item_bound(container: &Container, private: &TokenStream) -> Option<TokenStream> {
    let Body::Newtype(field) = &container.body else {
        return None;
    };
    let ty = field.ty();
    // The binder defers the check to the sequence; without it, a false bound is an error here.
    let is_unreduced = field.options.reducers().is_empty();
    is_unreduced.then(|| quote!(for<'__any> #ty: #private::Item))
}

/// Has the compiler evaluate the shape, and so its checks, even if nothing uses it yet.
fn evaluation(container: &Container, private: &TokenStream) -> Option<TokenStream> {
    let ident = &container.input.ident;
    let generics = &container.input.generics;
    let lifetimes: Vec<_> = generics.lifetimes().map(|_| quote!('static)).collect();
    (lifetimes.len() == generics.params.len()).then(|| {
        quote!(const _: &#private::Shape = <#ident<#(#lifetimes),*> as #private::Telemetry>::SHAPE;)
    })
}

/// Fills the table of members while it writes the code that records them, in the same order.
struct Members<'a> {
    scope: &'a Scope,
    table: Vec<TokenStream>,
}

impl Members<'_> {
    fn push(&mut self, member: &Member, value: &TokenStream) -> TokenStream {
        let record = member.record(self.scope, self.table.len(), value);
        self.table.push(member.entry(self.scope));
        record
    }

    fn body(&mut self, container: &Container) -> (TokenStream, TokenStream) {
        let private = &self.scope.private;
        let form = match &container.body {
            Body::Enum(variants) => return self.variants(container, variants),
            Body::Newtype(_) => quote!(#private::Form::Newtype),
            Body::Struct(_) | Body::Union => quote!(#private::Form::Struct),
        };
        let packed = lints::is_packed(container);
        let record = |field: &Field| {
            let name = &field.member;
            // A field of a packed struct may be unaligned, so it is copied out.
            let value = match packed {
                true => quote!(&{ self.#name }),
                false => quote!(&self.#name),
            };
            self.push(&Member::field(field), &value)
        };
        (form, container.reported().map(record).collect())
    }

    fn variants(
        &mut self,
        container: &Container,
        variants: &[Variant],
    ) -> (TokenStream, TokenStream) {
        let Scope { private, out } = self.scope;
        let (mut table, mut arms) = (Vec::new(), Vec::new());
        for variant in variants {
            let (ident, name) = (&variant.input.ident, &variant.name);
            if variant.options.skip.is_some()
                || (variant.flatten && !variant.fields[0].is_reported())
            {
                arms.push(quote!(Self::#ident { .. } => #out.excluded(),));
                continue;
            }
            let counting = variant.options.counting.as_ref();
            let counting = counting.map(|given| given.name.to_string());
            let (mut bindings, mut records) = (Vec::new(), Vec::new());
            for field in variant.fields.iter().filter(|field| field.is_reported()) {
                let binding = format_ident!("__{}", records.len(), span = Span::mixed_site());
                let name = &field.member;
                bindings.push(quote!(#name: ref #binding));
                let member = Member::field(field).in_tally(counting.is_some());
                records.push(self.push(&member, &binding.to_token_stream()));
            }
            let (index, payload, docs) = (table.len(), records.len(), variant.options.notes.docs());
            let (flatten, is_silent) = (variant.flatten, is_silent(variant.fields.iter()));
            let counted_as = optional(counting);
            table.push(quote! {
                #private::Variant {
                    name: #name, docs: #docs, payload: #payload, flatten: #flatten, is_silent: #is_silent,
                    counted_as: #counted_as,
                }
            });
            arms.push(
                quote!(Self::#ident { #(#bindings,)* .. } => { #out.index(#index); #(#records)* }),
            );
        }
        // As one expression, a plain enum's position takes no branch.
        let is_plain =
            |variant: &Variant| variant.fields.is_empty() && variant.options.skip.is_none();
        let body = if !variants.is_empty() && variants.iter().all(is_plain) {
            let idents = variants.iter().map(|variant| &variant.input.ident);
            let positions = 0..variants.len();
            quote!(#out.index(match *self { #(Self::#idents { .. } => #positions,)* });)
        } else {
            quote!(match *self { #(#arms)* })
        };
        let tag = optional(container.tag.as_ref());
        let form = quote!(#private::Form::Enum { variants: &[#(#table),*], tag: #tag });
        (form, body)
    }
}
