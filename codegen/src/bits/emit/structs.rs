//! `instructions.rs`: a struct for each instruction, and an enum for each table of names.
//!
//! Forms of one opcode whose operands have the same names and types share a struct. The structs hold
//! no bits: they go to and from the engine as named numbers, so the engine makes every check.

use std::collections::{BTreeMap, HashSet};

use heck::ToUpperCamelCase;
use isaforge_core::bits::v1::{Number, Shape};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::Emitter;
use super::rust::{field_name, variant_name, words_of};
use crate::bits::model::{Form, Kind, Opcode, Operand};
use crate::emit::{doc, ident, number, prose};

/// The names that the module has whatever the grammar.
const RESERVED: [&str; 9] =
    ["Typed", "Error", "Instruction", "Target", "Result", "From", "TryFrom", "Option", "Self_"];

/// The Rust type of an operand.
#[derive(Clone, Copy, PartialEq)]
enum Type {
    Integer(&'static str),
    Flag,
    Float(isaforge_core::bits::v1::Float),
    Name { table: u8 },
}

#[derive(Clone, PartialEq)]
struct Member {
    name: String,
    of: Type,
    /// Its number if it may be left out.
    default: Option<i64>,
}

/// The forms of an opcode that have the same operands.
struct Shaped<'m> {
    members: Vec<Member>,
    first: &'m Form,
    /// The positions of the forms among their opcode's.
    ranks: Vec<usize>,
}

/// A struct that is to be written.
struct Struct<'m> {
    name: Ident,
    /// The index of its opcode.
    opcode: usize,
    shape: Shaped<'m>,
}

/// Hands out names of types, none of them twice.
struct TypeNames(HashSet<String>);

impl TypeNames {
    fn claim(&mut self, wanted: &str) -> Ident {
        let stem = variant_name(&words_of(wanted)).to_string();
        let Self(taken) = self;
        let mut candidates =
            std::iter::once(stem.clone()).chain((2..).map(|count| format!("{stem}{count}")));
        ident(&candidates.find(|name| taken.insert(name.clone())).unwrap_or_default())
    }
}

