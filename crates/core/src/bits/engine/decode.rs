//! From bytes to a form. A decision tree leaves a few candidates, and the first wins whose fixed
//! bits match and whose operands are valid.

use std::cmp::Reverse;

use super::{Engine, Hooks, Raw};
use crate::bits::v1::{Isa, Length};
use crate::bits::{Bits, DecodeError, ErrorKind, Piece};
use crate::text::{Discard, Sink};

/// The form that decoding tries first for some bits.
#[derive(Clone, Copy, Debug)]
pub struct FirstForm {
    pub form: u16,
    /// Any instruction that agrees in these bits gets the same form.
    pub deciding: Bits,
}

impl Engine {
    /// Decodes the instruction at the start of `bytes`, and prints it to `out` as it goes.
    #[inline]
    pub fn decode<H: Hooks, S: Sink>(
        &self,
        context: u8,
        bytes: &[u8],
        hooks: &mut H,
        out: &mut S,
    ) -> Result<Raw, DecodeError> {
        let (bits, mark) = (Bits::load(bytes), out.mark());
        for form in self.candidates(context, &bits, &mut drop) {
            if !self.stray_bits(form, &bits).is_zero() {
                continue;
            }
            match self.write(form, &bits, hooks, out) {
                Ok(size) if usize::from(size) <= bytes.len() => {
                    return Ok(Raw { bits: bits.first(size.into()), form, size });
                }
                _ => out.rewind(mark),
            }
        }
        Err(self.decode_error(context, bytes, hooks))
    }

    /// The form that [`Engine::decode`] tries first.
    pub fn first_form(&self, context: u8, bits: &Bits) -> Option<FirstForm> {
        let mut deciding = Bits::default();
        for form in self.candidates(context, bits, &mut |piece| deciding.set(&[piece], !0)) {
            let strays = self.stray_bits(form, bits);
            if strays.is_zero() {
                return Some(FirstForm { form, deciding: deciding | self.pattern(form).fixed });
            }
            // One wrong bit is enough to rule the form out.
            deciding = deciding | Bits(strays.words().map(|word| word & word.wrapping_neg()));
        }
        None
    }

    /// The few forms that `bits` may have. `note` sees each piece that was looked at to find them.
    #[inline(always)]
    pub(super) fn candidates(
        &self,
        context: u8,
        bits: &Bits,
        note: &mut dyn FnMut(Piece),
    ) -> impl Iterator<Item = u16> + use<> {
        let Self { isa: Isa { tree, forms, contexts, .. }, variant, class, .. } = *self;
        let generation = usize::from(variant.generation);
        let mut step = tree.roots[generation * contexts.len() + usize::from(context)];
        while step & 1 != 0 {
            let (piece, first) = tree.nodes[step as usize / 2];
            note(piece);
            step = tree.steps[first as usize + bits.piece(piece) as usize];
        }
        let leaf = &tree.leaves[step as usize / 2..];
        let all = leaf[1..=leaf[0].into()].iter().copied();
        all.filter(move |&form| forms[usize::from(form)].classes & class != 0)
    }

    /// The fixed bits of a form that `bits` do not have.
    #[inline]
    pub(super) fn stray_bits(&self, form: u16, bits: &Bits) -> Bits {
        (*bits ^ self.blank(form)) & self.pattern(form).fixed
    }

    /// Why no form decodes `bytes`, and how many of them to skip.
    #[cold]
    fn decode_error<H: Hooks>(&self, context: u8, bytes: &[u8], hooks: &mut H) -> DecodeError {
        let bits = Bits::load(bytes);
        let mut error = self.nearest_error(context, &bits, hooks).unwrap_or_else(|| {
            DecodeError::new(ErrorKind::UnknownOpcode, self.shortest(context), "unknown opcode")
        });
        // Skipping too little would turn the rest of the instruction into a phantom.
        if error.form.is_none()
            && let Some(length) = self.length(context, &bits)
        {
            error.size = error.size.max(length.size);
        }
        if error.size() > bytes.len() {
            let size = bytes.len() as u8;
            return DecodeError::new(ErrorKind::Truncated, size, "the instruction is cut short");
        }
        error
    }

    /// What is wrong with `bits` as the form that they come nearest to, if they have any opcode.
    fn nearest_error<H: Hooks>(
        &self,
        context: u8,
        bits: &Bits,
        hooks: &mut H,
    ) -> Option<DecodeError> {
        let mut nearest = None;
        for form in self.candidates(context, bits, &mut drop) {
            let (strays, pattern) = (self.stray_bits(form, bits), self.pattern(form));
            if !(strays & pattern.key).is_zero() {
                continue;
            }
            let error = match self.write(form, bits, hooks, &mut Discard) {
                Ok(size) => {
                    let reason = "bits are set that no operand takes";
                    DecodeError {
                        form: Some(form),
                        ..DecodeError::new(ErrorKind::StrayBits, size, reason)
                    }
                }
                Err(error) => DecodeError::new(ErrorKind::BadOperand, pattern.size, error.reason),
            };
            // Valid operands count most, then a longer opcode, then fewer stray bits.
            let distance = (error.form.is_none(), Reverse(pattern.key.count()), strays.count());
            if nearest.is_none_or(|(least, _)| distance < least) {
                nearest = Some((distance, error));
            }
        }
        nearest.map(|(_, error)| error)
    }

    fn length(&self, context: u8, bits: &Bits) -> Option<&'static Length> {
        self.extras.lengths.iter().find(|length| {
            length.classes & self.class != 0
                && length.context == context
                && *bits & length.mask == length.value
        })
    }

    /// The size of the target's shortest encoding in a context.
    fn shortest(&self, context: u8) -> u8 {
        let encodings = self.isa.encodings.iter().filter(|encoding| encoding.context == context);
        let frames = encodings.flat_map(|encoding| encoding.frames);
        let own = frames.filter(|(classes, ..)| classes & self.class != 0);
        own.map(|&(_, size, _)| size).min().unwrap_or(self.isa.unit)
    }
}
