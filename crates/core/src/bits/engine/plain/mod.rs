//! A quick way through the forms whose text is plain: a mnemonic, and then names and numbers with
//! punctuation between them, as in `lw a0, -8(sp)`. Most forms of most grammars are.
//!
//! The parser must be ready for optional operands, expressions and several forms of one mnemonic.
//! [`PlainForms`] looks at a grammar once, and keeps the forms for which none of that can matter:
//!
//! - `tokens` proves that the parser takes every line of a form's shape for that form;
//! - `names` asks the printer and the parser what each name of a table stands for.
//!
//! Such a line is then read in one pass, and such a form's text is known to assemble to its bytes.
//! Nothing is refused here. Whatever is not plain, or is wrong, is left to the [`Engine`].

mod names;
mod tokens;

use foldhash::HashMap;

use self::names::{Names, ShortName};
use self::tokens::{Token, Tokens};
use super::mnemonic::dotted_word;
use super::write::write_number;
use super::{Engine, Hooks, Raw};
use crate::bits::cursor::Cursor;
use crate::bits::v1::{Layout, Number, Operand, Shape};
use crate::bits::{Bits, expression};
use crate::text::Sink;

/// A form that has more forms of its mnemonic before it is not looked at, which bounds the work.
const MAX_EARLIER_FORMS: usize = 32;

/// With at most this many bits, a number can be scaled by any `u32` and not overflow.
const MAX_SCALED_WIDTH: u8 = 30;

/// The plain forms of one target.
pub struct PlainForms {
    engine: Engine,
    /// By the index of the table. One that no plain form uses is empty.
    tables: Vec<Names>,
    /// By the index of the form.
    forms: Vec<Option<PlainForm>>,
    by_mnemonic: HashMap<ShortName, Vec<u16>>,
}

struct PlainForm {
    mnemonic: ShortName,
    steps: Vec<Step>,
    /// The punctuation after the last value.
    closing: Punctuation,
    blank: Bits,
    /// The bits of the modifiers, which a plain line leaves at their defaults.
    modifiers: Bits,
    size: u8,
    /// All the bits within that size.
    extent: Bits,
    /// Whether no value of any operand is invalid.
    takes_any_values: bool,
    /// Whether its mnemonic has no other form, which might take a line that has symbols.
    is_only: bool,
}

/// A value and the punctuation before it.
struct Step {
    before: Punctuation,
    operand: &'static Operand,
    /// Absent for a name.
    number: Option<&'static Number>,
    /// The byte that ends the value, unless a blank does.
    until: u8,
}

struct Punctuation {
    printed: ShortName,
    /// The same without its blanks, which people may type as they like.
    marks: Vec<u8>,
}

impl Punctuation {
    fn new(text: &str) -> Option<Self> {
        let marks = text.bytes().filter(|&byte| byte != b' ').collect();
        Some(Self { printed: ShortName::new(text.as_bytes())?, marks })
    }

    #[inline(always)]
    fn eat(&self, cursor: &mut Cursor<'_>) -> bool {
        for &mark in &self.marks {
            if !cursor.eat(mark) {
                return false;
            }
        }
        true
    }
}

impl PlainForms {
    /// Finds the plain forms. A grammar with templates has none, since any word of a line may then
    /// be the mnemonic.
    pub fn new(engine: Engine) -> Self {
        let mut plain = Self {
            engine,
            tables: engine.isa.tables.iter().map(|_| Names::default()).collect(),
            forms: engine.isa.forms.iter().map(|_| None).collect(),
            by_mnemonic: HashMap::default(),
        };
        if engine.extras.has_templates {
            return plain;
        }
        let tokens = Tokens::new(engine);
        let mut is_learnt = vec![false; plain.tables.len()];
        for index in engine.all_forms() {
            let Some(mut form) = PlainForm::new(engine, &tokens, index) else { continue };
            for step in form.steps.iter().filter(|step| step.number.is_none()) {
                let table = step.operand.kind.table;
                if !std::mem::replace(&mut is_learnt[usize::from(table)], true) {
                    plain.tables[usize::from(table)] = Names::learn(engine, table);
                }
            }
            form.takes_any_values = form.steps.iter().all(|step| plain.takes_any_value(step));
            plain.by_mnemonic.entry(form.mnemonic).or_default().push(index);
            plain.forms[usize::from(index)] = Some(form);
        }
        plain
    }

