//! The type of an operand kind: an enum, a set of flags, or a struct of a mask's parameters.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::structs::with;
use super::{Unit, describe, hex, item_type, quantified, requirements};
use crate::emit::{doc, ident, number, prose};
use crate::words::model::{Category, Kind, Row};

/// The parts of a kind's type that depend on its shape.
struct KindType {
    definition: TokenStream,
    /// The body of `Enumerated::value`.
    first_word: TokenStream,
}

pub(super) fn definition(unit: Unit<'_>, kind: &Kind) -> TokenStream {
    let (name, table) = (ident(&kind.head.type_name), ident(&kind.head.table_name));
    let summary = doc(&format!("The operand kind {}.", prose(&kind.head.name)));
    let KindType { definition, first_word } = match (kind.head.category, kind.has_parameters()) {
        (Category::Mask, false) => flags(kind, &name),
        (Category::Mask, true) => mask(kind, &name),
        _ => values(kind, &name),
    };
    let serde = unit.serde();
    quote! {
        #summary
        #serde
        #definition

        impl Enumerated for #name {
            const KIND: &'static KindInfo = &tables::#table;
            #[inline]
            fn value(&self) -> u32 { #first_word }
        }

        impl ::std::fmt::Display for #name {
            #[inline]
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(&Self::KIND.spell(self.value()))
            }
        }
    }
}

fn summary(row: &Row) -> TokenStream {
    let parameters: Vec<_> = row.operands.iter().map(describe).collect();
    let with = if parameters.is_empty() { "" } else { ", with " };
    doc(&format!("`{}`{with}{}.{}", row.name, parameters.join(", "), requirements(row)))
}

fn parameter_types(row: &Row) -> Vec<TokenStream> {
    row.operands
        .iter()
        .map(|operand| quantified(&item_type(&operand.kind), operand.quantifier))
        .collect()
}

/// A pattern or a value: nothing for no items, or else the items in parentheses.
pub(super) fn tuple<T: quote::ToTokens>(items: &[T]) -> Option<TokenStream> {
    (!items.is_empty()).then(|| quote!((#(#items),*)))
}

/// Names for the parameters of an enumerant, where they are bound.
pub(super) fn bindings(row: &Row) -> Vec<Ident> {
    let name = |field: &str| if field == "writer" { "writer_" } else { field }.to_owned();
    row.operands.iter().map(|operand| ident(&name(&operand.field))).collect()
}

/// An enum, whose variants carry their parameters.
fn values(kind: &Kind, name: &Ident) -> KindType {
    let has_parameters = kind.has_parameters();
    let variants = kind.enumerants.iter().map(|row| {
        let (summary, name, types) =
            (summary(row), ident(&row.rust_name), tuple(&parameter_types(row)));
        quote!(#summary #name #types)
    });
    let arms = kind.enumerants.iter().map(|row| {
        let rest = (!row.operands.is_empty()).then(|| quote!((..)));
        let (name, value) = (ident(&row.rust_name), number(row.value));
        quote!(Self::#name #rest => #value)
    });
    let aliases: Vec<_> = kind
        .enumerants
        .iter()
        .flat_map(|row| row.aliases.iter().map(move |alias| value_alias(row, &alias.rust_name)))
        .collect();
    let aliases = (!aliases.is_empty()).then(|| {
        quote!(#[allow(non_upper_case_globals, non_snake_case, reason = "they stand for variants")] impl #name { #(#aliases)* })
    });
    let (derives, unlisted, unlisted_value) = if has_parameters {
        (quote!(Clone, Debug, PartialEq), quote!(Unlisted), quote!(unlisted.value))
    } else {
        (quote!(Clone, Copy, Debug, PartialEq, Eq, Hash), quote!(u32), quote!(*unlisted))
    };
    let unlisted_summary = doc("A value that the grammar does not list.");
    let definition = quote! {
        #[derive(#derives)]
        #[non_exhaustive]
        pub enum #name { #(#variants,)* #unlisted_summary Unlisted(#unlisted) }
        #aliases
    };
    let first_word = quote!(match self { #(#arms,)* Self::Unlisted(unlisted) => #unlisted_value });
    KindType { definition, first_word }
}

fn value_alias(row: &Row, alias: &str) -> TokenStream {
    let (name, alias) = (ident(&row.rust_name), ident(alias));
    let summary = doc(&format!("Another name of [`Self::{name}`]."));
    let (names, types) = (bindings(row), parameter_types(row));
    if names.is_empty() {
        return quote!(#summary pub const #alias: Self = Self::#name;);
    }
    quote!(#summary pub const fn #alias(#(#names: #types),*) -> Self { Self::#name(#(#names),*) })
}

/// A word of flags, for a mask whose bits have no parameters.
fn flags(kind: &Kind, name: &Ident) -> KindType {
    let constants = kind.enumerants.iter().map(|row| {
        let (summary, name, value) = (summary(row), ident(&row.rust_name), hex(row.value));
        let alias_summary = doc(&format!("Another name of [`Self::{name}`]."));
        let aliases = row.aliases.iter().map(|alias| ident(&alias.rust_name));
        quote! {
            #summary pub const #name: Self = Self(#value);
            #(#alias_summary pub const #aliases: Self = Self::#name;)*
        }
    });
    let contains = doc("Whether every bit of `other` is set.");
    let definition = quote! {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct #name(pub u32);

        impl #name {
            #(#constants)*
            #contains
            #[inline]
            pub const fn contains(self, other: Self) -> bool { self.0 & other.0 == other.0 }
        }

        impl ::std::ops::BitOr for #name {
            type Output = Self;
            #[inline]
            fn bitor(self, other: Self) -> Self { Self(self.0 | other.0) }
        }
    };
    KindType { definition, first_word: quote!(self.0) }
}

/// A struct with a field for each bit, which holds that bit's parameters.
fn mask(kind: &Kind, name: &Ident) -> KindType {
    let (mut fields, mut setters, mut tests) = (Vec::new(), Vec::new(), Vec::new());
    for row in kind.bits() {
        let (summary, field, bit) = (summary(row), ident(&row.rust_name), hex(row.value));
        let (names, types) = (bindings(row), parameter_types(row));
        let (field_type, value) = match (&types[..], &names[..]) {
            ([], _) => (quote!(bool), quote!(true)),
            ([only], [name]) => (quote!(Option<#only>), quote!(Some(#name))),
            _ => (quote!(Option<(#(#types),*)>), quote!(Some((#(#names),*)))),
        };
        fields.push(quote!(#summary pub #field: #field_type));
        setters.push(with(&field, &quote!(#(#names: #types),*), &value));
        let is_some = (!names.is_empty()).then(|| quote!(.is_some()));
        tests.push(quote!((self.#field #is_some, #bit)));
    }
    let unlisted_summary =
        doc("The bits from the lowest that the grammar does not list, and their parameters.");
    let definition = quote! {
        #[derive(Clone, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct #name { #(#fields,)* #unlisted_summary pub unlisted: Unlisted }

        impl #name { #(#setters)* }
    };
    KindType { definition, first_word: quote!(mask_of(&[#(#tests),*]) | self.unlisted.value) }
}
