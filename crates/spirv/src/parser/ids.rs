//! Giving numbers to the names of ids.

use foldhash::HashSet;
use isaforge_core::interner::Interner;
use isaforge_core::number::parse_integer;

use super::KEEP_IDS;
use super::lexer::{self, Token};
use crate::id_map::IdMap;

/// Names get numbers from 1 in the order in which they are met, around the reserved ones.
#[derive(Default)]
pub(super) struct Ids {
    table: Table,
    preserves_numbers: bool,
    counter: Counter,
}

/// Hands out the numbers.
#[derive(Default)]
struct Counter {
    reserved: HashSet<u32>,
    last: u32,
    bound: u32,
}

impl Counter {
    /// The id in `slot`, which gets the next free number if it has none.
    #[inline(always)]
    fn fill(&mut self, slot: &mut u32) -> u32 {
        if *slot == 0 {
            self.last += 1;
            if !self.reserved.is_empty() {
                self.pass_reserved();
            }
            *slot = self.last;
            self.bound = self.bound.max(self.last.saturating_add(1));
        }
        *slot
    }

    #[cold]
    fn pass_reserved(&mut self) {
        while self.reserved.contains(&self.last) {
            self.last += 1;
        }
    }
}

/// The id of each name, which is zero until the name is met.
#[derive(Default)]
struct Table {
    /// For names such as `%17`, which most ids of a listing have.
    by_number: IdMap<u32>,
    names: Interner,
    /// For each of `names`.
    by_name: Vec<u32>,
}

impl Table {
    /// None if `token` is no id.
    fn slot(&mut self, token: Token<'_>) -> Option<&mut u32> {
        if token.number != 0 {
            return Some(self.by_number.slot(token.number));
        }
        if token.is_id() { Some(self.named_slot(token.text)) } else { None }
    }

    fn named_slot(&mut self, name: &[u8]) -> &mut u32 {
        let (number, is_new) = self.names.insert(name);
        if is_new {
            self.by_name.push(0);
        }
        &mut self.by_name[number]
    }
}

/// About the fewest bytes of text that a listing has for each id.
pub(super) const BYTES_PER_ID: usize = 16;

impl Ids {
    /// Makes room for the ids of a text of `length` bytes.
    pub(super) fn new(length: usize) -> Self {
        let table = Table { by_number: IdMap::new(length / BYTES_PER_ID), ..Table::default() };
        Self { table, ..Self::default() }
    }

    /// First scans `text` for the numbers that its comments keep, and for its numeric ids if those
    /// are to be preserved.
    pub(super) fn with_reserved(text: &[u8], preserves_numbers: bool) -> Self {
        let mut ids = Self { preserves_numbers, ..Self::new(text.len()) };
        let (mut numbers, mut has_names) = (Vec::new(), false);
        for token in lexer::scan(text) {
            if preserves_numbers && token.after(b'%').is_some() {
                numbers.extend(number_of(token));
                has_names |= number_of(token).is_none();
            } else if let Some(pairs) = token.text.strip_prefix(KEEP_IDS.as_bytes()) {
                pairs.split(u8::is_ascii_whitespace).for_each(|pair| ids.keep(pair));
            }
        }
        if has_names {
            ids.counter.reserved.extend(numbers);
        }
        ids
    }

    /// Takes in `%name=number`. Anything else is only a comment.
    fn keep(&mut self, pair: &[u8]) {
        let Some(equals) = pair.iter().position(|&byte| byte == b'=') else { return };
        let (name, number) =
            (lexer::scan(&pair[..equals]).next(), parse_number(&pair[equals + 1..]));
        let (Some(slot), Some(id)) = (name.and_then(|name| self.table.slot(name)), number) else {
            return;
        };
        if self.counter.reserved.insert(id) {
            *slot = id;
        }
        self.preserved(id);
    }

    /// The id that `token` names, if it is an id.
    pub(super) fn get(&mut self, token: Token<'_>) -> Option<u32> {
        if self.preserves_numbers
            && let Some(id) = number_of(token)
        {
            return Some(self.preserved(id));
        }
        Some(self.counter.fill(self.table.slot(token)?))
    }

    /// The id of `%number`, where the number has no leading zero and at most seven digits.
    #[inline(always)]
    pub(super) fn numbered(&mut self, number: u32) -> u32 {
        if self.preserves_numbers {
            return self.preserved(number);
        }
        self.counter.fill(self.table.by_number.slot(number))
    }

    /// The id of `name`, which is `%` and a word that does not start with a digit.
    #[inline]
    pub(super) fn named(&mut self, name: &[u8]) -> u32 {
        self.counter.fill(self.table.named_slot(name))
    }

    fn preserved(&mut self, id: u32) -> u32 {
        self.counter.bound = self.counter.bound.max(id.saturating_add(1));
        id
    }

    /// One more than the greatest id so far.
    pub(super) fn bound(&self) -> u32 {
        self.counter.bound
    }

    /// Makes new names count on from `last`, so that they miss the ids in raw words.
    pub(super) fn start_after(&mut self, last: u32) {
        self.counter.last = last;
    }
}

/// The number that `spirv-as` reads in an id.
fn number_of(token: Token<'_>) -> Option<u32> {
    if token.number != 0 { Some(token.number) } else { parse_number(token.after(b'%')?) }
}

/// A decimal, octal or hexadecimal number.
fn parse_number(text: &[u8]) -> Option<u32> {
    match text {
        [b'0', b'b' | b'B', ..] => None,
        _ => parse_integer(text).ok()?.try_into().ok(),
    }
}
