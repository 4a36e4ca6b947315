//! Builds a Vulkan compute shader that takes the square root of each float of a buffer.
//!
//! `cargo run --example compute_shader > sqrt.spv`

use std::io::Write;

use isaforge_spirv::types::*;
use isaforge_spirv::{Builder, Error, Module, Version};

/// The shader.
pub fn build() -> Result<Module, Error> {
    let mut b = Builder::new(Version::new(1, 3));
    b.add(OpCapability::new(Capability::Shader));
    b.add(OpMemoryModel::new(AddressingModel::Logical, MemoryModel::GLSL450));
    let uint = b.add(OpTypeInt::new(32, 0));
    let float = b.add(OpTypeFloat::new(32));

    let floats = b.add(OpTypeRuntimeArray::new(float));
    b.add(OpDecorate::new(floats, Decoration::ArrayStride(4)));
    let block = b.add(OpTypeStruct::new().with_member_types([floats]));
    b.add(OpDecorate::new(block, Decoration::Block));
    b.add(OpMemberDecorate::new(block, 0, Decoration::Offset(0)));
    let buffer = variable(&mut b, "buffer", StorageClass::StorageBuffer, block);
    b.add(OpDecorate::new(buffer, Decoration::DescriptorSet(0)));
    b.add(OpDecorate::new(buffer, Decoration::Binding(0)));

    let uint3 = b.add(OpTypeVector::new(uint, 3));
    let invocation = variable(&mut b, "invocation", StorageClass::Input, uint3);
    b.add(OpDecorate::new(invocation, Decoration::BuiltIn(BuiltIn::GlobalInvocationId)));

    let void = b.add(OpTypeVoid::new());
    let signature = b.add(OpTypeFunction::new(void));
    let main = b.add(OpFunction::new(void, FunctionControl::NONE, signature));
    b.add(OpLabel::new());
    let position = b.add(OpLoad::new(uint3, invocation));
    let index = b.add(OpCompositeExtract::new(uint, position).with_indexes([0]));
    let zero = b.add(OpConstant::new(uint, 0));
    let pointer = b.add(OpTypePointer::new(StorageClass::StorageBuffer, float));
    let element = b.add(OpAccessChain::new(pointer, buffer).with_indexes([zero, index]));
    let value = b.add(OpLoad::new(float, element));
    let root = b.add(glsl::Sqrt::new(float, value));
    b.add(OpStore::new(element, root));
    b.add(OpReturn::new());
    b.add(OpFunctionEnd::new());

    b.add(OpEntryPoint::new(ExecutionModel::GLCompute, main, "main").with_interface([invocation]));
    b.add(OpExecutionMode::new(main, ExecutionMode::LocalSize(64, 1, 1)));
    b.finish()
}

fn variable(b: &mut Builder, name: &str, class: StorageClass, pointee: Id) -> Id {
    let pointer = b.add(OpTypePointer::new(class, pointee));
    let variable = b.add(OpVariable::new(pointer, class));
    b.add(OpName::new(variable, name));
    variable
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(std::io::stdout().write_all(&build()?.encode())?)
}
