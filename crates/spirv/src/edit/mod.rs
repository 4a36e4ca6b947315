//! What changes a module: the editor, the builder, whole-module passes and the linker.
//!
//! | to | use |
//! |---|---|
//! | insert, replace and remove many instructions | [`Module::editor`](crate::Module::editor) |
//! | make a module, or add functions to one | [`Builder`] |
//! | make a module smaller | `strip`, `prune`, `keep` and `compact` of [`Module`](crate::Module) |
//! | fit it to a pipeline | `specialize`, `freeze` and `rebind` |
//! | join modules | [`Linker`] |

mod builder;
mod draft;
mod editor;
mod in_place;
mod link;
mod outline;
mod owned;
mod passes;

pub use builder::Builder;
pub use editor::Editor;
pub use link::Linker;
pub use outline::Position;
pub use owned::{Insertable, OwnedInstruction};
pub use passes::BindingSlot;
