//! `[[hazards]]`: pairs of instructions, known by their tags, that need some distance between them.

use super::model::{Hazard, Party};
use super::schema;
use super::source::{Item, Source, Word};
use super::targets::Targets;

pub(super) fn resolve(targets: &Targets<'_>) -> Vec<Hazard> {
    let (source, mut all) = (targets.source, Vec::new());
    for row in &source.hazards {
        let schema::Hazard { summary, when, through, same_opcode, same_registers, counted, .. } =
            row.value;
        let having = when.as_ref().map_or(targets.all(), |when| targets.set(row.word(when)));
        let template = Hazard {
            summary: summary.clone(),
            set: having,
            first: party(source, row.word(&row.value.first)),
            second: party(source, row.word(&row.value.second)),
            wait: 0,
            through: through.clone(),
            same_opcode: *same_opcode,
            same_registers: *same_registers,
            counted: tag_set(source, counted.iter().map(|name| row.word(name))),
        };
        check(source, row, &template);
        let by_tag = row
            .value
            .wait_by
            .iter()
            .map(|(tag, wait)| (tag_set(source, [row.word(tag)].into_iter()), wait));
        for (tag, waits) in by_tag.chain([(0, &row.value.wait)]) {
            for (set, &wait) in
                targets.cases(row.file, waits).into_iter().filter(|(set, _)| set & having != 0)
            {
                let first = Party { tags: template.first.tags | tag, ..template.first.clone() };
                all.push(Hazard { set: set & having, first, wait, ..template.clone() });
            }
        }
    }
    all
}

fn check(source: &Source<'_>, row: &Item<'_, schema::Hazard>, hazard: &Hazard) {
    if row.value.wait.is_empty() == row.value.wait_by.is_empty() {
        source.report.error(row.span, "a hazard has either `wait` or `wait_by`");
    }
    let touches = |party: &Party| party.reads || party.writes;
    if [&hazard.first, &hazard.second]
        .into_iter()
        .any(|party| touches(party) == hazard.through.is_empty())
    {
        source.report.error(
            row.span,
            "each instruction `reads` or `writes` if, and only if, the hazard has `through`",
        );
    }
}

pub(super) fn tag_set<'w>(source: &Source<'_>, names: impl Iterator<Item = Word<'w>>) -> u128 {
    let found = names.filter_map(|name| source.tags.index_of(name, source.report));
    found.fold(0, |all, index| all | 1 << (index % 128))
}

/// Reads `tag & !tag: reads writes operand !operand`.
fn party(source: &Source<'_>, text: Word<'_>) -> Party {
    let (tags, access) = text.text.split_once(':').unwrap_or((text.text, ""));
    let mut party = Party::default();
    for tag in tags.split('&').map(str::trim) {
        match tag.strip_prefix('!') {
            Some(lacked) => party.lacks |= tag_set(source, [text.part(lacked)].into_iter()),
            None => party.tags |= tag_set(source, [text.part(tag)].into_iter()),
        }
    }
    for word in access.split_whitespace() {
        match (word, word.strip_prefix('!')) {
            ("reads", _) => party.reads = true,
            ("writes", _) => party.writes = true,
            (_, Some(other)) => party.others.push(other.to_owned()),
            (operand, None) => party.operands.push(operand.to_owned()),
        }
    }
    party
}
