//! Descriptors as constant expressions.
//!
//! They are written with the small functions of the crate's `form::vocabulary`, and mention only
//! what differs from the default, so that the generated code reads much like the grammar.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::names::variant;
use crate::emit::{ident, number};
use crate::text::model::{
    Case, Condition, Factor, Family, Form, Formula, Link, Operand, Operator, Requirement, Shape,
    Slot, Targets, Test, TypeRef, Version,
};
use crate::text::naming::variant_name;

/// The descriptor of `form`, whose struct the function `build` makes.
pub(super) fn of_form(family: &Family, form: &Form, build: &TokenStream) -> TokenStream {
    let Form { name, summary, syntax, .. } = form;
    let (family, mnemonic) = (&family.name, number(form.mnemonic));
    let (slots, operands) = (form.slots.iter().map(slot), form.operands.iter().map(operand));
    let rules = form.rules.iter().map(|rule| {
        let (when, needs) = (condition(&rule.when), condition(&rule.needs));
        quote!(rule(#when, #needs))
    });
    let effects = form.effects.iter().map(|conditional| {
        let (effect, when) = (variant(conditional.effect), condition(&conditional.when));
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
    if operand.optional {
        code.extend(quote!(.optional()));
    }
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
        let ranges = case.ranges.iter().map(|range| {
            let [low, high, step] =
                [range.low, range.high, range.step].map(Literal::i64_unsuffixed);
            quote!(form::ValueRange::new(#low, #high, #step))
        });
        code.extend(quote!(.ranges(&[#(#ranges),*])));
    }
    if let Some(patterns) = &case.selectors {
        code.extend(quote!(.selectors(#patterns)));
    }
    match &case.variable_space {
        Some(TypeRef::Fixed(word)) => code.extend(quote!(.variable_in(#word))),
        Some(TypeRef::Of(name) | TypeRef::Double(name)) => {
            code.extend(quote!(.variable_in_space_of(#name)));
        }
        None => {}
    }
    code
}

fn formula(formula: &Formula) -> TokenStream {
    let steps = formula.iter().map(|step| {
        let factor = match &step.factor {
            Factor::Number(value) => {
                let value = number(*value);
                quote!(number(#value))
            }
            Factor::InWord { text, slot, numbers } => {
                let numbers = numbers.iter().copied().map(number);
                quote!(in_word(#text, #slot, &[#(#numbers),*]))
            }
        };
        match step.operator {
            Operator::Times => factor,
            Operator::Over => quote!(#factor.divisor()),
            Operator::Minus => quote!(#factor.subtracted()),
        }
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
    let (major, minor) = (number(requirement.version.major), number(requirement.version.minor));
    let mut code = if requirement.removed {
        quote!(removed(#major, #minor))
    } else {
        quote!(since(#major, #minor))
    };
    if !requirement.targets.is_empty() {
        let sets = requirement.targets.iter().map(targets);
        code.extend(quote!(.on(&[#(#sets),*])));
    }
    if !requirement.later.is_empty() {
        let later = requirement.later.iter().map(|late| {
            let (set, since) = (targets(&late.targets), version(late.since));
            quote!((#set, #since))
        });
        code.extend(quote!(.later(&[#(#later),*])));
    }
    code.extend(when(&requirement.when));
    code
}

pub(super) fn version(version: Version) -> TokenStream {
    let (major, minor) = (number(version.major), number(version.minor));
    quote!(form::Version::new(#major, #minor))
}

fn targets(targets: &Targets) -> TokenStream {
    let target = ident(&variant_name(&targets.name));
    if targets.onwards {
        quote!(onwards(form::Target::#target))
    } else {
        quote!(only(form::Target::#target))
    }
}
