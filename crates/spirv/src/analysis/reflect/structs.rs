//! The layouts of structs: members, offsets, strides and sizes.
//!
//! A struct is declared after the structs within it, so one pass in order measures them all.

use foldhash::{HashMap, HashSet};
use isaforge_core::sort;

use super::Reflector;
use crate::analysis::Type;
use crate::analysis::annotations::Target;
use crate::analysis::budget::Exhausted;
use crate::types::{BuiltIn, Decoration, StorageClass};
use crate::{Id, Module};

/// The size of a buffer reference, whose addressing model is `PhysicalStorageBuffer64`.
const POINTER_SIZE: u64 = 8;

/// A struct type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct StructLayout {
    /// The type.
    pub type_id: Id,
    /// Its debug name.
    pub name: Option<String>,
    /// The bytes up to the end of its last member, where a runtime array counts as empty. None if a
    /// member has no offset or no known size.
    pub size: Option<u64>,
    /// Its members, in the order of their indexes.
    pub members: Vec<Member>,
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Member {
    /// Its debug name.
    pub name: Option<String>,
    /// Its type.
    pub type_id: Id,
    /// Its type without the arrays around it.
    pub element_type: Id,
    /// The length of each of those arrays, from the outermost.
    pub lengths: Vec<ArrayLength>,
    /// What the element points to, if it is a buffer reference. It may be this very struct.
    pub pointee: Option<Id>,
    /// Its offset in bytes, if the struct has an explicit layout.
    pub offset: Option<u32>,
    /// Its size in bytes, with the padding of its strides. It is 0 for a runtime array.
    pub size: Option<u64>,
    /// The bytes between the elements of its outermost array.
    pub array_stride: Option<u32>,
    /// The bytes between the columns of a matrix, or between its rows if it is row-major.
    pub matrix_stride: Option<u32>,
    /// Whether a matrix is stored row by row.
    pub is_row_major: bool,
    /// Its location, in a block of inputs or outputs.
    pub location: Option<u32>,
    /// Its first component within that location.
    pub component: Option<u32>,
    /// The built-in that it is.
    pub built_in: Option<BuiltIn>,
}

/// The length of an array.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ArrayLength {
    /// The number of elements, which is 0 for a runtime array. None if it cannot be computed.
    pub value: Option<u64>,
    /// The specialization constants that decide it.
    pub spec_ids: Vec<u32>,
}

/// A type with the arrays around it taken off.
pub(super) struct Peeled {
    pub(super) element: Id,
    pub(super) lengths: Vec<ArrayLength>,
}

/// Every struct of a module, and which of them the interface reaches.
#[derive(Default)]
pub(super) struct Structs {
    pub(super) layouts: HashMap<Id, StructLayout>,
    roots: Vec<Id>,
}

impl Structs {
    pub(super) fn into_used(mut self) -> Vec<StructLayout> {
        let mut used = Vec::new();
        while let Some(id) = self.roots.pop() {
            let Some(layout) = self.layouts.remove(&id) else { continue };
            let inner =
                layout.members.iter().map(|member| member.pointee.unwrap_or(member.element_type));
            self.roots.extend(inner);
            used.push(layout);
        }
        sort::by_key(&mut used, |layout| layout.type_id);
        used
    }
}

