//! The tables of opcodes, and of the named rows that their forms are made of.

use std::collections::BTreeMap;
use std::fmt::Write;

use heck::ToSnakeCase;
use isaforge_core::bits::Flags;
use isaforge_core::bits::v1::{Anchor, Layout as Marks, Shape};

use super::row_names::{RowNames, names_in};
use super::rust::{constant, hex, pieces, rows, slice, words, words_of};
use super::tables::IMPORTS;
use super::{Emitter, TableFile};
use crate::bits::model::{
    Effects, Element, Kind, Layout, Notation, Operand, Pattern, RangePart, Rule, Twin,
};
use crate::bits::source::Section;

const OPERAND_COLUMNS: &str =
    "// Name, text before, role, kind, constant bits, how many pieces are only watched, pieces.\n";
const PATTERN_COLUMNS: &str =
    "// Encoding, size, the word with the opcode number; key, fixed and modifier bits, value.\n";
const LAYOUT_COLUMNS: &str =
    "// Pattern, suffix, marks, options, how many operands stand in order, operands.\n";

const MARKS: [(u8, &str); 5] = [
    (Marks::BARE, "Layout::BARE"),
    (Marks::LOUD, "Layout::LOUD"),
    (Marks::SHARED, "Layout::SHARED"),
    (Marks::PARSE_ONLY, "Layout::PARSE_ONLY"),
    (Marks::TEMPLATE, "Layout::TEMPLATE"),
];

impl Emitter<'_, '_> {
    /// The files under `tables` that hold the opcodes and all that their forms are made of.
    pub(super) fn form_files(&self) -> Vec<TableFile> {
        let (pools, names) = (&self.model.pools, self.row_names());
        let constants = if self.stands_alone() {
            ""
        } else {
            "use super::{hook, option, table, tag, traits};\n"
        };
        let file = |path: &str, imports: &str, body: String| {
            TableFile::new(path, format!("{IMPORTS}{constants}{imports}\n{body}"))
        };
        let kinds = pools.kinds.iter().map(|kind| self.kind(kind));
        let kinds = sorted(&names.kinds, kinds)
            .map(|(name, source)| format!("pub static {name}: Kind = {source};\n"));
        let rules = pools.rules.iter().map(|rule| self.rule(rule));
        let rules = sorted(&names.rules, rules)
            .map(|(name, source)| format!("pub const {name}: Rule = {source};\n"));
        let effects = pools.effects.iter().map(|effects| self.effects(effects));
        let operands = pools.operands.iter().map(|operand| self.operand(operand, &names));
        let layouts = pools.layouts.iter().map(|layout| self.layout(layout, &names));
        let mut files = vec![
            file("kinds.rs", "", kinds.collect()),
            file("effects.rs", "", table("EFFECTS: [Effects]", "", &names.effects, effects)),
            file("rules.rs", "", rules.collect()),
            file("hazards.rs", "", self.hazards()),
            file(
                "operands.rs",
                "use super::kinds;\n",
                table("OPERANDS: [Operand]", OPERAND_COLUMNS, &names.operands, operands),
            ),
            file(
                "patterns.rs",
                "",
                table(
                    "PATTERNS: [Pattern]",
                    PATTERN_COLUMNS,
                    &names.patterns,
                    pools.patterns.iter().map(pattern),
                ),
            ),
            file(
                "layouts.rs",
                "use super::{operands as o, patterns, rules};\n",
                table("LAYOUTS: [Layout]", LAYOUT_COLUMNS, &names.layouts, layouts),
            ),
        ];
        files.extend(self.opcode_files(&names));
        files
    }

