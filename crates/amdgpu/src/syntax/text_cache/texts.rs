//! The table of texts, and the line that they are copied into.
//!
//! It is a hash table of fixed size with two slots for each hash, in which a new text pushes an old
//! one out. A short text lies in its slot, and is copied with one move of all 16 bytes. A text that
//! shows the instruction's literal takes two look-ups: its key leads to a slot with a number of its
//! own, and that number with the literal leads to the text.

/// Beyond these sizes, the table would leave the processor's caches.
const MAX_PAIRS: usize = 1 << 13;
const MAX_TEXT: usize = 1 << 18;

/// A text of up to this many bytes lies in its slot.
const SHORT: usize = 16;
/// The longest text.
const LONG: usize = 96;

/// The longest line that is copied, without its end.
pub(super) const MAX_LINE: usize = 255;

/// Room for a line, and for the spare bytes of a copy.
pub(super) type Line = [u8; MAX_LINE + 1 + LONG];

/// The number of a run of operands, above the [`Key::BITS`] bits that they have.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Key(pub(super) u64);

impl Key {
    pub(super) const BITS: u32 = 48;
    /// Runs are numbered below this.
    pub(super) const RUNS: u64 = 1 << 14;
    /// Marks the slot of a text that takes more than one short copy, so that the usual path has
    /// only the key to test.
    const UNUSUAL: u64 = 1 << 63;
    /// Sets the keys of the second look-up apart from the others.
    const WITH_LITERAL: u64 = 1 << 62;
}

/// What texts add up to, in one number so that one addition counts it all.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally(u32);

impl Tally {
    pub(super) fn new(length: usize, bus_count: u8, has_literal: bool) -> Self {
        Self(length as u32 | u32::from(bus_count) << 16 | u32::from(has_literal) << 24)
    }

    #[inline]
    pub(super) fn length(self) -> usize {
        usize::from(self.0 as u16)
    }

    /// How many sources come over the constant bus.
    #[inline]
    pub(super) fn bus_count(self) -> u8 {
        (self.0 >> 16) as u8
    }

    #[inline]
    fn has_literal(self) -> bool {
        self.0 >> 24 != 0
    }
}

/// The word that follows a form. The tally also tells whether it is used, but only once all texts
/// are loaded, and the processor would wait for that before it starts on the next instruction.
pub(super) struct Literal {
    pub(super) value: u32,
    pub(super) is_used: bool,
}

/// The default is the text of no operands.
#[derive(Clone, Copy, Default)]
struct Slot {
    key: Key,
    tally: Tally,
    /// Where a long text starts, or a number that tells the texts with a literal apart.
    start: u32,
    text: [u8; SHORT],
}

/// The slots of one hash, in one line of the cache. With no more, no input makes a search slow.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Pair([Slot; 2]);

pub(super) struct Texts {
    /// A power of two of them.
    pairs: Vec<Pair>,
    long_texts: Vec<u8>,
}

impl Texts {
    /// A table for `size` bytes of code.
    pub(super) fn new(size: usize) -> Self {
        let count = size.min(MAX_PAIRS).next_power_of_two();
        Self { pairs: vec![Pair::default(); count], long_texts: Vec::new() }
    }

    pub(super) fn clear(&mut self) {
        self.pairs.fill(Pair::default());
        self.long_texts.clear();
    }

    pub(super) fn is_full(&self) -> bool {
        self.long_texts.len() > MAX_TEXT
    }

    #[inline(always)]
    fn home(&self, key: Key) -> usize {
        super::hash(key.0, MAX_PAIRS) & (self.pairs.len() - 1)
    }

    #[inline(always)]
    fn find(&self, key: Key) -> Option<&Slot> {
        self.pairs.get(self.home(key))?.0.iter().find(|slot| slot.key.0 & !Key::UNUSUAL == key.0)
    }

    /// Appends the text of `key` to what `tally` counts.
    #[inline(always)]
    pub(super) fn put(
        &self,
        key: Key,
        literal: &mut Literal,
        line: &mut Line,
        tally: Tally,
    ) -> Option<Tally> {
        // A line that is too long wraps round here, and is refused when it is complete.
        let room = &mut line[tally.length() % (MAX_LINE + 1)..];
        let Pair([first, second]) = self.pairs.get(self.home(key))?;
        let mut slot = std::hint::select_unpredictable(first.key == key, first, second);
        if slot.key != key {
            slot = self.put_unusual(key, literal.value, room.first_chunk_mut()?)?;
            literal.is_used |= slot.tally.has_literal();
        }
        room[..SHORT].copy_from_slice(&slot.text);
        Some(Tally(tally.0 + slot.tally.0))
    }

    /// The slot of the text of `key`, in an instruction that `literal` follows.
    #[inline(always)]
    fn find_text(&self, key: Key, literal: u32) -> Option<&Slot> {
        let slot = self.find(key)?;
        if slot.tally.has_literal() { self.find(slot.with_literal(literal)) } else { Some(slot) }
    }

    pub(super) fn has(&self, key: Key, literal: u32) -> bool {
        self.find_text(key, literal).is_some()
    }

    #[inline(always)]
    fn put_unusual(&self, key: Key, literal: u32, room: &mut [u8; LONG]) -> Option<&Slot> {
        let slot = self.find_text(key, literal)?;
        if slot.tally.length() > SHORT {
            *room = *self.long_texts.get(slot.start as usize..)?.first_chunk()?;
        }
        Some(slot)
    }

    /// Adds a text, and returns whether it was short enough for that.
    pub(super) fn add(&mut self, mut key: Key, literal: u32, text: &[u8], tally: Tally) -> bool {
        if text.len() > LONG {
            return false;
        }
        let mut padded = [0; LONG];
        padded[..text.len()].copy_from_slice(text);
        if tally.has_literal() {
            let mark = self.find(key).copied().unwrap_or_else(|| {
                // Storing a byte gives it a number that no other slot has.
                let mark = Slot { key, tally, start: self.store(&[0]), ..Slot::default() };
                self.place(mark, true)
            });
            key = mark.with_literal(literal);
        }
        let is_long = text.len() > SHORT;
        let start = if is_long { self.store(&padded) } else { 0 };
        let text = std::array::from_fn(|at| padded[at]);
        self.place(Slot { key, tally, start, text }, is_long);
        true
    }

    fn store(&mut self, text: &[u8]) -> u32 {
        self.long_texts.extend_from_slice(text);
        (self.long_texts.len() - text.len()) as u32
    }

    /// The oldest text of the pair gives way, unless it is that of no operands.
    fn place(&mut self, mut slot: Slot, is_unusual: bool) -> Slot {
        let (home, kept) = (self.home(slot.key), self.home(Key::default()));
        slot.key.0 |= if is_unusual { Key::UNUSUAL } else { 0 };
        let Pair([newest, oldest]) = &mut self.pairs[home];
        *oldest = if home == kept { Slot::default() } else { *newest };
        *newest = slot;
        slot
    }
}

impl Slot {
    #[inline]
    fn with_literal(&self, literal: u32) -> Key {
        Key(Key::WITH_LITERAL | u64::from(self.start) << 32 | u64::from(literal))
    }
}
