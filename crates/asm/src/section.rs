//! The runs of bytes that statements append to.

/// A byte of a section, or the section's end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    /// The index of the section.
    pub section: usize,
    /// The distance in bytes from the section's start.
    pub offset: u64,
}

impl Address {
    /// Returns the address `distance` bytes later in the same section. The offset wraps around.
    #[inline]
    #[must_use]
    pub fn after(self, distance: u64) -> Self {
        Self { offset: self.offset.wrapping_add(distance), ..self }
    }
}

/// A run of bytes that statements append to. A flat binary has only one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Section {
    /// The name that errors call it by.
    pub name: String,
    /// Its contents, unless it holds only zeros.
    pub bytes: Vec<u8>,
    /// Whether it can hold only zeros, as `.bss` does. Those are counted and not stored.
    pub only_zeros: bool,
    /// The largest alignment that was asked for within it.
    pub align: u64,
    /// What an alignment repeats to fill its gap, such as an instruction that does nothing. If it
    /// is empty, the gap is filled with zeros.
    pub padding: Vec<u8>,
    /// How many bytes come before `bytes` without being stored.
    pub(crate) unstored: u64,
}

impl Section {
    /// Creates an empty section that is padded with zeros.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            bytes: Vec::new(),
            only_zeros: false,
            align: 1,
            padding: Vec::new(),
            unstored: 0,
        }
    }

    /// Returns its size in bytes.
    #[inline]
    pub fn size(&self) -> u64 {
        self.unstored + self.bytes.len() as u64
    }
}

/// The least and the greatest number that `size` bytes hold, signed or not.
pub(crate) fn range_of(size: u8) -> (i64, i64) {
    match size {
        1..8 => (-1 << (8 * size - 1), (1 << (8 * size)) - 1),
        _ => (i64::MIN, i64::MAX),
    }
}

/// `value` as a LEB128 number of at least `min_size` bytes.
pub(crate) fn leb128(value: i64, is_signed: bool, min_size: usize) -> Vec<u8> {
    let mut rest = if is_signed { i128::from(value) } else { i128::from(value as u64) };
    let mut bytes = Vec::new();
    loop {
        let byte = rest as u8 & 0x7f;
        let sign_fill = if is_signed && byte & 0x40 != 0 { -1 } else { 0 };
        rest >>= 7;
        if rest == sign_fill && bytes.len() + 1 >= min_size {
            bytes.push(byte);
            return bytes;
        }
        bytes.push(byte | 0x80);
    }
}
