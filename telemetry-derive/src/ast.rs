//! The annotated type as a plain tree, with names and marks resolved.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{DeriveInput, Expr, Ident, LitStr, Member, Type};

use crate::case::Case;
use crate::errors::Errors;
use crate::options::clap::{self, Casing, ClapOptions};
use crate::options::container::ContainerOptions;
use crate::options::field::FieldOptions;
use crate::options::serde::SerdeOptions;
use crate::options::variant::VariantOptions;

pub(crate) struct Container<'a> {
    pub(crate) input: &'a DeriveInput,
    pub(crate) options: ContainerOptions,
    /// The key under which serde reads the variant.
    pub(crate) tag: Option<LitStr>,
    pub(crate) body: Body<'a>,
}

pub(crate) enum Body<'a> {
    Struct(Vec<Field<'a>>),
    /// A tuple struct whose one field is reported.
    Newtype(Box<Field<'a>>),
    Enum(Vec<Variant<'a>>),
    Union,
}

pub(crate) struct Variant<'a> {
    pub(crate) input: &'a syn::Variant,
    /// Text, or an expression that clap was given.
    pub(crate) name: Expr,
    /// Whether the variants of its payload stand in its place, as under clap's `flatten`.
    pub(crate) flatten: bool,
    pub(crate) options: VariantOptions,
    pub(crate) fields: Vec<Field<'a>>,
}

pub(crate) struct Field<'a> {
    pub(crate) input: &'a syn::Field,
    pub(crate) member: Member,
    /// `None` for the only field of a tuple, which goes by the key of what holds it.
    pub(crate) name: Option<Expr>,
    pub(crate) mark: Mark,
    pub(crate) flatten: bool,
    pub(crate) options: FieldOptions,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mark {
    Unmarked,
    Skipped,
    /// Marked by `all` on the type.
    Implied,
    Marked,
}

/// Whose rules spell the names within a type or variant.
#[derive(Clone, Copy)]
enum Naming {
    Serde(Option<Case>),
    Clap(Casing),
}

impl<'a> Container<'a> {
    pub(crate) fn parse(input: &'a DeriveInput, errors: &Errors) -> Self {
        let options = ContainerOptions::parse(&input.attrs, errors);
        let serde = SerdeOptions::parse(&input.attrs);
        let own_case = options.rename_all.as_ref().map(|own| own.value);
        let naming = match options.names {
            Some(_) => Naming::Clap(ClapOptions::parse(&input.attrs, None, clap::KEBAB).casing),
            None => Naming::Serde(own_case.or(serde.rename_all)),
        };
        let default = match options.all {
            Some(_) => Mark::Implied,
            None => Mark::Unmarked,
        };
        let body = match &input.data {
            syn::Data::Struct(data) => Body::of_struct(&data.fields, naming, default, errors),
            syn::Data::Enum(data) => {
                let parse = |variant| {
                    Variant::parse(variant, naming, serde.rename_all_fields, default, errors)
                };
                Body::Enum(data.variants.iter().map(parse).collect())
            }
            syn::Data::Union(_) => Body::Union,
        };
        let tag = serde.tag.filter(|_| options.names.is_none());
        Self {
            input,
            options,
            tag,
            body,
        }
    }

    /// Every field, reported or not, of the struct or of all variants.
    pub(crate) fn fields(&self) -> Vec<&Field<'a>> {
        match &self.body {
            Body::Struct(fields) => fields.iter().collect(),
            Body::Newtype(field) => vec![field],
            Body::Enum(variants) => variants.iter().flat_map(|each| &each.fields).collect(),
            Body::Union => Vec::new(),
        }
    }

    pub(crate) fn reported(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields()
            .into_iter()
            .filter(|field| field.is_reported())
    }
}

impl<'a> Body<'a> {
    fn of_struct(fields: &'a syn::Fields, naming: Naming, default: Mark, errors: &Errors) -> Self {
        let newtype = is_one_field_tuple(fields);
        let default = match default {
            Mark::Unmarked if newtype => Mark::Marked,
            other => other,
        };
        let mut fields = Field::parse_all(fields, naming, default, errors);
        match fields.pop_if(|field| newtype && field.is_reported()) {
            Some(field) => Self::Newtype(Box::new(field)),
            None => Self::Struct(fields),
        }
    }
}

