//! The identifiers that several emitters must agree on.

use heck::{ToShoutySnakeCase, ToSnakeCase};
use proc_macro2::Ident;
use quote::format_ident;

use crate::emit::ident;
use crate::text::model::{Family, Form};
use crate::text::naming::field_name;

pub(super) fn module(family: &Family) -> Ident {
    ident(&family.module)
}

pub(super) fn field(name: &str) -> Ident {
    ident(field_name(name))
}

/// The static that describes `form`.
pub(super) fn descriptor(form: &Form) -> Ident {
    ident(&form.name.to_shouty_snake_case())
}

/// The function that makes the struct of `form`.
pub(super) fn build(form: &Form) -> Ident {
    ident(&format!("build_{}", form.name.to_snake_case()))
}

/// The variant of the crate's enum that has the same name as `value` of the model's.
pub(super) fn variant(value: impl std::fmt::Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

/// The enums that the fields of `family` have.
pub(super) fn field_enums(family: &Family) -> impl Iterator<Item = &str> {
    family.forms.iter().flat_map(|form| &form.slots).filter_map(|slot| slot.ty.as_deref())
}
