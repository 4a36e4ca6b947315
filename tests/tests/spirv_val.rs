//! SPIR-V's checks, needs, constants and passes against `spirv-val` and `spirv-opt`.

#[path = "../../crates/spirv/tests/rules/mod.rs"]
mod rules;
#[path = "../../crates/spirv/examples/trace_stores.rs"]
#[expect(dead_code, unreachable_pub, reason = "it is a program of its own")]
mod trace_stores;

use std::collections::BTreeSet;

use isaforge_spirv::edit::Linker;
use isaforge_spirv::types::{Capability, Enumerated};
use isaforge_spirv::{Assembler, Module, Version, grammar, parse};
use isaforge_tests::{run_tool, workspace_path};

/// What `spirv-val` says against the module, if anything.
fn complaint(module: &Module) -> Option<String> {
    let done = run_tool("spirv-val", &["-"], &module.encode());
    (!done.status.success()).then(|| String::from_utf8_lossy(&done.stderr).into())
}

fn is_valid(text: &str) -> bool {
    complaint(&parse(text).unwrap()).is_none()
}

fn fixture(name: &str) -> Module {
    let path = workspace_path(&format!("crates/spirv/tests/fixtures/{name}.spvasm"));
    parse(&std::fs::read_to_string(path).unwrap()).unwrap()
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn spirv_val_has_the_same_verdicts() {
    for (expected, changes) in rules::MISTAKES {
        assert!(!is_valid(&rules::changed(3, changes)), "{expected}");
    }
    for &(minor, changes) in rules::LOWEST_VERSIONS {
        assert_eq!(complaint(&parse(&rules::changed(minor, changes)).unwrap()), None);
        assert!(minor == 0 || !is_valid(&rules::changed(minor - 1, changes)), "{changes:?}");
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn every_extension_has_the_same_lowest_version() {
    let core = grammar::core();
    let enumerants =
        core.kinds().iter().flat_map(|kind| kind.enumerants()).map(|info| info.requirements());
    let needs = core.instructions().iter().map(|info| info.requirements()).chain(enumerants);
    let extensions: BTreeSet<_> = needs.flat_map(|needs| needs.extensions()).collect();
    let mut differences = Vec::new();
    for extension in extensions {
        let text = |minor| {
            rules::changed(minor, &[(";capability", &format!("OpExtension \"{extension}\""))])
        };
        let theirs =
            (0..=6).find(|&minor| is_valid(&text(minor))).map(|minor| Version::new(1, minor));
        if theirs != Some(parse(&text(6)).unwrap().needs().version) {
            differences.push(format!("{extension} {theirs:?}"));
        }
    }
    assert_eq!(differences, [] as [String; 0]);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn no_capability_allows_a_width_that_the_check_refuses() {
    let types = [
        "Int 4 0",
        "Int 8 0",
        "Int 16 0",
        "Int 24 0",
        "Int 64 0",
        "Float 16",
        "Float 64",
        "Vector %uint 5",
        "Vector %uint 8",
        "Vector %uint 16",
    ];
    let (mut differences, mut accepted) = (Vec::new(), 0);
    for capability in Capability::KIND.enumerants() {
        let extensions = capability.requirements().extensions().iter().take(1);
        let extensions =
            String::from_iter(extensions.map(|name| format!("OpExtension \"{name}\"")));
        let head = format!("OpCapability {} {extensions}", capability.name());
        let text = |declaration: &str| {
            rules::changed(6, &[(";capability", &head), (";declaration", declaration)])
        };
        if Assembler::new().check(text("")).is_err() || !is_valid(&text("")) {
            continue;
        }
        for declared in types {
            let text = text(&format!("%t = OpType{declared}"));
            let ours = Assembler::new().check(&text).is_ok();
            accepted += usize::from(ours);
            // The extension that defines these capabilities allows any length, which `spirv-val` forgets.
            let is_known = ["VectorAnyINTEL", "VectorComputeINTEL"].contains(&capability.name())
                && declared.starts_with("Vector");
            if ours != is_valid(&text) && !is_known {
                differences.push(format!("{declared} with {}: {ours}", capability.name()));
            }
        }
    }
    assert_eq!(differences, [] as [String; 0]);
    assert!(accepted > 30, "only {accepted} types were accepted");
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn spirv_opt_folds_to_the_same_values() {
    for (operands, expected) in rules::OPERATIONS {
        // The folder of `spirv-opt` may replace the result, so a variable holds on to it.
        let (result_type, _) = operands.split_once(' ').unwrap();
        let holder =
            format!(" %p = OpTypePointer Private {result_type} %x = OpVariable %p Private %result");
        let module = parse(&(rules::with_operation(operands) + &holder)).unwrap();
        let passes = [
            "--skip-validation",
            "--freeze-spec-const",
            "--fold-spec-const-op-composite",
            "-",
            "-o",
            "-",
        ];
        let folded =
            Module::decode(&run_tool("spirv-opt", &passes, &module.encode()).stdout).unwrap();
        let variable = folded.all::<isaforge_spirv::types::OpVariable>().next().unwrap();
        let definition = folded.definition(variable.initializer.unwrap()).unwrap().to_string();
        let theirs = definition.rsplit(' ').next().unwrap();
        let is_same = match *expected {
            "true" => definition.contains("OpConstantTrue"),
            "false" => definition.contains("OpConstantFalse"),
            number => definition.contains("OpConstant ") && theirs == number,
        };
        // It does not fold a selection.
        assert!(is_same || operands.contains("Select"), "{operands}: {definition}");
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn spirv_val_accepts_what_every_pass_makes() {
    type Pass = fn(&mut Module);
    let passes: [Pass; 6] = [
        |module| module.strip(),
        |module| module.prune().unwrap(),
        |module| module.compact().unwrap(),
        |module| module.freeze().unwrap(),
        |module| module.keep(&[module.entry_points().pop().unwrap().name]).unwrap(),
        |module| *module = trace_stores::trace(module).unwrap(),
    ];
    let linked = Linker::new().link(&["link-user", "link-library"].map(fixture)).unwrap();
    let stages = Linker::new().link(&["shader", "fragment"].map(fixture)).unwrap();
    for original in
        ["shader", "vertex", "fragment", "debug"].map(fixture).into_iter().chain([linked, stages])
    {
        let mut after_all = original.clone();
        for pass in passes {
            let mut after_one = original.clone();
            for module in [&mut after_one, &mut after_all] {
                pass(module);
                assert_eq!(complaint(module), None, "{module}");
            }
        }
    }
}
