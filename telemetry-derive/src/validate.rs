//! The rules that span several options. Whether a type is safe is left to the trait system.

use syn::{Ident, LitStr, Type};

use crate::ast::{Body, Container, Field, Mark, Variant, name_and_arguments};
use crate::errors::Errors;
use crate::options::as_string;

pub(crate) fn container(container: &Container, errors: &Errors) {
    no_union(container, errors);
    all_or_exhaustive(container, errors);
    one_source_of_names(container, errors);
    match &container.body {
        Body::Newtype(field) => newtype_has_no_key(field, errors),
        Body::Enum(variants) => {
            for variant in variants {
                skipped_variant_is_silent(variant, errors);
                measures_need_a_tally(variant, errors);
                if variant.fields.iter().any(Field::is_reported) {
                    no_brackets(as_string(&variant.name), errors);
                }
                old_names_are_gone(&variant.fields, errors);
            }
        }
        Body::Struct(fields) => old_names_are_gone(fields, errors),
        Body::Union => {}
    }
    no_brackets(container.tag.as_ref(), errors);
    for field in container.fields() {
        skip_stands_alone(field, errors);
        if field.is_reported() {
            one_reducer(field, errors);
            other_needs_allow(field, errors);
            measures_need_a_number(field, errors);
            no_recursion(field, &container.input.ident, errors);
            flatten_keeps_fields(field, errors);
            no_brackets(field.name.as_ref().and_then(as_string), errors);
        }
    }
}

/// Nothing tells which field of a union is the live one.
fn no_union(container: &Container, errors: &Errors) {
    if let syn::Data::Union(data) = &container.input.data {
        let message = "a union cannot be reported, as nothing tells which field is set; \
                       use an enum, or `#[telemetry(with = ..)]` on the field that holds it";
        errors.at(data.union_token, message);
    }
}

/// `exhaustive` exists so that a new field breaks the build, which `all` would prevent.
fn all_or_exhaustive(container: &Container, errors: &Errors) {
    let Some(exhaustive) = &container.options.exhaustive else {
        return;
    };
    if container.options.all.is_some() {
        let message = "`exhaustive` contradicts `all`, which marks new fields unasked; remove one";
        return errors.at(&exhaustive.name, message);
    }
    for field in container.fields() {
        if field.mark == Mark::Unmarked {
            let message = "this type is `exhaustive`, and this field is neither marked nor \
                           skipped; add `#[telemetry]` or `#[telemetry(skip)]`";
            match &field.input.ident {
                Some(ident) => errors.at(ident, message),
                None => errors.at(field.ty(), message),
            }
        }
    }
}

/// Clap has a `rename_all` of its own, and ours would make keys that no user types.
fn one_source_of_names(container: &Container, errors: &Errors) {
    if let (Some(_), Some(case)) = (&container.options.names, &container.options.rename_all) {
        let message = "`rename_all` contradicts `names = \"clap\"`; remove it, or give it to clap";
        errors.at(&case.name, message);
    }
}

/// A flattened field has no key of its own, to rename or to hold a reducer's result.
fn flatten_keeps_fields(field: &Field, errors: &Errors) {
    let Some(flatten) = &field.options.flatten else {
        return;
    };
    if field.name.is_none() {
        let message = "the only field of a tuple has no key of its own already; remove `flatten`";
        errors.at(&flatten.name, message);
    }
    let needs_key = [
        "rename", "allow", "presence", "changed", "count", "bucket", "values",
    ];
    for name in field.options.written_of(&needs_key) {
        let message = format!("`{name}` needs a key, and `flatten` leaves none; remove one");
        errors.at(name, message);
    }
}

/// Two keys cannot share one series. The review's check finds such clashes between types.
fn old_names_are_gone(fields: &[Field], errors: &Errors) {
    let keys = fields
        .iter()
        .filter(|field| field.is_reported() && !field.flatten);
    let names = keys.filter_map(|field| Some(as_string(field.name.as_ref()?)?.value()));
    for was in fields.iter().filter_map(|field| field.options.was.as_ref()) {
        if names.clone().any(|name| name == was.value.value()) {
            let message = "`was` names a key that still exists; remove `was`, or that key's mark. \
                           For a key that has moved here, write its whole old key, as `.name` or `old.name`";
            errors.at(&was.value, message);
        }
    }
}

/// A newtype is reported under the key of the field that holds it.
fn newtype_has_no_key(field: &Field, errors: &Errors) {
    if let Some(was) = &field.options.was {
        let message = "a newtype has no key of its own; put `was` on the field that holds it";
        errors.at(&was.name, message);
    }
    if let Some(rename) = &field.options.rename {
        let message = "a newtype has no key to rename; put `rename` on the field that holds it";
        errors.at(&rename.name, message);
    }
}

