//! Descriptors and push constants, as the chapter "Shader Resource Interface" of Vulkan's
//! specification derives them from a variable's storage class and type.

use std::fmt;

use isaforge_core::sort;

use super::structs::Peeled;
use super::{ArrayLength, Binding, Reflector};
use crate::Id;
use crate::analysis::Type;
use crate::analysis::annotations::Target;
use crate::analysis::budget::Exhausted;
use crate::types::{Decoration, Dim, ImageFormat, OpTypeImage, StorageClass};

/// A `VkDescriptorType`. Whether a buffer is dynamic is the host's choice, so none is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names and numbers are Vulkan's")]
pub enum DescriptorType {
    Sampler = 0,
    CombinedImageSampler = 1,
    SampledImage = 2,
    StorageImage = 3,
    UniformTexelBuffer = 4,
    StorageTexelBuffer = 5,
    UniformBuffer = 6,
    StorageBuffer = 7,
    InputAttachment = 10,
    AccelerationStructure = 1_000_150_000,
}

impl DescriptorType {
    /// Vulkan's name in lower case, such as `uniform_buffer`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sampler => "sampler",
            Self::CombinedImageSampler => "combined_image_sampler",
            Self::SampledImage => "sampled_image",
            Self::StorageImage => "storage_image",
            Self::UniformTexelBuffer => "uniform_texel_buffer",
            Self::StorageTexelBuffer => "storage_texel_buffer",
            Self::UniformBuffer => "uniform_buffer",
            Self::StorageBuffer => "storage_buffer",
            Self::InputAttachment => "input_attachment",
            Self::AccelerationStructure => "acceleration_structure",
        }
    }

    fn of_image(image: &OpTypeImage) -> Self {
        const WITHOUT_SAMPLER: u32 = 2;
        match (image.dim, image.sampled) {
            (Dim::SubpassData, _) => Self::InputAttachment,
            (Dim::Buffer, WITHOUT_SAMPLER) => Self::StorageTexelBuffer,
            (Dim::Buffer, _) => Self::UniformTexelBuffer,
            (_, WITHOUT_SAMPLER) => Self::StorageImage,
            _ => Self::SampledImage,
        }
    }

    fn is_writable(self) -> bool {
        matches!(self, Self::StorageImage | Self::StorageTexelBuffer | Self::StorageBuffer)
    }
}

impl fmt::Display for DescriptorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What a shader may do with a resource, by its descriptor type and its decorations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ResourceAccess {
    /// False if it is `NonReadable`, or if all its members are.
    pub may_read: bool,
    /// False if it is no storage buffer or image, is `NonWritable`, or if all its members are.
    pub may_write: bool,
}

/// A variable that takes descriptors.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Resource {
    /// The variable, with its set and number.
    pub binding: Binding,
    /// The variable's debug name, or else its block's, since GLSL leaves a block's instance unnamed.
    pub name: Option<String>,
    /// None if Vulkan has no descriptor for it, as for OpenGL's atomic counters.
    pub descriptor_type: Option<DescriptorType>,
    /// The number of descriptors: 1 for a variable that is no array, and 0 for a runtime array.
    pub count: ArrayLength,
    /// The type of one descriptor. [`Reflection::layout`](super::Reflection::layout) gives a
    /// block's members.
    pub element_type: Id,
    /// The format that an image or texel buffer declares.
    pub image_format: Option<ImageFormat>,
    /// The attachment that an input attachment reads.
    pub input_attachment_index: Option<u32>,
    /// Whether it may be read and written.
    pub access: ResourceAccess,
    /// The indexes of the [`stages`](super::Reflection::stages) that use it, also through calls.
    pub used_by: Vec<usize>,
}

/// A block of push constants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PushConstants {
    /// The variable.
    pub variable: Id,
    /// The variable's debug name, or else its block's.
    pub name: Option<String>,
    /// The block. [`Reflection::layout`](super::Reflection::layout) gives its members.
    pub type_id: Id,
    /// The `offset` of its `VkPushConstantRange`: that of its first member, rounded down to 4.
    pub offset: u32,
    /// The `size` of that range, a multiple of 4. None if a member's size is not known.
    pub size: Option<u64>,
    /// The indexes of the [`stages`](super::Reflection::stages) that use it, also through calls.
    pub used_by: Vec<usize>,
}