    /// A file for each of the grammar's that has opcodes, and one that joins them.
    fn opcode_files(&self, names: &RowNames) -> Vec<TableFile> {
        let (mut files, mut modules) = (Vec::new(), Vec::<String>::new());
        for opcodes in self.model.opcodes.chunk_by(|a, b| a.file == b.file) {
            let file = &opcodes[0].file;
            let stem =
                file.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
            let mut module =
                crate::emit::ident(&format!("{} ", words_of(stem)).to_snake_case()).to_string();
            while modules.contains(&module) {
                module.push('2');
            }
            let all = opcodes.iter().map(|opcode| {
                let ways = self.model.forms[opcode.forms.clone()].iter().map(|form| {
                    format!(
                        "Way(layouts::{}, {}, {})",
                        names.layouts[form.layout],
                        form.op,
                        self.on(form.set)
                    )
                });
                format!(
                    "row({:?}, {:?}, effects::{}, {})",
                    opcode.name,
                    opcode.summary,
                    names.effects[opcode.effects],
                    rows(1, ways)
                )
            });
            let text = format!(
                "use isaforge_core::bits::v1::*;\n\nuse super::super::{{effects, layouts, targets as on}};\n\n\
                 // The opcodes of {file:?}. Each form is a layout, an opcode number and its targets.\n\
                 pub const ROWS: &[Row] = {};\n",
                rows(0, all)
            );
            files.push(TableFile::new(&format!("opcodes/{module}.rs"), text));
            modules.push(module);
        }
        let root = format!(
            "{}\nuse isaforge_core::bits::v1::*;\n\nuse super::layouts::LAYOUTS;\nuse super::patterns::PATTERNS;\n\n\
             const FILES: Files<'static> = {};\n\n\
             pub static OPCODES: [Opcode; count_opcodes(FILES)] = flat_opcodes(FILES);\n\n\
             pub static FORMS: [Form; count_forms(FILES)] = flat_forms(FILES, LAYOUTS, PATTERNS);\n",
            String::from_iter(modules.iter().map(|module| format!("mod {module};\n"))),
            rows(0, modules.iter().map(|module| format!("self::{module}::ROWS"))),
        );
        files.push(TableFile::new("opcodes/mod.rs", root));
        files
    }

    /// A set of bits by their names, if the grammar has constants for those.
    pub(super) fn named_bits(
        &self,
        module: &str,
        section: &Section<'_, String>,
        bits: u128,
    ) -> String {
        if bits == 0 || self.stands_alone() {
            return hex(bits);
        }
        let names = names_in(section, bits).map(|name| format!("{module}::{}", constant(name)));
        Vec::from_iter(names).join(" | ")
    }

    fn kind(&self, kind: &Kind) -> String {
        let source = self.targets.source;
        let shape = match kind.shape {
            Shape::Hook(hook) => {
                let name = source.hooks.items.keys().nth(hook.into()).copied().unwrap_or_default();
                format!("Hook(hook::{})", constant(name))
            }
            Shape::Float(format) => format!("Float(Float::{format:?})"),
            // These print as the Rust that makes them.
            shape => format!("{shape:?}").replace(&u64::MAX.to_string(), "u64::MAX"),
        };
        let table = match source.tables.items.keys().nth(kind.table.into()) {
            Some(name) if !self.stands_alone() => format!("table::{}", constant(name)),
            _ => kind.table.to_string(),
        };
        let fields = [
            (!kind.keyword.is_empty()).then(|| format!("keyword: {:?}", kind.keyword)),
            (kind.default != 0).then(|| format!("default: {}", hex(kind.default))),
            kind.optional.then(|| "optional: true".to_owned()),
            kind.always.then(|| "always: true".to_owned()),
            (kind.size != 0).then(|| format!("size: {}", kind.size)),
            (kind.table != 0).then(|| format!("table: {table}")),
            (kind.traits != 0).then(|| {
                format!("traits: {}", self.named_bits("traits", &source.traits, kind.traits.into()))
            }),
        ];
        let rest = fields.contains(&None).then(|| "..Kind::PLAIN".to_owned());
        let fields = Vec::from_iter(fields.into_iter().flatten().chain(rest)).join(", ");
        format!("Kind {{ name: {:?}, shape: Shape::{shape}, {fields} }}", kind.name)
    }

    fn operand(&self, operand: &Operand, names: &RowNames) -> String {
        let Operand { name, before, role, owned, watched, .. } = operand;
        let kind = &self.model.pools.kinds[operand.kind];
        let mut source = format!(
            "operand({name:?}, {before:?}, Role::{role:?}, &kinds::{}, {}, {}, {})",
            names.kinds[operand.kind],
            hex(operand.base),
            watched.len(),
            pieces(owned.iter().chain(watched)),
        );
        if let calls @ [_, ..] = &notation_calls(&kind.notation)[..] {
            let _ = write!(source, ".with_notation(&Notation::PLAIN.{})", calls.join("."));
        }
        source
    }

    fn layout(&self, layout: &Layout, names: &RowNames) -> String {
        let marks = MARKS.iter().filter(|(mark, _)| layout.marks & mark != 0);
        let marks = Vec::from_iter(marks.map(|(_, name)| *name));
        let source = format!(
            "layout(patterns::{}, {}, {}, {}, {}, {})",
            names.patterns[layout.pattern],
            layout.suffix,
            if marks.is_empty() { "0".to_owned() } else { marks.join(" | ") },
            self.named_bits("option", &self.targets.source.options, layout.options),
            layout.positional,
            slice(layout.operands.iter().map(|&index| format!("o::{}", names.operands[index]))),
        );
        let mut details = String::new();
        if !layout.rules.is_empty() {
            let rules = layout.rules.iter().map(|&index| format!("rules::{}", names.rules[index]));
            details += &format!(".with_rules({})", slice(rules));
        }
        if !layout.template.is_empty() {
            details += &format!(".with_template({})", elements(&layout.template));
        }
        if !layout.twins.is_empty() {
            let twins = layout.twins.iter().map(|Twin { copy, original }| {
                format!("Twin {{ copy: {}, original: {} }}", pieces(copy), pieces(original))
            });
            details += &format!(".with_twins({})", slice(twins));
        }
        if details.is_empty() {
            source
        } else {
            format!("{source}.with_details(&Details::NONE{details})")
        }
    }

