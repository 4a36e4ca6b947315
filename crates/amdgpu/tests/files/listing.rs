//! The listing of an object, which must assemble back.

use isaforge_amdgpu::{CodeObject, Disassembler};

use super::KERNEL;

#[test]
fn a_listing_names_what_code_points_at() {
    let object = CodeObject::parse(KERNEL).unwrap();
    let mut listing = Vec::new();
    Disassembler::new().offsets(true).write(&object, &mut listing).unwrap();
    snapbox::assert_data_eq!(&*listing, snapbox::file!["listing.s"].raw());
    let again = CodeObject::parse(str::from_utf8(&listing).unwrap()).unwrap();
    assert_eq!(again.to_string(), object.to_string());
    for name in [".text", ".rodata", ".note"] {
        assert_eq!(again.section(name), object.section(name));
    }
}

#[test]
fn a_listing_is_the_same_on_every_core() {
    // Enough code for several batches, with rows, branches, gaps and both wave sizes.
    let mut text = format!("{KERNEL}.text\n.wave32\n.file 1 \"a.c\"\n");
    for number in 0..150 {
        let is_statement = number % 3 % 2;
        text += &format!(
            ".p2align 8\n.type f{number},@function\nf{number}:\n.loc 1 {number} 0 is_stmt {is_statement}
            .rept 100\nv_cmp_eq_u32 vcc_lo, {number}, v1\n.endr\ns_cbranch_vccz -2\n.zero 16
            s_mov_b32 s0, table@abs32@lo\n.long 0xffffffff\ns_endpgm\n.size f{number}, .-f{number}\n"
        );
    }
    let object = CodeObject::parse(&text).unwrap();
    for options in [Disassembler::new(), Disassembler::new().offsets(true).live(true)] {
        let [alone, side_by_side] = [false, true].map(|parallel| {
            let mut listing = Vec::new();
            options.parallel(parallel).write(&object, &mut listing).unwrap();
            String::from_utf8(listing).unwrap()
        });
        assert!(alone.lines().count() > 15_000);
        assert!(alone == side_by_side);
    }
}

#[test]
fn names_that_need_quotes_come_back() {
    for name in ["v0", "vcc", "off", "a b", "1st", "x\\\"\\\\;y", "caf\u{e9}", ".L0"] {
        let text = format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n.globl \"{name}\"\ns_mov_b32 s0, \"{name}\"@abs32@lo\ns_branch 0\n\"{name}\":"
        );
        let object = CodeObject::parse(&text).unwrap();
        assert_eq!(
            CodeObject::parse(&object.to_string()).unwrap().encode(),
            object.encode(),
            "{name}"
        );
    }
}

#[test]
fn a_symbol_may_lie_outside_its_section() {
    let text = r#".amdgcn_target "amdgcn-amd-amdhsa--gfx900"
        .type f,@function
        f: s_getpc_b64 s[0:1]
           s_add_u32 s0, s0, base@rel32@lo+4
           s_addc_u32 s1, s1, base@rel32@hi+12
           s_endpgm
        .type beyond,@function
        .set beyond, f + 100
        .rodata
        table: .long 1, 2
        .globl base
        .protected base
        .set base, table - 4"#;
    let assembled = CodeObject::parse(text).unwrap();
    for file in [assembled.encode(), assembled.link().unwrap()] {
        let object = CodeObject::decode(&file).unwrap();
        assert_eq!(Vec::from_iter(object.functions().map(|function| function.name())), ["f"]);
        let listing = object.to_string();
        let again = CodeObject::parse(&listing).unwrap();
        let again = if object.is_linked() { again.link().unwrap() } else { again.encode() };
        assert_eq!(CodeObject::decode(&again).unwrap().to_string(), listing);
        assert!(listing.contains("\t.set\tbase, .L") && listing.contains("+100\n"), "{listing}");
    }
}
