//! The `tables` module: targets, versions, data types, special registers and directives.

use proc_macro2::TokenStream;
use quote::quote;

use super::descriptor::{import_vocabulary, requirement, variant, version};
use crate::emit::{doc, ident, module_doc, name_index, number};
use crate::text::model::Isa;
use crate::text::modifiers::variant_name;

pub(super) fn file(isa: &Isa) -> TokenStream {
    let heading = module_doc("The facts that belong to no single instruction.");
    let (targets, words, names) = (targets(isa), words(isa), names(isa));
    let items = quote!(#targets #words #names);
    let vocabulary = import_vocabulary(&items);
    quote! {
        #heading
        use crate::form::Modifier;
        #vocabulary
        use crate::types;
        #items
    }
}

fn targets(isa: &Isa) -> TokenStream {
    let versions = isa.versions.iter().map(|&each| version(each));
    let versions = versions.map(|(major, minor)| quote!(form::Version::new(#major, #minor)));
    let variants: Vec<_> = isa.targets.iter().map(|t| ident(&variant_name(&t.name))).collect();
    let docs = isa.targets.iter().map(|target| doc(&format!("`{}`", target.name)));
    let rows = isa.targets.iter().zip(&variants).map(|(target, name)| {
        let (word, generation, tier) = (&target.name, number(target.generation), variant(target.tier));
        let (major, minor) = version(target.since);
        quote!(form::TargetRow::new(Target::#name, #word, #generation, form::Tier::#tier, (#major, #minor)))
    });
    quote! {
        pub(crate) static VERSIONS: &[form::Version] = &[#(#versions),*];

        /// An architecture that `.target` names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Target {
            #(#docs #variants,)*
        }

        /// One row for each variant of [`Target`], in their order.
        pub(crate) static TARGETS: &[form::TargetRow] = &[#(#rows),*];
    }
}

fn words(isa: &Isa) -> TokenStream {
    let ordered = isa.ordered.iter().map(|name| ident(name));
    let (repeatable, ignored) = (&isa.repeatable, &isa.ignored);
    let data_types = isa.data_types.iter().map(|ty| {
        let (word, class, bits) = (&ty.word, variant(ty.class), number(ty.bits));
        quote!(form::DataType::new(#word, form::TypeClass::#class, #bits))
    });
    quote! {
        /// Classes of modifiers within which the order has a meaning.
        pub(crate) static ORDERED: &[&[&str]] = &[#(types::#ordered::WORDS),*];

        /// Modifiers that an instruction may have twice.
        pub(crate) static REPEATABLE: &[&str] = &[#(#repeatable),*];

        /// Modifiers that have no effect outside the families that know them.
        pub(crate) static IGNORED: &[&str] = &[#(#ignored),*];

        pub(crate) static DATA_TYPES: &[form::DataType] = &[#(#data_types),*];
    }
}

fn names(isa: &Isa) -> TokenStream {
    let registers = isa.special_registers.iter().map(|register| {
        let (name, ty, requires) = (&register.name, &register.ty, requirement(&register.requires));
        let vector = register.vector.then(|| quote!(.vector()));
        let narrowest = register.narrowest.map(number).map(|bits| quote!(.narrowest(#bits)));
        quote!(form::SpecialRegister::new(#name, #ty, #requires) #vector #narrowest)
    });
    let index = name_index(&isa.special_registers.iter().map(|r| &r.name).collect::<Vec<_>>());
    let directives = isa.directives.iter().map(|directive| {
        let (name, requires) = (&directive.name, requirement(&directive.requires));
        let arguments = directive.arguments.map(|range| range.map(number));
        let arguments = arguments.map(|[least, most]| quote!(.arguments(#least, #most)));
        quote!(form::DirectiveRow::new(#name, #requires) #arguments)
    });
    quote! {
        pub(crate) static SPECIAL_REGISTERS: &[form::SpecialRegister] = &[#(#registers),*];

        /// Finds a name in [`SPECIAL_REGISTERS`].
        pub(crate) static SPECIAL_REGISTER_INDEX: isaforge_core::names::NameIndex = #index;

        pub(crate) static DIRECTIVES: &[form::DirectiveRow] = &[#(#directives),*];
    }
}
