//! Whether the names in an instruction's operands are declared, and with types and state spaces that
//! fit. The parser has already held each operand to its shape.

use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Span};

use crate::analysis::scope::{Binding, Home};
use crate::form::{DataType, Expected, Reading, SpecialRegister, Trait, TypeClass, component};
use crate::generated::tables::SPECIAL_REGISTERS;
use crate::types::StateSpace;
use crate::{
    Address, Constant, Declaration, Definition, Error, ErrorKind, Expression, FunctionKind,
    Guarded, Modifier, Name, Operand, OperandRef, Scope, StatementKind,
};

/// The names that an instruction may use without a declaration.
#[derive(Clone, Copy)]
pub(super) enum Externs<'a> {
    /// Those that match a pattern, in which `*` stands for any text.
    Matching(&'a [String]),
    /// All that are not spelled like a register.
    AllButRegisters,
}

impl Externs<'_> {
    fn contains(self, name: &str) -> bool {
        match self {
            Self::Matching(patterns) => patterns.iter().any(|pattern| matches(pattern, name)),
            Self::AllButRegisters => !name.starts_with('%'),
        }
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    let after = |text, part| str::split_once(text, part).map(|(_, after)| after);
    inner.is_some_and(|inner| middle.split('*').try_fold(inner, after).is_some())
}

/// Checks the names of one statement.
pub(super) struct Names<'a, 'm> {
    pub(super) scope: &'a Scope<'m>,
    pub(super) span: Span,
    pub(super) externs: Externs<'a>,
}

/// The type of a register, or of one of its components.
#[derive(Clone, Copy)]
struct RegisterType {
    ty: DataType,
    /// More than 1 for a whole vector register.
    length: usize,
    /// The fewest bits that it may be read with.
    narrowest: u16,
}

/// Whether a register of the type `own` can hold a value of `wanted`, if their widths agree.
#[inline]
pub(super) fn holds(own: DataType, wanted: DataType) -> bool {
    use TypeClass::{Bits, Encoded, Float, Integer};
    match (own.class, wanted.class) {
        (Bits, Bits | Integer | Float | Encoded) | (Integer | Float, Bits) => true,
        (Integer, Integer) => true,
        // A handle of a texture or a surface is a plain number in a register.
        (Bits | Integer, TypeClass::Opaque) => true,
        _ => own == wanted,
    }
}