/// A mark on something that is never reported misleads its reader.
fn skipped_variant_is_silent(variant: &Variant, errors: &Errors) {
    if variant.options.skip.is_none() {
        return;
    }
    let rename = variant.options.rename.as_ref().map(|given| &given.name);
    let counting = variant.options.counting.as_ref().map(|given| &given.name);
    for name in rename.into_iter().chain(counting) {
        errors.at(name, format!("`{name}` contradicts `skip`; remove one"));
    }
    for field in variant.fields.iter().filter(|field| field.is_reported()) {
        let message = "this field is marked, but its variant is skipped; remove the mark or `skip`";
        errors.at(field.ty(), message);
    }
}

/// Every other option asks for the field to be reported.
fn skip_stands_alone(field: &Field, errors: &Errors) {
    if field.options.skip.is_some() {
        for name in field.options.written.iter().filter(|name| *name != "skip") {
            let spelled = name.to_string().replace("telemetry", "#[telemetry]");
            errors.at(name, format!("`{spelled}` contradicts `skip`; remove one"));
        }
    }
}

/// Each of these decides what is reported. Only `count` leaves a number for `bucket`, and
/// `changed` has nothing to compare once `values` has taken the map apart.
fn one_reducer(field: &Field, errors: &Errors) {
    const FINAL: [&str; 5] = ["allow", "presence", "changed", "count", "bucket"];
    let clash = |one: &str, other: &str| match (one, other) {
        ("count", "bucket") | ("bucket", "count") => false,
        ("values", "changed") | ("changed", "values") => true,
        _ => one != other && FINAL.contains(&one) && FINAL.contains(&other),
    };
    let written = &field.options.written;
    for (position, name) in written.iter().enumerate() {
        let mut earlier = written[..position].iter().map(Ident::to_string);
        if let Some(earlier) = earlier.find(|earlier| clash(earlier, &name.to_string())) {
            let message = format!("`{name}` cannot be combined with `{earlier}`; remove one");
            errors.at(name, message);
        }
    }
}

/// A struct may be a tally's payload, so its fields are checked where it is used.
fn measures_need_a_tally(variant: &Variant, errors: &Errors) {
    let fields = variant.fields.iter();
    let measures = fields.flat_map(|field| field.options.measures());
    for name in measures.filter(|_| variant.options.counting.is_none()) {
        errors.at(name, format!("`{name}` is for a field of a tally; add `#[telemetry(tally)]` to the variant, or remove `{name}`"));
    }
}

/// A field is either counted by its few values, or measured as a number.
fn measures_need_a_number(field: &Field, errors: &Errors) {
    let by_value = ["by", "allow", "presence", "changed", "bucket"];
    let Some(other) = field.options.written_of(&by_value).next() else {
        return;
    };
    for name in field.options.measures().filter(|name| *name != "by") {
        let message =
            format!("`{name}` needs a number, and `{other}` is for a few values; remove one");
        errors.at(name, message);
    }
}

/// `other` stands in for text that is not on the list.
fn other_needs_allow(field: &Field, errors: &Errors) {
    if let Some(other) = &field.options.other
        && field.options.written_of(&["allow"]).next().is_none()
    {
        let message = "`other` names what `allow` does not list; add `allow = [..]`";
        errors.at(&other.name, message);
    }
}

/// `[]` in a key means a column of a sequence.
fn no_brackets(name: Option<&LitStr>, errors: &Errors) {
    if let Some(name) = name
        && name.value().contains(['[', ']'])
    {
        let message = "a key cannot hold `[` or `]`, which mark the columns of a sequence; \
                       choose another with `#[telemetry(rename = \"..\")]`";
        errors.at(name, message);
    }
}

/// A recursive type has no finite table of keys. The compiler refuses every such shape as a
/// cycle; this rule only gives the usual spellings a message that says what to do.
fn no_recursion(field: &Field, own: &Ident, errors: &Errors) {
    fn holds(ty: &Type, own: &Ident) -> bool {
        const HOLDERS: [&str; 6] = ["Option", "Box", "Rc", "Arc", "Vec", "VecDeque"];
        match (ty, name_and_arguments(ty)) {
            (_, Some((name, arguments))) if HOLDERS.iter().any(|holder| name == holder) => {
                arguments.iter().any(|argument| holds(argument, own))
            }
            (Type::Path(path), Some((name, _))) => {
                path.path.segments.len() == 1 && (name == own || name == "Self")
            }
            _ => false,
        }
    }
    if field.options.reducers().is_empty() && holds(field.ty(), own) {
        let message = "a recursive type cannot be reported, as its keys have no end; \
                       use `#[telemetry(presence)]` or `#[telemetry(count)]`, or remove the mark";
        errors.at(field.ty(), message);
    }
}
