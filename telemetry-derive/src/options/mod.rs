//! Splits an attribute into its options. The submodules give them meaning.

pub(crate) mod clap;
pub(crate) mod container;
pub(crate) mod field;
pub(crate) mod notes;
pub(crate) mod serde;
pub(crate) mod variant;

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Expr, Ident, Lit, LitStr, Meta, Token};

use crate::errors::Errors;

const FIELD_OPTIONS: &[&str] = &[
    "allow",
    "other",
    "presence",
    "count",
    "changed",
    "bucket",
    "values",
    "with",
    "rename",
    "skip",
    "summary",
    "survey",
    "flatten",
    "description",
    "was",
    "by",
    "sum",
    "max",
    "histogram",
    "purpose",
    "owner",
    "expires",
];

const TYPE_OPTIONS: &[&str] = &[
    "all",
    "exhaustive",
    "extra",
    "rename_all",
    "names",
    "bound",
    "crate",
    "purpose",
    "owner",
    "expires",
];

const VARIANT_OPTIONS: &[&str] = &["rename", "skip", "description", "tally", "snapshot"];

/// `name`, `name = value` or `name(list)`.
pub(crate) struct RawOption {
    /// Doc comments, which only an entry of `extra(..)` may have.
    attrs: Vec<Attribute>,
    name: Ident,
    value: Value,
}

enum Value {
    Flag,
    Expr(Box<Expr>),
    List(TokenStream),
}

/// An option that was given, with the token that an error about it points at.
pub(crate) struct GivenOption<T> {
    pub(crate) name: Ident,
    pub(crate) value: T,
}

impl RawOption {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        let name = input
            .call(Ident::parse_any)
            .map_err(|error| syn::Error::new(error.span(), "expected the name of an option"))?;
        let value = if input.parse::<Option<Token![=]>>()?.is_some() {
            if input.is_empty() || input.peek(Token![,]) {
                let message = format!("expected a value after `{name} =`");
                return Err(syn::Error::new(name.span(), message));
            }
            Value::Expr(input.parse()?)
        } else if input.peek(syn::token::Paren) {
            Value::List(input.parse::<proc_macro2::Group>()?.stream())
        } else {
            Value::Flag
        };
        if !input.is_empty() && !input.peek(Token![,]) {
            return Err(input.error("expected `,` between options"));
        }
        Ok(Self { attrs, name, value })
    }

    fn flag(&self, errors: &Errors) -> Option<()> {
        if !matches!(self.value, Value::Flag) {
            let name = &self.name;
            errors.at(name, format!("`{name}` takes no value; write `{name}`"));
        }
        Some(())
    }

    fn expr(&self, example: &str, errors: &Errors) -> Option<Expr> {
        let Value::Expr(expr) = &self.value else {
            let name = &self.name;
            let message = format!("`{name}` needs a value; write `{name} = {example}`");
            errors.at(name, message);
            return None;
        };
        Some(ungrouped(expr).clone())
    }

    fn string(&self, example: &str, errors: &Errors) -> Option<LitStr> {
        let expr = self.expr(example, errors)?;
        let string = as_string(&expr).cloned();
        if string.is_none() {
            let name = &self.name;
            let message = format!("`{name}` needs a string; write `{name} = {example}`");
            errors.at(expr, message);
        }
        string
    }

    fn text(&self, example: &str, errors: &Errors) -> Option<LitStr> {
        let string = self.string(example, errors)?;
        if string.value().trim().is_empty() {
            let name = &self.name;
            let message = format!("`{name}` cannot be empty; write `{name} = {example}`");
            errors.at(&string, message);
        }
        Some(string)
    }

    /// A path or a closure.
    fn function(&self, errors: &Errors) -> Option<Expr> {
        let expr = self.expr("path::to::function", errors)?;
        match &expr {
            Expr::Path(_) => return Some(expr),
            Expr::Closure(closure) if closure.inputs.len() == 1 => return Some(expr),
            _ => {}
        }
        let name = &self.name;
        let message = format!(
            "`{name}` needs a function of one argument; \
             write a path without quotes, or a closure such as `|value| value.len()`"
        );
        errors.at(expr, message);
        None
    }

    fn store<T>(&self, slot: &mut Option<GivenOption<T>>, value: Option<T>, errors: &Errors) {
        let name = self.name.clone();
        if slot.is_some() {
            errors.at(&name, format!("`{name}` is given twice; remove one"));
        } else {
            *slot = value.map(|value| GivenOption { name, value });
        }
    }

    fn unknown(&self, place: &str, known: &[&str], errors: &Errors) {
        let name = self.name.to_string();
        let homes = [
            ("field", FIELD_OPTIONS),
            ("type", TYPE_OPTIONS),
            ("variant", VARIANT_OPTIONS),
        ];
        let message = match homes.iter().find(|(_, names)| names.contains(&&*name)) {
            Some((home, _)) => format!("`{name}` does not apply to a {place}; put it on a {home}"),
            None => format!(
                "unknown option `{name}`; a {place} takes `{}`",
                known.join("`, `")
            ),
        };
        errors.at(&self.name, message);
    }
}

/// The entries of a comma-separated list. A malformed entry does not hide the later entries.
fn split(tokens: TokenStream, errors: &Errors) -> Vec<RawOption> {
    let mut entries = Vec::new();
    let parser = |input: ParseStream| {
        while !input.is_empty() {
            match RawOption::parse(input) {
                Ok(entry) => entries.push(entry),
                Err(error) => errors.push(error),
            }
            while !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
                input.parse::<TokenTree>()?;
            }
        }
        Ok(())
    };
    if let Err(error) = parser.parse2(tokens) {
        errors.push(error);
    }
    entries
}

/// What the attributes of some names hold.
#[derive(Default)]
struct Attributes<'a> {
    /// The attributes that have no options.
    bare: Vec<&'a Attribute>,
    entries: Vec<RawOption>,
    /// Whether there is any such attribute, even a malformed attribute.
    present: bool,
}

fn read<'a>(attrs: &'a [Attribute], names: &[&str], errors: &Errors) -> Attributes<'a> {
    let mut found = Attributes::default();
    let is_named = |attr: &&Attribute| names.iter().any(|name| attr.path().is_ident(name));
    for attr in attrs.iter().filter(is_named) {
        found.present = true;
        match &attr.meta {
            Meta::List(list) if !list.tokens.is_empty() => {
                found.entries.extend(split(list.tokens.clone(), errors));
            }
            Meta::List(_) | Meta::Path(_) => found.bare.push(attr),
            Meta::NameValue(_) => errors.at(
                attr,
                "options go in parentheses; write `#[telemetry]` or `#[telemetry(..)]`",
            ),
        }
    }
    for attr in found.entries.iter().flat_map(|entry| &entry.attrs) {
        errors.at(attr, "an option takes no attribute; move it to the item");
    }
    found
}

/// Looks through the invisible group that `macro_rules!` puts around a fragment.
fn ungrouped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungrouped(&group.expr),
        other => other,
    }
}

fn as_literal(expr: &Expr) -> Option<&Lit> {
    match ungrouped(expr) {
        Expr::Lit(literal) => Some(&literal.lit),
        _ => None,
    }
}

pub(crate) fn as_string(expr: &Expr) -> Option<&LitStr> {
    match as_literal(expr)? {
        Lit::Str(string) => Some(string),
        _ => None,
    }
}
