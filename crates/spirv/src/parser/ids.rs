//! Giving numbers to the names of ids.

use foldhash::HashSet;
use isaforge_core::bits::cursor::is_word_byte;
use isaforge_core::interner::Interner;
use isaforge_core::number::parse_integer;

use super::KEEP_IDS;
use super::lexer::Lexer;
use crate::id_map::IdMap;

/// Names get numbers from 1 in the order in which they are met, around the reserved ones.
#[derive(Default)]
pub(super) struct Ids {
    table: Table,
    preserves_numbers: bool,
    reserved: HashSet<u32>,
    last: u32,
    /// One more than the greatest id so far.
    pub(super) bound: u32,
}

/// The id of each name.
#[derive(Default)]
struct Table {
    /// For names such as `%17`, which most ids of a listing have. Zero until one is met.
    by_number: IdMap<u32>,
    names: Interner,
    /// For each of `names`.
    by_name: Vec<u32>,
}

impl Table {
    #[inline]
    fn slot(&mut self, name: &[u8]) -> Option<&mut u32> {
        if let Some(number) = plain_decimal(name) {
            return Some(self.by_number.slot(number));
        }
        let (number, is_new) = self.names.insert(name);
        self.by_name.extend(is_new.then_some(0));
        let is_valid = || !name.is_empty() && name.iter().all(|&byte| is_word_byte(byte));
        Some(&mut self.by_name[number]).filter(|id| **id != 0 || is_valid())
    }
}

/// About the fewest bytes of text that a listing has for each id.
pub(super) const BYTES_PER_ID: usize = 16;

impl Ids {
    pub(super) fn new(text: &[u8], preserves_numbers: bool) -> Self {
        let mut ids = Self {
            table: Table { by_number: IdMap::new(text.len() / BYTES_PER_ID), ..Table::default() },
            preserves_numbers,
            ..Self::default()
        };
        // The search of `str` is many times faster than a scan of the tokens.
        let may_keep_ids = std::str::from_utf8(text).map_or(true, |text| text.contains(KEEP_IDS));
        if !preserves_numbers && !may_keep_ids {
            return ids;
        }
        let (mut numbers, mut has_names) = (Vec::new(), false);
        Lexer::scan(text, |token| {
            if let Some(name) = token.after(b'%').filter(|_| preserves_numbers) {
                numbers.extend(number_of(name));
                has_names |= number_of(name).is_none();
            } else if let Some(pairs) = token.text.strip_prefix(KEEP_IDS.as_bytes()) {
                pairs.split(u8::is_ascii_whitespace).for_each(|pair| _ = ids.keep(pair));
            }
        });
        if has_names {
            ids.reserved.extend(numbers);
        }
        ids
    }

    /// Takes in `%name=number`.
    fn keep(&mut self, pair: &[u8]) -> Option<()> {
        let (name, number) = pair
            .strip_prefix(b"%")?
            .split_at_checked(pair.iter().position(|&byte| byte == b'=')? - 1)?;
        let id = number_of(&number[1..])?;
        if self.reserved.insert(id) {
            *self.table.slot(name)? = id;
        }
        self.bound = self.bound.max(id.saturating_add(1));
        Some(())
    }

    /// The id of `name`, which stands after a `%`; none if it is no valid name.
    #[inline]
    pub(super) fn get(&mut self, name: &[u8]) -> Option<u32> {
        let id = match self.preserves_numbers.then(|| number_of(name)).flatten() {
            Some(id) => id,
            None => {
                let slot = self.table.slot(name)?;
                if *slot != 0 {
                    return Some(*slot);
                }
                self.last += 1;
                while self.reserved.contains(&self.last) {
                    self.last += 1;
                }
                *slot = self.last;
                self.last
            }
        };
        self.bound = self.bound.max(id.saturating_add(1));
        Some(id)
    }

    /// Makes new names count on from `last`, so that they miss the ids in raw words.
    pub(super) fn start_after(&mut self, last: u32) {
        self.last = last;
    }
}

/// The number that `name` is the one plain spelling of.
#[inline]
fn plain_decimal(name: &[u8]) -> Option<u32> {
    if !matches!(name, [b'1'..=b'9', ..]) || name.len() > 9 {
        return None;
    }
    name.iter().try_fold(0, |number, byte| {
        byte.is_ascii_digit().then(|| number * 10 + u32::from(byte - b'0'))
    })
}

/// The number that `spirv-as` reads in `name`: decimal, octal or hexadecimal.
#[inline]
fn number_of(name: &[u8]) -> Option<u32> {
    plain_decimal(name).or_else(|| match name {
        [b'0', b'b' | b'B', ..] => None,
        _ => parse_integer(name).ok()?.try_into().ok(),
    })
}
