//! Printing programs.

use isaforge_core::bits::cursor::is_word_byte;
use isaforge_core::text::Sink;

use crate::binary::decode::is_zero;
use crate::binary::layout::{Content, Layout};
use crate::syntax::literals::{self, Literals};
use crate::syntax::{Label, Operands, SELECTS};
use crate::{Body, Context, Control, Group, Link, Program, Select, Slot, Step, Target, Word};

/// Prints a program, whole or step by step, with one set of labels.
#[derive(Debug)]
pub struct Unparser<'a> {
    program: &'a Program,
    clause_labels: Vec<Label>,
}

impl<'a> Unparser<'a> {
    /// Names the clauses of `program`.
    pub fn new(program: &'a Program) -> Self {
        let (mut alu_numbers, mut fetch_numbers) = (0.., 0..);
        let label = |context| match context {
            Context::Alu => Label::new("alu", alu_numbers.next().unwrap_or_default()),
            _ => Label::new("fetch", fetch_numbers.next().unwrap_or_default()),
        };
        let contexts = program.clauses.iter().map(|clause| clause.body.context());
        Self { program, clause_labels: contexts.map(label).collect() }
    }

    /// The whole listing, from `.program` on.
    pub fn listing(&self) -> String {
        let program = self.program;
        let mut listing = Listing { target: program.target, out: Vec::new() };
        listing.heading(&program.name);
        let mut is_target = vec![false; program.control.len() + 1];
        for control in &program.control {
            if let Some(Link::Control(index)) = control.link
                && let Some(flag) = is_target.get_mut(index)
            {
                *flag = true;
            }
        }
        let parts = Layout::new(program).parts;
        let last_control =
            parts.iter().rposition(|part| matches!(part.content, Content::Control(_)));
        for (number, part) in parts.into_iter().enumerate() {
            listing.data(part.gap);
            match part.content {
                Content::Control(run) => {
                    listing.out.put(if number == 0 { "" } else { ".control\n" });
                    // A label may also stand after the very last instruction.
                    let end = run.end + usize::from(Some(number) == last_control);
                    for (index, &has_label) in (run.start..).zip(&is_target[run.start..end]) {
                        if has_label {
                            listing.label(Label::new("L", index), "\n");
                        }
                        if let Some(control) = program.control.get(index) {
                            listing.line(&control.word, &mut self.operands_of(control));
                        }
                    }
                }
                Content::Clause(index) => {
                    listing.clause(self.clause_labels[index], &program.clauses[index].body);
                }
            }
        }
        listing.data(&program.tail);
        String::from_utf8_lossy(&listing.out).into_owned()
    }

    /// The text of one step of the program's [`Flow`](crate::Flow). A group has a line for each of
    /// its instructions.
    ///
    /// # Panics
    /// If the program has no such step.
    pub fn step(&self, step: Step) -> String {
        let program = self.program;
        let mut listing = Listing { target: program.target, out: Vec::new() };
        match step {
            Step::Control(index) => {
                let control = &program.control[index];
                listing.line(&control.word, &mut self.operands_of(control));
            }
            Step::InClause { clause, index } => match &program.clauses[clause].body {
                Body::Alu(groups) => listing.group(&groups[index]),
                Body::Fetch(words) => {
                    listing.line(&words[index], &mut Operands::new(program.target))
                }
            },
        }
        String::from_utf8_lossy(&listing.out).trim().replace("\n    ", "\n")
    }

    fn operands_of(&self, control: &Control) -> Operands<'static> {
        let mut operands = Operands::new(self.program.target);
        operands.label = control.link.map(|link| match link {
            Link::Control(index) => Label::new("L", index),
            // The assembler will report a label that leads nowhere.
            Link::Clause(index) => {
                self.clause_labels.get(index).copied().unwrap_or(Label::new("missing", index))
            }
        });
        operands
    }
}

struct Listing {
    target: Target,
    out: Vec<u8>,
}

impl Listing {
    fn clause(&mut self, label: Label, body: &Body) {
        match body {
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

    fn label(&mut self, label: Label, after: &str) {
        label.write(&mut self.out);
        self.out.push(b':');
        self.out.put(after);
    }

    fn line(&mut self, word: &Word, operands: &mut Operands<'_>) {
        self.out.put("    ");
        self.word(word, operands);
        self.out.push(b'\n');
    }

    fn word(&mut self, word: &Word, operands: &mut Operands<'_>) {
        match word {
            Word::Instruction(instruction) => {
                let written = instruction.engine().write(
                    instruction.raw.form,
                    &instruction.raw.bits,
                    operands,
                    &mut self.out,
                );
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
        operands.literals = Some(Literals { values: group.literals.map(Some) });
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
        self.hidden_literals(group);
        self.out.put(" }\n");
    }

    /// Prints `.literal` for each literal that matters and that no source shows.
    fn hidden_literals(&mut self, group: &Group) {
        let sources = group
            .words
            .iter()
            .filter_map(Word::instruction)
            .flat_map(|instruction| instruction.sources());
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
    }

    fn data(&mut self, mut bytes: &[u8]) {
        const LINE: usize = 16;
        while !bytes.is_empty() {
            let zeros: usize =
                bytes.chunks(LINE).take_while(|line| is_zero(line)).map(<[u8]>::len).sum();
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
