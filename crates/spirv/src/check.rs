//! Testing a module against the grammar.

use foldhash::HashSet;
use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Location, Span};

use crate::grammar::{Category, OperandInfo};
use crate::literal::exact_string;
use crate::module::HEADER_WORDS;
use crate::needs::{Declared, Need, needs_of};
use crate::{Error, ErrorKind, Errors, Id, Instruction, Module, Operand, Value, Version};

impl Module {
    /// Tests the module against the grammar: every instruction is known and has its operands,
    /// every id is within the bound and defined once, and every capability, extension and
    /// version that is needed is declared. Types and control flow are left to `spirv-val`.
    ///
    /// # Errors
    /// With every fault, at its byte offset.
    pub fn check(&self) -> Result<(), Errors> {
        Errors::check(faults(self, None))
    }
}

/// The text that a module was assembled from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) text: &'a [u8],
    /// Where each word after the header came from.
    pub(crate) spans: &'a [Span],
}

pub(crate) fn faults(module: &Module, source: Option<Source<'_>>) -> Vec<Error> {
    let mut checker = Checker {
        source,
        bound: module.header().bound,
        declared: Declared::of(module),
        knows_all_results: module
            .instructions()
            .all(|instruction| instruction.descriptor().is_some()),
        seen_needs: HashSet::default(),
        seen_ids: HashSet::default(),
        errors: Vec::new(),
    };
    let version = module.header().version;
    if !(Version::new(1, 0)..=Version::LATEST).contains(&version) || version.0 & 0xff != 0 {
        let location = if source.is_some() { Location::Whole } else { Location::Offset(4) };
        let message = format!(
            "unknown version {version} ({:#010x}); the latest is {}",
            version.0,
            Version::LATEST
        );
        checker.errors.push(ErrorKind::BadOperand.at(location, message));
    }
    module.instructions().for_each(|instruction| checker.instruction(instruction));
    checker.errors
}

struct Checker<'a> {
    source: Option<Source<'a>>,
    bound: u32,
    declared: Declared,
    /// An unknown instruction may define any id.
    knows_all_results: bool,
    /// Each missing declaration and each bad id is reported once.
    seen_needs: HashSet<usize>,
    seen_ids: HashSet<Id>,
    errors: Vec<Error>,
}

impl Checker<'_> {
    fn span(&self, instruction: Instruction<'_>, position: usize) -> Option<Span> {
        self.source?.spans.get(instruction.offset() / 4 - HEADER_WORDS + position).copied()
    }

    fn diagnostic(
        &self,
        instruction: Instruction<'_>,
        position: usize,
        message: String,
    ) -> Diagnostic {
        let offset = Location::Offset(instruction.offset() + position * 4);
        Diagnostic::error(self.span(instruction, position).map_or(offset, Location::Text), message)
    }

    fn report(
        &mut self,
        kind: ErrorKind,
        instruction: Instruction<'_>,
        position: usize,
        message: String,
    ) {
        self.errors.push(Error::new(kind, self.diagnostic(instruction, position, message)));
    }

    fn instruction(&mut self, instruction: Instruction<'_>) {
        let Some(info) = instruction.descriptor() else {
            return self.report(
                ErrorKind::UnknownOpcode,
                instruction,
                0,
                format!("unknown opcode {}", instruction.opcode()),
            );
        };
        let name = instruction.extended().map_or(info, |(_, extended)| extended).name();
        let mut operands = instruction.operands();
        for operand in &mut operands {
            let why = match operand.value {
                Value::Id(id) | Value::Result(id) => {
                    self.id(instruction, operand, id);
                    continue;
                }
                Value::String if exact_string(operand.words).is_none() => {
                    "has a string that is not UTF-8 padded with zeros".to_owned()
                }
                Value::Number(number) if !number.is_canonical(operand.words) => {
                    format!("has stray bits above its {}-bit literal", number.width())
                }
                Value::Unknown => match operand.info {
                    Some(expected) => unreadable(instruction, expected, operand.words[0]),
                    None => {
                        format!("has {} more words than its operands take", operand.words.len())
                    }
                },
                _ => continue,
            };
            self.report(
                ErrorKind::BadOperand,
                instruction,
                operand.position,
                format!("{name} {why}"),
            );
        }
        if let Some(operand) = operands.missing() {
            self.report(
                ErrorKind::BadOperand,
                instruction,
                0,
                format!("{name} lacks its operand {}", operand.label()),
            );
        }
        needs_of(instruction, |need| self.need(instruction, need));
    }

    fn id(&mut self, instruction: Instruction<'_>, operand: Operand<'_>, id: Id) {
        let definition = instruction.module().definition(id);
        let is_result = matches!(operand.value, Value::Result(_));
        let first = definition.filter(|first| is_result && first.index() != instruction.index());
        let why = match (id.0, definition) {
            _ if first.is_some() => "is defined twice".to_owned(),
            (0, _) => "is no id: ids start at 1".to_owned(),
            (number, _) if number >= self.bound => {
                format!("is not below the header's bound of {}", self.bound)
            }
            (_, None) if self.knows_all_results => "is never defined".to_owned(),
            _ => return,
        };
        if first.is_none() && !self.seen_ids.insert(id) {
            return;
        }
        let written = self.source.zip(self.span(instruction, operand.position));
        let name = written
            .map_or_else(|| id.to_string(), |(source, span)| excerpt(&source.text[span.range()]));
        let mut diagnostic =
            self.diagnostic(instruction, operand.position, format!("`{name}` {why}"));
        if let Some(first) = first {
            diagnostic = match self.span(first, operand.position.min(first.words().len() - 1)) {
                Some(span) => diagnostic.with_related(span, "first defined here"),
                None => diagnostic
                    .with_help(format!("the first definition is at byte {:#x}", first.offset())),
            };
        }
        self.errors.push(Error::new(ErrorKind::BadId, diagnostic));
    }

    fn need(&mut self, instruction: Instruction<'_>, need: Need) {
        if need.is_trivial() || !self.seen_needs.insert(need.identity()) {
            return;
        }
        for lack in self.declared.lacks(&need) {
            self.report(
                ErrorKind::Undeclared,
                instruction,
                need.position,
                format!("{} {lack}", need.name),
            );
        }
    }
}

/// Why the operand `expected`, which starts with `word`, makes no sense.
fn unreadable(instruction: Instruction<'_>, expected: &OperandInfo, word: u32) -> String {
    let kind = expected.kind().name();
    match (expected.category, instruction.import(), instruction.literal_type()) {
        (Category::Value, ..) => format!("has the unknown {kind} {word}"),
        (Category::Mask, ..) => format!("has unknown bits in its {kind} {word:#x}"),
        (Category::String, ..) => "has a string that does not end".to_owned(),
        (Category::EmbeddedOpcode, ..) => format!("cannot take the operation {word}"),
        (Category::ExtendedOpcode, None, _) => {
            "has a set that is not the result of an earlier OpExtInstImport".to_owned()
        }
        (Category::ExtendedOpcode, Some(import), _) if import.set.is_none() => {
            format!("uses the unknown set `{}`", import.label())
        }
        (Category::ExtendedOpcode, Some(import), _) => {
            format!("has the unknown {} instruction {word}", import.label())
        }
        (.., Some(number)) => format!("has too few words for a {}-bit literal", number.width()),
        (.., None) => "has a literal without an earlier integer or float type".to_owned(),
    }
}
