//! Bare code as text that assembles back to the same bytes.

use std::io::{self, Write};

use isaforge_core::bits::Bits;
use isaforge_core::text::{CHUNK, Sink};

use crate::syntax::{NoSymbols, OperandTextCache, Symbols, Syntax};
use crate::{DecodeError, Target};

/// Writes a line for each instruction of `code`. Bytes that are no instruction, or whose text
/// would lose a bit, are written as data, with their reading or their fault in a comment.
///
/// # Errors
/// If `out` fails.
pub fn disassemble_raw(target: Target, mut code: &[u8], mut out: impl Write) -> io::Result<()> {
    let (mut syntax, mut text) = (Syntax::new(target, NoSymbols), Vec::with_capacity(CHUNK + 512));
    let mut cache = OperandTextCache::new(code.len());
    while !code.is_empty() {
        code = &code[cache.list(&mut syntax, code, code.len(), &mut text)..];
        if !code.is_empty() {
            text.push(b'\t');
            code = &code[syntax.list(code, &mut text)..];
            text.push(b'\n');
        }
        if text.len() >= CHUNK {
            out.write_all(&text)?;
            text.clear();
        }
    }
    out.write_all(&text)
}

/// The text of the one instruction that `bytes` are, or else a line of data as in
/// [`disassemble_raw`].
pub fn disassemble_one(target: Target, bytes: &[u8]) -> String {
    let (mut syntax, mut text) = (Syntax::new(target, NoSymbols), Vec::new());
    if !bytes.is_empty() && syntax.list(bytes, &mut text) < bytes.len() {
        let first = std::mem::take(&mut text);
        write_data(bytes, &mut text);
        text.put(" ; more bytes follow ");
        text.extend(first);
    }
    String::from_utf8_lossy(&text).into_owned()
}

impl<Y: Symbols> Syntax<Y> {
    /// Prints what `code` starts with, as an instruction or as data, and gives its size.
    #[inline(never)]
    pub(crate) fn list(&mut self, code: &[u8], out: &mut Vec<u8>) -> usize {
        match self.decode(code, out) {
            Ok(instruction) => instruction.size(),
            Err(error) => self.list_as_data(code, error, out),
        }
    }

    #[cold]
    fn list_as_data(&mut self, code: &[u8], error: DecodeError, out: &mut Vec<u8>) -> usize {
        write_data(&code[..error.size()], out);
        out.put(" ; ");
        let (engine, bits) = (self.target().engine(), Bits::load(code));
        if error.0.nearest_form().is_some_and(|form| engine.write(form, &bits, self, out).is_ok()) {
            out.put(" ; ");
        }
        out.put(error.message());
        error.size()
    }
}

pub(crate) fn write_data(bytes: &[u8], out: &mut Vec<u8>) {
    let (directive, size) =
        if bytes.len().is_multiple_of(4) { (".long ", 4) } else { (".byte ", 1) };
    for (index, chunk) in bytes.chunks(size).enumerate() {
        out.put(if index == 0 { directive } else { ", " });
        out.put_hex(Bits::load(chunk).0[0], size as u32 * 2);
    }
}
