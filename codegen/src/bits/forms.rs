//! Laying one form out on one target: which bits each operand takes, and which are left fixed.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use isaforge_core::bits::v1::{Layout as Marks, Shape};
use isaforge_core::bits::{Bits, Role};

use super::effects::FormView;
use super::encodings::{Encoding, Places, Resolved, deposit, extract, mask, pieces};
use super::glob::selects;
use super::kinds::Kind;
use super::model::{self, Entry, Layout, Operand, Pattern, Pools, Rule, Twin, intern};
use super::signatures::{Call, Chain, Combination, option_set};
use super::source::{Word, report_unknown};
use super::syntax::{self, Node, Spec};
use super::targets::{Set, View};
use super::template::{Listed, Operands, Part, as_list, split_last_comma};

/// The field that takes a row's `op`.
const OPCODE_FIELD: &str = "op";

/// A form on one target, but for its opcode number.
#[derive(Debug)]
pub(super) struct Outline {
    pub(super) layout: usize,
    pub(super) op: Option<Places>,
    pub(super) op_offset: u64,
    pub(super) name: String,
}

/// Builds layouts, and remembers the kinds that it has resolved.
#[derive(Debug, Default)]
pub(super) struct Builder<'a> {
    pub(super) pools: Pools,
    pub(super) tables: Vec<Vec<Entry>>,
    /// The declared encodings, and then those that appended fields make of them.
    pub(super) encodings: Vec<Resolved<'a>>,
    /// The names of the latter.
    pub(super) extended_names: Vec<String>,
    /// The tables that some operand writes, which shows that their names are registers.
    pub(super) written_tables: HashSet<u8>,
    kinds: HashMap<String, Vec<(Set, Option<Kind>)>>,
}

/// The form that is being built.
struct Draft<'d, 't, 'a> {
    view: &'d View<'t, 'a>,
    call: &'d Call<'a>,
    options: u128,
    encoding: Rc<Encoding<'a>>,
    key: Bits,
    value: Bits,
    taken: Bits,
    /// The bits that an operand has and does not share.
    exclusive: Bits,
    marks: u8,
    operands: Vec<(Operand, model::Kind)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    InOrder,
    Modifier,
}

impl<'a> Builder<'a> {
    /// Nothing if the row does not have this form on this target.
    pub(super) fn outline(
        &mut self,
        view: &View<'_, 'a>,
        call: &Call<'a>,
        chain: &Chain<'a>,
        combination: &Combination<'a>,
    ) -> Option<Outline> {
        let (source, form) = (view.source(), *chain.last()?);
        let options = options_where_present(view, call, chain, combination)?;
        let encoding_name = form.word(form.value.encoding.as_ref()?);
        let (index, encoding) = self.encoding(view, encoding_name, combination)?;
        let mut draft = Draft::new(view, call, options, encoding, chain, combination);
        let op = draft.encoding.named(OPCODE_FIELD).cloned();
        let op_mask = mask(op.as_deref().unwrap_or_default());
        let code_word = op_mask.words().iter().position(|&word| word != 0).unwrap_or_default();
        if op_mask.words()[code_word + 1..].iter().any(|&word| word != 0) {
            let message = "`op` must not have bits on both sides of bit 64 or 128";
            return source.report.fail(encoding_name.span, message);
        }
        draft.key = draft.key | op_mask;

        let twins = draft.add_twins(chain)?;
        let template =
            self.add_text(&mut draft, combination, form.value.line.is_some(), !twins.is_empty())?;
        let (positional, in_order) = (draft.operands.len(), draft.taken);
        self.add_modifiers(&mut draft, chain)?;
        if draft.operands.len() > Marks::CAPACITY {
            return source.report.fail(form.span, "a form has at most 32 operands and modifiers");
        }
        for link in chain {
            if link
                .value
                .bare
                .as_ref()
                .is_some_and(|bare| call.holds(view, link.word(bare), options))
            {
                draft.marks |= Marks::BARE;
            }
            if link.value.parse_only {
                draft.marks |= Marks::PARSE_ONLY;
            }
        }
        if !template.is_empty() {
            draft.marks |= Marks::TEMPLATE;
        }

        let size = draft.encoding.size;
        let fixed = (!(draft.taken | draft.encoding.open)).first(size.into()) | draft.key;
        let rules = self.add_rules(&mut draft, encoding_name.text, fixed & !op_mask);
        let mut modifiers = draft.taken & !in_order;
        for (operand, _) in &draft.operands[positional..] {
            modifiers = modifiers | bits_of(operand);
        }
        let pattern = Pattern {
            encoding: index,
            size,
            code_word,
            key: draft.key,
            fixed,
            modifiers,
            value: draft.value,
            op: pieces(op.as_deref().unwrap_or_default(), 0),
        };
        let pools = &mut self.pools;
        let operands = draft.operands.into_iter().map(|(operand, kind)| {
            let kind = intern(&mut pools.kinds, kind);
            intern(&mut pools.operands, Operand { kind, ..operand })
        });
        let layout = Layout {
            operands: operands.collect(),
            pattern: intern(&mut pools.patterns, pattern),
            suffix: intern(
                &mut pools.suffixes,
                chain.iter().map(|link| link.value.suffix.as_str()).collect(),
            ),
            marks: draft.marks,
            options,
            positional,
            template,
            twins,
            rules,
        };
        let links = chain.iter().map(|link| (link.file, &link.value.op_offset));
        let taken = combination
            .taken
            .iter()
            .map(|taken| (taken.alternative.file, &taken.alternative.value.op_offset));
        let offsets = links.chain(taken).filter_map(|(file, offset)| view.choose(file, offset));
        let names =
            chain.iter().filter_map(|link| Some(link.value.name.as_ref()?.get_ref().as_str()));
        Some(Outline {
            layout: intern(&mut pools.layouts, layout),
            op,
            op_offset: offsets.fold(0, |sum, &offset| sum.saturating_add(offset)),
            name: Vec::from_iter(names.chain(combination.taken.iter().map(|taken| taken.name)))
                .join(" "),
        })
    }

