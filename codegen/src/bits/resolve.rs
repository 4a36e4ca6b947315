//! From declarations to the model: the rows, and the checks that need all of them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use heck::{ToShoutySnakeCase, ToUpperCamelCase};
use isaforge_core::Span;
use isaforge_core::bits::Bits;

use super::encodings::{Encoding, Resolved, deposit, pieces};
use super::forms::{Builder, Outline};
use super::glob::selects;
use super::model::{self, Alias, Effects, Field, Form, Frame, Model, Opcode, intern};
use super::schema::{OneOrMany, Row};
use super::signatures::{Call, Chain, Combination, chains, combinations, option_set};
use super::source::{Item, Source, Word, check_names};
use super::targets::{Set, Targets, View};
use super::{conflicts, effects, hazards, lengths, macros, names, summaries};

/// The engine's indices have 16 bits.
const MAX_ROWS: usize = 65_000;

pub(super) fn resolve(targets: &Targets<'_>) -> Option<Model> {
    let source = targets.source;
    check_all_names(source);
    effects::check_patterns(source);
    let mut resolver = Resolver::run(targets, HashSet::new());
    // Which tables hold registers is known only once every form has been seen.
    if !resolver.builder.written_tables.is_empty() && source.hooks.items.is_empty() {
        resolver = Resolver::run(targets, resolver.builder.written_tables);
    }
    let Resolver { mut model, builder, .. } = resolver;
    let declared =
        source.encodings.items.iter().map(|(name, item)| (*name, item.value.summary.as_str()));
    let extended = builder.extended_names.iter().map(|name| (name.as_str(), ""));
    let all = declared.chain(extended).zip(&builder.encodings);
    model.encodings =
        all.map(|((name, summary), resolved)| describe(name, summary, resolved)).collect();
    model.lengths = lengths::resolve(targets, &builder.encodings[..source.encodings.items.len()]);
    (model.pools, model.tables) = (builder.pools, builder.tables);
    model.aliases = aliases(targets, &model);
    model.hazards = hazards::resolve(targets);
    model.macros = macros::definitions(source);
    model.word_size = word_size(source);
    model.classes = classes(targets, &model);
    check_limits(source, &model);
    if model.forms.len() <= MAX_ROWS {
        conflicts::check(targets, &model);
    }
    source.report.is_clean().then_some(model)
}

fn check_all_names(source: &Source<'_>) {
    let report = source.report;
    for name in source.opcodes.names().chain(source.aliases.names()) {
        if name.text.contains('-') || name.text.len() > 64 {
            report.error(name.span, "a mnemonic has no `-`, and at most 64 characters");
        }
    }
    check_names(report, source.opcodes.names(), |name| name.to_upper_camel_case());
    check_names(report, source.aliases.names(), str::to_owned);
    check_names(report, source.encodings.names(), |name| name.to_upper_camel_case());
    let contexts = source.settings.value.contexts.iter().map(|name| source.settings.word(name));
    check_names(report, contexts, |name| name.to_shouty_snake_case());
    for name in source.overrides.names() {
        source.opcodes.find(name, report);
    }
    for name in source.operands.names().filter(|name| source.kinds.items.contains_key(name.text)) {
        report.error(name.span, format!("`{}` is a kind too", name.text));
    }
}

fn check_limits(source: &Source<'_>, model: &Model) {
    let (report, pools) = (source.report, &model.pools);
    let limits = [
        (model.opcodes.len() + model.aliases.len(), MAX_ROWS, "mnemonics"),
        (model.forms.len().max(pools.operands.len()).max(pools.layouts.len()), MAX_ROWS, "forms"),
        (
            pools.suffixes.len().max(source.settings.value.contexts.len()),
            255,
            "suffixes or contexts",
        ),
        (model.encodings.len(), 255, "encodings, counting those with appended fields"),
        (model.classes.len(), 64, "targets and modes that differ"),
    ];
    for (count, most, what) in limits {
        if count > most {
            report.error(source.settings.span, format!("a grammar has at most {most} {what}"));
        }
    }
    if model.forms.is_empty() && report.is_clean() {
        report.error(source.settings.span, "the grammar has no `[opcodes]`");
    }
}

