//! The structural rules of `check`, the lowest version, and the values of constants.

mod rules;

use isaforge_spirv::analysis::{ConstantValue, Literal};
use isaforge_spirv::types::Capability;
use isaforge_spirv::{Assembler, Id, Module, Version, parse};

#[test]
fn each_mistake_gets_one_error() {
    for (expected, changes) in rules::MISTAKES {
        let errors = Assembler::new().check(rules::changed(3, changes)).expect_err(expected);
        assert!(
            errors.len() == 1 && errors[0].message().contains(expected),
            "{expected}: {errors}"
        );
    }
}

#[test]
fn the_lowest_version_is_needed_and_enough() {
    for &(minor, changes) in rules::LOWEST_VERSIONS {
        let module = |minor| parse(&rules::changed(minor, changes)).unwrap();
        assert_eq!(module(6).needs().version, Version::new(1, minor), "{changes:?}");
        assert_eq!(module(minor).check(), Ok(()), "{changes:?}");
        assert!(minor == 0 || module(minor - 1).check().is_err(), "{changes:?}");
    }
}

#[test]
fn a_type_needs_the_capability_of_its_width() {
    let needs =
        parse("%a = OpTypeInt 64 0 %b = OpTypeFloat 64 %c = OpTypeInt 32 0").unwrap().needs();
    assert_eq!(needs.capabilities, [Capability::Float64, Capability::Int64]);
}

#[test]
fn a_target_limits_the_version() {
    let module = parse(&rules::changed(4, &[])).unwrap();
    assert_eq!(module.check_for(Version::new(1, 4)), Ok(()));
    let expected = "byte 0x4: the module has SPIR-V 1.4, and the target takes up to 1.3";
    assert_eq!(module.check_for(Version::new(1, 3)).unwrap_err().to_string(), expected);
}

fn last_result(module: &Module) -> Id {
    module.instructions().next_back().unwrap().result().unwrap()
}

/// The value of the last constant, which freezing must not change.
fn last_value(text: &str) -> String {
    fn show(value: &ConstantValue) -> String {
        match value {
            ConstantValue::Composite(parts) => {
                format!("({})", Vec::from_iter(parts.iter().map(show)).join(" "))
            }
            _ => value.to_literal().as_ref().map_or("null".to_owned(), Literal::to_string),
        }
    }
    let mut module = parse(text).unwrap();
    let id = last_result(&module);
    let value = module.constant(id).expect(text).value().clone();
    module.freeze().unwrap();
    assert!(!module.to_string().contains("Spec"), "{module}");
    assert_eq!(module.constant(id).unwrap().value(), &value);
    show(&value)
}

#[test]
fn operations_on_constants_are_evaluated() {
    let others = [
        ("%pair IAdd %v %v", "(-14 6)"),
        ("%pair VectorShuffle %v %v 3 0", "(3 -7)"),
        ("%pair CompositeInsert %b %v 0", "(3 3)"),
        ("%int ShiftLeftLogical %b %a", "0"),
        ("%int ISub %b %b %result2 = OpSpecConstantOp %int SDiv %a %result", "0"),
        (
            "%int Not %b %long = OpTypeInt 64 0 %r = OpSpecConstantOp %long SConvert %a",
            "18446744073709551609",
        ),
        (
            "%int Not %b %long = OpTypeInt 64 0 %r = OpSpecConstantOp %long UConvert %a",
            "4294967289",
        ),
        (
            "%int Not %b %none = OpConstantNull %pair %r = OpSpecConstantOp %pair CompositeInsert %a %none 1",
            "(0 -7)",
        ),
        (
            "%int Not %b %f = OpTypeFloat 32 %x = OpConstant %f 0.3 %r = OpSpecConstantOp %f QuantizeToF16 %x",
            "0.300048828125",
        ),
        ("%int Not %b %f = OpTypeFloat 16 %r = OpSpecConstantOp %f ConvertSToF %a", "-7.0"),
    ];
    for (operands, expected) in rules::OPERATIONS.iter().chain(&others) {
        assert_eq!(last_value(&rules::with_operation(operands)), *expected, "{operands}");
    }
}

#[test]
fn long_chains_and_deep_nests_of_constants_stay_small() {
    let chain = (1..30_000).map(|n| format!("%c{n} = OpSpecConstantOp %int IAdd %c{} %b\n", n - 1));
    let text = rules::with_operation("%int Not %b %c0 = OpSpecConstantOp %int SNegate %a\n")
        + &String::from_iter(chain);
    let module = parse(&text).unwrap();
    let constant = module.constant(last_result(&module)).unwrap();
    assert_eq!((constant.value().to_u64(), constant.spec_ids()), (Some(90_004), &[4][..]));

    let nest = (1..30_000).map(|n| format!("%c{n} = OpConstantComposite %t %c{0} %c{0}\n", n - 1));
    let module =
        parse(&("%c0 = OpConstantTrue %t\n".to_owned() + &String::from_iter(nest))).unwrap();
    assert!(module.constant(Id(200)).is_some() && module.constant(last_result(&module)).is_none());
}
