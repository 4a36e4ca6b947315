//! An instruction's bits, the pieces that values are cut from, and its bytes.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitXor, Deref, Not};

/// Up to 32 neighbouring bits of an instruction, and their place in a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub struct Piece {
    pub word: Word,
    pub low: u8,
    pub shift: u8,
    pub mask: u32,
}

/// An index into [`Bits`] that needs no bounds check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub enum Word {
    First,
    Second,
    Third,
}

/// `width` bits from bit `at` of the instruction, which go to bit `shift` of the value.
#[doc(hidden)]
pub const fn piece(at: u8, width: u8, shift: u8) -> Piece {
    let word = [Word::First, Word::Second, Word::Third][at as usize / 64];
    Piece { word, low: at % 64, shift, mask: ((1_u64 << width) - 1) as u32 }
}

impl Piece {
    /// The lowest of its bits in the instruction.
    pub fn start(self) -> u32 {
        self.word as u32 * 64 + u32::from(self.low)
    }

    pub fn width(self) -> u32 {
        self.mask.count_ones()
    }
}

/// The bytes of an instruction, read as one little-endian number.
///
/// The generator renumbers the bits of a big-endian ISA, so the engine knows one order only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[doc(hidden)]
pub struct Bits(pub [u64; 3]);

#[doc(hidden)]
impl Bits {
    /// The size of the longest instruction, in bytes.
    pub const CAPACITY: usize = 24;

    /// Every bit.
    pub const ALL: Self = Self([u64::MAX; 3]);

    /// The first words, with zeros after them.
    #[inline]
    pub const fn from_words(words: &[u64]) -> Self {
        let mut all = [0; 3];
        all.split_at_mut(words.len()).0.copy_from_slice(words);
        Self(all)
    }

    /// The three words, the least significant first.
    #[inline]
    pub fn words(self) -> [u64; 3] {
        self.0
    }

    /// Whether the bit with this number is set.
    pub fn has(self, bit: u32) -> bool {
        self.0[bit as usize / 64] >> (bit % 64) & 1 != 0
    }

    /// The first bytes of `bytes`, with zeros after their end.
    #[inline]
    pub fn load(bytes: &[u8]) -> Self {
        match bytes.first_chunk() {
            Some(window) => Self::of_window(window),
            None => Self::load_short(bytes),
        }
    }

    /// If this were inlined, the compiler would make one call of `memcpy` out of both cases.
    #[cold]
    #[inline(never)]
    fn load_short(bytes: &[u8]) -> Self {
        let mut padded = [0; Self::CAPACITY];
        padded[..bytes.len()].copy_from_slice(bytes);
        Self::of_window(&padded)
    }

    #[inline]
    fn of_window(window: &[u8; Self::CAPACITY]) -> Self {
        Self(std::array::from_fn(|at| u64::from_le_bytes(window.as_chunks().0[at])))
    }

    /// Only the first `size` bytes.
    #[inline]
    pub fn first(self, size: usize) -> Self {
        let mask = |at: usize| match size.saturating_sub(at * 8) {
            8.. => u64::MAX,
            bytes => (1 << (bytes * 8)) - 1,
        };
        Self(std::array::from_fn(|at| self.0[at] & mask(at)))
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.0[0] | self.0[1] | self.0[2] == 0
    }

    /// How many are set.
    pub fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The value that `pieces` hold.
    #[inline]
    pub fn get(&self, pieces: &[Piece]) -> u64 {
        pieces.iter().fold(0, |value, piece| value | self.piece(*piece))
    }

    #[inline]
    pub fn piece(&self, piece: Piece) -> u64 {
        (self.0[piece.word as usize] >> piece.low & u64::from(piece.mask)) << piece.shift
    }

    /// Stores those bits of `value` that `pieces` have room for.
    #[inline]
    pub fn set(&mut self, pieces: &[Piece], value: u64) {
        for piece in pieces {
            let (word, mask) = (&mut self.0[piece.word as usize], u64::from(piece.mask));
            *word = *word & !(mask << piece.low) | (value >> piece.shift & mask) << piece.low;
        }
    }

    /// The first `size` bytes.
    #[inline]
    pub fn encode(self, size: usize) -> Encoded {
        let mut bytes = [0; Self::CAPACITY];
        for (chunk, word) in bytes.as_chunks_mut().0.iter_mut().zip(self.first(size).0) {
            *chunk = word.to_le_bytes();
        }
        Encoded { bytes, size: size as u8 }
    }
}

macro_rules! bitwise {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Bits {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|at| self.0[at].$method(other.0[at])))
            }
        }
    )*};
}

bitwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Bits {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(Not::not))
    }
}

/// The bytes of one instruction, held without allocating. It derefs to a slice.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Encoded {
    bytes: [u8; Bits::CAPACITY],
    size: u8,
}

impl Deref for Encoded {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.size.into()]
    }
}

impl AsRef<[u8]> for Encoded {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::Debug for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02x?}", &**self)
    }
}
