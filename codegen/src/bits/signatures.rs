//! Signatures: from a row's `is` to the syntax and the bits of each of its forms.

use std::collections::HashMap;
use std::rc::Rc;

use isaforge_core::bits::tables::Layout as Marks;
use isaforge_core::bits::{Bits, Role};

use super::encodings::{Encoding, Places, deposit, mask, pieces};
use super::kinds::{Kind, split_condition};
use super::model::{Layout, Operand, Pattern, Pools};
use super::schema::{Choice, Form, Named, Signature};
use super::source::{Item, Source, Word};
use super::targets::{Set, View};
use crate::load::File;

const MAX_DEPTH: usize = 8;

/// The field that takes a row's `op`.
const OPCODE_FIELD: &str = "op";

/// A row's use of a signature: `name(argument, ...) option ...`.
#[derive(Debug)]
pub(super) struct Call<'a> {
    pub(super) name: Word<'a>,
    /// Each parameter, with its argument unless that is `-` or left out.
    arguments: Vec<(&'a str, Option<Word<'a>>)>,
    pub(super) options: u128,
    /// Operands that are both read and written, whatever the signature says.
    pub(super) modifies: Vec<&'a str>,
    pub(super) fixed: (&'a File, &'a Named<Choice<u64>>),
}

/// A form, after the forms that `include` it.
pub(super) type Chain<'a> = Vec<Item<'a, Form>>;

impl<'a> Call<'a> {
    pub(super) fn parse(
        source: &Source<'a>,
        is: Word<'a>,
        fixed: (&'a File, &'a Named<Choice<u64>>),
    ) -> Option<Self> {
        let mistakes = &source.mistakes;
        let (name, rest) = is.text.split_at(is.text.find(['(', ' ']).unwrap_or(is.text.len()));
        let (given, options) = match rest.strip_prefix('(') {
            Some(rest) => {
                rest.split_once(')').or_else(|| mistakes.fail(is.span, "a `)` is missing"))?
            }
            None => ("", rest),
        };
        let (_, signature) = source.signatures.find(is.part(name), mistakes)?;
        let mut given = given.split(',').map(|argument| is.part(argument));
        let params = signature.value.params.iter().map(|param| param.get_ref().as_str());
        let next = |param| (param, given.next().filter(|it| !["", "-"].contains(&it.text)));
        let arguments: Vec<_> = params.map(next).collect();
        if given.any(|extra| !extra.text.is_empty()) {
            return mistakes.fail(is.span, format!("`{name}` takes {} arguments", arguments.len()));
        }
        for argument in arguments.iter().filter_map(|(_, argument)| *argument) {
            for kind in argument.text.split('.') {
                source.kinds.find(argument.part(kind), mistakes)?;
            }
        }
        let options = option_set(source, options.split_whitespace().map(|option| is.part(option)));
        Some(Self { name: is.part(name), arguments, options, modifies: Vec::new(), fixed })
    }
}

pub(super) fn option_set<'w>(source: &Source<'_>, names: impl Iterator<Item = Word<'w>>) -> u128 {
    let found = names.filter_map(|name| source.options.find(name, &source.mistakes));
    found.fold(0, |all, (index, _)| all | 1 << (index % 128))
}

/// The forms of a signature, with each `include` replaced by the forms that it stands for.
pub(super) fn chains<'a>(
    source: &Source<'a>,
    signature: Item<'a, Signature>,
    outer: &Chain<'a>,
) -> Vec<Chain<'a>> {
    let mut all = Vec::new();
    for form in signature.value.forms.iter().map(|form| signature.inner(form)) {
        let chain = [outer.as_slice(), &[form]].concat();
        match (&form.value.include, &form.value.encoding) {
            _ if chain.len() > MAX_DEPTH => {
                source.mistakes.error(form.span, "the signature includes itself")
            }
            (None, Some(_)) => all.push(chain),
            (Some(name), None) if form.value.syntax.is_none() => {
                let included = source.signatures.find(form.word(name), &source.mistakes);
                all.extend(
                    included.into_iter().flat_map(|(_, inner)| chains(source, inner, &chain)),
                );
            }
            _ => source
                .mistakes
                .error(form.span, "a form has an `encoding` and its syntax, or an `include`"),
        }
    }
    all
}