impl Reflector<'_> {
    pub(super) fn resources(&mut self) -> Result<Vec<Resource>, Exhausted> {
        self.module.bindings().into_iter().map(|binding| self.resource(binding)).collect()
    }

    fn resource(&mut self, binding: Binding) -> Result<Resource, Exhausted> {
        let (module, variable) = (self.module, binding.variable);
        let Peeled { element, lengths } =
            self.peel(module.variable_type(variable).unwrap_or_default())?;
        let member_count =
            self.use_struct(element)?.map_or(0, |layout| layout.members.len() as u32);
        let image = self.image(element);
        let descriptor_type = self.descriptor_type(binding.storage_class, element);
        let is_everywhere = |decoration: Decoration| {
            let has_it = |target: Target| module.decoration(target, decoration.clone()).is_some();
            let mut members = (0..member_count).map(|index| Target::member(element, index));
            has_it(variable.into()) || (member_count > 0 && members.all(has_it))
        };
        let access = ResourceAccess {
            may_read: !is_everywhere(Decoration::NonReadable),
            may_write: descriptor_type.is_none_or(DescriptorType::is_writable)
                && !is_everywhere(Decoration::NonWritable),
        };
        let value = lengths.iter().try_fold(1, |count, length| length.value?.checked_mul(count));
        let mut spec_ids: Vec<_> = lengths.into_iter().flat_map(|length| length.spec_ids).collect();
        sort::ascending(&mut spec_ids);
        spec_ids.dedup();
        Ok(Resource {
            binding,
            name: self.block_name(variable, element)?,
            descriptor_type,
            count: ArrayLength { value, spec_ids },
            element_type: element,
            image_format: image.map(|image| image.image_format),
            input_attachment_index: module
                .decoration_number(variable, Decoration::InputAttachmentIndex),
            access,
            used_by: self.users.remove(&variable).unwrap_or_default(),
        })
    }

    /// The image that `type_id` is, or that it combines with a sampler.
    fn image(&self, type_id: Id) -> Option<OpTypeImage> {
        match self.module.shallow_type(type_id)? {
            Type::Image(image) => Some(image),
            Type::SampledImage { image } => self.module.definition(image)?.to(),
            _ => None,
        }
    }

    fn descriptor_type(&self, class: StorageClass, element: Id) -> Option<DescriptorType> {
        // Before SPIR-V 1.3, a storage buffer was a uniform whose block says otherwise.
        let is_buffer_block = self.module.decoration(element, Decoration::BufferBlock).is_some();
        Some(match (class, self.module.shallow_type(element)?) {
            (StorageClass::Uniform, _) if !is_buffer_block => DescriptorType::UniformBuffer,
            (StorageClass::Uniform | StorageClass::StorageBuffer, _) => {
                DescriptorType::StorageBuffer
            }
            (_, Type::Sampler) => DescriptorType::Sampler,
            (_, Type::Image(image)) => DescriptorType::of_image(&image),
            (_, Type::SampledImage { .. }) => match self.image(element)?.dim {
                Dim::Buffer => DescriptorType::UniformTexelBuffer,
                _ => DescriptorType::CombinedImageSampler,
            },
            (_, Type::AccelerationStructure) => DescriptorType::AccelerationStructure,
            _ => return None,
        })
    }

    pub(super) fn block_name(
        &mut self,
        variable: Id,
        element: Id,
    ) -> Result<Option<String>, Exhausted> {
        let module = self.module;
        let of_block = || module.struct_members(element).and(module.name(element));
        self.copy_name(module.name(variable).or_else(of_block))
    }

    pub(super) fn push_constants(&mut self) -> Result<Vec<PushConstants>, Exhausted> {
        let module = self.module;
        let variables = module
            .globals()
            .filter(|next| next.variable_class() == Some(StorageClass::PushConstant));
        let mut blocks = Vec::new();
        for variable in variables.filter_map(|next| next.result()) {
            let type_id = module.variable_type(variable).unwrap_or_default();
            let layout = self.use_struct(type_id)?;
            let members = layout.into_iter().flat_map(|layout| &layout.members);
            let offset = members.filter_map(|member| member.offset).min().unwrap_or(0) / 4 * 4;
            let end = layout.and_then(|layout| layout.size?.checked_next_multiple_of(4));
            blocks.push(PushConstants {
                variable,
                name: self.block_name(variable, type_id)?,
                type_id,
                offset,
                size: end.map(|end| end - u64::from(offset)),
                used_by: self.users.remove(&variable).unwrap_or_default(),
            });
        }
        Ok(blocks)
    }
}
