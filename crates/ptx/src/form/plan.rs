//! What a spelling means, worked out once however often a text has it.
//!
//! A spelling such as `ld.global.f32` may fit several forms, each with several sets of optional
//! operands. Each of these is a [`Plan`], which says what every operand must look like. The parser
//! reads the operands, and builds the instruction by the first plan that they fit.

use isaforge_core::interner::Interner;

use super::binding::{self, Binding};
use super::fields::{optional_set, variants};
use super::{
    Case, Choice, DataType, Descriptor, Link, OperandRef, OperandSpec, Parsed, Piece, Role, Shape,
    Trait, TypeClass,
};
use crate::types::{Instruction, StateSpace};
use crate::{Address, Constant, Expression, Modifier, Name, Operand, UnaryOperator};

/// The spellings met so far.
#[derive(Default)]
pub(crate) struct Plans {
    texts: Interner,
    spellings: Vec<Spelling>,
    /// The forms that a user has added to PTX.
    pub(crate) forms: Vec<&'static Descriptor>,
}

impl Plans {
    pub(crate) fn with_forms(forms: &[&'static Descriptor]) -> Self {
        Self { forms: forms.to_vec(), ..Self::default() }
    }

    /// A handle for `spelling`, such as `ld.global.f32`.
    #[inline]
    pub(crate) fn find(&mut self, spelling: &str) -> usize {
        let (index, is_new) = self.texts.insert(spelling.as_bytes());
        if is_new {
            self.spellings.push(Spelling::new(spelling, &self.forms));
        }
        index
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &Spelling {
        &self.spellings[index]
    }
}

#[derive(Default)]
pub(crate) struct Spelling {
    /// Each form that has these modifiers, with each list of operands that it then allows.
    pub(crate) plans: Vec<Plan>,
    /// Whether a `(` starts a list, and not a constant.
    pub(crate) takes_lists: bool,
}

impl Spelling {
    #[cold]
    fn new(text: &str, added: &[&'static Descriptor]) -> Self {
        let Some(words) = binding::words(text) else { return Self::default() };
        let mut plans = Vec::new();
        for mut binding in binding::candidates(&words, added) {
            binding.bind(&words, false);
            if binding.is_complete() {
                let Binding { choice, idle, .. } = binding;
                let idle: String = idle.iter().flat_map(|&at| [".", words[at].text]).collect();
                let allowed = choice.with_each_operand_set().filter(Choice::keeps_rules);
                plans.extend(allowed.map(|choice| Plan {
                    is_as_written: choice.spelling(usize::MAX) == text,
                    idle: idle.clone(),
                    ..Plan::new(choice)
                }));
            }
        }
        let mut operands = plans.iter().flat_map(|plan| &plan.operands);
        Self { takes_lists: operands.any(|operand| operand.spec.shape == Shape::List), plans }
    }

    /// Whether this spelling with `operands` is surely an instruction that prints as it is written.
    #[inline]
    pub(crate) fn prints_as_written(&self, operands: &[PlainOperand]) -> bool {
        let mut plans = self.plans.iter().filter(|plan| plan.operands.len() == operands.len());
        // The parser takes the first plan that fits, which may be one that only it can see to fit.
        plans.clone().all(|plan| plan.is_as_written)
            && plans.any(|plan| {
                plan.operands.iter().zip(operands).all(|(expected, &own)| expected.takes(own))
            })
    }
}

/// The shape of an operand that needs no closer look to be held to most forms.
#[derive(Clone, Copy)]
pub(crate) enum PlainOperand {
    /// A name without a selector.
    Name,
    Number,
    /// A name in brackets, perhaps with an integer.
    Address,
    /// Names without selectors, in braces.
    Vector {
        length: usize,
    },
}

/// One reading of a spelling.
pub(crate) struct Plan {
    pub(crate) choice: Choice,
    pub(crate) operands: Vec<Expected>,
    /// The modifiers without effect, each with its dot.
    pub(crate) idle: String,
    /// Whether the spelling has its modifiers in the order in which they print.
    is_as_written: bool,
    variants: Vec<u16>,
    optional: u32,
}

impl Plan {
    pub(crate) fn new(choice: Choice) -> Self {
        let operands = choice.operands().map(|spec| Expected::new(&choice, spec)).collect();
        Self {
            variants: variants(choice.form, &choice.words),
            optional: optional_set(choice.form, choice.given.unwrap_or(0)),
            operands,
            idle: String::new(),
            is_as_written: false,
            choice,
        }
    }

    #[inline]
    pub(crate) fn fits(&self, pieces: &[Piece]) -> bool {
        let fits = |(expected, piece): (&Expected, &Piece)| expected.check_piece(piece).is_ok();
        self.operands.len() == pieces.len() && self.operands.iter().zip(pieces).all(fits)
    }

    /// Makes the instruction of `pieces`, which fit.
    #[inline]
    pub(crate) fn build(&self, pieces: &mut Vec<Piece>) -> Instruction {
        self.build_with(pieces, self.choice.form.build)
    }

    #[inline]
    pub(super) fn build_with<T>(
        &self,
        pieces: &mut Vec<Piece>,
        build: fn(&mut Parsed<'_>) -> T,
    ) -> T {
        let (variants, pieces) = (self.variants.iter(), pieces.drain(..));
        build(&mut Parsed { variants, optional: self.optional, pieces })
    }
}

/// What one operand must look like. Whether its names are declared to suit is not asked here.
pub(crate) struct Expected {
    pub(crate) spec: &'static OperandSpec,
    pub(crate) case: &'static Case,
    /// The word of the data type or state space.
    pub(crate) type_word: Option<&'static str>,
    pub(crate) ty: Option<DataType>,
    /// The state space that a variable must be in, if the operand names one.
    pub(crate) variable_space: Option<StateSpace>,
    /// The lengths that a vector may have; none for a scalar.
    pub(crate) lengths: Vec<usize>,
    /// Whether a name without a selector is all that it takes to fit.
    takes_any_name: bool,
}

/// Why an operand does not fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mismatch {
    /// It is not the kind of thing that is wanted.
    Kind,
    Link,
    Length,
    Range,
    Selector,
    Negation,
    Unified,
}

impl Expected {
    fn new(choice: &Choice, spec: &'static OperandSpec) -> Self {
        let case = choice.case(spec);
        let type_word = choice.type_word(case);
        let takes_any_name = spec.shape == Shape::Value
            && ![Trait::Constant, Trait::OnlySink, Trait::Braced]
                .iter()
                .any(|&rule| case.has(rule));
        let ty = type_word.and_then(DataType::named);
        let named_space = type_word.and_then(StateSpace::from_word);
        let variable_space =
            named_space.or(choice.word_of(case.variable_space).and_then(StateSpace::from_word));
        let lengths = choice.lengths(case);
        Self { spec, case, type_word, ty, variable_space, lengths, takes_any_name }
    }

    pub(crate) fn takes_constant(&self) -> bool {
        self.spec.role == Role::Read && !self.case.has(Trait::Register)
    }

    /// Whether [`Expected::check_piece`] accepts every operand of this shape.
    #[inline]
    fn takes(&self, operand: PlainOperand) -> bool {
        let is_value = self.spec.shape == Shape::Value && !self.case.has(Trait::OnlySink);
        self.spec.link == Link::Comma
            && match operand {
                PlainOperand::Name => self.takes_any_name,
                PlainOperand::Address => self.spec.shape == Shape::Address,
                PlainOperand::Number => {
                    let is_scalar = !self.case.has(Trait::Braced)
                        && (self.lengths.is_empty() || self.lengths.contains(&1));
                    is_value && is_scalar && self.takes_constant() && self.case.ranges.is_empty()
                }
                PlainOperand::Vector { length } => {
                    is_value && !self.case.has(Trait::Constant) && self.lengths.contains(&length)
                }
            }
    }

    #[inline]
    pub(crate) fn check_piece(&self, piece: &Piece) -> Result<(), Mismatch> {
        if piece.link != self.spec.link {
            return Err(Mismatch::Link);
        }
        match piece.item.as_ref() {
            OperandRef::Value(Operand::Name(name)) if self.takes_any_name && is_plain(name) => {
                Ok(())
            }
            item => self.check(item),
        }
    }

    fn check(&self, item: OperandRef<'_>) -> Result<(), Mismatch> {
        match (self.spec.shape, item) {
            (Shape::Value, OperandRef::Value(Operand::Vector(elements))) => {
                self.check_vector(elements)
            }
            (Shape::Value, OperandRef::Value(_)) if self.case.has(Trait::Braced) => {
                Err(Mismatch::Kind)
            }
            (Shape::Value, OperandRef::Value(scalar)) => {
                // A name may be that of a vector register.
                let is_scalar = self.lengths.is_empty() || self.lengths.contains(&1);
                require(is_scalar || scalar.as_name().is_some(), Mismatch::Length)?;
                self.check_scalar(scalar)
            }
            (Shape::Address, OperandRef::Address(Address { unified, .. })) => {
                require(!unified || self.case.has(Trait::Unified), Mismatch::Unified)
            }
            (Shape::Address, OperandRef::Value(value)) => require(
                matches!(value.as_expression(), Some(Expression::Element(..))),
                Mismatch::Kind,
            ),
            (Shape::List, OperandRef::List(list)) => list.iter().try_for_each(|item| {
                item.elements().iter().try_for_each(|element| self.check_scalar(element))
            }),
            _ => Err(Mismatch::Kind),
        }
    }

    fn check_vector(&self, elements: &[Operand]) -> Result<(), Mismatch> {
        require(!self.lengths.is_empty(), Mismatch::Kind)?;
        require(self.lengths.contains(&elements.len()), Mismatch::Length)?;
        let takes_sinks = self.spec.role.writes() || self.case.has(Trait::Sink);
        let mut kept =
            elements.iter().filter(|element| !(takes_sinks && matches!(element, Operand::Sink)));
        require(kept.clone().next().is_some(), Mismatch::Kind)?;
        kept.try_for_each(|element| self.check_scalar(element))
    }

    fn check_scalar(&self, operand: &Operand) -> Result<(), Mismatch> {
        let case = self.case;
        if matches!(operand, Operand::Sink) || case.has(Trait::OnlySink) {
            let allowed = case.has(Trait::Sink) || case.has(Trait::OnlySink);
            return require(allowed && matches!(operand, Operand::Sink), Mismatch::Kind);
        }
        let Some(name) = operand.base() else {
            let value =
                operand.constant().filter(|_| self.takes_constant()).ok_or(Mismatch::Kind)?;
            return require(self.is_in_range(value), Mismatch::Range);
        };
        require(!case.has(Trait::Constant), Mismatch::Kind)?;
        let takes = |selector| self.takes_selector(selector);
        require(name.selector().is_none_or(takes), Mismatch::Selector)?;
        match operand.as_expression() {
            None => Ok(()),
            Some(_) if self.spec.role != Role::Read => Err(Mismatch::Kind),
            Some(Expression::Unary(UnaryOperator::Not, _)) => {
                let is_predicate = self.ty.is_some_and(|ty| ty.class == TypeClass::Predicate);
                require(is_predicate || case.has(Trait::OrPredicate), Mismatch::Negation)
            }
            Some(Expression::Unary(..)) => require(case.has(Trait::Negatable), Mismatch::Negation),
            Some(_) => require(self.spec.link != Link::Open, Mismatch::Kind),
        }
    }

    fn is_in_range(&self, value: Constant) -> bool {
        if self.case.ranges.is_empty() {
            return true;
        }
        let Some(bits) = value.bits() else { return false };
        self.case.ranges.iter().any(|range| range.contains(bits.cast_signed()))
    }

    fn takes_selector(&self, selector: &str) -> bool {
        component(selector).is_some()
            || self.case.selectors.split('|').any(|pattern| matches_pattern(pattern, selector))
    }
}

#[inline]
fn is_plain(name: &Name) -> bool {
    !name.as_bytes().contains(&b'.') && name != crate::WARP_SIZE.name
}

fn require(holds: bool, otherwise: Mismatch) -> Result<(), Mismatch> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// The index of a vector's component: 0 for `x` or `r`.
pub(crate) fn component(selector: &str) -> Option<usize> {
    ["x", "y", "z", "w", "r", "g", "b", "a"]
        .iter()
        .position(|&name| name == selector)
        .map(|at| at % 4)
}

/// Whether `text` matches a pattern of characters and ranges, such as `b[0-3]`.
fn matches_pattern(pattern: &str, text: &str) -> bool {
    let mut pattern = pattern.as_bytes();
    let all_match = text.bytes().all(|byte| {
        let (range, rest) = match pattern {
            [b'[', low, b'-', high, b']', rest @ ..] => (*low..=*high, rest),
            [only, rest @ ..] => (*only..=*only, rest),
            [] => return false,
        };
        pattern = rest;
        range.contains(&byte)
    });
    all_match && pattern.is_empty()
}
