//! The instructions, directives and special registers of a statement that need a version or target.

use std::rc::Rc;

use foldhash::HashMap;
use isaforge_core::Span;

use crate::form::{Choice, DirectiveRow, Plan, Requirement, SpecialRegister};
use crate::{
    Attribute, Availability, Declaration, OperandRef, Qualifier, Signature, StatementKind,
};

/// Something that not every version and target has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Feature {
    /// An instruction with its modifiers, a directive or a special register, as it is written.
    pub name: String,
    /// The versions and targets that have it.
    pub availability: Availability,
    /// The first statement that uses it.
    pub span: Span,
}

/// Works each feature out once.
#[derive(Default)]
pub(super) struct Features {
    instructions: HashMap<Choice, Rc<(Feature, Plan)>>,
    named: HashMap<&'static str, Rc<Feature>>,
    /// The statement at hand.
    pub(super) span: Span,
}

impl Features {
    /// Each feature that was met, in the order of the text.
    pub(super) fn into_list(self) -> Vec<Feature> {
        let instructions = self.instructions.values().map(|known| &known.0);
        let mut list: Vec<_> = instructions.chain(self.named.values().map(Rc::as_ref)).collect();
        list.sort_by_key(|feature| (feature.span, &feature.name));
        list.into_iter().cloned().collect()
    }

    pub(super) fn instruction(&mut self, choice: Choice) -> Rc<(Feature, Plan)> {
        let entry = self.instructions.entry(choice).or_insert_with_key(|choice| {
            let (name, availability) = (choice.spelling(usize::MAX), choice.availability());
            let feature = Feature { name, availability, span: self.span };
            Rc::new((feature, Plan::new(choice.clone())))
        });
        Rc::clone(entry)
    }

    fn named(
        &mut self,
        prefix: &str,
        name: &'static str,
        requirement: &Requirement,
    ) -> Rc<Feature> {
        let feature = || Feature {
            name: [prefix, name].concat(),
            availability: Requirement::combine([requirement]),
            span: self.span,
        };
        Rc::clone(self.named.entry(name).or_insert_with(|| Rc::new(feature())))
    }

    /// The special registers among `operands`.
    pub(super) fn special_registers(&mut self, operands: &[OperandRef<'_>]) -> Vec<Rc<Feature>> {
        let values = operands.iter().flat_map(|operand| match operand {
            OperandRef::Value(value) => value.elements(),
            _ => &[],
        });
        let registers = values.filter_map(|value| SpecialRegister::named(value.base()?.symbol()));
        registers.map(|register| self.named("", register.name, &register.requirement)).collect()
    }

    /// The directives of a statement that is no instruction.
    pub(super) fn directives(&mut self, kind: &StatementKind) -> Vec<Rc<Feature>> {
        let rows = directive_names(kind).into_iter().filter_map(DirectiveRow::named);
        rows.map(|row| self.named(".", row.name, &row.requirement)).collect()
    }
}

fn directive_names(kind: &StatementKind) -> Vec<&str> {
    let only = |name| vec![name];
    match kind {
        StatementKind::Declaration(declaration) => of_declaration(declaration).collect(),
        StatementKind::Function(function) => {
            let linkage = function.linkage.map(|linkage| &linkage.directive()[1..]);
            let attributes = function.attributes.iter().map(of_attribute);
            linkage.into_iter().chain(attributes).chain(of_signature(&function.signature)).collect()
        }
        StatementKind::CallPrototype(_, signature) => {
            of_signature(signature).chain(["callprototype"]).collect()
        }
        StatementKind::AddressSize(_) => only("address_size"),
        StatementKind::Alias(..) => only("alias"),
        StatementKind::Pragma(_) => only("pragma"),
        StatementKind::BranchTargets(..) => only("branchtargets"),
        StatementKind::CallTargets(..) => only("calltargets"),
        StatementKind::Loc(loc) if loc.inlined.is_some() => only("inlined_at"),
        StatementKind::LocIntermediate(_) => only("loc_intermediate"),
        StatementKind::Section(_) => only("section"),
        StatementKind::IntermediateSources(_) => only("nv_intermediate_source_section"),
        _ => Vec::new(),
    }
}

fn of_signature(signature: &Signature) -> impl Iterator<Item = &str> {
    let directives = signature.directives.iter().map(|directive| directive.name.as_str());
    signature.declarations().flat_map(of_declaration).chain(directives)
}

fn of_declaration(declaration: &Declaration) -> impl Iterator<Item = &str> {
    let linkage = declaration.linkage.map(|linkage| &linkage.directive()[1..]);
    let pointer = declaration.pointer.as_ref().filter(|pointer| !pointer.implicit).map(|_| "ptr");
    let attributes = declaration.qualifiers.iter().flat_map(|qualifier| match qualifier {
        Qualifier::Attributes(attributes) => attributes.as_slice(),
        Qualifier::Align(_) => &[],
    });
    linkage.into_iter().chain(pointer).chain(attributes.map(of_attribute))
}

fn of_attribute(attribute: &Attribute) -> &str {
    match attribute {
        Attribute::Managed => "managed",
        Attribute::Unified(..) => "unified",
    }
}
