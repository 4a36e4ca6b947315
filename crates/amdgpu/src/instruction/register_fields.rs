//! The operands of each layout that may name registers.
//!
//! The grammar's tables spread an operand over several rows, and an analysis that walks them for each
//! instruction spends most of its time waiting for memory. So the first instruction of a layout
//! gathers here what all later ones need.

use std::sync::{LazyLock, OnceLock};

use isaforge_core::bits::engine::Engine;
use isaforge_core::bits::v1::{Layout, Operand, Shape};
use isaforge_core::bits::{Bits, InstructionSet, Piece};

use crate::Role;
use crate::syntax::{VGPR, plain_vgpr};
use crate::tables::hook;
use crate::types::Isa;

/// An operand that may name registers.
pub(super) struct RegisterField {
    pub(super) operand: &'static Operand,
    pub(super) name: &'static str,
    /// Its place in the layout.
    pub(super) place: u8,
    /// Its role, unless a rule of the grammar gives it another.
    pub(super) role: Role,
    plain: Option<PlainVgpr>,
}

/// How to tell from an instruction's bits that an operand is one VGPR with no modifier.
struct PlainVgpr {
    mask: Bits,
    value: Bits,
    number: Piece,
}

impl RegisterField {
    /// Those of a form, in the order of its text.
    #[inline]
    pub(super) fn all(engine: Engine, form: u16) -> &'static [Self] {
        static BY_LAYOUT: LazyLock<Vec<OnceLock<Box<[RegisterField]>>>> =
            LazyLock::new(|| Isa::tables().layouts.iter().map(|_| OnceLock::new()).collect());
        let index = engine.isa.forms[usize::from(form)].layout;
        BY_LAYOUT[usize::from(index)].get_or_init(|| Self::of_layout(engine, engine.layout(form)))
    }

    fn of_layout(engine: Engine, layout: &'static Layout) -> Box<[Self]> {
        let mut fields = Vec::new();
        for (place, operand) in (0..layout.positional).zip(engine.operands(layout)) {
            let plain = match operand.kind.shape {
                _ if operand.notation.is_ignored || operand.name.is_empty() => continue,
                Shape::Hook(hook::REGISTER) => PlainVgpr::of(operand),
                Shape::Hook(hook::ADDRESSES) => None,
                _ => continue,
            };
            fields.push(Self { operand, name: operand.name, place, role: operand.role, plain });
        }
        fields.into()
    }

    /// The number of the VGPR that it is in `bits`, if it is a single whole one with no modifier.
    #[inline]
    pub(super) fn plain_vgpr(&self, bits: &Bits) -> Option<u8> {
        let plain = self.plain.as_ref()?;
        (*bits & plain.mask == plain.value).then(|| bits.piece(plain.number) as u8)
    }
}

impl PlainVgpr {
    fn of(operand: &Operand) -> Option<Self> {
        let number_bits = VGPR - 1;
        let holds_number = |piece: &&Piece| piece.shift == 0 && piece.width() >= u8::BITS;
        let number = *operand.pieces.iter().find(holds_number)?;
        let (mut mask, mut value) = (Bits::default(), Bits::default());
        mask.set(operand.pieces, !number_bits);
        value.set(operand.pieces, VGPR);
        // The operand's own rules have the last word on whether those bits mean `v0`.
        (plain_vgpr(operand, operand.read(&value)) == Some(0)).then_some(Self {
            mask,
            value,
            number,
        })
    }
}
