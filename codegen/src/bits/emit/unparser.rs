//! `unparser.rs`: the names that are printed, and from an encoding's fields to its bytes.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, field_name, variant_name};
use crate::emit::number;

impl Emitter<'_, '_> {
    pub(super) fn unparser(&self) -> TokenStream {
        let arms = self.formats().map(|(index, encoding)| {
            let fields = encoding.fields.iter().map(|field| {
                let name = field_name(&field.name);
                if field.width > 32 { quote!(it.#name) } else { quote!(it.#name.into()) }
            });
            let name = variant_name(&encoding.name);
            let binding = if encoding.fields.is_empty() { quote!(_) } else { quote!(it) };
            quote!(Self::#name(#binding) => ISA.pack(#index, target.0, &[#(#fields),*]))
        });
        let opcodes = self.model.opcodes.iter().map(|opcode| {
            let name = &opcode.name;
            let [effects, first, end] =
                [opcode.effects, opcode.forms.start, opcode.forms.end].map(number);
            quote!(opcode(#name, #effects, #first..#end))
        });
        let suffixes = self.model.pools.suffixes.iter();
        quote! {
            use std::fmt;

            use isaforge_core::bits::Encoded;
            use isaforge_core::bits::tables::{self, opcode};

            use super::tables::ISA;
            use super::types::{Format, Opcode, Target};

            impl fmt::Display for Target {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    f.pad(self.name())
                }
            }

            impl fmt::Debug for Target {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    match self.mode() {
                        "" => f.write_str(self.name()),
                        mode => write!(f, "{} ({mode})", self.name()),
                    }
                }
            }

            impl fmt::Display for Opcode {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    f.pad(self.descriptor().name())
                }
            }

            impl Format {
                /// The bytes with these fields, whether or not they are a valid instruction.
                /// Nothing if the target lacks the encoding, or a value does not fit in its field.
                pub fn encode(&self, target: Target) -> Option<Encoded> {
                    match self {
                        #(#arms,)*
                    }
                }
            }

            pub(super) const SUFFIXES: &[&str] = &[#(#suffixes),*];

            /// Each opcode's name, its effects and its forms.
            pub(super) const OPCODES: &[tables::Opcode] = &[#(#opcodes),*];
        }
    }
}
