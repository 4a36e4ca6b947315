//! The size of bytes that are no instruction, so that a decoder can skip them whole.

use std::cmp::Reverse;

use super::encodings::{Encoding, Resolved};
use super::model::Length;
use super::schema;
use super::source::Item;
use super::targets::{Targets, View};

/// The grammar's own rules in their order, and then one for each encoding that has fixed bits.
pub(super) fn resolve<'a>(targets: &Targets<'a>, encodings: &[Resolved<'a>]) -> Vec<Length> {
    let mut lengths = Vec::new();
    for rule in &targets.source.lengths {
        let having =
            rule.value.when.as_ref().map_or(targets.all(), |when| targets.set(rule.word(when)));
        for (set, length) in targets.cover(having, |view| declared(view, rule, encodings)) {
            lengths.extend(length.map(|length| Length { set, ..length }));
        }
    }
    let mut implied = Vec::new();
    for (set, encoding) in encodings.iter().flatten() {
        let Some(Encoding { key, value, size, context, .. }) = encoding.as_deref() else {
            continue;
        };
        if !key.is_zero() {
            implied.push(Length {
                set: *set,
                context: *context,
                mask: *key,
                value: *value & *key,
                size: *size,
            });
        }
    }
    implied.sort_by_key(|length| (Reverse(length.mask.count()), length.size));
    lengths.extend(implied);

    let mut merged = Vec::<Length>::new();
    let bits = |length: &Length| (length.context, length.mask, length.value, length.size);
    for length in lengths {
        match merged.last_mut().filter(|last| bits(last) == bits(&length)) {
            Some(last) => last.set |= length.set,
            None => merged.push(length),
        }
    }
    merged
}

fn declared<'a>(
    view: &View<'_, 'a>,
    rule: &Item<'a, schema::Length>,
    encodings: &[Resolved<'a>],
) -> Option<Length> {
    let source = view.source();
    let whole = Encoding::blank(view, rule.value.size, rule.span)?;
    let encoding = match &rule.value.encoding {
        Some(name) => {
            let index = source.encodings.index_of(rule.word(name), source.report)?;
            view.pick(&encodings[index])?.as_deref()?
        }
        None => &whole,
    };
    let mut value = encoding.value;
    let mask = encoding.key | encoding.assign(view, rule.file, &rule.value.fixed, 0, &mut value);
    Some(Length { set: 0, context: encoding.context, mask, value: value & mask, size: whole.size })
}
