//! `explain`: the reference entry of a name, or the effects of a whole instruction.

use isaforge_core::{Diagnostic, Location, SourceMap, names, sort};
use serde_json::{Value, json};

use crate::{Effects, Failure, Isa, Job, Outcome};

/// How many names a wrong one is answered with.
const SUGGESTIONS: usize = 8;

/// The opcode is among this many first words, after a guard, a slot or `%result =`.
const WORDS_BEFORE_OPERANDS: usize = 3;

impl<'a> Job<'a> {
    /// Explains a name such as `v_add_f32`, or a whole instruction with its operands.
    pub fn explain(&self, query: &str) -> Outcome<Value> {
        let query = query.trim();
        // For a name, `--target` only picks among encodings: PTX's names are found with any.
        let named_by = match self.chosen {
            Some(isa) if self.options.isa.is_none() && !isa.takes_any_file() => {
                let others = crate::BUILT_IN.iter().filter(|other| other.name() != isa.name());
                [isa].into_iter().chain(others.copied()).collect()
            }
            _ => self.candidates(),
        };
        for &isa in &named_by {
            let entries = isa.entries(self, query)?;
            if entries.is_empty() {
                continue;
            }
            let others = named_by
                .iter()
                .filter(|&&other| other.name() != isa.name() && self.knows(other, query));
            let others = Value::from_iter(others.map(|other| other.name()));
            let mut sheet = json!({ "isa": isa.name(), "also_in": others, "entries": entries });
            // A name such as `s_endpgm` is a whole instruction too.
            if let Ok(effects) = isa.effects(self, query) {
                add_effects(&mut sheet, effects);
            }
            return Ok(sheet);
        }
        self.explain_instruction(query)
    }

    fn explain_instruction(&self, text: &str) -> Outcome<Value> {
        let words = text.split_whitespace().map(|word| word.trim_end_matches(';'));
        let words: Vec<&str> = words.take(WORDS_BEFORE_OPERANDS).collect();
        // If no instruction set reads it, the error that helps is from the first that knows its
        // opcode. If none does, the opcode is misspelt.
        let mut objection = None;
        for isa in self.candidates() {
            match isa.effects(self, text) {
                Ok(effects) => {
                    let mut sheet =
                        json!({ "isa": isa.name(), "instruction": effects.instruction });
                    add_effects(&mut sheet, effects);
                    return Ok(sheet);
                }
                Err(diagnostic) if objection.is_none() => {
                    let is_chosen = self.chosen.is_some() && words.len() > 1;
                    if is_chosen || words.iter().any(|word| self.knows(isa, word)) {
                        objection = Some(diagnostic);
                    }
                }
                Err(_) => {}
            }
        }
        match objection {
            Some(diagnostic) => self.show(&SourceMap::of("<instruction>", text), [&diagnostic]),
            None => {
                let is_name = |word: &&&str| word.starts_with(char::is_alphabetic);
                let name = words.iter().find(is_name).unwrap_or(&text);
                self.show(&SourceMap::default(), [&self.unknown(name)]);
            }
        }
        Err(Failure::Reported)
    }

    fn knows(&self, isa: &dyn Isa, name: &str) -> bool {
        isa.entries(self, name).is_ok_and(|entries| !entries.is_empty())
    }

    /// Offers the names that are spelled most like it, then the shortest that contain it.
    fn unknown(&self, wrong: &str) -> Diagnostic {
        let all: Vec<&str> = self.candidates().into_iter().flat_map(Isa::names).collect();
        let part = wrong.to_ascii_lowercase();
        let longer = all.iter().filter(|name| name.to_ascii_lowercase().contains(&part));
        let mut near: Vec<_> = names::near(wrong, all.iter().copied()).collect();
        near.extend(longer.map(|&name| (name.len(), name)));
        sort::ascending(&mut near);
        let mut offers = Vec::new();
        for offer in near.iter().map(|(_, name)| format!("`{name}`")) {
            if offers.len() < SUGGESTIONS && !offers.contains(&offer) {
                offers.push(offer);
            }
        }
        let message = format!("no instruction is named `{}`", wrong.escape_debug());
        let diagnostic = Diagnostic::error(Location::Whole, message);
        match offers.as_slice() {
            [] => diagnostic,
            _ => diagnostic.with_help(format!("the nearest names are {}", offers.join(", "))),
        }
    }
}

fn add_effects(sheet: &mut Value, effects: Effects) {
    sheet["target"] = json!(effects.target);
    sheet["reads"] = json!(effects.reads);
    sheet["writes"] = json!(effects.writes);
    sheet["flags"] = effects.flags.names().collect();
}
