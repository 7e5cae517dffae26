//! The macros that let a verb declare each option and each column once.

mod options;
mod row;

use proc_macro::TokenStream;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Expr, Field, Lit, Meta, Token, parse_macro_input};

/// Implements `Default` and `mendov::options::Options`, whose documentation lists the attributes.
#[proc_macro_derive(Options, attributes(option))]
pub fn derive_options(input: TokenStream) -> TokenStream {
    options::expand(&parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Implements `mendov_io::Row`, whose documentation lists the attributes.
#[proc_macro_derive(Row, attributes(row))]
pub fn derive_row(input: TokenStream) -> TokenStream {
    row::expand(&parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn fields(input: &DeriveInput) -> syn::Result<&syn::Fields> {
    match &input.data {
        Data::Struct(data) => Ok(&data.fields),
        _ => Err(syn::Error::new_spanned(input, "only a struct with named fields can derive this")),
    }
}

fn name_of(field: &Field) -> String {
    field.ident.as_ref().map(|ident| ident.unraw().to_string()).unwrap_or_default()
}

/// The entries of every attribute such as `#[option(a, b = 1)]`.
struct Settings(Vec<Meta>);

impl Settings {
    fn of(attributes: &[Attribute], name: &str) -> syn::Result<Self> {
        let mut entries = Vec::new();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident(name)) {
            entries.extend(attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
        }
        Ok(Self(entries))
    }

    fn take(&mut self, key: &str) -> Option<Meta> {
        let place = self.0.iter().position(|entry| entry.path().is_ident(key))?;
        Some(self.0.remove(place))
    }

    fn take_value(&mut self, key: &str) -> syn::Result<Option<Expr>> {
        self.take(key).map(|entry| Ok(entry.require_name_value()?.value.clone())).transpose()
    }
}

/// A doc comment, with each paragraph on one line.
fn documentation(attributes: &[Attribute]) -> String {
    let comments = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines = comments.filter_map(|comment| match &comment.meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
        _ => None,
    });
    let lines: Vec<String> = lines.collect();
    lines.split(String::is_empty).map(|paragraph| paragraph.join(" ")).collect::<Vec<_>>().join("\n\n")
}
