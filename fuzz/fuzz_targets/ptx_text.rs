//! Whatever parses prints as text that reads back to the same tree, and survives each analysis.
//! What passes `check` still does after each pass, and after it is linked with itself.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The quick way, which builds no trees, must find what the full one does.
    let options = isaforge_ptx::CheckOptions::default();
    let by_tree = options.check_text(text).map(|module| Vec::from_iter(module.warnings()));
    assert_eq!(options.check_and_warn(text), by_tree);
    let parsers = [isaforge_ptx::parse, isaforge_ptx::parse_lenient];
    let formatters = [isaforge_ptx::format, isaforge_ptx::format_lenient];
    for (parse, format) in parsers.into_iter().zip(formatters) {
        let Ok(module) = parse(text) else {
            assert!(format(text).is_err());
            continue;
        };
        let printed = module.to_string();
        assert_eq!(format(text).expect(&printed), printed);
        let again = parse(&printed).expect(&printed);
        assert!(again.instructions().eq(module.instructions()), "{printed}");
        assert_eq!(again.to_string(), printed);
        module.instructions().for_each(|instruction| instruction.validate().expect(&printed));
        module.needs().targets().count();
        module.warnings().count();
        module.resources();
        for function in module.functions() {
            drop((function.blocks(), function.parameters().count(), function.flow().peak()));
        }
        if module.check().is_ok() {
            passes_keep_it_valid(&module);
        }
    }
});

fn passes_keep_it_valid(module: &isaforge_ptx::Module) {
    let mut edited = module.clone();
    edited.strip();
    if let Ok(linked) = isaforge_ptx::link([edited.clone(), edited.clone()]) {
        linked.check().unwrap_or_else(|errors| panic!("{errors}\n{linked}"));
    }
    if edited.prune().is_ok() && edited.lower_version().is_ok() {
        edited.check().unwrap_or_else(|errors| panic!("{errors}\n{edited}"));
    }
    let _ = isaforge_ptx::link([module.clone(), module.clone()]);
}
