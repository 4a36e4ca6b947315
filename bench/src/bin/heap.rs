//! The heap that a parsed file holds. It is a program of its own, since it replaces the allocator.

use anyhow::Result;

/// The bytes that the result of `make` holds, for each byte of `input`.
fn held<T>(input: &[u8], make: impl FnOnce() -> T) -> (T, f64) {
    let mut made = None;
    let heap = allocation_counter::measure(|| made = Some(make()));
    (made.expect("`measure` runs its closure"), heap.bytes_current as f64 / input.len() as f64)
}

fn main() -> Result<()> {
    let (text, binary) = (std::fs::read_to_string("big.ptx")?, std::fs::read("big.spv")?);
    let (tree, ptx) = held(text.as_bytes(), || isaforge_ptx::parse(&text));
    let (module, spirv) = held(&binary, || isaforge_spirv::Module::decode(&binary));
    drop((tree?, module?));
    println!(
        "\nA PTX tree holds {ptx:.1} times its file's size, and a SPIR-V module {spirv:.1} times."
    );
    Ok(())
}
