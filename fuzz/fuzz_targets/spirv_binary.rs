//! Whatever decodes comes back byte for byte: from words, from typed structs and from text.

#![no_main]

#[path = "../../crates/spirv/tests/exercise/mod.rs"]
mod exercise;

use isaforge_spirv::types::*;
use isaforge_spirv::{Assembler, Builder, Disassembler, Module, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let decoded = Module::decode(bytes);
    assert_eq!(decoded.as_ref().ok(), Module::read(bytes).as_ref().ok());
    let Ok(module) = decoded else { return };
    assert_eq!(module.encode(), bytes);

    // The generator's word has no other effect, so it chooses the options.
    let flag = |bit: u32| module.header().generator >> bit & 1 != 0;
    let options = Disassembler::new()
        .raw_id(flag(0))
        .indent(flag(1))
        .offsets(flag(2))
        .comment(flag(3))
        .nested_indent(flag(4));
    let lossless = options.lossless(true).to_text(&module);
    assert_eq!(parse(&lossless).as_ref(), Ok(&module), "{lossless}");
    options.reorder_blocks(flag(5)).color(flag(6)).to_text(&module);

    match module.check() {
        Ok(()) => {
            let text = options.raw_id(true).to_text(&module);
            let again = Assembler::new().preserve_numeric_ids(true).parse(&text).expect(&text);
            assert!(words(&again).eq(words(&module)), "{text}");
        }
        Err(errors) => assert!(errors.iter().all(|error| error.offset().unwrap() < bytes.len())),
    }
    analyse(&module);
    exercise::analyses_and_passes(&module);
    rewrite(module);
});

fn words(module: &Module) -> impl Iterator<Item = &[u32]> {
    module.instructions().map(|instruction| instruction.words())
}

fn analyse(module: &Module) {
    let _ = (module.entry_points(), module.bindings(), module.needs());
    let blocks = module.functions().flat_map(|function| function.blocks());
    assert!(blocks.flat_map(|block| block.successors()).all(|id| module.definition(id).is_some()));
    for instruction in module.instructions() {
        let operands = instruction.operands().flat_map(|operand| operand.words);
        assert!(operands.eq(&instruction.words()[1..]));
    }
    let _ = Builder::from(module).finish();
}

/// One struct of each shape is read and written back.
fn rewrite(mut module: Module) {
    let original = module.clone();
    macro_rules! update {
        ($($op:ty),*) => { $(module.update(|_: &mut $op| {}).unwrap();)* };
    }
    update!(OpDecorate, OpExecutionMode, OpEntryPoint, OpSource, OpSwitch, OpGroupMemberDecorate);
    update!(OpConstant, OpSpecConstantOp, OpImageRead, OpCopyMemory, OpLoopMerge, OpExtInst);
    update!(glsl::Fma, opencl::Printf, shader_debug_info::DebugTypeComposite);
    module.map_ids(|id| id);
    assert!(words(&module).eq(words(&original)));
}
