//! The `unparser` module: each form hands its words and operands to a printer or an analysis, and
//! has `Display`.

use proc_macro2::TokenStream;
use quote::quote;

use super::names::{self, field, module};
use crate::emit::{ident, module_doc};
use crate::text::model::{Family, Form, Isa};

pub(super) fn root(isa: &Isa) -> TokenStream {
    let heading = module_doc("Takes each form apart, in the order of its syntax.");
    let modules = isa.families.iter().map(module);
    let names: Vec<_> = isa.forms().map(|form| ident(&form.name)).collect();
    quote! {
        #heading
        #(mod #modules;)*
        use crate::form::Fields;
        use crate::types::Instruction;

        impl Instruction {
            pub(crate) fn fields(&self) -> &dyn Fields {
                match self {
                    #(Self::#names(form) => &**form,)*
                    Self::Private(form) => &**form,
                }
            }

            pub(crate) fn fields_mut(&mut self) -> &mut dyn Fields {
                match self {
                    #(Self::#names(form) => &mut **form,)*
                    Self::Private(form) => &mut **form,
                }
            }
        }
    }
}

pub(super) fn family(family: &Family) -> TokenStream {
    let module = module(family);
    let names = family.forms.iter().map(|form| ident(&form.name));
    let descriptors = family.forms.iter().map(names::descriptor);
    let forms = family.forms.iter().map(form);
    quote! {
        use crate::form::{self, Fields, Sink};
        use crate::generated::parser::#module::{#(#descriptors),*};
        use crate::types::{#(#names),*};
        #(#forms)*
    }
}

pub(super) fn fields(form: &Form) -> TokenStream {
    let (name, descriptor) = (ident(&form.name), names::descriptor(form));
    let words = form.slots.iter().map(|slot| {
        let (field, word) = (field(&slot.name), &slot.words[0]);
        match (&slot.ty, slot.optional) {
            (None, false) => quote!(#word),
            (None, true) => quote!(form::flag(self.#field, #word)),
            (Some(_), _) => quote!(form::word(self.#field)),
        }
    });
    let (mut shared, mut mutable) = (Vec::new(), Vec::new());
    for operand in &form.operands {
        let field = field(&operand.name);
        if operand.optional {
            shared.push(quote!(self.#field.as_ref().map(Into::into)));
            mutable.push(quote!(self.#field.as_mut().map(Into::into)));
        } else {
            shared.push(quote!(Some((&self.#field).into())));
            mutable.push(quote!(Some((&mut self.#field).into())));
        }
    }
    quote! {
        impl Fields for #name {
            fn descriptor(&self) -> &'static form::Descriptor {
                &#descriptor
            }

            fn unparse_to<'a>(&'a self, sink: &mut dyn Sink<'a>) {
                sink.instruction(&#descriptor, &[#(#words),*], &[#(#shared),*]);
            }

            fn operands_mut(&mut self) -> Vec<Option<form::OperandMut<'_>>> {
                Vec::from([#(#mutable),*])
            }
        }
    }
}

fn form(form: &Form) -> TokenStream {
    let (name, fields) = (ident(&form.name), fields(form));
    quote! {
        #fields

        impl std::fmt::Display for #name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                crate::unparser::display(self, f)
            }
        }
    }
}
