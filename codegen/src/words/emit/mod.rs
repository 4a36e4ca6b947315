//! The files of a model: `tables`, `types`, `parser` and `unparser`, each with a file for a set.

mod kinds;
mod parser;
mod structs;
mod tables;
mod unparser;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::model::{
    Category, Extended, Kind, KindHead, Model, Operand, Quantifier, Row, Set, Version,
};
use crate::Output;
use crate::emit::{doc, file, ident, prose};

/// One set, as the emitters see it.
#[derive(Clone, Copy)]
struct Unit<'a> {
    set: &'a Set,
    /// None for the core.
    extended: Option<&'a Extended>,
    /// The path of the `isaforge-spirv` crate.
    root: &'a TokenStream,
    serde: bool,
}

/// A field of an instruction's struct.
struct Field {
    name: proc_macro2::Ident,
    summary: String,
    /// The type of one value.
    item: TokenStream,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Operand(Quantifier),
    Result,
    /// The import of an extended instruction; the instruction's number follows it.
    Set,
}

pub(super) fn files(model: &Model) -> Output {
    let root = &if model.core.is_some() { quote!(crate) } else { quote!(isaforge_spirv) };
    let serde = model.serde;
    let core = model.core.iter().map(|core| Unit { set: &core.set, extended: None, root, serde });
    let sets =
        model.sets.iter().map(|set| Unit { set: &set.set, extended: Some(set), root, serde });
    let units: Vec<_> = core.chain(sets).collect();

    let mut output = Output::default();
    let mut add = |path: String, source: &str, items| {
        output.add(path, file(&format!("{}/{source}", model.name), items));
    };
    for &unit in &units {
        let (module, source) = (unit.module(), &unit.set.file);
        add(format!("tables/{module}.rs"), source, tables::set(unit));
        add(format!("types/{module}.rs"), source, unit.types());
        add(format!("parser/{module}.rs"), source, parser::set(unit));
        add(format!("unparser/{module}.rs"), source, unparser::set(unit));
    }
    let modules: Vec<_> = units.iter().map(|unit| ident(unit.module())).collect();
    let facts = model.core.as_ref().map(|core| tables::facts(core, &model.sets));
    add("tables/mod.rs".into(), "isa.toml", quote!(#(pub(crate) mod #modules;)* #facts));
    add("types/mod.rs".into(), "isa.toml", type_modules(&units));
    add("parser/mod.rs".into(), "isa.toml", quote!(#(mod #modules;)*));
    add("unparser/mod.rs".into(), "isa.toml", quote!(#(mod #modules;)*));
    let exports = if model.core.is_some() {
        type_list(&units)
    } else {
        quote!(
            pub use self::types::*;
        )
    };
    let top = quote! {
        mod parser;
        pub(crate) mod tables;
        pub(crate) mod types;
        mod unparser;
        #exports
    };
    add("mod.rs".into(), "isa.toml", top);
    output
}

fn type_modules(units: &[Unit<'_>]) -> TokenStream {
    let modules = units.iter().map(|unit| {
        let module = ident(unit.module());
        let Some(extended) = unit.extended else {
            return quote!(pub(super) mod #module; pub use self::#module::*;);
        };
        let doc = doc(&format!("The extended instruction set {}.", prose(&extended.import)));
        quote!(#doc pub mod #module;)
    });
    modules.collect()
}

/// A macro that names every type, so that tests reach them all at no cost to other builds.
fn type_list(units: &[Unit<'_>]) -> TokenStream {
    let path = |unit: &Unit<'_>, name: &str| {
        let (module, name) = (unit.extended.map(|set| ident(&set.module)).into_iter(), ident(name));
        quote!(#(#module::)* #name)
    };
    let instructions = units
        .iter()
        .flat_map(|unit| unit.set.instructions.iter().map(move |row| path(unit, &row.rust_name)));
    let kinds = units
        .iter()
        .flat_map(|unit| unit.enums().map(move |kind| path(unit, &kind.head.type_name)));
    quote! {
        #[doc(hidden)]
        #[macro_export]
        macro_rules! every_type {
            ($then:ident) => { $then!([#(#instructions),*], [#(#kinds),*]) };
        }
    }
}

impl<'a> Unit<'a> {
    fn module(&self) -> &'a str {
        self.extended.map_or("core", |extended| &extended.module)
    }

    /// The kinds that have a type of their own.
    fn enums(&self) -> impl Iterator<Item = &'a Kind> + use<'a> {
        self.set
            .kinds
            .iter()
            .filter(|kind| matches!(kind.head.category, Category::Value | Category::Mask))
    }

    /// The attribute that gives a type serde's traits, if the grammar asks for them.
    fn serde(&self) -> Option<TokenStream> {
        let derive = quote!(derive(::serde::Serialize, ::serde::Deserialize));
        self.serde.then(|| quote!(#[cfg_attr(feature = "serde", #derive)]))
    }

    fn types(self) -> TokenStream {
        let (root, module) = (self.root, ident(self.module()));
        let set = self.extended.map(|_| {
            quote!(
                #[doc(inline)]
                pub use self::tables::SET;
            )
        });
        let kinds = self.enums().map(|kind| kinds::definition(self, kind));
        let structs = self.set.instructions.iter().map(|row| structs::definition(self, row));
        let has_tables = self.extended.is_some() || self.enums().next().is_some();
        let tables = has_tables.then(|| quote!(use super::super::tables::#module as tables;));
        quote! {
            use #root::generated_v1::types::*;
            #tables
            #set
            #(#kinds)*
            #(#structs)*
        }
    }

    /// The fields of an instruction, in the order of their words.
    fn fields(&self, row: &Row) -> Vec<Field> {
        let id = |name, summary: &str, role| Field {
            name: ident(name),
            summary: summary.into(),
            item: quote!(Id),
            role,
        };
        let mut fields = Vec::new();
        if self.extended.is_some() {
            fields.push(id(
                "result_type",
                "The type of the result.",
                Role::Operand(Quantifier::One),
            ));
            fields.push(id("result", RESULT_SUMMARY, Role::Result));
            fields.push(id(
                "set",
                "The import of the set. [`Id::NONE`] stands for the module's own.",
                Role::Set,
            ));
        }
        fields.extend(row.operands.iter().map(Field::of));
        let ends_open =
            row.operands.last().is_some_and(|last| last.quantifier == Quantifier::Repeated);
        if self.extended.is_some_and(Extended::is_non_semantic) && !ends_open {
            fields.push(id(
                "extra",
                "Operands that a later version of the set adds.",
                Role::Operand(Quantifier::Repeated),
            ));
        }
        fields
    }
}

const RESULT_SUMMARY: &str = "The id that this defines. [`Id::NONE`] asks for a fresh one.";

impl Field {
    fn of(operand: &Operand) -> Self {
        let kind = &operand.kind;
        let (summary, role) = match kind.category {
            Category::Result => (RESULT_SUMMARY.to_owned(), Role::Result),
            Category::ResultType => {
                ("The type of the result.".to_owned(), Role::Operand(operand.quantifier))
            }
            _ => (describe(operand), Role::Operand(operand.quantifier)),
        };
        Self { name: ident(&operand.field), summary, item: item_type(kind), role }
    }
}

fn describe(operand: &Operand) -> String {
    match prose(&operand.name) {
        name if name.is_empty() => prose(&operand.kind.name),
        name => format!("{name} ({})", prose(&operand.kind.name)),
    }
}

fn item_type(kind: &KindHead) -> TokenStream {
    match kind.category {
        Category::ResultType | Category::Result | Category::Id => quote!(Id),
        Category::Integer | Category::ExtendedOpcode => quote!(u32),
        Category::Float => quote!(f32),
        Category::String => quote!(String),
        Category::Number => quote!(Number),
        Category::EmbeddedOpcode => quote!(Embedded),
        Category::Value | Category::Mask => {
            let name = ident(&kind.type_name);
            quote!(#name)
        }
        Category::Composite => {
            let bases = kind.bases.iter().map(|base| item_type(base));
            quote!((#(#bases),*))
        }
    }
}

fn quantified(item: &TokenStream, quantifier: Quantifier) -> TokenStream {
    match quantifier {
        Quantifier::One => item.clone(),
        Quantifier::Optional => quote!(Option<#item>),
        Quantifier::Repeated => quote!(Vec<#item>),
    }
}

/// A sentence on what a module must declare to use `row`; empty if nothing.
fn requirements(row: &Row) -> String {
    let any =
        |names: &[String]| names.iter().map(|name| prose(name)).collect::<Vec<_>>().join(" or ");
    let mut sources = row.extensions.clone();
    if let Some(Version { major, minor }) = row.version.filter(|&version| version > Version::FIRST)
    {
        sources.insert(0, format!("SPIR-V {major}.{minor}"));
    }
    let capability =
        (!row.capabilities.is_empty()).then(|| format!(" Capability: {}.", any(&row.capabilities)));
    let source = (!sources.is_empty()).then(|| format!(" Needs {}.", any(&sources)));
    let last = row
        .last_version
        .map(|Version { major, minor }| format!(" Missing after SPIR-V {major}.{minor}."));
    [capability, source, last].into_iter().flatten().collect()
}

fn hex(value: u32) -> Literal {
    format!("{value:#x}").parse().expect("it is a literal")
}
