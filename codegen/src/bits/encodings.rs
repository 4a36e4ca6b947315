//! Encodings: which bits make up each field.

use heck::ToSnakeCase;
use indexmap::IndexMap;
use isaforge_core::bits::Bits;
use isaforge_core::{Diagnostic, Span};

use super::schema::{ByteOrder, Choice, Named, Place};
use super::source::{Item, Mistakes, Word};
use super::targets::View;
use crate::load::File;

/// The instruction's bit for each bit of a value, from the lowest up; none where the value has a gap.
pub(super) type Places = Vec<Option<u8>>;

/// `width` bits from bit `at` of the instruction, which go to bit `shift` of the value.
pub(super) type Piece = (u8, u8, u8);

const MAX_DEPTH: usize = 16;

/// An encoding on one target.
#[derive(Debug, Default)]
pub(super) struct Encoding<'a> {
    /// In bytes.
    pub(super) size: u8,
    pub(super) context: usize,
    big_endian: bool,
    /// Empty places for a field or a view that this target lacks.
    pub(super) fields: IndexMap<&'a str, Places>,
    pub(super) views: IndexMap<&'a str, Places>,
    pub(super) key: Bits,
    /// The key's value, and the defaults of other bits.
    pub(super) value: Bits,
    pub(super) open: Bits,
    /// Those that every form of the encoding ends with.
    pub(super) modifiers: Vec<Word<'a>>,
}

/// A declaration that makes up an encoding, and how far its bits move.
type Layer<'a> = (Item<'a, super::schema::Encoding>, u32);

impl<'a> Encoding<'a> {
    /// Nothing if the target lacks the encoding, or if it is only there to be extended.
    pub(super) fn resolve(
        view: &View<'_, 'a>,
        item: Item<'a, super::schema::Encoding>,
    ) -> Option<Self> {
        let (source, mut layers) = (view.source(), Vec::new());
        let mistakes = &source.mistakes;
        gather(view, (item, 0), 0, &mut layers)?;
        let mut sizes =
            layers.iter().rev().filter_map(|(it, _)| view.choose(it.file, &it.value.size));
        let bits = *sizes.next()?;
        if bits == 0 || bits % 8 != 0 || usize::from(bits) > Bits::CAPACITY * 8 {
            return mistakes.fail(item.span, "a size is a multiple of 8 bits, from 8 to 192");
        }
        let big_endian = source.settings.value.byte_order == ByteOrder::Big;
        let mut encoding = Self { size: bits / 8, big_endian, ..Self::default() };
        let mut spans = IndexMap::new();
        for &(layer, offset) in &layers {
            if let Some(context) = layer.value.context.as_ref().map(|it| layer.word(it)) {
                let contexts =
                    source.settings.value.contexts.iter().map(|it| it.get_ref().as_str());
                match contexts.clone().position(|known| known == context.text) {
                    Some(index) => encoding.context = index,
                    None => mistakes.unknown("context", context, contexts),
                }
            }
            for (name, places) in encoding.read(view, layer.file, &layer.value.fields, offset) {
                spans.insert(name.text, name);
                encoding.fields.insert(name.text, places);
            }
        }
        mistakes.check_names(spans.values().copied(), |name| name.to_snake_case());
        encoding.check_overlaps(&spans, mistakes);
        for &(layer, offset) in &layers {
            let views = encoding.read(view, layer.file, &layer.value.views, offset);
            encoding.views.extend(views.into_iter().map(|(name, places)| (name.text, places)));
        }
        let mut covered = encoding
            .fields
            .values()
            .chain(encoding.views.values())
            .fold(Bits::default(), |all, it| all | mask(it));
        for &(layer, offset) in &layers {
            encoding.modifiers.extend(layer.value.modifiers.iter().map(|it| layer.word(it)));
            let (mut key, mut value) = (encoding.key, encoding.value);
            covered = covered
                | encoding.assign(view, layer.file, &layer.value.defaults, offset, &mut value);
            key = key | encoding.assign(view, layer.file, &layer.value.fixed, offset, &mut value);
            let open = layer.value.open.iter().map(|open| layer.word(open));
            let open = open.filter_map(|open| encoding.places(open, offset, mistakes));
            let open = open.fold(encoding.open, |all, places| all | mask(&places));
            (encoding.key, encoding.value, encoding.open) = (key, value, open);
        }
        if !source.settings.value.gaps && mistakes.is_clean() {
            encoding.check_gaps(covered | encoding.key | encoding.open, item.span, mistakes);
        }
        Some(encoding)
    }

