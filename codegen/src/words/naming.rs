//! From the grammar's names to Rust's.

use std::collections::HashSet;

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

use crate::emit::ident;

/// Hands out identifiers that differ from each other.
#[derive(Default)]
pub(super) struct Namespace(HashSet<String>);

impl Namespace {
    /// A scope where generated code needs `reserved` for itself.
    pub(super) fn without<'a>(reserved: impl IntoIterator<Item = &'a str>) -> Self {
        Self(reserved.into_iter().map(str::to_owned).collect())
    }

    /// `wanted`, or else `wanted` with the lowest free number after it.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
        let free = names.find_map(|name| {
            let name = ident(&name).to_string();
            self.0.insert(name.clone()).then_some(name)
        });
        free.expect("there is no end of numbers")
    }
}

/// The ASCII letters and digits of `name`, with `_` for the rest.
fn plain(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if plain.bytes().all(|byte| byte == b'_') { "unnamed".to_owned() } else { plain }
}

/// Keeps a spelling such as `GLSL450` or `FMin3AMD`, so that the specification's names are found.
pub(super) fn variant(name: &str) -> String {
    let mut name = plain(name);
    if name.contains('_') {
        return name.to_upper_camel_case();
    }
    name[..1].make_ascii_uppercase();
    name
}

/// Like [`variant`], but `ABS` and `AVG_POOL` both become camel case.
pub(super) fn type_name(name: &str) -> String {
    let has_lower_case = name.contains(|c: char| c.is_ascii_lowercase());
    if has_lower_case { variant(name) } else { plain(name).to_upper_camel_case() }
}

/// Flags are a tuple struct, and an argument such as `_2d` may not have the name of one.
pub(super) fn kind(name: &str) -> String {
    let name = type_name(name);
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        format!("Kind{name}")
    } else {
        name
    }
}

pub(super) fn constant(name: &str) -> String {
    plain(name).to_shouty_snake_case()
}

/// A list such as `Argument 0, Argument 1, ...` becomes `arguments`.
pub(super) fn field(name: &str) -> String {
    match name.split_once(',') {
        Some((first, _)) if name.contains("...") => {
            plain(&first.replace(|c: char| c.is_ascii_digit(), "")).to_snake_case() + "s"
        }
        _ => plain(name).to_snake_case(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_spelled_for_rust() {
        assert_eq!(["GLSL450", "sRGB", "TRN_ZERO"].map(variant), ["GLSL450", "SRGB", "TrnZero"]);
        assert_eq!(["s_abs", "ARGMAX", "FMin3AMD"].map(type_name), ["SAbs", "Argmax", "FMin3AMD"]);
        let fields = ["'Operand 1'", "Member 0 type, member 1 type, ...", "\u{e9}"].map(field);
        assert_eq!(fields, ["operand_1", "member_types", "unnamed"]);
    }

    #[test]
    fn equal_names_are_numbered() {
        let mut names = Namespace::without(["set"]);
        let claimed = ["set", "type", "type", "set"].map(|name| names.claim(name));
        assert_eq!(claimed, ["set2", "type_", "type2", "set3"]);
    }
}
