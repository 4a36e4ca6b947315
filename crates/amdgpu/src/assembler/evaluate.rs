//! The values of expressions. Each node is computed once, and without recursion.

use isaforge_core::bits::expression;

use super::symbols::{Definition, Id, Symbols, Term};
use crate::object::{Spot, TargetId, descriptor, relocation};
use crate::tables::feature;

/// The functions that LLVM writes for resource counts, each with its number of arguments. Zero
/// stands for any number.
pub(super) const FUNCTIONS: [(&str, usize); 6] = [
    ("max", 0),
    ("or", 0),
    ("alignto", 2),
    ("totalnumvgprs", 2),
    ("extrasgprs", 3),
    ("occupancy", 7),
];

#[derive(Debug)]
pub(super) enum Operation {
    /// A symbol with the type of relocation that it asks for.
    Specified(Id, u32),
    Binary(&'static str, Term, Term),
    Call(&'static str, Box<[Term]>),
}

#[derive(Debug)]
pub(super) struct Node {
    operation: Operation,
    result: Option<Result<Value, Problem>>,
}

impl Node {
    pub(super) fn new(operation: Operation) -> Self {
        Self { operation, result: None }
    }
}

/// `plus - minus + constant`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Value {
    pub(super) constant: i64,
    pub(super) plus: Option<Id>,
    pub(super) minus: Option<Id>,
    /// The type of relocation that `plus` asks for.
    pub(super) specifier: Option<u32>,
    /// Whether a distance between two labels went into it.
    pub(super) is_distance: bool,
}

impl Value {
    pub(super) fn number(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.constant)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Problem {
    /// The symbol may yet be defined.
    Waiting(Id),
    Invalid(&'static str),
    /// The node must be computed first.
    Needs(usize),
}

const CIRCULAR: Problem = Problem::Invalid("the value depends on itself");

impl Symbols {
    #[inline]
    pub(super) fn value(&mut self, term: Term) -> Result<Value, Problem> {
        let mut open = Vec::new();
        loop {
            let result = open.last().map_or_else(|| self.known(term), |&node| self.compute(node));
            match result {
                Err(Problem::Needs(node)) => {
                    self.nodes[node].result = Some(Err(CIRCULAR));
                    open.push(node);
                }
                _ => match open.pop() {
                    Some(node) => self.nodes[node].result = Some(result),
                    None => return result,
                },
            }
        }
    }

    /// The value of `term`, which must be a number by now.
    pub(super) fn number(&mut self, term: Term) -> Result<i64, String> {
        let value = self.value(term).map_err(|problem| self.explain(problem))?;
        value.number().ok_or_else(|| match value.plus.or(value.minus) {
            Some(id) if matches!(self.all[id].definition, Definition::None) => self.undefined(id),
            _ => "expected a constant, not an address".into(),
        })
    }

    pub(super) fn explain(&self, problem: Problem) -> String {
        match problem {
            Problem::Waiting(id) => {
                format!("{} before this line, which needs its value", self.undefined(id))
            }
            Problem::Invalid(reason) => reason.into(),
            Problem::Needs(_) => unreachable!("`value` computes every node that it needs"),
        }
    }

    pub(super) fn undefined(&self, id: Id) -> String {
        match &*self.name(id) {
            "" => "the numbered label is not defined".into(),
            name => format!("`{}` is not defined", name.escape_debug()),
        }
    }

    pub(super) fn spot(&self, id: Id) -> Option<Spot> {
        match self.all[id].definition {
            Definition::Label(spot) => Some(spot),
            _ => None,
        }
    }

    fn known(&self, term: Term) -> Result<Value, Problem> {
        let is_open =
            |id: Id| !self.is_complete && matches!(self.all[id].definition, Definition::None);
        match term {
            Term::Constant(constant) => Ok(Value { constant, ..Value::default() }),
            Term::Symbol(id) if is_open(id) => Err(Problem::Waiting(id)),
            Term::Symbol(id) => match self.all[id].definition {
                Definition::Variable(term) => self.known(term),
                _ => Ok(Value { plus: Some(id), ..Value::default() }),
            },
            Term::Node(node) => match self.nodes[node].result {
                Some(Err(Problem::Waiting(id))) if !is_open(id) => Err(Problem::Needs(node)),
                result => result.unwrap_or(Err(Problem::Needs(node))),
            },
        }
    }

    fn compute(&self, node: usize) -> Result<Value, Problem> {
        let number = |value: Value| match value
            .plus
            .or(value.minus)
            .map(|id| (id, self.all[id].definition))
        {
            None => Ok(value.constant),
            Some((_, Definition::None)) => Err(Problem::Invalid(
                "the expression needs the value of a symbol that is not defined",
            )),
            Some(_) => Err(Problem::Invalid("an address can only be added to and subtracted from")),
        };
        match self.nodes[node].operation {
            Operation::Specified(id, kind) => {
                Ok(match (self.known(Term::Symbol(id))?.number(), kind) {
                    (Some(whole), relocation::ABS32_LO) => Value {
                        constant: whole & 0xffff_ffff,
                        is_distance: true,
                        ..Value::default()
                    },
                    (Some(whole), relocation::ABS32_HI) => Value {
                        constant: (whole as u64 >> 32) as i64,
                        is_distance: true,
                        ..Value::default()
                    },
                    _ => Value { plus: Some(id), specifier: Some(kind), ..Value::default() },
                })
            }
            Operation::Binary(operator, left, right) => {
                let (left, right) = (self.known(left)?, self.known(right)?);
                if operator == "+" || operator == "-" {
                    return self.sum(left, right, operator == "-");
                }
                let constant = expression::apply(operator, number(left)?, number(right)?);
                let constant = constant.ok_or(Problem::Invalid("division by zero"))?;
                Ok(Value {
                    constant,
                    is_distance: left.is_distance || right.is_distance,
                    ..Value::default()
                })
            }
            Operation::Call(function, ref terms) => {
                let arguments = terms.iter().map(|&term| number(self.known(term)?));
                let constant = call(function, &arguments.collect::<Result<Vec<_>, _>>()?, self.id);
                let constant = constant
                    .ok_or(Problem::Invalid("the function has no value for these arguments"))?;
                Ok(Value { constant, ..Value::default() })
            }
        }
    }

    fn sum(&self, left: Value, mut right: Value, subtracts: bool) -> Result<Value, Problem> {
        const UNLINKABLE: Problem =
            Problem::Invalid("no relocation can express this sum of addresses");
        if subtracts {
            right.specifier.map_or(Ok(()), |_| Err(UNLINKABLE))?;
            right = Value {
                constant: right.constant.wrapping_neg(),
                plus: right.minus,
                minus: right.plus,
                ..right
            };
        }
        let mut constant = left.constant.wrapping_add(right.constant);
        let mut is_distance = left.is_distance || right.is_distance;
        let (mut added, mut taken) = ([left.plus, right.plus], [left.minus, right.minus]);
        for (plus, _) in added.iter_mut().zip([left, right]).filter(|it| it.1.specifier.is_none()) {
            for minus in &mut taken {
                let spots =
                    plus.and_then(|id| self.spot(id)).zip(minus.and_then(|id| self.spot(id)));
                if let Some((to, from)) = spots.filter(|(to, from)| to.section == from.section) {
                    constant = constant.wrapping_add(to.offset.wrapping_sub(from.offset) as i64);
                    (*plus, *minus, is_distance) = (None, None, true);
                }
            }
        }
        let only = |[a, b]: [Option<Id>; 2]| {
            if a.is_some() && b.is_some() { Err(UNLINKABLE) } else { Ok(a.or(b)) }
        };
        let specifier = left.specifier.or(right.specifier);
        Ok(Value { constant, plus: only(added)?, minus: only(taken)?, specifier, is_distance })
    }
}

fn call(function: &str, arguments: &[i64], id: Option<TargetId>) -> Option<i64> {
    let align =
        |value: i64, to: i64| Some((value as u64).checked_next_multiple_of(to as u64)? as i64);
    Some(match (function, arguments) {
        ("max", &[a, b]) => a.max(b),
        ("or", &[a, b]) => a | b,
        ("alignto", &[value, to]) => align(value, to)?,
        ("totalnumvgprs", &[agprs, vgprs])
            if agprs != 0 && id?.target.has_feature(feature::CDNA2) =>
        {
            align(vgprs, 4)?.wrapping_add(agprs)
        }
        ("totalnumvgprs", &[agprs, vgprs]) => agprs.max(vgprs),
        ("extrasgprs", &[vcc, flat_scratch, xnack]) => {
            descriptor::reserved_sgprs(id?.target, vcc != 0, flat_scratch != 0, xnack != 0) as i64
        }
        ("occupancy", &[most, granule, all_vgprs, generation, start, sgprs, vgprs]) => {
            // The most SGPRs for ten waves, nine and so on. LLVM numbers gfx8 as 7 and gfx10 as 9.
            let steps: &[i64] =
                if generation >= 7 { &[80, 88, 100] } else { &[48, 56, 64, 72, 80] };
            let by_sgprs = if generation >= 9 {
                most
            } else {
                10 - steps.partition_point(|&it| it < sgprs) as i64
            };
            let by_vgprs = if vgprs < granule {
                most
            } else {
                all_vgprs.checked_div(align(vgprs, granule)?)?.max(1).min(most)
            };
            [(sgprs, by_sgprs), (vgprs, by_vgprs)]
                .iter()
                .filter(|it| it.0 != 0)
                .fold(start, |least, it| least.min(it.1))
        }
        _ => return None,
    })
}
