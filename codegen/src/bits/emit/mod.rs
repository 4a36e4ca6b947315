//! The model as Rust: the public `types`, `parser` and `unparser`, and the tables that they run on.
//!
//! The tables are written to be reviewed. Every row has a name that says what it is, and
//! rows refer to each other by those names, so a new opcode changes few lines. What cannot be read
//! in any form, the hashes and the decision tree, lies apart in `index.rs`.

mod forms;
mod index;
mod parser;
mod row_names;
mod rust;
mod sets;
mod structs;
mod tables;
mod types;
mod unparser;

use std::collections::HashMap;

use isaforge_core::bits::Architecture;
use proc_macro2::Literal;
use quote::quote;

use super::model::{Encoding, Model};
use super::targets::{Set, Targets};
use crate::Output;
use crate::emit::{MARK, file, number};

/// What every emitter reads.
struct Emitter<'e, 'a> {
    targets: &'e Targets<'a>,
    model: &'e Model,
    architecture: Architecture,
    /// The name of the constant for each set of targets.
    set_names: HashMap<Set, String>,
    describer: sets::Describer,
}

/// A generated file of the folder `tables`, without its header.
struct TableFile {
    path: String,
    text: String,
}

impl TableFile {
    fn new(name: &str, text: String) -> Self {
        Self { path: format!("tables/{name}"), text }
    }
}

pub(super) fn emit(
    name: &str,
    targets: &Targets<'_>,
    model: &Model,
    architecture: Architecture,
) -> Output {
    let describer = sets::Describer::new(targets);
    let set_names = describer.names(model.sets());
    let emitter = Emitter { targets, model, architecture, set_names, describer };
    let (origin, mut output) = (format!("the grammar `{name}`"), Output::default());
    // The parser and the unparser have functions to offer only if the grammar needs no frame.
    let offered = emitter.stands_alone().then(|| quote!(pub));
    let structs = emitter.structs();
    let instructions = structs.is_some().then(|| {
        quote! {
            /// A struct for each instruction, and an enum for each table of names.
            pub mod instructions;
        }
    });
    // No file has an inner attribute, so that `include!` takes them too.
    let root = quote! {
        #instructions
        /// From text and bytes to instructions.
        #offered mod parser;
        #[doc(hidden)]
        #[allow(dead_code, missing_docs, unreachable_pub, unused_imports)]
        pub mod tables;
        /// The targets, the opcodes and the encodings.
        pub mod types;
        /// From instructions to text and bytes.
        #offered mod unparser;
    };
    output.add("mod.rs", file(&origin, root));
    output.add("types.rs", file(&origin, emitter.types()));
    output.add("parser.rs", file(&origin, emitter.parser()));
    output.add("unparser.rs", file(&origin, emitter.unparser()));
    if let Some(structs) = structs {
        output.add("instructions.rs", file(&origin, structs));
    }
    // One row a line reads and diffs better than what a formatter makes of these.
    let tables = [
        TableFile::new("mod.rs", emitter.root_table()),
        TableFile::new("targets.rs", emitter.target_tables()),
        TableFile::new("encodings.rs", emitter.encoding_tables()),
        TableFile::new("names.rs", emitter.name_tables()),
        TableFile::new("index.rs", emitter.index()),
    ];
    for TableFile { path, text } in tables.into_iter().chain(emitter.form_files()) {
        let header = format!("{MARK} from {}. Do not edit.\n\n", origin.escape_default());
        output.add(path, header + &text);
    }
    output
}

impl Emitter<'_, '_> {
    /// Without hooks, the engine's own instruction type does all that is needed.
    fn stands_alone(&self) -> bool {
        self.targets.source.hooks.items.is_empty()
    }

    /// The encodings that some target has, with their indices.
    fn formats(&self) -> impl Iterator<Item = (Literal, &Encoding)> {
        let all = self.model.encodings.iter().enumerate();
        all.filter(|(_, encoding)| !encoding.frames.is_empty())
            .map(|(index, encoding)| (number(index), encoding))
    }

    /// An expression for the classes of `set`.
    fn on(&self, set: Set) -> String {
        format!("on::{}", self.set_names[&set])
    }
}
