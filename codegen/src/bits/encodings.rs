//! Encodings: which bits make up each field.
//!
//! An encoding is built from layers: those that it `extends`, and then its own declaration. A field
//! is kept as the place of each of its bits, so that slicing and joining fields needs no arithmetic.

use std::ops::RangeInclusive;
use std::rc::Rc;

use heck::ToSnakeCase;
use indexmap::IndexMap;
use isaforge_core::bits::Bits;
use isaforge_core::{Diagnostic, Span};

use super::schema::{ByteOrder, Choice, Named, Place};
use super::source::{Item, Word, check_names, report_unknown};
use super::targets::{Set, View};
use crate::load::{File, Report};

/// The instruction's bit for each bit of a value, from the lowest up; none where the value has a gap.
pub(super) type Places = Vec<Option<u8>>;

/// `width` bits from bit `at` of the instruction, which go to bit `shift` of the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Piece {
    pub(super) at: u8,
    pub(super) width: u8,
    pub(super) shift: u8,
}

/// How deep encodings may extend each other.
const MAX_DEPTH: usize = 16;

/// An encoding on one target.
#[derive(Clone, Debug, Default)]
pub(super) struct Encoding<'a> {
    /// In bytes.
    pub(super) size: u8,
    pub(super) context: usize,
    big_endian: bool,
    /// How many of its bytes were appended, and so have no numbers in the grammar.
    appended: u8,
    /// Empty places for a field or a view that this target lacks.
    pub(super) fields: IndexMap<String, Places>,
    pub(super) views: IndexMap<String, Places>,
    pub(super) key: Bits,
    /// The key's value, and the defaults of other bits.
    pub(super) value: Bits,
    pub(super) open: Bits,
    /// Those that every form of the encoding ends with.
    pub(super) modifiers: Vec<Word<'a>>,
    /// The fields that the hardware does not look at where no operand takes them.
    pub(super) ignored: Vec<Word<'a>>,
    /// What the line of each of its forms starts and ends with.
    pub(super) prefix: Option<Word<'a>>,
    pub(super) postfix: Option<Word<'a>>,
}

/// What an encoding is on each set of targets.
pub(super) type Resolved<'a> = Vec<(Set, Option<Rc<Encoding<'a>>>)>;

/// A declaration that makes up an encoding, and how far its bits move.
#[derive(Clone, Copy)]
struct Layer<'a> {
    item: Item<'a, super::schema::Encoding>,
    offset: u32,
}

impl<'a> Encoding<'a> {
    /// An encoding of `bits` bits that has no fields.
    pub(super) fn blank(view: &View<'_, 'a>, bits: u8, span: Span) -> Option<Self> {
        let source = view.source();
        if bits == 0 || !bits.is_multiple_of(8) || usize::from(bits) > Bits::CAPACITY * 8 {
            return source.report.fail(span, "a size is a multiple of 8 bits, from 8 to 192");
        }
        let big_endian = source.settings.value.byte_order == ByteOrder::Big;
        Some(Self { size: bits / 8, big_endian, ..Self::default() })
    }

    /// Adds a field of `bits` bits after the end, with its bytes in the grammar's order.
    pub(super) fn append(&mut self, name: Word<'_>, bits: u8, report: &Report) -> Option<()> {
        let bytes = bits / 8;
        if !(1..=8).contains(&bytes) || !bits.is_multiple_of(8) {
            return report.fail(name.span, "an appended field has 8 to 64 bits, in whole bytes");
        }
        if usize::from(self.size + bytes) > Bits::CAPACITY {
            return report.fail(name.span, "the appended fields make more than 192 bits");
        }
        if self.named(name.text).is_some() {
            return report.fail(name.span, format!("the form already has a field `{}`", name.text));
        }
        let place = |bit: u8| {
            let byte = if self.big_endian { bytes - 1 - bit / 8 } else { bit / 8 };
            Some((self.size + byte) * 8 + bit % 8)
        };
        self.fields.insert(name.text.to_owned(), (0..bits).map(place).collect());
        self.size += bytes;
        self.appended += bytes;
        Some(())
    }

