//! The fast way to list code. However many instructions differ, they are made of few distinct
//! operands, so the text of each operand is worked out once and then copied.
//!
//! A [`Plan`] says which bits of a form belong to each of four runs of operands, and [`Texts`] maps
//! a run and its bits to text. No rule is stated again here: a text is what the engine wrote for the
//! same bits, and whatever is new or out of the ordinary goes to the engine. A wrongly guessed branch
//! costs as much as a copied line, so every instruction takes the same steps: one plan, four texts.
//!
//! ```text
//! v_fma_f32 v1, v2, -s3, v4 clamp
//! \_______/\_/\__/\___/\________/
//!   head    1   2    3      4        the runs
//! ```

mod asked;
mod plan;
mod texts;

use isaforge_core::bits::Bits;
use isaforge_core::bits::engine::FirstForm;
use isaforge_core::text::CHUNK;

use super::{Symbols, Syntax};
use crate::types::context;
pub(super) use asked::AskedOptions;
use plan::{Offset, Plan, RunNumbers, Window};
use texts::{Line, MAX_LINE, Texts};

/// With more, the cache would leave the processor's caches, and so it starts anew.
const MAX_ENTRIES: usize = 1 << 11;

/// The decoder's tree starts with up to these bits, so they tell entries apart even where they hold
/// an operand.
const HIGHEST_BITS: u32 = !0 << 22;

/// With few entries for each group, most searches end at their first.
const GROUPS: usize = 4 * MAX_ENTRIES;

/// The plans and the texts of one target.
pub(crate) struct OperandTextCache {
    /// By an instruction's highest nine bits, which tell its encoding: the bits of its first word
    /// that hold the opcodes that have been met there.
    opcode_bits: [u32; 512],
    /// By the hash of those bits, a few indices into `entries`. A free place has index 0.
    groups: Box<[[u16; 4]; GROUPS]>,
    /// The first matches no instruction, so that a search need not test for free places.
    entries: Vec<Entry>,
    run_numbers: RunNumbers,
    /// The options of forms that some operand has asked about. Forms that agree in these share their
    /// texts. When an operand asks about another, the cache starts anew with that one added.
    options: u128,
    texts: Texts,
    /// Where lines gather before they are appended to the listing.
    page: Vec<u8>,
    /// The text that is being learnt.
    scratch: Vec<u8>,
}

/// The plan of every instruction that has `value` in the bits of `mask`.
struct Entry {
    mask: [u64; 2],
    value: [u64; 2],
    /// `None` if those instructions are left to the engine.
    plan: Option<Plan>,
}

/// An entry, and its index.
struct Found<'c> {
    index: usize,
    entry: &'c Entry,
}

/// The lines of one page.
struct Page<'c> {
    copied: Copied,
    /// The next instruction, if the page ends because the cache lacks a part of it.
    lacking: Option<&'c Window>,
}

/// How far lines have been copied.
#[derive(Clone, Copy)]
struct Copied {
    /// The bytes of code.
    size: usize,
    /// The bytes of text.
    length: usize,
}

/// A number below `count`, which is a power of two, by Fibonacci hashing.
#[inline(always)]
fn hash(key: u64, count: usize) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - count.ilog2())) as usize
}

impl OperandTextCache {
    /// A cache for `size` bytes of code.
    pub(crate) fn new(size: usize) -> Self {
        Self {
            options: 0,
            opcode_bits: [HIGHEST_BITS; 512],
            groups: Box::new([[0; 4]; GROUPS]),
            entries: vec![Entry { mask: [0; 2], value: [1; 2], plan: None }],
            run_numbers: RunNumbers::default(),
            texts: Texts::new(size),
            page: vec![0; 1 << 12],
            scratch: Vec::new(),
        }
    }

    fn clear(&mut self) {
        self.opcode_bits.fill(HIGHEST_BITS);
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
        let mut done = 0;
        let mut has_just_learnt = false;
        loop {
            if self.entries.len() == MAX_ENTRIES || self.texts.is_full() {
                self.clear();
            }
            let mut page = std::mem::take(&mut self.page);
            let Page { copied, lacking } = self.copy_lines(&code[done..], room - done, &mut page);
            out.extend_from_slice(&page[..copied.length]);
            self.page = page;
            done += copied.size;
            let can_go_on = match lacking {
                None => copied.size != 0,
                // An instruction's own texts may push each other out, and it would be learnt forever.
                Some(_) if has_just_learnt && copied.size == 0 => false,
                Some(bytes) => self.learn(syntax, bytes),
            };
            if !can_go_on || out.len() >= CHUNK {
                return done;
            }
            has_just_learnt = lacking.is_some();
        }
    }

