//! The layout of the two headers. All numbers are little-endian.
//!
//! A fat binary starts with 16 bytes: [`MAGIC`], a version of two bytes, the header's size in two
//! more, and the size of all entries in eight. Each entry is an [`EntryHeader`], perhaps a file
//! name and the options for `ptxas`, and then its payload.

pub(super) const MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
pub(super) const VERSION: u16 = 1;
pub(super) const FILE_HEADER_SIZE: usize = 16;
pub(super) const ENTRY_HEADER_SIZE: usize = 64;

/// Headers and payloads are padded to a multiple of this many bytes.
pub(super) const ALIGNMENT: usize = 8;

const ENTRY_VERSION: u16 = 0x101;

pub(super) mod kind {
    pub(crate) const PTX: u16 = 1;
    pub(crate) const CUBIN: u16 = 2;
    /// Several images in one compressed stream. The header goes on with their count and the size of
    /// their headers, in four bytes each, and then with those headers.
    pub(crate) const GROUP: u16 = 0x100;
}

pub(super) mod flag {
    pub(crate) const ADDRESS_64: u64 = 0x1;
    pub(crate) const HOST_LINUX: u64 = 0x10;
    pub(crate) const LZ4: u64 = 0x2000;
    pub(crate) const ZSTD: u64 = 0x8000;
    /// The `a` of `sm_90a`.
    pub(crate) const ARCHITECTURE_SPECIFIC: u64 = 0x10_0000;
    /// The `f` of `sm_100f`.
    pub(crate) const FAMILY_SPECIFIC: u64 = 0x20_0000;
    /// A cubin's entry has a copy of its section `.nv.compat` in place of options.
    pub(crate) const COMPATIBILITY: u64 = 0x100_0000;
}

#[derive(Clone, Copy, Default)]
pub(super) struct EntryHeader {
    pub(super) kind: u16,
    /// From the header's start to the payload. Within a group, the image's offset in the unpacked
    /// stream instead.
    pub(super) payload_offset: u32,
    /// With the padding.
    pub(super) payload_size: u64,
    /// Without the padding, and 0 if the payload is not compressed.
    pub(super) compressed_size: u32,
    /// Where the offset and the length of the options stand, in four bytes each; 0 for none.
    pub(super) options_record: u32,
    pub(super) minor_version: u16,
    pub(super) major_version: u16,
    /// The number of `sm_90`.
    pub(super) architecture: u32,
    pub(super) name_offset: u32,
    pub(super) name_length: u32,
    pub(super) flags: u64,
    /// 0 if the payload is not compressed.
    pub(super) unpacked_size: u64,
}

/// The `N` bytes at `offset`, which the caller knows to be there.
pub(super) fn field<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[offset + index])
}

impl EntryHeader {
    pub(super) fn decode(bytes: &[u8; ENTRY_HEADER_SIZE]) -> Self {
        Self {
            kind: u16::from_le_bytes(field(bytes, 0)),
            payload_offset: u32::from_le_bytes(field(bytes, 4)),
            payload_size: u64::from_le_bytes(field(bytes, 8)),
            compressed_size: u32::from_le_bytes(field(bytes, 16)),
            options_record: u32::from_le_bytes(field(bytes, 20)),
            minor_version: u16::from_le_bytes(field(bytes, 24)),
            major_version: u16::from_le_bytes(field(bytes, 26)),
            architecture: u32::from_le_bytes(field(bytes, 28)),
            name_offset: u32::from_le_bytes(field(bytes, 32)),
            name_length: u32::from_le_bytes(field(bytes, 36)),
            flags: u64::from_le_bytes(field(bytes, 40)),
            unpacked_size: u64::from_le_bytes(field(bytes, 56)),
        }
    }

    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        out.extend(self.kind.to_le_bytes());
        out.extend(ENTRY_VERSION.to_le_bytes());
        out.extend(self.payload_offset.to_le_bytes());
        out.extend(self.payload_size.to_le_bytes());
        out.extend(self.compressed_size.to_le_bytes());
        out.extend(self.options_record.to_le_bytes());
        out.extend(self.minor_version.to_le_bytes());
        out.extend(self.major_version.to_le_bytes());
        out.extend(self.architecture.to_le_bytes());
        out.extend(self.name_offset.to_le_bytes());
        out.extend(self.name_length.to_le_bytes());
        out.extend(self.flags.to_le_bytes());
        // `fatbinary` leaves these eight bytes zero.
        out.extend([0; 8]);
        out.extend(self.unpacked_size.to_le_bytes());
    }
}