    /// The names of its fields and views.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.keys().chain(self.views.keys()).map(String::as_str)
    }

    /// Nothing if the target lacks the encoding, or if it is only there to be extended.
    pub(super) fn resolve(
        view: &View<'_, 'a>,
        item: Item<'a, super::schema::Encoding>,
    ) -> Option<Self> {
        let (source, mut layers) = (view.source(), Vec::new());
        gather(view, Layer { item, offset: 0 }, 0, &mut layers)?;
        let mut declarations = layers.iter().rev().map(|layer| layer.item);
        let bits = declarations.find_map(|layer| view.choose(layer.file, &layer.value.size))?;
        let mut encoding = Self::blank(view, *bits, item.span)?;
        encoding.add_fields(view, &layers);
        let named = encoding.fields.values().chain(encoding.views.values());
        let mut covered = named.fold(Bits::default(), |all, places| all | mask(places));
        for &layer in &layers {
            encoding.add_text(layer.item);
            covered = covered | encoding.add_values(view, layer);
        }
        if !source.settings.value.gaps && source.report.is_clean() {
            encoding.check_gaps(covered, item.span, source.report);
        }
        Some(encoding)
    }

    /// Adds the context and the fields of every layer, and then the views, which may name any field.
    fn add_fields(&mut self, view: &View<'_, 'a>, layers: &[Layer<'a>]) {
        let (source, mut names) = (view.source(), IndexMap::new());
        for &Layer { item, offset } in layers {
            if let Some(context) = item.value.context.as_ref().map(|text| item.word(text)) {
                let contexts =
                    source.settings.value.contexts.iter().map(|known| known.get_ref().as_str());
                match contexts.clone().position(|known| known == context.text) {
                    Some(index) => self.context = index,
                    None => report_unknown(source.report, "context", context, contexts),
                }
            }
            for (name, places) in self.read(view, item.file, &item.value.fields, offset) {
                names.insert(name.text, name);
                self.fields.insert(name.text.to_owned(), places);
            }
        }
        check_names(source.report, names.values().copied(), |name| name.to_snake_case());
        self.check_overlaps(&names, source.report);
        for &Layer { item, offset } in layers {
            for (name, places) in self.read(view, item.file, &item.value.views, offset) {
                self.views.insert(name.text.to_owned(), places);
            }
        }
    }

    /// Adds what a layer says about the text of every form.
    fn add_text(&mut self, layer: Item<'a, super::schema::Encoding>) {
        self.modifiers.extend(layer.value.modifiers.iter().map(|text| layer.word(text)));
        self.ignored.extend(layer.value.ignored.iter().map(|text| layer.word(text)));
        self.prefix = layer.value.prefix.as_ref().map(|text| layer.word(text)).or(self.prefix);
        self.postfix = layer.value.postfix.as_ref().map(|text| layer.word(text)).or(self.postfix);
    }

    /// Adds a layer's defaults, fixed bits and open bits, and returns all the bits that those cover.
    fn add_values(&mut self, view: &View<'_, 'a>, Layer { item, offset }: Layer<'a>) -> Bits {
        let mut value = self.value;
        let defaults = self.assign(view, item.file, &item.value.defaults, offset, &mut value);
        self.key = self.key | self.assign(view, item.file, &item.value.fixed, offset, &mut value);
        self.value = value;
        for open in item.value.open.iter().map(|open| item.word(open)) {
            let places = self.places(open, offset, view.source().report).unwrap_or_default();
            self.open = self.open | mask(&places);
        }
        defaults | self.key | self.open
    }

    fn check_gaps(&self, covered: Bits, span: Span, report: &Report) {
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
            let error = Diagnostic::error(span, format!("no field covers the bits `{list}`"));
            report.add(
                error.with_help(format!(
                    "if they are reserved, add `defaults = {{ \"{list}\" = 0 }}`"
                )),
            );
        }
    }

    /// The places of each field or view of a layer. One that the target lacks has none.
    fn read(
        &self,
        view: &View<'_, 'a>,
        file: &File,
        table: &'a Named<Choice<Place>>,
        offset: u32,
    ) -> Vec<(Word<'a>, Places)> {
        let report = view.source().report;
        let places = |name: Word<'_>, place: &Place| match place {
            Place::Bit(bit) => self.places(Word { text: &bit.to_string(), ..name }, offset, report),
            Place::List(text) => self.places(Word { text, ..name }, offset, report),
        };
        let read = table.iter().map(|(name, choice)| {
            let name = Word::new(file, name);
            (
                name,
                view.choose(file, choice).and_then(|place| places(name, place)).unwrap_or_default(),
            )
        });
        read.collect()
    }

    fn check_overlaps(&self, names: &IndexMap<&str, Word<'_>>, report: &Report) {
        let mut owners = IndexMap::new();
        for (name, places) in &self.fields {
            for bit in places.iter().flatten() {
                if let Some(other) = owners.insert(bit, name) {
                    let message = format!("the fields `{other}` and `{name}` overlap");
                    let error = Diagnostic::error(names[name.as_str()].span, message)
                        .with_related(names[other.as_str()].span, "the other field")
                        .with_help("a second name for the same bits goes under `views`");
                    report.add(error);
                }
            }
        }
    }

    /// The bits of a field or a view.
    pub(super) fn named(&self, name: &str) -> Option<&Places> {
        self.views.get(name).or_else(|| self.fields.get(name))
    }

    /// Reads a list such as `31, 11:8, imm[2:0], -`. It is empty if it names an absent field.
    pub(super) fn places(&self, list: Word<'_>, offset: u32, report: &Report) -> Option<Places> {
        let (mut places, mut is_absent) = (Vec::new(), false);
        for item in list.text.rsplit(',').map(str::trim) {
            if item == "-" {
                places.push(None);
            } else if item.starts_with(|first: char| first.is_ascii_alphabetic()) {
                let slice = self.slice(list.part(item), report)?;
                is_absent |= slice.is_empty();
                places.extend(slice);
            } else {
                for bit in bit_range(item, list.part(item), report)? {
                    let Some(place) = self.stream_bit(bit as u32 + offset) else {
                        let message = format!("`{item}` is outside the {} bits", self.size * 8);
                        return report.fail(list.span, message);
                    };
                    places.push(Some(place));
                }
            }
        }
        if places.len() > 64 {
            return report.fail(list.span, "a field has at most 64 bits");
        }
        Some(if is_absent { Vec::new() } else { places })
    }

    /// Reads `imm` or `imm[2:0]`. It is empty if the target lacks the field.
    fn slice(&self, item: Word<'_>, report: &Report) -> Option<&[Option<u8>]> {
        let sliced = item.text.strip_suffix(']').and_then(|text| text.split_once('['));
        let name = sliced.map_or(item.text, |(name, _)| name);
        let Some(field) = self.named(name) else {
            report_unknown(report, "field", item.part(name), self.names());
            return None;
        };
        match sliced {
            Some((_, bits)) if !field.is_empty() => {
                let past_end =
                    || report.fail(item.span, format!("`{}` is past the field's end", item.text));
                field.get(bit_range(bits, item, report)?).or_else(past_end)
            }
            _ => Some(field),
        }
    }

    /// Where a bit, as the manual numbers it, is in the bytes read as a little-endian number.
    fn stream_bit(&self, bit: u32) -> Option<u8> {
        let size = self.size - self.appended;
        let byte = u8::try_from(bit / 8).ok().filter(|&byte| byte < size)?;
        let byte = if self.big_endian { size - 1 - byte } else { byte };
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
        let mut all = Bits::default();
        for (name, choice) in values {
            if let Some(&value) = view.choose(file, choice) {
                all = all
                    | self.store(Word::new(file, name), value, offset, bits, view.source().report);
            }
        }
        all
    }

    /// Stores one value for a field or some bits in `bits`, and gives the bits that it set.
    pub(super) fn store(
        &self,
        name: Word<'_>,
        value: u64,
        offset: u32,
        bits: &mut Bits,
        report: &Report,
    ) -> Bits {
        let places = self.places(name, offset, report).unwrap_or_default();
        if !places.is_empty() && !deposit(bits, &places, value) {
            report.error(name.span, format!("{value} does not fit in `{}`", name.text));
        }
        mask(&places)
    }
}

