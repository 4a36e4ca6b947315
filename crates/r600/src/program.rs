//! A program, and laying it out as bytes.

use isaforge_core::Location;

use crate::operand::clause_context;
use crate::tables::{hook, part};
use crate::{Context, Error, ErrorKind, Errors, Group, Target, Word, decode, text};

/// Addresses count in units of this many bytes.
pub(crate) const UNIT: usize = 8;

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
    /// The control-flow instructions, which come first.
    pub control: Vec<Control>,
    /// The clauses, in the order of their addresses.
    pub clauses: Vec<Clause>,
    /// The bytes after all those, which no instruction points to.
    pub tail: Vec<u8>,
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
        let (name, control, clauses, tail) = Default::default();
        Self { target, name, control, clauses, tail }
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
        let mut code = text::parse(Some(target), text, 1)?;
        Ok(code.programs.pop().unwrap_or_else(|| Self::new(target)))
    }

    /// Its bytes.
    ///
    /// # Errors
    /// If a link leads nowhere, a clause is empty or too long, or an instruction is out of place.
    pub fn encode(&self) -> Result<Vec<u8>, Error> {
        let (target, places, mut out) = (self.target, self.places(), Vec::new());
        let check = |word: &Word, context: Context| {
            let wrong = || format!("{word:?} cannot stand {} on {target}", context.place());
            let error = || ErrorKind::BadClause.at(Location::Whole, wrong());
            word.fits(target, context).then_some(()).ok_or_else(error)
        };
        for (index, control) in self.control.iter().enumerate() {
            check(&control.word, Context::Control)?;
            let linked = self.linked(control, &places).map_err(|(kind, reason)| {
                kind.at(Location::Whole, format!("control-flow instruction {index}: {reason}"))
            })?;
            out.extend(&*linked.encode());
        }
        for (Clause { gap, body }, &(start, _)) in self.clauses.iter().zip(&places) {
            body.words().try_for_each(|word| check(word, body.context()))?;
            out.extend(gap);
            out.resize(start, 0);
            match body {
                Body::Alu(groups) => groups.iter().for_each(|it| it.encode(target, &mut out)),
                Body::Fetch(words) => words.iter().for_each(|word| out.extend(&*word.encode())),
            }
        }
        out.extend(&self.tail);
        Ok(out)
    }

    /// The offset and the size of each clause, in bytes.
    pub(crate) fn places(&self) -> Vec<(usize, usize)> {
        let mut end = self.control.len() * UNIT;
        let place = |Clause { gap, body }: &Clause| {
            let start = (end + gap.len()).next_multiple_of(body.context().size());
            end = start + body.size(self.target);
            (start, end - start)
        };
        self.clauses.iter().map(place).collect()
    }

    /// The word of `control`, with the address and the count that its link stands for.
    pub(crate) fn linked(
        &self,
        control: &Control,
        places: &[(usize, usize)],
    ) -> Result<Word, (ErrorKind, String)> {
        let Some(link) = control.link else { return Ok(control.word) };
        let bad_link = |reason: &str| (ErrorKind::BadLink, reason.to_owned());
        let addressed =
            control.word.instruction().and_then(|it| Some((*it, it.hooked(hook::ADDRESS)?)));
        let (mut instruction, operand) =
            addressed.ok_or_else(|| bad_link("it takes no address"))?;
        let context_of = |index| self.clauses.get(index).map(|it: &Clause| it.body.context());
        let (address, extra) = match (link, clause_context(operand.kind)) {
            (Link::Control(index), None) if index <= self.control.len() => (index, 0),
            (Link::Clause(index), Some(context)) if context_of(index) == Some(context) => {
                let (start, size) = places[index];
                let (count, most) = (size / context.size(), (operand.room >> part::COUNT) + 1);
                if count == 0 {
                    return Err((ErrorKind::BadClause, "the clause is empty".to_owned()));
                } else if count as u64 > most {
                    let (most, target) = (most as usize * context.size(), self.target);
                    let reason = format!("the clause has {size} bytes, and on {target} {most} fit");
                    return Err((ErrorKind::TooLarge, reason));
                }
                (start / UNIT, count as u64 - 1)
            }
            (_, None) => return Err(bad_link("a branch leads to a control-flow instruction")),
            (_, Some(Context::Alu)) => return Err(bad_link("the instruction runs an ALU clause")),
            (_, Some(_)) => return Err(bad_link("the instruction runs a fetch clause")),
        };
        if address as u64 > u64::from(operand.room as u32) {
            return Err((ErrorKind::TooLarge, format!("the address {address} does not fit")));
        }
        operand.write(&mut instruction.raw.bits, address as u64 | extra << part::COUNT);
        Ok(instruction.into())
    }
}
