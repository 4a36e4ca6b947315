//! Walking the parts of instructions.

use crate::{Error, Instruction, Modifier, Operand, Registers, Role, Value};

/// Looks at an instruction's parts. A method that is replaced goes on to them through [`walk`].
pub trait Visit {
    /// Visits each operand, and then each modifier.
    fn visit_instruction(&mut self, instruction: &Instruction) {
        walk::instruction(self, instruction);
    }

    /// Visits its registers, if they are numbered ones.
    fn visit_operand(&mut self, operand: &Operand) {
        walk::operand(self, operand);
    }

    /// Does nothing.
    fn visit_registers(&mut self, _registers: &Registers, _role: Role) {}

    /// Does nothing.
    fn visit_modifier(&mut self, _modifier: &Modifier) {}
}

/// Changes an instruction's parts. A method that is replaced goes on to them through [`walk_mut`].
///
/// ```
/// use isaforge_amdgpu::{Instruction, RegisterFile, Registers, Role, Target, VisitMut};
///
/// struct FreeFirstFour;
///
/// impl VisitMut for FreeFirstFour {
///     fn visit_registers(&mut self, registers: &mut Registers, _: Role) {
///         if registers.file == RegisterFile::Vector {
///             registers.first += 4;
///         }
///     }
/// }
///
/// let mut load = Instruction::parse(Target::GFX942, "global_load_dwordx2 v[0:1], v2, s[0:1]")?;
/// FreeFirstFour.visit_instruction(&mut load)?;
/// assert_eq!(load.to_string(), "global_load_dwordx2 v[4:5], v6, s[0:1]");
/// # Ok::<(), isaforge_amdgpu::Error>(())
/// ```
pub trait VisitMut {
    /// Visits each operand, and then each modifier.
    ///
    /// # Errors
    /// If the changed instruction has no encoding. It then stays as it was.
    fn visit_instruction(&mut self, instruction: &mut Instruction) -> Result<(), Error> {
        walk_mut::instruction(self, instruction)
    }

    /// Visits its registers, if they are numbered ones.
    fn visit_operand(&mut self, operand: &mut Operand) {
        walk_mut::operand(self, operand);
    }

    /// Does nothing.
    fn visit_registers(&mut self, _registers: &mut Registers, _role: Role) {}

    /// Does nothing.
    fn visit_modifier(&mut self, _modifier: &mut Modifier) {}
}

/// What the methods of [`Visit`] do unless they are replaced.
pub mod walk {
    use super::{Instruction, Operand, Value, Visit};

    /// Visits each operand, and then each modifier.
    pub fn instruction(visitor: &mut (impl Visit + ?Sized), instruction: &Instruction) {
        instruction.operands().for_each(|operand| visitor.visit_operand(&operand));
        instruction.modifiers().for_each(|modifier| visitor.visit_modifier(&modifier));
    }

    /// Visits its registers, if they are numbered ones.
    pub fn operand(visitor: &mut (impl Visit + ?Sized), operand: &Operand) {
        if let Value::Registers(registers) = &operand.value {
            visitor.visit_registers(registers, operand.role);
        }
    }
}

/// What the methods of [`VisitMut`] do unless they are replaced.
pub mod walk_mut {
    use super::{Error, Instruction, Operand, Value, VisitMut};

    /// Visits each operand, and then each modifier.
    ///
    /// # Errors
    /// If the changed instruction has no encoding. It then stays as it was.
    pub fn instruction(
        visitor: &mut (impl VisitMut + ?Sized),
        instruction: &mut Instruction,
    ) -> Result<(), Error> {
        let mut changed = instruction.map_operands(|operand| visitor.visit_operand(operand))?;
        for before in changed.modifiers() {
            let mut after = before;
            visitor.visit_modifier(&mut after);
            if after != before {
                changed = changed.with_modifier(after.name, after.value)?;
            }
        }
        *instruction = changed;
        Ok(())
    }

    /// Visits its registers, if they are numbered ones.
    pub fn operand(visitor: &mut (impl VisitMut + ?Sized), operand: &mut Operand) {
        if let Value::Registers(registers) = &mut operand.value {
            visitor.visit_registers(registers, operand.role);
        }
    }
}
