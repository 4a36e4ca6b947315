//! The model as Rust: the public `types`, and the tables that `parser` and `unparser` run on.

mod parser;
mod tables;
mod types;
mod unparser;

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::model::{Encoding, Model};
use super::targets::{Set, Targets};
use crate::Output;
use crate::emit::{file, ident};

/// What every emitter reads.
struct Emitter<'e, 'a> {
    targets: &'e Targets<'a>,
    model: &'e Model,
}

pub(super) fn emit(name: &str, targets: &Targets<'_>, model: &Model) -> Output {
    let (emitter, mut output) = (Emitter { targets, model }, Output::default());
    let origin = format!("the grammar `{name}`");
    // The parser has functions to offer only if the grammar needs no frame.
    let offered = emitter.stands_alone().then(|| quote!(pub));
    // No file has an inner attribute, so that `include!` takes them too.
    let root = quote! {
        /// From text and bytes to instructions.
        #offered mod parser;
        #[doc(hidden)]
        pub mod tables;
        /// The targets, the opcodes and the encodings.
        pub mod types;
        /// From instructions to text and bytes.
        mod unparser;
    };
    output.add("mod.rs", file(&origin, root));
    output.add("types.rs", file(&origin, emitter.types()));
    output.add("parser.rs", file(&origin, emitter.parser()));
    output.add("unparser.rs", file(&origin, emitter.unparser()));
    output.add("tables.rs", file(&origin, emitter.tables()));
    output
}

impl Emitter<'_, '_> {
    /// Without hooks, the engine's own instruction type does all that is needed.
    fn stands_alone(&self) -> bool {
        self.targets.source.hooks.items.is_empty()
    }

    fn contexts(&self) -> Vec<&str> {
        let declared = &self.targets.source.settings.value.contexts;
        let names = declared.iter().map(|context| context.get_ref().as_str());
        names.chain(declared.is_empty().then_some("default")).collect()
    }

    /// The encodings that some target has, with their indices.
    fn formats(&self) -> impl Iterator<Item = (Literal, &Encoding)> {
        let all = self.model.encodings.iter().enumerate();
        all.filter(|(_, it)| !it.frames.is_empty()).map(|(at, it)| (crate::emit::number(at), it))
    }

    fn classes(&self, set: Set) -> Literal {
        hex(self.model.classes_of(set))
    }
}

fn hex(value: impl Into<u128>) -> Literal {
    match value.into() {
        small @ 0..10 => Literal::u128_unsuffixed(small),
        value => format!("{value:#x}").parse().expect("a hexadecimal number is a literal"),
    }
}

fn signed(value: i64) -> TokenStream {
    let magnitude = Literal::u64_unsuffixed(value.unsigned_abs());
    if value < 0 { quote!(-#magnitude) } else { quote!(#magnitude) }
}

fn constant(name: &str) -> Ident {
    ident(&name.to_shouty_snake_case())
}

fn variant_name(name: &str) -> Ident {
    ident(&name.to_upper_camel_case())
}

fn field_name(name: &str) -> Ident {
    ident(&name.to_snake_case())
}
