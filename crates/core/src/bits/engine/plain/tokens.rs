//! The shape of a form's text, and the proof that the parser takes such a text for no other form.
//!
//! The parser tries the forms of a mnemonic in order. Two forms read a line alike as long as their
//! tokens are the same. If, where they first differ, the earlier form cannot start with any byte
//! that the later one may have there, it is sure to refuse every line of the later one:
//!
//! ```text
//! add  register , register     the earlier form wants a letter here
//! add  register , number       and this one has a digit or `-`
//! ```
//!
//! That needs each token to end where its text ends, whatever follows. So a name is one word, and a
//! value is followed by a mark that neither a name nor an expression could take for its own.

use super::super::Engine;
use crate::bits::cursor::is_word_byte;
use crate::bits::v1::{Entry, Layout, Operand, Shape};

/// The marks that may follow a value.
const SEPARATORS: &[u8] = b",()[]{}";
/// The marks that may only lead up to one.
const PREFIXES: &[u8] = b"#$@";
/// What a name may have before its word, as in `%r1`.
const SIGILS: [char; 2] = ['%', '$'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Mark(u8),
    /// With `or_number`, an expression may stand for a name.
    Name {
        table: u8,
        or_number: bool,
    },
    Number,
    End,
}

/// A set of ASCII bytes.
#[derive(Clone, Copy, Default)]
struct ByteSet(u128);

impl ByteSet {
    fn of(bytes: impl IntoIterator<Item = u8>) -> Self {
        Self(bytes.into_iter().filter(u8::is_ascii).fold(0, |set, byte| set | 1 << byte))
    }

    fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// Takes the forms of one target apart.
pub(super) struct Tokens {
    engine: Engine,
    /// The bytes that a name of each table may start with. Absent if some name is not one word.
    name_starts: Vec<Option<ByteSet>>,
    /// The bytes that may end an instruction: a line feed, and those that start a comment.
    ends: ByteSet,
}

impl Tokens {
    pub(super) fn new(engine: Engine) -> Self {
        let starts_of = |table| {
            let starts: Option<Vec<_>> = engine.entries(table).map(first_byte).collect();
            let either_case = |byte: u8| [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()];
            Some(ByteSet::of(starts?.into_iter().flat_map(either_case)))
        };
        let comments = engine.isa.dialect.comments.iter();
        Self {
            engine,
            name_starts: (0..=u8::MAX).take(engine.isa.tables.len()).map(starts_of).collect(),
            ends: ByteSet::of(comments.filter_map(|marker| marker.bytes().next()).chain([b'\n'])),
        }
    }

    /// The tokens of the operands that stand in order, if each of those is plain and is required.
    pub(super) fn of(&self, layout: &'static Layout) -> Option<Vec<Token>> {
        let mut tokens = Vec::new();
        for operand in self.engine.operands(layout).take(layout.positional.into()) {
            let kind = operand.kind;
            if kind.optional || !kind.always || operand.pieces.len() != operand.owned.into() {
                return None;
            }
            // A comma that is free could be taken for the one that a keyword starts with.
            if kind.keyword.trim_start().starts_with(',') {
                return None;
            }
            for mark in operand.before.bytes().chain(kind.keyword.bytes()) {
                if SEPARATORS.contains(&mark) || PREFIXES.contains(&mark) {
                    tokens.push(Token::Mark(mark));
                } else if mark != b' ' {
                    return None;
                }
            }
            if kind.shape != Shape::Flag || operand.room != 0 {
                tokens.push(self.value(operand)?);
            }
        }
        tokens.push(Token::End);
        let ends_clearly = |pair: &[Token]| match *pair {
            [Token::Mark(_), _] | [_, Token::End] => true,
            [_, Token::Mark(mark)] => SEPARATORS.contains(&mark),
            _ => false,
        };
        tokens.windows(2).all(ends_clearly).then_some(tokens)
    }

    /// The token of an operand's value, unless that might be taken for a comment or is not plain.
    fn value(&self, operand: &Operand) -> Option<Token> {
        let table = operand.kind.table;
        let token = match operand.kind.shape {
            Shape::Number(_) => Token::Number,
            Shape::Names { numbers } if self.name_starts[usize::from(table)].is_some() => {
                Token::Name { table, or_number: numbers }
            }
            _ => return None,
        };
        (!self.plain_starts(token).meets(self.ends)).then_some(token)
    }

    /// Whether a form of the layout `rival` is sure to refuse each plain line that has these tokens.
    pub(super) fn is_refused_by(&self, own: &[Token], rival: &'static Layout) -> bool {
        let Some(theirs) = self.of(rival) else { return false };
        let has_free_commas = self.engine.isa.dialect.optional_commas;
        let counts = |token: &Token| !has_free_commas || *token != Token::Mark(b',');
        let mut pairs = own.iter().copied().filter(counts).zip(theirs.into_iter().filter(counts));
        match pairs.find(|(own, theirs)| own != theirs) {
            None => false,
            // Whatever follows its operands may be one of its modifiers.
            Some((_, Token::End)) if rival.operands.len() > rival.positional.into() => false,
            Some((own, theirs)) => !self.plain_starts(own).meets(self.accepted_starts(theirs)),
        }
    }

    /// The bytes that a token may start with in a plain line.
    fn plain_starts(&self, token: Token) -> ByteSet {
        match token {
            Token::Mark(mark) => ByteSet::of([mark]),
            Token::Name { table, .. } => self.name_starts[usize::from(table)].unwrap_or_default(),
            Token::Number => ByteSet::of(*b"-0123456789"),
            Token::End => self.ends,
        }
    }

    /// The bytes that the parser may take for the start of a token, where it knows no symbols.
    fn accepted_starts(&self, token: Token) -> ByteSet {
        let starts = self.plain_starts(token);
        match token {
            Token::Number | Token::Name { or_number: true, .. } => {
                starts.union(self.plain_starts(Token::Number)).union(ByteSet::of(*b"(+~!"))
            }
            _ => starts,
        }
    }
}

/// The first byte of a table's name, if the name is one word, perhaps after a sigil.
fn first_byte(entry: &Entry) -> Option<u8> {
    let word = entry.name.strip_prefix(SIGILS).unwrap_or(entry.name);
    // The number of a run is a word by itself.
    let is_word = word.bytes().all(is_word_byte) && (!word.is_empty() || entry.count != 0);
    entry.name.bytes().next().filter(|_| is_word)
}