    /// Whether the form is plain.
    pub fn contains(&self, form: u16) -> bool {
        self.forms[usize::from(form)].is_some()
    }

    /// Whether the form is plain and its mnemonic has no other, so that its numbers may be symbols.
    pub fn takes_symbols(&self, form: u16) -> bool {
        self.forms[usize::from(form)].as_ref().is_some_and(|form| form.is_only)
    }

    /// Does what [`Engine::parse`] would, if the line is plain and valid. Otherwise the cursor stays.
    ///
    /// With `symbols`, a number may be more than digits in a form that
    /// [takes symbols](PlainForms::takes_symbols). Only their `begin_parse` and `number` are called.
    #[inline(always)]
    pub fn parse<H: Hooks>(
        &self,
        cursor: &mut Cursor<'_>,
        mut symbols: Option<&mut H>,
    ) -> Option<Raw> {
        let mnemonic = ShortName::leading(cursor.rest(), b' ');
        for &index in self.by_mnemonic.get(&mnemonic)? {
            let mut ahead = *cursor;
            ahead.advance(mnemonic.len());
            if let Some(raw) = self.parse_form(index, &mut ahead, symbols.as_deref_mut()) {
                *cursor = ahead;
                return Some(raw);
            }
        }
        None
    }

    #[inline(always)]
    fn parse_form<H: Hooks>(
        &self,
        index: u16,
        cursor: &mut Cursor<'_>,
        symbols: Option<&mut H>,
    ) -> Option<Raw> {
        let form = self.forms[usize::from(index)].as_ref()?;
        let mut symbols = symbols.filter(|_| form.is_only);
        if let Some(symbols) = &mut symbols {
            symbols.begin_parse(self.engine.layout(index), self.engine.pattern(index));
        }
        let mut bits = form.blank;
        for step in &form.steps {
            let operand = step.operand;
            if !step.before.eat(cursor) {
                return None;
            }
            let value = match step.number {
                None => self.names_of(operand).read(cursor, step.until)?,
                Some(number) => {
                    let typed = match expression::plain(cursor) {
                        Some(typed) => typed,
                        None => symbols.as_mut()?.number(operand, number, cursor).ok()?,
                    };
                    number.encode(typed).ok().filter(|&value| number.allows(value))?
                }
            };
            if value & !operand.room != operand.base {
                return None;
            }
            operand.write(&mut bits, value);
        }
        let is_whole = form.closing.eat(cursor) && cursor.at_end(self.engine.isa.dialect.comments);
        is_whole.then_some(Raw { bits, form: index, size: form.size })
    }

    /// Prints `bytes`, which decode to the form `index`, if they are plain. The text is then sure to
    /// parse to the same bits. Otherwise nothing is printed.
    ///
    /// Of the `hooks`, only `begin_write` and `write_relative` are called.
    #[inline(always)]
    pub fn write<H: Hooks, S: Sink>(
        &self,
        index: u16,
        bytes: &[u8],
        hooks: &mut H,
        out: &mut S,
    ) -> Option<Raw> {
        let form = self.forms[usize::from(index)].as_ref()?;
        let raw @ Raw { bits, .. } = form.take(index, bytes)?;
        hooks.begin_write(self.engine.layout(raw.form), self.engine.pattern(raw.form));
        let mark = out.mark();
        form.mnemonic.write(out);
        for step in &form.steps {
            step.before.printed.write(out);
            let (operand, value) = (step.operand, step.operand.read(&bits));
            let is_written = match step.number {
                None => self.names_of(operand).write(value, out),
                Some(number) => write_number(operand, number, value, hooks, out).is_ok(),
            };
            if !is_written {
                out.rewind(mark);
                return None;
            }
        }
        form.closing.printed.write(out);
        Some(raw)
    }

    /// Does what [`Engine::decode`] would with no text, if the instruction has a plain form in which
    /// no value is invalid. That takes no look at its operands.
    #[inline(always)]
    pub fn identify(&self, context: u8, bytes: &[u8]) -> Option<Raw> {
        let (engine, bits) = (self.engine, Bits::load(bytes));
        for index in engine.candidates(context, &bits, &mut drop) {
            if engine.stray_bits(index, &bits).is_zero() {
                let form = self.forms[usize::from(index)].as_ref()?;
                return form.take(index, bytes).filter(|_| form.takes_any_values);
            }
        }
        None
    }

