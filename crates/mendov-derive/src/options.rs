//! `#[derive(Options)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Expr, ExprLit, Field, Lit, Meta};

use crate::{Settings, documentation, fields, name_of};

/// What one field adds to each of the three methods.
#[derive(Default)]
struct Parts {
    default: TokenStream,
    description: TokenStream,
    lookup: TokenStream,
}

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let parts = fields(input)?.iter().map(parts).collect::<syn::Result<Vec<_>>>()?;
    let defaults = parts.iter().map(|part| &part.default);
    let descriptions = parts.iter().map(|part| &part.description);
    let lookups = parts.iter().map(|part| &part.lookup);
    let example = Settings::of(&input.attrs, "option")?.take_value("example")?.into_iter();
    let (name, about) = (&input.ident, documentation(&input.attrs));
    Ok(quote! {
        impl Default for #name {
            fn default() -> Self {
                Self { #(#defaults,)* }
            }
        }

        impl crate::options::Options for #name {
            const ABOUT: &'static str = #about;
            #(const EXAMPLE: &'static str = #example;)*

            fn fields(&self) -> Vec<crate::options::Field<'_>> {
                let mut fields = Vec::new();
                #(#descriptions)*
                fields
            }

            fn slot(&mut self, name: &str) -> Option<&mut dyn crate::options::Slot> {
                #(#lookups)*
                None
            }
        }
    })
}

fn parts(field: &Field) -> syn::Result<Parts> {
    let (ident, name, kind) = (&field.ident, name_of(field), &field.ty);
    let mut settings = Settings::of(&field.attrs, "option")?;
    let plain_default = quote!(#ident: Default::default());
    if settings.take("skip").is_some() {
        return Ok(Parts { default: plain_default, ..Parts::default() });
    }
    if settings.take("flatten").is_some() {
        let without = settings.take_value("without")?.into_iter();
        return Ok(Parts {
            default: plain_default,
            description: quote! {
                let inner = crate::options::Options::fields(&self.#ident).into_iter();
                fields.extend(inner #(.filter(|field| !field.is_among(#without)))*);
            },
            lookup: quote! {
                if let Some(slot) = crate::options::Options::slot(&mut self.#ident, name) {
                    return Some(slot);
                }
            },
        });
    }
    let (default, shown) = match settings.take_value("default")? {
        Some(text @ Expr::Lit(ExprLit { lit: Lit::Str(_), .. })) => {
            (quote!(crate::options::parse_default::<#kind>(#text)), Some(quote!(#text)))
        }
        Some(value) => (quote!(#value), Some(quote!({ let value: #kind = #value; value }))),
        None => (quote!(Default::default()), None),
    };
    let with_default = shown.map(|shown| quote!(.default(#shown, self.#ident == #default)));
    let calls = settings.0.iter().map(builder_call).collect::<syn::Result<Vec<_>>>()?;
    let help = documentation(&field.attrs);
    Ok(Parts {
        default: quote!(#ident: #default),
        description: quote! {
            fields.push(crate::options::Field::new(#name, #help, &self.#ident) #with_default #(#calls)*);
        },
        lookup: quote! {
            if name == #name {
                return Some(&mut self.#ident);
            }
        },
    })
}

/// Any other setting calls the method of `Field` that has its name.
fn builder_call(setting: &Meta) -> syn::Result<TokenStream> {
    let method = setting.path();
    if let Meta::Path(_) = setting {
        return Ok(quote!(.#method()));
    }
    let value = &setting.require_name_value()?.value;
    let Expr::Range(range) = value else { return Ok(quote!(.#method(#value))) };
    let least = range.start.as_ref().map_or(quote!(f64::NEG_INFINITY), |least| quote!((#least) as f64));
    let most = range.end.as_ref().map_or(quote!(f64::INFINITY), |most| quote!((#most) as f64));
    Ok(quote!(.#method(#least..=#most)))
}
