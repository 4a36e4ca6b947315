//! The kernels of a code object, from their descriptors and their metadata.

use std::ops::Deref;

use ::object::elf;
use foldhash::HashMap;
use rmpv::Value;

use super::descriptor::{self, Descriptor};
use super::{CodeObject, Function};
use crate::{Target, WaveSize};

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

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl CodeObject<'_> {
    /// Each kernel's name and descriptor.
    pub(crate) fn descriptors(&self) -> impl Iterator<Item = (&str, Descriptor)> {
        self.symbols.iter().filter(|it| it.kind == elf::STT_OBJECT).filter_map(|symbol| {
            let name = symbol.name.strip_suffix(descriptor::SUFFIX)?;
            let bytes = self.bytes(symbol.spot()?, symbol.size)?.try_into().ok()?;
            Some((name, Descriptor::new(self.id, bytes)))
        })
    }

    /// The target with the wave size of the first shader whose PAL metadata states one.
    pub(super) fn pal_target(&self) -> Option<Target> {
        let lanes = self.metadata().find_map(|root| {
            let stages = items(&root["amdpal.pipelines"]).first()?[".hardware_stages"].as_map()?;
            stages.iter().find_map(|(_, stage)| stage[".wavefront_size"].as_u64())
        })?;
        self.target().with_wave_size(if lanes == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 })
    }

    /// The functions that have a kernel descriptor, in the order of their addresses.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        let descriptors: HashMap<&str, Descriptor> = self.descriptors().collect();
        let mut described: HashMap<String, Value> = HashMap::default();
        for root in self.metadata() {
            for kernel in items(&root["amdhsa.kernels"]) {
                let name =
                    kernel[".symbol"].as_str().and_then(|it| it.strip_suffix(descriptor::SUFFIX));
                described.extend(name.map(|name| (name.to_owned(), kernel.clone())));
            }
        }
        self.functions().filter_map(move |function| {
            let descriptor = *descriptors.get(function.name())?;
            let metadata = described.remove(function.name()).unwrap_or(Value::Nil);
            Some(Kernel { function, descriptor, metadata })
        })
    }
}

impl Kernel<'_> {
    /// Its arguments, the hidden ones too; none if the object has no metadata for it.
    pub fn arguments(&self) -> impl Iterator<Item = Argument<'_>> {
        items(&self.metadata[".args"]).iter().map(|it| Argument {
            name: it[".name"].as_str(),
            type_name: it[".type_name"].as_str(),
            kind: it[".value_kind"].as_str().unwrap_or_default(),
            address_space: it[".address_space"].as_str(),
            offset: it[".offset"].as_u64().unwrap_or_default(),
            size: it[".size"].as_u64().unwrap_or_default(),
        })
    }

    /// The value of a field of its descriptor, named as after `.amdhsa_`, if the target has it.
    /// Registers are counted in whole blocks, as the hardware hands them out.
    pub fn descriptor_field(&self, name: &str) -> Option<u64> {
        self.descriptor.get(name)
    }

    /// How many vector registers the metadata says that it uses. From CDNA 2 on, they include the
    /// accumulation registers.
    pub fn vgpr_count(&self) -> Option<u64> {
        self.metadata[".vgpr_count"].as_u64()
    }

    /// How many accumulation registers the metadata says that it uses.
    pub fn agpr_count(&self) -> Option<u64> {
        self.metadata[".agpr_count"].as_u64()
    }

    /// How many scalar registers the metadata says that it uses, with `vcc` and its like.
    pub fn sgpr_count(&self) -> Option<u64> {
        self.metadata[".sgpr_count"].as_u64()
    }

    /// The bytes of the local data share that each workgroup needs, without those set at launch.
    pub fn lds_size(&self) -> u64 {
        self.descriptor.get("group_segment_fixed_size").unwrap_or_default()
    }

    /// The bytes of scratch memory that each lane needs, without a dynamic stack.
    pub fn scratch_size(&self) -> u64 {
        self.descriptor.get("private_segment_fixed_size").unwrap_or_default()
    }
}

impl<'a> Deref for Kernel<'a> {
    type Target = Function<'a>;

    fn deref(&self) -> &Function<'a> {
        &self.function
    }
}
