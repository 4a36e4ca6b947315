//! Files that hold GPU code among other things: fat binaries, a host's objects, programs and
//! libraries, and archives of those.
//!
//! Opening one reads only its headers, and gives a list of [`Piece`]s. A piece is what must be read
//! and unpacked at once, so memory follows the largest piece, and pieces can go to several threads.

mod host;
mod member;
mod store;

use std::fs::File;
use std::io::Read;
use std::ops::Range;

use isaforge_amdgpu::Bundle;
use isaforge_core::Diagnostic;
use isaforge_ptx::fatbin;

pub use member::{Member, MemberKind};
use store::Store;

use crate::{Failure, Input, Outcome, Source};

/// How many bytes tell whether a file may be a container.
const HEAD: u64 = 64;

pub(crate) struct Container {
    pub(crate) name: String,
    store: Store,
    pub(crate) pieces: Vec<Piece>,
    /// What is wrong with the parts that gave no piece.
    pub(crate) damage: Vec<Diagnostic>,
}

pub(crate) struct Piece {
    /// The number of its first member among those of the container, counted from 1.
    first_number: usize,
    pub(crate) content: Content,
}

pub(crate) enum Content {
    /// An entry of a CUDA fat binary.
    Entry(fatbin::Entry),
    /// An AMDGPU code object that is stored as it is, in an archive.
    Object(Range<u64>),
    /// Every run of Clang's offload bundles in the file. How many code objects they hold shows only
    /// when they are unpacked, so this piece comes last.
    Bundles(Vec<Range<u64>>),
}

/// What a [`Source`] turns out to be.
pub(crate) enum Opened {
    Plain(Input),
    Container(Container),
}

/// What a search of the headers has found so far.
#[derive(Default)]
struct Findings {
    contents: Vec<Content>,
    bundles: Vec<Range<u64>>,
    damage: Vec<Diagnostic>,
}

impl Source<'_> {
    /// Whether it is a fat binary, an archive or a host's file with GPU code in it.
    pub fn is_container(&self) -> bool {
        matches!(self.clone().open(), Ok(Opened::Container(_)))
    }

    /// Reads the headers of a container, or all of any other file. An offload bundle on its own
    /// counts as plain, because AMDGPU reads those itself.
    pub(crate) fn open(self) -> Outcome<Opened> {
        if let Source::File(path) = self
            && path.is_file()
        {
            let name = path.display().to_string();
            let failure = |error| Failure::Io(name.clone(), error);
            let (file, mut head) = (File::open(path).map_err(failure)?, Vec::new());
            (&file).take(HEAD).read_to_end(&mut head).map_err(failure)?;
            if host::may_be_container(&head) {
                let container =
                    Container::search(name.clone(), Store::file(file).map_err(failure)?);
                if !container.is_empty() {
                    return Ok(Opened::Container(container));
                }
            }
            return self.read().map(Opened::Plain);
        }
        let input = self.read()?;
        if !host::may_be_container(&input.bytes) {
            return Ok(Opened::Plain(input));
        }
        let container = Container::search(input.name, Store::Memory(input.bytes));
        Ok(match container {
            Container { name, store: Store::Memory(bytes), .. } if container.is_empty() => {
                Opened::Plain(Input { name, bytes })
            }
            container => Opened::Container(container),
        })
    }
}

impl Container {
    fn search(name: String, store: Store) -> Self {
        let mut findings = Findings::default();
        host::search(&store, &mut findings);
        Self::new(name, store, findings)
    }

    /// An offload bundle on its own, as a container.
    pub(crate) fn of_bundle(input: Input) -> Result<Self, Input> {
        if !Bundle::is_bundle(&input.bytes) {
            return Err(input);
        }
        let mut findings = Findings::default();
        findings.bundles.push(0..input.bytes.len() as u64);
        Ok(Self::new(input.name, Store::Memory(input.bytes), findings))
    }

    fn new(name: String, store: Store, findings: Findings) -> Self {
        let Findings { mut contents, bundles, damage } = findings;
        if !bundles.is_empty() {
            contents.push(Content::Bundles(bundles));
        }
        let (mut pieces, mut first_number) = (Vec::new(), 1);
        for content in contents {
            let count = match &content {
                Content::Entry(entry) => entry.images().len(),
                Content::Object(_) | Content::Bundles(_) => 1,
            };
            pieces.push(Piece { first_number, content });
            first_number += count;
        }
        Self { name, store, pieces, damage }
    }

    fn is_empty(&self) -> bool {
        self.pieces.is_empty() && self.damage.is_empty()
    }
}