impl Emitter<'_, '_> {
    /// Nothing unless the grammar asks for structs.
    pub(super) fn structs(&self) -> Option<TokenStream> {
        if !self.targets.source.settings.value.structs || !self.stands_alone() {
            return None;
        }
        let mut names = TypeNames(RESERVED.map(str::to_owned).into());
        let mut shaped = Vec::new();
        for (index, opcode) in self.model.opcodes.iter().enumerate() {
            let shapes = self.shapes(opcode);
            let is_only = shapes.len() == 1;
            for shape in shapes {
                let form = if is_only { "" } else { &shape.first.name };
                let name = names.claim(&format!("{} {form}", opcode.name));
                shaped.push(Struct { name, opcode: index, shape });
            }
        }
        let mut enums = BTreeMap::new();
        for member in shaped.iter().flat_map(|each| &each.shape.members) {
            if let Type::Name { table } = member.of {
                let name = self.targets.source.tables.items.keys().nth(table.into())?;
                enums.entry(table).or_insert_with(|| names.claim(name));
            }
        }
        let tables = enums.iter().map(|(&table, name)| self.table_enum(table, name));
        let structs = shaped.iter().map(|each| self.instruction_struct(each, &enums));
        let all: Vec<_> = shaped.iter().map(|each| &each.name).collect();
        let docs = all.iter().map(|name| doc(&format!("See [`{name}`].")));
        Some(quote! {
            use super::types::{Instruction, Target};

            /// Why operands make no instruction.
            pub type Error = isaforge_core::Error<isaforge_core::bits::ErrorKind>;

            /// Any instruction as its struct, to match on.
            #[derive(Clone, Copy, Debug, PartialEq)]
            #[non_exhaustive]
            pub enum Typed {
                #(#docs #all(#all),)*
            }

            impl From<Instruction> for Typed {
                fn from(instruction: Instruction) -> Self {
                    #(if let Ok(typed) = #all::try_from(instruction) {
                        return Self::#all(typed);
                    })*
                    unreachable!("every form has a struct")
                }
            }

            #(#tables)*
            #(#structs)*
        })
    }

    fn shapes(&self, opcode: &Opcode) -> Vec<Shaped<'_>> {
        let (pools, mut shapes) = (&self.model.pools, Vec::<Shaped<'_>>::new());
        for (rank, form) in self.model.forms[opcode.forms.clone()].iter().enumerate() {
            let mut members = Vec::<Member>::new();
            for operand in
                self.model.layout(form).operands.iter().map(|&index| &pools.operands[index])
            {
                let is_new = members.iter().all(|member| member.name != operand.name);
                members.extend(member(operand, &pools.kinds[operand.kind]).filter(|_| is_new));
            }
            // Two named forms are told apart even where their operands are alike, as `r4` and `@r4`.
            match shapes
                .iter_mut()
                .find(|shape| shape.members == members && shape.first.name == form.name)
            {
                Some(shape) => shape.ranks.push(rank),
                None => shapes.push(Shaped { members, first: form, ranks: vec![rank] }),
            }
        }
        shapes
    }

    fn table_enum(&self, table: u8, name: &Ident) -> TokenStream {
        let (mut values, mut spellings) = (BTreeMap::new(), TypeNames(HashSet::new()));
        for entry in &self.model.tables[usize::from(table)] {
            for (value, step) in entry.values().zip(0..) {
                let number = entry.numbers.map(|(first, _)| (first + step).to_string());
                values
                    .entry(value)
                    .or_insert_with(|| entry.name.clone() + &number.unwrap_or_default());
            }
        }
        let variants: Vec<_> = values
            .iter()
            .map(|(value, text)| match words_of(text).to_upper_camel_case().as_str() {
                "" => spellings.claim(&format!("value {value}")),
                words => spellings.claim(words),
            })
            .collect();
        let docs = values.values().map(|text| doc(&prose(text)));
        let numbers: Vec<_> = values.keys().map(|&value| number(value)).collect();
        quote! {
            /// The names of a table of the grammar. Each casts to its value.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            #[non_exhaustive]
            #[repr(i64)]
            pub enum #name {
                #(#docs #variants = #numbers,)*
            }

            impl #name {
                /// The name with this value, if the table has one.
                pub fn from_value(value: i64) -> Option<Self> {
                    match value {
                        #(#numbers => Some(Self::#variants),)*
                        _ => None,
                    }
                }
            }
        }
    }

    fn instruction_struct(
        &self,
        &Struct { ref name, opcode: index, ref shape }: &Struct<'_>,
        enums: &BTreeMap<u8, Ident>,
    ) -> TokenStream {
        let opcode = &self.model.opcodes[index];
        let about = doc(format!(
            "{}\n\n{}",
            self.syntax_of(opcode.forms.start + shape.ranks[0]),
            prose(&opcode.summary)
        )
        .trim_end());
        // For each member: its declaration, how `new` takes and sets it, and the ways to and from bits.
        let (mut fields, mut params, mut initial, mut values, mut read) =
            (vec![], vec![], vec![], vec![], vec![]);
        for Member { name: text, of, default } in &shape.members {
            let (field, rust_type, about) =
                (field_name(text), of.rust(enums), doc(&format!("The operand `{text}`.")));
            fields.push(quote!(#about pub #field: #rust_type));
            let encoded = of.to_number(quote!(self.#field));
            values.push(quote!((#text, #encoded)));
            let decoded = of.of_number(quote!(instruction.operand(#text)?), enums);
            read.push(quote!(#field: #decoded));
            match default.and_then(|default| self.literal(*of, default, enums)) {
                Some(default) => initial.push(quote!(#field: #default)),
                None => {
                    params.push(quote!(#field: #rust_type));
                    initial.push(quote!(#field));
                }
            }
        }
        let (index, ranks) =
            (number(index), Vec::from_iter(shape.ranks.iter().copied().map(number)));
        quote! {
            #about
            #[derive(Clone, Copy, Debug, PartialEq)]
            #[non_exhaustive]
            pub struct #name { #(#fields,)* }

            #[allow(clippy::too_many_arguments, clippy::unnecessary_cast)]
            impl #name {
                /// Creates it from its required operands. The others have their defaults.
                ///
                /// # Errors
                /// If no target can encode these operands.
                pub fn new(#(#params),*) -> Result<Self, Error> {
                    Self { #(#initial),* }.checked()
                }

                fn checked(self) -> Result<Self, Error> {
                    let results = Target::all().map(|target| self.instruction(target));
                    results.reduce(|best, next| best.or_else(|error| next.map_err(|_| error))).transpose().map(|_| self)
                }

                /// Encodes it for `target`.
                ///
                /// # Errors
                /// If the target lacks the instruction, or an operand does not fit.
                pub fn instruction(&self, target: Target) -> Result<Instruction, Error> {
                    Instruction::build_among(target, #index, &[#(#ranks),*], &[#(#values),*])
                }

                fn read(instruction: Instruction) -> Option<Self> {
                    if !instruction.is_among(#index, &[#(#ranks),*]) {
                        return None;
                    }
                    Some(Self { #(#read),* })
                }
            }

            impl TryFrom<Instruction> for #name {
                /// Any other instruction comes back.
                type Error = Instruction;

                fn try_from(instruction: Instruction) -> Result<Self, Instruction> {
                    Self::read(instruction).ok_or(instruction)
                }
            }
        }
    }

    /// An expression for a default; nothing if a table has no name for it.
    fn literal(&self, of: Type, value: i64, enums: &BTreeMap<u8, Ident>) -> Option<TokenStream> {
        let literal = Literal::i64_unsuffixed(value);
        match of {
            Type::Integer(_) => Some(quote!(#literal)),
            Type::Flag => Some(if value == 0 { quote!(false) } else { quote!(true) }),
            Type::Float(_) => Some(of.of_number(quote!(#literal), enums)),
            Type::Name { table } => {
                let (mut entries, name) =
                    (self.model.tables[usize::from(table)].iter(), &enums[&table]);
                let is_named = entries.any(|entry| entry.values().contains(&(value as u64)));
                is_named.then(
                    || quote!(#name::from_value(#literal).expect("the table names its default")),
                )
            }
        }
    }
}

/// Nothing for text, and for an operand that has only one value.
fn member(operand: &Operand, kind: &Kind) -> Option<Member> {
    if operand.owned.is_empty()
        || kind.notation.is_ignored
        || (kind.shape == Shape::Flag && !kind.optional)
    {
        return None;
    }
    let default = kind.default & operand.room() | operand.base;
    let (of, default) = match kind.shape {
        Shape::Number(number) => (Type::Integer(integer_for(&number)), number.decode(default)),
        Shape::Flag => (Type::Flag, default as i64),
        Shape::Float(format) => (Type::Float(format), default as i64),
        Shape::Names { numbers: false } | Shape::Range => {
            (Type::Name { table: kind.table }, default as i64)
        }
        _ => (Type::Integer(if operand.room() >> 32 == 0 { "u32" } else { "i64" }), default as i64),
    };
    Some(Member { name: operand.name.clone(), of, default: kind.optional.then_some(default) })
}

/// The smallest integer type that holds every number of the kind.
fn integer_for(number: &Number) -> &'static str {
    let types = [
        ("u8", 0, 0xff),
        ("i8", -0x80, 0x7f),
        ("u16", 0, 0xffff),
        ("i16", -0x8000, 0x7fff),
        ("u32", 0, 0xffff_ffff),
        ("i32", -0x8000_0000, 0x7fff_ffff),
    ];
    let fitting = types.into_iter().find(|&(_, min, max)| min <= number.min && number.max <= max);
    fitting.map_or("i64", |(name, ..)| name)
}

impl Type {
    fn rust(self, enums: &BTreeMap<u8, Ident>) -> Ident {
        match self {
            Self::Integer(name) => ident(name),
            Self::Flag => ident("bool"),
            Self::Float(_) => ident("f64"),
            Self::Name { table } => enums[&table].clone(),
        }
    }

    /// An expression for the engine's number of `value`.
    fn to_number(self, value: TokenStream) -> TokenStream {
        match self {
            Self::Float(format) => {
                let format = ident(&format!("{format:?}"));
                quote!(isaforge_core::bits::v1::Float::#format.encode(#value) as i64)
            }
            _ => quote!(#value as i64),
        }
    }

    fn of_number(self, number: TokenStream, enums: &BTreeMap<u8, Ident>) -> TokenStream {
        let name = self.rust(enums);
        match self {
            Self::Integer(_) => quote!(#number as #name),
            Self::Flag => quote!(#number != 0),
            Self::Name { .. } => quote!(#name::from_value(#number)?),
            Self::Float(format) => {
                let format = ident(&format!("{format:?}"));
                quote!(isaforge_core::bits::v1::Float::#format.decode(#number as u64))
            }
        }
    }
}