/// Reads `7` or `11:8`, which is `item` or a part of it.
fn bit_range(text: &str, item: Word<'_>, report: &Report) -> Option<RangeInclusive<usize>> {
    let (high, low) = text.split_once(':').unwrap_or((text, text));
    match (high.trim().parse::<u16>(), low.trim().parse::<u16>()) {
        (Ok(high), Ok(low)) if high >= low => Some(low.into()..=high.into()),
        _ => {
            let message =
                format!("`{}` is not a bit, a range such as `11:8`, or a field", item.text);
            report.fail(item.span, message)
        }
    }
}

/// Lists what `layer` extends and then itself; fails if the target lacks any of them.
fn gather<'a>(
    view: &View<'_, 'a>,
    layer: Layer<'a>,
    depth: usize,
    layers: &mut Vec<Layer<'a>>,
) -> Option<()> {
    let (source, Layer { item, offset }) = (view.source(), layer);
    if depth > MAX_DEPTH {
        return source.report.fail(item.span, "the encoding extends itself");
    }
    if item.value.when.as_ref().is_some_and(|when| !view.holds(item.word(when))) {
        return None;
    }
    for base in item.value.extends.iter().map(|base| item.word(base)) {
        let (name, shift) = base.text.split_once('@').unwrap_or((base.text, "0"));
        let Ok(shift) = shift.trim().parse::<u8>() else {
            return source.report.fail(base.span, "`@` is followed by the number of a bit");
        };
        let (_, base) = source.encodings.find(base.part(name), source.report)?;
        gather(view, Layer { item: base, offset: offset + u32::from(shift) }, depth + 1, layers)?;
    }
    layers.push(layer);
    Some(())
}

/// The bits at `places`.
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
    for (bit, &place) in (shift..).zip(places) {
        let Some(place) = place else { continue };
        // A piece lies within one word, and its mask has 32 bits.
        let continues = |last: &&mut Piece| {
            (last.at + last.width, last.shift + last.width) == (place, bit)
                && place % 64 != 0
                && last.width < 32
        };
        match pieces.last_mut().filter(continues) {
            Some(last) => last.width += 1,
            None => pieces.push(Piece { at: place, width: 1, shift: bit }),
        }
    }
    pieces
}

/// The value that `bits` have at `places`.
pub(super) fn extract(bits: Bits, places: &[Option<u8>]) -> u64 {
    let is_set = |place: &Option<u8>| place.is_some_and(|bit| bits.has(bit.into()));
    places.iter().rev().fold(0, |value, place| value << 1 | u64::from(is_set(place)))
}
