//! Printing programs.

use std::fmt;

use isaforge_core::bits::cursor::is_word_byte;
use isaforge_core::text::Sink;

use super::literals::{self, Literals};
use super::{Operands, SELECTS};
use crate::decode::is_zero;
use crate::{Body, Code, Context, Group, Link, Program, Select, Slot, Target, Word};

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, ".target {}", self.target)?;
        if self.padding != 0 {
            writeln!(f, ".padding {:#010x}", self.padding)?;
        }
        self.programs.iter().try_for_each(|program| write!(f, "\n{program}"))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut listing = Listing { target: self.target, out: Vec::new() };
        listing.program(self);
        f.write_str(&String::from_utf8_lossy(&listing.out))
    }
}

struct Listing {
    target: Target,
    out: Vec<u8>,
}

impl Listing {
    fn program(&mut self, program: &Program) {
        self.heading(&program.name);
        let mut counts = [0; 2];
        let name = |context| {
            let (stem, sort) = if context == Context::Alu { ("alu", 0) } else { ("fetch", 1) };
            counts[sort] += 1;
            (stem, counts[sort] - 1)
        };
        let labels: Vec<_> = program.clauses.iter().map(|it| it.body.context()).map(name).collect();
        let mut is_target = vec![false; program.control.len() + 1];
        for control in &program.control {
            if let Some(Link::Control(index)) = control.link {
                is_target.get_mut(index).into_iter().for_each(|it| *it = true);
            }
        }
        for (index, is_target) in is_target.into_iter().enumerate() {
            if is_target {
                self.label(("L", index), "\n");
            }
            let Some(control) = program.control.get(index) else { break };
            let mut operands = Operands::new(self.target);
            operands.label = control.link.map(|link| match link {
                Link::Control(index) => ("L", index),
                // The assembler will report a label that leads nowhere.
                Link::Clause(index) => labels.get(index).copied().unwrap_or(("missing", index)),
            });
            self.line(&control.word, &mut operands);
        }
        for (clause, label) in program.clauses.iter().zip(labels) {
            self.data(&clause.gap);
            match &clause.body {
                Body::Alu(groups) => {
                    self.label(label, " .alu\n");
                    groups.iter().for_each(|group| self.group(group));
                }
                Body::Fetch(words) => {
                    self.label(label, " .fetch\n");
                    words.iter().for_each(|word| self.line(word, &mut Operands::new(self.target)));
                }
            }
        }
        self.data(&program.tail);
    }

    /// A name that is no plain word is in quotes, with `\xNN` for each byte that could mislead.
    fn heading(&mut self, name: &str) {
        let quote = if name.bytes().all(is_word_byte) { "" } else { "\"" };
        self.out.put(if name.is_empty() { ".program" } else { ".program " });
        self.out.put(quote);
        for byte in name.bytes() {
            match byte {
                b' '..=b'~' if !b"\"\\".contains(&byte) => self.out.push(byte),
                _ => self.out.put(&format!("\\x{byte:02x}")),
            }
        }
        self.out.put(quote);
        self.out.push(b'\n');
    }

    fn label(&mut self, (stem, number): (&str, usize), after: &str) {
        self.out.put(stem);
        self.out.put_unsigned(number as u64);
        self.out.push(b':');
        self.out.put(after);
    }

    fn line(&mut self, word: &Word, operands: &mut Operands) {
        self.out.put("    ");
        self.word(word, operands);
        self.out.push(b'\n');
    }

    fn word(&mut self, word: &Word, operands: &mut Operands) {
        match word {
            Word::Instruction(it) => {
                let written = it.engine().write(it.raw.form, &it.raw.bits, operands, &mut self.out);
                debug_assert!(written.is_ok(), "an instruction is checked when it is made");
            }
            Word::Unknown(bytes) => self.numbers(".long ", bytes, 4),
        }
    }

    fn numbers(&mut self, directive: &str, bytes: &[u8], size: usize) {
        for (index, number) in bytes.chunks(size).enumerate() {
            self.out.put(if index == 0 { directive } else { ", " });
            let value = number.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            self.out.put_hex(value, 2 * size as u32);
        }
    }

    fn group(&mut self, group: &Group) {
        let mut operands = Operands::new(self.target);
        operands.literals = Some(Literals(group.literals.map(Some)));
        self.out.put("    {");
        for (index, (word, slot)) in group.words.iter().zip(group.slots(self.target)).enumerate() {
            self.out.put(if index == 0 { " " } else { "\n      " });
            self.out.push(slot.map_or('?', Slot::letter) as u8);
            self.out.put(": ");
            operands.in_slot_t = slot == Some(Slot::T);
            // The brace says what `LAST` would, but `.long` shows every bit.
            let is_last = index + 1 == group.words.len();
            self.word(&word.with_last(is_last && word.instruction().is_none()), &mut operands);
        }
        // Literals that no source shows.
        let sources = group.words.iter().filter_map(Word::instruction).flat_map(|it| it.sources());
        let literals = sources.filter(|source| source.select == Select::Literal);
        let shown = literals.fold(0, |all, source| all | 1 << source.channel as u8);
        let needed = group.words.iter().fold(0, |all, word| all | word.literals_read(self.target));
        let encoded = group.literals.iter().take(group.literal_count(self.target)).enumerate();
        for (channel, &value) in encoded.filter(|(channel, _)| shown >> channel & 1 == 0) {
            if value != 0 || needed >> channel & 1 != 0 {
                self.out.put("\n      .literal ");
                self.out.extend([SELECTS[channel], b',', b' ']);
                literals::write(value, &mut self.out);
            }
        }
        self.out.put(" }\n");
    }

    fn data(&mut self, mut bytes: &[u8]) {
        const LINE: usize = 16;
        while !bytes.is_empty() {
            let zeros: usize =
                bytes.chunks(LINE).take_while(|it| is_zero(it)).map(<[u8]>::len).sum();
            let length = if zeros != 0 {
                self.out.put("    .zero ");
                self.out.put_unsigned(zeros as u64);
                zeros
            } else {
                let (directive, size) =
                    if bytes.len() < 4 { ("    .byte ", 1) } else { ("    .data ", 4) };
                let length = bytes.len().min(LINE) / size * size;
                self.numbers(directive, &bytes[..length], size);
                length
            };
            self.out.push(b'\n');
            bytes = &bytes[length..];
        }
    }
}