impl<'m> Names<'_, 'm> {
    /// What `name` stands for, or `None` for one that the options take as declared.
    #[inline]
    pub(super) fn resolve(&self, name: &str) -> Result<Option<Binding<'m>>, Error> {
        match self.scope.binding(name) {
            Some(binding) => Ok(Some(binding)),
            None => self.resolve_undeclared(name),
        }
    }

    fn resolve_undeclared(&self, name: &str) -> Result<Option<Binding<'m>>, Error> {
        if SpecialRegister::named(name).is_some() {
            return Ok(Some(Binding {
                definition: Definition::Special,
                home: Home::Module,
                serial: 0,
                index: 0,
            }));
        }
        if self.externs.contains(name) {
            return Ok(None);
        }
        let message = format!("`{}` is not declared", excerpt(name));
        let special = SPECIAL_REGISTERS.iter().map(|register| register.name);
        let known = self.scope.near_names().chain(special.filter(|_| name.starts_with('%')));
        Err(ErrorKind::Name.of(Diagnostic::error(self.span, message).with_nearest(name, known)))
    }

    #[cold]
    fn type_error(&self, message: String) -> Error {
        ErrorKind::Type.at(self.span, message)
    }

    pub(super) fn instruction(
        &self,
        guarded: &Guarded,
        reading: &Reading,
        operands: &[OperandRef<'_>],
    ) -> Result<(), Error> {
        if let Some(guard) = &guarded.guard {
            self.guard(&guard.predicate)?;
        }
        if reading.flags.call() {
            return self.call(reading, operands);
        }
        let mut packed_vectors = 0;
        for (expected, &operand) in reading.plan.operands.iter().zip(operands) {
            match operand {
                OperandRef::Value(Operand::Name(name))
                    if self.is_exact_register(expected, name) => {}
                OperandRef::Address(address) => {
                    self.address(expected, address, guarded.guard.is_some())?;
                }
                OperandRef::List(list) => {
                    for name in list.iter().flat_map(Operand::elements).filter_map(Operand::base) {
                        self.resolve(name.symbol())?;
                    }
                }
                OperandRef::Value(Operand::Vector(elements)) => self.vector(expected, elements)?,
                OperandRef::Value(scalar) => self.scalar(expected, scalar, &mut packed_vectors)?,
            }
        }
        if packed_vectors > 1 {
            return Err(self.type_error("only one operand can be a vector that is packed".into()));
        }
        Ok(())
    }

    /// Whether `name` is a scalar register of the operand's own width, and holds its type. Most
    /// operands are, and need none of the rules below. A name with a selector has no binding.
    #[inline]
    fn is_exact_register(&self, expected: &Expected, name: &Name) -> bool {
        let (Some(wanted), Some(binding)) = (expected.ty, self.scope.binding(name)) else {
            return false;
        };
        let Definition::Variable(declaration, _) = binding.definition else { return false };
        (declaration.space, declaration.vector) == (StateSpace::Reg, None)
            && expected.spec.role != crate::Role::Named
            && (expected.lengths.is_empty() || expected.lengths == [1])
            && DataType::of(declaration.ty)
                .is_some_and(|own| own.bits == wanted.bits && holds(own, wanted))
    }

    fn guard(&self, name: &Name) -> Result<(), Error> {
        let Some(binding) = self.resolve(name)? else { return Ok(()) };
        match self.register(name, binding.definition)? {
            Some(register) if register.ty.class == TypeClass::Predicate => Ok(()),
            _ => Err(self.type_error(format!("the guard `{name}` is no predicate"))),
        }
    }

    /// What the label `name` marks, if it is declared as one.
    fn labelled(&self, name: &str) -> Result<Option<&'m StatementKind>, Error> {
        match self.resolve(name)?.map(|binding| binding.definition) {
            Some(Definition::Label(statement)) => Ok(Some(&statement.kind)),
            _ => Ok(None),
        }
    }

    pub(super) fn label(&self, name: &str) -> Result<(), Error> {
        match self.labelled(name)? {
            Some(StatementKind::Label(_)) => Ok(()),
            _ => Err(self.type_error(format!("`{name}` is no label"))),
        }
    }

    fn address(
        &self,
        expected: &Expected,
        address: &Address,
        is_guarded: bool,
    ) -> Result<(), Error> {
        if let Some(index) = address.offset.as_ref().and_then(Operand::base) {
            self.resolve(index.symbol())?;
        }
        let Some(base) = &address.base else {
            if expected.variable_space == Some(StateSpace::Local) || expected.ty.is_some() {
                return Ok(());
            }
            return Err(self.type_error("only a `.local` address can be a plain number".into()));
        };
        let Some(binding) = self.resolve(base.symbol())? else { return Ok(()) };
        if expected.ty.is_some_and(|ty| ty.class == TypeClass::Opaque) {
            return self.scalar(expected, &base.into(), &mut 0);
        }
        let is_array = matches!(binding.definition, Definition::Variable(_, own) if !own.dimensions.is_empty());
        if address.indexed && !is_array {
            return Err(self.type_error(format!("`{base}` is no array")));
        }
        match (binding.definition, self.register(base, binding.definition)?) {
            (_, Some(_)) if base.selector().is_some() => {
                Err(self.type_error(format!("an address cannot have the selector of `{base}`")))
            }
            (_, Some(RegisterType { ty, length: 1, .. })) if ty.is_integral() && ty.bits <= 64 => {
                Ok(())
            }
            (Definition::Variable(declaration, _), None) if !declaration.ty.is_opaque() => {
                self.space(expected, base, declaration)?;
                if declaration.space == StateSpace::Param {
                    return self.parameter_access(expected, base, binding.home, is_guarded);
                }
                Ok(())
            }
            _ => Err(self.type_error(format!("`{base}` is no variable or integer register"))),
        }
    }

    fn space(
        &self,
        expected: &Expected,
        name: &Name,
        declaration: &Declaration,
    ) -> Result<(), Error> {
        let own = declaration.space.as_str();
        let message = match expected.variable_space.map(StateSpace::as_str) {
            // `.shared::cta` and its like lie within the space that they start with.
            Some(wanted) if !wanted.starts_with(own) => {
                format!("`{name}` is in `.{own}`, not in `.{wanted}`")
            }
            None if expected.type_word.is_none()
                && matches!(declaration.space, StateSpace::Const | StateSpace::Param) =>
            {
                format!("`{name}` is in `.{own}`, which the instruction must name")
            }
            _ => return Ok(()),
        };
        Err(self.type_error(message))
    }

    fn parameter_access(
        &self,
        expected: &Expected,
        name: &Name,
        home: Home,
        is_guarded: bool,
    ) -> Result<(), Error> {
        let role = expected.spec.role;
        let is_in_kernel =
            self.scope.function().is_some_and(|function| function.kind == FunctionKind::Kernel);
        let why = match home {
            Home::Parameter if role.writes() => "is a parameter, so it cannot be written",
            Home::Parameter
                if is_in_kernel && expected.variable_space == Some(StateSpace::ParamFunc) =>
            {
                "is a kernel's parameter, so it is not in `.param::func`"
            }
            Home::Result if role.reads() => "is a result, so it cannot be read",
            Home::Body if is_guarded => "belongs to a call, so it cannot be accessed under a guard",
            _ => return Ok(()),
        };
        Err(self.type_error(format!("`{name}` {why}")))
    }

    /// Counts in `packed_vectors` a vector register that stands for its elements side by side.
    #[inline]
    fn scalar(
        &self,
        expected: &Expected,
        operand: &Operand,
        packed_vectors: &mut usize,
    ) -> Result<(), Error> {
        let Some(name) = operand.base() else { return self.constant(expected, operand) };
        if let Some(Expression::Element(_, index)) = operand.as_expression()
            && let Some(index) = index.base()
        {
            self.resolve(index.symbol())?;
        }
        let Some(register) = self.value(expected, name)? else { return Ok(()) };
        let lengths = if expected.lengths.is_empty() { &[1][..] } else { &expected.lengths };
        if lengths.contains(&register.length) {
            return self.fit(expected, expected.ty, name, register);
        }
        let bits = usize::from(register.ty.bits) * register.length;
        if expected.case.has(Trait::Packed) && expected.ty.is_some_and(|ty| bits == ty.bits.into())
        {
            *packed_vectors += 1;
            return Ok(());
        }
        let (own, wanted, operand) = (register.length, lengths[0], expected.spec.name);
        Err(self.type_error(format!("`{name}` has length {own}, but `{operand}` has {wanted}")))
    }

    fn vector(&self, expected: &Expected, elements: &[Operand]) -> Result<(), Error> {
        let mut registers = Vec::with_capacity(elements.len());
        for name in elements.iter().filter_map(Operand::base) {
            registers.extend(self.value(expected, name)?.map(|register| (name, register)));
        }
        let Some(&(_, first)) = registers.first() else { return Ok(()) };
        let mut wanted = expected.ty;
        if expected.case.has(Trait::Parts) {
            wanted = wanted.and_then(|ty| DataType::bits(ty.bits / elements.len() as u16));
        }
        // ptxas gives a vector one type, which is a bit type unless all its elements agree.
        let is_mixed = registers.len() < elements.len()
            || registers.iter().any(|(_, register)| register.ty != first.ty);
        for &(name, mut register) in &registers {
            if register.length > 1 || register.ty.bits != first.ty.bits {
                let message = format!("`{name}` differs in size from the vector's elements");
                return Err(self.type_error(message));
            }
            if is_mixed {
                register.ty = DataType::bits(register.ty.bits).unwrap_or(register.ty);
            }
            self.fit(expected, wanted, name, register)?;
        }
        Ok(())
    }

    /// The register that `name` is, or `None` for another thing that the operand may be.
    #[inline]
    fn value(&self, expected: &Expected, name: &Name) -> Result<Option<RegisterType>, Error> {
        let Expected { spec, case, .. } = expected;
        if case.has(Trait::Label) {
            return self.label(name).map(|()| None);
        }
        if case.has(Trait::BranchTable) {
            return match self.labelled(name)? {
                Some(StatementKind::BranchTargets(..)) => Ok(None),
                _ => Err(self.type_error(format!("`{name}` is no `.branchtargets` table"))),
            };
        }
        let Some(binding) = self.resolve(name.symbol())? else { return Ok(None) };
        let what = match binding.definition {
            Definition::Special if !case.has(Trait::Special) || spec.role.writes() => {
                "a special register"
            }
            Definition::Label(_) => "a label",
            Definition::Function(_) if !takes_address(expected) => "a function",
            Definition::Variable(declaration, _) if declaration.space != StateSpace::Reg => {
                match self.variable(expected, name, declaration, binding.home)? {
                    Some(what) => what,
                    None => return Ok(None),
                }
            }
            definition => return self.register(name, definition),
        };
        Err(self.type_error(format!("operand `{}` cannot be `{name}`, which is {what}", spec.name)))
    }

    /// What the variable in memory `name` is, if that rules it out as the operand.
    fn variable(
        &self,
        expected: &Expected,
        name: &Name,
        declaration: &Declaration,
        home: Home,
    ) -> Result<Option<&'static str>, Error> {
        if let Some(handle) = expected.ty.filter(|ty| ty.class == TypeClass::Opaque) {
            let is_sampler = declaration.ty == crate::types::Type::Samplerref;
            // `txq` asks a sampler what it asks a texture of the unified mode.
            let is_query = is_sampler && expected.spec.shape == crate::form::Shape::Address;
            let fits = declaration.ty.as_str() == handle.word
                || is_query
                || declaration.space == StateSpace::Tex;
            return Ok((!fits).then_some("a variable of another type"));
        }
        if !takes_address(expected) {
            return Ok(Some("a variable in memory"));
        }
        if name.selector().is_some() && declaration.vector.is_none() {
            return Ok(Some("a component of no vector"));
        }
        if declaration.space == StateSpace::Param && home == Home::Body {
            return Ok(Some("an argument of a call, and has no address"));
        }
        if expected.variable_space.is_some() {
            self.space(expected, name, declaration)?;
        }
        Ok(None)
    }

    #[inline]
    fn register(
        &self,
        name: &Name,
        definition: Definition<'_>,
    ) -> Result<Option<RegisterType>, Error> {
        let (ty, length, narrowest) = match definition {
            Definition::Variable(declaration, _) if declaration.space == StateSpace::Reg => {
                (DataType::of(declaration.ty), declaration.vector_length(), None)
            }
            Definition::Special => {
                let Some(special) = SpecialRegister::named(name.symbol()) else { return Ok(None) };
                (DataType::named(special.ty), if special.vector { 4 } else { 1 }, special.narrowest)
            }
            _ => return Ok(None),
        };
        let Some(ty) = ty else { return Ok(None) };
        let length = match name.selector().and_then(component) {
            Some(index) if length == 1 || index >= length => {
                return Err(self.type_error(format!("`{}` has no such component", name.symbol())));
            }
            Some(_) => 1,
            None => length,
        };
        Ok(Some(RegisterType { ty, length, narrowest: narrowest.unwrap_or(ty.bits) }))
    }

    #[inline]
    fn fit(
        &self,
        expected: &Expected,
        wanted: Option<DataType>,
        name: &Name,
        register: RegisterType,
    ) -> Result<(), Error> {
        let Some(wanted) = wanted else { return Ok(()) };
        let own = register.ty;
        let least = if expected.case.has(Trait::Wider) { 0 } else { register.narrowest };
        let is_other_kind =
            own.class == TypeClass::Predicate && expected.case.has(Trait::OrPredicate);
        if holds(own, wanted) && (least..=own.bits).contains(&wanted.bits) || is_other_kind {
            return Ok(());
        }
        let (operand, own, wanted) = (expected.spec.name, own.word, wanted.word);
        Err(self.type_error(format!(
            "`{name}` is a `.{own}`, but operand `{operand}` is a `.{wanted}`"
        )))
    }

    fn constant(&self, expected: &Expected, operand: &Operand) -> Result<(), Error> {
        let (Some(wanted), Some(value)) = (expected.ty, operand.constant()) else { return Ok(()) };
        let own_bits =
            if matches!(operand, Operand::Float(float) if float.is_single()) { 32 } else { 64 };
        let is_wider = expected.case.has(Trait::Wider);
        let fits = match (value, wanted.class) {
            (Constant::Float(_), TypeClass::Float) => wanted.bits >= 32 || is_wider,
            (Constant::Float(_), TypeClass::Bits) => {
                wanted.bits == own_bits || is_wider && wanted.bits < own_bits
            }
            (Constant::Float(_), _) | (_, TypeClass::Float) => false,
            (_, TypeClass::Encoded) => is_wider,
            _ => true,
        };
        if fits {
            return Ok(());
        }
        let (name, wanted) = (expected.spec.name, wanted.word);
        Err(self
            .type_error(format!("`{operand}` cannot be operand `{name}`, which is a `.{wanted}`")))
    }
}

/// Whether the operand may be a variable or a function, which stands for its address.
fn takes_address(expected: &Expected) -> bool {
    let may_be_symbol = expected.case.has(Trait::Symbol);
    !expected.spec.role.writes() && expected.ty.is_none_or(|ty| may_be_symbol && ty.is_integral())
}