/// A form on one target, but for its opcode number.
#[derive(Debug)]
pub(super) struct Template {
    pub(super) layout: usize,
    pub(super) op: Option<Places>,
    pub(super) op_offset: u64,
}

/// Builds layouts, and remembers the kinds that it has resolved.
#[derive(Debug, Default)]
pub(super) struct Builder<'a> {
    pub(super) pools: Pools,
    /// For each declared encoding, what it is on each target.
    pub(super) encodings: Vec<Vec<(Set, Option<Rc<Encoding<'a>>>)>>,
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
    operands: Vec<usize>,
}

impl<'a> Builder<'a> {
    /// Nothing if the row does not have this form on this target.
    pub(super) fn template(
        &mut self,
        view: &View<'_, 'a>,
        call: &Call<'a>,
        chain: &Chain<'a>,
    ) -> Option<Template> {
        let (source, form) = (view.source(), *chain.last()?);
        let mut options = call.options;
        for link in chain {
            let when = link.value.when.as_ref().map(|when| link.word(when));
            when.is_none_or(|when| call.holds(view, when, options)).then_some(())?;
            options |= option_set(source, link.value.with.iter().map(|with| link.word(with)));
        }
        let name = form.word(form.value.encoding.as_ref()?);
        let (index, _) = source.encodings.find(name, &source.mistakes)?;
        let encoding = view.pick(&self.encodings[index])?.clone()?;
        let (mut key, mut value) = (encoding.key, encoding.value);
        for link in chain.iter().rev() {
            encoding.assign(view, link.file, &link.value.defaults, 0, &mut value);
            key = key | encoding.assign(view, link.file, &link.value.fixed, 0, &mut value);
        }
        key = key | encoding.assign(view, call.fixed.0, call.fixed.1, 0, &mut value);
        let op = encoding.named(OPCODE_FIELD).cloned();
        let op_mask = mask(op.as_deref().unwrap_or_default());
        let code_word = op_mask.0.iter().position(|&word| word != 0).unwrap_or_default();
        if op_mask.0[code_word + 1..].iter().any(|&word| word != 0) {
            return source
                .mistakes
                .fail(name.span, "`op` must not have bits on both sides of bit 64 or 128");
        }
        let (taken, exclusive) = Default::default();
        let (key, marks, operands) = (key | op_mask, 0, Vec::new());
        let mut draft =
            Draft { view, call, options, encoding, key, value, taken, exclusive, marks, operands };

        if let Some(syntax) = &form.value.syntax {
            self.add_syntax(&mut draft, form.word(syntax))?;
        }
        let (positional, by_position) = (draft.operands.len(), draft.taken);
        draft.taken = Bits::default();
        let own = chain.iter().flat_map(|link| link.value.modifiers.iter().map(|it| link.word(it)));
        for modifier in own.chain(draft.encoding.modifiers.clone()) {
            self.add_operand(&mut draft, modifier, " ", true)?;
        }
        if draft.operands.len() > Marks::CAPACITY {
            return source.mistakes.fail(form.span, "a form has at most 32 operands and modifiers");
        }
        for link in chain {
            let bare =
                link.value.bare.as_ref().is_some_and(|it| call.holds(view, link.word(it), options));
            draft.marks |= if bare { Marks::BARE } else { 0 };
            draft.marks |= if link.value.parse_only { Marks::PARSE_ONLY } else { 0 };
        }
        let size = draft.encoding.size;
        let fixed = (!(by_position | draft.taken | draft.encoding.open)).first(size.into()) | key;
        let (modifiers, value) = (draft.taken, draft.value);
        let pattern = Pattern { encoding: index, size, code_word, key, fixed, modifiers, value };
        let suffix = chain.iter().map(|link| link.value.suffix.as_str()).collect();
        let layout = Layout {
            pattern: self.pools.patterns.insert_full(pattern).0,
            suffix: self.pools.suffixes.insert_full(suffix).0,
            marks: draft.marks,
            options,
            positional,
            operands: draft.operands,
        };
        let offsets = chain.iter().filter_map(|link| view.choose(link.file, &link.value.op_offset));
        let op_offset = offsets.fold(0_u64, |sum, &offset| sum.saturating_add(offset));
        Some(Template { layout: self.pools.layouts.insert_full(layout).0, op, op_offset })
    }

