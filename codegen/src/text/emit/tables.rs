//! The `tables` module: the facts that belong to no single instruction.

use heck::ToShoutySnakeCase;
use proc_macro2::TokenStream;
use quote::quote;

use super::descriptor::{requirement, version};
use super::imports::import_vocabulary;
use super::names::variant;
use crate::emit::{doc, ident, module_doc, name_index, number};
use crate::text::model::{Directive, Isa, SpecialRegister, Target};
use crate::text::naming::variant_name;

pub(super) fn file(isa: &Isa) -> TokenStream {
    let heading = module_doc("The facts that belong to no single instruction.");
    let parts =
        [targets(isa), words(isa), special_registers(isa), directives(isa), named_facts(isa)];
    let items = quote!(#(#parts)*);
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
    let versions = isa.versions.iter().copied().map(version);
    let variants = isa.targets.iter().map(|target| ident(&variant_name(&target.name)));
    let docs = isa.targets.iter().map(|target| doc(&format!("`{}`", target.name)));
    let rows = isa.targets.iter().map(target_row);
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

fn target_row(target: &Target) -> TokenStream {
    let (name, variant_ident) = (&target.name, ident(&variant_name(&target.name)));
    let (generation, tier) = (number(target.generation), variant(target.tier));
    let since = version(target.since);
    let mut row = quote! {
        form::TargetRow::new(Target::#variant_ident, #name, #generation, form::Tier::#tier, #since)
    };
    if target.parameter_start != 0 {
        let start = number(target.parameter_start);
        row.extend(quote!(.parameter_start(#start)));
    }
    if target.moves_large_parameters {
        row.extend(quote!(.moves_large_parameters()));
    }
    if let Some(bytes) = target.shared_bytes.map(number) {
        row.extend(quote!(.shared_bytes(#bytes)));
    }
    row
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

fn special_registers(isa: &Isa) -> TokenStream {
    let rows = isa.special_registers.iter().map(special_register_row);
    let names: Vec<_> = isa.special_registers.iter().map(|register| &register.name).collect();
    let index = name_index(&names);
    quote! {
        pub(crate) static SPECIAL_REGISTERS: &[form::SpecialRegister] = &[#(#rows),*];

        /// Finds a name in [`SPECIAL_REGISTERS`].
        pub(crate) static SPECIAL_REGISTER_INDEX: isaforge_core::names::NameIndex = #index;
    }
}

fn special_register_row(register: &SpecialRegister) -> TokenStream {
    let (name, ty, requires) = (&register.name, &register.ty, requirement(&register.requires));
    let mut row = quote!(form::SpecialRegister::new(#name, #ty, #requires));
    if register.vector {
        row.extend(quote!(.vector()));
    }
    if let Some(bits) = register.narrowest.map(number) {
        row.extend(quote!(.narrowest(#bits)));
    }
    if register.volatile {
        row.extend(quote!(.volatile()));
    }
    row
}

fn directives(isa: &Isa) -> TokenStream {
    let directives = isa.directives.iter().map(directive_row);
    let pragmas = isa.pragmas.iter().map(directive_row);
    let options = isa.target_options.iter().map(directive_row);
    quote! {
        pub(crate) static DIRECTIVES: &[form::DirectiveRow] = &[#(#directives),*];

        /// What `.target` may say besides the architecture.
        pub(crate) static TARGET_OPTIONS: &[form::DirectiveRow] = &[#(#options),*];

        /// The first words of the strings of `.pragma`.
        pub(crate) static PRAGMAS: &[form::DirectiveRow] = &[#(#pragmas),*];
    }
}

fn directive_row(directive: &Directive) -> TokenStream {
    let Directive { name, excludes, needs, .. } = directive;
    let requirements = directive.requirements.iter().map(requirement);
    let mut row = quote!(form::DirectiveRow::new(#name, &[#(#requirements),*]));
    if let Some(range) = directive.arguments {
        let [least, most] = range.map(number);
        row.extend(quote!(.arguments(#least, #most)));
    }
    if directive.positive {
        row.extend(quote!(.positive()));
    }
    if directive.describes_next {
        row.extend(quote!(.describes_next()));
    }
    if let Some(kind) = directive.only_on.map(variant) {
        row.extend(quote!(.only_on(crate::FunctionKind::#kind)));
    }
    if !excludes.is_empty() {
        row.extend(quote!(.excludes(&[#(#excludes),*])));
    }
    if !needs.is_empty() {
        row.extend(quote!(.needs(&[#(#needs),*])));
    }
    row
}

/// A constant for each feature and limit, so that a misspelt key fails when the crate is compiled.
fn named_facts(isa: &Isa) -> TokenStream {
    let features = isa.features.iter().map(|feature| {
        let (name, summary) = (ident(&feature.name.to_shouty_snake_case()), &feature.summary);
        let requirements = feature.requirements.iter().map(requirement);
        quote! {
            pub(crate) static #name: form::FeatureRow =
                form::FeatureRow { summary: #summary, requirements: &[#(#requirements),*] };
        }
    });
    let limits = isa.limits.iter().map(|limit| {
        let (name, bytes) = (ident(&limit.name.to_shouty_snake_case()), number(limit.bytes));
        quote!(pub(crate) const #name: u64 = #bytes;)
    });
    quote!(#(#features)* #(#limits)*)
}
