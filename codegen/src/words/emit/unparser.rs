//! Writes `Encode` for each type: a write of each field, in the order of the words.

use proc_macro2::TokenStream;
use quote::quote;

use super::kinds::bindings;
use super::{Field, Role, Unit};
use crate::emit::{ident, number};
use crate::words::model::{Category, Kind};

pub(super) fn set(unit: Unit<'_>) -> TokenStream {
    let (root, module) = (unit.root, ident(unit.module()));
    let kinds = unit.enums().map(|kind| implementation(&kind.head.type_name, &kind_body(kind)));
    let instructions = unit.set.instructions.iter().map(|row| {
        let opcode = number(row.value);
        let writes = unit.fields(row).into_iter().map(|Field { name, role, .. }| match role {
            Role::Set => quote!(writer.set(self.#name, #opcode);),
            _ => quote!(writer.write(&self.#name);),
        });
        implementation(&row.rust_name, &writes.collect())
    });
    quote! {
        use #root::generated_v1::{Encode, Writer};
        use super::super::types::#module as types;
        #(#kinds)*
        #(#instructions)*
    }
}

fn implementation(name: &str, body: &TokenStream) -> TokenStream {
    let name = ident(name);
    let writer = if body.is_empty() { quote!(_) } else { quote!(writer) };
    quote! {
        impl Encode for types::#name {
            #[inline]
            fn encode(&self, #writer: &mut Writer) { #body }
        }
    }
}

fn kind_body(kind: &Kind) -> TokenStream {
    let parameters = match (kind.head.category, kind.has_parameters()) {
        (_, false) => quote!(),
        (Category::Mask, true) => {
            let bits = kind.bits().into_iter().filter(|row| !row.operands.is_empty());
            let writes = bits.map(|row| match (ident(&row.rust_name), &bindings(row)[..]) {
                (field, [_]) => quote!(writer.parameter(&self.#field);),
                (field, names) => quote! {
                    if let Some((#(#names),*)) = &self.#field { #(writer.write(#names);)* }
                },
            });
            quote!(#(#writes)* writer.write(&self.unlisted.parameters);)
        }
        (_, true) => {
            let rows = kind.enumerants.iter().filter(|row| !row.operands.is_empty());
            let arms = rows.map(|row| match (ident(&row.rust_name), &bindings(row)[..]) {
                (variant, [name]) => quote!(Self::#variant(#name) => writer.write(#name),),
                (variant, names) => {
                    quote!(Self::#variant(#(#names),*) => { #(writer.write(#names);)* })
                }
            });
            let others =
                kind.enumerants.iter().any(|row| row.operands.is_empty()).then(|| quote!(_ => {}));
            quote!(match self { #(#arms)* Self::Unlisted(unlisted) => writer.write(&unlisted.parameters), #others })
        }
    };
    quote!(writer.value(self); #parameters)
}
