//! Relocations, and the types that the assembler picks by itself. The grammar names all types.

pub(crate) const ABS32_LO: u32 = 1;
pub(crate) const ABS32_HI: u32 = 2;
pub(crate) const ABS64: u32 = 3;
pub(crate) const REL32: u32 = 4;
pub(crate) const REL64: u32 = 5;
pub(crate) const ABS32: u32 = 6;
pub(crate) const GOTPCREL: u32 = 7;
pub(crate) const GOTPCREL32_LO: u32 = 8;
pub(crate) const GOTPCREL32_HI: u32 = 9;
pub(crate) const REL32_LO: u32 = 10;
pub(crate) const REL32_HI: u32 = 11;
pub(crate) const RELATIVE64: u32 = 13;
pub(crate) const REL16: u32 = 14;

/// Bytes that the linker or the loader fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Relocation {
    pub(crate) offset: u64,
    pub(crate) kind: u32,
    pub(crate) symbol: Option<usize>,
    pub(crate) addend: i64,
}

/// How many bytes a type fills in.
pub(crate) fn size(kind: u32) -> u8 {
    match kind {
        ABS64 | REL64 | RELATIVE64 => 8,
        REL16 => 2,
        _ => 4,
    }
}

/// Whether a type points at the symbol's slot in the global offset table.
pub(crate) fn is_indirect(kind: u32) -> bool {
    matches!(kind, GOTPCREL | GOTPCREL32_LO | GOTPCREL32_HI)
}
