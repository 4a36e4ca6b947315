//! Forms that get in each other's way, in bytes or in text.

use std::collections::HashMap;

use indexmap::IndexMap;
use isaforge_core::Diagnostic;
use isaforge_core::bits::Bits;
use isaforge_core::bits::v1::Shape;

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

    fn error(&self, form: &Form, message: String) -> Diagnostic {
        Diagnostic::error(self.targets.source.opcodes.items[form.opcode].span, message)
    }

    /// Finds bytes that two opcodes match, where neither fixes all the bits of the other and more.
    fn overlaps(&self) {
        let model = self.model;
        let mut groups: IndexMap<(usize, Bits), Vec<&Form>> = IndexMap::new();
        for form in &model.forms {
            if let Some(context) = model.context(form) {
                groups.entry((context, model.key(form).mask)).or_default().push(form);
            }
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

    /// Reports each of `forms` that agrees with one of `others` in the bits of `mask`.
    fn find_equal_bits(&self, forms: &[&Form], others: &[&Form], mask: Bits, is_one_group: bool) {
        let bits = |form: &Form| self.model.key(form).value & mask;
        let mut seen: HashMap<Bits, Vec<&Form>> = HashMap::new();
        for other in others {
            seen.entry(bits(other)).or_default().push(other);
        }
        for form in forms {
            let mut rivals = seen.get(&bits(form)).into_iter().flatten();
            let is_rival = |other: &&&Form| {
                let is_another = if is_one_group {
                    other.opcode < form.opcode
                } else {
                    other.opcode != form.opcode
                };
                // Of two forms with the same fixed bits, the one that repeats more is tried first.
                let is_ranked = is_one_group
                    && self.model.repeated_bits(form) != self.model.repeated_bits(other);
                other.set & form.set != 0 && is_another && !is_ranked
            };
            let Some(other) = rivals.find(is_rival) else { continue };
            let (name, first, target) =
                (self.name(form), self.name(other), self.targets.example(other.set & form.set));
            let (message, help) = if is_one_group {
                (
                    format!("`{name}` has the bits of `{first}` on {target}"),
                    "a second name goes under `[aliases]`",
                )
            } else {
                (
                    format!("some bits are both `{name}` and `{first}` on {target}"),
                    "give their encodings a fixed bit that differs",
                )
            };
            let related = self.targets.source.opcodes.items[other.opcode].span;
            let error = self.error(form, message).with_related(related, "the other row");
            self.targets.source.report.add(error.with_help(help));
        }
    }

    /// Finds a form all of whose texts an earlier form of its opcode takes.
    fn hidden_forms(&self) {
        for opcode in &self.model.opcodes {
            let forms = &self.model.forms[opcode.forms.clone()];
            for (index, form) in forms.iter().enumerate() {
                if let Some(earlier) = forms[..index]
                    .iter()
                    .find(|other| other.set & form.set != 0 && self.hides(other, form))
                {
                    let [hidden, hiding] =
                        [form, earlier].map(|form| &self.model.encoding(form).name);
                    let target = self.targets.example(earlier.set & form.set);
                    let message = format!(
                        "on {target}, the `{hiding}` form of `{}` takes every text of its `{hidden}` form",
                        opcode.name
                    );
                    let help = "put the narrower form first, or give one of them a `suffix`";
                    self.targets.source.report.add(self.error(form, message).with_help(help));
                }
            }
        }
    }

    /// Whether the parser takes every text of `later` for `earlier`.
    fn hides(&self, earlier: &Form, later: &Form) -> bool {
        let (pools, wide, narrow) =
            (&self.model.pools, self.model.layout(earlier), self.model.layout(later));
        let covers =
            |(&a, &b): (&usize, &usize)| self.covers(&pools.operands[a], &pools.operands[b]);
        (narrow.suffix == 0 || narrow.suffix == wide.suffix)
            && wide.template == narrow.template
            && (wide.options, wide.positional, wide.operands.len())
                == (narrow.options, narrow.positional, narrow.operands.len())
            && wide.operands.iter().zip(&narrow.operands).all(covers)
    }

    /// Whether `wide` takes every text of `narrow`. What a hook takes is not known here.
    fn covers(&self, wide: &Operand, narrow: &Operand) -> bool {
        let (first, second) =
            (&self.model.pools.kinds[wide.kind], &self.model.pools.kinds[narrow.kind]);
        let takes_values = match (first.shape, second.shape) {
            (Shape::Number(a), Shape::Number(b)) => {
                (a.scale, a.bias) == (b.scale, b.bias) && a.min <= b.min && a.max >= b.max
            }
            (Shape::Hook(_), _) => false,
            (a, b) => {
                a == b
                    && first.table == second.table
                    && wide.base == narrow.base
                    && narrow.room() & !wide.room() == 0
            }
        };
        takes_values
            && first.notation == second.notation
            && (&wide.before, &first.keyword) == (&narrow.before, &second.keyword)
    }
}