    /// The form's encoding with the fields that its operands append, and the index of that.
    fn encoding(
        &mut self,
        view: &View<'_, 'a>,
        name: Word<'_>,
        combination: &Combination<'a>,
    ) -> Option<(usize, Rc<Encoding<'a>>)> {
        let source = view.source();
        let index = source.encodings.index_of(name, source.report)?;
        let mut appended = Vec::new();
        for taken in &combination.taken {
            for (field, &bits) in &taken.alternative.value.append {
                let field = taken.alternative.word(field);
                appended.push((field.text.replace('*', &taken.operand), field.span, bits));
            }
        }
        let declared = view.pick(&self.encodings[index])?.clone()?;
        if appended.is_empty() {
            return Some((index, declared));
        }
        let extend = |encoding: &Encoding<'a>| {
            let mut extended = encoding.clone();
            for (text, span, bits) in &appended {
                extended.append(Word { text, span: *span }, *bits, source.report)?;
            }
            Some(Rc::new(extended))
        };
        let fields = appended.iter().map(|(field, _, bits)| format!("_{field}{bits}"));
        let name = format!("{}_with{}", name.text, fields.collect::<String>());
        let known =
            self.extended_names.iter().position(|known| *known == name).unwrap_or_else(|| {
                let all = self.encodings[index].iter();
                let extended =
                    all.map(|(set, encoding)| (*set, encoding.as_deref().and_then(extend)));
                self.encodings.push(extended.collect());
                self.extended_names.push(name);
                self.extended_names.len() - 1
            });
        let index = source.encodings.items.len() + known;
        Some((index, view.pick(&self.encodings[index])?.clone()?))
    }

    /// Adds the operands that stand in order. Gives the template, unless a list of them will do.
    fn add_text(
        &mut self,
        draft: &mut Draft<'_, '_, 'a>,
        combination: &Combination<'a>,
        is_line: bool,
        has_twins: bool,
    ) -> Option<Vec<model::Element>> {
        let (source, encoding) = (draft.view.source(), draft.encoding.clone());
        let around = |text: Option<Word<'a>>| {
            text.map_or(Some(Vec::new()), |text| syntax::parse(text, false, source.report))
        };
        let prefix = self.parts(draft, &around(encoding.prefix)?)?;
        let mut body = self.parts(draft, &combination.nodes)?;
        let postfix = self.parts(draft, &around(encoding.postfix)?)?;

        let operands = Operands { all: &draft.operands, tables: &self.tables };
        let is_plain = !is_line
            && !has_twins
            && prefix.is_empty()
            && postfix.is_empty()
            && draft.call.spelling.is_none();
        // Hooks read their operands as they like, so only their frame knows what suits them.
        let has_hooks = !source.hooks.items.is_empty();
        if let Some(list) =
            as_list(&body).filter(|_| is_plain && (has_hooks || operands.suit_list(&body)))
        {
            let in_list = |listed| match listed {
                Listed::Operand { place, before } => {
                    let (operand, kind) = draft.operands[place].clone();
                    Some((Operand { before, ..operand }, kind))
                }
                Listed::Text { before, keyword } => {
                    let kind = Kind::flag(&keyword).finish("", 0, false).ok()?;
                    let (owned, watched) = Default::default();
                    Some((
                        Operand {
                            name: String::new(),
                            before,
                            role: Role::Read,
                            kind: 0,
                            base: 0,
                            owned,
                            watched,
                        },
                        kind,
                    ))
                }
            };
            draft.operands = list.into_iter().map(in_list).collect::<Option<_>>()?;
            return Some(Vec::new());
        }

        if !is_line {
            match body.first_mut() {
                Some(Part::Text(first)) => {
                    *first = format!(" {}", first.trim_start_matches([',', ' ']))
                }
                Some(_) => body.insert(0, Part::Text(" ".to_owned())),
                None => {}
            }
            body.insert(0, Part::Mnemonic);
        }
        if !body.iter().any(|part| matches!(part, Part::Modifiers)) {
            body.push(Part::Modifiers);
        }
        let mut line = Vec::new();
        for part in prefix.into_iter().chain(body).chain(postfix) {
            match (part, draft.call.spelling) {
                (Part::Mnemonic, Some(spelling)) => {
                    push_part(&mut line, Part::Text(spelling.to_owned()))
                }
                (part, _) => push_part(&mut line, part),
            }
        }
        Some(operands.as_template(line))
    }

    /// Adds the operands among `nodes`. One that is dropped takes the comma before it along.
    fn parts(&mut self, draft: &mut Draft<'_, '_, 'a>, nodes: &[Node<'a>]) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        for node in nodes {
            let part = match node {
                Node::Text(text) => Part::Text(text.clone()),
                Node::Mnemonic => Part::Mnemonic,
                Node::Modifiers => Part::Modifiers,
                Node::Group(inner) => Part::Group(self.parts(draft, inner)?),
                Node::Operand(spec) => {
                    let place = draft.operands.len();
                    self.add_operand(draft, spec, Position::InOrder)?;
                    if draft.operands.len() == place {
                        if let Some(Part::Text(before)) = parts.last_mut() {
                            let (kept, _) = split_last_comma(before);
                            before.truncate(kept.len());
                        }
                        parts.pop_if(|last| matches!(last, Part::Text(text) if text.is_empty()));
                        continue;
                    }
                    match spec.flag {
                        Some(_) => Part::Group(vec![Part::Operand(place)]),
                        None => Part::Operand(place),
                    }
                }
            };
            push_part(&mut parts, part);
        }
        Some(parts)
    }

    fn add_modifiers(&mut self, draft: &mut Draft<'_, '_, 'a>, chain: &Chain<'a>) -> Option<()> {
        let encoding = draft.encoding.clone();
        let own =
            chain.iter().flat_map(|link| link.value.modifiers.iter().map(|text| link.word(text)));
        for modifier in own.chain(encoding.modifiers.iter().copied()) {
            self.add_operand(draft, &Spec::parse(modifier), Position::Modifier)?;
        }
        let own =
            chain.iter().flat_map(|link| link.value.ignored.iter().map(|text| link.word(text)));
        for ignored in own.chain(encoding.ignored.iter().copied()) {
            self.add_ignored(draft, &Spec::parse(ignored))?;
        }
        Some(())
    }

    /// Adds an operand, unless this row or this target lacks it. Fails if it is wrong.
    fn add_operand(
        &mut self,
        draft: &mut Draft<'_, '_, 'a>,
        spec: &Spec<'a>,
        position: Position,
    ) -> Option<()> {
        let (view, call, encoding) = (draft.view, draft.call, draft.encoding.clone());
        let (source, span) = (view.source(), spec.whole.span);
        let Some(kinds) = call.kinds_of(source, spec) else { return Some(()) };
        let field = encoding.named(&spec.field);
        if spec.condition.is_some_and(|condition| !call.holds(view, condition, draft.options))
            || field.is_some_and(Vec::is_empty)
        {
            return Some(());
        }
        let is_bare_flag = field.is_some_and(|places| places.len() == 1)
            && kinds == spec.field
            && !source.kinds.items.contains_key(spec.field.as_str());
        let kind = match spec.flag {
            Some(text) => Kind::flag(text),
            None if is_bare_flag => Kind::flag(&spec.field),
            None => self.kind(view, Word { text: &kinds, span })?,
        };
        if field.is_none() && kind.value.is_none() {
            report_unknown(source.report, "field", spec.field(), encoding.names());
            return None;
        }

        let mut owned = vec![(field.cloned().unwrap_or_default(), kind.shift.unwrap_or_default())];
        let mut watched = Vec::new();
        for (index, (part, declared)) in source.parts.items.iter().enumerate() {
            if kind.parts >> (index % 64) & 1 != 0 {
                let places = encoding.named(&format!("{}_{part}", spec.field)).cloned();
                let list = if declared.value.watched { &mut watched } else { &mut owned };
                list.push((places.unwrap_or_default(), declared.value.at));
            }
        }
        if owned.iter().chain(&watched).any(|(places, at)| places.len() + usize::from(*at) > 64) {
            return source.report.fail(span, "an operand's value has at most 64 bits");
        }
        let width = field.map_or(0, Vec::len) as u8;
        let mut finished = match kind.finish(&kinds, width, position == Position::Modifier) {
            Ok(finished) => finished,
            Err(reason) => return source.report.fail(span, format!("`{kinds}`: {reason}")),
        };
        let all_pieces = |list: &[(Places, u8)]| {
            list.iter().flat_map(|(places, at)| pieces(places, *at)).collect()
        };
        let operand = Operand {
            name: spec.field.clone(),
            before: if position == Position::Modifier { " " } else { "" }.to_owned(),
            role: spec.role.unwrap_or(Role::Read),
            kind: 0,
            base: kind.value.unwrap_or_default(),
            owned: all_pieces(&owned),
            watched: all_pieces(&watched),
        };
        self.warn_of_kind(view, &kind, &finished, &operand, spec);
        if matches!(finished.shape, Shape::Names { .. }) && kind.register.is_none() {
            if operand.role.writes() {
                self.written_tables.insert(finished.table);
            }
            if position == Position::InOrder && self.names_registers(finished.table) {
                finished.notation.registers = finished.notation.registers.max(1);
            }
        }

        // The two bars of `|x|` are one flag.
        let repeats_flag = spec.flag.is_some()
            && draft.operands.iter().any(|(earlier, _)| earlier.name == spec.field);
        draft.take(
            bits_of(&operand),
            repeats_flag || kind.shares.unwrap_or_default(),
            spec.field(),
        );
        for (places, at) in &owned {
            deposit(
                &mut draft.value,
                places,
                finished.default.checked_shr((*at).into()).unwrap_or(0),
            );
        }
        if position == Position::Modifier && finished.always {
            draft.marks |= Marks::LOUD;
        }
        draft.operands.push((operand, finished));
        Some(())
    }

    /// Whether a table holds registers, as far as a kind does not say: some operand writes it, or
    /// it has a run such as `r{0..15}`.
    fn names_registers(&self, table: u8) -> bool {
        let is_run = |entry: &Entry| {
            entry.values().count() > 1
                && entry.name.ends_with(|last: char| last.is_alphabetic() || "%$".contains(last))
                && !entry.name.starts_with('.')
        };
        self.written_tables.contains(&table) || self.tables[usize::from(table)].iter().any(is_run)
    }

    fn warn_of_kind(
        &self,
        view: &View<'_, 'a>,
        declared: &Kind,
        kind: &model::Kind,
        operand: &Operand,
        spec: &Spec<'a>,
    ) {
        let (report, name) = (view.source().report, &kind.name);
        match kind.shape {
            Shape::Number(number) if number.min > number.max => {
                let (min, max) =
                    (declared.min.unwrap_or(number.min), declared.max.unwrap_or(number.max));
                report.warn(spec.whole.span, format!("`{name}` takes no number in `{}`: its `min`, {min}, is above its `max`, {max}", spec.field));
            }
            // With `shift` or `value`, a kind picks a part of its table on purpose.
            Shape::Names { .. } if declared.shift.is_none() && declared.value.is_none() => {
                let room = operand.room();
                let mut entries = self.tables[usize::from(kind.table)].iter();
                if let Some(entry) =
                    entries.find(|entry| entry.values().end - 1 > room && view.is_in(entry.set))
                {
                    let (most, field) = (entry.values().end - 1, &spec.field);
                    report.warn(spec.whole.span, format!("the table of `{name}` has the value {most}, but `{field}` holds at most {room}"));
                }
            }
            _ => {}
        }
    }

    /// Adds the modifier `unused_FIELD:` for those bits of a field that nothing else takes.
    fn add_ignored(&mut self, draft: &mut Draft<'_, '_, 'a>, spec: &Spec<'a>) -> Option<()> {
        let (view, encoding) = (draft.view, draft.encoding.clone());
        if spec.condition.is_some_and(|condition| !draft.call.holds(view, condition, draft.options))
        {
            return Some(());
        }
        let Some(field) = encoding.named(&spec.field) else {
            report_unknown(view.source().report, "field", spec.field(), encoding.names());
            return None;
        };
        let used = draft.taken | draft.key | encoding.open;
        let places: Places =
            field.iter().map(|place| place.filter(|&bit| !used.has(bit.into()))).collect();
        if mask(&places).is_zero() {
            return Some(());
        }
        let mut kind = match spec.kinds {
            Some(text) => self.kind(view, Word { text, ..spec.whole })?,
            None => Kind::bits(),
        };
        kind.keyword = Some(format!("unused_{}:", spec.field));
        kind.default = Some(extract(draft.value, &places));
        let mut kind = match kind.finish(spec.kinds.unwrap_or("unused"), places.len() as u8, true) {
            Ok(kind) => kind,
            Err(reason) => return view.source().report.fail(spec.whole.span, reason),
        };
        kind.notation.is_ignored = true;
        draft.take(mask(&places), false, spec.field());
        let (name, before, owned) =
            (format!("unused_{}", spec.field), " ".to_owned(), pieces(&places, 0));
        draft.operands.push((
            Operand {
                name,
                before,
                role: Role::Named,
                kind: 0,
                base: 0,
                owned,
                watched: Vec::new(),
            },
            kind,
        ));
        Some(())
    }

    /// The rules of the opcode's effects for this form. Roles that always hold go into the operands.
    fn add_rules(
        &mut self,
        draft: &mut Draft<'_, '_, 'a>,
        encoding: &str,
        constant: Bits,
    ) -> Vec<usize> {
        let (view, mut rules, mut always) = (draft.view, Vec::new(), Rule::default());
        for effect in draft.call.effects.iter().map(|&index| &view.source().effects[index]) {
            let having = effect.value.having.as_ref().map(|having| effect.word(having));
            if !(effect.value.encodings.is_empty() || selects(&effect.value.encodings, encoding))
                || having.is_some_and(|having| !draft.call.holds(view, having, draft.options))
            {
                continue;
            }
            let form = FormView {
                view,
                encoding: &draft.encoding,
                tables: &self.tables,
                constant,
                value: draft.value,
                operands: &draft.operands,
            };
            let Some(rule) = form.rule(effect) else { continue };
            if !rule.tests.is_empty() {
                rules.push(rule);
                continue;
            }
            for (place, role) in rule.roles {
                let (operand, _) = &mut draft.operands[place];
                operand.role = role;
            }
            always.flags = always.flags | rule.flags;
            always.options |= rule.options;
            always.tags |= rule.tags;
            always.implicit.extend(rule.implicit);
        }
        let has_effect =
            |rule: &Rule| *rule != Rule { tests: rule.tests.clone(), ..Rule::default() };
        let all = [always].into_iter().chain(rules).filter(has_effect);
        all.map(|rule| intern(&mut self.pools.rules, rule)).collect()
    }

    fn kind(&mut self, view: &View<'_, 'a>, names: Word<'_>) -> Option<Kind> {
        if !self.kinds.contains_key(names.text) {
            let all = view.targets.cover(view.targets.all(), |view| Kind::resolve(view, names));
            self.kinds.insert(names.text.to_owned(), all);
        }
        view.pick(&self.kinds[names.text])?.clone()
    }
}

