//! One operand or modifier of a form: its kind, and the bits that it takes.

use isaforge_core::bits::Role;
use isaforge_core::bits::v1::{Layout as Marks, Shape};

use super::{Builder, Draft};
use crate::bits::encodings::{Piece, Places, deposit, extract, mask, pieces};
use crate::bits::kinds::Kind;
use crate::bits::model::{self, Entry, Operand};
use crate::bits::signatures::Chain;
use crate::bits::source::{Word, report_unknown};
use crate::bits::syntax::Spec;
use crate::bits::targets::View;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    InOrder,
    Modifier,
}

/// Bits of the instruction that make up a part of an operand's value.
struct ValuePart {
    places: Places,
    /// The lowest bit that they have in the value.
    shift: u8,
    /// Whether they belong to another operand.
    is_watched: bool,
}

/// The operand's own field, and then the view `FIELD_part` for each part that its kind lists.
fn value_parts(draft: &Draft<'_, '_, '_>, field: &str, kind: &Kind) -> Vec<ValuePart> {
    let places_of = |name: &str| draft.encoding.named(name).cloned().unwrap_or_default();
    let shift = kind.shift.unwrap_or_default();
    let mut all = vec![ValuePart { places: places_of(field), shift, is_watched: false }];
    for (index, (name, part)) in draft.view.source().parts.items.iter().enumerate() {
        if kind.parts >> (index % 64) & 1 != 0 {
            let places = places_of(&format!("{field}_{name}"));
            all.push(ValuePart { places, shift: part.value.at, is_watched: part.value.watched });
        }
    }
    all
}

fn pieces_of(parts: &[ValuePart], is_watched: bool) -> Vec<Piece> {
    let chosen = parts.iter().filter(|part| part.is_watched == is_watched);
    chosen.flat_map(|part| pieces(&part.places, part.shift)).collect()
}

impl<'a> Builder<'a> {
    /// Adds the modifiers of the forms and then of the encoding, and after them those of ignored bits.
    pub(super) fn add_modifiers(
        &mut self,
        draft: &mut Draft<'_, '_, 'a>,
        chain: &Chain<'a>,
    ) -> Option<()> {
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
    pub(super) fn add_operand(
        &mut self,
        draft: &mut Draft<'_, '_, 'a>,
        spec: &Spec<'a>,
        position: Position,
    ) -> Option<()> {
        let (view, call, encoding) = (draft.view, draft.call, draft.encoding.clone());
        let (source, span) = (view.source(), spec.whole.span);
        let Some(kinds) = call.kinds_of(source, spec) else { return Some(()) };
        let field = encoding.named(&spec.field);
        if spec.condition.is_some_and(|condition| !draft.holds(condition))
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

        let parts = value_parts(draft, &spec.field, &kind);
        if parts.iter().any(|part| part.places.len() + usize::from(part.shift) > 64) {
            return source.report.fail(span, "an operand's value has at most 64 bits");
        }
        let width = field.map_or(0, Vec::len) as u8;
        let mut finished = match kind.finish(&kinds, width, position == Position::Modifier) {
            Ok(finished) => finished,
            Err(reason) => return source.report.fail(span, format!("`{kinds}`: {reason}")),
        };
        let operand = Operand {
            name: spec.field.clone(),
            before: if position == Position::Modifier { " " } else { "" }.to_owned(),
            role: spec.role.unwrap_or(Role::Read),
            kind: 0,
            base: kind.value.unwrap_or_default(),
            owned: pieces_of(&parts, false),
            watched: pieces_of(&parts, true),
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
        draft.take(operand.bits(), repeats_flag || kind.shares.unwrap_or_default(), spec.field());
        for part in parts.iter().filter(|part| !part.is_watched) {
            let default = finished.default.checked_shr(part.shift.into()).unwrap_or(0);
            deposit(&mut draft.value, &part.places, default);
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
        let (span, field) = (spec.whole.span, &spec.field);
        match kind.shape {
            Shape::Number(number) if number.min > number.max => {
                let (min, max) =
                    (declared.min.unwrap_or(number.min), declared.max.unwrap_or(number.max));
                let why = format!("its `min`, {min}, is above its `max`, {max}");
                report.warn(span, format!("`{name}` takes no number in `{field}`: {why}"));
            }
            // With `shift` or `value`, a kind picks a part of its table on purpose.
            Shape::Names { .. } if declared.shift.is_none() && declared.value.is_none() => {
                let room = operand.room();
                let mut entries = self.tables[usize::from(kind.table)].iter();
                if let Some(entry) =
                    entries.find(|entry| entry.values().end - 1 > room && view.is_in(entry.set))
                {
                    let has =
                        format!("the table of `{name}` has the value {}", entry.values().end - 1);
                    report.warn(span, format!("{has}, but `{field}` holds at most {room}"));
                }
            }
            _ => {}
        }
    }

    /// Adds the modifier `unused_FIELD:` for those bits of a field that nothing else takes.
    fn add_ignored(&mut self, draft: &mut Draft<'_, '_, 'a>, spec: &Spec<'a>) -> Option<()> {
        let (view, encoding) = (draft.view, draft.encoding.clone());
        if spec.condition.is_some_and(|condition| !draft.holds(condition)) {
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
        let operand = Operand {
            name: format!("unused_{}", spec.field),
            before: " ".to_owned(),
            role: Role::Named,
            kind: 0,
            base: 0,
            owned: pieces(&places, 0),
            watched: Vec::new(),
        };
        draft.operands.push((operand, kind));
        Some(())
    }

    /// The kind with these names, which is resolved once for all the forms that have it.
    fn kind(&mut self, view: &View<'_, 'a>, names: Word<'_>) -> Option<Kind> {
        if !self.kinds.contains_key(names.text) {
            let all = view.targets.cover(view.targets.all(), |view| Kind::resolve(view, names));
            self.kinds.insert(names.text.to_owned(), all);
        }
        view.pick(&self.kinds[names.text])?.clone()
    }
}
