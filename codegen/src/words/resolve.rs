//! Checks one JSON file, and resolves it into a [`Set`].
//!
//! Operand kinds are looked up by name, and every item gets a Rust name that no other has. The checks
//! are those that keep the generated code compiling, so that a fault is reported in the grammar's terms
//! and not by rustc.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexMap;
use isaforge_core::{Diagnostic, number::parse_integer};

use super::manifest::Manifest;
use super::model::{Alias, Category, Kind, KindHead, Operand, Quantifier, Row, Set, Version};
use super::naming::{self, Namespace};
use super::schema::{self, Document, Text};
use crate::load::{File, Report};

/// The names that generated code uses beside a set's own types.
const RESERVED_TYPES: [&str; 18] = [
    "Enumerated",
    "KindInfo",
    "Id",
    "Number",
    "Embedded",
    "Unlisted",
    "Op",
    "InstructionSet",
    "SET",
    "Option",
    "Some",
    "None",
    "Vec",
    "String",
    "Default",
    "Into",
    "IntoIterator",
    "From",
];

/// The most rows of one table; its index has room for their aliases too.
const MAX_NAMES: usize = 30_000;

/// The most operands of a row, which its constructor takes.
const MAX_OPERANDS: usize = 255;

/// The most parameters of a mask's bit: they are a tuple, and longer ones lack `Debug`.
const MAX_BIT_PARAMETERS: usize = 12;

/// How deep kinds may be each other's parameters, well within rustc's limit on recursion.
const MAX_NESTING: usize = 8;

type Kinds = IndexMap<String, Rc<KindHead>>;

/// Resolves the core, and then each extended set, which may use the core's kinds.
pub(super) struct Resolver<'a> {
    file: &'a File,
    pub(super) report: &'a mut Report,
    manifest: &'a Manifest,
    /// Empty if the core is not part of the grammar.
    capabilities: HashSet<&'a str>,
    /// Those that the file at hand can name.
    kinds: Kinds,
    core_kinds: Kinds,
    in_core: bool,
}

impl<'a> Resolver<'a> {
    /// Resolves the `core`, which was read from `file`.
    pub(super) fn with_core(
        manifest: &'a Manifest,
        file: &'a File,
        core: &'a Document<'_>,
        report: &'a mut Report,
    ) -> (Self, Set) {
        let kinds = core.operand_kinds.iter().filter(|kind| kind.kind.text == "Capability");
        let rows = kinds.flat_map(|kind| &kind.enumerants);
        let names = rows.flat_map(|row| row.aliases.iter().chain([&row.name]));
        let capabilities = names.map(|name| &*name.text).collect();
        let (kinds, core_kinds) = (Kinds::new(), Kinds::new());
        let mut resolver =
            Self { file, report, manifest, capabilities, kinds, core_kinds, in_core: true };
        let set = resolver.set(core);
        resolver.core_kinds = std::mem::take(&mut resolver.kinds);
        resolver.in_core = false;
        (resolver, set)
    }

    /// Resolves an extended set, which was read from `file`.
    pub(super) fn extended(&mut self, file: &'a File, document: &Document<'_>) -> Set {
        self.file = file;
        self.kinds = self.core_kinds.clone();
        if document.instructions.is_empty() {
            self.report.error(file.span(0..0), "the set has no `instructions`");
        }
        self.set(document)
    }

    fn diagnostic(&self, at: &Text<'_>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(at.span(self.file), message)
    }

    fn error(&mut self, at: &Text<'_>, message: impl Into<String>) {
        self.report.add(self.diagnostic(at, message));
    }

