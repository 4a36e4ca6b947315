//! The tables of opcodes, and of the named rows that their forms are made of.

use std::fmt::Write;

use heck::ToSnakeCase;
use isaforge_core::bits::v1::{Anchor, Layout as Marks, Shape};
use isaforge_core::bits::{Flags, Role};

use super::Emitter;
use super::rust::{
    NamedRow, constant, hex, name_rows, pieces, rows, slice, sorted, words, words_of,
};
use super::tables::IMPORTS;
use crate::bits::model::{
    Effects, Element, Kind, Layout, Notation, Operand, Pattern, RangePart, Rule,
};
use crate::bits::source::Section;

const MARKS: [(u8, &str); 5] = [
    (Marks::BARE, "Layout::BARE"),
    (Marks::LOUD, "Layout::LOUD"),
    (Marks::SHARED, "Layout::SHARED"),
    (Marks::PARSE_ONLY, "Layout::PARSE_ONLY"),
    (Marks::TEMPLATE, "Layout::TEMPLATE"),
];

/// The rows that a layout refers to, at their indices in the model.
struct Parts {
    operands: Vec<NamedRow>,
    patterns: Vec<NamedRow>,
    rules: Vec<NamedRow>,
}

impl Emitter<'_, '_> {
    /// The path of each file under `tables`, and its text.
    pub(super) fn form_files(&self) -> Vec<(String, String)> {
        let pools = &self.model.pools;
        let kinds = name_rows(pools.kinds.iter().map(|kind| (kind.name.clone(), self.kind(kind))));
        let parts = Parts {
            operands: name_rows(pools.operands.iter().map(|operand| self.operand(operand, &kinds))),
            patterns: name_rows(pools.patterns.iter().map(|pattern| self.pattern(pattern))),
            rules: name_rows(pools.rules.iter().map(|rule| ("rule".to_owned(), self.rule(rule)))),
        };
        let layouts = name_rows(pools.layouts.iter().map(|layout| self.layout(layout, &parts)));
        let effects = name_rows(pools.effects.iter().map(|effects| self.effects(effects)));

        let constants = if self.stands_alone() {
            ""
        } else {
            "use super::{hook, option, table, tag, traits};\n"
        };
        let imports = |modules: &str| format!("{IMPORTS}{constants}{modules}\n");
        let mut kind_file = imports("");
        for NamedRow { name, source } in sorted(&kinds) {
            let _ = writeln!(kind_file, "pub static {name}: Kind = {source};");
        }
        let mut effect_file = imports("") + &table("EFFECTS: [Effects]", &effects);
        for NamedRow { name, source } in sorted(&parts.rules) {
            let _ = write!(effect_file, "\npub const {name}: Rule = {source};");
        }
        effect_file += &self.hazards();
        let operand_file = imports("use super::kinds;\n")
            + "// Name, text before, role, kind, constant bits, how many pieces are only watched, pieces.\n"
            + &table("OPERANDS: [Operand]", &parts.operands);
        let pattern_file = imports("")
            + "// Encoding, size, the word with the opcode number; key, fixed and modifier bits, value.\n"
            + &table("PATTERNS: [Pattern]", &parts.patterns);
        let layout_file = imports(
            "use super::effects;\nuse super::operands::*;\nuse super::patterns;\n",
        ) + "// Pattern, suffix, marks, options, how many operands stand in order, operands.\n"
            + &table("LAYOUTS: [Layout]", &layouts);
        let mut files = vec![
            ("kinds.rs".to_owned(), kind_file),
            ("effects.rs".to_owned(), effect_file + "\n"),
            ("operands.rs".to_owned(), operand_file),
            ("patterns.rs".to_owned(), pattern_file),
            ("layouts.rs".to_owned(), layout_file),
        ];
        files.extend(self.opcode_files(&layouts, &effects));
        files
    }

