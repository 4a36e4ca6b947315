//! A faster way to assemble the lines that make up most of a listing.
//!
//! A line is plain if it holds one instruction, whose operands are ids, integers and single
//! enumerants with one space between them. Such a line is read eight bytes at a time and makes no
//! tokens, which makes `asm` about a third faster. Any other line is left to the lexer
//! from its start, so this module reports no error, and a test holds the two to the same words.
//!
//! Ids that were numbered before a line is given up keep their numbers. That does no harm, because
//! the lexer's way meets them in the same order.

use isaforge_core::number::{leading_digits, packed_decimal, parse_integer};

use super::assembler::{Pass, later_version};
use super::lexer::is_opcode;
use crate::binary::{MAX_WORD_COUNT, SET_WORD, first_word};
use crate::grammar::{self, Category, Descriptor, Expected};

/// Times a byte, it gives that byte in each of eight places.
const EACH: u64 = 0x0101_0101_0101_0101;

/// Marks the top bit of each of `bytes` that is ASCII and lies in `first..=last`.
#[inline(always)]
fn within(bytes: u64, first: u8, last: u8) -> u64 {
    // A sum reaches a byte's top bit just if that byte is at least `least`.
    let from = |least: u8| (bytes & (0x7f * EACH)) + (0x80 - u64::from(least)) * EACH;
    from(first) & !from(last + 1) & !bytes
}

/// How many bytes, from the lowest, have their top bit set in `marks`.
#[inline(always)]
fn leading_marks(marks: u64) -> usize {
    (!marks & (0x80 * EACH)).trailing_zeros() as usize / 8
}

/// How many letters, digits and `_` `text` starts with. None near the end of the text.
#[inline(always)]
fn word_length(text: &[u8]) -> Option<usize> {
    let mut length = 0;
    loop {
        let bytes = u64::from_le_bytes(*text[length..].first_chunk()?);
        let letters = within(bytes | (0x20 * EACH), b'a', b'z');
        let count = leading_marks(letters | within(bytes, b'0', b'9') | within(bytes, b'_', b'_'));
        length += count;
        if count < 8 {
            return Some(length);
        }
    }
}

/// An id as it is written.
#[derive(Clone, Copy)]
struct IdText<'a> {
    /// With its `%`.
    text: &'a [u8],
    /// Zero if it has a name.
    number: u32,
}

/// The id that `text` starts with.
#[inline(always)]
fn id_at(text: &[u8]) -> Option<IdText<'_>> {
    let [b'%', bytes @ ..] = *text.first_chunk::<9>()? else { return None };
    match bytes[0] {
        b'1'..=b'9' => {
            let bytes = u64::from_le_bytes(bytes);
            let count = leading_digits(bytes);
            if count == 8 {
                return None;
            }
            Some(IdText { text: &text[..1 + count], number: packed_decimal(bytes, count) })
        }
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
            Some(IdText { text: &text[..1 + word_length(&text[1..])?], number: 0 })
        }
        _ => None,
    }
}

/// A place in the text. Each method gives `None` if the line is not plain.
struct Cursor<'a> {
    rest: &'a [u8],
    is_at_new_line: bool,
}

impl<'a> Cursor<'a> {
    /// Passes a token of `length` bytes and the gap after it, and returns the token. What follows
    /// must be no `=`, which would make the token the result of another instruction, and no
    /// comment, which could hide one.
    #[inline(always)]
    fn pass(&mut self, length: usize) -> Option<&'a [u8]> {
        const SPACES: u128 = u128::from_le_bytes([b' '; 16]);
        let (token, rest) = self.rest.split_at(length);
        let line = match rest {
            [b' ', b'%' | b'0'..=b'9' | b'A'..=b'z', ..] => {
                self.rest = &rest[1..];
                return Some(token);
            }
            [b'\n', line @ ..] | [b'\r', b'\n', line @ ..] => line,
            _ => return None,
        };
        // Listings indent by up to fifteen spaces.
        let indent = (u128::from_le_bytes(*line.first_chunk()?) ^ SPACES).trailing_zeros() / 8;
        self.rest = &line[indent as usize..];
        self.is_at_new_line = true;
        matches!(self.rest, [b'%' | b'O', ..]).then_some(token)
    }

    #[inline(always)]
    fn word(&mut self) -> Option<&'a [u8]> {
        self.pass(word_length(self.rest)?)
    }

    #[inline(always)]
    fn id(&mut self) -> Option<IdText<'a>> {
        let id = id_at(self.rest)?;
        self.pass(id.text.len())?;
        Some(id)
    }

    /// Passes `%name = `, if that stands here.
    #[inline(always)]
    fn result(&mut self) -> Option<IdText<'a>> {
        let id = id_at(self.rest)?;
        self.rest = self.rest[id.text.len()..].strip_prefix(b" = ")?;
        Some(id)
    }

    /// Whether an instruction starts here, and not a further operand of the line above.
    #[inline(always)]
    fn is_at_instruction(&self) -> bool {
        is_opcode(self.rest) || Self { ..*self }.result().is_some()
    }
}

