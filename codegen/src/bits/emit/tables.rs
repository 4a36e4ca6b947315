//! The tables of the instruction set as a whole, and the constants that hooks use.

use std::fmt::Write;

use super::Emitter;
use super::rust::{constant, hex, pieces, rows, slice, strings, words};
use crate::bits::model::{Entry, Field, Hazard, Party};
use crate::bits::schema::ByteOrder;
use crate::bits::source::Section;
use crate::emit::prose;

/// How every file of the tables starts.
pub(super) const IMPORTS: &str = "use isaforge_core::bits::v1::*;\n\nuse super::targets as on;\n";

impl Emitter<'_, '_> {
    /// `tables/mod.rs`.
    pub(super) fn root_table(&self) -> String {
        let (model, source) = (self.model, self.targets.source);
        let settings = source.settings.value;
        let mut extras = String::from("Extras::NONE\n    .with_lengths(encodings::LENGTHS)");
        let optional = [
            model.unnamed_forms().map(|_| "with_templates(index::UNNAMED_FORMS)".to_owned()),
            (!source.tags.items.is_empty()).then(|| {
                format!("with_hazards({}, hazards::HAZARDS)", strings(source.tags.items.keys()))
            }),
            settings.any_case.then(|| "with_any_case()".to_owned()),
            (settings.byte_order == ByteOrder::Big).then(|| "with_big_endian()".to_owned()),
            Some(format!("with_word_size({})", model.word_size)),
            (!model.macros.is_empty()).then(|| format!("with_macros({:?})", model.macros)),
        ];
        for call in optional.into_iter().flatten() {
            let _ = write!(extras, "\n    .{call}");
        }
        format!(
            "mod effects;\nmod encodings;\nmod hazards;\nmod index;\nmod kinds;\nmod layouts;\nmod names;\n\
             mod opcodes;\nmod operands;\nmod patterns;\nmod rules;\nmod targets;\n\n\
             use isaforge_core::bits::v1::*;\n\n\
             pub static ISA: Isa = Isa {{
    unit: {unit},
    dialect: Dialect {{
        comments: {comments},
        optional_commas: {optional_commas},
        ignore_case: {ignore_case},
        negation: {negation:?},
    }},
    variants: targets::VARIANTS,
    contexts: {contexts},
    encodings: encodings::ENCODINGS,
    tables: names::TABLES,
    operands: operands::OPERANDS,
    patterns: patterns::PATTERNS,
    layouts: layouts::LAYOUTS,
    forms: &opcodes::FORMS,
    opcodes: &opcodes::OPCODES,
    effects: effects::EFFECTS,
    suffixes: {suffixes},
    aliases: names::ALIASES,
    names: index::NAMES,
    tree: index::TREE,
}};

pub static EXTRAS: Extras = {extras};
{constants}",
            unit = model.unit(),
            comments = strings(&settings.comments),
            optional_commas = settings.optional_commas,
            ignore_case = settings.ignore_case || settings.any_case,
            negation = settings.negation,
            contexts = strings(source.contexts()),
            suffixes = strings(&model.pools.suffixes),
            constants = if self.stands_alone() { String::new() } else { self.constants() },
        )
    }

    /// A module of constants for each sort of name that hand-written code may ask about.
    fn constants(&self) -> String {
        fn numbered<'s>(
            section: &'s Section<'_, String>,
            value: fn(u32) -> u128,
        ) -> Vec<(&'s str, &'s str, u128)> {
            let items = section.items.iter().zip(0..);
            items.map(|((name, item), index)| (*name, item.value.as_str(), value(index))).collect()
        }
        let source = self.targets.source;
        let bit = |index| 1_u128 << index;
        let parts = source
            .parts
            .items
            .iter()
            .map(|(name, part)| (*name, part.value.summary.as_str(), part.value.at.into()));
        let tables = source.tables.items.keys().zip(0..).map(|(name, index)| (*name, "", index));
        let generations =
            self.targets.generations.iter().zip(0..).map(|(name, index)| (*name, "", index));
        let modules = [
            ("feature", "u64", numbered(&source.features, bit)),
            ("option", "u128", numbered(&source.options, bit)),
            ("tag", "u128", numbered(&source.tags, bit)),
            ("traits", "u64", numbered(&source.traits, bit)),
            ("hook", "u8", numbered(&source.hooks, u128::from)),
            ("part", "u32", parts.collect()),
            ("table", "u8", tables.collect()),
            ("generation", "u8", generations.collect()),
        ];
        let mut text = String::new();
        for (module, integer, items) in modules {
            let _ = writeln!(text, "\npub mod {module} {{");
            for (name, summary, value) in items {
                if !summary.is_empty() {
                    let _ = writeln!(text, "    /// {}", prose(summary));
                }
                let _ =
                    writeln!(text, "    pub const {}: {integer} = {};", constant(name), hex(value));
            }
            text += "}\n";
        }
        text
    }

    /// `tables/targets.rs`.
    pub(super) fn target_tables(&self) -> String {
        let variants = self.targets.variants.iter().enumerate().map(|(index, variant)| {
            format!(
                "Variant {{ name: {:?}, aliases: {}, mode: {:?}, generation: {}, class: CLASSES[{index}], features: {}, values: {} }}",
                variant.name,
                strings(&variant.aliases),
                variant.mode,
                variant.generation,
                hex(variant.features),
                slice(variant.values.iter().map(|(name, value)| format!("({name:?}, {value})"))),
            )
        });
        let mut text = format!(
            "use isaforge_core::bits::v1::*;\n\nuse super::index::CLASSES;\n\n\
             pub const VARIANTS: &[Variant] = {};\n\n\
             // The sets of targets that facts hold on, each with a bit for every one of its variants.\n",
            rows(0, variants)
        );
        let mut sets: Vec<_> = self.set_names.iter().map(|(set, name)| (name, *set)).collect();
        sets.sort();
        for (name, set) in sets {
            let _ = writeln!(text, "pub const {name}: Classes = classes({}, CLASSES);", hex(set));
        }
        text
    }

    /// `tables/encodings.rs`.
    pub(super) fn encoding_tables(&self) -> String {
        let field = |Field { name, places, .. }: &Field| {
            let places =
                places.iter().map(|(set, place)| format!("({}, {})", self.on(*set), pieces(place)));
            format!("Field {{ name: {name:?}, places: {} }}", slice(places))
        };
        let encodings = self.model.encodings.iter().map(|encoding| {
            let frames = encoding.frames.iter().map(|(set, frame)| {
                format!(
                    "({}, {}, Bits::from_words({}))",
                    self.on(*set),
                    frame.size,
                    words(frame.bits)
                )
            });
            let (name, context, fields) =
                (&encoding.name, encoding.context, rows(1, encoding.fields.iter().map(field)));
            format!(
                "Encoding {{ name: {name:?}, context: {context}, frames: {}, fields: {fields} }}",
                slice(frames)
            )
        });
        let lengths = self.model.lengths.iter().map(|rule| {
            format!(
                "length({}, {}, {}, {}, {})",
                self.on(rule.set),
                rule.context,
                words(rule.mask),
                words(rule.value),
                rule.size
            )
        });
        format!(
            "{IMPORTS}\npub const ENCODINGS: &[Encoding] = {};\n\n\
             /// Targets, context, the bits that tell, their values, and the size in bytes.\n\
             pub const LENGTHS: &[Length] = {};\n",
            rows(0, encodings),
            rows(0, lengths)
        )
    }

    /// What `tables/hazards.rs` holds.
    pub(super) fn hazards(&self) -> String {
        let all = self.model.hazards.iter().map(|hazard| {
            let Hazard { summary, wait, .. } = hazard;
            let mut lines = vec![
                format!("hazard({summary:?}, {})", self.on(hazard.set)),
                format!(".with_first({})", self.party(&hazard.first)),
                format!(".with_second({})", self.party(&hazard.second)),
            ];
            if !hazard.through.is_empty() {
                lines.push(format!(".with_through({})", strings(&hazard.through)));
            }
            if let Some(is_same) = hazard.same_opcode {
                lines.push(format!(".with_same_opcode({is_same})"));
            }
            if let Some(is_same) = hazard.same_registers {
                lines.push(format!(".with_same_registers({is_same})"));
            }
            if hazard.counted != 0 {
                lines.push(format!(".with_counted({})", self.tags(hazard.counted)));
            }
            lines.push(format!(".with_wait({wait})"));
            lines.join("\n        ")
        });
        format!("pub const HAZARDS: &[Hazard] = {};\n", rows(0, all))
    }

    fn party(&self, party: &Party) -> String {
        let mut source = format!("party({})", self.tags(party.tags));
        if party.lacks != 0 {
            source += &format!(".lacking({})", self.tags(party.lacks));
        }
        if party.reads {
            source += ".reading()";
        }
        if party.writes {
            source += ".writing()";
        }
        if !party.operands.is_empty() {
            source += &format!(".by({})", strings(&party.operands));
        }
        if !party.others.is_empty() {
            source += &format!(".not_by({})", strings(&party.others));
        }
        source
    }

    fn tags(&self, bits: u128) -> String {
        self.named_bits("tag", &self.targets.source.tags, bits)
    }

    /// `tables/names.rs`.
    pub(super) fn name_tables(&self) -> String {
        let entry = |Entry { name, numbers, value, set }: &Entry| match numbers {
            Some((first, last)) => {
                format!("run({name:?}, {first}, {last}, {value}, {})", self.on(*set))
            }
            None => format!("entry({name:?}, {value}, {})", self.on(*set)),
        };
        let names = self.targets.source.tables.items.keys();
        let tables = names
            .zip(&self.model.tables)
            .map(|(name, table)| format!("// {name}\n    {}", rows(1, table.iter().map(entry))));
        let aliases = self.model.aliases.iter().map(|alias| {
            let opcode = super::rust::variant_name(&self.model.opcodes[alias.opcode].name);
            format!("Alias({:?}, Opcode::{opcode} as u16, {})", alias.name, self.on(alias.set))
        });
        format!(
            "{IMPORTS}use super::super::types::Opcode;\n\npub const TABLES: &[&[Entry]] = {};\n\n\
             pub const ALIASES: &[Alias] = {};\n",
            rows(0, tables),
            rows(0, aliases)
        )
    }
}
