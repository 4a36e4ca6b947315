//! What changes code objects: the [`Editor`], which puts instructions in and takes them out, and
//! the [`Linker`], which makes a loadable object.

mod allocate;
mod apply;
mod code;
mod counts;
mod editor;
mod hints;
mod link;
mod mend;
mod registers;
mod site;
mod subject;

pub use code::Code;
pub use editor::Editor;
pub use link::Linker;
pub use site::{Site, SourcePosition};
