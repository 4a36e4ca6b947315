//! A program, and laying it out as bytes.

use isaforge_core::Location;

use crate::binary::decode;
use crate::binary::layout::{Content, Layout};
use crate::parser::Parser;
use crate::{Context, Error, ErrorKind, Errors, Group, Target, Word};

/// Control-flow instructions, and the clauses that they point to. It displays as its listing.
///
/// Encoding lays the clauses out in their order and fills in every linked address and count, so
/// instructions and clauses may be added and removed as long as the links are kept right.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Program {
    /// The GPU that runs it.
    pub target: Target,
    /// The name of its function; empty if it has none.
    pub name: String,
    /// The control-flow instructions, in the order of their addresses. They come first, but for
    /// those of the `subroutines`.
    pub control: Vec<Control>,
    /// The clauses, in the order of their addresses.
    pub clauses: Vec<Clause>,
    /// The runs at the end of `control` that stand after a clause or after data.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub subroutines: Vec<Subroutine>,
    /// The bytes after all those, which no instruction points to.
    pub tail: Vec<u8>,
}

/// Control-flow instructions that stand apart from the first ones, and are reached by a call or a
/// branch. The subroutines of a program take the last of its [`Program::control`], in order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Subroutine {
    /// How many of the program's clauses come before it.
    pub clauses_before: usize,
    /// Bytes before it that no instruction points to. Zeros follow them up to a multiple of 8.
    pub gap: Vec<u8>,
    /// How many instructions it has.
    pub length: usize,
}

impl Subroutine {
    /// A subroutine with no gap before it.
    pub fn new(clauses_before: usize, length: usize) -> Self {
        Self { clauses_before, gap: Vec::new(), length }
    }
}

/// A control-flow instruction, and what its address stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Control {
    /// The instruction.
    pub word: Word,
    /// Without a link, an address in the instruction stays as it is.
    pub link: Option<Link>,
}

impl Control {
    /// An instruction and its link.
    pub fn new(word: impl Into<Word>, link: Option<Link>) -> Self {
        Self { word: word.into(), link }
    }
}

/// What a control-flow instruction points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Link {
    /// An index into [`Program::control`].
    Control(usize),
    /// An index into [`Program::clauses`].
    Clause(usize),
}

/// Instructions of one sort that run one after another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Clause {
    /// Bytes before it that no instruction points to. Zeros follow them as needed, so that an ALU
    /// clause starts at a multiple of 8 bytes and a fetch clause at one of 16.
    pub gap: Vec<u8>,
    /// The instructions.
    pub body: Body,
}

impl Clause {
    /// A clause with no gap before it.
    pub fn new(body: Body) -> Self {
        Self { gap: Vec::new(), body }
    }
}

/// The instructions of a clause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Body {
    /// ALU groups.
    Alu(Vec<Group>),
    /// Texture fetches, vertex fetches and operations on the global data share.
    Fetch(Vec<Word>),
}

impl Body {
    /// The sort of instruction that it holds.
    pub fn context(&self) -> Context {
        match self {
            Self::Alu(_) => Context::Alu,
            Self::Fetch(_) => Context::Fetch,
        }
    }

    /// Every word, across the groups.
    pub fn words(&self) -> impl Iterator<Item = &Word> {
        let (groups, words): (&[Group], &[Word]) = match self {
            Self::Alu(groups) => (groups, &[]),
            Self::Fetch(words) => (&[], words),
        };
        groups.iter().flat_map(|group| &group.words).chain(words)
    }

    /// Its size in bytes.
    pub fn size(&self, target: Target) -> usize {
        match self {
            Self::Alu(groups) => groups.iter().map(|group| group.size(target)).sum(),
            Self::Fetch(words) => words.len() * Context::Fetch.size(),
        }
    }
}

impl Program {
    /// A program with nothing in it.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            name: String::new(),
            control: Vec::new(),
            clauses: Vec::new(),
            subroutines: Vec::new(),
            tail: Vec::new(),
        }
    }

    /// Reads the program that starts at the first byte. [`Program::encode`] gives all bytes back.
    ///
    /// # Errors
    /// If a clause lies outside the bytes, overlaps another, or ends within a group.
    pub fn decode(target: Target, bytes: &[u8]) -> Result<Self, Error> {
        let (program, end) = decode::program(target, bytes, 0)?;
        Ok(Self { tail: bytes[end..].to_vec(), ..program })
    }

    /// Reads the listing of one program.
    ///
    /// # Errors
    /// With every mistake in the text. A second `.program` is one.
    pub fn parse(target: Target, text: &str) -> Result<Self, Errors> {
        let mut code = Parser::new().target(target).one_program().parse(text)?;
        Ok(code.programs.pop().unwrap_or_else(|| Self::new(target)))
    }

    /// Its bytes.
    ///
    /// # Errors
    /// If a link leads nowhere, a clause is empty or too long, or an instruction is out of place.
    pub fn encode(&self) -> Result<Vec<u8>, Error> {
        if self.subroutine_length() > self.control.len() {
            let message = "the subroutines have more instructions than the program";
            return Err(ErrorKind::BadLink.at(Location::Whole, message));
        }
        let (layout, mut out) = (Layout::new(self), Vec::new());
        for part in &layout.parts {
            out.extend(part.gap);
            out.resize(part.start, 0);
            match &part.content {
                Content::Control(run) => {
                    for (index, control) in run.clone().zip(&self.control[run.clone()]) {
                        self.check_place(&control.word, Context::Control)?;
                        let linked = layout.linked(control).map_err(|error| {
                            let message =
                                format!("control-flow instruction {index}: {}", error.reason);
                            error.kind.at(Location::Whole, message)
                        })?;
                        out.extend(&*linked.encode());
                    }
                }
                Content::Clause(index) => {
                    self.encode_clause(&self.clauses[*index].body, &mut out)?
                }
            }
        }
        out.extend(&self.tail);
        Ok(out)
    }

    fn encode_clause(&self, body: &Body, out: &mut Vec<u8>) -> Result<(), Error> {
        body.words().try_for_each(|word| self.check_place(word, body.context()))?;
        match body {
            Body::Alu(groups) => groups.iter().for_each(|group| group.encode(self.target, out)),
            Body::Fetch(words) => words.iter().for_each(|word| out.extend(&*word.encode())),
        }
        Ok(())
    }

    fn check_place(&self, word: &Word, context: Context) -> Result<(), Error> {
        if word.fits(self.target, context) {
            return Ok(());
        }
        let message = format!("{word:?} cannot stand {} on {}", context.place(), self.target);
        Err(ErrorKind::BadClause.at(Location::Whole, message))
    }

    /// How many control-flow instructions belong to subroutines.
    pub(crate) fn subroutine_length(&self) -> usize {
        self.subroutines.iter().fold(0, |sum, subroutine| sum.saturating_add(subroutine.length))
    }
}