    fn check_gaps(&self, covered: Bits, span: Span, mistakes: &Mistakes) {
        let is_gap = |&bit: &u32| {
            self.stream_bit(bit).is_some_and(|at| (mask(&[Some(at)]) & covered).is_zero())
        };
        let gaps: Vec<u32> = (0..u32::from(self.size) * 8).rev().filter(is_gap).collect();
        let spell = |run: &[u32]| {
            if let [high, .., low] = run { format!("{high}:{low}") } else { run[0].to_string() }
        };
        let list =
            gaps.chunk_by(|high, low| *high == low + 1).map(spell).collect::<Vec<_>>().join(", ");
        if !gaps.is_empty() {
            let mistake = Diagnostic::error(span, format!("no field covers the bits `{list}`"));
            mistakes.add(
                mistake.with_help(format!(
                    "if they are reserved, add `defaults = {{ \"{list}\" = 0 }}`"
                )),
            );
        }
    }

    fn read(
        &self,
        view: &View<'_, 'a>,
        file: &File,
        table: &'a Named<Choice<Place>>,
        offset: u32,
    ) -> Vec<(Word<'a>, Places)> {
        let mistakes = &view.source().mistakes;
        let places = |name: Word<'_>, place: &Place| match place {
            Place::Bit(bit) => {
                self.places(Word { text: &bit.to_string(), ..name }, offset, mistakes)
            }
            Place::List(text) => self.places(Word { text, ..name }, offset, mistakes),
        };
        let read = table.iter().map(|(name, choice)| {
            let name = Word::new(file, name);
            (name, view.choose(file, choice).and_then(|it| places(name, it)).unwrap_or_default())
        });
        read.collect()
    }

    fn check_overlaps(&self, names: &IndexMap<&str, Word<'_>>, mistakes: &Mistakes) {
        let mut owners = IndexMap::new();
        for (name, places) in &self.fields {
            for bit in places.iter().flatten() {
                if let Some(other) = owners.insert(bit, name) {
                    let message = format!("the fields `{other}` and `{name}` overlap");
                    let mistake = Diagnostic::error(names[name].span, message)
                        .with_related(names[other].span, "the other field")
                        .with_help("a second name for the same bits goes under `views`");
                    mistakes.add(mistake);
                }
            }
        }
    }

    /// The bits of a field or a view.
    pub(super) fn named(&self, name: &str) -> Option<&Places> {
        self.views.get(name).or_else(|| self.fields.get(name))
    }

    /// Reads a list such as `31, 11:8, imm[2:0], -`. It is empty if it names an absent field.
    pub(super) fn places(
        &self,
        list: Word<'_>,
        offset: u32,
        mistakes: &Mistakes,
    ) -> Option<Places> {
        let (mut places, mut is_absent) = (Vec::new(), false);
        for item in list.text.rsplit(',').map(str::trim) {
            let range = |text: &str| {
                let (high, low) = text.split_once(':').unwrap_or((text, text));
                let read = high.trim().parse::<u16>().ok().zip(low.trim().parse::<u16>().ok());
                let range = read.filter(|(high, low)| high >= low).map(|(high, low)| low..=high);
                let wrong = format!("`{item}` is not a bit, a range such as `11:8`, or a field");
                range.or_else(|| mistakes.fail(list.span, wrong))
            };
            if item == "-" {
                places.push(None);
            } else if item.starts_with(|first: char| first.is_ascii_alphabetic()) {
                let sliced = item.strip_suffix(']').and_then(|item| item.split_once('['));
                let name = sliced.map_or(item, |(name, _)| name);
                let Some(field) = self.named(name) else {
                    let known = self.fields.keys().chain(self.views.keys()).copied();
                    mistakes.unknown("field", list.part(name), known);
                    return None;
                };
                is_absent |= field.is_empty();
                let slice = match sliced.filter(|_| !field.is_empty()) {
                    Some((_, bits)) => {
                        range(bits).map(|it| (*it.start()).into()..=(*it.end()).into())?
                    }
                    None => 0..=field.len().saturating_sub(1),
                };
                match field.get(slice) {
                    Some(slice) => places.extend(slice),
                    None if field.is_empty() => {}
                    None => {
                        return mistakes
                            .fail(list.span, format!("`{item}` is past the field's end"));
                    }
                }
            } else {
                for bit in range(item)? {
                    places.push(Some(self.stream_bit(u32::from(bit) + offset).or_else(|| {
                        let size = self.size * 8;
                        mistakes.fail(list.span, format!("`{item}` is outside the {size} bits"))
                    })?));
                }
            }
        }
        if places.len() > 64 {
            return mistakes.fail(list.span, "a field has at most 64 bits");
        }
        Some(if is_absent { Vec::new() } else { places })
    }

    /// Where a bit, as the manual numbers it, is in the bytes read as a little-endian number.
    fn stream_bit(&self, bit: u32) -> Option<u8> {
        let byte = u8::try_from(bit / 8).ok().filter(|&byte| byte < self.size)?;
        let byte = if self.big_endian { self.size - 1 - byte } else { byte };
        Some(byte * 8 + (bit % 8) as u8)
    }

    /// Stores a table of values for fields or bits in `bits`, and gives the bits that it set.
    pub(super) fn assign(
        &self,
        view: &View<'_, 'a>,
        file: &File,
        values: &Named<Choice<u64>>,
        offset: u32,
        bits: &mut Bits,
    ) -> Bits {
        let (mistakes, mut all) = (&view.source().mistakes, Bits::default());
        for (name, choice) in values {
            let name = Word::new(file, name);
            let Some(&value) = view.choose(file, choice) else { continue };
            let places = self.places(name, offset, mistakes).unwrap_or_default();
            if !places.is_empty() && !deposit(bits, &places, value) {
                mistakes.error(name.span, format!("{value} does not fit in `{}`", name.text));
            }
            all = all | mask(&places);
        }
        all
    }
}

