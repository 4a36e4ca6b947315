//! Telling what a file is from its first bytes.

use isaforge_amdgpu::{Bundle, CodeObject};

use crate::input::Isa;

/// How much of a text is searched for a sign of its language.
const HEAD: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text(Isa),
    Binary(Isa),
    /// What it is, after "the file is".
    Foreign(&'static str),
}

const MAGIC_NUMBERS: &[(&[u8], &str)] = &[
    (b"BC\xc0\xde", "LLVM bitcode"),
    (b"\xde\xc0\x17\x0b", "LLVM bitcode"),
    (b"\x50\xed\x55\xba", "a CUDA fat binary"),
    (b"DXBC", "a DirectX shader"),
    (b"MZ\x90", "a Windows program"),
    (b"!<arch>\n", "an archive of object files"),
    (b"\xff\xfe", "text in UTF-16, not UTF-8"),
    (b"\xfe\xff", "text in UTF-16, not UTF-8"),
];

/// By `e_machine`.
const MACHINES: &[(u8, &str)] = &[
    (3, "an x86 object"),
    (62, "an x86-64 object"),
    (183, "an AArch64 object"),
    (190, "a cubin, which holds NVIDIA's machine code"),
];

/// What a line may start with that tells its language.
const FIRST_WORDS: &[(&str, Kind)] = &[
    (".version", Kind::Text(Isa::Ptx)),
    ("; SPIR-V", Kind::Text(Isa::Spirv)),
    ("OpCapability", Kind::Text(Isa::Spirv)),
    (".amdgcn_target", Kind::Text(Isa::Amdgpu)),
    ("#version", Kind::Foreign("GLSL source")),
    ("; ModuleID", Kind::Foreign("LLVM IR")),
];

impl Kind {
    pub(crate) const PTX: &[Self] = &[Self::Text(Isa::Ptx)];
    pub(crate) const ASSEMBLY: &[Self] =
        &[Self::Text(Isa::Spirv), Self::Text(Isa::Amdgpu), Self::Text(Isa::R600)];
    pub(crate) const BINARIES: &[Self] =
        &[Self::Binary(Isa::Spirv), Self::Binary(Isa::Amdgpu), Self::Binary(Isa::R600)];

    pub(crate) fn all() -> Vec<Self> {
        [Self::PTX, Self::ASSEMBLY, Self::BINARIES].concat()
    }

    /// Nothing if the bytes do not tell.
    pub(crate) fn of(bytes: &[u8]) -> Option<Self> {
        let binary = match bytes {
            [] => Some(Self::Foreign("empty")),
            _ if isaforge_spirv::Module::is_binary(bytes) => Some(Self::Binary(Isa::Spirv)),
            _ if isaforge_r600::Code::is_object(bytes) => Some(Self::Binary(Isa::R600)),
            _ if CodeObject::is_object(bytes) || Bundle::is_bundle(bytes) => {
                Some(Self::Binary(Isa::Amdgpu))
            }
            [0x7f, b'E', b'L', b'F', ..] => {
                let known = MACHINES.iter().find(|it| bytes.get(18..20) == Some(&[it.0, 0]));
                Some(Self::Foreign(
                    known.map_or("an ELF file that is cut, or for no AMD GPU", |it| it.1),
                ))
            }
            _ => MAGIC_NUMBERS
                .iter()
                .find(|it| bytes.starts_with(it.0))
                .map(|it| Self::Foreign(it.1)),
        };
        binary.or_else(|| {
            let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD)]);
            // Such a file would be one line, and its first comment would hide the rest.
            if head.trim_end().contains('\r') && !head.contains(['\n', '\0']) {
                return Some(Self::Foreign("text whose lines end in CR alone, not in LF or CRLF"));
            }
            let mut lines = head.trim_start_matches('\u{feff}').lines().map(str::trim_start);
            let told = lines.find_map(|line| FIRST_WORDS.iter().find(|it| line.starts_with(it.0)));
            told.map(|it| it.1)
                .or(isaforge_r600::Code::is_listing(&head).then_some(Self::Text(Isa::R600)))
        })
    }

    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Text(Isa::Ptx) | Self::Binary(Isa::Ptx) => "PTX",
            Self::Text(Isa::Spirv) => "SPIR-V assembly",
            Self::Text(Isa::Amdgpu) => "AMDGPU assembly",
            Self::Text(Isa::R600) => "R600 assembly",
            Self::Binary(Isa::Spirv) => "a SPIR-V module",
            Self::Binary(Isa::Amdgpu) => "an AMDGPU code object",
            Self::Binary(Isa::R600) => "an R600 object",
            Self::Foreign(what) => what,
        }
    }
}