fn word_size(source: &Source<'_>) -> u8 {
    let Some(bits) = &source.settings.value.word_size else { return 4 };
    let bits = source.settings.inner(bits);
    if !(8..=64).contains(bits.value) || !bits.value.is_multiple_of(8) {
        source.report.error(bits.span, "a word has 8 to 64 bits, in whole bytes");
    }
    bits.value / 8
}

/// One form of a call, with its outlines for the targets that have been asked for.
struct Candidate<'a> {
    chain: Rc<Chain<'a>>,
    combination: Combination<'a>,
    outlines: Vec<(Set, Option<Outline>)>,
}

/// What makes the forms of two rows the same, but for their opcode numbers.
#[derive(PartialEq, Eq, Hash)]
struct CallKey<'a> {
    is: &'a str,
    options: u128,
    effects: Vec<usize>,
    spelling: Option<&'a str>,
    /// The place of a row that has fixed fields of its own.
    own_fields: Option<Span>,
}

/// A row's `op` on some targets.
#[derive(Clone, Copy)]
struct Number {
    value: u64,
    span: Span,
}

struct Resolver<'t, 'a> {
    targets: &'t Targets<'a>,
    model: Model,
    builder: Builder<'a>,
    /// The forms of each signature, by its place.
    chains: HashMap<Span, Vec<Rc<Chain<'a>>>>,
    /// Many rows make the same call.
    candidates: HashMap<CallKey<'a>, Vec<Candidate<'a>>>,
}

impl<'t, 'a> Resolver<'t, 'a> {
    fn run(targets: &'t Targets<'a>, written_tables: HashSet<u8>) -> Self {
        let (source, mut builder) = (targets.source, Builder::default());
        builder.written_tables = written_tables;
        builder.tables = names::resolve(targets);
        builder.pools.suffixes.insert(String::new());
        for &item in source.encodings.items.values() {
            let resolve = |view: &View<'_, 'a>| Encoding::resolve(view, item).map(Rc::new);
            builder.encodings.push(targets.cover(targets.all(), resolve));
        }
        let chains = source.signatures.items.values().map(|&signature| {
            let all = chains(source, signature, &Vec::new());
            (signature.span, all.into_iter().map(Rc::new).collect())
        });
        let (model, chains) = (Model::default(), chains.collect());
        let mut resolver = Self { targets, model, builder, chains, candidates: HashMap::new() };
        let mut summaries = summaries::resolve(source);
        for (name, rows) in &source.opcodes.items {
            if resolver.model.forms.len() <= MAX_ROWS {
                resolver.add_opcode(name, summaries.remove(name).unwrap_or_default(), rows);
            }
        }
        resolver
    }

    fn add_opcode(&mut self, name: &str, mut summary: String, rows: &Item<'a, OneOrMany<Row>>) {
        let (targets, source) = (self.targets, self.targets.source);
        let first = self.model.forms.len();
        let (mut own, mut on_forms) = (Effects::default(), Vec::new());
        for (index, effect) in source.effects.iter().enumerate() {
            if !selects(&effect.value.opcodes, name) {
                continue;
            }
            let set = effect
                .value
                .when
                .as_ref()
                .map_or(targets.all(), |when| targets.set(effect.word(when)));
            summary = effect.value.summary.clone().unwrap_or(summary);
            if !effects::is_conditional(effect.value) {
                effects::add(source, effect, set, &mut own);
            }
            if effects::bears_on_forms(effect.value) {
                on_forms.push((set, index));
            }
        }
        let file = rows.file.name.clone();
        let rows = source.overrides.items.get(name).unwrap_or(rows);
        let OneOrMany(all_rows) = rows.value;
        for row in all_rows {
            summary = row.summary.clone().unwrap_or(summary);
            self.add_row(first, Item { file: rows.file, span: rows.span, value: row }, &on_forms);
        }
        if self.model.forms.len() == first && source.report.is_clean() {
            source.report.error(rows.span, format!("`{name}` has no form on any target"));
        }
        self.model.opcodes.push(Opcode {
            name: name.to_owned(),
            summary,
            file,
            effects: intern(&mut self.builder.pools.effects, own),
            forms: first..self.model.forms.len(),
        });
    }

