//! The code of a grammar that extends PTX: one file, which a user's crate includes.
//!
//! It names nothing of `isaforge-ptx` but its public API and the module `extension_v1`.

use proc_macro2::TokenStream;
use quote::quote;

use super::{descriptor, names, parser, types, unparser};
use crate::emit::ident;
use crate::text::model::{Family, Form, Isa};

pub(super) fn file(isa: &Isa) -> TokenStream {
    let descriptors = isa.forms().map(names::descriptor);
    let families = isa.families.iter().map(family);
    quote! {
        pub use self::forms::*;

        #[allow(unused_imports)]
        mod forms {
            use isaforge_ptx::extension_v1::{self as form, Fields, Sink, vocabulary::*};
            use isaforge_ptx::types::*;
            use isaforge_ptx::{Address, Descriptor, Error, Modifier, Operand};

            /// Every form of this grammar, for `ParseOptions::with_forms`.
            pub static FORMS: &[&Descriptor] = &[#(&#descriptors),*];

            #(#families)*
        }
    }
}

fn family(family: &Family) -> TokenStream {
    let forms = family.forms.iter().map(|own| form(family, own));
    let enums = family.enums.iter().map(|definition| types::modifier_enum(definition, false));
    quote!(#(#forms)* #(#enums)*)
}

fn form(family: &Family, form: &Form) -> TokenStream {
    let (name, descriptor, build) =
        (ident(&form.name), names::descriptor(form), names::build(form));
    let value = descriptor::of_form(family, form, &quote!(|parsed| #build(parsed).into()));
    let (structure, fields) = (types::structure(form, false), unparser::fields(form));
    let (parameter, built) = parser::building(form);
    quote! {
        #structure

        static #descriptor: Descriptor = #value;

        fn #build(#parameter) -> #name {
            #built
        }

        #fields

        impl From<#name> for Instruction {
            fn from(own: #name) -> Self {
                form::into_instruction(&own)
            }
        }

        impl TryFrom<Instruction> for #name {
            type Error = Error;

            fn try_from(instruction: Instruction) -> Result<Self, Error> {
                form::from_instruction(instruction, &#descriptor, #build)
            }
        }

        impl std::str::FromStr for #name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                form::parse(text, FORMS)?.try_into()
            }
        }

        impl std::fmt::Display for #name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                form::display(self, f)
            }
        }
    }
}
