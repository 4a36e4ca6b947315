//! The `types` module: a struct for each form, an enum for each modifier, and `Instruction`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;

use super::{enum_names, field, import_used, module};
use crate::emit::{doc, ident, module_doc, prose};
use crate::text::model::{Enum, Family, Form, Isa, Operand, Role, Shape, Slot};

/// Clippy's limit for the arguments of a function.
const MAX_ARGUMENTS: usize = 7;

fn serde() -> TokenStream {
    quote!(#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))])
}

pub(super) fn root(isa: &Isa) -> TokenStream {
    let serde = serde();
    let heading =
        module_doc("The instructions: a struct for each form, and an enum for each modifier.");
    let modules: Vec<_> = isa.families.iter().map(module).collect();
    let names: Vec<_> = isa.forms().map(|(_, form)| ident(&form.name)).collect();
    let docs: Vec<_> = isa.forms().map(|(_, form)| doc(&format!("`{}`", form.syntax))).collect();
    quote! {
        #heading
        #(mod #modules;)*
        mod modifiers;
        #(pub use self::#modules::*;)*
        pub use self::modifiers::*;

        /// An instruction of any form, without its guard.
        ///
        /// Each form is boxed, so that a large one does not make every statement large.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #serde
        #[non_exhaustive]
        pub enum Instruction {
            #(#docs #names(Box<#names>),)*
        }
    }
}

pub(super) fn shared_enums(isa: &Isa) -> TokenStream {
    let heading = module_doc("The modifiers that several families share.");
    let enums = isa.enums.iter().map(modifier_enum);
    let enums = quote!(#(#enums)*);
    let imports = import_used(quote!(crate::form), &["Modifier"], &enums);
    quote!(#heading #imports #enums)
}

pub(super) fn family(family: &Family) -> TokenStream {
    let (forms, enums) = (family.forms.iter().map(form), family.enums.iter().map(modifier_enum));
    let items = quote!(#(#forms)* #(#enums)*);
    let shared = enum_names(family).filter(|name| family.enums.iter().all(|own| own.name != *name));
    let siblings =
        import_used(quote!(super), &shared.chain(["Instruction"]).collect::<Vec<_>>(), &items);
    let modifier = import_used(quote!(crate::form), &["Modifier"], &items);
    let operands = import_used(quote!(crate), &["Address", "Operand"], &items);
    quote!(#siblings #modifier #operands #items)
}

fn modifier_enum(definition: &Enum) -> TokenStream {
    let (name, summary) = (ident(&definition.name), doc(&prose(&definition.summary)));
    let variants: Vec<_> = definition.values.iter().map(|value| ident(&value.variant)).collect();
    let (words, serde): (Vec<_>, _) = (definition.words().collect(), serde());
    let docs = words.iter().map(|word| doc(&format!("`.{word}`")));
    quote! {
        #summary
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #serde
        #[non_exhaustive]
        pub enum #name {
            #(#docs #variants,)*
        }

        impl Modifier for #name {
            const ALL: &[Self] = &[#(Self::#variants),*];
            const WORDS: &[&str] = &[#(#words),*];

            fn as_str(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }
    }
}

struct Field {
    name: Ident,
    doc: TokenStream,
    ty: TokenStream,
    /// The argument of `new` that sets it, if it has one.
    argument: Option<TokenStream>,
    /// Its initializer in `new`.
    initializer: TokenStream,
    /// The parameter of the method that sets it, and the value that it sets, if `new` does not.
    setter: Option<(TokenStream, TokenStream)>,
}

fn form(form: &Form) -> TokenStream {
    let (name, serde) = (ident(&form.name), serde());
    let heading = doc(&format!("{}\n\n```text\n{}\n```", prose(&form.summary), form.syntax));
    let modifiers = form.slots.iter().filter(|slot| slot.has_field()).map(modifier_field);
    let fields: Vec<_> = modifiers.chain(form.operands.iter().map(operand_field)).collect();
    let declarations = fields.iter().map(|Field { name, doc, ty, .. }| {
        // What was stored before a form got a flag must still load.
        let default = (ty.to_string() == "bool")
            .then(|| quote!(#[cfg_attr(feature = "serde", serde(default))]));
        quote!(#doc #default pub #name: #ty)
    });
    let arguments: Vec<_> = fields.iter().filter_map(|field| field.argument.as_ref()).collect();
    let initializers = fields.iter().map(|field| &field.initializer);
    let setters = fields.iter().filter_map(setter);
    let many = (arguments.len() > MAX_ARGUMENTS).then(
        || quote!(#[expect(clippy::too_many_arguments, reason = "one for each required field")]),
    );
    let default = arguments.is_empty().then(|| {
        quote! {
            impl Default for #name {
                fn default() -> Self {
                    Self::new()
                }
            }
        }
    });
    quote! {
        #heading
        #[derive(Clone, Debug, PartialEq, Eq)]
        #serde
        #[non_exhaustive]
        pub struct #name {
            #(#declarations,)*
        }

        impl #name {
            /// The instruction with its required fields. The others are absent, or as usual.
            #many
            pub fn new(#(#arguments),*) -> Self {
                Self { #(#initializers),* }
            }

            #(#setters)*
        }

        #default

        impl From<#name> for Instruction {
            #[inline]
            fn from(form: #name) -> Self {
                Self::#name(Box::new(form))
            }
        }
    }
}

/// Users cannot write `..Form::new()` for a struct that may grow.
fn setter(field: &Field) -> Option<TokenStream> {
    let (name, (parameter, value)) = (&field.name, field.setter.as_ref()?);
    let (method, doc) =
        (format_ident!("with_{name}"), doc(&format!("Sets [`Self::{}`].", name.unraw())));
    Some(quote! {
        #doc
        #[inline]
        #[must_use]
        pub fn #method(mut self #parameter) -> Self {
            self.#name = #value;
            self
        }
    })
}

fn modifier_field(slot: &Slot) -> Field {
    let name = field(&slot.name);
    let words: Vec<_> = slot.words.iter().map(|word| format!("`.{word}`")).collect();
    let (ty, value) = match (slot.ty.as_deref().map(ident), slot.optional, slot.default.as_deref())
    {
        (None, _, default) => (quote!(bool), Some(default.is_some().into_token_stream())),
        (Some(ty), true, None) => (quote!(Option<#ty>), Some(quote!(None))),
        (Some(ty), false, None) => (quote!(#ty), None),
        (Some(ty), optional, Some(variant)) => {
            let variant = ident(variant);
            match optional {
                true => (quote!(Option<#ty>), Some(quote!(Some(#ty::#variant)))),
                false => (quote!(#ty), Some(quote!(#ty::#variant))),
            }
        }
    };
    let setter = match (slot.ty.as_deref().map(ident), slot.optional) {
        (None, _) => (quote!(), quote!(true)),
        (Some(ty), true) => (quote!(, #name: #ty), quote!(Some(#name))),
        (Some(ty), false) => (quote!(, #name: #ty), quote!(#name)),
    };
    Field {
        setter: value.is_some().then_some(setter),
        doc: doc(&words.join(", ")),
        argument: value.is_none().then(|| quote!(#name: #ty)),
        initializer: value.map_or_else(|| quote!(#name), |value| quote!(#name: #value)),
        name,
        ty,
    }
}

fn operand_field(operand: &Operand) -> Field {
    let name = field(&operand.name);
    let (ty, subject) = match operand.shape {
        Shape::Value => (quote!(Operand), "An operand that is"),
        Shape::Address => (quote!(Address), "The address of memory that is"),
        Shape::List => (quote!(Vec<Operand>), "Operands that are"),
    };
    let role = match operand.role {
        Role::Read => "read",
        Role::Write => "written",
        Role::ReadWrite => "read and written",
        _ => "neither read nor written",
    };
    let doc = doc(&format!("{subject} {role}."));
    if operand.optional {
        Field {
            doc,
            ty: quote!(Option<#ty>),
            argument: None,
            initializer: quote!(#name: None),
            setter: Some((quote!(, #name: impl Into<#ty>), quote!(Some(#name.into())))),
            name,
        }
    } else {
        let argument = Some(quote!(#name: impl Into<#ty>));
        Field { doc, ty, argument, initializer: quote!(#name: #name.into()), setter: None, name }
    }
}