    /// `on_forms` has the indices of the effects that bear on the forms, each after its targets.
    fn add_row(&mut self, first: usize, row: Item<'a, Row>, on_forms: &[(Set, usize)]) {
        let (targets, source) = (self.targets, self.targets.source);
        let fixed = Item { file: row.file, span: row.span, value: &row.value.fixed };
        let Some(mut call) = Call::parse(source, row.word(&row.value.is), fixed) else { return };
        if let Some(spelling) = row.value.spelling.as_ref().map(|text| row.word(text)) {
            if spelling.text.contains(char::is_control) {
                source.report.error(spelling.span, "a spelling is one line of text");
            }
            call.spelling = Some(spelling.text);
        }
        let own_options = call.options;
        let having =
            row.value.when.as_ref().map_or(targets.all(), |when| targets.set(row.word(when)));
        let holding = |view: &View<'_, '_>| {
            on_forms.iter().filter(|(set, _)| view.is_in(*set)).map(|(_, index)| *index).collect()
        };
        for (set, indices) in targets.cover(having, holding) {
            (call.effects, call.options) = (indices, own_options);
            for effect in call.effects.iter().map(|&index| &source.effects[index]) {
                if !effects::is_conditional(effect.value) {
                    call.options |=
                        option_set(source, effect.value.with.iter().map(|name| effect.word(name)));
                }
            }
            let Some(op) = row.value.op.as_ref().map(|op| row.inner(op)) else {
                self.add_forms(first, &call, set, None);
                continue;
            };
            for (having, &value) in targets.cases(row.file, op.value) {
                self.add_forms(first, &call, set & having, Some(Number { value, span: op.span }));
            }
        }
    }

    /// Adds the forms of a call on `set` to those of the opcode, which start at the index `first`.
    fn add_forms(&mut self, first: usize, call: &Call<'a>, set: Set, op: Option<Number>) {
        let (targets, source) = (self.targets, self.targets.source);
        let key = CallKey {
            is: call.is.text,
            options: call.options,
            effects: call.effects.clone(),
            spelling: call.spelling,
            own_fields: (!call.fixed.value.is_empty()).then_some(call.is.span),
        };
        let candidates = self.candidates.entry(key).or_insert_with(|| {
            let mut all = Vec::new();
            for chain in &self.chains[&call.signature.span] {
                let texts = chain.last().and_then(|&form| combinations(source, call, form));
                let candidate = |combination| Candidate {
                    chain: chain.clone(),
                    combination,
                    outlines: Vec::new(),
                };
                all.extend(texts.into_iter().flatten().map(candidate));
            }
            all
        });
        for Candidate { chain, combination, outlines } in candidates {
            while let missing @ 1.. = outlines.iter().fold(set, |left, (done, _)| left & !done) {
                let view = targets.view(missing);
                let outline = self.builder.outline(&view, call, chain, combination);
                outlines.push((view.same(), outline));
            }
            let mut left = set;
            for (having, outline) in outlines.iter() {
                let set = left & having;
                left &= !having;
                let Some(outline) = outline.as_ref().filter(|_| set != 0) else { continue };
                let Some((op, code)) = place_number(source, call, outline, op) else { continue };
                let Outline { layout, name, .. } = outline;
                // Forms are tried in order, so an equal one takes this in only if none between applies.
                let earlier = self.model.forms[first..].iter_mut().rev();
                let mut free = earlier.take_while(|other| other.set & set == 0);
                match free.find(|other| other.layout == *layout && other.code == code) {
                    Some(equal) => equal.set |= set,
                    None => {
                        let (opcode, layout, name) =
                            (self.model.opcodes.len(), *layout, name.clone());
                        self.model.forms.push(Form { opcode, layout, op, code, set, name });
                    }
                }
            }
        }
    }
}

