//! Descriptors as constant expressions, in the vocabulary of the frame's `form` module.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::import_used;
use crate::emit::{ident, number};
use crate::text::model::{
    Case, Condition, Factor, Family, Form, Formula, Link, Operand, Requirement, Shape, Slot,
    Targets, Test, TypeRef, Version,
};
use crate::text::modifiers::variant_name;

/// The imports that the descriptors in `code` need.
pub(super) fn import_vocabulary(code: &TokenStream) -> TokenStream {
    let functions = [
        "absent", "all", "any", "case", "fixed", "flag", "is", "is_not", "only", "onwards",
        "operand", "optional", "present", "removed", "required", "rule", "since",
    ];
    let module = import_used(quote!(crate), &["form"], code);
    let functions = import_used(quote!(crate::form::vocabulary), &functions, &calls(code.clone()));
    quote!(#module #functions)
}

/// The names in `code` that are called as free functions.
fn calls(code: TokenStream) -> TokenStream {
    use proc_macro2::TokenTree;
    let mut found = TokenStream::new();
    let (mut before_last, mut last) = (None, None);
    for token in code {
        if let TokenTree::Group(group) = &token {
            let is_method = matches!(&before_last, Some(TokenTree::Punct(p)) if p.as_char() == '.');
            if group.delimiter() == proc_macro2::Delimiter::Parenthesis && !is_method {
                found.extend(last.clone().filter(|name| matches!(name, TokenTree::Ident(_))));
            }
            found.extend(calls(group.stream()));
        }
        (before_last, last) = (last, Some(token));
    }
    found
}

/// A variant of the frame's enum that has the same name as `value` of the model's.
pub(super) fn variant(value: impl std::fmt::Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

pub(super) fn of_form(family: &Family, form: &Form, build: &Ident) -> TokenStream {
    let Form { name, summary, syntax, .. } = form;
    let (family, mnemonic) = (&family.name, number(form.mnemonic));
    let (slots, operands) = (form.slots.iter().map(slot), form.operands.iter().map(operand));
    let rules = form.rules.iter().map(|rule| {
        let (when, needs) = (condition(&rule.when), condition(&rule.needs));
        quote!(rule(#when, #needs))
    });
    let effects = form.effects.iter().map(|(effect, when)| {
        let (effect, when) = (variant(effect), condition(when));
        quote!((form::Effect::#effect, #when))
    });
    let requirements = form.requirements.iter().map(requirement);
    quote! {
        form::Descriptor {
            name: #name,
            opcode: #family,
            summary: #summary,
            syntax: #syntax,
            slots: &[#(#slots),*],
            mnemonic: #mnemonic,
            operands: &[#(#operands),*],
            rules: &[#(#rules),*],
            effects: &[#(#effects),*],
            requirements: &[#(#requirements),*],
            build: #build,
        }
    }
}

fn slot(slot: &Slot) -> TokenStream {
    let (name, words) = (&slot.name, slot.words.join("|"));
    match (slot.ty.as_deref().map(ident), slot.optional) {
        (None, false) => quote!(fixed(#words)),
        (None, true) => quote!(flag(#name, #words)),
        (Some(ty), false) => quote!(required(#name, #ty::WORDS, #words)),
        (Some(ty), true) => quote!(optional(#name, #ty::WORDS, #words)),
    }
}

fn operand(operand: &Operand) -> TokenStream {
    let (name, role) = (&operand.name, variant(operand.role));
    let cases = operand.cases.iter().map(case);
    let mut code = quote!(operand(#name, form::Role::#role, &[#(#cases),*]));
    if operand.shape != Shape::Value {
        let shape = variant(operand.shape);
        code.extend(quote!(.shape(form::Shape::#shape)));
    }
    if operand.link != Link::Comma {
        let link = variant(operand.link);
        code.extend(quote!(.link(form::Link::#link)));
    }
    code.extend(operand.optional.then(|| quote!(.optional())));
    code
}

fn case(case: &Case) -> TokenStream {
    let mut code = quote!(case());
    code.extend(when(&case.when));
    code.extend(case.ty.as_ref().map(|ty| match ty {
        TypeRef::Fixed(word) => quote!(.typed(#word)),
        TypeRef::Of(name) => quote!(.typed_by(#name)),
        TypeRef::Double(name) => quote!(.double_of(#name)),
    }));
    if !case.lengths.is_empty() {
        let lengths = case.lengths.iter().map(formula);
        code.extend(quote!(.lengths(&[#(#lengths),*])));
    }
    code.extend(case.traits.iter().map(variant).map(|name| quote!(.with(form::Trait::#name))));
    if !case.ranges.is_empty() {
        let ranges = case.ranges.iter().map(|&(low, high, step)| {
            let [low, high, step] = [low, high, step].map(Literal::i64_unsuffixed);
            quote!((#low, #high, #step))
        });
        code.extend(quote!(.ranges(&[#(#ranges),*])));
    }
    code.extend(case.selectors.as_ref().map(|pattern| quote!(.selectors(#pattern))));
    code
}

fn formula(formula: &Formula) -> TokenStream {
    let steps = formula.iter().map(|(operator, factor)| match factor {
        Factor::Number(value) => {
            let value = number(*value);
            quote!((#operator, form::Factor::Number(#value)))
        }
        Factor::In(name, marker) => quote!((#operator, form::Factor::In(#name, #marker))),
    });
    quote!(&[#(#steps),*])
}

fn when(holds: &Condition) -> Option<TokenStream> {
    let code = condition(holds);
    (!holds.is_empty()).then(|| quote!(.when(#code)))
}

fn condition(condition: &Condition) -> TokenStream {
    let all = |tests: &Vec<Test>| match tests.as_slice() {
        [only] => test(only),
        tests => {
            let tests = tests.iter().map(test);
            quote!(all(&[#(#tests),*]))
        }
    };
    match condition.as_slice() {
        [] => quote!(form::Condition::ALWAYS),
        [only] => all(only),
        alternatives => {
            let alternatives = alternatives.iter().map(all);
            quote!(any(&[#(#alternatives),*]))
        }
    }
}

fn test(test: &Test) -> TokenStream {
    let (name, words) = (&test.name, test.words.join("|"));
    match (words.is_empty(), test.negated) {
        (true, false) => quote!(present(#name)),
        (true, true) => quote!(absent(#name)),
        (false, false) => quote!(is(#name, #words)),
        (false, true) => quote!(is_not(#name, #words)),
    }
}

pub(super) fn requirement(requirement: &Requirement) -> TokenStream {
    let (major, minor) = version(requirement.version);
    let mut code = match requirement.removed {
        true => quote!(removed(#major, #minor)),
        false => quote!(since(#major, #minor)),
    };
    if !requirement.targets.is_empty() {
        let sets = requirement.targets.iter().map(targets);
        code.extend(quote!(.on(&[#(#sets),*])));
    }
    if !requirement.later.is_empty() {
        let later = requirement.later.iter().map(|(set, since)| {
            let (set, (major, minor)) = (targets(set), version(*since));
            quote!((#set, form::Version::new(#major, #minor)))
        });
        code.extend(quote!(.later(&[#(#later),*])));
    }
    code.extend(when(&requirement.when));
    code
}

pub(super) fn version(Version(major, minor): Version) -> (Literal, Literal) {
    (number(major), number(minor))
}

fn targets(targets: &Targets) -> TokenStream {
    let target = ident(&variant_name(&targets.name));
    match targets.onwards {
        true => quote!(onwards(form::Target::#target)),
        false => quote!(only(form::Target::#target)),
    }
}
