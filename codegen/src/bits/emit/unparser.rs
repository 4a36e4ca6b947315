//! `unparser.rs`: from instructions to text and bytes, and from an encoding's fields to its bytes.

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use super::rust::{field_name, variant_name};

impl Emitter<'_, '_> {
    pub(super) fn unparser(&self) -> TokenStream {
        let arms = self.formats().map(|(index, encoding)| {
            let fields = encoding.fields.iter().map(|field| {
                let name = field_name(&field.name);
                if field.width > 32 { quote!(fields.#name) } else { quote!(fields.#name.into()) }
            });
            let name = variant_name(&encoding.name);
            let binding = if encoding.fields.is_empty() { quote!(_) } else { quote!(fields) };
            quote!(Self::#name(#binding) => ISA.pack(#index, target.0, &[#(#fields),*]))
        });
        let entries = self.stands_alone().then(|| {
            quote! {
                /// The text of an instruction, which parses to the same bytes.
                pub fn unparse(instruction: &super::types::Instruction) -> String {
                    instruction.to_string()
                }

                /// The bytes of an instruction.
                pub fn encode(instruction: &super::types::Instruction) -> Encoded {
                    instruction.encode()
                }
            }
        });
        quote! {
            use std::fmt;

            use isaforge_core::bits::Encoded;

            use super::tables::ISA;
            use super::types::{Format, Opcode, Target};

            #entries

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
        }
    }
}
