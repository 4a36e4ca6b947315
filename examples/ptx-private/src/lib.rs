//! A private PTX instruction, with no fork of `isaforge-ptx`.
//!
//! The build script turns `grammar/` into the struct [`Gather`] and the list [`FORMS`]. Given that
//! list, `isaforge-ptx` parses, checks, analyses and prints the instruction as it does its own.
//!
//! ```
//! use isaforge_ptx::{CheckOptions, ParseOptions};
//! use ptx_private::{FORMS, Gather, GatherOrder};
//!
//! let source = ".version 9.0 .target sm_90 .entry k() { .reg .b32 x, y; .reg .b64 p;
//!     gather.global.v2.b32 {x, y}, [p], 8; }";
//! let options = CheckOptions::default().parse_options(ParseOptions::default().with_forms(FORMS));
//! let mut module = options.check_text(source)?;
//! for instruction in module.instructions_mut() {
//!     if let Ok(gather) = Gather::try_from(instruction.clone()) {
//!         *instruction = gather.with_order(GatherOrder::Down).into();
//!     }
//! }
//! assert!(module.to_string().contains("gather.down.global.v2.b32 {x, y}, [p], 8;"));
//! # Ok::<(), isaforge_ptx::Errors>(())
//! ```

include!(concat!(env!("OUT_DIR"), "/grammar/mod.rs"));
