//! The instructions, directives and special registers of a statement that need a version or target.

use foldhash::HashMap;
use isaforge_core::Span;

use super::layout::end_of;
use crate::form::{DirectiveRow, FeatureRow, Reading, Requirement, SpecialRegister, TypeClass};
use crate::generated::tables::{
    BYTE_MASK, FILE_TIMESTAMP, GENERIC_INITIALIZER, HANDLE_IN_REGISTER, LABEL_DIFFERENCE,
    LARGE_PARAMETERS, MAX_SMALL_PARAMETER_BYTES, MODULE_REGISTER, OPAQUE_TYPE, PARAMETER_LIST,
    SAMPLED_HANDLE_IN_REGISTER, SECTION_LABEL, TARGET_OPTIONS, TEXTURE_SPACE, UNSIZED_PARAMETER,
    WIDE_VARIABLE,
};
use crate::parser::declaration::PRAGMA;
use crate::types::{StateSpace, Type};
use crate::{
    Argument, Attribute, Availability, Declaration, Expression, Function, FunctionKind, Modifier,
    Operand, OperandRef, Qualifier, Scope, Section, Signature, Statement, StatementKind,
};

/// Something that not every version and target has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Feature {
    /// An instruction with its modifiers, a directive or a special register, as it is written; or
    /// a few words for what is none of these, such as `a texture or surface in a register`.
    pub name: String,
    /// The versions and targets that have it.
    pub availability: Availability,
    /// The first statement that uses it.
    pub span: Span,
}

/// The features met so far, in the order of the text. Each is worked out once.
#[derive(Default)]
pub(super) struct Features {
    pub(super) list: Vec<Feature>,
    /// For each reading, by its number, the place of its feature in `list`.
    of_reading: Vec<Option<usize>>,
    named: HashMap<&'static str, usize>,
    /// The places in `list` of the features of the latest statement.
    latest: Vec<usize>,
    span: Span,
}

impl Features {
    /// The features of the latest statement.
    pub(super) fn latest(&self) -> impl Iterator<Item = &Feature> {
        self.latest.iter().map(|&index| &self.list[index])
    }

