//! The words that fill the gaps in code.

use crate::Target;
use crate::tables::table;

/// The instruction that does nothing, which an alignment repeats.
pub(crate) fn between_functions(target: Target) -> u32 {
    target.look_up(table::PADDING, "between").unwrap_or_default()
}

/// Every word that a compiler may repeat after the last function.
pub(crate) fn words(target: Target) -> impl Iterator<Item = u32> {
    target.engine().entries(table::PADDING).map(|entry| entry.value)
}
