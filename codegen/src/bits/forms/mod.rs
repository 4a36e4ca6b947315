//! Laying one form out on one target: which bits each operand takes, and which are left fixed.
//!
//! A `Draft` starts with the fixed bits. `text` adds the operands that stand in order, and `operands`
//! gives each of those and each modifier its bits. The finished layout goes into the model's pools.

mod draft;
mod operands;
mod text;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use isaforge_core::bits::Bits;
use isaforge_core::bits::v1::Layout as Marks;

use self::draft::Draft;
use super::effects::FormView;
use super::encodings::{Encoding, Places, Resolved, mask, pieces};
use super::glob::selects;
use super::kinds::Kind;
use super::model::{Entry, Layout, Operand, Pattern, Pools, Rule, intern};
use super::signatures::{Call, Chain, Combination, option_set};
use super::source::Word;
use super::targets::{Set, View};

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
        draft.add_marks(chain);
        if !template.is_empty() {
            draft.marks |= Marks::TEMPLATE;
        }

        let (size, fixed) = (draft.encoding.size, draft.fixed_bits());
        let rules = self.add_rules(&mut draft, encoding_name.text, fixed & !op_mask);
        // A modifier may also share bits with an operand that stands in order.
        let own_bits = draft.operands[positional..].iter().map(|(operand, _)| operand.bits());
        let pattern = Pattern {
            encoding: index,
            size,
            code_word,
            key: draft.key,
            fixed,
            modifiers: own_bits.fold(draft.taken & !in_order, |all, own| all | own),
            value: draft.value,
            op: pieces(op.as_deref().unwrap_or_default(), 0),
        };
        let pools = &mut self.pools;
        let operands = draft.operands.into_iter().map(|(operand, kind)| {
            let kind = intern(&mut pools.kinds, kind);
            intern(&mut pools.operands, Operand { kind, ..operand })
        });
        let suffix = chain.iter().map(|link| link.value.suffix.as_str()).collect();
        let layout = Layout {
            operands: operands.collect(),
            pattern: intern(&mut pools.patterns, pattern),
            suffix: intern(&mut pools.suffixes, suffix),
            marks: draft.marks,
            options,
            positional,
            template,
            twins,
            rules,
        };
        Some(Outline {
            layout: intern(&mut pools.layouts, layout),
            op,
            op_offset: op_offset(view, chain, combination),
            name: form_name(chain, combination),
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
                || having.is_some_and(|having| !draft.holds(having))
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
}

/// The options of a form, if every condition on the way to it holds.
fn options_where_present<'a>(
    view: &View<'_, 'a>,
    call: &Call<'a>,
    chain: &Chain<'a>,
    combination: &Combination<'a>,
) -> Option<u128> {
    let holds =
        |when: Option<Word<'_>>, options| when.is_none_or(|when| call.holds(view, when, options));
    let mut options = call.options;
    for link in chain {
        if !holds(link.value.when.as_ref().map(|when| link.word(when)), options) {
            return None;
        }
        options |= option_set(view.source(), link.value.with.iter().map(|with| link.word(with)));
    }
    let mut alternatives = combination.taken.iter().map(|taken| taken.alternative);
    alternatives
        .all(|shape| holds(shape.value.when.as_ref().map(|when| shape.word(when)), options))
        .then_some(options)
}

/// What the form and the shapes of its operands add to the row's `op`.
fn op_offset<'a>(view: &View<'_, 'a>, chain: &Chain<'a>, combination: &Combination<'a>) -> u64 {
    let of_links = chain.iter().map(|link| view.choose(link.file, &link.value.op_offset));
    let shapes = combination.taken.iter().map(|taken| taken.alternative);
    let of_shapes = shapes.map(|shape| view.choose(shape.file, &shape.value.op_offset));
    of_links.chain(of_shapes).flatten().fold(0, |sum, &offset| sum.saturating_add(offset))
}

/// The words that tell a form from the others of its opcode.
fn form_name(chain: &Chain<'_>, combination: &Combination<'_>) -> String {
    let own = chain.iter().filter_map(|link| Some(link.value.name.as_ref()?.get_ref().as_str()));
    Vec::from_iter(own.chain(combination.taken.iter().map(|taken| taken.name))).join(" ")
}
