//! The clap options that decide what users type. Clap reports its own errors.

use heck::{ToKebabCase, ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use syn::ext::IdentExt;
use syn::{Attribute, Expr, Ident, LitStr};

use super::{RawOption, Value, as_string};
use crate::errors::Errors;

/// Spells a Rust name as `rename_all` says. Clap parts words by heck's rules, and not by serde's.
pub(crate) type Casing = fn(&str) -> String;

pub(crate) const KEBAB: Casing = |name| name.to_kebab_case();

pub(crate) struct ClapOptions {
    /// For this item, and for its fields or variants.
    pub(crate) casing: Casing,
    /// The value of `name` or `id`.
    assigned: Option<Expr>,
    long: Option<Expr>,
    pub(crate) flatten: bool,
    pub(crate) skip: bool,
}

impl ClapOptions {
    pub(crate) fn parse(attrs: &[Attribute], ident: Option<&Ident>, casing: Casing) -> Self {
        let mut this = Self {
            casing,
            assigned: None,
            long: None,
            flatten: false,
            skip: false,
        };
        let names = ["arg", "command", "value", "clap", "structopt"];
        // In order, since a bare `long` takes the name and the casing that stand before it.
        for entry in super::read(attrs, &names, &Errors::default()).entries {
            match (entry.name.to_string().as_str(), value(&entry)) {
                ("name" | "id", value) => this.assigned = value,
                ("long", value) => this.long = value.or_else(|| Some(this.cased(ident?))),
                ("rename_all", Some(name)) => this.casing = named_casing(&name).unwrap_or(casing),
                ("flatten", _) => this.flatten = true,
                ("skip", _) => this.skip = true,
                _ => {}
            }
        }
        this
    }

    /// The name of a subcommand or of a value.
    pub(crate) fn cased(&self, ident: &Ident) -> Expr {
        self.spelled(ident, self.casing)
    }

    /// An option's long name, else the argument's id.
    pub(crate) fn of_argument(&self, ident: &Ident) -> Expr {
        self.long
            .clone()
            .unwrap_or_else(|| self.spelled(ident, str::to_owned))
    }

    fn spelled(&self, ident: &Ident, casing: Casing) -> Expr {
        let name = LitStr::new(&casing(&ident.unraw().to_string()), ident.span());
        self.assigned
            .clone()
            .unwrap_or_else(|| syn::parse_quote!(#name))
    }
}

/// `x` of `name = x` or `name(x)`.
fn value(entry: &RawOption) -> Option<Expr> {
    match &entry.value {
        Value::Flag => None,
        Value::Expr(expr) => Some((**expr).clone()),
        Value::List(tokens) => syn::parse2(tokens.clone()).ok(),
    }
}

fn named_casing(name: &Expr) -> Option<Casing> {
    let name = as_string(name)?.value().to_snake_case().replace('_', "");
    Some(match name.trim_end_matches("case") {
        "camel" => |name| name.to_lower_camel_case(),
        "pascal" => |name| name.to_upper_camel_case(),
        "screamingsnake" => |name| name.to_shouty_snake_case(),
        "snake" => |name| name.to_snake_case(),
        "lower" => |name| name.to_snake_case().replace('_', ""),
        "upper" => |name| name.to_shouty_snake_case().replace('_', ""),
        "verbatim" => str::to_owned,
        _ => KEBAB,
    })
}