/// The options of a form, if every condition on the way to it holds.
fn options_where_present<'a>(
    view: &View<'_, 'a>,
    call: &Call<'a>,
    chain: &Chain<'a>,
    combination: &Combination<'a>,
) -> Option<u128> {
    let mut options = call.options;
    for link in chain {
        if link.value.when.as_ref().is_some_and(|when| !call.holds(view, link.word(when), options))
        {
            return None;
        }
        options |= option_set(view.source(), link.value.with.iter().map(|with| link.word(with)));
    }
    for alternative in combination.taken.iter().map(|taken| taken.alternative) {
        if alternative
            .value
            .when
            .as_ref()
            .is_some_and(|when| !call.holds(view, alternative.word(when), options))
        {
            return None;
        }
    }
    Some(options)
}

/// Appends `part`, so that no two texts are neighbours.
fn push_part(parts: &mut Vec<Part>, part: Part) {
    match (parts.last_mut(), part) {
        (Some(Part::Text(last)), Part::Text(text)) => last.push_str(&text),
        (_, part) => parts.push(part),
    }
}

/// The bits of the instruction that an operand owns.
fn bits_of(operand: &Operand) -> Bits {
    let bits = operand.owned.iter().flat_map(|piece| piece.at..piece.at + piece.width);
    bits.fold(Bits::default(), |all, bit| all | mask(&[Some(bit)]))
}

