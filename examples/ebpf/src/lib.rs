//! eBPF, in the syntax of LLVM. All of the code comes from `grammar/isa.toml`.
//!
//! ```
//! use ebpf::types::{Instruction, Target};
//!
//! let add = Instruction::parse(Target::BPFEL, "r1 += 5")?;
//! assert_eq!(add.encode()[..], [0x07, 1, 0, 0, 5, 0, 0, 0]);
//!
//! let text = "
//!     r0 = 0
//! again:
//!     r0 += r1
//!     r1 -= 1
//!     if r1 != 0 goto again
//!     exit";
//! let code = isaforge_asm::program::assemble(Target::BPFEL, text)?;
//! assert_eq!(Instruction::decode(Target::BPFEL, &code[24..])?.to_string(), "if r1 != 0 goto -3");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

include!(concat!(env!("OUT_DIR"), "/grammar/mod.rs"));
