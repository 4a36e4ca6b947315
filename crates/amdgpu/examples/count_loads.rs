//! Makes each kernel of a code object count its global loads, into the variable `KERNEL.loads`.
//! It needs flat addresses, which came with gfx7.
//!
//! `cargo run --example count_loads -- in.hsaco out.hsaco`

use std::error::Error;

use isaforge_amdgpu::{AddressSpace, CodeObject, Editor, Register, RegisterFile};

pub(crate) fn instrument(object: &CodeObject<'_>) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut editor = Editor::new(object);
    for kernel in object.kernels() {
        let count = editor.reserve(&kernel, RegisterFile::Vector, 1)?;
        let address = editor.reserve(&kernel, RegisterFile::Vector, 2)?;
        let lanes = editor.reserve(&kernel, RegisterFile::Scalar, 2)?;
        editor.at_entry(&kernel, format!("v_mov_b32 {count}, 0\ns_mov_b64 {lanes}, exec"));

        for site in editor.sites(&kernel) {
            let load = site.instruction();
            let is_global = load.address_space() == Some(AddressSpace::Global);
            if is_global && load.flags().may_load() && !load.flags().may_store() {
                // This adds 1 on every generation, and changes neither `vcc` nor `scc`.
                editor.insert_before(&site, format!("v_sad_u32 {count}, 1, 0, {count}"));
            }
        }

        // At the end, every lane that started adds its count to the total.
        let total = format!("\"{}.loads\"", kernel.name());
        editor.append(format!(".bss\n.p2align 2\n.globl {total}\n.protected {total}"));
        editor.append(format!(".type {total},@object\n{total}: .zero 4\n.size {total}, 4"));
        let [s0, s1] = [0, 1].map(|half| Register::Scalar(lanes.first + half));
        let [v0, v1] = [0, 1].map(|half| Register::Vector(address.first + half));
        let mut code = format!("s_mov_b64 exec, {lanes}\ns_getpc_b64 {lanes}\n1:\n");
        code += &format!("s_add_u32 {s0}, {s0}, {total}@rel32@lo+(.+4-1b)\n");
        code += &format!("s_addc_u32 {s1}, {s1}, {total}@rel32@hi+(.+4-1b)\n");
        code += &format!("v_mov_b32 {v0}, {s0}\nv_mov_b32 {v1}, {s1}\n");
        editor.before_exits(&kernel, code + &format!("flat_atomic_add {address}, {count}"));
    }
    Ok(editor.apply()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input, output] = &arguments[..] else { return Err("usage: count_loads IN OUT".into()) };
    let file = std::fs::read(input)?;
    Ok(std::fs::write(output, instrument(&CodeObject::decode(&file)?)?)?)
}