    /// Whether each value that the bits of a step can hold is valid.
    fn takes_any_value(&self, step: &Step) -> bool {
        let Operand { room, base, .. } = *step.operand;
        let Some(number) = step.number else {
            return self.names_of(step.operand).has_all_up_to(room | base);
        };
        // The least and the greatest number are among these, with a sign or without.
        let (all, top) = (u64::MAX >> (64 - number.width), 1 << (number.width - 1));
        [0, top - 1, top, all].into_iter().all(|value| number.allows(value))
    }

    #[inline]
    fn names_of(&self, operand: &Operand) -> &Names {
        &self.tables[usize::from(operand.kind.table)]
    }
}

impl PlainForm {
    /// The instruction that `bytes` start with, if it is whole and has no modifier to show. Its
    /// operands are not checked.
    #[inline(always)]
    fn take(&self, index: u16, bytes: &[u8]) -> Option<Raw> {
        let bits = Bits::load(bytes);
        let is_quiet = ((bits ^ self.blank) & self.modifiers).is_zero();
        if !is_quiet || usize::from(self.size) > bytes.len() {
            return None;
        }
        Some(Raw { bits: bits & self.extent, form: index, size: self.size })
    }

    /// The form with this index, if it is plain.
    fn new(engine: Engine, tokens: &Tokens, index: u16) -> Option<Self> {
        let (layout, pattern) = (engine.layout(index), engine.pattern(index));
        if layout.is(Layout::LOUD | Layout::SHARED) {
            return None;
        }
        let mut mnemonic = Vec::new();
        engine.write_mnemonic(index, &mut mnemonic);
        // To an assembler, a word that starts with a dot is a directive.
        if dotted_word(&mnemonic) != mnemonic || mnemonic.first().is_none_or(|&first| first == b'.')
        {
            return None;
        }
        let found = engine.find_mnemonic(&mnemonic)?;
        let tried =
            || engine.forms_of(found.opcode).filter(|&form| engine.is_asked_for(form, found));
        let earlier = tried().take(MAX_EARLIER_FORMS + 1).position(|form| form == index)?;
        let own = tokens.of(layout)?;
        if !tried().take(earlier).all(|rival| tokens.is_refused_by(&own, engine.layout(rival))) {
            return None;
        }

        let mut steps = Vec::new();
        let mut punctuation = String::new();
        let mut known = pattern.fixed | pattern.modifiers;
        // Each value is followed by a mark, or by the end of the line.
        let mut followers = own.windows(2).filter_map(|pair| match *pair {
            [Token::Mark(_), _] => None,
            [_, Token::Mark(mark)] => Some(mark),
            _ => Some(b'\n'),
        });
        for operand in engine.operands(layout).take(layout.positional.into()) {
            punctuation.extend([operand.before, operand.kind.keyword]);
            let number = match &operand.kind.shape {
                Shape::Flag => continue,
                Shape::Number(number) if reads_back(operand, number) => Some(number),
                Shape::Names { .. } if operand.notation.registers <= 1 => None,
                _ => return None,
            };
            let before = Punctuation::new(&std::mem::take(&mut punctuation))?;
            steps.push(Step { before, operand, number, until: followers.next()? });
            operand.write(&mut known, u64::MAX);
        }
        // The text would lose bits that are neither fixed nor an operand's.
        if !(!known).first(pattern.size.into()).is_zero() {
            return None;
        }
        Some(Self {
            mnemonic: ShortName::new(&mnemonic)?,
            steps,
            closing: Punctuation::new(&punctuation)?,
            blank: engine.blank(index),
            modifiers: pattern.modifiers,
            size: pattern.size,
            extent: Bits::ALL.first(pattern.size.into()),
            takes_any_values: false,
            is_only: tried().nth(1).is_none(),
        })
    }
}

/// Whether each number that the operand prints is encoded as the value that it was printed for.
fn reads_back(operand: &Operand, number: &Number) -> bool {
    let is_scaled = number.scale != 1 || number.bias != 0;
    let max_width = if is_scaled { MAX_SCALED_WIDTH } else { 63 };
    operand.notation.sign.is_empty()
        && number.width <= max_width
        && (operand.room | operand.base) >> number.width == 0
}