    fn set(&mut self, document: &Document<'_>) -> Set {
        let is_own = |name: &str| document.operand_kinds.iter().any(|own| own.kind.text == name);
        let inherited = self.kinds.values().filter(|kind| !is_own(&kind.name));
        let inherited = inherited.map(|kind| &*kind.type_name);
        let mut types = Namespace::without(inherited.chain(RESERVED_TYPES));
        let mut tables = Namespace::without([
            "SET",
            "INSTRUCTIONS",
            "RESULT",
            "RESULT_TYPE",
            "ALWAYS",
            "RESERVED",
        ]);
        self.check_distinct(
            document.operand_kinds.iter().map(|kind| (&*kind.kind.text, &kind.kind)),
            "name",
        );

        // A composite may stand before its bases.
        let (composite, simple): (Vec<_>, Vec<_>) =
            document.operand_kinds.iter().partition(|kind| !kind.bases.is_empty());
        for kind in simple.into_iter().chain(composite) {
            let head = self.head(kind, &mut types, &mut tables);
            self.kinds.insert(head.name.clone(), Rc::new(head));
        }
        let kinds: Vec<_> = document.operand_kinds.iter().map(|kind| self.kind(kind)).collect();
        self.check_nesting(&document.operand_kinds);

        let mut instructions = self.rows(&document.instructions);
        spell(&mut instructions, &mut types, naming::type_name);
        for (row, source) in instructions.iter().zip(&document.instructions) {
            if self.in_core {
                self.check_core_instruction(row, source);
            }
        }
        Set { file: self.file.name.clone(), revision: document.revision, kinds, instructions }
    }