/// Lists what `layer` extends and then itself; fails if the target lacks any of them.
fn gather<'a>(
    view: &View<'_, 'a>,
    layer: Layer<'a>,
    depth: usize,
    layers: &mut Vec<Layer<'a>>,
) -> Option<()> {
    let (source, (item, offset)) = (view.source(), layer);
    if depth > MAX_DEPTH {
        return source.mistakes.fail(item.span, "the encoding extends itself");
    }
    item.value.when.as_ref().is_none_or(|when| view.holds(item.word(when))).then_some(())?;
    for base in item.value.extends.iter().map(|base| item.word(base)) {
        let (name, shift) = base.text.split_once('@').unwrap_or((base.text, "0"));
        let Ok(shift) = shift.trim().parse::<u8>() else {
            return source.mistakes.fail(base.span, "`@` is followed by the number of a bit");
        };
        let (_, base) = source.encodings.find(base.part(name), &source.mistakes)?;
        gather(view, (base, offset + u32::from(shift)), depth + 1, layers)?;
    }
    layers.push(layer);
    Some(())
}

pub(super) fn mask(places: &[Option<u8>]) -> Bits {
    let mut bits = Bits::default();
    deposit(&mut bits, places, u64::MAX);
    bits
}

/// Stores `value` at `places`, and says whether it fits.
pub(super) fn deposit(bits: &mut Bits, places: &[Option<u8>], mut value: u64) -> bool {
    for (shift, place) in places.iter().enumerate() {
        if let Some(place) = place {
            let word = &mut bits.0[usize::from(place / 64)];
            *word = *word & !(1 << (place % 64)) | (value >> shift & 1) << (place % 64);
            value &= !(1 << shift);
        }
    }
    value == 0
}

/// `places` as runs that the engine reads at once, with the value moved up by `shift`.
pub(super) fn pieces(places: &[Option<u8>], shift: u8) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    for (bit, place) in (shift..).zip(places) {
        match (pieces.last_mut(), *place) {
            (_, None) => {}
            (Some((at, width, from)), Some(place))
                if *at + *width == place
                    && *from + *width == bit
                    && place % 64 != 0
                    && *width < 32 =>
            {
                *width += 1;
            }
            (_, Some(place)) => pieces.push((place, 1, bit)),
        }
    }
    pieces
}