impl<'a> Variant<'a> {
    fn parse(
        input: &'a syn::Variant,
        naming: Naming,
        field_case: Option<Case>,
        default: Mark,
        errors: &Errors,
    ) -> Self {
        let options = VariantOptions::parse(&input.attrs, errors);
        let serde = SerdeOptions::parse(&input.attrs);
        let (name, naming, flatten) = match naming {
            Naming::Serde(case) => {
                let name = spelled(serde.rename, &input.ident, case, Case::variant);
                (name, Naming::Serde(serde.rename_all.or(field_case)), false)
            }
            Naming::Clap(casing) => {
                let clap = ClapOptions::parse(&input.attrs, None, casing);
                let flatten =
                    clap.flatten && options.rename.is_none() && is_one_field_tuple(&input.fields);
                (clap.cased(&input.ident), Naming::Clap(clap.casing), flatten)
            }
        };
        let default = match options.skip {
            Some(_) => Mark::Skipped,
            // Its payload's variants are reported as this enum's own are: without a mark.
            None if flatten => Mark::Marked,
            None if serde.skip => Mark::Unmarked,
            None => default,
        };
        Self {
            input,
            name: options.rename.as_ref().map_or(name, |own| text(&own.value)),
            flatten,
            fields: Field::parse_all(&input.fields, naming, default, errors),
            options,
        }
    }
}

impl<'a> Field<'a> {
    fn parse_all(
        fields: &'a syn::Fields,
        naming: Naming,
        default: Mark,
        errors: &Errors,
    ) -> Vec<Self> {
        let parse = |(input, member): (&'a syn::Field, Member)| {
            let options = FieldOptions::parse(&input.attrs, errors);
            let serde = SerdeOptions::parse(&input.attrs);
            let (name, flatten, is_skipped) = match (&member, naming) {
                (Member::Unnamed(_), _) if is_one_field_tuple(fields) => {
                    (None, serde.flatten, serde.skip)
                }
                (Member::Unnamed(position), _) => {
                    let name = LitStr::new(&position.index.to_string(), Span::call_site());
                    (Some(text(&name)), serde.flatten, serde.skip)
                }
                (Member::Named(ident), Naming::Serde(case)) => {
                    let name = spelled(serde.rename, ident, case, Case::field);
                    (Some(name), serde.flatten, serde.skip)
                }
                (Member::Named(ident), Naming::Clap(casing)) => {
                    let clap = ClapOptions::parse(&input.attrs, Some(ident), casing);
                    let is_skipped = clap.skip || serde.skip;
                    (Some(clap.of_argument(ident)), clap.flatten, is_skipped)
                }
            };
            let mark = match options.skip {
                Some(_) => Mark::Skipped,
                None if options.present => Mark::Marked,
                None if is_skipped && default != Mark::Skipped => Mark::Unmarked,
                None => default,
            };
            let name = options.rename.as_ref().map(|own| text(&own.value)).or(name);
            let flatten = (flatten || options.flatten.is_some()) && options.rename.is_none();
            Self {
                input,
                member,
                name,
                mark,
                flatten,
                options,
            }
        };
        fields.iter().zip(fields.members()).map(parse).collect()
    }

    pub(crate) fn ty(&self) -> &'a Type {
        &self.input.ty
    }

    pub(crate) fn is_reported(&self) -> bool {
        matches!(self.mark, Mark::Marked | Mark::Implied)
    }
}

fn is_one_field_tuple(fields: &syn::Fields) -> bool {
    matches!(fields, syn::Fields::Unnamed(tuple) if tuple.unnamed.len() == 1)
}

fn text(name: &LitStr) -> Expr {
    syn::parse_quote!(#name)
}

/// Whether no field is reported, although some field is not skipped and may just lack its mark.
pub(crate) fn is_silent<'a>(mut fields: impl Iterator<Item = &'a Field<'a>> + Clone) -> bool {
    !fields.clone().any(Field::is_reported) && fields.any(|field| field.mark == Mark::Unmarked)
}

/// The name that serde reads: its `rename`, or else the identifier in the given case.
fn spelled(
    rename: Option<LitStr>,
    ident: &Ident,
    case: Option<Case>,
    spell: fn(Case, &str) -> String,
) -> Expr {
    let plain = ident.unraw().to_string();
    let name = case.map(|case| spell(case, &plain)).unwrap_or(plain);
    text(&rename.unwrap_or_else(|| LitStr::new(&name, ident.span())))
}

/// The last name of a type's path and its type arguments: `Vec` and `[T]` for `std::vec::Vec<T>`.
pub(crate) fn name_and_arguments(ty: &Type) -> Option<(&Ident, Vec<&Type>)> {
    let last = match ty {
        Type::Group(group) => return name_and_arguments(&group.elem),
        Type::Reference(reference) => return name_and_arguments(&reference.elem),
        Type::Path(path) => path.path.segments.last()?,
        _ => return None,
    };
    let mut types = Vec::new();
    if let syn::PathArguments::AngleBracketed(arguments) = &last.arguments {
        types.extend(arguments.args.iter().filter_map(|argument| match argument {
            syn::GenericArgument::Type(ty) => Some(ty),
            _ => None,
        }));
    }
    Some((&last.ident, types))
}
