//! Builds a Vulkan compute shader that takes the square root of each float of a buffer.
//!
//! `cargo run --example compute_shader > sqrt.spv`

use std::io::Write;

use isaforge_spirv::types::*;
use isaforge_spirv::{Builder, Error, Module, Version};

/// The shader.
pub fn build() -> Result<Module, Error> {
    let mut builder = Builder::new(Version::new(1, 3));
    builder.add(OpCapability::new(Capability::Shader));
    builder.add(OpMemoryModel::new(AddressingModel::Logical, MemoryModel::GLSL450));
    let uint = builder.add(OpTypeInt::new(32, 0));
    let float = builder.add(OpTypeFloat::new(32));

    let floats = builder.add(OpTypeRuntimeArray::new(float));
    builder.add(OpDecorate::new(floats, Decoration::ArrayStride(4)));
    let block = builder.add(OpTypeStruct::new().with_member_types([floats]));
    builder.add(OpDecorate::new(block, Decoration::Block));
    builder.add(OpMemberDecorate::new(block, 0, Decoration::Offset(0)));
    let buffer = variable(&mut builder, "buffer", StorageClass::StorageBuffer, block);
    builder.add(OpDecorate::new(buffer, Decoration::DescriptorSet(0)));
    builder.add(OpDecorate::new(buffer, Decoration::Binding(0)));

    let uint3 = builder.add(OpTypeVector::new(uint, 3));
    let invocation = variable(&mut builder, "invocation", StorageClass::Input, uint3);
    builder.add(OpDecorate::new(invocation, Decoration::BuiltIn(BuiltIn::GlobalInvocationId)));

    let void = builder.add(OpTypeVoid::new());
    let signature = builder.add(OpTypeFunction::new(void));
    let main = builder.add(OpFunction::new(void, FunctionControl::NONE, signature));
    builder.add(OpLabel::new());
    let position = builder.add(OpLoad::new(uint3, invocation));
    let index = builder.add(OpCompositeExtract::new(uint, position).with_indexes([0]));
    let zero = builder.add(OpConstant::new(uint, 0));
    let pointer = builder.add(OpTypePointer::new(StorageClass::StorageBuffer, float));
    let element = builder.add(OpAccessChain::new(pointer, buffer).with_indexes([zero, index]));
    let value = builder.add(OpLoad::new(float, element));
    let root = builder.add(glsl::Sqrt::new(float, value));
    builder.add(OpStore::new(element, root));
    builder.add(OpReturn::new());
    builder.add(OpFunctionEnd::new());

    builder.add(
        OpEntryPoint::new(ExecutionModel::GLCompute, main, "main").with_interface([invocation]),
    );
    builder.add(OpExecutionMode::new(main, ExecutionMode::LocalSize(64, 1, 1)));
    builder.finish()
}

fn variable(builder: &mut Builder, name: &str, class: StorageClass, pointee: Id) -> Id {
    let pointer = builder.add(OpTypePointer::new(class, pointee));
    let variable = builder.add(OpVariable::new(pointer, class));
    builder.add(OpName::new(variable, name));
    variable
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(std::io::stdout().write_all(&build()?.encode())?)
}
