//! The rules of single instructions: each is known and has its operands, and its ids are in range
//! and defined once.

use foldhash::HashSet;

use super::Checker;
use crate::grammar::{Category, OperandInfo};
use crate::literal::exact_string;
use crate::{Error, ErrorKind, Id, Instruction, Module, Operand, Value};

struct Rules<'c, 'a> {
    checker: &'c mut Checker<'a>,
    bound: u32,
    /// An unknown instruction may define any id.
    knows_all_results: bool,
    /// Each bad id is reported once.
    seen_ids: HashSet<Id>,
}

pub(super) fn check(checker: &mut Checker<'_>, module: &Module) {
    let knows_all_results = module.instructions().all(|next| next.descriptor().is_some());
    let bound = module.header().bound;
    let mut rules = Rules { checker, bound, knows_all_results, seen_ids: HashSet::default() };
    module.instructions().for_each(|instruction| rules.instruction(instruction));
}

impl Rules<'_, '_> {
    fn instruction(&mut self, instruction: Instruction<'_>) {
        let Some(info) = instruction.descriptor() else {
            return self.checker.report(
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
            self.checker.report(
                ErrorKind::BadOperand,
                instruction,
                operand.position,
                format!("{name} {why}"),
            );
        }
        if let Some(operand) = operands.missing() {
            self.checker.report(
                ErrorKind::BadOperand,
                instruction,
                0,
                format!("{name} lacks its operand {}", operand.label()),
            );
        }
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
        let name = self.checker.name(instruction, operand.position);
        let mut diagnostic =
            self.checker.diagnostic(instruction, operand.position, format!("`{name}` {why}"));
        if let Some(first) = first {
            diagnostic = match self
                .checker
                .span(first, operand.position.min(first.words().len() - 1))
            {
                Some(span) => diagnostic.with_related(span, "first defined here"),
                None => diagnostic
                    .with_help(format!("the first definition is at byte {:#x}", first.offset())),
            };
        }
        self.checker.errors.push(Error::new(ErrorKind::BadId, diagnostic));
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