    /// Adds the operands in braces, and the text around them.
    fn add_syntax(&mut self, draft: &mut Draft<'_, '_, 'a>, syntax: Word<'a>) -> Option<()> {
        let (mut rest, mut text) = (syntax.text, String::new());
        while let Some(next) = rest.chars().next() {
            let mut length = next.len_utf8();
            if rest.starts_with("{{") || rest.starts_with("}}") {
                text.push(next);
                length = 2;
            } else if next == '{' {
                let Some((operand, _)) = rest[1..].split_once('}') else {
                    return draft.view.source().mistakes.fail(syntax.span, "a `}` is missing");
                };
                self.add_operand(draft, syntax.part(operand), &std::mem::take(&mut text), false)?;
                length = operand.len() + 2;
            } else if next.is_control() {
                return draft
                    .view
                    .source()
                    .mistakes
                    .fail(syntax.span, "a syntax is one line of text");
            } else {
                // Text up to a comma stays, even if the operand after the comma is dropped.
                if next == ',' {
                    self.add_text(draft, &std::mem::take(&mut text));
                }
                text.push(next);
            }
            rest = &rest[length..];
        }
        self.add_text(draft, &text);
        Some(())
    }

    fn add_text(&mut self, draft: &mut Draft<'_, '_, 'a>, text: &str) {
        let keyword = text.trim_start_matches([',', ' ']);
        let kind = Kind::flag(keyword).finish("", 0, false).ok().filter(|_| !keyword.is_empty());
        if let Some(kind) = kind {
            let operand = Operand {
                name: String::new(),
                before: draft.separator(&text[..text.len() - keyword.len()]),
                role: Role::Read,
                kind: self.pools.kinds.insert_full(kind).0,
                base: 0,
                owned: Vec::new(),
                watched: Vec::new(),
            };
            draft.operands.push(self.pools.operands.insert_full(operand).0);
        }
    }

