//! Everything that can be done with any module. The fuzz target `spirv_binary` uses it too.

use isaforge_spirv::edit::{BindingSlot, Linker};
use isaforge_spirv::types::OpNop;
use isaforge_spirv::{Error, Module};

pub(crate) fn analyses_and_passes(module: &Module) {
    let _ = (module.reflect(), module.needs());
    for id in module.instructions().filter_map(|instruction| instruction.result()) {
        let _ = (module.type_of(id), module.type_name(id), module.constant(id));
    }
    let mut editor = module.editor();
    for function in module.functions() {
        assert_eq!(function.flow().graph().block_count(), function.blocks().count());
        function.flow().liveness();
        editor.at_entry(function.id(), OpNop::new());
        editor.before_exits(function.id(), OpNop::new());
    }
    let _ = editor.apply();
    let mut editor = module.editor();
    module
        .instructions()
        .for_each(|instruction| _ = editor.replace(instruction, instruction.copy()));
    let _ = editor.apply();
    let _ = Linker::new().library(true).link([module, module]);
    let _ = Linker::new().link([module]);
    let _ = module.clone().specialize(0, 1);
    let _ = module.clone().rebind(&[(BindingSlot::new(0, 0), BindingSlot::new(7, 7))]);

    type Pass = fn(&mut Module) -> Result<(), Error>;
    let strip: Pass = |module| {
        module.strip();
        Ok(())
    };
    let is_sound = module.check().is_ok();
    // The check does not look at the types of operands, without which only these two keep it content.
    for (pass, keeps_soundness) in
        [(strip, false), (Module::freeze, false), (Module::prune, true), (Module::compact, true)]
    {
        let mut changed = module.clone();
        match pass(&mut changed) {
            Ok(()) if is_sound && keeps_soundness => {
                assert_eq!(changed.check(), Ok(()), "{module}")
            }
            Ok(()) => {}
            Err(_) => assert_eq!(&changed, module),
        }
    }
}
