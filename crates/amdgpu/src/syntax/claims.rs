//! What an operand says about bits that a later modifier sets.
//!
//! In `image_load v[0:2], ... dmask:0x7`, the count of registers is in no field: it follows from
//! `dmask`. So the operand leaves a claim, which is checked once all the bits are known.

use isaforge_core::Span;
use isaforge_core::bits::Bits;
use isaforge_core::bits::cursor::{Parsed, Reason, SyntaxError};
use isaforge_core::bits::v1::{Operand, Piece};

use super::register::{BANK, HIGH, VGPR, register_count};
use super::source::Register;
use super::symbolic::is_in_system;
use super::{Symbols, Syntax};
use crate::tables::part;

/// No form has more operands that watch other bits.
pub(super) const MAX_CLAIMS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    operand: &'static Operand,
    span: Span,
    what: Claimed,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Claimed {
    Register(Register),
    Off,
    Scope { is_system: bool },
}

/// The bit of another operand that `operand` watches as `part`, if it does.
fn watched(operand: &Operand, part: u32) -> Option<Piece> {
    let watched = &operand.pieces[operand.owned.into()..];
    watched.iter().copied().find(|piece| u32::from(piece.shift) == part)
}

impl<Y: Symbols> Syntax<Y> {
    pub(super) fn claim(&mut self, operand: &'static Operand, span: Span, what: Claimed) {
        if let Some(slot) = self.typed.claims.get_mut(self.typed.claim_count) {
            *slot = Some(Claim { operand, span, what });
            self.typed.claim_count += 1;
        }
    }

    /// Checks the claims, and sets the bits of `op_sel` that they imply.
    #[inline]
    pub(super) fn check_claims(&self, bits: &mut Bits) -> Parsed<()> {
        for claim in self.typed.claims[..self.typed.claim_count].iter().flatten() {
            self.check_claim(claim, bits)
                .map_err(|reason| SyntaxError { span: claim.span, reason })?;
        }
        Ok(())
    }

    fn check_claim(&self, claim: &Claim, bits: &mut Bits) -> Result<(), Reason> {
        let (operand, value) = (claim.operand, claim.operand.read(bits));
        let count = || register_count(self.engine, operand.kind, value).map_err(Reason::Plain);
        match claim.what {
            Claimed::Scope { is_system } if is_system == is_in_system(value) => Ok(()),
            Claimed::Scope { .. } => Err(Reason::Plain("the hint does not go with this scope")),
            Claimed::Off => match count()? {
                0 => Ok(()),
                count => Err(Reason::Count(count as u32, "register")),
            },
            Claimed::Register(register) => match count()? {
                0 => Err(Reason::Missing("off")),
                count if !register.has_count(count) => Err(Reason::Count(count as u32, "register")),
                _ => self.check_file_and_half(operand, register, bits),
            },
        }
    }

    fn check_file_and_half(
        &self,
        operand: &Operand,
        register: Register,
        bits: &mut Bits,
    ) -> Result<(), Reason> {
        let value = operand.read(bits);
        let follows_result = register.code >= VGPR && watched(operand, part::BANK).is_some();
        if follows_result && register.accumulates != (value & BANK != 0) {
            return Err(Reason::Plain(
                "the operand must be in the same file of registers as the result",
            ));
        }
        match (register.half, watched(operand, part::HIGH)) {
            (Some(true), Some(piece)) if self.typed.fixed.piece(piece) == 0 => {
                bits.set(&[piece], HIGH)
            }
            (Some(true), Some(_)) => {
                return Err(Reason::Plain("the operand cannot be an upper half"));
            }
            (Some(false), _) if value & HIGH != 0 => {
                return Err(Reason::Plain("`op_sel` picks the other half"));
            }
            _ => {}
        }
        Ok(())
    }
}
