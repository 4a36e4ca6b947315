//! Prints the descriptor set layouts and push-constant ranges that several shaders need together.
//!
//! `cargo run --example pipeline_layout shader.vert.spv shader.frag.spv`

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;

use isaforge_spirv::Module;

/// A line for each `VkDescriptorSetLayoutBinding` and each `VkPushConstantRange`.
pub fn describe(shaders: &[Module]) -> Result<String, Box<dyn Error>> {
    let mut bindings = BTreeMap::new();
    let mut ranges = BTreeMap::<_, BTreeSet<String>>::new();
    for shader in shaders {
        let reflection = shader.reflect()?;
        let stage =
            |&index: &usize| reflection.stages[index].entry_point.execution_model.to_string();
        for resource in reflection.resources.iter().filter(|found| !found.used_by.is_empty()) {
            let (set, binding) = (resource.binding.set.unwrap_or(0), resource.binding.binding);
            let kind = resource.descriptor_type.ok_or("a resource is not one of Vulkan's")?;
            let count = resource.count.value.ok_or("an array has no known length")?;
            let (shape, stages) =
                bindings.entry((set, binding)).or_insert(((kind, count), BTreeSet::new()));
            if *shape != (kind, count) {
                return Err(format!("the shaders disagree on set {set}, binding {binding}").into());
            }
            stages.extend(resource.used_by.iter().map(stage));
        }
        for block in reflection.push_constants.iter().filter(|found| !found.used_by.is_empty()) {
            let size = block.size.ok_or("a push constant has no known size")?;
            ranges.entry((block.offset, size)).or_default().extend(block.used_by.iter().map(stage));
        }
    }
    let mut text = String::new();
    for ((set, binding), ((kind, count), stages)) in bindings {
        writeln!(text, "set {set}, binding {binding}: {count} {kind} for {stages:?}")?;
    }
    for ((offset, size), stages) in ranges {
        writeln!(text, "push constants: {size} bytes at {offset} for {stages:?}")?;
    }
    Ok(text)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut shaders = Vec::new();
    for path in std::env::args().skip(1) {
        shaders.push(Module::decode(&std::fs::read(path)?)?);
    }
    print!("{}", describe(&shaders)?);
    Ok(())
}
