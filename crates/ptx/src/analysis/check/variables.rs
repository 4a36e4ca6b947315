//! Declarations of variables: which state space takes what, and whether an initializer fits.

use super::operands::Names;
use crate::form::{DataType, SpecialRegister, TypeClass};
use crate::generated::tables::MAX_VECTOR_BYTES;
use crate::types::{StateSpace, Type};
use crate::{
    Attribute, Constant, Declaration, Definition, Error, ErrorKind, Expression, Linkage, Modifier,
    Operand, Qualifier, Variable,
};

pub(super) fn declaration(declaration: &Declaration, names: &Names<'_, '_>) -> Result<(), Error> {
    let is_in_function = names.scope.function().is_some();
    let fault = type_fault(declaration).or_else(|| place_fault(declaration, is_in_function));
    if let Some(message) = fault {
        return Err(ErrorKind::Declaration.at(names.span, message));
    }
    for variable in &declaration.variables {
        if let Some(why) = variable_fault(declaration, variable, is_in_function) {
            return Err(ErrorKind::Declaration.at(names.span, format!("`{}` {why}", variable.name)));
        }
        if let Some(value) = variable.initializer.as_ref().filter(|_| !declaration.ty.is_opaque()) {
            Initializer { declaration, variable, names }.array(value, &variable.dimensions)?;
        }
    }
    Ok(())
}

/// What is wrong with a declaration's type, wherever it stands.
pub(super) fn type_fault(declaration: &Declaration) -> Option<String> {
    let is_predicate = declaration.ty == Type::Pred;
    if is_predicate && declaration.space != StateSpace::Reg {
        Some(format!("a predicate is in `.reg`, not in `.{}`", declaration.space.as_str()))
    } else if is_predicate && declaration.vector.is_some() {
        Some("there are no vectors of predicates".into())
    } else if declaration.element_size() > MAX_VECTOR_BYTES {
        Some(format!("a vector has at most {MAX_VECTOR_BYTES} bytes"))
    } else {
        None
    }
}

fn place_fault(declaration: &Declaration, is_in_function: bool) -> Option<String> {
    let is_global = declaration.space == StateSpace::Global;
    let is_managed = declaration.qualifiers.iter().any(|qualifier| {
        matches!(qualifier, Qualifier::Attributes(list) if list.contains(&Attribute::Managed))
    });
    let message = match declaration.linkage {
        Some(linkage) if is_in_function => {
            return Some(format!("`{}` belongs outside a function", linkage.directive()));
        }
        Some(Linkage::Common) if !is_global => "a `.common` variable is in `.global`",
        _ if is_managed && !is_global => "a `.managed` variable is in `.global`",
        _ if declaration.space == StateSpace::Param && !is_in_function => {
            "a `.param` variable belongs inside a function"
        }
        _ if declaration.ty.is_opaque() && (is_in_function || !is_global) => {
            "a texture, sampler or surface is a `.global` variable of the module, or a kernel's parameter"
        }
        _ => return None,
    };
    Some(message.into())
}

fn variable_fault(
    declaration: &Declaration,
    variable: &Variable,
    is_in_function: bool,
) -> Option<&'static str> {
    let is_extern = declaration.linkage == Some(Linkage::Extern);
    let has_initializer = variable.initializer.is_some();
    let is_unsized = matches!(variable.dimensions.first(), Some(None | Some(0)));
    if !is_in_function && SpecialRegister::named(&variable.name).is_some() {
        Some("is a special register")
    } else if declaration.space == StateSpace::Reg && !variable.dimensions.is_empty() {
        Some("is a register, so it cannot be an array")
    } else if variable.dimensions.iter().skip(1).any(Option::is_none) {
        Some("may leave out only its first length")
    } else if is_unsized && !is_extern && !has_initializer {
        Some("needs a length, an initializer or `.extern`")
    } else if has_initializer && is_extern {
        Some("is `.extern`, so it cannot have an initializer")
    } else if has_initializer && !has_initial_value(declaration.space) {
        Some("cannot have an initializer, because it is not in `.global` or `.const`")
    } else {
        None
    }
}

fn has_initial_value(space: StateSpace) -> bool {
    matches!(space, StateSpace::Global | StateSpace::Const)
}

struct Initializer<'a, 'm> {
    declaration: &'a Declaration,
    variable: &'a Variable,
    names: &'a Names<'a, 'm>,
}

impl Initializer<'_, '_> {
    fn error(&self, why: impl std::fmt::Display) -> Error {
        let message = format!("the initializer of `{}` {why}", self.variable.name);
        ErrorKind::Type.at(self.names.span, message)
    }

    fn array(&self, value: &Operand, dimensions: &[Option<u64>]) -> Result<(), Error> {
        let Some((length, inner)) = dimensions.split_first() else { return self.element(value) };
        let Operand::Vector(items) = value else {
            return Err(self.error("needs braces for each dimension of the array"));
        };
        if let Some(length) = length.filter(|&length| length > 0 && items.len() as u64 > length) {
            return Err(self.error(format!("has {} elements where {length} fit", items.len())));
        }
        items.iter().try_for_each(|item| self.array(item, inner))
    }

    fn element(&self, value: &Operand) -> Result<(), Error> {
        let length = self.declaration.vector_length();
        match value {
            Operand::Vector(items) if length > 1 && items.len() == length => {
                items.iter().try_for_each(|item| self.scalar(item))
            }
            _ if length > 1 => Err(self.error(format!("needs {length} values for each vector"))),
            _ => self.scalar(value),
        }
    }

    fn scalar(&self, value: &Operand) -> Result<(), Error> {
        let Some(ty) = DataType::of(self.declaration.ty) else { return Ok(()) };
        let fits = match (value, value.constant()) {
            (Operand::Vector(_), _) => return Err(self.error("has too many braces")),
            (_, Some(Constant::Float(_))) => {
                ty.class == TypeClass::Bits || matches!(self.declaration.ty, Type::F32 | Type::F64)
            }
            (_, Some(_)) => ty.class != TypeClass::Float,
            (_, None) => {
                self.address(value)?;
                let is_one_byte = matches!(value.as_expression(), Some(Expression::Mask(..)));
                let holds_address =
                    matches!(self.declaration.ty, Type::U32 | Type::U64 | Type::B32 | Type::B64);
                holds_address || is_one_byte && ty.class != TypeClass::Float
            }
        };
        if fits {
            Ok(())
        } else {
            Err(self.error(format!("has `{value}`, which is no `.{}`", ty.word)))
        }
    }

    fn address(&self, value: &Operand) -> Result<(), Error> {
        let name = match value.as_expression() {
            Some(Expression::Offset(inner, _) | Expression::Mask(_, inner)) => {
                return self.address(inner);
            }
            Some(Expression::Generic(name)) => Some(name),
            _ => value.base(),
        };
        let Some(name) = name else { return Ok(()) };
        match self.names.resolve(name)?.map(|binding| binding.definition) {
            None | Some(Definition::Function(_)) => Ok(()),
            Some(Definition::Variable(declaration, _)) if has_initial_value(declaration.space) => {
                Ok(())
            }
            // Before `.branchtargets`, a table of labels was an array.
            Some(Definition::Label(_)) => Ok(()),
            _ => Err(self.error(format!("names `{name}`, which is not in `.global` or `.const`"))),
        }
    }
}
