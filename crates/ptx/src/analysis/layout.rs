//! Where a kernel's parameters lie in the buffer that a launch passes.

use crate::form::DataType;
use crate::{Declaration, Function, Modifier, Name};

/// One parameter, with its place in the parameter buffer. All figures are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParameterLayout<'f> {
    /// The parameter's name.
    pub name: &'f Name,
    /// Its type, and what it points to.
    pub declaration: &'f Declaration,
    /// Its size; an array without a length counts as empty.
    pub size: u64,
    /// What its offset is a multiple of.
    pub align: u64,
    /// Where it starts.
    pub offset: u64,
}

impl Function {
    /// The parameters in their order, each aligned and placed after the one before it.
    pub fn parameters(&self) -> impl Iterator<Item = ParameterLayout<'_>> {
        let declarations = self.signature.parameters.iter().flat_map(|list| &list.items);
        let variables = declarations.flat_map(|item| {
            item.declaration.variables.iter().map(move |variable| (&item.declaration, variable))
        });
        variables.scan(0_u64, |end, (declaration, variable)| {
            let bits = DataType::named(declaration.ty.as_str()).map_or(0, |ty| ty.bits);
            let element = u64::from(bits.div_ceil(8)) * declaration.vector_length() as u64;
            let lengths = variable.dimensions.iter().map(|length| length.unwrap_or(0));
            let size = lengths.fold(element, u64::saturating_mul);
            let align = declaration.align().unwrap_or(element).max(element).max(1);
            let offset = end.div_ceil(align).saturating_mul(align);
            *end = offset.saturating_add(size);
            Some(ParameterLayout { name: &variable.name, declaration, size, align, offset })
        })
    }
}
