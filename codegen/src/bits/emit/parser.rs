//! `parser.rs`: from text and bytes to instructions, and from an instruction to its fields.

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use super::rust::{field_name, variant_name};
use crate::emit::number;

impl Emitter<'_, '_> {
    pub(super) fn parser(&self) -> TokenStream {
        let entries = self.stands_alone().then(|| {
            quote! {
                /// Reads the text of one instruction.
                ///
                /// # Errors
                /// If the target has no such instruction, or an operand does not fit.
                pub fn parse(
                    target: Target,
                    text: &str,
                ) -> Result<super::types::Instruction, isaforge_core::Error<ErrorKind>> {
                    super::types::Instruction::parse(target, text)
                }

                /// Reads the instruction at the start of `bytes`.
                ///
                /// # Errors
                /// If the bytes are cut short, or are no instruction.
                pub fn decode(
                    target: Target,
                    bytes: &[u8],
                ) -> Result<super::types::Instruction, isaforge_core::bits::DecodeError> {
                    super::types::Instruction::decode(target, bytes)
                }
            }
        });
        let unpack = self.unpack();
        quote! {
            use std::str::FromStr;

            use isaforge_core::bits::{Bits, ErrorKind, UnknownTarget};

            use super::tables::ISA;
            use super::types::{Format, Opcode, Target, format};

            #entries

            impl FromStr for Target {
                type Err = UnknownTarget;

                fn from_str(name: &str) -> Result<Self, UnknownTarget> {
                    ISA.find_variant(name).map(Self)
                }
            }

            impl FromStr for Opcode {
                type Err = isaforge_core::Error<ErrorKind>;

                fn from_str(name: &str) -> Result<Self, Self::Err> {
                    ISA.find_name(name).map(|index| Self::ALL[index])
                }
            }

            #unpack
        }
    }

    fn unpack(&self) -> TokenStream {
        let arms = self.formats().map(|(index, encoding)| {
            let name = variant_name(&encoding.name);
            let fields = encoding.fields.iter().enumerate().map(|(at, field)| {
                let (name, at) = (field_name(&field.name), number(at));
                let narrow = (field.width <= 32).then(|| quote!(as u32));
                quote!(#name: field(#at) #narrow)
            });
            quote!(#index => Format::#name(format::#name { #(#fields),* }))
        });
        let has_fields = self.formats().any(|(_, encoding)| !encoding.fields.is_empty());
        let field = if has_fields { quote!(field) } else { quote!(_field) };
        quote! {
            pub(super) fn unpack(encoding: u8, variant: u8, bits: &Bits) -> Format {
                let #field = |index| ISA.unpack(encoding, index, variant, bits);
                match encoding {
                    #(#arms,)*
                    _ => unreachable!("no form has this encoding"),
                }
            }
        }
    }
}
