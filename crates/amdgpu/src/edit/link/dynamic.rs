//! The tables in which the loader finds symbols by their names.

use foldhash::HashMap;
use object::elf;
use object::write::elf::GnuHashTable;

use super::symbols::Symbols;
use crate::binary::Home;
use crate::binary::elf_file::encoder;

/// The Bloom filter has this many bits for each symbol, and takes its second bit from this shift of
/// the hash, as `ld.lld`'s does.
const BLOOM_BITS: u32 = 12;
const BLOOM_SHIFT: u32 = 26;
const SYMBOLS_PER_BUCKET: u32 = 4;

pub(super) struct Exports {
    /// Indices into the resolved symbols, in the order of `.dynsym`.
    pub(super) order: Vec<usize>,
    /// The number of each of those in `.dynsym`.
    pub(super) numbers: HashMap<usize, u32>,
    pub(super) hash: Vec<u8>,
    pub(super) gnu_hash: Vec<u8>,
}

impl Exports {
    pub(super) fn new(symbols: &Symbols<'_>) -> Self {
        let name = |index: usize| symbols.all[index].symbol.name.as_bytes();
        let exported = (0..symbols.all.len()).filter(|&index| symbols.all[index].is_exported());
        // GNU's table has only the defined symbols, which come last, in the order of their buckets.
        let (mut order, mut defined): (Vec<usize>, Vec<usize>) =
            exported.partition(|&index| symbols.all[index].symbol.home == Home::Undefined);
        let symbol_count = defined.len() as u32;
        let table = GnuHashTable {
            bucket_count: (symbol_count / SYMBOLS_PER_BUCKET).max(1),
            bloom_count: (symbol_count * BLOOM_BITS / u64::BITS + 1).next_power_of_two(),
            bloom_shift: BLOOM_SHIFT,
            symbol_base: order.len() as u32 + 1,
            symbol_count,
        };
        defined.sort_by_cached_key(|&index| elf::gnu_hash(name(index)) % table.bucket_count);
        let (mut hash, mut gnu_hash) = (Vec::new(), Vec::new());
        encoder()
            .gnu_hash_table(&mut gnu_hash, &table, |at| elf::gnu_hash(name(defined[at as usize])));
        order.extend(defined);

        let count = order.len() as u32 + 1;
        encoder().hash_table(&mut hash, count, count, |number| {
            Some(elf::hash(name(order[number.checked_sub(1)? as usize])))
        });
        let numbers = order.iter().copied().zip(1..).collect();
        Self { order, numbers, hash, gnu_hash }
    }
}
