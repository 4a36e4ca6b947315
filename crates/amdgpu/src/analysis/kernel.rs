//! The kernels of a code object, from their descriptors and their metadata.

use std::ops::Deref;

use foldhash::HashMap;
use rmpv::Value;

use super::function::Function;
use super::occupancy::{self, Usage};
use crate::CodeObject;
use crate::binary::descriptor::{self, Descriptor};
use crate::binary::{legacy, metadata};
use crate::tables::feature;

/// A function that the host can launch. It derefs to the [`Function`].
#[derive(Clone, Debug)]
pub struct Kernel<'a> {
    function: Function<'a>,
    descriptor: Descriptor,
    metadata: Value,
}

/// One argument of a kernel, as the metadata describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Argument<'a> {
    /// Its name in the source.
    pub name: Option<&'a str>,
    /// Its type in the source.
    pub type_name: Option<&'a str>,
    /// How it is passed, such as `by_value`, `global_buffer` or `hidden_block_count_x`.
    pub kind: &'a str,
    /// Where a pointer points, such as `global`.
    pub address_space: Option<&'a str>,
    /// Its distance in bytes from the first argument.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
}

/// The registers that a kernel's descriptor asks the hardware for, which hands out whole blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation {
    /// The kernel may name the VGPRs below this number.
    pub vgprs: u64,
    /// The kernel may name the accumulation registers below this number.
    pub agprs: u64,
    /// How many SGPRs it gets, with `vcc` and the others that lie above the numbered ones. From
    /// gfx10 on this is `None`, since every wave has all of them.
    pub sgprs: Option<u64>,
}

impl Allocation {
    pub(crate) fn of(descriptor: &Descriptor) -> Self {
        let all = descriptor.get(descriptor::VGPRS).unwrap_or_default();
        let sgprs = descriptor.get(descriptor::SGPRS);
        match descriptor.get(descriptor::ACCUM_OFFSET) {
            // From CDNA 2 on, the accumulation registers follow the others in one file.
            Some(offset) => {
                Self { vgprs: offset.min(all), agprs: all.saturating_sub(offset), sgprs }
            }
            None if descriptor.target().has_feature(feature::CDNA) => {
                Self { vgprs: all, agprs: all, sgprs }
            }
            None => Self { vgprs: all, agprs: 0, sgprs },
        }
    }
}

impl CodeObject<'_> {
    /// Returns the functions that have a kernel descriptor, in the order of their addresses.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        let mut described: HashMap<String, Value> = HashMap::default();
        for mut root in self.metadata() {
            for kernel in metadata::items_mut(&mut root, metadata::KERNELS) {
                let symbol = kernel[".symbol"].as_str().unwrap_or_default();
                if let Some(name) = symbol.strip_suffix(descriptor::SUFFIX).map(str::to_owned) {
                    // Of a comdat group's copies, the linker has kept the first.
                    described.entry(name).or_insert(std::mem::replace(kernel, Value::Nil));
                }
            }
        }
        for kernel in legacy::described_kernels(self) {
            described.insert(kernel["Name"].as_str().unwrap_or_default().to_owned(), kernel);
        }
        self.functions().filter_map(move |function| {
            let descriptor = function.kernel_descriptor()?;
            let mut metadata = described.remove(function.name()).unwrap_or(Value::Nil);
            if let Some(header) = self.legacy_header(function.symbol) {
                metadata = legacy::metadata(header, &metadata);
            }
            Some(Kernel { function, descriptor, metadata })
        })
    }
}

impl Kernel<'_> {
    /// Returns its arguments, the hidden ones too; none if the object has no metadata for it.
    pub fn arguments(&self) -> impl Iterator<Item = Argument<'_>> {
        metadata::items(&self.metadata[".args"]).iter().map(|argument| Argument {
            name: argument[".name"].as_str(),
            type_name: argument[".type_name"].as_str(),
            kind: argument[".value_kind"].as_str().unwrap_or_default(),
            address_space: argument[".address_space"].as_str(),
            offset: argument[".offset"].as_u64().unwrap_or_default(),
            size: argument[".size"].as_u64().unwrap_or_default(),
        })
    }

    /// Returns a field of its descriptor, named as after `.amdhsa_`, if the target has it.
    /// Registers are counted in whole blocks, as the hardware hands them out.
    pub fn descriptor_field(&self, name: &str) -> Option<u64> {
        self.descriptor.get(name)
    }

    /// Returns a number of its metadata, such as `.kernarg_segment_size`, if it has that key.
    pub fn metadata_number(&self, key: &str) -> Option<u64> {
        self.metadata[key].as_u64()
    }

    /// Returns the registers that its descriptor asks for.
    pub fn allocation(&self) -> Allocation {
        Allocation::of(&self.descriptor)
    }

    /// Returns how many vector registers the metadata says that it uses. From CDNA 2 on, they
    /// include the accumulation registers.
    pub fn vgpr_count(&self) -> Option<u64> {
        self.metadata_number(".vgpr_count")
    }

    /// Returns how many accumulation registers the metadata says that it uses.
    pub fn agpr_count(&self) -> Option<u64> {
        self.metadata_number(".agpr_count")
    }

    /// Returns how many scalar registers the metadata says that it uses, with `vcc` and its like.
    pub fn sgpr_count(&self) -> Option<u64> {
        self.metadata_number(".sgpr_count")
    }

    /// Returns the bytes of the local data share that each workgroup needs, without those that are
    /// set at launch.
    pub fn lds_size(&self) -> u64 {
        self.descriptor.get("group_segment_fixed_size").unwrap_or_default()
    }

    /// Returns the bytes of scratch memory that each lane needs, without a dynamic stack.
    pub fn scratch_size(&self) -> u64 {
        self.descriptor.get("private_segment_fixed_size").unwrap_or_default()
    }

    /// Returns how many of its waves fit on one SIMD at a time, by its registers and by the local
    /// data share of its largest workgroup. Memory that is asked for at launch may lower that.
    pub fn occupancy(&self) -> u64 {
        let usage = Usage {
            vgprs: self.descriptor.get(descriptor::VGPRS).unwrap_or_default(),
            sgprs: self.sgpr_count().or(self.allocation().sgprs).unwrap_or_default(),
            lds: self.lds_size(),
            workgroup_size: self.metadata_number(".max_flat_workgroup_size"),
        };
        occupancy::waves(self.descriptor.target(), usage)
    }
}

impl<'a> Deref for Kernel<'a> {
    type Target = Function<'a>;

    fn deref(&self) -> &Function<'a> {
        &self.function
    }
}
