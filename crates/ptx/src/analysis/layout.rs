//! The sizes of types and variables, and where a kernel's parameters lie in the buffer that a launch
//! passes.

use crate::form::{DataType, TypeClass};
use crate::generated::tables::MAX_SMALL_PARAMETER_BYTES;
use crate::types::{Type, VectorSize};
use crate::{Declaration, Function, FunctionKind, Name, Operand, Target, Variable};

/// One parameter, with its place in the parameter buffer. All figures are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParameterLayout<'f> {
    /// The parameter's name.
    pub name: &'f Name,
    /// Its type, and what it points to.
    pub declaration: &'f Declaration,
    /// Its size; an array without a length, a texture, a sampler and a surface take no room.
    pub size: u64,
    /// What its address is a multiple of.
    pub align: u64,
    /// Where it starts.
    pub offset: u64,
}

impl Type {
    /// The bytes that a value takes in memory. A predicate, an opaque type and a type of less than a
    /// byte have no size.
    pub fn size(self) -> Option<u64> {
        let ty = DataType::of(self)?;
        (ty.class != TypeClass::Opaque && ty.bits >= 8).then_some(u64::from(ty.bits / 8))
    }

    pub(crate) fn is_opaque(self) -> bool {
        DataType::of(self).is_some_and(|ty| ty.class == TypeClass::Opaque)
    }
}

impl VectorSize {
    /// The number of elements.
    pub fn length(self) -> usize {
        match self {
            Self::V2 => 2,
            Self::V4 => 4,
            Self::V8 => 8,
        }
    }
}

impl Declaration {
    /// The bytes that `variable`, one of this declaration's, takes. An array without a length is as
    /// long as its initializer, or else empty.
    pub fn size_of(&self, variable: &Variable) -> u64 {
        let written = variable.initializer.as_ref().map_or(&[][..], Operand::elements).len();
        let lengths = variable.dimensions.iter().map(|length| length.unwrap_or(written as u64));
        lengths.chain(variable.count).fold(self.element_size(), u64::saturating_mul)
    }

    pub(crate) fn element_size(&self) -> u64 {
        self.ty.size().unwrap_or(0) * self.vector_length() as u64
    }

    /// What the address of each variable is a multiple of.
    pub(crate) fn alignment(&self) -> u64 {
        self.align().unwrap_or(1).max(self.element_size()).max(1)
    }
}

impl Function {
    /// The parameters in their order, each aligned and placed after the one before it.
    ///
    /// These are the offsets on sm_100 and later. Earlier targets differ where a parameter has an
    /// alignment above 16, so use [`Function::parameters_on`] to launch a kernel.
    pub fn parameters(&self) -> impl Iterator<Item = ParameterLayout<'_>> {
        self.parameters_from(0)
    }

    /// The parameters in their order, at the offsets that ptxas gives them on `target`.
    pub fn parameters_on(&self, target: Target) -> impl Iterator<Item = ParameterLayout<'_>> {
        let row = target.row();
        let is_moved = row.moves_large_parameters
            && end_of(self.parameters_from(row.parameter_start)) > MAX_SMALL_PARAMETER_BYTES;
        let is_in_bank = self.kind == FunctionKind::Kernel && !is_moved;
        self.parameters_from(if is_in_bank { row.parameter_start } else { 0 })
    }

    /// Aligns the parameters as if the first could lie at the address `start`.
    fn parameters_from(&self, start: u64) -> impl Iterator<Item = ParameterLayout<'_>> {
        let variables = self.signature.inputs().flat_map(|declaration| {
            declaration.variables.iter().map(move |variable| (declaration, variable))
        });
        let mut end = start;
        variables.map(move |(declaration, variable)| {
            let (size, align) = (declaration.size_of(variable), declaration.alignment());
            let address = end.div_ceil(align).saturating_mul(align);
            end = address.saturating_add(size);
            let offset = address - start;
            ParameterLayout { name: &variable.name, declaration, size, align, offset }
        })
    }
}

/// The size of the buffer that holds `parameters`.
pub(super) fn end_of<'f>(parameters: impl Iterator<Item = ParameterLayout<'f>>) -> u64 {
    parameters.last().map_or(0, |last| last.offset.saturating_add(last.size))
}
