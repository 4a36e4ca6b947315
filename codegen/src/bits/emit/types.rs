//! `types.rs`: the targets, the opcodes and a struct for each encoding.

use indexmap::IndexMap;
use isaforge_core::bits::FormInfo;
use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use super::rust::{constant, field_name, variant_name};
use crate::bits::model::{Encoding, Opcode};
use crate::emit::{doc, number, prose};

impl Emitter<'_, '_> {
    pub(super) fn types(&self) -> TokenStream {
        let summary = &self.targets.source.settings.value.summary;
        let summary =
            doc(&prose(if summary.is_empty() { "The instruction set." } else { summary }));
        let instruction = self.stands_alone().then(|| {
            quote! {
                /// One valid instruction.
                pub type Instruction = isaforge_core::bits::Instruction<Isa>;
            }
        });
        let contexts = self.targets.source.contexts();
        let context = (contexts.len() > 1).then(|| {
            let constants = contexts.iter().enumerate().map(|(index, name)| {
                let (about, name, index) =
                    (doc(&format!("`{name}`")), constant(name), number(index));
                quote!(#about pub const #name: u8 = #index;)
            });
            quote! {
                /// The places in a program where the same bits mean different instructions.
                pub mod context { #(#constants)* }
            }
        });
        let (target, opcode, format) = (self.target(), self.opcode(), self.format());
        quote! {
            use isaforge_core::bits::{Bits, Descriptor, InstructionSet, Processor};

            use super::tables::{EXTRAS, ISA};

            #summary
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub struct Isa;

            impl InstructionSet for Isa {
                type Opcode = Opcode;
                type Target = Target;
                type Format = Format;

                #[inline]
                fn tables() -> &'static isaforge_core::bits::v1::Isa {
                    &ISA
                }

                #[inline]
                fn extras() -> &'static isaforge_core::bits::v1::Extras {
                    &EXTRAS
                }

                #[inline]
                fn opcode(index: u16) -> Opcode {
                    Opcode::ALL[usize::from(index)]
                }

                #[inline]
                fn target(variant: u8) -> Target {
                    Target(variant)
                }

                #[inline]
                fn variant(target: Target) -> u8 {
                    target.0
                }

                fn format(encoding: u8, variant: u8, bits: &Bits) -> Format {
                    super::parser::unpack(encoding, variant, bits)
                }
            }

            impl From<Target> for Processor {
                fn from(target: Target) -> Self {
                    Isa::processor(target)
                }
            }

            #instruction
            #context
            #target
            #opcode
            #format
        }
    }

    fn target(&self) -> TokenStream {
        let variants = &self.targets.variants;
        let is_default = |&(index, _): &(usize, _)| {
            index == 0 || variants[index - 1].name != variants[index].name
        };
        let constants = variants.iter().enumerate().filter(is_default).map(|(index, variant)| {
            let names = [&variant.name].into_iter().chain(&variant.aliases);
            let about = doc(&names.map(|name| prose(name)).collect::<Vec<_>>().join(", "));
            let (name, index) = (constant(&variant.name), number(index));
            quote!(#about pub const #name: Self = Self(#index);)
        });
        let count = number(variants.len());
        quote! {
            /// A processor, in one of its modes if it has several. It parses from its name.
            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct Target(pub(super) u8);

            impl Target {
                #(#constants)*
            }

            impl Target {
                /// Every target, once for each of its modes.
                pub fn all() -> impl Iterator<Item = Self> {
                    (0..#count).map(Self)
                }

                /// The processor's name.
                pub fn name(self) -> &'static str {
                    ISA.variants[usize::from(self.0)].name
                }

                /// The mode's name; empty if the processor has no modes.
                pub fn mode(self) -> &'static str {
                    ISA.variants[usize::from(self.0)].mode
                }

                /// The same processor in another mode, if it has that mode.
                pub fn with_mode(self, mode: &str) -> Option<Self> {
                    ISA.find_mode(self.0, mode).map(Self)
                }

                /// One of the `values` that the grammar gives the processor.
                pub fn value(self, name: &str) -> Option<i64> {
                    let mut values = ISA.variants[usize::from(self.0)].values.iter();
                    values.find(|(known, _)| *known == name).map(|(_, value)| *value)
                }
            }
        }
    }

    fn opcode(&self) -> TokenStream {
        let names: Vec<_> =
            self.model.opcodes.iter().map(|opcode| variant_name(&opcode.name)).collect();
        let docs = self.model.opcodes.iter().map(|opcode| doc(&self.reference(opcode)));
        quote! {
            /// A mnemonic. It parses from its name and displays as it.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            #[non_exhaustive]
            pub enum Opcode {
                #(#docs #names,)*
                /// Never made. It keeps other crates from casting to a number, which new rows move.
                #[doc(hidden)]
                #[non_exhaustive]
                __Unnumbered,
            }

            impl Opcode {
                /// Every opcode of every target.
                pub const ALL: &'static [Self] = &[#(Self::#names),*];

                /// Its operands, effects and targets.
                pub fn descriptor(self) -> Descriptor<Isa> {
                    Descriptor::new(self as u16)
                }
            }
        }
    }

    /// An opcode's summary, and then the encoding, the targets and the syntax of each of its forms.
    fn reference(&self, opcode: &Opcode) -> String {
        let colon = if opcode.summary.is_empty() { "" } else { ": " };
        let mut text = format!("`{}`{colon}{}\n", opcode.name, prose(&opcode.summary));
        let mut ways = IndexMap::<_, u128>::new();
        for index in opcode.forms.clone() {
            let form = &self.model.forms[index];
            if self.model.context(form).is_some() {
                *ways
                    .entry((&self.model.encoding(form).name, self.syntax_of(index)))
                    .or_default() |= form.set;
            }
        }
        for ((encoding, syntax), set) in ways {
            text += &format!("\n- `{encoding}` on `{}`: {syntax}", self.describer.describe(set));
        }
        text
    }

    /// The syntax of the form with this index, as Markdown.
    pub(super) fn syntax_of(&self, form: usize) -> String {
        let variant = self.model.forms[form].set.trailing_zeros() as u8;
        let engine = self.architecture.processor_at(variant).engine();
        let syntax = FormInfo::new(engine, form as u16).syntax();
        prose(&if syntax.contains('`') { syntax } else { format!("`{syntax}`") })
    }

    fn format(&self) -> TokenStream {
        let variants = self.formats().map(|(_, encoding)| {
            let (about, name) = (about(encoding), variant_name(&encoding.name));
            quote!(#about #name(format::#name))
        });
        let structs = self.formats().map(|(_, encoding)| {
            let fields = encoding.fields.iter().map(|field| {
                let plural = if field.width == 1 { "" } else { "s" };
                let about = doc(&format!("`{}`: at most {} bit{plural}.", field.name, field.width));
                let name = field_name(&field.name);
                let integer = if field.width > 32 { quote!(u64) } else { quote!(u32) };
                quote!(#about pub #name: #integer)
            });
            let (about, name) = (about(encoding), variant_name(&encoding.name));
            quote! {
                #about
                #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
                #[non_exhaustive]
                pub struct #name { #(#fields,)* }
            }
        });
        quote! {
            /// An instruction's encoding, with the value of each field.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            #[non_exhaustive]
            pub enum Format {
                #(#variants,)*
            }

            /// A struct for each encoding. A field that the target lacks is zero.
            pub mod format { #(#structs)* }
        }
    }
}

fn about(encoding: &Encoding) -> TokenStream {
    match encoding.summary.as_str() {
        "" => doc(&format!("The encoding `{}`.", encoding.name)),
        summary => doc(&prose(summary)),
    }
}
