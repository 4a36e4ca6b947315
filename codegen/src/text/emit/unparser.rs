//! The `unparser` module: each form hands its words and operands to a printer or an analysis.

use proc_macro2::TokenStream;
use quote::quote;

use super::{descriptor_name, field, module};
use crate::emit::{ident, module_doc};
use crate::text::model::{Family, Form, Isa};

pub(super) fn root(isa: &Isa) -> TokenStream {
    let heading = module_doc("Takes each form apart, in the order of its syntax.");
    let modules = isa.families.iter().map(module);
    let names: Vec<_> = isa.forms().map(|(_, form)| ident(&form.name)).collect();
    quote! {
        #heading
        #(mod #modules;)*
        use crate::form::Fields;
        use crate::types::Instruction;

        impl Instruction {
            pub(crate) fn fields(&self) -> &dyn Fields {
                match self {
                    #(Self::#names(form) => &**form,)*
                }
            }

            pub(crate) fn fields_mut(&mut self) -> &mut dyn Fields {
                match self {
                    #(Self::#names(form) => &mut **form,)*
                }
            }
        }
    }
}

pub(super) fn family(family: &Family) -> TokenStream {
    let module = module(family);
    let names = family.forms.iter().map(|form| ident(&form.name));
    let descriptors = family.forms.iter().map(descriptor_name);
    let forms = family.forms.iter().map(form);
    quote! {
        use crate::form::{self, Fields, Sink};
        use crate::generated::parser::#module::{#(#descriptors),*};
        use crate::types::{#(#names),*};
        #(#forms)*
    }
}

fn form(form: &Form) -> TokenStream {
    let (name, descriptor) = (ident(&form.name), descriptor_name(form));
    let words = form.slots.iter().map(|slot| {
        let (field, word) = (field(&slot.name), &slot.words[0]);
        match (&slot.ty, slot.optional) {
            (None, false) => quote!(#word),
            (None, true) => quote!(form::flag(self.#field, #word)),
            (Some(_), _) => quote!(form::word(self.#field)),
        }
    });
    let (shared, mutable): (Vec<_>, Vec<_>) = (form.operands.iter())
        .map(|operand| match (field(&operand.name), operand.optional) {
            (field, true) => (
                quote!(self.#field.as_ref().map(Into::into)),
                quote!(self.#field.as_mut().map(Into::into)),
            ),
            (field, false) => {
                (quote!(Some((&self.#field).into())), quote!(Some((&mut self.#field).into())))
            }
        })
        .unzip();
    quote! {
        impl Fields for #name {
            fn unparse_to<'a>(&'a self, sink: &mut dyn Sink<'a>) {
                sink.instruction(&#descriptor, &[#(#words),*], &[#(#shared),*]);
            }

            fn operands_mut(&mut self) -> Vec<Option<form::OperandMut<'_>>> {
                Vec::from([#(#mutable),*])
            }
        }
    }
}