    fn rule(&self, rule: &Rule) -> String {
        let tests = rule.tests.iter().map(|test| {
            let variant = if test.is_equal { "Equal" } else { "NotEqual" };
            format!("Test::{variant}({}, {})", pieces(&test.pieces), hex(test.value))
        });
        let mut source = format!("rule({})", slice(tests));
        if rule.flags != Flags::NONE {
            let _ = write!(source, ".with_flags({})", flags(rule.flags));
        }
        if rule.options != 0 {
            let _ = write!(
                source,
                ".with_options({})",
                self.named_bits("option", &self.targets.source.options, rule.options)
            );
        }
        if rule.tags != 0 {
            let _ = write!(
                source,
                ".with_tags({})",
                self.named_bits("tag", &self.targets.source.tags, rule.tags)
            );
        }
        if !rule.implicit.is_empty() {
            let implicit =
                rule.implicit.iter().map(|(name, role)| format!("({name:?}, Role::{role:?})"));
            let _ = write!(source, ".with_implicit({})", slice(implicit));
        }
        if !rule.roles.is_empty() {
            let roles = rule.roles.iter().map(|(place, role)| format!("({place}, Role::{role:?})"));
            let _ = write!(source, ".with_roles({})", slice(roles));
        }
        source
    }

    fn effects(&self, effects: &Effects) -> String {
        let implicit = effects.implicit.iter().map(|register| {
            format!("({:?}, Role::{:?}, {})", register.name, register.role, self.on(register.set))
        });
        format!(
            "Effects {{ summary: \"\", flags: {}, implicit: {} }}",
            flags(effects.flags),
            slice(implicit)
        )
    }
}

/// Each row after its name, in the order of the names.
fn sorted(
    names: &[String],
    rows: impl Iterator<Item = String>,
) -> impl Iterator<Item = (&String, String)> {
    BTreeMap::from_iter(names.iter().zip(rows)).into_iter()
}

/// A static slice of `rows`, with a constant for the index of each.
fn table(
    declaration: &str,
    columns: &str,
    names: &[String],
    rows: impl Iterator<Item = String>,
) -> String {
    let mut text = format!("{columns}table! {{\n    {declaration} by u16;\n");
    for (name, source) in sorted(names, rows) {
        let _ = writeln!(text, "    {name} = {source};");
    }
    text + "}\n"
}

fn pattern(pattern: &Pattern) -> String {
    let Pattern { encoding, size, code_word, key, fixed, modifiers, value, op } = pattern;
    let bits = [*key, *fixed, *modifiers, *value].map(words).join(", ");
    format!("pattern({encoding}, {size}, {code_word}, [{bits}]).with_op({})", pieces(op))
}

fn flags(flags: Flags) -> String {
    let names = flags.names().map(|name| format!("Flags::{}", constant(name)));
    names
        .reduce(|all, next| format!("{all}.union({next})"))
        .unwrap_or_else(|| "Flags::NONE".to_owned())
}

fn notation_calls(notation: &Notation) -> Vec<String> {
    let Notation { sign, anchor, unit, registers, range, names, synonym, is_ignored } = notation;
    let part = |part: &RangePart| format!("RangePart::{part:?}");
    let calls = [
        (!sign.is_empty()).then(|| format!("with_sign({sign:?})")),
        (*anchor != Anchor::Start || *unit != 1)
            .then(|| format!("with_distance(Anchor::{anchor:?}, {unit})")),
        (*registers != 0).then(|| format!("with_registers({registers})")),
        (!range.is_empty()).then(|| format!("with_range({})", slice(range.iter().map(part)))),
        names.map(|table| format!("with_names(Some({table}))")),
        (!synonym.is_empty()).then(|| format!("with_synonym({synonym:?})")),
        is_ignored.then(|| "with_ignored()".to_owned()),
    ];
    calls.into_iter().flatten().collect()
}

fn elements(all: &[Element]) -> String {
    slice(all.iter().map(|element| match element {
        Element::Group(inner) => format!("Element::Group({})", elements(inner)),
        // The model's other elements print as the Rust that makes the engine's.
        other => format!("Element::{other:?}"),
    }))
}
