//! What changes a module: adding names and statements, the editor, the passes and the linker.

mod editor;
mod header;
mod link;
mod prune;
mod rewrite;
mod select;
mod statements;

pub use editor::{Code, Editor};
pub use link::{LinkError, LinkPlace, link};
pub(crate) use rewrite::FreshNumber;
pub use rewrite::Site;
