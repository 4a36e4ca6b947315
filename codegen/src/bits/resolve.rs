//! From declarations to the model: the rows, and the checks that need all of them.

use std::collections::HashMap;
use std::rc::Rc;

use heck::ToUpperCamelCase;
use isaforge_core::bits::{Bits, Flags, Role};

use super::encodings::{Encoding, deposit, pieces};
use super::model::{self, Effects, Entry, Field, Form, Model, Opcode};
use super::schema::{OneOrMany, Row};
use super::signatures::{Builder, Call, Chain, Template, chains, option_set};
use super::source::{Item, Word};
use super::targets::{Set, Targets};

pub(super) fn resolve(targets: &Targets<'_>) -> Option<Model> {
    let source = targets.source;
    let mut resolver = Resolver::new(targets);
    let names = source.opcodes.names().chain(source.aliases.names());
    for name in names.filter(|name| name.text.contains('-') || name.text.len() > 64) {
        source.mistakes.error(name.span, "a mnemonic has no `-`, and at most 64 characters");
    }
    source.mistakes.check_names(source.opcodes.names(), |name| name.to_upper_camel_case());
    source.mistakes.check_names(source.aliases.names(), str::to_owned);
    source.mistakes.check_names(source.encodings.names(), |name| name.to_upper_camel_case());
    let contexts = source.settings.value.contexts.iter().map(|it| source.settings.word(it));
    source.mistakes.check_names(contexts, heck::ToShoutySnakeCase::to_shouty_snake_case);
    for (name, rows) in &source.opcodes.items {
        resolver.add_opcode(name, rows);
    }
    resolver.check_patterns();
    let Resolver { mut model, builder, .. } = resolver;
    model.pools = builder.pools;
    model.tables = source.tables.items.values().map(|table| entries(targets, table)).collect();
    model.aliases = aliases(targets, &model);
    super::conflicts::check(targets, &model);
    model.classes = classes(targets, &model);
    let pools = &model.pools;
    let limits = [
        (model.opcodes.len() + model.aliases.len(), 65_000, "mnemonics"),
        (model.forms.len().max(pools.operands.len()).max(pools.layouts.len()), 65_000, "forms"),
        (
            pools.suffixes.len().max(source.settings.value.contexts.len()),
            255,
            "suffixes or contexts",
        ),
        (model.classes.len(), 64, "targets and modes that differ"),
    ];
    for (_, most, what) in limits.into_iter().filter(|(count, most, _)| count > most) {
        source.mistakes.error(source.settings.span, format!("a grammar has at most {most} {what}"));
    }
    if model.forms.is_empty() && source.mistakes.is_clean() {
        source.mistakes.error(source.settings.span, "the grammar has no `[opcodes]`");
    }
    source.mistakes.is_clean().then_some(model)
}

/// The templates of one form of a call, for the targets that have been asked for.
type Templates = Vec<(Set, Option<Template>)>;

struct Resolver<'t, 'a> {
    targets: &'t Targets<'a>,
    model: Model,
    builder: Builder<'a>,
    chains: HashMap<&'a str, Rc<[Chain<'a>]>>,
    /// Many rows make the same call.
    templates: HashMap<String, Vec<Templates>>,
}

impl<'t, 'a> Resolver<'t, 'a> {
    fn new(targets: &'t Targets<'a>) -> Self {
        let (source, mut model, mut builder) =
            (targets.source, Model::default(), Builder::default());
        builder.pools.suffixes.insert(String::new());
        for (name, &item) in &source.encodings.items {
            let resolved =
                targets.cover(targets.all(), |view| Encoding::resolve(view, item).map(Rc::new));
            model.encodings.push(describe(name, &item.value.summary, &resolved));
            builder.encodings.push(resolved);
        }
        let signatures = source.signatures.items.iter();
        let chains = signatures.map(|(&name, &it)| (name, chains(source, it, &Vec::new()).into()));
        Self { targets, model, builder, chains: chains.collect(), templates: HashMap::new() }
    }

