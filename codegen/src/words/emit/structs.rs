//! Writes the struct of an instruction, with `new` for its required operands and a `with_` method for
//! each other one. The struct is `#[non_exhaustive]`, because Khronos adds optional operands.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Field, Role, Unit, quantified, requirements};
use crate::emit::{doc, ident, number};
use crate::words::model::{Quantifier, Row};

/// The most arguments that clippy takes without a word.
const FEW_ARGUMENTS: usize = 7;

pub(super) fn definition(unit: Unit<'_>, row: &Row) -> TokenStream {
    let name = ident(&row.rust_name);
    let fields = unit.fields(row);
    let summary = doc(&format!("`{}`, opcode {}.{}", row.name, row.value, requirements(row)));
    let declarations = fields.iter().map(|Field { name, summary, item, role }| {
        let quantifier =
            if let Role::Operand(quantifier) = role { *quantifier } else { Quantifier::One };
        let (summary, field_type) = (doc(summary), quantified(item, quantifier));
        quote!(#summary pub #name: #field_type)
    });
    let takes_nothing = fields.iter().all(|field| field.role != Role::Operand(Quantifier::One));
    let default = takes_nothing.then(|| quote!(Default,));
    let constructor = constructor(&fields);
    let setters = fields.iter().filter_map(setter);

    let opcode = number(row.value);
    let has_result = fields.iter().any(|field| field.role == Role::Result);
    let output = if has_result { quote!(Id) } else { quote!(()) };
    let set = unit.extended.map(|_| {
        quote!(
            const SET: Option<&'static InstructionSet> = Some(&SET);
        )
    });
    let aliases = row.aliases.iter().map(|alias| {
        let (summary, alias) =
            (doc(&format!("Another name of [`{name}`].")), ident(&alias.rust_name));
        quote!(#summary pub type #alias = #name;)
    });
    let serde = unit.serde();
    quote! {
        #summary
        #serde
        #[derive(Clone, Debug, #default PartialEq)]
        #[non_exhaustive]
        pub struct #name { #(#declarations),* }

        impl #name { #constructor #(#setters)* }

        impl Op for #name {
            type Output = #output;
            const OPCODE: u32 = #opcode;
            #set
        }

        #(#aliases)*
    }
}

/// How a method takes the value of a field.
struct Argument {
    declaration: TokenStream,
    /// The expression that gives the field's type.
    value: TokenStream,
}

/// Strings and numbers are taken in any form that converts.
fn argument(Field { name, item, .. }: &Field) -> Argument {
    match &*item.to_string() {
        "String" | "Number" => {
            Argument { declaration: quote!(#name: impl Into<#item>), value: quote!(#name.into()) }
        }
        _ => Argument { declaration: quote!(#name: #item), value: quote!(#name) },
    }
}

fn constructor(fields: &[Field]) -> TokenStream {
    let mut arguments = Vec::new();
    let mut values = Vec::new();
    for field in fields {
        let name = &field.name;
        values.push(match field.role {
            Role::Result | Role::Set => quote!(#name: Id::NONE),
            Role::Operand(Quantifier::Optional) => quote!(#name: None),
            Role::Operand(Quantifier::Repeated) => quote!(#name: Vec::new()),
            Role::Operand(Quantifier::One) => {
                let Argument { declaration, value } = argument(field);
                arguments.push(declaration);
                if *name == value.to_string() { value } else { quote!(#name: #value) }
            }
        });
    }
    let many =
        (arguments.len() > FEW_ARGUMENTS).then(|| quote!(#[allow(clippy::too_many_arguments)]));
    let summary = doc("Creates the instruction from its required operands.");
    quote! {
        #summary
        #many
        #[inline]
        pub fn new(#(#arguments),*) -> Self { Self { #(#values),* } }
    }
}

fn setter(field: &Field) -> Option<TokenStream> {
    let Field { name, item, .. } = field;
    match field.role {
        Role::Operand(Quantifier::Optional) => {
            let Argument { declaration, value } = argument(field);
            Some(with(name, &declaration, &quote!(Some(#value))))
        }
        Role::Operand(Quantifier::Repeated) if name != "extra" => {
            let argument = quote!(#name: impl IntoIterator<Item = #item>);
            Some(with(name, &argument, &quote!(#name.into_iter().collect())))
        }
        _ => None,
    }
}

/// The method that sets the field `name` to `value`.
pub(super) fn with(
    name: &proc_macro2::Ident,
    arguments: &TokenStream,
    value: &TokenStream,
) -> TokenStream {
    let method = ident(&format!("with_{}", name.to_string().trim_start_matches('_')));
    let summary = doc(&format!("Sets `{name}`."));
    quote! {
        #summary
        #[inline]
        #[must_use]
        pub fn #method(mut self, #arguments) -> Self {
            self.#name = #value;
            self
        }
    }
}