impl<'d, 't, 'a> Draft<'d, 't, 'a> {
    /// A form with its fixed bits and its defaults, and no operand yet.
    fn new(
        view: &'d View<'t, 'a>,
        call: &'d Call<'a>,
        options: u128,
        encoding: Rc<Encoding<'a>>,
        chain: &Chain<'a>,
        combination: &Combination<'a>,
    ) -> Self {
        let (mut key, mut value) = (encoding.key, encoding.value);
        for link in chain.iter().rev() {
            encoding.assign(view, link.file, &link.value.defaults, 0, &mut value);
            key = key | encoding.assign(view, link.file, &link.value.fixed, 0, &mut value);
        }
        for taken in &combination.taken {
            for (field, choice) in &taken.alternative.value.fixed {
                let Some(&number) = view.choose(taken.alternative.file, choice) else { continue };
                let field = taken.alternative.word(field);
                let text = &field.text.replace('*', &taken.operand);
                key = key
                    | encoding.store(
                        Word { text, ..field },
                        number,
                        0,
                        &mut value,
                        view.source().report,
                    );
            }
        }
        key = key | encoding.assign(view, call.fixed.file, call.fixed.value, 0, &mut value);
        let (taken, exclusive) = Default::default();
        Self {
            view,
            call,
            options,
            encoding,
            key,
            value,
            taken,
            exclusive,
            marks: 0,
            operands: Vec::new(),
        }
    }

