//! Finds the highest VGPR that each kernel of a code object touches.
//!
//! `cargo run --example highest_vgpr -- kernels.hsaco`

use std::error::Error;

use isaforge_amdgpu::{CodeObject, DecodeError, Kernel, Register};

/// One more than the number of the highest VGPR in the kernel's own code.
pub(crate) fn count(kernel: &Kernel<'_>) -> Result<u64, DecodeError> {
    let mut count = 0;
    for decoded in kernel.instructions() {
        let (_, instruction) = decoded?;
        for register in instruction.reads().chain(instruction.writes()) {
            if let Register::Vector(number) = register {
                count = count.max(u64::from(number) + 1);
            }
        }
    }
    Ok(count)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: highest_vgpr CODE_OBJECT")?;
    let bytes = std::fs::read(path)?;
    for kernel in CodeObject::decode(&bytes)?.kernels() {
        let makes_calls =
            kernel.instructions().flatten().any(|(_, instruction)| instruction.flags().call());
        let stated = kernel.vgpr_count().map_or("nothing".into(), |count| count.to_string());
        let remark = if makes_calls { ", with the functions that it calls" } else { "" };
        println!(
            "{}: {} VGPRs; the compiler says {stated}{remark}",
            kernel.name(),
            count(&kernel)?
        );
    }
    Ok(())
}
