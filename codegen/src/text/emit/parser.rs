//! The `parser` module: each form's descriptor, the function that builds its struct, and its
//! `FromStr`.

use indexmap::IndexMap;
use proc_macro2::TokenStream;
use quote::quote;

use super::imports::{import_used, import_vocabulary};
use super::names::{field, field_enums, module};
use super::{descriptor, names};
use crate::emit::{ident, module_doc, name_index};
use crate::text::model::{Family, Form, Isa, Shape};

pub(super) fn root(isa: &Isa) -> TokenStream {
    let heading =
        module_doc("What each form takes, and how its struct is built from what was read.");
    let modules = isa.families.iter().map(module);
    let mut by_name: IndexMap<&str, Vec<TokenStream>> = IndexMap::new();
    for family in &isa.families {
        for form in &family.forms {
            let (module, descriptor) = (module(family), names::descriptor(form));
            by_name.entry(&form.slots[0].words[0]).or_default().push(quote!(&#module::#descriptor));
        }
    }
    by_name.sort_keys();
    let index = name_index(&by_name.keys().collect::<Vec<_>>());
    let rows = by_name
        .iter()
        .map(|(name, forms)| quote!(FormGroup { first_word: #name, forms: &[#(#forms),*] }));
    quote! {
        #heading
        #(pub(super) mod #modules;)*
        use crate::form::FormGroup;

        /// The forms, by their first word.
        pub(crate) static FORMS: &[FormGroup] = &[#(#rows),*];

        /// Finds a first word in [`FORMS`].
        pub(crate) static INDEX: isaforge_core::names::NameIndex = #index;
    }
}

pub(super) fn family(family: &Family) -> TokenStream {
    let forms = family.forms.iter().map(|form| form_items(family, form));
    let items = quote!(#(#forms)*);
    let names = family.forms.iter().map(|form| form.name.as_str());
    let types: Vec<_> = names.chain(field_enums(family)).chain(["Instruction"]).collect();
    let types = import_used(quote!(crate::types), &types, &items);
    let vocabulary = import_vocabulary(&items);
    // A slot that offers a choice names the `WORDS` of its enum.
    let offered: &[&str] = if field_enums(family).next().is_some() { &["Modifier"] } else { &[] };
    let modifier = import_used(quote!(crate::form), offered, &quote!(Modifier));
    quote!(#modifier #vocabulary #types #items)
}

/// The parameter of the function that makes the struct of `form`, and the expression that makes it.
pub(super) fn building(form: &Form) -> (TokenStream, TokenStream) {
    let modifiers = form.slots.iter().filter(|slot| slot.has_field()).map(|slot| {
        let take = match (&slot.ty, slot.optional) {
            (None, _) => quote!(flag),
            (Some(_), true) => quote!(optional_modifier),
            (Some(_), false) => quote!(modifier),
        };
        (field(&slot.name), quote!(parsed.#take()))
    });
    let operands = form.operands.iter().map(|operand| {
        let take = match operand.shape {
            Shape::Value => quote!(operand),
            Shape::Address => quote!(address),
            Shape::List => quote!(list),
        };
        let value = if operand.optional {
            quote!(parsed.optional(form::Parsed::#take))
        } else {
            quote!(parsed.#take())
        };
        (field(&operand.name), value)
    });
    let (fields, values): (Vec<_>, Vec<_>) = modifiers.chain(operands).unzip();
    let parsed = if fields.is_empty() { quote!(_) } else { quote!(parsed) };
    let name = ident(&form.name);
    (quote!(#parsed: &mut form::Parsed<'_>), quote!(#name { #(#fields: #values),* }))
}

fn form_items(family: &Family, form: &Form) -> TokenStream {
    let (name, descriptor, build) =
        (ident(&form.name), names::descriptor(form), names::build(form));
    let value = descriptor::of_form(family, form, &quote!(#build));
    let (parameter, built) = building(form);
    quote! {
        pub(crate) static #descriptor: form::Descriptor = #value;

        fn #build(#parameter) -> Instruction {
            Instruction::from(#built)
        }

        impl std::str::FromStr for #name {
            type Err = crate::Error;

            #[inline]
            fn from_str(text: &str) -> Result<Self, crate::Error> {
                text.parse::<Instruction>()?.try_into()
            }
        }
    }
}