    fn add_opcode(&mut self, name: &str, rows: &Item<'a, OneOrMany<Row>>) {
        let (targets, source) = (self.targets, self.targets.source);
        let first = self.model.forms.len();
        let (mut effects, mut options, mut modifies) = (Effects::default(), Vec::new(), Vec::new());
        for effect in source.effects.iter().filter(|it| selects(&it.value.opcodes, name)) {
            let set =
                effect.value.when.as_ref().map_or(targets.all(), |it| targets.set(effect.word(it)));
            add_effect(targets, effect, set, &mut effects);
            options.push((
                set,
                option_set(source, effect.value.with.iter().map(|it| effect.word(it))),
            ));
            modifies.extend(effect.value.modifies.iter().map(|name| (set, name.as_str())));
        }
        options.retain(|(_, options)| *options != 0);
        for row in &rows.value.0 {
            effects.summary = row.summary.clone().unwrap_or(effects.summary);
            let is = rows.word(&row.is);
            let Some(mut call) = Call::parse(source, is, (rows.file, &row.fixed)) else { continue };
            let own = call.options;
            let set = row.when.as_ref().map_or(targets.all(), |when| targets.set(rows.word(when)));
            let added = |view: &super::targets::View<'_, '_>| {
                let options = options.iter().filter(|it| view.is_in(it.0));
                let modifies = modifies.iter().filter(|it| view.is_in(it.0)).map(|it| it.1);
                (options.fold(own, |all, it| all | it.1), modifies.collect())
            };
            for (set, added) in targets.cover(set, added) {
                (call.options, call.modifies) = added;
                let numbers = match &row.op {
                    Some(op) => targets.cases(rows.file, op.get_ref()),
                    None => vec![(Set::MAX, &0)],
                };
                for (having, &op) in numbers {
                    let span = row.op.as_ref().map(|op| rows.inner(op).span);
                    self.add_forms(first, &call, is, set & having, span.map(|span| (span, op)));
                }
            }
        }
        if self.model.forms.len() == first && source.mistakes.is_clean() {
            source.mistakes.error(rows.span, format!("`{name}` has no form on any target"));
        }
        let effects = self.builder.pools.effects.insert_full(effects).0;
        let forms = first..self.model.forms.len();
        self.model.opcodes.push(Opcode { name: name.to_owned(), effects, forms });
    }

    fn add_forms(
        &mut self,
        first: usize,
        call: &Call<'a>,
        is: Word<'a>,
        set: Set,
        op: Option<(isaforge_core::Span, u64)>,
    ) {
        let (targets, chains) = (self.targets, self.chains[call.name.text].clone());
        let own_fields = (!call.fixed.1.is_empty()).then_some(is.span);
        let key = format!("{} {} {:?} {own_fields:?}", is.text, call.options, call.modifies);
        let known = self.templates.entry(key).or_default();
        known.resize_with(chains.len(), Vec::new);
        for (chain, templates) in chains.iter().zip(known) {
            while let missing @ 1.. = templates.iter().fold(set, |left, (done, _)| left & !done) {
                let view = targets.view(missing);
                let template = self.builder.template(&view, call, chain);
                templates.push((view.same(), template));
            }
            let mut left = set;
            for (having, template) in templates.iter() {
                let set = left & having;
                left &= !having;
                let Some(template) = template.as_ref().filter(|_| set != 0) else { continue };
                let mut bits = Bits::default();
                let mistake = match (&template.op, op) {
                    (Some(places), Some((span, op))) => {
                        let op = op.saturating_add(template.op_offset);
                        let message = || (span, format!("{op} does not fit in the field `op`"));
                        (!deposit(&mut bits, places, op)).then(message)
                    }
                    (None, Some((span, _))) => {
                        Some((span, "the encoding has no field `op`".into()))
                    }
                    (Some(_), None) => Some((is.span, "the row needs an `op`".into())),
                    (None, None) => None,
                };
                if let Some((span, message)) = mistake {
                    targets.source.mistakes.error(span, message);
                    continue;
                }
                let code = bits.0.into_iter().fold(0, |all, word| all | word);
                let form =
                    Form { opcode: self.model.opcodes.len(), layout: template.layout, code, set };
                // Forms are tried in order, so an equal one takes this in only if none between applies.
                let earlier = self.model.forms[first..].iter_mut().rev();
                let mut free = earlier.take_while(|other| other.set & set == 0);
                match free.find(|other| (other.layout, other.code) == (form.layout, code)) {
                    Some(equal) => equal.set |= set,
                    None => self.model.forms.push(form),
                }
            }
        }
    }

