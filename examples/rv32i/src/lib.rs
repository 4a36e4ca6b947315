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

include!(concat!(env!("OUT_DIR"), "/grammar/mod.rs"));