    /// A file for each of the grammar's that has opcodes, and one that joins them.
    fn opcode_files(&self, layouts: &[NamedRow], effects: &[NamedRow]) -> Vec<(String, String)> {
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
                        layouts[form.layout].name,
                        form.op,
                        self.on(form.set)
                    )
                });
                format!(
                    "row({:?}, {:?}, effects::{}, {})",
                    opcode.name,
                    opcode.summary,
                    effects[opcode.effects].name,
                    rows(1, ways)
                )
            });
            let text = format!(
                "use isaforge_core::bits::v1::*;\n\nuse super::super::{{effects, layouts, targets as on}};\n\n\
                 // The opcodes of {file:?}. Each form is a layout, an opcode number and its targets.\n\
                 pub const ROWS: &[Row] = {};\n",
                rows(0, all)
            );
            files.push((format!("opcodes/{module}.rs"), text));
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
        files.push(("opcodes/mod.rs".to_owned(), root));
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
        let set = section.items.keys().enumerate().filter(|(index, _)| bits >> index & 1 != 0);
        Vec::from_iter(set.map(|(_, name)| format!("{module}::{}", constant(name)))).join(" | ")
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

    fn operand(&self, operand: &Operand, kinds: &[NamedRow]) -> (String, String) {
        let Operand { name, before, role, owned, watched, .. } = operand;
        let kind = &self.model.pools.kinds[operand.kind];
        let mut source = format!(
            "operand({name:?}, {before:?}, Role::{role:?}, &kinds::{}, {}, {}, {})",
            kinds[operand.kind].name,
            hex(operand.base),
            watched.len(),
            pieces(owned.iter().chain(watched)),
        );
        if let calls @ [_, ..] = &notation_calls(&kind.notation)[..] {
            let _ = write!(source, ".with_notation(&Notation::PLAIN.{})", calls.join("."));
        }
        (if name.is_empty() { format!("text {}", kind.keyword) } else { name.clone() }, source)
    }

    fn pattern(&self, pattern: &Pattern) -> (String, String) {
        let Pattern { encoding, size, code_word, .. } = pattern;
        let bits =
            [pattern.key, pattern.fixed, pattern.modifiers, pattern.value].map(words).join(", ");
        let source = format!(
            "pattern({encoding}, {size}, {code_word}, [{bits}]).with_op({})",
            pieces(&pattern.op)
        );
        (self.model.encodings[*encoding].name.clone(), source)
    }

    fn layout(&self, layout: &Layout, parts: &Parts) -> (String, String) {
        let pools = &self.model.pools;
        let marks = Vec::from_iter(
            MARKS.iter().filter(|(mark, _)| layout.marks & mark != 0).map(|(_, name)| *name),
        );
        let mut source = format!(
            "layout(patterns::{}, {}, {}, {}, {}, {})",
            parts.patterns[layout.pattern].name,
            layout.suffix,
            if marks.is_empty() { "0".to_owned() } else { marks.join(" | ") },
            self.named_bits("option", &self.targets.source.options, layout.options),
            layout.positional,
            slice(layout.operands.iter().map(|&index| &parts.operands[index].name)),
        );
        let twins = layout.twins.iter().map(|twin| {
            format!("Twin {{ copy: {}, original: {} }}", pieces(&twin.copy), pieces(&twin.original))
        });
        let details = [
            (
                "rules",
                slice(
                    layout
                        .rules
                        .iter()
                        .map(|&index| format!("effects::{}", parts.rules[index].name)),
                ),
            ),
            ("template", elements(&layout.template)),
            ("twins", slice(twins)),
        ];
        let calls = details
            .iter()
            .filter(|(_, list)| list != "&[]")
            .map(|(name, list)| format!(".with_{name}({list})"));
        if let calls @ [_, ..] = &Vec::from_iter(calls)[..] {
            let _ = write!(source, ".with_details(&Details::NONE{})", calls.concat());
        }
        // Of `source.first.f32.e64`, the row's own argument says the most.
        let arguments = layout.operands[..layout.positional].iter().map(|&index| {
            let name = &pools.kinds[pools.operands[index].kind].name;
            let has_size = |part: &&str| part.ends_with(|last: char| last.is_ascii_digit());
            name.split('.').find(has_size).or(name.split('.').next()).unwrap_or_default()
        });
        let encoding = &self.model.encodings[pools.patterns[layout.pattern].encoding].name;
        (format!("{encoding} {}", Vec::from_iter(arguments).join(" ")), source)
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

    fn effects(&self, effects: &Effects) -> (String, String) {
        let mut hint: Vec<_> = effects.flags.names().map(str::to_owned).collect();
        for register in &effects.implicit {
            let verb = if register.role == Role::Read { "reads" } else { "writes" };
            hint.push(format!("{verb} {}", register.name));
        }
        let implicit = effects.implicit.iter().map(|register| {
            format!("({:?}, Role::{:?}, {})", register.name, register.role, self.on(register.set))
        });
        let source = format!(
            "Effects {{ summary: \"\", flags: {}, implicit: {} }}",
            flags(effects.flags),
            slice(implicit)
        );
        (if hint.is_empty() { "pure".to_owned() } else { hint.join(" ") }, source)
    }
}

/// A static slice of `rows`, with a constant for the index of each.
fn table(declaration: &str, rows: &[NamedRow]) -> String {
    let mut text = format!("table! {{\n    {declaration} by u16;\n");
    for NamedRow { name, source } in sorted(rows) {
        let _ = writeln!(text, "    {name} = {source};");
    }
    text + "}\n"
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
