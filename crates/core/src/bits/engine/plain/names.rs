//! The names of a table, ready to be looked up in either direction.
//!
//! A table is a list of names and runs of them, in which the order decides. That is not stated again
//! here: the printer is asked for each value's name, and the parser for each name's value.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;

use super::super::{Engine, NoHooks};
use crate::bits::cursor::Cursor;
use crate::text::Sink;

/// Only so many names of a table are learnt, and only values below it, which bounds the work.
const MAX_NAMES: usize = 1024;

/// Up to 15 bytes of ASCII text in one integer, from the lowest byte up, and their count in the
/// highest. Comparing, hashing and printing it take no loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ShortName(u128);

impl Hash for ShortName {
    /// Half as much to hash is quicker, and the upper half is nearly always just the length.
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0 as u64 ^ (self.0 >> 64) as u64);
    }
}

impl ShortName {
    const CAPACITY: usize = 15;

    pub(super) fn new(text: &[u8]) -> Option<Self> {
        let mut bytes = [0; Self::CAPACITY + 1];
        bytes[..Self::CAPACITY].get_mut(..text.len())?.copy_from_slice(text);
        bytes[Self::CAPACITY] = text.len() as u8;
        text.is_ascii().then_some(Self(u128::from_le_bytes(bytes)))
    }

    /// What `text` has before a blank, a control character or `stop`. If that is too long, the result
    /// equals no other name.
    #[inline(always)]
    pub(super) fn leading(text: &[u8], stop: u8) -> Self {
        if let Some(chunk) = text.first_chunk() {
            const EACH: u64 = u64::from_le_bytes([1; 8]);
            let word = u64::from_le_bytes(*chunk);
            // Subtracting sets the high bit of a byte that is less. It may set those of later bytes
            // too, but only the first counts.
            let blanks = word.wrapping_sub(EACH * u64::from(b' ' + 1));
            let stops = (word ^ (EACH * u64::from(stop))).wrapping_sub(EACH);
            let ends = (blanks | stops) & !word & (EACH << 7);
            if ends != 0 {
                let length = ends.trailing_zeros() / 8;
                let kept = word & ((1 << (8 * length)) - 1);
                return Self(u128::from(kept) | u128::from(length) << (8 * Self::CAPACITY));
            }
        }
        Self::leading_slowly(text, stop)
    }

    #[cold]
    fn leading_slowly(text: &[u8], stop: u8) -> Self {
        let name = text.iter().take(Self::CAPACITY + 1);
        let length = name.take_while(|&&byte| byte > b' ' && byte != stop).count();
        Self::new(&text[..length]).unwrap_or(Self(u128::MAX))
    }

    #[inline]
    pub(super) fn len(self) -> usize {
        (self.0 >> (8 * Self::CAPACITY)) as usize
    }

    #[inline(always)]
    pub(super) fn write<S: Sink>(self, out: &mut S) {
        let length = self.len();
        out.put_word(self.0 as u64, length.min(8));
        if length > 8 {
            out.put_word((self.0 >> 64) as u64, length - 8);
        }
    }
}

/// Some names of one table. Any that is missing is left to the engine.
#[derive(Default)]
pub(super) struct Names {
    values: HashMap<ShortName, u64>,
    /// By value: the name that prints, if it parses to that value again.
    printed: Vec<Option<ShortName>>,
}

impl Names {
    pub(super) fn learn(engine: Engine, table: u8) -> Self {
        let mut names = Self::default();
        let all = engine.entries(table).flat_map(|entry| {
            let first = u64::from(entry.value);
            (first..first + u64::from(entry.count.max(1))).map(move |value| (entry, value))
        });
        for (entry, value) in all.take(MAX_NAMES) {
            let mut text = entry.name.to_owned();
            if let Some(number) = entry.number_of(value) {
                text.put_unsigned(number);
            }
            let Some(name) = ShortName::new(text.as_bytes()) else { continue };
            let mut cursor = Cursor::new(&text, 0);
            let parsed = engine.parse_name(table, &mut cursor, &mut NoHooks);
            if parsed != Ok(Some(value)) || !cursor.rest().is_empty() {
                continue;
            }
            names.values.insert(name, value);

            let mut printed = String::new();
            engine.write_name(table, value, &mut printed);
            if printed == text && value < MAX_NAMES as u64 {
                let value = value as usize;
                names.printed.resize(names.printed.len().max(value + 1), None);
                names.printed[value] = Some(name);
            }
        }
        names
    }

    /// Whether each value from 0 to `max` has a name that prints.
    pub(super) fn has_all_up_to(&self, max: u64) -> bool {
        max < self.printed.len() as u64 && self.printed[..=max as usize].iter().all(Option::is_some)
    }

    /// Reads a name that a blank or `stop` ends.
    #[inline(always)]
    pub(super) fn read(&self, cursor: &mut Cursor<'_>, stop: u8) -> Option<u64> {
        let name = ShortName::leading(cursor.rest(), stop);
        let value = *self.values.get(&name)?;
        cursor.advance(name.len());
        Some(value)
    }

    /// Prints the name of `value`, and tells whether it has one.
    #[inline(always)]
    pub(super) fn write<S: Sink>(&self, value: u64, out: &mut S) -> bool {
        let place = usize::try_from(value).unwrap_or(usize::MAX);
        let Some(&Some(name)) = self.printed.get(place) else { return false };
        name.write(out);
        true
    }
}
