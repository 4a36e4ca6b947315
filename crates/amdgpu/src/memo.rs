//! The text of instructions that were printed before. Copying one takes half the time of decoding
//! it, which pays in large objects whose kernels resemble each other, and costs little in others.

use crate::Instruction;
use crate::tables::option;

/// Beyond these sizes, the memo would leave the processor's caches.
const MAX_SLOTS: usize = 1 << 17;
const MAX_TEXT: usize = 4 << 20;

/// Most texts are copied as this many bytes, which takes no call and no loop.
const STRIDE: usize = 64;

/// An instruction of up to three words, and the range of its text.
#[derive(Clone, Copy, Default)]
struct Slot {
    words: [u32; 3],
    /// From the lowest bit: how many words there are (2), the text's length (8) and its start.
    rest: u32,
}

/// A hash table with open addressing, for one target. It starts anew when it is full.
pub(crate) struct Memo {
    /// A power of two of them, once there is an instruction.
    slots: Vec<Slot>,
    capacity: usize,
    count: usize,
    /// The texts, and then `STRIDE` spare bytes.
    texts: Vec<u8>,
    /// By `class`, whether the last such instruction had more than one word.
    is_long: [bool; 1024],
}

/// What mostly tells an instruction's size: its encoding, and whether its first source is a literal.
#[inline]
fn class(first: u32) -> usize {
    (first >> 23 << 1 | u32::from(first as u8 == u8::MAX)) as usize
}

impl Memo {
    /// A memo for `size` bytes of code.
    pub(crate) fn new(size: usize) -> Self {
        let capacity = (size / 8).clamp(16, MAX_SLOTS).next_power_of_two();
        Self { slots: Vec::new(), capacity, count: 0, texts: Vec::new(), is_long: [false; 1024] }
    }

    /// The first slot to try. The third word does not count, since only the slot tells if it is one.
    #[inline]
    fn home(&self, [first, second, _]: [u32; 3], is_long: bool) -> usize {
        let key = u64::from(first) | u64::from(if is_long { second } else { 0 }) << 32;
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - self.capacity.ilog2())) as usize
    }

    /// The slots that an instruction may take. They are few, so that no input makes a search slow.
    #[inline]
    fn places(&self, words: [u32; 3], is_long: bool) -> impl Iterator<Item = usize> + use<> {
        let (home, mask) = (self.home(words, is_long), self.capacity - 1);
        (0..8).map(move |step| (home + step) & mask)
    }

    #[inline]
    fn find(&self, words: [u32; 3], is_long: bool) -> Option<u32> {
        let slots = self.places(words, is_long).map_while(|at| self.slots.get(at));
        let is_match = |slot: &&Slot| {
            let (count, differs) = (slot.rest & 3, |at: usize| slot.words[at] != words[at]);
            !(differs(0) | (count > 1) & differs(1) | (count > 2) & differs(2))
        };
        slots.take_while(|slot| slot.rest != 0).find(is_match).map(|slot| slot.rest)
    }

    /// Appends the text of the instruction that `code` starts with, and gives its size.
    #[inline]
    pub(crate) fn repeat(&self, code: &[u8], out: &mut Vec<u8>) -> Option<usize> {
        let words = code.as_chunks().0.first_chunk()?.map(u32::from_le_bytes);
        let is_long = self.is_long[class(words[0])];
        let found = self.find(words, is_long).or_else(|| self.find(words, !is_long))? as usize;
        let (text, length) = (&self.texts[found >> 10..], found >> 2 & 0xff);
        if length <= STRIDE {
            let end = out.len() + length;
            out.extend_from_slice(&text[..STRIDE]);
            out.truncate(end);
        } else {
            out.extend_from_slice(&text[..length]);
        }
        Some(found % 4 * 4)
    }

    #[inline]
    pub(crate) fn add(&mut self, instruction: &Instruction, text: &[u8]) {
        let ([low, high, _], count) = (instruction.bits.0, instruction.size() / 4);
        if count > 3 || text.len() > 0xff || instruction.has(option::PREFIX) {
            return;
        }
        if self.slots.is_empty() || self.count > self.capacity / 2 || self.texts.len() >= MAX_TEXT {
            self.slots.clear();
            self.slots.resize(self.capacity, Slot::default());
            self.texts.reserve((self.capacity * 24).saturating_sub(self.texts.len()));
            self.texts.resize(STRIDE, 0);
            self.count = 0;
        }
        let (words, start) =
            ([low as u32, (low >> 32) as u32, high as u32], self.texts.len() - STRIDE);
        self.is_long[class(words[0])] = count > 1;
        if let Some(free) = self.places(words, count > 1).find(|&at| self.slots[at].rest == 0) {
            self.slots[free] = Slot { words, rest: (start << 10 | text.len() << 2 | count) as u32 };
            self.count += 1;
            self.texts.truncate(start);
            self.texts.extend_from_slice(text);
            self.texts.extend_from_slice(&[0; STRIDE]);
        }
    }
}