    fn check_core_instruction(&mut self, row: &Row, source: &schema::Row<'_>) {
        if row.value > u32::from(u16::MAX) {
            self.error(&source.value, "an opcode has 16 bits");
        }
        for name in source.aliases.iter().chain([&source.name]) {
            if !matches!(name.text.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..]) {
                self.error(name, "a core instruction's name starts with `Op` and a capital");
            }
        }
        let categories: Vec<_> = row.operands.iter().map(|operand| operand.kind.category).collect();
        let rest = match &categories[..] {
            [Category::ResultType, Category::Result, rest @ ..]
            | [Category::Result, rest @ ..]
            | rest => rest,
        };
        if rest.contains(&Category::Result) || rest.contains(&Category::ResultType) {
            self.error(&source.name, "the result type and the result come before other operands");
        }
    }

    /// Names `kind`, and tells its encoding, which the schema gives for an id or a literal by its name
    /// alone.
    fn head(
        &mut self,
        kind: &schema::Kind<'_>,
        types: &mut Namespace,
        tables: &mut Namespace,
    ) -> KindHead {
        let name = &*kind.kind.text;
        let category = match (kind.category, name) {
            (schema::Category::BitEnum, _) => Category::Mask,
            (schema::Category::ValueEnum, _) => Category::Value,
            (schema::Category::Composite, _) => Category::Composite,
            (schema::Category::Id, "IdResultType") => Category::ResultType,
            (schema::Category::Id, "IdResult") => Category::Result,
            (schema::Category::Id, _) => Category::Id,
            (schema::Category::Literal, "LiteralInteger") => Category::Integer,
            (schema::Category::Literal, "LiteralFloat") => Category::Float,
            (schema::Category::Literal, "LiteralString") => Category::String,
            (schema::Category::Literal, "LiteralContextDependentNumber") => Category::Number,
            (schema::Category::Literal, "LiteralExtInstInteger") => Category::ExtendedOpcode,
            (schema::Category::Literal, "LiteralSpecConstantOpInteger") => Category::EmbeddedOpcode,
            (schema::Category::Literal, _) => {
                self.error(
                    &kind.kind,
                    format!("the encoding of the literal `{name}` is not known"),
                );
                Category::Integer
            }
        };
        let mut bases: Vec<_> = kind.bases.iter().filter_map(|base| self.find_kind(base)).collect();
        if (category == Category::Composite) != (kind.bases.len() == 2)
            || bases.iter().any(|base| !matches!(base.category, Category::Id | Category::Integer))
        {
            self.error(
                &kind.kind,
                "a composite, and no other kind, has two bases: ids or integers",
            );
        }
        // The schema calls a case of a switch an integer, but it is as wide as the selector.
        let number = self.kinds.get("LiteralContextDependentNumber");
        if let ("PairLiteralIntegerIdRef", [case, _], Some(number)) = (name, &mut bases[..], number)
        {
            *case = Rc::clone(number);
        }
        let is_enum = matches!(category, Category::Value | Category::Mask);
        KindHead {
            name: name.to_owned(),
            type_name: if is_enum { types.claim(&naming::kind(name)) } else { String::new() },
            table_name: tables.claim(&naming::constant(name)),
            in_core: self.in_core,
            category,
            bases,
        }
    }

    fn find_kind(&mut self, name: &Text<'_>) -> Option<Rc<KindHead>> {
        let found = self.kinds.get(&name.text).cloned();
        if found.is_none() {
            let diagnostic = self.diagnostic(name, format!("unknown operand kind `{}`", name.text));
            self.report
                .add(diagnostic.with_nearest(&name.text, self.kinds.keys().map(String::as_str)));
        }
        found
    }

    fn kind(&mut self, source: &schema::Kind<'_>) -> Kind {
        let head = Rc::clone(&self.kinds[&source.kind.text]);
        let mut kind = Kind { enumerants: self.rows(&source.enumerants), head };
        for (row, source) in kind.enumerants.iter().zip(&source.enumerants) {
            let is_mask = kind.head.category == Category::Mask;
            if is_mask && !row.operands.is_empty() && !row.value.is_power_of_two() {
                self.error(&source.value, "only a single bit of a mask takes parameters");
            }
            if is_mask && row.operands.len() > MAX_BIT_PARAMETERS {
                self.error(
                    &source.name,
                    format!("a bit takes at most {MAX_BIT_PARAMETERS} parameters"),
                );
            }
            if row.operands.iter().any(|operand| needs_context(&operand.kind)) {
                self.error(&source.name, "a parameter has a kind that only core instructions take");
            }
            if is_mask && row.operands.iter().any(|operand| operand.quantifier != Quantifier::One) {
                self.error(&source.name, "the parameters of a mask's bit take no quantifier");
            }
        }
        let mut names = Namespace::without(["Unlisted", "KIND", "unlisted"]);
        match (kind.head.category, kind.has_parameters()) {
            (Category::Mask, true) => spell(&mut kind.enumerants, &mut names, naming::field),
            (Category::Mask, false) => spell(&mut kind.enumerants, &mut names, naming::constant),
            _ => spell(&mut kind.enumerants, &mut names, |name| {
                let is_numeric = name.starts_with(|first: char| first.is_ascii_digit());
                format!(
                    "{}{}",
                    if is_numeric { &kind.head.type_name } else { "" },
                    naming::variant(name)
                )
            }),
        }
        kind
    }

    /// A kind that is its own parameter would be a type of endless size.
    fn check_nesting(&mut self, kinds: &[schema::Kind<'_>]) {
        let by_name: HashMap<_, _> = kinds.iter().map(|kind| (&*kind.kind.text, kind)).collect();
        for root in kinds {
            let (mut level, mut is_cyclic) = (HashSet::from([&*root.kind.text]), false);
            for _ in 0..MAX_NESTING {
                let kinds = level.iter().filter_map(|name| by_name.get(name));
                let parameters =
                    kinds.flat_map(|kind| &kind.enumerants).flat_map(|row| &row.operands);
                level = parameters.map(|parameter| &*parameter.kind.text).collect();
                is_cyclic |= level.contains(&*root.kind.text);
            }
            if is_cyclic {
                self.error(&root.kind, "the kind is a parameter of one of its own enumerants");
            } else if !level.is_empty() {
                self.error(&root.kind, format!("kinds nest at most {MAX_NESTING} deep"));
            }
        }
    }

    fn check_distinct<'t, K: std::hash::Hash + Eq>(
        &mut self,
        items: impl Iterator<Item = (K, &'t Text<'t>)>,
        what: &str,
    ) {
        let mut seen = HashMap::new();
        for (key, text) in items {
            if let Some(first) = seen.insert(key, text) {
                let diagnostic =
                    self.diagnostic(text, format!("the {what} `{}` is used twice", text.text));
                self.report.add(diagnostic.with_related(first.span(self.file), "first here"));
            } else if seen.len() == MAX_NAMES + 1 {
                self.error(text, format!("a table holds at most {MAX_NAMES} names"));
            }
        }
    }

    fn rows(&mut self, sources: &[schema::Row<'_>]) -> Vec<Row> {
        let rows: Vec<_> = sources.iter().map(|source| self.row(source)).collect();
        let names = sources.iter().flat_map(|row| std::iter::once(&row.name).chain(&row.aliases));
        self.check_distinct(names.map(|name| (&*name.text, name)), "name");
        let values = sources.iter().filter_map(|row| Some((value_of(row)?, &row.value)));
        self.check_distinct(values, "number");
        rows
    }

    fn row(&mut self, source: &schema::Row<'_>) -> Row {
        for name in source.aliases.iter().chain([&source.name]) {
            let is_word = name
                .text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
            if name.text.is_empty() || !is_word {
                self.error(
                    name,
                    "a name is one word of assembly: letters, digits, `_`, `.` and `-`",
                );
            }
        }
        let value = value_of(source).unwrap_or_else(|| {
            self.error(&source.value, "expected a number of 32 bits");
            0
        });
        let capabilities = source.capabilities.iter().chain(&source.capability);
        for name in capabilities.clone() {
            if !self.capabilities.is_empty() && !self.capabilities.contains(&*name.text) {
                let diagnostic =
                    self.diagnostic(name, format!("unknown capability `{}`", name.text));
                self.report
                    .add(diagnostic.with_nearest(&name.text, self.capabilities.iter().copied()));
            }
        }
        // A row that states no version has always been there, unless an extension brings it.
        let unstated = source.extensions.is_empty().then_some(Version::FIRST);
        Row {
            name: source.name.text.clone(),
            aliases: source
                .aliases
                .iter()
                .map(|alias| Alias { name: alias.text.clone(), rust_name: String::new() })
                .collect(),
            value,
            operands: self.operands(&source.operands),
            class: source.class.clone(),
            capabilities: capabilities.map(|name| name.text.clone()).collect(),
            extensions: source.extensions.clone(),
            version: source.version.as_ref().map_or(unstated, |text| self.version(text)),
            last_version: source.last_version.as_ref().and_then(|text| self.version(text)),
            ..Row::default()
        }
    }

    fn version(&mut self, text: &Text<'_>) -> Option<Version> {
        let version = Version::parse(&text.text);
        if version.is_none() && text.text != "None" {
            self.error(text, "expected a version such as `1.3`, or `None`");
        }
        version
    }

    fn operands(&mut self, sources: &[schema::Operand<'_>]) -> Vec<Operand> {
        for pair in sources.windows(2) {
            if pair[0].quantifier > pair[1].quantifier || pair[0].quantifier == Quantifier::Repeated
            {
                self.error(
                    &pair[1].kind,
                    "required operands come first, then optional ones, then one list",
                );
            }
        }
        if let Some(excess) = sources.get(MAX_OPERANDS) {
            self.error(&excess.kind, format!("a row has at most {MAX_OPERANDS} operands"));
        }
        // The emitter adds these fields itself.
        let of_extended = if self.in_core { &[][..] } else { &["set", "extra"] };
        let mut fields =
            Namespace::without(["result_type", "result"].iter().chain(of_extended).copied());
        let mut operands = Vec::new();
        for source in sources {
            let Some(kind) = self.find_kind(&source.kind) else { continue };
            if !self.in_core && needs_context(&kind) {
                self.error(&source.kind, format!("only core instructions take `{}`", kind.name));
            }
            let renamed = self.manifest.field_names.get(&source.name).unwrap_or(&source.name);
            let name = if renamed.is_empty() { &kind.name } else { renamed };
            let field = match kind.category {
                Category::ResultType => "result_type".to_owned(),
                Category::Result => "result".to_owned(),
                _ => fields.claim(&naming::field(name)),
            };
            operands.push(Operand {
                name: source.name.clone(),
                field,
                kind,
                quantifier: source.quantifier,
            });
        }
        operands
    }
}

fn value_of(row: &schema::Row<'_>) -> Option<u32> {
    parse_integer(row.value.text.as_bytes()).ok()?.try_into().ok()
}

/// Whether the kind's meaning depends on its place in a core instruction.
fn needs_context(kind: &KindHead) -> bool {
    use Category::{EmbeddedOpcode, ExtendedOpcode, Number, Result, ResultType};
    matches!(kind.category, ResultType | Result | Number | ExtendedOpcode | EmbeddedOpcode)
        || kind.bases.iter().any(|base| needs_context(base))
}

/// Gives `rows` their Rust names. Aliases come last, so that they displace no name.
fn spell(rows: &mut [Row], names: &mut Namespace, style: impl Fn(&str) -> String) {
    for row in &mut *rows {
        row.rust_name = names.claim(&style(&row.name));
    }
    for alias in rows.iter_mut().flat_map(|row| &mut row.aliases) {
        alias.rust_name = names.claim(&style(&alias.name));
    }
}
