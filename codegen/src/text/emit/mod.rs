//! One emitter for each concern. Each writes a file for every family, and a `mod.rs` for the whole.

mod descriptor;
mod parser;
mod tables;
mod types;
mod unparser;

use heck::ToShoutySnakeCase;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::form::field_name;
use super::model::{Family, Form, Isa};
use crate::Output;
use crate::emit::{self, ident, module_doc, prose};

/// Names that generated code uses for other things.
pub(super) const RESERVED_TYPES: &[&str] = &[
    "Address",
    "Box",
    "Descriptor",
    "Fields",
    "Forms",
    "From",
    "Instruction",
    "Into",
    "Modifier",
    "None",
    "Opcode",
    "Operand",
    "Option",
    "Parsed",
    "Self",
    "Sink",
    "Some",
    "Target",
    "Vec",
];
pub(super) const RESERVED_MODULES: &[&str] = &["modifiers"];

pub(super) fn all(isa: &Isa) -> Output {
    let mut output = Output::default();
    let mut add = |path: String, origin: &str, items: TokenStream| {
        output.add(path, emit::file(&format!("{}/{origin}", isa.name), items));
    };
    let modules = quote! {
        pub(crate) mod parser;
        pub(crate) mod tables;
        pub mod types;
        mod unparser;
    };
    add("mod.rs".into(), "", modules);
    add("tables.rs".into(), "common/", tables::file(isa));
    add("types/modifiers.rs".into(), "common/", types::shared_enums(isa));
    type Concern = (&'static str, fn(&Isa) -> TokenStream, fn(&Family) -> TokenStream);
    let concerns: [Concern; 3] = [
        ("types", types::root, types::family),
        ("parser", parser::root, parser::family),
        ("unparser", unparser::root, unparser::family),
    ];
    for (folder, root, of_family) in concerns {
        add(format!("{folder}/mod.rs"), "", root(isa));
        for family in &isa.families {
            let (heading, items) = (heading(family), of_family(family));
            add(format!("{folder}/{}.rs", module(family)), &family.file, quote!(#heading #items));
        }
    }
    output
}

/// The family's summary and syntax lines.
fn heading(family: &Family) -> TokenStream {
    let lines: Vec<_> = family.forms.iter().map(|form| form.syntax.as_str()).collect();
    module_doc(&format!("{}\n\n```text\n{}\n```", prose(&family.summary), lines.join("\n")))
}

fn module(family: &Family) -> Ident {
    ident(&family.module)
}

fn field(name: &str) -> Ident {
    ident(field_name(name))
}

/// The static that describes `form`.
fn descriptor_name(form: &Form) -> Ident {
    ident(&form.name.to_shouty_snake_case())
}

/// `use path::{names};` for those of `names` that `code` mentions.
fn import_used(path: TokenStream, names: &[&str], code: &TokenStream) -> TokenStream {
    fn collect(code: TokenStream, found: &mut Vec<String>) {
        // What follows `::` is found through the name before it.
        let mut colons = 0;
        for token in code {
            match &token {
                proc_macro2::TokenTree::Ident(name) if colons < 2 => found.push(name.to_string()),
                proc_macro2::TokenTree::Group(group) => collect(group.stream(), found),
                _ => {}
            }
            let is_colon = matches!(&token, proc_macro2::TokenTree::Punct(p) if p.as_char() == ':');
            colons = if is_colon { colons + 1 } else { 0 };
        }
    }
    let mut mentioned = Vec::new();
    collect(code.clone(), &mut mentioned);
    let mut used: Vec<_> =
        names.iter().filter(|name| mentioned.iter().any(|m| m == *name)).collect();
    used.sort();
    used.dedup();
    let used: Vec<_> = used.into_iter().map(|name| ident(name)).collect();
    if used.is_empty() { quote!() } else { quote!(use #path::{#(#used),*};) }
}

/// The enums that the fields of `family` have.
fn enum_names(family: &Family) -> impl Iterator<Item = &str> {
    family.forms.iter().flat_map(|form| &form.slots).filter_map(|slot| slot.ty.as_deref())
}