    /// Adds `[out|inout] field[:kind] [if condition]`, unless this row or this target lacks it.
    fn add_operand(
        &mut self,
        draft: &mut Draft<'_, '_, 'a>,
        spec: Word<'a>,
        before: &str,
        is_modifier: bool,
    ) -> Option<()> {
        let (view, call) = (draft.view, draft.call);
        let (source, encoding) = (view.source(), draft.encoding.clone());
        let mistakes = &source.mistakes;
        let (spec, condition) = split_condition(spec);
        let (role, text) = match spec.text.split_once(' ') {
            Some(("out", text)) => (Role::Write, text),
            Some(("inout", text)) => (Role::ReadWrite, text),
            _ => (Role::Read, spec.text),
        };
        let (name, kinds) =
            text.split_once(':').map_or((text, None), |(name, it)| (name, Some(it)));
        let name = spec.part(name);
        let kinds = kinds.unwrap_or(name.text).split('.').map(str::trim).map(|kind| {
            let param = kind.strip_prefix('$').map(|param| call.argument(source, spec.part(param)));
            param.unwrap_or(Some(kind))
        });
        let Some(kinds) = kinds.collect::<Option<Vec<_>>>().map(|kinds| kinds.join(".")) else {
            return Some(());
        };
        let field = encoding.named(name.text);
        if condition.is_some_and(|it| !call.holds(view, it, draft.options))
            || field.is_some_and(Vec::is_empty)
        {
            return Some(());
        }
        let is_bare_flag = field.is_some_and(|it| it.len() == 1) && kinds == name.text;
        let kind = match is_bare_flag && !source.kinds.items.contains_key(name.text) {
            true => Kind::flag(name.text),
            false => self.kind(view, Word { text: &kinds, ..spec })?,
        };
        if field.is_none() && kind.value.is_none() {
            mistakes.unknown(
                "field",
                name,
                encoding.fields.keys().chain(encoding.views.keys()).copied(),
            );
            return None;
        }

        let mut owned = vec![(field.cloned().unwrap_or_default(), kind.shift.unwrap_or_default())];
        let mut watched = Vec::new();
        for (index, (part, declared)) in source.parts.items.iter().enumerate() {
            if kind.parts >> (index % 64) & 1 != 0 {
                let places = encoding.named(&format!("{}_{part}", name.text)).cloned();
                let list = if declared.value.watched { &mut watched } else { &mut owned };
                list.push((places.unwrap_or_default(), declared.value.at));
            }
        }
        if owned.iter().chain(&watched).any(|(places, at)| places.len() + usize::from(*at) > 64) {
            return mistakes.fail(spec.span, "an operand's value has at most 64 bits");
        }
        let finished = kind.finish(&kinds, field.map_or(0, Vec::len) as u8, is_modifier);
        let finished =
            finished.map_err(|why| mistakes.error(spec.span, format!("`{kinds}`: {why}"))).ok()?;
        let bits = owned.iter().fold(Bits::default(), |all, (places, _)| all | mask(places));
        draft.take(bits, kind.shares.unwrap_or_default(), name);
        for (places, at) in &owned {
            deposit(
                &mut draft.value,
                places,
                finished.default.checked_shr((*at).into()).unwrap_or(0),
            );
        }
        draft.marks |= if is_modifier && finished.always { Marks::LOUD } else { 0 };
        let all_pieces =
            |list: &[(Places, u8)]| list.iter().flat_map(|(it, at)| pieces(it, *at)).collect();
        let operand = Operand {
            name: name.text.to_owned(),
            before: if is_modifier { before.to_owned() } else { draft.separator(before) },
            role: if call.modifies.contains(&name.text) { Role::ReadWrite } else { role },
            kind: self.pools.kinds.insert_full(finished).0,
            base: kind.value.unwrap_or_default(),
            owned: all_pieces(&owned),
            watched: all_pieces(&watched),
        };
        draft.operands.push(self.pools.operands.insert_full(operand).0);
        Some(())
    }

    fn kind(&mut self, view: &View<'_, 'a>, names: Word<'_>) -> Option<Kind> {
        if !self.kinds.contains_key(names.text) {
            let all = view.targets.cover(view.targets.all(), |view| Kind::resolve(view, names));
            self.kinds.insert(names.text.to_owned(), all);
        }
        view.pick(&self.kinds[names.text])?.clone()
    }
}

impl<'a> Call<'a> {
    /// The argument for a parameter. An included signature may ask for one that this one lacks.
    fn argument(&self, source: &Source<'_>, param: Word<'_>) -> Option<&'a str> {
        let found = self.arguments.iter().find(|(name, _)| *name == param.text);
        if found.is_none() {
            let signatures = source.signatures.items.values();
            let known = signatures.flat_map(|it| &it.value.params).map(|it| it.get_ref().as_str());
            if !known.clone().any(|known| known == param.text) {
                source.mistakes.unknown("parameter", param, known);
            }
        }
        Some(found?.1?.text)
    }

    fn holds(&self, view: &View<'_, '_>, condition: Word<'_>, options: u128) -> bool {
        view.holds_for(condition, options, |param| self.argument(view.source(), param).is_some())
    }
}

impl Draft<'_, '_, '_> {
    /// The text before an operand: the first has a blank in place of a comma.
    fn separator(&self, written: &str) -> String {
        match self.operands.is_empty() {
            true => format!(" {}", written.strip_prefix(',').map_or(written, str::trim_start)),
            false => written.to_owned(),
        }
    }

    fn take(&mut self, bits: Bits, shares: bool, name: Word<'_>) {
        let mistakes = &self.view.source().mistakes;
        if !(bits & self.key).is_zero() {
            mistakes.error(name.span, format!("`{}` has bits that the form fixes", name.text));
        }
        if shares {
            self.marks |= Marks::SHARED;
        } else if !(bits & self.exclusive).is_zero() {
            mistakes.error(name.span, format!("`{}` has bits of another operand", name.text));
        } else {
            self.exclusive = self.exclusive | bits;
        }
        self.taken = self.taken | bits;
    }
}
