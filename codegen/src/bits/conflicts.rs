//! Forms that get in each other's way, in bytes or in text.

use std::collections::HashMap;

use indexmap::IndexMap;
use isaforge_core::Diagnostic;
use isaforge_core::bits::Bits;
use isaforge_core::bits::tables::Shape;

use super::model::{Form, Model, Operand};
use super::targets::Targets;

pub(super) fn check(targets: &Targets<'_>, model: &Model) {
    let checker = Checker { targets, model };
    checker.overlaps();
    checker.hidden_forms();
}

struct Checker<'c, 'a> {
    targets: &'c Targets<'a>,
    model: &'c Model,
}

impl Checker<'_, '_> {
    fn name(&self, form: &Form) -> &str {
        &self.model.opcodes[form.opcode].name
    }

    fn mistake(&self, form: &Form, message: String) -> Diagnostic {
        Diagnostic::error(self.targets.source.opcodes.items[form.opcode].span, message)
    }

    /// Finds bytes that two opcodes match, where neither fixes all the bits of the other and more.
    fn overlaps(&self) {
        let model = self.model;
        let mut groups: IndexMap<(usize, Bits), Vec<&Form>> = IndexMap::new();
        for (form, context) in model.forms.iter().filter_map(|it| Some((it, model.context(it)?))) {
            groups.entry((context, model.key(form).0)).or_default().push(form);
        }
        for (index, (&(context, mask), forms)) in groups.iter().enumerate() {
            for (&(other_context, other_mask), others) in &groups[..=index] {
                let both = mask & other_mask;
                let is_ranked = mask != other_mask && (both == mask || both == other_mask);
                if context == other_context && !is_ranked {
                    self.find_equal_bits(forms, others, both, mask == other_mask);
                }
            }
        }
    }

    fn find_equal_bits(&self, forms: &[&Form], others: &[&Form], mask: Bits, is_one_group: bool) {
        let bits = |form: &Form| self.model.key(form).1 & mask;
        let mut seen: HashMap<Bits, Vec<&Form>> = HashMap::new();
        others.iter().for_each(|other| seen.entry(bits(other)).or_default().push(other));
        for form in forms {
            let mut rivals = seen.get(&bits(form)).into_iter().flatten();
            let Some(other) = rivals.find(|it| {
                it.set & form.set != 0
                    && if is_one_group { it.opcode < form.opcode } else { it.opcode != form.opcode }
            }) else {
                continue;
            };
            let (name, first, target) =
                (self.name(form), self.name(other), self.targets.example(other.set & form.set));
            let (message, help) = match is_one_group {
                true => (
                    format!("`{name}` has the bits of `{first}` on {target}"),
                    "a second name goes under `[aliases]`",
                ),
                false => (
                    format!("some bits are both `{name}` and `{first}` on {target}"),
                    "give their encodings a fixed bit that differs",
                ),
            };
            let related = self.targets.source.opcodes.items[other.opcode].span;
            let mistake = self.mistake(form, message).with_related(related, "the other row");
            self.targets.source.mistakes.add(mistake.with_help(help));
        }
    }

    /// Finds a form all of whose texts an earlier form of its opcode takes.
    fn hidden_forms(&self) {
        for opcode in &self.model.opcodes {
            let forms = &self.model.forms[opcode.forms.clone()];
            for (index, form) in forms.iter().enumerate() {
                if let Some(earlier) =
                    forms[..index].iter().find(|it| it.set & form.set != 0 && self.hides(it, form))
                {
                    let [hidden, hiding] = [form, earlier]
                        .map(|it| &self.model.encodings[self.model.layout(it).1.encoding].name);
                    let target = self.targets.example(earlier.set & form.set);
                    let message = format!(
                        "on {target}, the `{hiding}` form of `{}` takes every text of its `{hidden}` form",
                        opcode.name
                    );
                    let help = "put the narrower form first, or give one of them a `suffix`";
                    self.targets.source.mistakes.add(self.mistake(form, message).with_help(help));
                }
            }
        }
    }

    fn hides(&self, earlier: &Form, later: &Form) -> bool {
        let (pools, [(wide, _), (narrow, _)]) =
            (&self.model.pools, [earlier, later].map(|it| self.model.layout(it)));
        let covers =
            |(&a, &b): (&usize, &usize)| self.covers(&pools.operands[a], &pools.operands[b]);
        (narrow.suffix == 0 || narrow.suffix == wide.suffix)
            && (wide.options, wide.positional, wide.operands.len())
                == (narrow.options, narrow.positional, narrow.operands.len())
            && wide.operands.iter().zip(&narrow.operands).all(covers)
    }

    /// Whether `wide` takes every text of `narrow`. What a hook takes is not known here.
    fn covers(&self, wide: &Operand, narrow: &Operand) -> bool {
        let [first, second] = [wide, narrow].map(|it| &self.model.pools.kinds[it.kind]);
        let room = |it: &Operand| {
            it.owned.iter().fold(0_u128, |all, piece| all | ((1 << piece.1) - 1) << piece.2)
        };
        let takes_values = match (first.shape, second.shape) {
            (Shape::Number(a), Shape::Number(b)) => {
                (a.scale, a.bias) == (b.scale, b.bias) && a.min <= b.min && a.max >= b.max
            }
            (Shape::Hook(_), _) => false,
            (a, b) => {
                a == b
                    && first.table == second.table
                    && wide.base == narrow.base
                    && room(narrow) & !room(wide) == 0
            }
        };
        takes_values && (&wide.before, &first.keyword) == (&narrow.before, &second.keyword)
    }
}