impl<'a> Pass<'a> {
    /// Assembles the plain lines from the next instruction on. The last line of a text is never one.
    #[inline(never)]
    pub(super) fn plain_lines(&mut self) {
        let mut rest = self.lexer.rest();
        loop {
            let start = self.words.len();
            let Some(after) = self.plain_line(rest, start) else {
                self.words.truncate(start);
                return self.lexer.resume(rest);
            };
            rest = after;
        }
    }

    /// Assembles the first line of `text` at the word `start`, and returns the text after it.
    #[inline(always)]
    fn plain_line(&mut self, text: &'a [u8], start: usize) -> Option<&'a [u8]> {
        let mut cursor = Cursor { rest: text, is_at_new_line: false };
        let result = cursor.result();
        let info = grammar::core().named(cursor.word()?)?;
        let is_too_new = |target| later_version(info, target).is_some();
        if result.is_some() != (info.result_word != 0)
            || self.options.version.is_some_and(is_too_new)
        {
            return None;
        }
        self.words.push(0);
        for word in 1..=info.leading_ids {
            let id = match result {
                Some(result) if word == info.result_word => result,
                _ if cursor.is_at_new_line => return None,
                _ => cursor.id()?,
            };
            self.push_id(id);
        }
        if usize::from(info.leading_ids) < info.operands().len() {
            cursor = self.plain_tail(info, cursor, start)?;
        }
        let count = self.words.len() - start;
        if !cursor.is_at_new_line || count > MAX_WORD_COUNT {
            return None;
        }
        self.words[start] = first_word(info.opcode(), count);
        if let Some(id) = info.result_in(&self.words[start..]) {
            let definition = self.definitions.slot(id);
            if *definition != 0 {
                return None;
            }
            *definition = start as u32 + 1;
        }
        Some(cursor.rest)
    }

    /// Assembles the operands after the leading ids, and returns the start of the next line.
    #[inline(always)]
    fn plain_tail(
        &mut self,
        info: &Descriptor,
        mut cursor: Cursor<'a>,
        start: usize,
    ) -> Option<Cursor<'a>> {
        let mut expected = Expected::new(&info.operands()[info.leading_ids.into()..]);
        while !cursor.is_at_new_line {
            let operand = expected.take()?;
            let word = match operand.category {
                Category::Id => {
                    self.push_id(cursor.id()?);
                    continue;
                }
                _ if is_opcode(cursor.rest) => return None,
                Category::Integer => match cursor.word()? {
                    [digit @ b'0'..=b'9'] => (digit - b'0').into(),
                    digits => parse_integer(digits).ok()?.try_into().ok()?,
                },
                Category::Value | Category::Mask => {
                    let enumerant = operand.kind().named(cursor.word()?)?;
                    expected.push(enumerant.parameters());
                    enumerant.value()
                }
                Category::ExtendedOpcode => {
                    let import = self.imports.get(self.words.get(start + SET_WORD)?)?;
                    let extended = import.set?.named(cursor.word()?)?;
                    expected.push_extended(extended.operands(), import.is_non_semantic);
                    extended.opcode()
                }
                _ => return None,
            };
            self.words.push(word);
        }
        (expected.required().is_none() && cursor.is_at_instruction()).then_some(cursor)
    }

    #[inline(always)]
    fn push_id(&mut self, id: IdText<'_>) {
        let id =
            if id.number == 0 { self.ids.named(id.text) } else { self.ids.numbered(id.number) };
        self.words.push(id);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use crate::Assembler;

    /// Mostly sound lines, so that many texts assemble.
    const LINE: &str = r#"(%[0-9a_]{1,9} = (OpLoad %t %[1-9]{1,8}( Aligned [0-9]{1,9}| None)?|OpLabel|OpExtInst %t %s (Fma %a %b|Sin) %c|OpFunctionCall %t( %[a-c1-3]){1,3})|OpStore %1 %b|OpReturn|OpDecorate %2 (Binding 0x1f|Block))"#;
    const GAP: &str = r"\n {0,17}|\n|\r\n|( |\n|\n%a|\n%a;a = \n| %9|\t|; é\n|\nOffset|\n= )?";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn plain_lines_give_what_the_lexer_gives(
            lines in prop::collection::vec((LINE, GAP), 1..6),
            preserves_numbers: bool,
        ) {
            let body: String = lines.into_iter().flat_map(<[String; 2]>::from).collect();
            let text = format!("%s = OpExtInstImport \"GLSL.std.450\"\n{body}\nOpNop\n{:20}", "");
            let assembler = Assembler::new().preserve_numeric_ids(preserves_numbers);
            // A run that keeps the span of each word takes no line as plain.
            let [fast, slow] = [false, true].map(|with_spans| {
                let outcome = assembler.module(text.as_bytes(), with_spans);
                outcome.map(|(module, _)| module).map_err(|errors| errors.to_string())
            });
            prop_assert_eq!(fast, slow);
        }
    }
}
