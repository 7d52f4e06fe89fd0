//! Gives the numbers in `bucket` and `allow` a type in which they cannot overflow.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{BinOp, Expr, Lit};

/// The type to evaluate a list's items in, unless an item names a type itself.
pub(super) fn wide_item_type(list: &Expr) -> Option<TokenStream> {
    let Expr::Array(list) = list else { return None };
    list.elems.iter().map(wide_type).reduce(Option::and)?
}

/// The type to evaluate a number in, unless the expression names a type itself.
///
/// Left alone, `80 << 30` would be an `i32`, and silently zero.
pub(super) fn wide_type(edge: &Expr) -> Option<TokenStream> {
    match edge {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) if int.suffix().is_empty() => Some(quote!(::core::primitive::i128)),
            Lit::Float(float) if float.suffix().is_empty() => Some(quote!(::core::primitive::f64)),
            _ => None,
        },
        Expr::Group(inner) => wide_type(&inner.expr),
        Expr::Paren(inner) => wide_type(&inner.expr),
        Expr::Unary(inner) => wide_type(&inner.expr),
        Expr::Binary(binary) => match binary.op {
            BinOp::Shl(_) | BinOp::Shr(_) => wide_type(&binary.left),
            _ => wide_type(&binary.right).and(wide_type(&binary.left)),
        },
        _ => None,
    }
}
