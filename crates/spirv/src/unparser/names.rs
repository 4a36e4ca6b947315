//! The friendly names of `spirv-dis`, in linear time.
//!
//! The grammar gives some instructions a template for a name, such as `v{2}{1}` for a vector type. The
//! first instruction that names an id holds, and a name that is taken gets the first free suffix.

use isaforge_core::interner::Interner;
use isaforge_core::text::Sink;

use crate::grammar::{Descriptor, fits};
use crate::id_map::IdMap;
use crate::literal::push_string_bytes;
use crate::{Instruction, Module, Value};

/// Nested types can double a name's length at each level. An id shows as its number if its name
/// would hold another that is longer than this, or if all names together have passed their budget.
const MAX_DERIVED_LENGTH: usize = 4096;
const BUDGET: usize = 1 << 22;
const BUDGET_PER_INSTRUCTION: usize = 64;

/// The name of each id. With none, every id shows as its number.
#[derive(Default)]
pub(super) struct Names {
    /// Zero if an id has not been named, [`NUMBER`], or else [`FIRST_NAME`] plus its number in `taken`.
    entries: IdMap<u32>,
    /// Each name in use. Ids that are named by their numbers, which most are, stay out.
    taken: Interner,
}

/// The id is named by its own number.
const NUMBER: u32 = 1;

/// The entry of the first name in use.
const FIRST_NAME: usize = 2;

impl Names {
    pub(super) fn friendly(module: &Module) -> Self {
        let names = Self { entries: module.id_map(), taken: Interner::default() };
        let budget = BUDGET + BUDGET_PER_INSTRUCTION * module.instructions().len();
        let mut namer = Namer { names, budget, suffixes: Vec::new(), has_numerals: false };
        // After the last instruction that gives a name, which in a valid module is before the first
        // function, every id keeps its number, unless that number is some other id's name.
        let gives_name = |next: &Instruction<'_>| {
            next.descriptor().is_some_and(|info| !info.friendly_names.is_empty())
        };
        let last = module.instructions().rfind(gives_name).map_or(0, |last| last.index());
        for instruction in module.instructions() {
            if instruction.index() > last && !namer.has_numerals {
                break;
            } else if let Some(info) = instruction.descriptor() {
                namer.visit(instruction, info);
            }
        }
        namer.names
    }

    #[inline(always)]
    pub(super) fn length(&self, id: u32) -> usize {
        match self.entry(id) {
            ..FIRST_NAME => id.checked_ilog10().unwrap_or(0) as usize + 1,
            entry => self.taken.name(entry - FIRST_NAME).len(),
        }
    }

    /// Text that starts with the name of `id`, and that name's length. None if it shows as its number.
    #[inline(always)]
    pub(super) fn spelling(&self, id: u32) -> Option<(&[u8], usize)> {
        Some(self.taken.text_from(self.entry(id).checked_sub(FIRST_NAME)?))
    }

    #[inline]
    fn entry(&self, id: u32) -> usize {
        if self.taken.is_empty() { 0 } else { self.entries.get(id) as usize }
    }

    #[inline(always)]
    pub(super) fn push(&self, prefix: &str, id: u32, text: &mut Vec<u8>) {
        match self.entry(id) {
            ..FIRST_NAME => text.put_numbered(prefix, id.into()),
            entry => {
                text.put(prefix);
                self.taken.put(entry - FIRST_NAME, text);
            }
        }
    }
}

struct Namer {
    names: Names,
    /// In bytes.
    budget: usize,
    /// For each name in use, the first suffix that may still be free for it.
    suffixes: Vec<u32>,
    /// Whether a name in use looks like a number.
    has_numerals: bool,
}

impl Namer {
    #[inline]
    fn visit(&mut self, instruction: Instruction<'_>, info: &Descriptor) {
        let result = info.result_in(instruction.words());
        if !info.friendly_names.is_empty() {
            self.apply_rules(instruction, info, result);
        }
        if let Some(id) = result.filter(|&id| self.names.entries.get(id) == 0) {
            if self.has_numerals && self.names.taken.find(id.to_string().as_bytes()).is_some() {
                self.save(id, id.to_string().into_bytes());
            } else {
                *self.names.entries.slot(id) = NUMBER;
            }
        }
    }

    /// Names the instruction's result, or else its first operand.
    fn apply_rules(
        &mut self,
        instruction: Instruction<'_>,
        info: &Descriptor,
        result: Option<u32>,
    ) {
        let words = &instruction.words()[1..];
        let Some(id) = result.or(words.first().copied()) else { return };
        let (first_pattern, _) = info.friendly_names[0];
        // Most decorations are not built-ins, and miss all patterns at the same word.
        let shared = &first_pattern[..usize::from(info.shared_pattern)];
        if self.names.entries.get(id) != 0 || !fits(shared, words) {
            return;
        }
        let rule = info.friendly_names.iter().find(|(pattern, _)| fits(pattern, words));
        if let Some(name) = rule.and_then(|(_, template)| self.fill(template, instruction)) {
            self.save(id, name);
        }
    }

    /// The name that `template` gives, where `{0}` stands for the first operand of `instruction`.
    fn fill(&self, template: &str, instruction: Instruction<'_>) -> Option<Vec<u8>> {
        let mut name = Vec::with_capacity(32);
        let mut rest = template.as_bytes();
        while let [byte, after @ ..] = rest {
            let [b'{', digit, b'}', after_field @ ..] = rest else {
                name.push(*byte);
                rest = after;
                continue;
            };
            rest = after_field;
            let (operand, start) =
                (instruction.operands().nth(usize::from(digit - b'0'))?, name.len());
            match operand.value {
                Value::Id(id) | Value::Result(id) => {
                    let has_room = self.names.taken.size() <= self.budget;
                    if !has_room || self.names.length(id.0) > MAX_DERIVED_LENGTH {
                        return None;
                    }
                    self.names.push("", id.0, &mut name);
                }
                Value::Integer(value) => name.put_unsigned(value.into()),
                Value::Enumerant(enumerant) => name.extend(enumerant.name().bytes()),
                Value::String if operand.words[0].to_le_bytes()[0] == 0 => name.push(b'_'),
                Value::String => push_string_bytes(&mut name, operand.words),
                Value::Number(number) => {
                    number.print(operand.words, &mut name);
                    name[start..]
                        .iter_mut()
                        .filter(|byte| **byte == b'-')
                        .for_each(|byte| *byte = b'n');
                }
                _ => return None,
            }
        }
        name.iter_mut().filter(|byte| !byte.is_ascii_alphanumeric()).for_each(|byte| *byte = b'_');
        Some(name)
    }

    /// Gives `id` the `name`, with a suffix if another id has that name or shows as that number.
    fn save(&mut self, id: u32, mut name: Vec<u8>) {
        if name.iter().all(u8::is_ascii_digit) {
            self.has_numerals = true;
            let number = String::from_utf8_lossy(&name).parse::<u32>().ok();
            let owner = number.filter(|number| number.to_string().as_bytes() == name);
            if owner.is_some_and(|owner| self.names.entries.get(owner) == NUMBER) {
                self.names.taken.insert(&name);
            }
        }
        let (stem, mut is_new) = self.names.taken.insert(&name);
        let (mut number, stem_length) = (stem, name.len());
        while !is_new {
            self.suffixes.resize(self.names.taken.len(), 0);
            name.truncate(stem_length);
            name.put_numbered("_", self.suffixes[stem].into());
            self.suffixes[stem] += 1;
            (number, is_new) = self.names.taken.insert(&name);
        }
        *self.names.entries.slot(id) = (number + FIRST_NAME) as u32;
    }
}
