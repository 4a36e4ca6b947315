//! The private instruction is held to its grammar, and committed code for it keeps working.

use isaforge_ptx::types::Instruction;
use isaforge_ptx::{CheckOptions, ParseOptions};
use ptx_private::{FORMS, Gather};

/// What `isaforge gen` wrote when extensions were new. It is never generated again.
#[rustfmt::skip]
#[allow(dead_code)]
mod frozen;

fn fault(target: &str, line: &str) -> String {
    let text =
        format!(".version 9.0 .target {target} .entry k() {{ .reg .b32 x; .reg .b64 p; {line} }}");
    let options = CheckOptions::default().parse_options(ParseOptions::default().with_forms(FORMS));
    options.check_text(&text).unwrap_err().first().message().to_owned()
}

#[test]
fn it_is_checked_like_any_other() {
    assert_eq!(
        fault("sm_80", "gather.global.v2.b32 {x, x}, [p], 8;"),
        "sm_80 lacks `gather.global.v2.b32`"
    );
    assert_eq!(
        fault("sm_90", "gather.global.v2.b32 {x, x}, [p], 65;"),
        "operand `stride` must be from 1 to 64"
    );
    assert_eq!(
        fault("sm_90", "gather.global.v2.b32 {p, p}, [p], 8;"),
        "`p` is a `.b64`, but operand `d` is a `.b32`"
    );
    assert_eq!(
        fault("sm_90", "gather.local.v2.b32 {x, x}, [p], 8;"),
        "`gather` has no modifier `.local`"
    );
}

#[test]
fn it_has_effects_and_converts_both_ways() {
    let text = "gather.up.masked.shared.v2.f32 {x, y}, [p+4], 2, m;";
    let gather: Gather = text.parse().unwrap();
    let instruction = Instruction::from(gather.clone());
    instruction.validate().unwrap();
    assert_eq!(Vec::from_iter(instruction.reads()), ["p", "m"]);
    assert_eq!(Vec::from_iter(instruction.writes()), ["x", "y"]);
    assert!(instruction.flags().may_load());
    assert_eq!((instruction.to_string(), Gather::try_from(instruction)), (text.into(), Ok(gather)));
    assert!(text.parse::<Instruction>().is_err() && "ret;".parse::<Gather>().is_err());
    assert_eq!(text.parse::<frozen::Gather>().unwrap().to_string(), text);
}
