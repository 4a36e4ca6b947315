//! Writes the model as Rust.
//!
//! `types`, `parser` and `unparser` each become a folder, with a file for every family and a
//! `mod.rs` for the whole. `tables` is one file.

mod descriptor;
mod extension;
mod imports;
mod names;
mod parser;
mod tables;
mod types;
mod unparser;

use proc_macro2::TokenStream;
use quote::quote;

use super::model::{Family, Isa};
use crate::Output;
use crate::emit::{self, module_doc, prose};

struct Folder {
    name: &'static str,
    root: fn(&Isa) -> TokenStream,
    family: fn(&Family) -> TokenStream,
}

const FOLDERS: [Folder; 3] = [
    Folder { name: "types", root: types::root, family: types::family },
    Folder { name: "parser", root: parser::root, family: parser::family },
    Folder { name: "unparser", root: unparser::root, family: unparser::family },
];

pub(super) fn all(isa: &Isa) -> Output {
    let mut output = Output::default();
    let mut add = |path: String, origin: &str, items: TokenStream| {
        output.add(path, emit::file(&format!("{}/{origin}", isa.name), items));
    };
    if isa.extends_ptx {
        add("mod.rs".into(), "", extension::file(isa));
        return output;
    }
    let modules = quote! {
        pub(crate) mod parser;
        pub(crate) mod tables;
        pub(crate) mod types;
        mod unparser;
    };
    add("mod.rs".into(), "", modules);
    add("tables.rs".into(), "common/", tables::file(isa));
    add("types/modifiers.rs".into(), "common/", types::shared_enums(isa));
    for folder in FOLDERS {
        add(format!("{}/mod.rs", folder.name), "", (folder.root)(isa));
        for family in &isa.families {
            let path = format!("{}/{}.rs", folder.name, names::module(family));
            let (heading, items) = (heading(family), (folder.family)(family));
            add(path, &family.file, quote!(#heading #items));
        }
    }
    output
}

/// The family's summary and syntax lines.
fn heading(family: &Family) -> TokenStream {
    let lines: Vec<_> = family.forms.iter().map(|form| form.syntax.as_str()).collect();
    module_doc(&format!("{}\n\n```text\n{}\n```", prose(&family.summary), lines.join("\n")))
}
