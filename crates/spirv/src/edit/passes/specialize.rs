//! Setting specialization constants, and turning them into ordinary ones.

use foldhash::HashSet;
use isaforge_core::Location;

use crate::analysis::budget::Budget;
use crate::analysis::{ConstantValue, Literal, Scalar, Type};
use crate::grammar::Group;
use crate::types::*;
use crate::unparser::Writer;
use crate::{Error, ErrorKind, Header, Instruction, Module};

impl Module {
    /// Makes `value` the default of each constant whose `SpecId` is `spec_id`. It is converted to the
    /// constant's type as by [`Builder::constant`](crate::Builder::constant). A pipeline can still
    /// set the constant, until [`Module::freeze`] is called.
    ///
    /// # Errors
    /// If no constant has that `SpecId`, or its type cannot hold the value.
    pub fn specialize(&mut self, spec_id: u32, value: impl Into<Literal>) -> Result<(), Error> {
        let (value, mut constants) = (value.into(), self.specialization_constants());
        constants.retain(|constant| constant.spec_id == spec_id);
        if constants.is_empty() {
            let message =
                format!("the module has no specialization constant with the id {spec_id}");
            return Err(ErrorKind::Refused.at(Location::Whole, message));
        }
        let mut editor = self.editor();
        for constant in constants {
            let (type_id, Some(old)) = (constant.type_id, self.definition(constant.constant))
            else {
                continue;
            };
            let scalar =
                self.number_type(type_id).and_then(|number| Scalar::convert(value, number));
            match (self.shallow_type(type_id), value.to_bool(), scalar) {
                (Some(Type::Bool), Some(true), _) => {
                    editor.replace(old, OpSpecConstantTrue::new(type_id))
                }
                (Some(Type::Bool), Some(false), _) => {
                    editor.replace(old, OpSpecConstantFalse::new(type_id))
                }
                (.., Some(scalar)) => {
                    editor.replace(old, OpSpecConstant::new(type_id, scalar.to_number()))
                }
                _ => {
                    let type_name = self.type_name(type_id);
                    let message = format!(
                        "{value} is no value of the type {type_name}, which specialization constant {spec_id} has"
                    );
                    return Err(ErrorKind::BadOperand.at(Location::Offset(old.offset()), message));
                }
            };
        }
        *self = editor.apply()?;
        Ok(())
    }

    /// Turns each specialization constant into an ordinary constant with its default value, and each
    /// `OpSpecConstantOp` into its result. One whose value [`Module::constant`] does not know, such
    /// as an address, stays as it is.
    ///
    /// # Errors
    /// If the results need more ids than are left, or far more words than the module has.
    pub fn freeze(&mut self) -> Result<(), Error> {
        let mut freezer = Freezer {
            module: self,
            header: self.header,
            words: Vec::with_capacity(self.words.len()),
            unfrozen: HashSet::default(),
            budget: Budget::of(self),
        };
        let mut continues_frozen = false;
        let mut spec_id_decorations = Vec::new();
        for instruction in self.instructions() {
            if instruction.is::<OpSpecConstantCompositeContinuedINTEL>() && continues_frozen {
                freezer.copy_as(OpConstantCompositeContinuedINTEL::OPCODE, instruction);
                continue;
            }
            continues_frozen =
                instruction.is_in(Group::Specializable) && freezer.freeze(instruction)?;
            if !continues_frozen {
                if let Some(OpDecorate { target, decoration: Decoration::SpecId(_), .. }) =
                    instruction.to()
                {
                    spec_id_decorations.push((target, freezer.words.len()));
                }
                freezer.words.extend_from_slice(instruction.words());
            }
        }
        let Freezer { header, words, unfrozen, .. } = freezer;
        spec_id_decorations.retain(|(target, _)| !unfrozen.contains(target));
        let stale: HashSet<_> = spec_id_decorations.into_iter().map(|(_, start)| start).collect();
        let mut frozen = Self::frame(header, words, &|_| Location::Whole)?;
        self.own_sets().iter().for_each(|set| frozen.register(set));
        *self = frozen;
        self.retain(|next| !stale.contains(&(next.module().starts[next.index()] as usize)));
        Ok(())
    }
}

