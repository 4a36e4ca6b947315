//! A view of types that is easier to match on than their instructions.

use std::fmt::Write;

use isaforge_core::text::excerpt;

use crate::grammar::{Descriptor, Group};
use crate::parser::Decode;
use crate::types::*;
use crate::{Module, NumberType};

/// A type, as [`Module::type_of`] gives it. The types within it are named by their ids.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields' names are those of the specification")]
pub enum Type {
    /// `OpTypeVoid`.
    Void,
    /// `OpTypeBool`.
    Bool,
    /// An integer or a float.
    Number(NumberType),
    /// A vector of `count` scalars.
    Vector { component: Id, count: u32 },
    /// A matrix of `count` column vectors.
    Matrix { column: Id, count: u32 },
    /// An array. [`Module::constant`] gives the value of `length`.
    Array { element: Id, length: Id },
    /// An array whose length is only known at run time.
    RuntimeArray { element: Id },
    /// A struct, with the type of each member.
    Struct { members: Vec<Id> },
    /// A pointer. An untyped one has no `pointee`.
    Pointer { storage_class: StorageClass, pointee: Option<Id> },
    /// An image.
    Image(OpTypeImage),
    /// `OpTypeSampler`.
    Sampler,
    /// An image together with a sampler.
    SampledImage { image: Id },
    /// `OpTypeAccelerationStructureKHR`.
    AccelerationStructure,
    /// The type of a function.
    Function { result: Id, parameters: Vec<Id> },
    /// Any other type, with what the grammar says of its instruction.
    Other(&'static Descriptor),
}

/// How deep [`Module::type_name`] goes before it falls back to an id.
const MAX_NAME_DEPTH: usize = 8;

impl Module {
    /// The type that `id` declares, if it declares one.
    pub fn type_of(&self, id: Id) -> Option<Type> {
        let definition = self.definition(id)?;
        let info = definition.descriptor().filter(|info| info.is_in(Group::Type))?;
        let ids = |words: &[u32]| words.iter().copied().map(Id).collect();
        let pointer = |class: u32, pointee| {
            Some(Type::Pointer { storage_class: StorageClass::from_words(&[class])?, pointee })
        };
        Some(match (info.opcode(), &definition.words()[2..]) {
            (OpTypeVoid::OPCODE, _) => Type::Void,
            (OpTypeBool::OPCODE, _) => Type::Bool,
            (OpTypeInt::OPCODE | OpTypeFloat::OPCODE, _) => Type::Number(self.number_type(id)?),
            (OpTypeVector::OPCODE, &[component, count]) => {
                Type::Vector { component: Id(component), count }
            }
            (OpTypeMatrix::OPCODE, &[column, count]) => Type::Matrix { column: Id(column), count },
            (OpTypeArray::OPCODE, &[element, length]) => {
                Type::Array { element: Id(element), length: Id(length) }
            }
            (OpTypeRuntimeArray::OPCODE, &[element]) => Type::RuntimeArray { element: Id(element) },
            (OpTypeStruct::OPCODE, members) => Type::Struct { members: ids(members) },
            (OpTypePointer::OPCODE, &[class, pointee]) => pointer(class, Some(Id(pointee)))?,
            (OpTypeUntypedPointerKHR::OPCODE, &[class]) => pointer(class, None)?,
            (OpTypeImage::OPCODE, _) => Type::Image(definition.to()?),
            (OpTypeSampler::OPCODE, _) => Type::Sampler,
            (OpTypeSampledImage::OPCODE, &[image]) => Type::SampledImage { image: Id(image) },
            (OpTypeAccelerationStructureKHR::OPCODE, _) => Type::AccelerationStructure,
            (OpTypeFunction::OPCODE, [result, parameters @ ..]) => {
                Type::Function { result: Id(*result), parameters: ids(parameters) }
            }
            _ => Type::Other(info),
        })
    }

    /// Like [`Module::type_of`], but leaves a struct or a function unread, which may be long.
    pub(crate) fn shallow_type(&self, id: Id) -> Option<Type> {
        let info = self.definition(id)?.descriptor()?;
        match info.opcode() {
            OpTypeStruct::OPCODE | OpTypeFunction::OPCODE => Some(Type::Other(info)),
            _ => self.type_of(id),
        }
    }

    pub(crate) fn number_type(&self, id: Id) -> Option<NumberType> {
        NumberType::declared_by(self.definition(id)?.words())
    }

    /// The words that list the members of `id`, if it is a struct type.
    pub(crate) fn struct_members(&self, id: Id) -> Option<&[u32]> {
        self.definition(id).filter(|found| found.is::<OpTypeStruct>())?.words().get(2..)
    }

    /// The type of the value `id`.
    pub(crate) fn type_of_value(&self, id: Id) -> Option<Type> {
        self.shallow_type(self.definition(id)?.result_type()?)
    }

    /// A short spelling of a type for people, such as `array<vec4<f32>, 3>`. A struct shows its
    /// debug name, or else its id.
    pub fn type_name(&self, id: Id) -> String {
        let mut text = String::new();
        _ = self.write_type(id, MAX_NAME_DEPTH, &mut text);
        text
    }

    fn write_type(&self, id: Id, depth: usize, text: &mut String) -> std::fmt::Result {
        let Some(found) = self.shallow_type(id).filter(|_| depth > 0) else {
            return write!(text, "{id}");
        };
        let mut wrap = |name: &str, inner: Id, suffix: &str| {
            write!(text, "{name}<")?;
            self.write_type(inner, depth - 1, text)?;
            write!(text, "{suffix}>")
        };
        match found {
            Type::Void => text.write_str("void"),
            Type::Bool => text.write_str("bool"),
            Type::Number(number) => write!(text, "{number}"),
            Type::Vector { component, count } => wrap(&format!("vec{count}"), component, ""),
            Type::Matrix { column, count } => match self.shallow_type(column) {
                Some(Type::Vector { component, count: rows }) => {
                    wrap(&format!("mat{count}x{rows}"), component, "")
                }
                _ => wrap(&format!("mat{count}"), column, ""),
            },
            Type::Array { element, length } => match self.constant_u64(length) {
                Some(length) => wrap("array", element, &format!(", {length}")),
                None => wrap("array", element, &format!(", {length}")),
            },
            Type::RuntimeArray { element } => wrap("array", element, ""),
            Type::Pointer { pointee: Some(pointee), .. } => wrap("ptr", pointee, ""),
            Type::Pointer { .. } => text.write_str("ptr"),
            Type::Image(image) => {
                let multisampled = if image.ms == 1 { "MS" } else { "" };
                let arrayed = if image.arrayed == 1 { "Array" } else { "" };
                wrap(&format!("image{}{multisampled}{arrayed}", image.dim), image.sampled_type, "")
            }
            Type::Sampler => text.write_str("sampler"),
            Type::SampledImage { image } => wrap("sampled", image, ""),
            Type::AccelerationStructure => text.write_str("acceleration_structure"),
            Type::Other(info) if info.opcode() != OpTypeStruct::OPCODE => {
                text.write_str(info.name())
            }
            _ => match self.name(id) {
                Some(name) => text.write_str(&excerpt(name)),
                None => write!(text, "struct {id}"),
            },
        }
    }
}
