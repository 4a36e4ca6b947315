//! What the operands that go through hooks take, in words.

use isaforge_core::bits::v1::{Operand, Shape};

use super::register::{ABS, NEG, SEXT};
use crate::OperandInfo;
use crate::tables::{hook, traits};

/// What an operand takes that [`FormInfo::describe`](crate::FormInfo::describe) leaves open.
pub fn describe_hooked(operand: OperandInfo) -> String {
    let Shape::Hook(hook) = operand.0.kind.shape else { return String::new() };
    match hook {
        hook::REGISTER => return register(operand.0),
        hook::LITERAL => "a literal",
        hook::ADDRESSES => "VGPRs, as many as `dim` and `a16` ask for",
        hook::COUNTERS => "named counters, or a number",
        hook::DELAY => "instid0(...) | instskip(...) | instid1(...), or a number",
        hook::HWREG => "hwreg(register, offset, width), or a number",
        hook::SENDMSG => "sendmsg(message, operation, stream), or a number",
        hook::SWIZZLE => "swizzle(mode, ...), or a number",
        hook::GPR_IDX => "gpr_idx(operand, ...), or a number",
        hook::VERSION => "UC_VERSION_..., or a number",
        hook::FORMAT => "[BUF_...], or a number",
        hook::DPP => "quad_perm:[a,b,c,d], row_shl:n or another pattern of lanes",
        hook::POLICY => "a temporal hint, TH_...",
        _ => operand.kind(),
    }
    .to_owned()
}

fn register(operand: &Operand) -> String {
    let has = |wanted: u64| operand.kind.traits & wanted != 0;
    if operand.room == 0 {
        return "vcc".to_owned();
    }
    let choices = [
        (traits::VGPR, "VGPR"),
        (traits::AGPR, "AGPR"),
        (traits::SGPR, "SGPR"),
        (traits::INLINE, "inline"),
        (traits::LITERAL, "literal"),
        (traits::OFF, "off"),
    ];
    let choices: Vec<_> =
        choices.into_iter().filter(|&(wanted, _)| has(wanted)).map(|(_, name)| name).collect();
    let size = match u32::from(operand.kind.size) {
        _ if has(traits::LOOSE) => "any size".to_owned(),
        0 => "sized by modifiers".to_owned(),
        _ if has(traits::NARROW | traits::HALF) => "16 bits".to_owned(),
        count => format!("{} bits", count * 32),
    };
    let signs = [(NEG, ", -x"), (ABS, ", |x|"), (SEXT, ", sext(x)")];
    let signs = signs.into_iter().filter(|(bit, _)| operand.room & bit != 0).map(|(_, text)| text);
    format!("{size}: {}{}", choices.join(" or "), signs.collect::<String>())
}
