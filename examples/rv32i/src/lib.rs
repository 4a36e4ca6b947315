//! RISC-V's base integer instructions. All of the code comes from `grammar/isa.toml`.
//!
//! ```
//! use rv32i::types::{Instruction, Opcode, Target};
//!
//! let store = Instruction::parse(Target::RV32I, "sw x10, -8(sp)")?;
//! assert_eq!(store.encode()[..], [0x23, 0x2c, 0xa1, 0xfe]);
//! assert_eq!(Instruction::decode(Target::RV32I, &store.encode())?.to_string(), "sw a0, -8(sp)");
//! assert!(store.opcode() == Opcode::Sw && store.descriptor().flags().may_store());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The grammar asks for `structs`, so each instruction also has a type of its own:
//!
//! ```
//! use rv32i::instructions::{Beq, Register, Typed};
//! use rv32i::types::{Instruction, Target};
//!
//! let branch = Beq::new(Register::A0, Register::A1, -8)?.instruction(Target::RV32I)?;
//! assert_eq!(branch, Instruction::parse(Target::RV32I, "beq a0, a1, -8")?);
//! assert!(matches!(Typed::from(branch), Typed::Beq(Beq { rs2: Register::A1, imm: -8, .. })));
//!
//! let odd = Beq::new(Register::A0, Register::A1, 3).unwrap_err();
//! assert_eq!(odd.message(), "`beq` takes a label, or -4096 to 4094 by 2 as `imm`, found 3");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

include!(concat!(env!("OUT_DIR"), "/grammar/mod.rs"));
