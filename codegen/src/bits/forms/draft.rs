//! A form while it is being built, which keeps track of who has each of its bits.

use std::rc::Rc;

use isaforge_core::bits::Bits;
use isaforge_core::bits::v1::Layout as Marks;

use crate::bits::encodings::{Encoding, mask, pieces};
use crate::bits::model::{Kind, Operand, Twin};
use crate::bits::signatures::{Call, Chain, Combination};
use crate::bits::source::Word;
use crate::bits::targets::View;

pub(super) struct Draft<'d, 't, 'a> {
    pub(super) view: &'d View<'t, 'a>,
    pub(super) call: &'d Call<'a>,
    pub(super) options: u128,
    pub(super) encoding: Rc<Encoding<'a>>,
    /// The bits that tell the form from others.
    pub(super) key: Bits,
    /// The values of those, and the defaults of all others.
    pub(super) value: Bits,
    /// The bits that some operand has.
    pub(super) taken: Bits,
    /// The bits that an operand has and does not share.
    exclusive: Bits,
    pub(super) marks: u8,
    /// Their kinds are not in the pool yet.
    pub(super) operands: Vec<(Operand, Kind)>,
}

impl<'d, 't, 'a> Draft<'d, 't, 'a> {
    /// A form with its fixed bits and its defaults, and no operand yet.
    pub(super) fn new(
        view: &'d View<'t, 'a>,
        call: &'d Call<'a>,
        options: u128,
        encoding: Rc<Encoding<'a>>,
        chain: &Chain<'a>,
        combination: &Combination<'a>,
    ) -> Self {
        let (mut key, mut value, report) = (encoding.key, encoding.value, view.source().report);
        // From the included form outwards, so that the one that includes it has the last word.
        for link in chain.iter().rev() {
            encoding.assign(view, link.file, &link.value.defaults, 0, &mut value);
            key = key | encoding.assign(view, link.file, &link.value.fixed, 0, &mut value);
        }
        for taken in &combination.taken {
            for (field, choice) in &taken.alternative.value.fixed {
                let Some(&number) = view.choose(taken.alternative.file, choice) else { continue };
                let field = taken.alternative.word(field);
                let text = &field.text.replace('*', &taken.operand);
                key = key | encoding.store(Word { text, ..field }, number, 0, &mut value, report);
            }
        }
        key = key | encoding.assign(view, call.fixed.file, call.fixed.value, 0, &mut value);
        Self {
            view,
            call,
            options,
            encoding,
            key,
            value,
            taken: Bits::default(),
            exclusive: Bits::default(),
            marks: 0,
            operands: Vec::new(),
        }
    }

    /// Whether a condition holds for this form, on the targets at hand.
    pub(super) fn holds(&self, condition: Word<'_>) -> bool {
        self.call.holds(self.view, condition, self.options)
    }

    /// Takes the fields that `same` says repeat others.
    pub(super) fn add_twins(&mut self, chain: &Chain<'a>) -> Option<Vec<Twin>> {
        let (report, mut twins) = (self.view.source().report, Vec::new());
        for link in chain {
            for (copy, original) in &link.value.same {
                let name = link.word(copy);
                let copy = self.encoding.places(name, 0, report)?;
                let original = self.encoding.places(link.word(original), 0, report)?;
                if copy.len() != original.len() {
                    return report
                        .fail(name.span, "two fields that are the same have as many bits");
                }
                self.take(mask(&copy), false, name);
                twins.push(Twin { copy: pieces(&copy, 0), original: pieces(&original, 0) });
            }
        }
        Some(twins)
    }

    /// Notes `bare` and `parse_only`, which any form of the chain may ask for.
    pub(super) fn add_marks(&mut self, chain: &Chain<'a>) {
        for link in chain {
            if link.value.bare.as_ref().is_some_and(|bare| self.holds(link.word(bare))) {
                self.marks |= Marks::BARE;
            }
            if link.value.parse_only {
                self.marks |= Marks::PARSE_ONLY;
            }
        }
    }

    /// Gives `bits` to the operand `name`, and reports those that it cannot have.
    pub(super) fn take(&mut self, bits: Bits, shares: bool, name: Word<'_>) {
        let report = self.view.source().report;
        if !(bits & self.key).is_zero() {
            report.error(name.span, format!("`{}` has bits that the form fixes", name.text));
        }
        if shares {
            self.marks |= Marks::SHARED;
        } else if !(bits & self.exclusive).is_zero() {
            report.error(name.span, format!("`{}` has bits of another operand", name.text));
        } else {
            self.exclusive = self.exclusive | bits;
        }
        self.taken = self.taken | bits;
    }

    /// The bits that neither an operand nor a hook may change.
    pub(super) fn fixed_bits(&self) -> Bits {
        (!(self.taken | self.encoding.open)).first(self.encoding.size.into()) | self.key
    }
}
