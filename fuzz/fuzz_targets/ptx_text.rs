//! Whatever parses prints as text that reads back to the same tree, and survives each analysis.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = isaforge_ptx::check(text, None);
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
        module.instructions().for_each(|it| it.validate().expect(&printed));
        module.needs().targets().count();
        module.functions().for_each(|it| drop((it.blocks(), it.parameters().count())));
    }
});
