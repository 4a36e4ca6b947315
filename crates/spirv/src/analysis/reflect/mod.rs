//! What a host program needs to know of a module to make a pipeline of it.
//!
//! [`Module::reflect`] gives all of it. Structs are described once, in a table, and members name
//! them by id. That keeps a recursive buffer reference finite, and deep nesting linear.

mod resources;
mod stages;
mod structs;
mod summary;

use isaforge_core::{Location, sort};

pub use resources::{DescriptorType, PushConstants, Resource, ResourceAccess};
pub use stages::{Stage, StageVariable};
pub use structs::{ArrayLength, Member, StructLayout};
pub use summary::{Binding, EntryPoint};

use super::budget::{Budget, Exhausted};
use super::usage::Usage;
use super::{Literal, Type};
use crate::types::{Decoration, OpUntypedVariableKHR};
use crate::{Error, ErrorKind, Id, Instruction, Module};

/// A module's interface to the host and to the stages beside it.
///
/// ```
/// use isaforge_spirv::analysis::DescriptorType;
/// let module = isaforge_spirv::parse(
///     r#"OpName %Camera "Camera"
///        OpDecorate %Camera Block
///        OpMemberDecorate %Camera 0 Offset 16
///        OpDecorate %camera DescriptorSet 0
///        OpDecorate %camera Binding 2
///        %float = OpTypeFloat 32
///        %Camera = OpTypeStruct %float
///        %pointer = OpTypePointer Uniform %Camera
///        %camera = OpVariable %pointer Uniform"#,
/// )?;
/// let reflection = module.reflect()?;
/// let camera = &reflection.resources[0];
/// assert_eq!(camera.descriptor_type, Some(DescriptorType::UniformBuffer));
/// assert_eq!(camera.name.as_deref(), Some("Camera"));
/// assert_eq!(reflection.layout(camera.element_type).unwrap().size, Some(20));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Reflection {
    /// Every entry point with its inputs and outputs, in the module's order.
    pub stages: Vec<Stage>,
    /// Every variable that takes descriptors, by set and number.
    pub resources: Vec<Resource>,
    /// Every block of push constants.
    pub push_constants: Vec<PushConstants>,
    /// Every constant that has a `SpecId`, in the order of those.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// Every struct that the variables above hold or point to, in the order of their ids.
    pub structs: Vec<StructLayout>,
}

/// A constant whose value a pipeline may set.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// The number by which the host sets it.
    pub spec_id: u32,
    /// The constant.
    pub constant: Id,
    /// Its debug name.
    pub name: Option<String>,
    /// Its type.
    pub type_id: Id,
    /// Its value if the host sets none. None if it is no Boolean and no number of at most 64 bits.
    pub default: Option<Literal>,
}

impl Reflection {
    /// The members and size of the struct `type_id`, if it is one of [`Reflection::structs`].
    pub fn layout(&self, type_id: Id) -> Option<&StructLayout> {
        let index = self.structs.binary_search_by_key(&type_id, |layout| layout.type_id).ok()?;
        Some(&self.structs[index])
    }
}

/// The state of one call of [`Module::reflect`].
struct Reflector<'m> {
    module: &'m Module,
    budget: Budget,
    structs: structs::Structs,
    /// For each variable, the indexes of the stages that use it.
    users: foldhash::HashMap<Id, Vec<usize>>,
}

impl Module {
    /// Describes the module's stages, resources, push constants and specialization constants.
    /// Lengths and sizes are those with every specialization constant at its default.
    ///
    /// # Errors
    /// If the description would be far larger than the module, as when thousands of entry points
    /// each use the same thousands of variables.
    pub fn reflect(&self) -> Result<Reflection, Error> {
        self.reflect_within_budget().map_err(|Exhausted| {
            let message =
                "the module's entry points and variables have too many combinations to list";
            ErrorKind::TooLarge.at(Location::Whole, message)
        })
    }

    fn reflect_within_budget(&self) -> Result<Reflection, Exhausted> {
        let mut reflector = Reflector {
            module: self,
            budget: Budget::of(self),
            structs: structs::Structs::default(),
            users: Default::default(),
        };
        reflector.measure_structs()?;
        let stages = reflector.stages()?;
        let mut usage = Usage::of(self);
        for (index, stage) in stages.iter().enumerate() {
            for &variable in usage.variables(stage.entry_point.function, &mut reflector.budget)? {
                reflector.users.entry(variable).or_default().push(index);
            }
        }
        let (resources, push_constants) = (reflector.resources()?, reflector.push_constants()?);
        let specialization_constants = self.specialization_constants();
        let structs = reflector.structs.into_used();
        Ok(Reflection { stages, resources, push_constants, specialization_constants, structs })
    }

    pub(crate) fn specialization_constants(&self) -> Vec<SpecializationConstant> {
        let describe = |instruction: Instruction<'_>| {
            let constant = instruction.result()?;
            Some(SpecializationConstant {
                spec_id: self.decoration_number(constant, Decoration::SpecId)?,
                constant,
                name: self.name(constant).map(str::to_owned),
                type_id: instruction.result_type()?,
                default: self.constant(constant).and_then(|found| found.value().to_literal()),
            })
        };
        let mut constants: Vec<_> = self.globals().filter_map(describe).collect();
        sort::by_key(&mut constants, |constant| constant.spec_id);
        constants
    }

    /// The type of what `variable` holds.
    fn variable_type(&self, variable: Id) -> Option<Id> {
        let definition = self.definition(variable)?;
        if let Some(untyped) = definition.to::<OpUntypedVariableKHR>() {
            return untyped.data_type;
        }
        match self.shallow_type(definition.result_type()?)? {
            Type::Pointer { pointee, .. } => pointee,
            _ => None,
        }
    }
}

impl Reflector<'_> {
    /// A copy of a debug name. One name may be copied many times, so its length counts.
    fn copy_name(&mut self, name: Option<&str>) -> Result<Option<String>, Exhausted> {
        self.budget.spend(name.map_or(0, |name| name.len() / 16))?;
        Ok(name.map(str::to_owned))
    }
}