    /// A pattern that matches nothing is most likely misspelled.
    fn check_patterns(&self) {
        let source = self.targets.source;
        for effect in &source.effects {
            for pattern in effect.value.opcodes.iter().map(|pattern| effect.word(pattern)) {
                let glob = pattern.text.trim_start_matches('!');
                if !source.opcodes.items.keys().any(|name| matches(glob, name)) {
                    source.mistakes.unknown(
                        "opcode",
                        pattern,
                        source.opcodes.items.keys().copied(),
                    );
                }
            }
        }
    }
}

/// Whether some pattern matches `name`, and none that starts with `!`.
fn selects(patterns: &[super::schema::Text], name: &str) -> bool {
    let patterns = patterns.iter().map(|pattern| pattern.get_ref().as_str());
    let mut excluded = patterns.clone().filter_map(|pattern| pattern.strip_prefix('!'));
    patterns.clone().any(|it| matches(it, name)) && !excluded.any(|it| matches(it, name))
}

/// `*` stands for any text.
pub fn matches(pattern: &str, name: &str) -> bool {
    if pattern
        .as_bytes()
        .first()
        .is_some_and(|first| *first != b'*' && name.as_bytes().first() != Some(first))
    {
        return false;
    }
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = tail.rsplit_once('*').unwrap_or(("", tail));
    let inner = name.strip_prefix(head).and_then(|name| name.strip_suffix(end));
    let step = |rest, part| str::split_once(rest, part).map(|(_, after)| after);
    inner.and_then(|inner| middle.split('*').try_fold(inner, step)).is_some()
}

fn add_effect(
    targets: &Targets<'_>,
    effect: &Item<'_, super::schema::Effect>,
    set: Set,
    effects: &mut Effects,
) {
    let declared = effect.value;
    if let Some(summary) = &declared.summary {
        effects.summary.clone_from(summary);
    }
    for flag in declared.flags.iter().map(|flag| effect.word(flag)) {
        match Flags::NAMES.iter().position(|&known| known == flag.text) {
            Some(bit) => effects.flags |= 1 << bit,
            None => targets.source.mistakes.unknown("flag", flag, Flags::NAMES.iter().copied()),
        }
    }
    for (names, role) in [(&declared.reads, Role::Read), (&declared.writes, Role::Write)] {
        for name in names {
            match effects.implicit.iter_mut().find(|known| known.0 == *name && known.2 == set) {
                Some(known) if known.1 != role => known.1 = Role::ReadWrite,
                Some(_) => {}
                None => effects.implicit.push((name.clone(), role, set)),
            }
        }
    }
}

