//! Checked constructors: an instruction from typed operands.

use isaforge_core::bits::cursor::SyntaxError;
use isaforge_core::{Diagnostic, Location, Span};

use crate::syntax::{BuildError, NoSymbols, Parts, Syntax};
use crate::{Error, ErrorKind, Instruction, Opcode, Operand, Target};

impl Instruction {
    /// Makes an instruction from its operands, in the order of its text, and from the modifiers that
    /// are not at their defaults. It gets the first encoding that takes them, as its text would.
    ///
    /// ```
    /// # use isaforge_amdgpu::{Instruction, Opcode, RegisterFile, Registers, Target, Value};
    /// let v = |first, count| Registers::new(RegisterFile::Vector, first, count).into();
    /// let add = Instruction::build(Target::GFX900, Opcode::VAddF32, &[v(0, 1), Value::Float(0.5).into(), v(2, 1)], &[])?;
    /// assert_eq!(add.to_string(), "v_add_f32_e32 v0, 0.5, v2");
    /// let load = Instruction::build(Target::GFX900, Opcode::GlobalLoadDword, &[v(0, 1), v(2, 2)], &[("offset", -8), ("glc", 1)])?;
    /// assert_eq!(load.to_string(), "global_load_dword v0, v[2:3], off offset:-8 glc");
    /// # Ok::<(), isaforge_amdgpu::Error>(())
    /// ```
    ///
    /// The operands and the modifiers are those that [`Instruction::operands`] and
    /// [`Instruction::modifiers`] would give. [`Instruction::build_dual`] takes two opcodes.
    ///
    /// # Errors
    /// If the target lacks the opcode, or no form of it takes these operands and modifiers.
    pub fn build(
        target: Target,
        opcode: Opcode,
        operands: &[Operand],
        modifiers: &[(&str, i64)],
    ) -> Result<Self, Error> {
        build(target, &[opcode], operands, modifiers)
    }

    /// Makes a dual instruction from the opcodes of its halves. The operands of the first half come
    /// before those of the second, as [`Instruction::operands`] gives them.
    ///
    /// ```
    /// # use isaforge_amdgpu::{Instruction, Opcode, RegisterFile, Registers, Target};
    /// let operands = [0, 1, 3, 4, 6].map(|first| Registers::new(RegisterFile::Vector, first, 1).into());
    /// let opcodes = [Opcode::VDualMovB32, Opcode::VDualAddF32];
    /// let dual = Instruction::build_dual(Target::GFX1100, opcodes, &operands, &[])?;
    /// assert_eq!(dual.to_string(), "v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, v4, v6");
    /// # Ok::<(), isaforge_amdgpu::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Instruction::build`], and if the halves break a rule between them, such as that they
    /// read their sources from different banks.
    pub fn build_dual(
        target: Target,
        opcodes: [Opcode; 2],
        operands: &[Operand],
        modifiers: &[(&str, i64)],
    ) -> Result<Self, Error> {
        build(target, &opcodes, operands, modifiers)
    }
}

fn build(
    target: Target,
    opcodes: &[Opcode],
    operands: &[Operand],
    modifiers: &[(&str, i64)],
) -> Result<Instruction, Error> {
    let refuse = |kind, message| Error::new(kind, Diagnostic::error(Location::Whole, message));
    for &opcode in opcodes {
        if target.engine().forms_of(opcode as u16).next().is_none() {
            let message = format!("`{opcode}` is not an instruction of {target}");
            return Err(refuse(ErrorKind::WrongTarget, message));
        }
    }
    let second_opcode = opcodes.get(1).map(|&second| second as u16);
    let parts = Parts { opcode: opcodes[0] as u16, second_opcode, operands, modifiers };
    Syntax::new(target, NoSymbols).build(parts).map_err(|error| {
        let name = Vec::from_iter(opcodes.iter().map(Opcode::to_string)).join(" :: ");
        refuse(ErrorKind::BadOperand, explain(error, &name, parts))
    })
}

fn explain(error: BuildError, name: &str, parts: Parts<'_>) -> String {
    let Parts { operands, modifiers, .. } = parts;
    let BuildError::Refused { operand, reason } = error else {
        return format!(
            "no form of `{name}` has {} operands and takes {modifiers:?}",
            operands.len()
        );
    };
    // The reason quotes what it finds, so it is given the operand's text.
    let text =
        operand.and_then(|index| operands.get(index)).map(Operand::to_string).unwrap_or_default();
    let why = SyntaxError { span: Span::new(0, text.len()), reason }.diagnostic(&text).message;
    match operand {
        Some(index) => format!("cannot encode operand {index} of `{name}`: {why}"),
        None => format!("cannot encode `{name}`: {why}"),
    }
}
