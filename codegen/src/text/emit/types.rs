//! The `types` module: a struct for each form, an enum for each modifier, and `Instruction`.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use super::imports::import_used;
use super::names::{field, field_enums, module};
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
    let names: Vec<_> = isa.forms().map(|form| ident(&form.name)).collect();
    let docs: Vec<_> = isa.forms().map(|form| doc(&format!("`{}`", form.syntax))).collect();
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
            /// A form of a user's grammar that extends PTX. `serde` refuses to write it.
            #[cfg_attr(feature = "serde", serde(skip))]
            Private(Box<crate::PrivateForm>),
        }
    }
}

pub(super) fn shared_enums(isa: &Isa) -> TokenStream {
    let heading = module_doc("The modifiers that several families share.");
    let enums = isa.enums.iter().map(|shared| modifier_enum(shared, true));
    let enums = quote!(#(#enums)*);
    let imports = import_used(quote!(crate::form), &["Modifier"], &enums);
    quote!(#heading #imports #enums)
}

pub(super) fn family(family: &Family) -> TokenStream {
    let (forms, enums) =
        (family.forms.iter().map(form), family.enums.iter().map(|own| modifier_enum(own, true)));
    let items = quote!(#(#forms)* #(#enums)*);
    let shared =
        field_enums(family).filter(|name| family.enums.iter().all(|own| own.name != *name));
    let siblings =
        import_used(quote!(super), &shared.chain(["Instruction"]).collect::<Vec<_>>(), &items);
    let modifier = import_used(quote!(crate::form), &["Modifier"], &items);
    let operands = import_used(quote!(crate), &["Address", "Operand"], &items);
    quote!(#siblings #modifier #operands #items)
}

pub(super) fn modifier_enum(definition: &Enum, has_serde: bool) -> TokenStream {
    let (name, summary) = (ident(&definition.name), doc(&prose(&definition.summary)));
    let variants: Vec<_> = definition.values.iter().map(|value| ident(&value.variant)).collect();
    let (words, serde): (Vec<_>, _) = (definition.words().collect(), has_serde.then(serde));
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

/// A field of a form's struct, and how it is first set.
struct Field {
    name: Ident,
    doc: TokenStream,
    ty: TokenStream,
    /// The argument of `new` that sets it, if it has one.
    argument: Option<TokenStream>,
    /// Its initializer in `new`.
    initializer: TokenStream,
    /// The method that sets it, if `new` has no argument for it.
    setter: Option<Setter>,
    is_flag: bool,
}

struct Setter {
    /// The parameter after `self`. A flag's method has none.
    parameter: Option<TokenStream>,
    value: TokenStream,
}

/// The struct of `form` with its constructor. A user's crate has no feature `serde` to test.
pub(super) fn structure(form: &Form, has_serde: bool) -> TokenStream {
    let (name, serde) = (ident(&form.name), has_serde.then(serde));
    let heading = doc(&format!("{}\n\n```text\n{}\n```", prose(&form.summary), form.syntax));
    let modifiers = form.slots.iter().filter(|slot| slot.has_field()).map(modifier_field);
    let fields: Vec<_> = modifiers.chain(form.operands.iter().map(operand_field)).collect();
    let declarations = fields.iter().map(|Field { name, doc, ty, is_flag, .. }| {
        // What was stored before a form got a flag must still load.
        let default =
            (has_serde && *is_flag).then(|| quote!(#[cfg_attr(feature = "serde", serde(default))]));
        quote!(#doc #default pub #name: #ty)
    });
    let arguments: Vec<_> = fields.iter().filter_map(|field| field.argument.as_ref()).collect();
    let initializers = fields.iter().map(|field| &field.initializer);
    let setters = fields.iter().filter_map(setter_method);
    let new_doc = constructor_doc(form, &fields);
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
            #new_doc
            #many
            pub fn new(#(#arguments),*) -> Self {
                Self { #(#initializers),* }
            }

            #(#setters)*
        }

        #default
    }
}

fn form(form: &Form) -> TokenStream {
    let (name, name_text, structure) = (ident(&form.name), &form.name, structure(form, true));
    quote! {
        #structure

        impl From<#name> for Instruction {
            #[inline]
            fn from(form: #name) -> Self {
                Self::#name(Box::new(form))
            }
        }

        impl TryFrom<Instruction> for #name {
            type Error = crate::Error;

            #[inline]
            fn try_from(instruction: Instruction) -> Result<Self, crate::Error> {
                match instruction {
                    Instruction::#name(form) => Ok(*form),
                    other => Err(other.into_wrong_form(#name_text)),
                }
            }
        }
    }
}

fn constructor_doc(form: &Form, fields: &[Field]) -> TokenStream {
    let mut text = format!("Creates this form of `{}`.", form.slots[0].words[0]);
    let settable = fields.iter().filter(|field| field.setter.is_some());
    let methods: Vec<_> = settable.map(|field| format!("`with_{}`", field.name.unraw())).collect();
    if !methods.is_empty() {
        text += &format!(" Use {} to set the rest.", methods.join(", "));
    }
    doc(&text)
}

/// Users cannot write `..Form::new()` for a struct that may grow, so they get a method instead.
fn setter_method(field: &Field) -> Option<TokenStream> {
    let Setter { parameter, value } = field.setter.as_ref()?;
    let (name, parameter) = (&field.name, parameter.iter());
    let method = format_ident!("with_{name}");
    let doc = doc(&format!("Sets [`Self::{}`].", name.unraw()));
    Some(quote! {
        #doc
        #[inline]
        #[must_use]
        pub fn #method(mut self #(, #parameter)*) -> Self {
            self.#name = #value;
            self
        }
    })
}

fn modifier_field(slot: &Slot) -> Field {
    let name = field(&slot.name);
    let words: Vec<_> = slot.words.iter().map(|word| format!("`.{word}`")).collect();
    let doc = doc(&words.join(", "));
    let Some(choice) = slot.ty.as_deref().map(ident) else {
        let is_set = slot.default.is_some();
        return Field {
            doc,
            ty: quote!(bool),
            argument: None,
            initializer: quote!(#name: #is_set),
            setter: Some(Setter { parameter: None, value: quote!(true) }),
            is_flag: true,
            name,
        };
    };
    let stored = |value: TokenStream| if slot.optional { quote!(Some(#value)) } else { value };
    let default = match slot.default.as_deref().map(ident) {
        Some(variant) => Some(stored(quote!(#choice::#variant))),
        None if slot.optional => Some(quote!(None)),
        None => None,
    };
    let ty = if slot.optional { quote!(Option<#choice>) } else { quote!(#choice) };
    let parameter = Some(quote!(#name: #choice));
    let Some(default) = default else {
        let initializer = quote!(#name);
        return Field {
            doc,
            ty,
            argument: parameter,
            initializer,
            setter: None,
            is_flag: false,
            name,
        };
    };
    Field {
        doc,
        ty,
        argument: None,
        initializer: quote!(#name: #default),
        setter: Some(Setter { parameter, value: stored(quote!(#name)) }),
        is_flag: false,
        name,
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
    let parameter = Some(quote!(#name: impl Into<#ty>));
    if !operand.optional {
        let initializer = quote!(#name: #name.into());
        return Field {
            doc,
            ty,
            argument: parameter,
            initializer,
            setter: None,
            is_flag: false,
            name,
        };
    }
    Field {
        doc,
        ty: quote!(Option<#ty>),
        argument: None,
        initializer: quote!(#name: None),
        setter: Some(Setter { parameter, value: quote!(Some(#name.into())) }),
        is_flag: false,
        name,
    }
}
