//! What `isaforge gen` wrote in release 0.1.0 must go on compiling and working, since users commit it.
//!
//! The folders under `released/` are that release's output for `examples/spirv-vendor/grammar` and
//! `codegen/tests/awkward_set`. Never generate them again.

#![expect(unreachable_pub, dead_code, reason = "generated code is written for a library")]
#![allow(clippy::just_underscores_and_digits, reason = "the names are awkward on purpose")]

#[rustfmt::skip]
#[path = "released/awkward/mod.rs"]
mod awkward;
#[rustfmt::skip]
#[path = "released/vendor/mod.rs"]
mod vendor;

use isaforge_spirv::types::{FPRoundingMode, OpConstant, OpTypeFloat};
use isaforge_spirv::{Assembler, Builder, Id, Version};
use vendor::wave::{self, Reduce, Reduction};

#[test]
fn a_vendors_set_builds_prints_and_parses() {
    let mut builder = Builder::new(Version::LATEST);
    let float = builder.add(OpTypeFloat::new(32));
    let one = builder.add(OpConstant::new(float, 1.0_f32));
    let reduce = Reduce::new(float, one, Reduction::Clustered(4));
    builder.add(reduce.with_rounding(FPRoundingMode::RTZ));
    let text = builder.finish().unwrap().to_string();
    assert!(text.ends_with("OpExtInst %float %3 Reduce %float_1 Clustered 4 RTZ\n"), "{text}");
    let again = Assembler::new().with_set(&wave::SET).parse(&text).unwrap();
    assert_eq!(again.all::<Reduce>().next().unwrap().reduction, Reduction::Clustered(4));
}

#[test]
fn a_set_with_awkward_names_builds_and_prints() {
    let mut builder = Builder::new(Version::LATEST);
    builder.add(awkward::parser2::Set::new(Id(9), 0.5));
    let module = builder.finish().unwrap();
    assert_eq!(module.instruction(1).unwrap().to_string(), "%2 = OpExtInst %9 %1 SET 0.5");
}
