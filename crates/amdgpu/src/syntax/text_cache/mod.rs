//! The fast way to list code. However many instructions differ, they are made of few distinct
//! operands, so the text of each operand is worked out once and then copied.
//!
//! A [`Plan`] says which bits of a form belong to each of four runs of operands, and [`Texts`] maps
//! a run and its bits to text. No rule is stated again here: a text is what the engine wrote for the
//! same bits, and whatever is new or out of the ordinary goes to the engine. A wrongly guessed branch
//! costs as much as a copied line, so every instruction takes the same steps: one plan, four texts.

mod asked;
mod plan;
mod texts;

use isaforge_core::bits::Bits;
use isaforge_core::text::CHUNK;

use super::{Symbols, Syntax};
use crate::types::context;
pub(super) use asked::AskedOptions;
use plan::{Plan, RunNumbers, Window, word};
use texts::{Line, Tally, Texts};

/// With more, the cache would leave the processor's caches, and so it starts anew.
const MAX_ENTRIES: usize = 1 << 11;

/// The plans and the texts of one target.
pub(crate) struct OperandTextCache {
    /// By an instruction's highest nine bits, the bits of the opcodes that have been met there.
    opcode_bits: [u32; 512],
    /// By the hash of those bits, a few indices into `entries`, whose first fits nothing.
    groups: Box<[[u16; 4]; MAX_ENTRIES]>,
    entries: Vec<Entry>,
    run_numbers: RunNumbers,
    /// The options of forms that some operand has asked about. Forms that agree in these share their
    /// texts. When an operand asks about another, the cache starts anew with that one added.
    options: u128,
    texts: Texts,
    /// Where lines gather before they are appended to the listing.
    page: Vec<u8>,
}

/// The plan of every instruction that has `value` in the bits of `mask`.
struct Entry {
    mask: [u64; 2],
    value: [u64; 2],
    plan: Option<Plan>,
}

/// A number below `count`, which is a power of two.
#[inline(always)]
fn hash(key: u64, count: usize) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - count.ilog2())) as usize
}

impl OperandTextCache {
    /// A cache for `size` bytes of code.
    pub(crate) fn new(size: usize) -> Self {
        Self {
            options: 0,
            opcode_bits: [0; 512],
            groups: Box::new([[0; 4]; MAX_ENTRIES]),
            entries: vec![Entry { mask: [0; 2], value: [1; 2], plan: None }],
            run_numbers: RunNumbers::default(),
            texts: Texts::new(size),
            page: vec![0; 1 << 12],
        }
    }

    fn clear(&mut self) {
        self.opcode_bits.fill(0);
        self.groups.fill([0; 4]);
        self.entries.truncate(1);
        self.run_numbers.clear();
        self.texts.clear();
    }

    /// Appends a line for each instruction of `code` that ends within `room` bytes, and gives the
    /// size of them all. It stops sooner at one that is left to the engine, or when `out` is full.
    #[inline]
    pub(crate) fn list<Y: Symbols>(
        &mut self,
        syntax: &mut Syntax<Y>,
        code: &[u8],
        room: usize,
        out: &mut Vec<u8>,
    ) -> usize {
        let (mut done, mut has_learnt) = (0, false);
        loop {
            if self.entries.len() == MAX_ENTRIES || self.texts.is_full() {
                self.clear();
            }
            let mut page = std::mem::take(&mut self.page);
            let (size, length, lacking) = self.copy_lines(&code[done..], room - done, &mut page);
            out.extend_from_slice(&page[..length]);
            (self.page, done) = (page, done + size);
            // An instruction's own texts may push each other out.
            let lacking = lacking.filter(|_| size != 0 || !has_learnt);
            has_learnt = lacking.and_then(|bytes| self.learn(syntax, bytes)) == Some(true);
            if out.len() >= CHUNK || !has_learnt && (size == 0 || lacking.is_some()) {
                return done;
            }
        }
    }

