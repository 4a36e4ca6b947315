//! Operand kinds. A kind such as `source.f32` is those two declarations, the later on top.

use isaforge_core::bits::v1::{Anchor, Float, Number, Shape};

use super::model;
use super::source::Word;
use super::targets::View;

/// How deep kinds may start from each other.
const MAX_DEPTH: usize = 16;

/// What the declarations of a kind say on one target.
#[derive(Clone, Debug, Default)]
pub(super) struct Kind {
    hook: Option<u8>,
    pub(super) table: Option<u8>,
    flag: Option<String>,
    pub(super) keyword: Option<String>,
    item_bits: Option<u8>,
    partial: Option<bool>,
    numbers: Option<bool>,
    signed: Option<bool>,
    wraps: Option<bool>,
    relative: Option<bool>,
    scale: Option<u32>,
    bias: Option<i32>,
    pub(super) min: Option<i64>,
    pub(super) max: Option<i64>,
    hex_from: Option<u64>,
    pub(super) default: Option<u64>,
    pub(super) value: Option<u64>,
    pub(super) shift: Option<u8>,
    optional: Option<bool>,
    always: Option<bool>,
    pub(super) shares: Option<bool>,
    size: Option<u8>,
    float: Option<String>,
    sign: Option<String>,
    from: Option<String>,
    unit: Option<u32>,
    pub(super) register: Option<bool>,
    names: Option<u8>,
    count: Option<u8>,
    range: Option<String>,
    synonym: Option<String>,
    traits: u64,
    pub(super) parts: u64,
}

impl Kind {
    /// A keyword that is there or not.
    pub(super) fn flag(keyword: &str) -> Self {
        Self { flag: Some(keyword.to_owned()), ..Self::default() }
    }

    /// A number that prints in hexadecimal.
    pub(super) fn bits() -> Self {
        Self { hex_from: Some(10), ..Self::default() }
    }

    pub(super) fn resolve(view: &View<'_, '_>, names: Word<'_>) -> Option<Self> {
        let mut kind = Self::default();
        kind.add(view, names, 0)?;
        Some(kind)
    }

    /// Puts the keys of each of `names` on top of those so far. Traits and parts add up.
    fn add(&mut self, view: &View<'_, '_>, names: Word<'_>, depth: usize) -> Option<()> {
        let source = view.source();
        let report = source.report;
        if depth > MAX_DEPTH {
            return report.fail(names.span, "the kind is defined by itself");
        }
        for name in names.text.split('.') {
            let (_, item) = source.kinds.find(names.part(name), report)?;
            let (file, declared) = (item.file, item.value);
            if let Some(base) = &declared.is {
                self.add(view, item.word(base), depth + 1)?;
            }
            macro_rules! take {
                ($($key:ident)*) => {
                    $(self.$key = view.choose(file, &declared.$key).cloned().or(self.$key.take());)*
                };
            }
            take!(flag keyword item_bits partial numbers signed wraps relative scale bias min max);
            take!(hex_from default value shift optional always shares size);
            take!(float sign from unit register count range synonym);
            let at_item = |text| Word { text, span: item.span };
            if let Some(hook) = view.choose(file, &declared.hook) {
                self.hook = Some(source.hooks.index_of(at_item(hook), report)? as u8);
            }
            if let Some(table) = view.choose(file, &declared.table) {
                self.table = Some(source.tables.index_of(at_item(table), report)? as u8);
            }
            if let Some(table) = view.choose(file, &declared.names) {
                self.names = Some(source.tables.index_of(at_item(table), report)? as u8);
            }
            for entry in &declared.traits {
                let find = |name| source.traits.index_of(name, report);
                toggle(view, &mut self.traits, item.word(entry), find)?;
            }
            for entry in &declared.parts {
                let find = |name| source.parts.index_of(name, report);
                toggle(view, &mut self.parts, item.word(entry), find)?;
            }
        }
        Some(())
    }

