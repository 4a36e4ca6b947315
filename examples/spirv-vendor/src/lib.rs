//! The instructions of `grammar/acme.json`.
//!
//! ```
//! use isaforge_spirv::{Builder, Module, Version, Assembler, types::*};
//! use spirv_vendor::wave::{self, Reduce, Reduction};
//!
//! let mut builder = Builder::new(Version::LATEST);
//! let float = builder.add(OpTypeFloat::new(32));
//! let one = builder.add(OpConstant::new(float, 1.0_f32));
//! builder.add(Reduce::new(float, one, Reduction::Clustered(4)).with_rounding(FPRoundingMode::RTZ));
//! let built = builder.finish()?;
//!
//! // A decoded module and an assembler are told of the set; a builder sees it by itself.
//! let mut module = Module::decode(&built.encode())?;
//! assert!(module.to_string().contains("OpExtInst %float %3 !2 2 1 4 1"));
//! module.register(&wave::SET);
//! let text = module.to_string();
//! assert!(text.ends_with("OpExtInst %float %3 Reduce %float_1 Clustered 4 RTZ\n"));
//! assert_eq!(text, built.to_string());
//!
//! let again = Assembler::new().with_set(&wave::SET).parse(&text)?;
//! assert_eq!(again.all::<Reduce>().next().unwrap().reduction, Reduction::Clustered(4));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

include!(concat!(env!("OUT_DIR"), "/grammar/mod.rs"));
