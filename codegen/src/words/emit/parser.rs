//! Writes `Decode` for each type: a read of each field, in the order of the words. The reader notes a
//! fault and reads on, so this code has no paths for errors.

use proc_macro2::TokenStream;
use quote::quote;

use super::kinds::tuple;
use super::{Field, Role, Unit, hex};
use crate::emit::{ident, number};
use crate::words::model::{Category, Kind};

pub(super) fn set(unit: Unit<'_>) -> TokenStream {
    let (root, module) = (unit.root, ident(unit.module()));
    let kinds =
        unit.enums().map(|kind| implementation(&kind.head.type_name, true, &kind_body(kind)));
    let instructions = unit.set.instructions.iter().map(|row| {
        let fields = unit.fields(row);
        let values = fields.iter().map(|Field { name, role, .. }| match role {
            Role::Set => quote!(#name: reader.set()),
            _ => quote!(#name: reader.read()),
        });
        implementation(&row.rust_name, !fields.is_empty(), &quote!(Self { #(#values),* }))
    });
    quote! {
        use #root::generated_v1::{Decode, Reader};
        use super::super::types::#module as types;
        #(#kinds)*
        #(#instructions)*
    }
}

fn implementation(name: &str, reads: bool, body: &TokenStream) -> TokenStream {
    let name = ident(name);
    let reader = if reads { quote!(reader) } else { quote!(_) };
    quote! {
        impl Decode for types::#name {
            #[inline]
            fn decode(#reader: &mut Reader<'_>) -> Self { #body }
        }
    }
}

fn kind_body(kind: &Kind) -> TokenStream {
    match (kind.head.category, kind.has_parameters()) {
        (Category::Mask, false) => quote!(Self(reader.word())),
        (Category::Mask, true) => {
            let bits = kind.bits();
            let listed = hex(bits.iter().map(|bit| bit.value).sum());
            let fields = bits.iter().map(|row| {
                let (field, bit) = (ident(&row.rust_name), hex(row.value));
                match &vec![quote!(reader.read()); row.operands.len()][..] {
                    [] => quote!(#field: bits & #bit != 0),
                    [read] => quote!(#field: (bits & #bit != 0).then(|| #read)),
                    reads => quote!(#field: (bits & #bit != 0).then(|| (#(#reads),*))),
                }
            });
            quote! {
                let (bits, unlisted) = reader.mask(#listed);
                Self { #(#fields,)* unlisted: reader.unlisted(unlisted, unlisted != 0) }
            }
        }
        _ if kind.enumerants.is_empty() => quote!(Self::Unlisted(reader.word())),
        (_, has_parameters) => {
            let arms = kind.enumerants.iter().map(|row| {
                let (name, value) = (ident(&row.rust_name), number(row.value));
                let reads = tuple(&vec![quote!(reader.read()); row.operands.len()]);
                quote!(#value => Self::#name #reads)
            });
            let unlisted =
                if has_parameters { quote!(reader.unlisted(value, true)) } else { quote!(value) };
            quote!(match reader.word() { #(#arms,)* value => Self::Unlisted(#unlisted) })
        }
    }
}