/// A form's opcode number, and the word that has it in its place.
fn place_number(
    source: &Source<'_>,
    call: &Call<'_>,
    outline: &Outline,
    op: Option<Number>,
) -> Option<(u64, u64)> {
    match (&outline.op, op) {
        (Some(places), Some(Number { value, span })) => {
            let (op, mut bits) = (value.saturating_add(outline.op_offset), Bits::default());
            if !deposit(&mut bits, places, op) {
                return source.report.fail(span, format!("{op} does not fit in the field `op`"));
            }
            Some((op, bits.words().into_iter().fold(0, |all, word| all | word)))
        }
        (None, Some(number)) => source.report.fail(number.span, "the encoding has no field `op`"),
        (Some(_), None) => source.report.fail(call.is.span, "the row needs an `op`"),
        (None, None) => Some((0, 0)),
    }
}

fn describe(name: &str, summary: &str, resolved: &Resolved<'_>) -> model::Encoding {
    fn merge<T: PartialEq>(list: &mut Vec<(Set, T)>, set: Set, value: T) {
        match list.iter_mut().find(|(_, known)| *known == value) {
            Some((known, _)) => *known |= set,
            None => list.push((set, value)),
        }
    }
    let (name, summary) = (name.to_owned(), summary.to_owned());
    let mut model =
        model::Encoding { name, summary, context: 0, fields: Vec::new(), frames: Vec::new() };
    for (set, encoding) in resolved {
        let Some(encoding) = encoding else { continue };
        model.context = encoding.context;
        merge(
            &mut model.frames,
            *set,
            Frame { size: encoding.size, bits: encoding.value & encoding.key },
        );
        for (name, places) in encoding.fields.iter().filter(|(_, places)| !places.is_empty()) {
            let index =
                model.fields.iter().position(|field| field.name == *name).unwrap_or_else(|| {
                    model.fields.push(Field { name: name.clone(), width: 0, places: Vec::new() });
                    model.fields.len() - 1
                });
            let field = &mut model.fields[index];
            field.width = field.width.max(places.len());
            merge(&mut field.places, *set, pieces(places, 0));
        }
    }
    model
}

fn aliases(targets: &Targets<'_>, model: &Model) -> Vec<Alias> {
    let (source, mut aliases) = (targets.source, Vec::new());
    let having = |opcode: usize| {
        let forms = model.opcodes.get(opcode).map_or(0..0, |opcode| opcode.forms.clone());
        model.forms[forms].iter().fold(0, |all, form| all | form.set)
    };
    for (&name, alias) in &source.aliases.items {
        for (set, text) in targets.cases(alias.file, alias.value) {
            let meant = Word { text, span: alias.span };
            let Some(opcode) = source.opcodes.index_of(meant, source.report) else { continue };
            let set = set & having(opcode);
            let both = set & source.opcodes.items.get_index_of(name).map_or(0, having);
            if both != 0 {
                let message = format!("`{name}` is an opcode of {} too", targets.example(both));
                source.report.error(alias.span, message);
            }
            aliases.push(Alias { name: name.to_owned(), opcode, set });
        }
    }
    aliases.sort();
    aliases
}

/// Groups the variants that no fact tells apart.
fn classes(targets: &Targets<'_>, model: &Model) -> Vec<Set> {
    let mut classes = vec![targets.all()];
    for set in model.sets() {
        let halves = classes.iter().flat_map(|class| [class & set, class & !set]);
        classes = halves.filter(|&class| class != 0).collect();
    }
    classes.sort_by_key(|class| class.trailing_zeros());
    classes
}
