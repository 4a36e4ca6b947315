//! The `parser` module: each form's descriptor, and the function that builds its struct.

use heck::ToSnakeCase;
use indexmap::IndexMap;
use proc_macro2::TokenStream;
use quote::quote;

use super::descriptor::{self, import_vocabulary};
use super::{descriptor_name, enum_names, field, import_used, module};
use crate::emit::{ident, module_doc, name_index};
use crate::text::model::{Family, Form, Isa, Shape};

pub(super) fn root(isa: &Isa) -> TokenStream {
    let heading =
        module_doc("What each form takes, and how its struct is built from what was read.");
    let modules = isa.families.iter().map(module);
    let mut by_name: IndexMap<&str, Vec<TokenStream>> = IndexMap::new();
    for (family, form) in isa.forms() {
        let (module, descriptor) = (module(family), descriptor_name(form));
        by_name.entry(&form.slots[0].words[0]).or_default().push(quote!(&#module::#descriptor));
    }
    by_name.sort_keys();
    let index = name_index(&by_name.keys().collect::<Vec<_>>());
    let rows = by_name.iter().map(|(name, forms)| quote!((#name, &[#(#forms),*])));
    quote! {
        #heading
        #(pub(super) mod #modules;)*
        use crate::form::Descriptor;

        /// The forms, by their first word.
        pub(crate) static FORMS: &[(&str, &[&Descriptor])] = &[#(#rows),*];

        /// Finds a first word in [`FORMS`].
        pub(crate) static INDEX: isaforge_core::names::NameIndex = #index;
    }
}

pub(super) fn family(family: &Family) -> TokenStream {
    let forms = family.forms.iter().map(|each| form(family, each));
    let items = quote!(#(#forms)*);
    let names = family.forms.iter().map(|form| form.name.as_str());
    let types: Vec<_> = names.chain(enum_names(family)).chain(["Instruction"]).collect();
    let types = import_used(quote!(crate::types), &types, &items);
    let vocabulary = import_vocabulary(&items);
    let has_choice = enum_names(family).next().is_some();
    let modifier = has_choice.then(|| {
        quote!(
            use crate::form::Modifier;
        )
    });
    quote!(#modifier #vocabulary #types #items)
}

fn form(family: &Family, form: &Form) -> TokenStream {
    let (name, build) = (ident(&form.name), ident(&format!("build_{}", form.name.to_snake_case())));
    let (descriptor, value) = (descriptor_name(form), descriptor::of_form(family, form, &build));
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
        let value = match operand.optional {
            true => quote!(parsed.optional(form::Parsed::#take)),
            false => quote!(parsed.#take()),
        };
        (field(&operand.name), value)
    });
    let (fields, values): (Vec<_>, Vec<_>) = modifiers.chain(operands).unzip();
    let parsed = if fields.is_empty() { quote!(_) } else { quote!(parsed) };
    quote! {
        pub(crate) static #descriptor: form::Descriptor = #value;

        fn #build(#parsed: &mut form::Parsed<'_>) -> Instruction {
            Instruction::from(#name { #(#fields: #values),* })
        }
    }
}