impl Reflector<'_> {
    pub(super) fn measure_structs(&mut self) -> Result<(), Exhausted> {
        let module = self.module;
        for type_id in module.globals().filter_map(|next| next.result()) {
            let Some(member_types) = module.struct_members(type_id) else { continue };
            self.budget.spend(member_types.len())?;
            let mut members = Vec::new();
            for (index, &member_type) in (0..).zip(member_types) {
                members.push(self.member(type_id, index, Id(member_type))?);
            }
            let mut ends =
                members.iter().map(|member| member.size?.checked_add(member.offset?.into()));
            let size = ends.try_fold(0, |size, end| Some(end?.max(size)));
            let name = self.copy_name(module.name(type_id))?;
            self.structs.layouts.insert(type_id, StructLayout { type_id, name, size, members });
        }
        Ok(())
    }

    /// Notes that a variable holds `type_id`, and returns its layout if it is a struct.
    pub(super) fn use_struct(&mut self, type_id: Id) -> Result<Option<&StructLayout>, Exhausted> {
        let layout = self.structs.layouts.get(&type_id);
        // Whoever prints the reflection lists the members under each variable.
        self.budget.spend(layout.map_or(0, |layout| layout.members.len()))?;
        self.structs.roots.push(type_id);
        Ok(layout)
    }

    pub(super) fn peel(&mut self, mut type_id: Id) -> Result<Peeled, Exhausted> {
        let mut lengths = Vec::new();
        // In a damaged module an array may hold itself.
        let mut seen = HashSet::default();
        loop {
            let (element, length) = match self.module.shallow_type(type_id) {
                Some(Type::Array { element, length }) => {
                    let constant = self.module.constant(length);
                    let spec_ids =
                        constant.map_or(&[][..], |constant| constant.spec_ids()).to_vec();
                    (element, ArrayLength { value: self.module.constant_u64(length), spec_ids })
                }
                Some(Type::RuntimeArray { element }) => {
                    (element, ArrayLength { value: Some(0), spec_ids: Vec::new() })
                }
                _ => break,
            };
            if !seen.insert(type_id) {
                break;
            }
            self.budget.spend(1 + length.spec_ids.len())?;
            lengths.push(length);
            type_id = element;
        }
        Ok(Peeled { element: type_id, lengths })
    }

    fn member(&mut self, structure: Id, index: u32, type_id: Id) -> Result<Member, Exhausted> {
        let (module, target) = (self.module, Target::member(structure, index));
        let Peeled { element, lengths } = self.peel(type_id)?;
        let pointee = match module.shallow_type(element) {
            Some(Type::Pointer { pointee, .. }) => pointee,
            _ => None,
        };
        let mut member = Member {
            name: self.copy_name(module.member_name(structure, index))?,
            type_id,
            element_type: element,
            lengths,
            pointee,
            offset: module.decoration_number(target, Decoration::Offset),
            size: None,
            array_stride: module.decoration_number(type_id, Decoration::ArrayStride),
            matrix_stride: module.decoration_number(target, Decoration::MatrixStride),
            is_row_major: module.decoration(target, Decoration::RowMajor).is_some(),
            location: module.decoration_number(target, Decoration::Location),
            component: module.decoration_number(target, Decoration::Component),
            built_in: module.built_in(target),
        };
        member.size = self.size_of(&member);
        Ok(member)
    }

    fn size_of(&self, member: &Member) -> Option<u64> {
        if let Some(outermost) = member.lengths.first() {
            return outermost.value?.checked_mul(member.array_stride?.into());
        }
        let module = self.module;
        let scalar_size = |id| Some(u64::from(module.number_type(id)?.width().div_ceil(8)));
        match module.shallow_type(member.type_id)? {
            Type::Number(_) => scalar_size(member.type_id),
            Type::Vector { component, count } => Some(scalar_size(component)? * u64::from(count)),
            Type::Matrix { column, count: columns } => {
                let Type::Vector { count: rows, .. } = module.shallow_type(column)? else {
                    return None;
                };
                let strides = if member.is_row_major { rows } else { columns };
                Some(u64::from(member.matrix_stride?) * u64::from(strides))
            }
            Type::Pointer { storage_class: StorageClass::PhysicalStorageBuffer, .. } => {
                Some(POINTER_SIZE)
            }
            _ => self.structs.layouts.get(&member.type_id)?.size,
        }
    }
}

impl Module {
    pub(crate) fn built_in(&self, target: impl Into<Target>) -> Option<BuiltIn> {
        match self.decoration(target, Decoration::BuiltIn(BuiltIn::Position))? {
            Decoration::BuiltIn(built_in) => Some(*built_in),
            _ => None,
        }
    }
}