    /// Takes the fields that `same` says repeat others.
    fn add_twins(&mut self, chain: &Chain<'a>) -> Option<Vec<Twin>> {
        let (report, mut twins) = (self.view.source().report, Vec::new());
        for link in chain {
            for (copy, original) in &link.value.same {
                let name = link.word(copy);
                let copy = self.encoding.places(name, 0, report)?;
                let original = self.encoding.places(link.word(original), 0, report)?;
                if copy.len() != original.len() {
                    return report
                        .fail(name.span, "two fields that are the same have as many bits");
                }
                self.take(mask(&copy), false, name);
                twins.push(Twin { copy: pieces(&copy, 0), original: pieces(&original, 0) });
            }
        }
        Some(twins)
    }

    fn take(&mut self, bits: Bits, shares: bool, name: Word<'_>) {
        let report = self.view.source().report;
        if !(bits & self.key).is_zero() {
            report.error(name.span, format!("`{}` has bits that the form fixes", name.text));
        }
        if shares {
            self.marks |= Marks::SHARED;
        } else if !(bits & self.exclusive).is_zero() {
            report.error(name.span, format!("`{}` has bits of another operand", name.text));
        } else {
            self.exclusive = self.exclusive | bits;
        }
        self.taken = self.taken | bits;
    }
}