    /// The kind as the engine sees it, for a field of `width` bits; or what is wrong with it.
    pub(super) fn finish(
        &self,
        name: &str,
        width: u8,
        is_modifier: bool,
    ) -> Result<model::Kind, &'static str> {
        let is_set = |switch: Option<bool>| switch.unwrap_or_default();
        let shape = match *self {
            Self { hook: Some(hook), .. } => Shape::Hook(hook),
            Self { flag: Some(_), .. }
                if width > 1 && is_modifier && self.optional != Some(false) =>
            {
                return Err("a flag has one bit");
            }
            Self { flag: Some(_), .. } => Shape::Flag,
            Self { table: Some(_), range: Some(_), .. } => Shape::Range,
            Self { range: Some(_), .. } => return Err("a `range` needs a `table`"),
            Self { table: Some(_), .. } => Shape::Names { numbers: is_set(self.numbers) },
            _ if width == 0 => return Err("only a flag, a table or a hook needs no field"),
            Self { float: Some(ref format), .. } => Shape::Float(self.float(format, width)?),
            Self { item_bits: Some(bits @ 1..=32), .. } if width.is_multiple_of(bits) => {
                Shape::List { bits, count: width / bits, partial: is_set(self.partial) }
            }
            Self { item_bits: Some(_), .. } => return Err("`item_bits` must divide the field"),
            _ => Shape::Number(self.number(width)?),
        };
        let keyword = self.flag.clone().or_else(|| self.keyword.clone()).unwrap_or_default();
        if is_modifier
            && keyword.is_empty()
            && !matches!(shape, Shape::Hook(_) | Shape::Names { .. } | Shape::Range)
        {
            return Err("a modifier needs a `keyword`, a `flag` or a `table`");
        }
        let optional = self.optional.unwrap_or(is_modifier || (shape == Shape::Flag && width > 0));
        Ok(model::Kind {
            name: name.to_owned(),
            shape,
            keyword,
            default: self.default.or(self.value).unwrap_or_default(),
            optional,
            always: !optional || is_set(self.always),
            size: self.size.unwrap_or_default(),
            table: self.table.unwrap_or_default(),
            traits: self.traits,
            notation: self.notation()?,
        })
    }

    fn float(&self, name: &str, width: u8) -> Result<Float, &'static str> {
        let format = match name {
            "f16" => Float::F16,
            "bf16" => Float::Bf16,
            "f32" => Float::F32,
            "f64" => Float::F64,
            _ => return Err("`float` is one of `f16`, `bf16`, `f32` and `f64`"),
        };
        if u32::from(width) + u32::from(self.shift.unwrap_or_default()) != format.width() {
            return Err("the field and its `shift` must have as many bits as the `float`");
        }
        Ok(format)
    }

    fn notation(&self) -> Result<model::Notation, &'static str> {
        let anchor = match self.from.as_deref() {
            None | Some("start") => Anchor::Start,
            Some("end") => Anchor::End,
            Some("origin") => Anchor::Origin,
            Some(_) => return Err("`from` is one of `start`, `end` and `origin`"),
        };
        let sign = self.sign.clone().unwrap_or_default();
        if !["", "+", "+ "].contains(&sign.as_str()) {
            return Err("`sign` is `+`, with or without a blank after it");
        }
        if self.unit == Some(0) || self.count == Some(0) {
            return Err("`unit` and `count` are at least 1");
        }
        let range = self.range.as_deref().map_or(Ok(Vec::new()), range_parts)?;
        let is_register = self
            .register
            .unwrap_or(self.count.is_some() || self.names.is_some() || !range.is_empty());
        Ok(model::Notation {
            sign,
            anchor,
            unit: self.unit.unwrap_or(1),
            registers: if is_register || !range.is_empty() { self.count.unwrap_or(1) } else { 0 },
            range,
            names: self.names,
            synonym: self.synonym.clone().unwrap_or_default(),
            is_ignored: false,
        })
    }

    fn number(&self, width: u8) -> Result<Number, &'static str> {
        let signed = self.signed.unwrap_or_default() || width == 64;
        let (scale, bias) = (self.scale.unwrap_or(1), self.bias.unwrap_or_default());
        let least = if signed { -1_i128 << (width - 1) } else { 0 };
        let shown = |raw: i128| i64::try_from(raw * i128::from(scale) + i128::from(bias)).ok();
        let range = shown(least).zip(shown(least + (1 << width) - 1)).filter(|_| scale != 0);
        let (min, max) =
            range.ok_or("`scale` is at least 1, and the numbers must fit in 64 bits")?;
        let wraps = self.wraps.unwrap_or_default();
        if wraps && (scale, bias) != (1, 0) {
            return Err("a number that `wraps` has no `scale` or `bias`");
        }
        Ok(Number {
            width,
            signed,
            wraps,
            relative: self.relative.unwrap_or_default(),
            scale,
            bias,
            min: min.max(self.min.unwrap_or(min)),
            max: max.min(self.max.unwrap_or(max)),
            hex_from: self.hex_from.unwrap_or(u64::MAX),
        })
    }
}

/// Reads a range such as `v[{first}:{last}]`.
fn range_parts(mut text: &str) -> Result<Vec<model::RangePart>, &'static str> {
    const WRONG: &str = "a `range` is text with `{first}`, and perhaps `{last}`";
    let mut parts = Vec::new();
    while let Some((before, rest)) = text.split_once('{') {
        let (name, after) = rest.split_once('}').ok_or(WRONG)?;
        parts.extend((!before.is_empty()).then(|| model::RangePart::Text(before.to_owned())));
        parts.push(match name {
            "first" => model::RangePart::First,
            "last" => model::RangePart::Last,
            _ => return Err(WRONG),
        });
        text = after;
    }
    parts.extend((!text.is_empty()).then(|| model::RangePart::Text(text.to_owned())));
    if parts.contains(&model::RangePart::First) { Ok(parts) } else { Err(WRONG) }
}

/// Applies an entry such as `name`, `!name` or `name if condition` to a set.
fn toggle<'w>(
    view: &View<'_, '_>,
    set: &mut u64,
    entry: Word<'w>,
    find: impl Fn(Word<'w>) -> Option<usize>,
) -> Option<()> {
    let (name, condition) = split_condition(entry);
    let dropped = name.text.strip_prefix('!');
    let bit = 1 << (find(name.part(dropped.unwrap_or(name.text)))? % 64);
    if condition.is_none_or(|condition| view.holds(condition)) {
        *set = if dropped.is_some() { *set & !bit } else { *set | bit };
    }
    Some(())
}

/// Splits `thing if condition`.
pub(super) fn split_condition(entry: Word<'_>) -> (Word<'_>, Option<Word<'_>>) {
    match entry.text.split_once(" if ") {
        Some((thing, condition)) => (entry.part(thing), Some(entry.part(condition))),
        None => (entry.part(entry.text), None),
    }
}
