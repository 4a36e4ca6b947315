//! A form's entry in a reference: its modifiers, operands, rules and availability, for people.

use super::descriptor::TypeRef;
use super::mismatch::wanted;
use super::{
    Case, Condition, Descriptor, Factor, Operator, Requirement, Role, Shape, Step, Trait,
    ValueRange,
};
use crate::Availability;
use crate::error::one_of;

/// A field of a form that holds a modifier.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModifierInfo {
    /// What the syntax calls it.
    pub name: &'static str,
    /// The words that it may be, without their dots.
    pub values: Vec<&'static str>,
    /// Whether it may be left out.
    pub optional: bool,
}

/// A field of a form that holds an operand.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OperandInfo {
    /// What the syntax calls it.
    pub name: &'static str,
    /// What the instruction does with it; for an address, with the memory there.
    pub role: Role,
    /// Whether it may be left out.
    pub optional: bool,
    /// Its type and shape in words, which may change in any release.
    pub description: String,
}

impl Descriptor {
    /// The modifiers that are a choice or are optional, in the order of the syntax.
    pub fn modifiers(&self) -> impl Iterator<Item = ModifierInfo> {
        self.slots.iter().filter(|slot| !slot.name.is_empty()).map(|slot| ModifierInfo {
            name: slot.name,
            values: slot.words().collect(),
            optional: slot.optional,
        })
    }

    /// The operands, in the order of the syntax.
    pub fn operands(&self) -> impl Iterator<Item = OperandInfo> {
        self.operands.iter().map(|spec| {
            let cases = spec.cases.iter().map(|case| match case.when {
                Condition::All([]) => describe(spec.shape, case),
                when => format!("with {}: {}", wanted(self, when), describe(spec.shape, case)),
            });
            let description = cases.collect::<Vec<_>>().join("; else ");
            OperandInfo { name: spec.name, role: spec.role, optional: spec.optional, description }
        })
    }

    /// Which modifiers and operands go together, in words.
    pub fn rules(&self) -> impl Iterator<Item = String> {
        (self.rules.iter())
            .map(|rule| format!("{} needs {}", wanted(self, rule.when), wanted(self, rule.needs)))
    }

    /// The modifiers that narrow [`Descriptor::availability`], in words, each with what is left.
    pub fn restrictions(&self) -> impl Iterator<Item = (String, Availability)> {
        let conditional = self.requirements.iter().filter(|each| !each.when.is_always());
        conditional.map(move |requirement| {
            let all = self.unconditional_requirements().chain([requirement]);
            (wanted(self, requirement.when), Requirement::combine(all))
        })
    }
}

fn describe(shape: Shape, case: &Case) -> String {
    let kind = match shape {
        Shape::Address => Some("address"),
        Shape::List => Some("list"),
        Shape::Value => [
            (Trait::Constant, "constant"),
            (Trait::Label, "label"),
            (Trait::BranchTable, "table of labels"),
            (Trait::Function, "function"),
            (Trait::Prototype, "prototype or table of functions"),
            (Trait::OnlySink, "`_`"),
            (Trait::Register, "register"),
        ]
        .into_iter()
        .find_map(|(wanted, word)| case.has(wanted).then_some(word)),
    };
    let ty = match case.ty {
        TypeRef::Any => None,
        TypeRef::Fixed(word) | TypeRef::Of(word) => Some(format!(".{word}")),
        TypeRef::Double(name) => Some(format!("twice .{name}")),
    };
    let mut words: Vec<String> = ty.into_iter().chain(kind.map(str::to_owned)).collect();
    words.extend(case.has(Trait::Wider).then(|| "or wider".to_owned()));
    if !case.lengths.is_empty() {
        let lengths: Vec<_> = case.lengths.iter().map(|steps| formula(steps)).collect();
        words.push(format!("x {}", lengths.join(" or ")));
    }
    if !case.ranges.is_empty() {
        words.push(format!("({})", case.describe_ranges()));
    }
    words.join(" ")
}

fn formula(steps: &[Step]) -> String {
    let mut text = String::new();
    for step in steps {
        text += match step.operator {
            Operator::Times if text.is_empty() => "",
            Operator::Times => "*",
            Operator::Over => "/",
            Operator::Minus => "-",
        };
        match step.factor {
            Factor::Number(value) => text += &value.to_string(),
            Factor::InWord { text: name, .. } => text += name,
        }
    }
    text
}

impl Case {
    pub(super) fn describe_ranges(&self) -> String {
        one_of(self.ranges.iter().map(|&ValueRange { low, high, step }| match step {
            _ if low == high => low.to_string(),
            1 => format!("from {low} to {high}"),
            _ => format!("from {low} to {high} in steps of {step}"),
        }))
    }
}