struct Freezer<'m> {
    module: &'m Module,
    header: Header,
    words: Vec<u32>,
    /// The specialization constants that stay.
    unfrozen: HashSet<Id>,
    budget: Budget,
}

impl Freezer<'_> {
    /// Appends the ordinary constant for `instruction`. False if there is none.
    fn freeze(&mut self, instruction: Instruction<'_>) -> Result<bool, Error> {
        let (Some(type_id), Some(result)) = (instruction.result_type(), instruction.result())
        else {
            return Ok(false);
        };
        let ordinary = match instruction.opcode() {
            OpSpecConstantTrue::OPCODE => Some(OpConstantTrue::OPCODE),
            OpSpecConstantFalse::OPCODE => Some(OpConstantFalse::OPCODE),
            OpSpecConstant::OPCODE => Some(OpConstant::OPCODE),
            OpSpecConstantComposite::OPCODE => Some(OpConstantComposite::OPCODE),
            OpSpecConstantCompositeReplicateEXT::OPCODE => {
                Some(OpConstantCompositeReplicateEXT::OPCODE)
            }
            OpSpecConstantDataKHR::OPCODE => Some(OpConstantDataKHR::OPCODE),
            _ => None,
        };
        let has_frozen_parts = !instruction.reads().any(|id| self.unfrozen.contains(&id));
        if let Some(opcode) = ordinary.filter(|_| has_frozen_parts) {
            self.copy_as(opcode, instruction);
        } else if let Some(constant) = self.module.constant(result) {
            self.emit(type_id, result, constant.value())?;
        } else {
            self.unfrozen.insert(result);
            return Ok(false);
        }
        Ok(true)
    }

    fn copy_as(&mut self, opcode: u32, instruction: Instruction<'_>) {
        self.words.push(crate::binary::first_word(opcode, instruction.words().len()));
        self.words.extend_from_slice(&instruction.words()[1..]);
    }

    /// Appends a constant, after a new one for each of its parts. Values nest at most 255 deep.
    fn emit(&mut self, type_id: Id, result: Id, value: &ConstantValue) -> Result<(), Error> {
        let mut words = match value {
            ConstantValue::Bool(true) => Writer::instruction(&OpConstantTrue::new(type_id)),
            ConstantValue::Bool(false) => Writer::instruction(&OpConstantFalse::new(type_id)),
            ConstantValue::Number(scalar) => {
                Writer::instruction(&OpConstant::new(type_id, scalar.to_number()))
            }
            ConstantValue::Null => Writer::instruction(&OpConstantNull::new(type_id)),
            ConstantValue::Composite(parts) => {
                let too_large = |_| {
                    ErrorKind::TooLarge.at(Location::Whole, "the frozen constants are too large")
                };
                self.budget.spend(parts.len()).map_err(too_large)?;
                let mut ids = Vec::new();
                for (index, part) in parts.iter().enumerate() {
                    let id = self.header.fresh_id()?;
                    self.emit(self.part_type(type_id, index)?, id, part)?;
                    ids.push(id);
                }
                Writer::instruction(&OpConstantComposite::new(type_id).with_constituents(ids))
            }
        }?;
        words[2] = result.0;
        self.words.extend(words);
        Ok(())
    }

    fn part_type(&self, type_id: Id, index: usize) -> Result<Id, Error> {
        let found = match self.module.shallow_type(type_id) {
            Some(
                Type::Vector { component: part, .. }
                | Type::Matrix { column: part, .. }
                | Type::Array { element: part, .. },
            ) => Some(part),
            _ => self
                .module
                .struct_members(type_id)
                .and_then(|members| members.get(index))
                .copied()
                .map(Id),
        };
        let message =
            || format!("a constant of the type {type_id} has a part that this type lacks");
        found.ok_or_else(|| ErrorKind::Refused.at(Location::Whole, message()))
    }
}