    /// Takes in an instruction.
    pub(super) fn instruction(
        &mut self,
        span: Span,
        reading: &Reading,
        operands: &[OperandRef<'_>],
        scope: &Scope<'_>,
    ) {
        self.span = span;
        self.latest.clear();
        self.of_reading.resize(self.of_reading.len().max(reading.number + 1), None);
        self.latest.push(*self.of_reading[reading.number].get_or_insert_with(|| {
            let choice = &reading.plan.choice;
            let (name, availability) = (choice.spelling(usize::MAX), choice.availability());
            self.list.push(Feature { name, availability, span });
            self.list.len() - 1
        }));
        for (expected, &operand) in reading.plan.operands.iter().zip(operands) {
            if expected.case.has(crate::form::Trait::Special) {
                self.special_registers(operand, scope);
            } else if expected.ty.is_some_and(|ty| ty.class == TypeClass::Opaque) {
                self.handle(reading, operand, scope);
            }
        }
    }

    fn special_registers(&mut self, operand: OperandRef<'_>, scope: &Scope<'_>) {
        for name in super::effects::scalars(operand).filter_map(Operand::base) {
            if let Some(register) = SpecialRegister::named(name.symbol())
                && scope.binding(register.name).is_none()
            {
                self.add("", register.name, std::slice::from_ref(&register.requirement));
            }
        }
    }

    /// Textures and surfaces were variables long before they could be in registers.
    fn handle(&mut self, reading: &Reading, operand: OperandRef<'_>, scope: &Scope<'_>) {
        let name = match operand {
            OperandRef::Value(value) => value.base(),
            OperandRef::Address(address) => address.base.as_ref(),
            OperandRef::List(_) => None,
        };
        if name.is_some_and(|name| scope.is_register(name.symbol())) {
            let sampler = Some(Type::Samplerref.as_str());
            let mut values =
                reading.plan.operands.iter().filter(|_| matches!(operand, OperandRef::Value(_)));
            let has_sampler = values.any(|expected| expected.type_word == sampler);
            self.add_row(if has_sampler {
                &SAMPLED_HANDLE_IN_REGISTER
            } else {
                &HANDLE_IN_REGISTER
            });
        }
    }

    /// Takes in a statement that is no instruction.
    pub(super) fn directive(&mut self, statement: &Statement, scope: &Scope<'_>) {
        self.span = statement.span;
        self.latest.clear();
        for row in directive_names(&statement.kind).into_iter().filter_map(DirectiveRow::named) {
            self.add(".", row.name, row.requirements);
        }
        match &statement.kind {
            StatementKind::Target(words) => {
                for row in
                    TARGET_OPTIONS.iter().filter(|row| words.iter().any(|word| word == row.name))
                {
                    self.add("", row.name, row.requirements);
                }
            }
            StatementKind::Pragma(texts) => texts.iter().for_each(|text| self.pragma(text)),
            StatementKind::Declaration(declaration) => self.declaration(declaration, scope),
            StatementKind::Function(function) => self.function(function),
            StatementKind::File(file) if file.timestamp.or(file.size).is_some() => {
                self.add_row(&FILE_TIMESTAMP)
            }
            StatementKind::Section(section) => self.section(section),
            _ => {}
        }
    }

    fn declaration(&mut self, declaration: &Declaration, scope: &Scope<'_>) {
        match declaration.space {
            StateSpace::Tex => self.add_row(&TEXTURE_SPACE),
            StateSpace::Reg | StateSpace::Local if scope.function().is_none() => {
                self.add_row(&MODULE_REGISTER);
            }
            _ if declaration.ty.is_opaque() => self.add_row(&OPAQUE_TYPE),
            _ if declaration.ty == Type::B128 => self.add_row(&WIDE_VARIABLE),
            _ => {}
        }
        for value in
            declaration.variables.iter().filter_map(|variable| variable.initializer.as_ref())
        {
            self.initializer(value);
        }
    }

    fn initializer(&mut self, value: &Operand) {
        match (value, value.as_expression()) {
            (Operand::Vector(items), _) => items.iter().for_each(|item| self.initializer(item)),
            (_, Some(Expression::Offset(base, _))) => self.initializer(base),
            (_, Some(Expression::Generic(_))) => self.add_row(&GENERIC_INITIALIZER),
            (_, Some(Expression::Mask(..))) => self.add_row(&BYTE_MASK),
            _ => {}
        }
    }

    fn pragma(&mut self, text: &str) {
        if let Some(row) = DirectiveRow::of_pragma(text) {
            self.add("", row.name, row.requirements);
        }
    }

    fn function(&mut self, function: &Function) {
        let pragmas =
            function.signature.directives.iter().filter(|directive| directive.name == PRAGMA);
        for argument in pragmas.flat_map(|pragma| &pragma.arguments) {
            if let Argument::Text(text) = argument {
                self.pragma(text);
            }
        }
        if function.kind == FunctionKind::Kernel && function.signature.inputs().len() > 0 {
            self.add_row(&PARAMETER_LIST);
        }
        let mut parameters = function.signature.inputs().flat_map(|input| &input.variables);
        if parameters.any(|parameter| parameter.dimensions.contains(&None)) {
            self.add_row(&UNSIZED_PARAMETER);
        }
        if function.kind == FunctionKind::Kernel
            && end_of(function.parameters()) > MAX_SMALL_PARAMETER_BYTES
        {
            self.add_row(&LARGE_PARAMETERS);
        }
    }

    fn section(&mut self, section: &Section) {
        let is_difference =
            |value: &Operand| matches!(value.as_expression(), Some(Expression::Binary(..)));
        for item in &section.body {
            match &item.kind {
                StatementKind::Label(_) => self.add_row(&SECTION_LABEL),
                StatementKind::Data(data) if data.values.iter().any(is_difference) => {
                    self.add_row(&LABEL_DIFFERENCE);
                }
                _ => {}
            }
        }
    }

    fn add_row(&mut self, row: &FeatureRow) {
        self.add("", row.summary, row.requirements);
    }

    fn add(&mut self, prefix: &str, name: &'static str, requirements: &[Requirement]) {
        let index = *self.named.entry(name).or_insert(self.list.len());
        if index == self.list.len() {
            let availability = Requirement::combine(requirements);
            self.list.push(Feature {
                name: [prefix, name].concat(),
                availability,
                span: self.span,
            });
        }
        if !self.latest.contains(&index) {
            self.latest.push(index);
        }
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
