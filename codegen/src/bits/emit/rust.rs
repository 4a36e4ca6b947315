//! Small pieces of Rust source: names, numbers and lists.

use std::fmt::{Display, Write};

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use isaforge_core::bits::Bits;
use proc_macro2::Ident;

use crate::bits::encodings::Piece;
use crate::emit::ident;

pub(super) fn constant(name: &str) -> Ident {
    ident(&name.to_shouty_snake_case())
}

pub(super) fn variant_name(name: &str) -> Ident {
    ident(&name.to_upper_camel_case())
}

pub(super) fn field_name(name: &str) -> Ident {
    ident(&name.to_snake_case())
}

/// `text` with a blank for whatever an identifier cannot hold.
pub(super) fn words_of(text: &str) -> String {
    text.replace(|character: char| !character.is_ascii_alphanumeric(), " ")
}

pub(super) fn hex(value: impl Into<u128>) -> String {
    match value.into() {
        small @ 0..10 => small.to_string(),
        value => format!("{value:#x}"),
    }
}

/// `&[a, b]`.
pub(super) fn slice(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("&[{}]", Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", "))
}

/// A slice with each item on a line of its own, `depth` levels deep.
pub(super) fn rows(depth: usize, items: impl IntoIterator<Item = impl Display>) -> String {
    let (indent, mut text) = ("    ".repeat(depth), String::from("&[\n"));
    for item in items {
        let _ = writeln!(text, "{indent}    {item},");
    }
    text + &indent + "]"
}

pub(super) fn strings(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    slice(items.into_iter().map(|item| format!("{:?}", item.as_ref())))
}

/// The words of `bits`, without trailing zeros.
pub(super) fn words(bits: Bits) -> String {
    let used = bits.words().iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
    slice(bits.words()[..used].iter().copied().map(hex))
}

pub(super) fn pieces<'p>(pieces: impl IntoIterator<Item = &'p Piece>) -> String {
    slice(
        pieces
            .into_iter()
            .map(|Piece { at, width, shift }| format!("piece({at}, {width}, {shift})")),
    )
}
