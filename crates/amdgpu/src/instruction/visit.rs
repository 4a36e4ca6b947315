//! Walking the parts of instructions.

use crate::{Error, Instruction, Modifier, Operand, Registers, Role, Value};

/// Reads an instruction's parts.
///
/// Each `visit_` method calls the `walk_` method of the same name, which visits what lies
/// within. Override the first, and call the second to go on below.
pub trait Visit {
    /// Is called for each instruction.
    fn visit_instruction(&mut self, instruction: &Instruction) {
        self.walk_instruction(instruction);
    }

    /// Is called for each operand.
    fn visit_operand(&mut self, operand: &Operand) {
        self.walk_operand(operand);
    }

    /// Is called for an operand that is numbered registers.
    fn visit_registers(&mut self, _role: Role, _registers: &Registers) {}

    /// Is called for each modifier, whether or not the text shows it.
    fn visit_modifier(&mut self, _modifier: &Modifier) {}

    /// Visits an instruction's operands, and then its modifiers.
    fn walk_instruction(&mut self, instruction: &Instruction) {
        instruction.operands().for_each(|operand| self.visit_operand(&operand));
        instruction.modifiers().for_each(|modifier| self.visit_modifier(&modifier));
    }

    /// Visits an operand's registers, if they are numbered ones.
    fn walk_operand(&mut self, operand: &Operand) {
        if let Value::Registers(registers) = &operand.value {
            self.visit_registers(operand.role, registers);
        }
    }
}

/// Edits an instruction's parts.
///
/// Each `visit_` method calls the `walk_` method of the same name, which visits what lies
/// within. Override the first, and call the second to go on below.
///
/// ```
/// use isaforge_amdgpu::{Instruction, RegisterFile, Registers, Role, Target, VisitMut};
///
/// struct FreeFirstFour;
///
/// impl VisitMut for FreeFirstFour {
///     fn visit_registers(&mut self, _: Role, registers: &mut Registers) {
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
    /// Is called for each instruction.
    ///
    /// # Errors
    /// If the changed instruction has no encoding. It then stays as it was.
    fn visit_instruction(&mut self, instruction: &mut Instruction) -> Result<(), Error> {
        self.walk_instruction(instruction)
    }

    /// Is called for each operand.
    fn visit_operand(&mut self, operand: &mut Operand) {
        self.walk_operand(operand);
    }

    /// Is called for an operand that is numbered registers.
    fn visit_registers(&mut self, _role: Role, _registers: &mut Registers) {}

    /// Is called for each modifier, whether or not the text shows it.
    fn visit_modifier(&mut self, _modifier: &mut Modifier) {}

    /// Visits an instruction's operands, and then its modifiers.
    ///
    /// # Errors
    /// As for [`VisitMut::visit_instruction`].
    fn walk_instruction(&mut self, instruction: &mut Instruction) -> Result<(), Error> {
        let mut changed = instruction.map_operands(|operand| self.visit_operand(operand))?;
        for before in changed.modifiers() {
            let mut after = before;
            self.visit_modifier(&mut after);
            if after != before {
                changed = changed.with_modifier(after.name, after.value)?;
            }
        }
        *instruction = changed;
        Ok(())
    }

    /// Visits an operand's registers, if they are numbered ones.
    fn walk_operand(&mut self, operand: &mut Operand) {
        if let Value::Registers(registers) = &mut operand.value {
            self.visit_registers(operand.role, registers);
        }
    }
}
