//! Relocations, and the types that the assembler picks by itself. The grammar names all types.

pub(crate) const NONE: u32 = 0;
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

/// What `llvm-mc` leaves in a branch that has a relocation: a branch to itself.
pub(crate) const BLANK_BRANCH: [u8; 2] = [0xff; 2];

/// Bytes that the linker or the loader fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Relocation {
    pub(crate) offset: u64,
    pub(crate) kind: u32,
    pub(crate) symbol: Option<usize>,
    pub(crate) addend: i64,
}

impl Relocation {
    /// The bytes that it fills in, among those of its section.
    pub(super) fn field<'d>(&self, data: &'d mut [u8]) -> Option<&'d mut [u8]> {
        data.get_mut(self.offset as usize..)?.get_mut(..size(self.kind).into())
    }
}

/// How many bytes a type fills in.
pub(crate) fn size(kind: u32) -> u8 {
    match kind {
        ABS64 | REL64 | RELATIVE64 => 8,
        REL16 => 2,
        NONE => 0,
        _ => 4,
    }
}

/// Whether a type points at the symbol's slot in the global offset table.
pub(crate) fn is_indirect(kind: u32) -> bool {
    matches!(kind, GOTPCREL | GOTPCREL32_LO | GOTPCREL32_HI)
}

/// What a type that counts from its own place fills in for `distance` bytes, if it is such a type.
pub(crate) fn of_distance(kind: u32, distance: i64) -> Option<i64> {
    match kind {
        // A branch counts words from its end.
        REL16 => Some(distance / 4 - 1),
        REL32 | REL64 => Some(distance),
        REL32_LO => Some(distance & 0xffff_ffff),
        REL32_HI => Some(distance >> 32),
        _ => None,
    }
}

/// Takes the addend out of the bytes that a relocation fills in, and leaves them blank. Outside HSA,
/// an object has it there and not in the relocation.
pub(super) fn take_addend(kind: u32, field: &mut [u8]) -> i64 {
    let addend = match *field {
        [low, high] => (i64::from(i16::from_le_bytes([low, high])) + 1) * 4,
        [first, second, third, fourth] => i32::from_le_bytes([first, second, third, fourth]).into(),
        _ => field.first_chunk().map_or(0, |&bytes| i64::from_le_bytes(bytes)),
    };
    put_addend(kind, field, 0);
    addend
}

pub(super) fn put_addend(kind: u32, field: &mut [u8], addend: i64) {
    let value = if kind == REL16 { addend / 4 - 1 } else { addend };
    field.copy_from_slice(&value.to_le_bytes()[..field.len()]);
}

/// Whether the bytes that a relocation fills in can hold its addend.
pub(super) fn holds_addend(kind: u32, addend: i64) -> bool {
    match size(kind) {
        8 => true,
        4 => i32::try_from(addend).is_ok(),
        2 => addend % 4 == 0 && i16::try_from(addend / 4 - 1).is_ok(),
        _ => addend == 0,
    }
}
