//! Unpacking the pieces of a container into its members.

use std::ops::Range;
use std::path::Path;

use isaforge_amdgpu::{Bundle, CodeObject};
use isaforge_core::{Diagnostic, Location};
use isaforge_ptx::fatbin::{Compression, Entry, Image, ImageKind};

use super::{Container, Content, Piece};
use crate::Input;

/// What a [`Member`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemberKind {
    /// The text of a PTX module.
    Ptx,
    /// NVIDIA's machine code, which isaforge passes on whole.
    Cubin,
    /// An AMDGPU code object.
    CodeObject,
    /// Something else in a fat binary, such as IR for link-time optimization.
    Other,
}

impl MemberKind {
    /// The extension of such a file, which also names the kind in a listing.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Ptx => "ptx",
            Self::Cubin => "cubin",
            Self::CodeObject => "hsaco",
            Self::Other => "bin",
        }
    }

    pub(crate) fn of(image: &Image) -> Self {
        match image.kind {
            ImageKind::Ptx => Self::Ptx,
            ImageKind::Cubin => Self::Cubin,
            _ => Self::Other,
        }
    }
}

/// One module or code object out of a container.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    /// A file name for it that no other member has, such as `libnvjpeg.so.11.sm_121.ptx`.
    pub name: String,
    /// What it is.
    pub kind: MemberKind,
    /// The processor that it is for, such as `sm_90a` or `gfx90a:xnack-`.
    pub target: String,
    /// Its size in bytes. Until PTX is unpacked, this counts the few zeros that end it.
    pub size: usize,
    /// Its content, which is left empty where only a listing was asked for.
    pub bytes: Vec<u8>,
}

/// Which members are wanted, by their kind and target.
pub(crate) type Filter<'a> = &'a (dyn Fn(MemberKind, &str) -> bool + Sync);

impl Container {
    /// The `wanted` members of a piece. An error takes the place of the members that it concerns.
    /// With `only_list`, nothing is unpacked that a header describes. An entry is unpacked into the
    /// memory of `spare`, which the caller may refill with a member that it is done with.
    pub(crate) fn members(
        &self,
        piece: &Piece,
        wanted: Filter<'_>,
        only_list: bool,
        spare: &mut Vec<u8>,
    ) -> Vec<Result<Member, Diagnostic>> {
        let number = piece.first_number;
        let mut members = match &piece.content {
            Content::Entry(entry) => match self.images(entry, number, wanted, only_list, spare) {
                Ok(members) => members.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            },
            Content::Object(range) => {
                vec![
                    self.read(range).and_then(|bytes| self.code_object(number, bytes, range.start)),
                ]
            }
            Content::Bundles(ranges) => self.bundled_objects(ranges, number),
        };
        members.retain(|member| member.as_ref().map_or(true, |own| wanted(own.kind, &own.target)));
        members
    }

    /// The bundles of a piece as one file, which AMDGPU reads as it reads any bundle.
    pub(crate) fn joined_bundles(&self, ranges: &[Range<u64>]) -> Result<Input, Diagnostic> {
        let mut parts = ranges.iter().map(|range| self.read(range));
        let mut bytes = parts.next().transpose()?.unwrap_or_default();
        for part in parts {
            bytes.extend(part?);
        }
        Ok(Input::new(format!("{}(.hip_fatbin)", self.name), bytes))
    }

    /// A member as the input of a command. Its name tells a reader of messages where it is.
    pub(crate) fn input(&self, member: Member) -> Input {
        Input::new(format!("{}({})", self.name, member.name), member.bytes)
    }

    fn images(
        &self,
        entry: &Entry,
        first_number: usize,
        wanted: Filter<'_>,
        only_list: bool,
        spare: &mut Vec<u8>,
    ) -> Result<Vec<Member>, Diagnostic> {
        let is_wanted = |image: &Image| wanted(MemberKind::of(image), &image.target);
        let unpacks = !only_list && entry.images().iter().any(is_wanted);
        if unpacks {
            let stored = self.read(&entry.stored())?;
            let outcome = match entry.compression() {
                Compression::None => entry.unpack(stored).map(|bytes| *spare = bytes),
                _ => entry.unpack_into(&stored, spare),
            };
            outcome.map_err(|error| error.diagnostic().clone())?;
        }
        let mut members = Vec::new();
        for (image, number) in entry.images().iter().zip(first_number..) {
            let mut member = self.member(number, MemberKind::of(image), &image.target);
            member.size = if unpacks { image.content(spare).len() } else { image.size() };
            if unpacks && entry.images().len() == 1 && spare.len() == image.size() {
                // The usual entry is one image, which then needs no copy.
                spare.truncate(member.size);
                member.bytes = std::mem::take(spare);
            } else if unpacks {
                member.bytes = image.content(spare).to_vec();
            }
            members.push(member);
        }
        Ok(members)
    }

    fn bundled_objects(
        &self,
        ranges: &[Range<u64>],
        first_number: usize,
    ) -> Vec<Result<Member, Diagnostic>> {
        let mut members = Vec::new();
        for range in ranges {
            let outcome = self.read(range).and_then(|bytes| {
                let bundle = Bundle::decode(&bytes);
                for (name, object) in bundle.map_err(|error| moved(&error, range.start))?.entries()
                {
                    // A name reads as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
                    let target = name.find("gfx").map_or(name, |start| &name[start..]);
                    let number = first_number + members.len();
                    let member = self.member(number, MemberKind::CodeObject, target);
                    members.push(Ok(Member {
                        size: object.len(),
                        bytes: object.to_vec(),
                        ..member
                    }));
                }
                Ok(())
            });
            members.extend(outcome.err().map(Err));
        }
        members
    }

    fn code_object(&self, number: usize, bytes: Vec<u8>, at: u64) -> Result<Member, Diagnostic> {
        let id = CodeObject::decode(&bytes).map_err(|error| moved(&error, at))?.target_id();
        let target = id.find("gfx").map_or(&*id, |start| &id[start..]);
        let member = self.member(number, MemberKind::CodeObject, target);
        Ok(Member { size: bytes.len(), bytes, ..member })
    }

    /// A member with no content yet. Its target comes from the file, and must not steer its name.
    fn member(&self, number: usize, kind: MemberKind, target: &str) -> Member {
        let is_safe =
            |character: char| character.is_ascii_alphanumeric() || "+-".contains(character);
        let stem = Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.trim_matches(['<', '>']);
        let safe_target: String =
            target.replace(|other| !is_safe(other), "_").chars().take(64).collect();
        let name = format!("{stem}.{number}.{safe_target}.{}", kind.extension());
        Member { name, kind, target: target.to_owned(), size: 0, bytes: Vec::new() }
    }

    fn read(&self, range: &Range<u64>) -> Result<Vec<u8>, Diagnostic> {
        self.store.read(range.clone()).map_err(|error| {
            let place = Location::Offset(range.start as usize);
            Diagnostic::error(place, format!("cannot read the file: {error}"))
        })
    }
}

/// The diagnostic of an error in the bytes that stand at `start` in the container.
fn moved(error: &isaforge_amdgpu::Error, start: u64) -> Diagnostic {
    let mut diagnostic = error.diagnostic().clone();
    let offset = (start as usize).saturating_add(error.offset().unwrap_or(0));
    diagnostic.location = Location::Offset(offset);
    diagnostic
}
