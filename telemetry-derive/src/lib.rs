//! `#[derive(Telemetry)]`. Depend on `telemetry-core`, which re-exports and documents it.

#![forbid(unsafe_code)]

mod ast;

mod case;

mod errors;
mod expand;
#[cfg(test)]
mod fuzz;
mod options;
mod validate;

/// Declares which fields of a type may be reported.
#[proc_macro_derive(Telemetry, attributes(telemetry))]
pub fn derive_telemetry(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    derive(&syn::parse_macro_input!(input)).into()
}

fn derive(input: &syn::DeriveInput) -> proc_macro2::TokenStream {
    let errors = errors::Errors::default();
    let container = ast::Container::parse(input, &errors);
    validate::container(&container, &errors);
    match errors.finish() {
        Ok(()) => expand::implementation(&container),
        Err(error) => expand::fallback(&container, &error),
    }
}