    /// Fills `page` with lines.
    #[inline(never)]
    fn copy_lines<'c>(&self, code: &'c [u8], room: usize, page: &mut [u8]) -> Page<'c> {
        let (mut rest, mut free) = (code, &mut *page);
        // What must be left of the code after each instruction.
        let beyond = code.len() - room;
        let mut lacking = None;
        while let (Some(bytes), Some(line)) = (rest.first_chunk(), free.first_chunk_mut()) {
            let Some(one) = self.copy_line(bytes, line) else {
                lacking = Some(bytes);
                break;
            };
            if rest.len() - one.size < beyond {
                break;
            }
            (rest, free) = (&rest[one.size..], &mut free[one.length..]);
        }
        let unused = free.len();
        let copied = Copied { size: code.len() - rest.len(), length: page.len() - unused };
        Page { copied, lacking }
    }

    /// Writes the line of one instruction, if the cache has all its parts.
    #[inline(always)]
    fn copy_line(&self, bytes: &Window, line: &mut Line) -> Option<Copied> {
        let plan = self.find(bytes)?.entry.plan.as_ref()?;
        line[..plan.head.len()].copy_from_slice(&plan.head);
        let literal = &mut plan.literal(bytes);
        let [first, second, third, rest] = &plan.runs;
        // Written out, so that the processor learns each run's habits by themselves.
        let tally = self.texts.put(first.key(bytes), literal, line, plan.tally)?;
        let tally = self.texts.put(second.key(bytes), literal, line, tally)?;
        let tally = self.texts.put(third.key(bytes), literal, line, tally)?;
        let tally = self.texts.put(rest.key(bytes), literal, line, tally)?;
        // Only the engine knows whether two of the sources are the same one.
        if tally.length() > MAX_LINE || tally.bus_count() > plan.bus_room {
            return None;
        }
        line[tally.length()] = b'\n';
        let size = plan.size as usize + if literal.is_used { 4 } else { 0 };
        Some(Copied { size, length: tally.length() + 1 })
    }

    /// The index of the group in which an instruction's entry would be.
    #[inline(always)]
    fn group(&self, bytes: &Window) -> usize {
        let first = Offset::Zero.read(bytes) as u32;
        hash((first & self.opcode_bits[first as usize >> 23]).into(), GROUPS)
    }

    #[inline(always)]
    fn find(&self, bytes: &Window) -> Option<Found<'_>> {
        let (low, high) = (Offset::Zero.read(bytes), Offset::Eight.read(bytes));
        for &index in &self.groups[self.group(bytes)] {
            let entry = self.entries.get(usize::from(index))?;
            if low & entry.mask[0] == entry.value[0] && high & entry.mask[1] == entry.value[1] {
                return Some(Found { index: index.into(), entry });
            }
        }
        None
    }

    /// Adds the plan and the texts that an instruction lacks, and returns whether another try at
    /// copying its line is worth while.
    #[inline(never)]
    fn learn<Y: Symbols>(&mut self, syntax: &mut Syntax<Y>, bytes: &Window) -> bool {
        let known = self.find(bytes).map(|found| found.index);
        let Some(index) = known.or_else(|| self.add_entry(syntax, bytes)) else { return false };
        let Some(plan) = &self.entries[index].plan else { return false };
        let mut has_added = known.is_none();
        let literal = plan.literal(bytes).value;
        // Asking forgets what earlier instructions have asked.
        syntax.symbols.was_asked();
        for (place, run) in plan.runs.iter().enumerate() {
            if self.texts.has(run.key(bytes), literal) {
                continue;
            }
            self.scratch.clear();
            let Some(tally) = syntax.run_text(plan, place, bytes, &mut self.scratch) else {
                return false;
            };
            if syntax.asked_options.get() & !self.options != 0 {
                self.options |= syntax.asked_options.get();
                self.clear();
                return false;
            }
            // The same bits of a branch lead to another label in each place.
            if syntax.symbols.was_asked() {
                self.entries[index].plan = None;
                return false;
            }
            if !self.texts.add(run.key(bytes), literal, &self.scratch, tally) {
                return false;
            }
            has_added = true;
        }
        has_added
    }

    /// Adds the entry for an instruction's form, if its first 16 bytes tell that form.
    fn add_entry<Y: Symbols>(&mut self, syntax: &mut Syntax<Y>, bytes: &Window) -> Option<usize> {
        let (engine, bits, index) = (syntax.engine, Bits::load(bytes), self.entries.len());
        let FirstForm { form, deciding } = engine.first_form(context::CODE, &bits)?;
        let [low_mask, high_mask, 0] = deciding.words() else { return None };
        let [low, high, _] = (bits & deciding).words();
        let plan = syntax.plan(form, self.options, &mut self.run_numbers);
        self.entries.push(Entry { mask: [low_mask, high_mask], value: [low, high], plan });

        let [key, ..] = engine.pattern(form).key.words();
        self.opcode_bits[Offset::Zero.read(bytes) as u32 as usize >> 23] |= key as u32;
        let group = self.group(bytes);
        let group = &mut self.groups[group];
        // In a full group, any one gives way.
        let free = group.iter().position(|&entry| entry == 0);
        group[free.unwrap_or(index % group.len())] = index as u16;
        Some(index)
    }
}
