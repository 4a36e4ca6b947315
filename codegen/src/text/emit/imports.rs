//! Writes the `use` items of a generated file from its code, so that none is unused.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;

use crate::emit::ident;

/// The functions of the crate's `form::vocabulary`.
const VOCABULARY: [&str; 19] = [
    "absent", "all", "any", "case", "fixed", "flag", "in_word", "is", "is_not", "number", "only",
    "onwards", "operand", "optional", "present", "removed", "required", "rule", "since",
];

/// `use path::{names};` for those of `names` that `code` mentions.
pub(super) fn import_used(path: TokenStream, names: &[&str], code: &TokenStream) -> TokenStream {
    let mut mentioned = BTreeSet::new();
    collect_path_heads(code.clone(), &mut mentioned);
    import(path, names, &mentioned)
}

/// The imports that the descriptors in `code` need.
pub(super) fn import_vocabulary(code: &TokenStream) -> TokenStream {
    let module = import_used(quote!(crate), &["form"], code);
    let mut called = BTreeSet::new();
    collect_called_functions(code.clone(), &mut called);
    let functions = import(quote!(crate::form::vocabulary), &VOCABULARY, &called);
    quote!(#module #functions)
}

fn import(path: TokenStream, offered: &[&str], used: &BTreeSet<String>) -> TokenStream {
    let wanted = used.iter().filter(|name| offered.contains(&name.as_str()));
    let names: Vec<_> = wanted.map(|name| ident(name)).collect();
    if names.is_empty() { quote!() } else { quote!(use #path::{#(#names),*};) }
}

fn is_punctuation(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == wanted)
}

/// Collects the identifiers that do not follow a `::`. The others need no import.
fn collect_path_heads(code: TokenStream, found: &mut BTreeSet<String>) {
    let mut colons = 0;
    for token in code {
        match &token {
            TokenTree::Ident(name) if colons < 2 => {
                found.insert(name.to_string());
            }
            TokenTree::Group(group) => collect_path_heads(group.stream(), found),
            _ => {}
        }
        colons = if is_punctuation(&token, ':') { colons + 1 } else { 0 };
    }
}

/// Collects the names that are called as free functions. A field or a method may have the same name.
fn collect_called_functions(code: TokenStream, found: &mut BTreeSet<String>) {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        if group.delimiter() == Delimiter::Parenthesis
            && let [before @ .., TokenTree::Ident(name)] = &tokens[..index]
            && !before.last().is_some_and(|token| is_punctuation(token, '.'))
        {
            found.insert(name.to_string());
        }
        collect_called_functions(group.stream(), found);
    }
}