fn describe(
    name: &str,
    summary: &str,
    resolved: &[(Set, Option<Rc<Encoding<'_>>>)],
) -> model::Encoding {
    fn merge<T: PartialEq>(list: &mut Vec<(Set, T)>, set: Set, value: T) {
        match list.iter_mut().find(|known| known.1 == value) {
            Some(known) => known.0 |= set,
            None => list.push((set, value)),
        }
    }
    let (name, summary) = (name.to_owned(), summary.to_owned());
    let mut model =
        model::Encoding { name, summary, context: 0, fields: Vec::new(), frames: Vec::new() };
    for (set, encoding) in resolved.iter().filter_map(|(set, it)| Some((*set, it.as_ref()?))) {
        model.context = encoding.context;
        merge(&mut model.frames, set, (encoding.size, encoding.value & encoding.key));
        for (name, places) in encoding.fields.iter().filter(|(_, places)| !places.is_empty()) {
            let index =
                model.fields.iter().position(|field| field.name == *name).unwrap_or_else(|| {
                    model.fields.push(Field {
                        name: (*name).to_owned(),
                        width: 0,
                        places: Vec::new(),
                    });
                    model.fields.len() - 1
                });
            let field = &mut model.fields[index];
            field.width = field.width.max(places.len());
            merge(&mut field.places, set, pieces(places, 0));
        }
    }
    model
}

/// Reads names such as `lr`, `x{0..31}` and `shift:2`.
fn entries(
    targets: &Targets<'_>,
    table: &Item<'_, super::schema::Named<super::schema::Choice<u32>>>,
) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (name, values) in table.value {
        let word = table.word(name);
        let number = |text: &str| text.parse::<u16>().ok().filter(|&number| number < u16::MAX);
        let (name, numbers) = if let Some((name, range)) = word.text.split_once('{') {
            let ends = range.strip_suffix('}').and_then(|range| range.split_once(".."));
            let ends = ends.and_then(|(first, last)| number(first).zip(number(last)));
            if ends.is_none_or(|(first, last)| first > last) {
                targets.source.mistakes.error(word.span, "a run of names is written `x{0..31}`");
            }
            (name, ends)
        } else {
            let split = word.text.rfind([':', '=']).map(|at| word.text.split_at(at + 1));
            let numbered = split.and_then(|(name, digits)| Some((name, number(digits)?)));
            numbered.map_or((word.text, None), |(name, number)| (name, Some((number, number))))
        };
        if word.text.trim().is_empty() || word.text.contains(char::is_control) {
            targets.source.mistakes.error(word.span, "a name is one line of text");
        }
        let cases = targets.cases(table.file, values).into_iter();
        entries.extend(cases.map(|(set, &value)| Entry {
            name: name.to_owned(),
            numbers,
            value,
            set,
        }));
    }
    entries
}

fn aliases(targets: &Targets<'_>, model: &Model) -> Vec<(String, usize, Set)> {
    let (source, mut aliases) = (targets.source, Vec::new());
    let having = |opcode: usize| {
        model.forms[model.opcodes[opcode].forms.clone()].iter().fold(0, |all, form| all | form.set)
    };
    for (&name, alias) in &source.aliases.items {
        for (set, text) in targets.cases(alias.file, alias.value) {
            let meant = source.opcodes.find(Word { text, span: alias.span }, &source.mistakes);
            let set = set & meant.map_or(0, |(opcode, _)| having(opcode));
            let both = set & source.opcodes.items.get_index_of(name).map_or(0, having);
            if both != 0 {
                let message = format!("`{name}` is an opcode of {} too", targets.example(both));
                source.mistakes.error(alias.span, message);
            }
            aliases.extend(meant.map(|(opcode, _)| (name.to_owned(), opcode, set)));
        }
    }
    aliases.sort();
    aliases
}

/// Groups the variants that no fact tells apart.
fn classes(targets: &Targets<'_>, model: &Model) -> Vec<Set> {
    let mut sets: Vec<Set> = model.forms.iter().map(|form| form.set).collect();
    sets.extend(model.aliases.iter().map(|alias| alias.2));
    sets.extend(model.tables.iter().flatten().map(|entry| entry.set));
    sets.extend(model.pools.effects.iter().flat_map(|it| &it.implicit).map(|it| it.2));
    for encoding in &model.encodings {
        sets.extend(encoding.frames.iter().map(|frame| frame.0));
        sets.extend(encoding.fields.iter().flat_map(|field| &field.places).map(|place| place.0));
    }
    sets.sort_unstable();
    sets.dedup();
    let mut classes = vec![targets.all()];
    for set in sets {
        let halves = classes.iter().flat_map(|class| [class & set, class & !set]);
        classes = halves.filter(|&class| class != 0).collect();
    }
    classes.sort_by_key(|class| class.trailing_zeros());
    classes
}
