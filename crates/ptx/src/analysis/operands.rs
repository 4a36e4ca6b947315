//! Whether the names in an operand are declared, and with types that fit.

use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Span};

use super::{Definition, Scope};
use crate::form::{DataType, Expected, SpecialRegister, Trait, TypeClass, component};
use crate::generated::tables::SPECIAL_REGISTERS;
use crate::types::StateSpace;
use crate::{
    Address, Constant, Declaration, Error, ErrorKind, Expression, Modifier, Name, Operand,
    OperandRef, Role,
};

/// Checks the names of one statement.
pub(super) struct Names<'a, 'm> {
    pub(super) scope: &'a Scope<'m>,
    pub(super) span: Span,
}

/// The type of a register, or of one of its components.
#[derive(Clone, Copy)]
struct Register {
    ty: DataType,
    /// More than 1 for a whole vector register.
    length: usize,
    /// The fewest bits that it may be read with.
    narrowest: u16,
}

impl<'m> Names<'_, 'm> {
    pub(super) fn resolve(&self, name: &str) -> Result<Definition<'m>, Error> {
        self.scope.resolve(name).ok_or_else(|| {
            let message = format!("`{}` is not declared", excerpt(name));
            let special = SPECIAL_REGISTERS.iter().map(|register| register.name);
            let known = self.scope.near_names().chain(special.filter(|_| name.starts_with('%')));
            ErrorKind::Name.of(Diagnostic::error(self.span, message).with_nearest(name, known))
        })
    }

    fn unfit(&self, message: String) -> Error {
        ErrorKind::Type.at(self.span, message)
    }

    pub(super) fn guard(&self, name: &Name) -> Result<(), Error> {
        match self.register(name, self.resolve(name)?)? {
            Some(register) if register.ty.class == TypeClass::Predicate => Ok(()),
            _ => Err(self.unfit(format!("the guard `{name}` is no predicate"))),
        }
    }

    pub(super) fn label(&self, name: &str) -> Result<(), Error> {
        match self.resolve(name)? {
            Definition::Label(_) => Ok(()),
            _ => Err(self.unfit(format!("`{name}` is no label"))),
        }
    }

    pub(super) fn operand(
        &self,
        expected: &Expected,
        operand: OperandRef<'_>,
    ) -> Result<(), Error> {
        match operand {
            OperandRef::Address(address) => self.address(expected, address),
            OperandRef::List(list) => (list.iter().flat_map(Operand::elements))
                .filter_map(Operand::base)
                .try_for_each(|name| self.resolve(name.symbol()).map(drop)),
            OperandRef::Value(Operand::Vector(elements)) => self.vector(expected, elements),
            OperandRef::Value(scalar) => self.scalar(expected, scalar),
        }
    }

    fn address(&self, expected: &Expected, address: &Address) -> Result<(), Error> {
        if let Some(index) = address.offset.as_ref().and_then(Operand::base) {
            self.resolve(index.symbol())?;
        }
        let Some(base) = &address.base else { return Ok(()) };
        let definition = self.resolve(base.symbol())?;
        let is_integer = |ty: DataType| matches!(ty.class, TypeClass::Bits | TypeClass::Integer);
        match (definition, self.register(base, definition)?) {
            (_, Some(register)) if is_integer(register.ty) && register.length == 1 => Ok(()),
            (Definition::Variable(declaration, _), None) => {
                let (own, wanted) = (declaration.space.as_str(), expected.type_word);
                match wanted.filter(|space| StateSpace::from_word(space).is_some()) {
                    Some(wanted) if !wanted.starts_with(own) => {
                        Err(self.unfit(format!("`{base}` is in `.{own}`, not in `.{wanted}`")))
                    }
                    _ => Ok(()),
                }
            }
            _ => Err(self.unfit(format!("`{base}` is no variable or integer register"))),
        }
    }

    fn scalar(&self, expected: &Expected, operand: &Operand) -> Result<(), Error> {
        let Some(name) = operand.base() else { return self.constant(expected, operand) };
        if let Some(Expression::Element(_, index)) = operand.as_expression() {
            index.base().map(|index| self.resolve(index.symbol())).transpose()?;
        }
        let Some(register) = self.value(expected, name)? else { return Ok(()) };
        let lengths = if expected.lengths.is_empty() { &[1][..] } else { &expected.lengths };
        if !lengths.contains(&register.length) {
            let (own, wanted) = (register.length, lengths[0]);
            let message =
                format!("`{name}` has length {own}, but `{}` has {wanted}", expected.spec.name);
            return Err(self.unfit(message));
        }
        self.fit(expected, expected.ty, name, register)
    }

    fn vector(&self, expected: &Expected, elements: &[Operand]) -> Result<(), Error> {
        let mut registers = Vec::with_capacity(elements.len());
        for name in elements.iter().filter_map(Operand::base) {
            registers.extend(self.value(expected, name)?.map(|register| (name, register)));
        }
        let mut wanted = expected.ty;
        if expected.case.has(Trait::Parts) {
            wanted = wanted.and_then(|ty| DataType::bits(ty.bits / elements.len() as u16));
        }
        // ptxas gives a vector one type, which is a bit type unless all its elements agree.
        let is_mixed = registers.len() < elements.len()
            || registers.windows(2).any(|pair| pair[0].1.ty != pair[1].1.ty);
        for &(name, mut register) in &registers {
            if register.length > 1 || register.ty.bits != registers[0].1.ty.bits {
                return Err(
                    self.unfit(format!("`{name}` differs in size from the vector's elements"))
                );
            }
            if is_mixed {
                register.ty = DataType::bits(register.ty.bits).unwrap_or(register.ty);
            }
            self.fit(expected, wanted, name, register)?;
        }
        Ok(())
    }

    /// The register that `name` is; `None` for another thing that the operand may be.
    fn value(&self, expected: &Expected, name: &Name) -> Result<Option<Register>, Error> {
        let Expected { spec, case, .. } = expected;
        if case.has(Trait::Label) {
            return self.label(name).map(|()| None);
        }
        let definition = self.resolve(name.symbol())?;
        let takes_symbol = case.has(Trait::Symbol) || expected.ty.is_none();
        let what = match definition {
            _ if spec.role == Role::Named => return Ok(None),
            Definition::Special if !case.has(Trait::Special) => "a special register",
            Definition::Label(_) => "a label",
            Definition::Function(_) if !takes_symbol => "a function",
            Definition::Variable(declaration, _) if is_in_memory(declaration) && !takes_symbol => {
                "a variable in memory"
            }
            _ => return self.register(name, definition),
        };
        Err(self.unfit(format!("operand `{}` cannot be `{name}`, which is {what}", spec.name)))
    }

    fn register(&self, name: &Name, definition: Definition<'_>) -> Result<Option<Register>, Error> {
        let (ty, length, narrowest) = match (definition, SpecialRegister::named(name.symbol())) {
            (Definition::Variable(declaration, _), _) if declaration.space == StateSpace::Reg => {
                (declaration.ty.as_str(), declaration.vector_length(), None)
            }
            (Definition::Special, Some(special)) => {
                (special.ty, if special.vector { 4 } else { 1 }, special.narrowest)
            }
            _ => return Ok(None),
        };
        let Some(ty) = DataType::named(ty) else { return Ok(None) };
        let length = match name.selector().and_then(component) {
            Some(index) if length == 1 || index >= length => {
                return Err(self.unfit(format!("`{}` has no such component", name.symbol())));
            }
            Some(_) => 1,
            None => length,
        };
        Ok(Some(Register { ty, length, narrowest: narrowest.unwrap_or(ty.bits) }))
    }

    fn fit(
        &self,
        expected: &Expected,
        wanted: Option<DataType>,
        name: &Name,
        register: Register,
    ) -> Result<(), Error> {
        use TypeClass::{Bits, Encoded, Float, Integer};
        let Some(wanted) = wanted else { return Ok(()) };
        let own = register.ty;
        let class_fits = match (wanted.class, own.class) {
            (Bits, Integer | Float) | (Integer | Float | Encoded, Bits) | (Integer, Integer) => {
                true
            }
            (Bits, Bits) => true,
            _ => wanted == own,
        };
        let least = if expected.case.has(Trait::Wider) { 0 } else { register.narrowest };
        let is_other_kind =
            own.class == TypeClass::Predicate && expected.case.has(Trait::OrPredicate);
        if class_fits && (least..=own.bits).contains(&wanted.bits) || is_other_kind {
            return Ok(());
        }
        let (operand, own, wanted) = (expected.spec.name, own.word, wanted.word);
        Err(self.unfit(format!("`{name}` is a `.{own}`, but operand `{operand}` is a `.{wanted}`")))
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
        Err(self.unfit(format!("`{operand}` cannot be operand `{name}`, which is a `.{wanted}`")))
    }
}

fn is_in_memory(declaration: &Declaration) -> bool {
    let is_opaque =
        DataType::named(declaration.ty.as_str()).is_some_and(|ty| ty.class == TypeClass::Opaque);
    declaration.space != StateSpace::Reg && !is_opaque
}