    /// Gives the size of the instructions, the length of their lines, and the one that it lacks.
    #[inline(never)]
    fn copy_lines<'c>(
        &self,
        code: &'c [u8],
        room: usize,
        page: &mut [u8],
    ) -> (usize, usize, Option<&'c Window>) {
        let (mut done, mut length) = (0, 0);
        while let (Some(bytes), Some(line)) =
            (code[done..].first_chunk(), page[length..].first_chunk_mut())
        {
            match self.copy_line(bytes, line) {
                Some((size, _)) if done + size > room => break,
                Some((size, written)) => (done, length) = (done + size, length + written),
                None => return (done, length, Some(bytes)),
            }
        }
        (done, length, None)
    }

    /// Gives the instruction's size and the line's length.
    #[inline(always)]
    fn copy_line(&self, bytes: &Window, line: &mut Line) -> Option<(usize, usize)> {
        let plan = self.entries[self.find(bytes)?].plan.as_ref()?;
        line[..plan.head.len()].copy_from_slice(&plan.head);
        let literal = &mut plan.literal(bytes);
        let [first, second, third, rest] = plan.runs.each_ref().map(|run| run.key(bytes));
        // Written out, so that the processor learns each run's habits by themselves.
        let tally = self.texts.put(first, literal, line, plan.tally)?;
        let tally = self.texts.put(second, literal, line, tally)?;
        let tally = self.texts.put(third, literal, line, tally)?;
        let tally = self.texts.put(rest, literal, line, tally)?;
        line[usize::from(u8::try_from(tally.length()).ok()?)] = b'\n';
        let size = usize::from(plan.size) + if literal.is_used { 4 } else { 0 };
        (tally.bus_count() <= plan.bus_room).then_some((size, tally.length() + 1))
    }

    #[inline(always)]
    fn group(&self, bytes: &Window) -> usize {
        let first = word(bytes, 0) as u32;
        hash((first & self.opcode_bits[first as usize >> 23]).into(), MAX_ENTRIES)
    }

    #[inline(always)]
    fn find(&self, bytes: &Window) -> Option<usize> {
        self.groups[self.group(bytes)].iter().map(|&index| usize::from(index)).find(|&index| {
            let Entry { mask, value, .. } = &self.entries[index];
            word(bytes, 0) & mask[0] == value[0] && word(bytes, 8) & mask[1] == value[1]
        })
    }

    /// Adds the plan and the texts that an instruction lacks, and tells whether there were any.
    #[inline(never)]
    fn learn<Y: Symbols>(&mut self, syntax: &mut Syntax<Y>, bytes: &Window) -> Option<bool> {
        let known = self.find(bytes);
        let (index, mut is_news) =
            (known.or_else(|| self.add_entry(syntax, bytes))?, known.is_none());
        let plan = self.entries[index].plan.as_ref()?;
        let (literal, mut line) = (&mut plan.literal(bytes), [0; size_of::<Line>()]);
        syntax.symbols.was_asked();
        for (place, run) in plan.runs.iter().enumerate() {
            if self.texts.put(run.key(bytes), literal, &mut line, Tally::default()).is_none() {
                let (text, tally) = syntax.run_text(plan, place, bytes)?;
                if syntax.asked_options.get() & !self.options != 0 {
                    self.options |= syntax.asked_options.get();
                    self.clear();
                    return None;
                }
                // The same bits of a branch lead to another label in each place.
                if syntax.symbols.was_asked() {
                    self.entries[index].plan = None;
                    return None;
                }
                self.texts.add(run.key(bytes), literal.value, &text, tally)?;
                is_news = true;
            }
        }
        Some(is_news)
    }

    fn add_entry<Y: Symbols>(&mut self, syntax: &mut Syntax<Y>, bytes: &Window) -> Option<usize> {
        let (engine, bits, index) = (syntax.engine, Bits::load(bytes), self.entries.len());
        let (form, Bits([low, high, 0])) = engine.first_form(context::CODE, &bits)? else {
            return None;
        };
        let (mask, value) = ([low, high], [bits.0[0] & low, bits.0[1] & high]);
        self.entries.push(Entry {
            mask,
            value,
            plan: syntax.plan(form, self.options, &mut self.run_numbers),
        });
        self.opcode_bits[bits.0[0] as u32 as usize >> 23] |= engine.pattern(form).key.0[0] as u32;
        let at = self.group(bytes);
        let group = &mut self.groups[at];
        group[group.iter().position(|&entry| entry == 0).unwrap_or(index % group.len())] =
            index as u16;
        Some(index)
    }
}
