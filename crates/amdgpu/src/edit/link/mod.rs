//! The linker: from relocatable objects to the shared object that ROCm's loader reads.
//!
//! `sections` joins the inputs' sections, `symbols` picks the one definition of each name, and
//! `notes` merges the metadata. `relocations` then finds what needs a slot in the global offset
//! table or the loader's help.
//! Once `dynamic` has sized the loader's tables, `layout` gives everything its address, and `image`
//! fills in the bytes. The layout follows that of `ld.lld -shared`.

mod dynamic;
mod image;
mod inputs;
mod layout;
mod linker;
mod notes;
mod relocations;
mod sections;
mod symbols;

pub use linker::Linker;
