//! `#[derive(Row)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::{Settings, fields, name_of};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (mut columns, mut cells) = (Vec::new(), Vec::new());
    for field in fields(input)? {
        let mut settings = Settings::of(&field.attrs, "row")?;
        if settings.take("skip").is_some() {
            continue;
        }
        let (ident, kind, index, own_name) = (&field.ident, &field.ty, columns.len(), name_of(field));
        let name = settings.take_value("name")?.map_or(quote!(#own_name), |name| quote!(#name));
        let shown_as = settings.take_value("with")?;
        let cell = |value: TokenStream| match &shown_as {
            Some(function) => quote!(#function(#value)),
            None => quote!(mendov_io::ToCell::to_cell(&#value)),
        };
        if settings.take("spread").is_some() {
            let cell = cell(quote!(*value));
            columns.push(quote!((#name, mendov_io::Column::Reals(Vec::new()))));
            cells.push(quote!(self.#ident.iter().for_each(|value| cells.put(#index, #cell));));
        } else {
            let cell = cell(quote!(self.#ident));
            columns.push(quote!((#name, <#kind as mendov_io::ToCell>::column())));
            cells.push(quote!(cells.put(#index, #cell);));
        }
        if let Some(unknown) = settings.0.first() {
            return Err(syn::Error::new_spanned(unknown, "a field takes skip, name, with and spread"));
        }
    }
    let name = &input.ident;
    Ok(quote! {
        impl mendov_io::Row for #name {
            fn columns() -> Vec<(&'static str, mendov_io::Column)> {
                vec![#(#columns),*]
            }

            #[inline]
            fn cells(&self, cells: &mut impl mendov_io::Cells) {
                #(#cells)*
            }
        }
    })
}
