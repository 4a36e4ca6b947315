//! `tables/index.rs`: what the generator computed from the other tables to look things up fast.

use std::fmt::{Display, Write};

use isaforge_core::names::NameIndex;

use super::Emitter;
use crate::bits::tree;

/// How many numbers stand on a line.
const PER_LINE: usize = 20;

impl Emitter<'_, '_> {
    pub(super) fn index(&self) -> String {
        let model = self.model;
        let tree = tree::build(self.targets, model);
        let classes =
            numbers((0..self.targets.variants.len()).map(|variant| model.class_of(variant)));
        let slots = numbers(NameIndex::lay_out(&model.mnemonics()));
        let unnamed = numbers(model.unnamed_forms().unwrap_or_default());
        let nodes =
            numbers(tree.nodes.iter().map(|node| {
                format!("(piece({}, {}, 0), {})", node.at, node.width, node.first_step)
            }));
        let (roots, steps, leaves) =
            (numbers(tree.roots), numbers(tree.steps), numbers(tree.leaves));
        format!(
            "use isaforge_core::bits::v1::*;\n\n\
             /// The class of each variant. No fact tells those of one class apart.\n\
             pub const CLASSES: &[u8] = {classes};\n\n\
             /// The hash table of the mnemonics.\n\
             pub const NAMES: NameIndex = NameIndex::new({slots});\n\n\
             /// The forms whose text has no mnemonic.\n\
             pub const UNNAMED_FORMS: &[u16] = {unnamed};\n\n\
             /// The decision tree from bits to forms.\n\
             pub const TREE: Tree = Tree {{ roots: ROOTS, nodes: NODES, steps: STEPS, leaves: LEAVES }};\n\n\
             const ROOTS: &[u32] = {roots};\n\n\
             const NODES: &[(Piece, u32)] = {nodes};\n\n\
             const STEPS: &[u32] = {steps};\n\n\
             const LEAVES: &[u16] = {leaves};\n"
        )
    }
}

fn numbers(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut text = String::from("&[");
    for (index, item) in items.into_iter().enumerate() {
        let _ = write!(text, "{}{item},", if index % PER_LINE == 0 { "\n    " } else { " " });
    }
    text + "\n]"
}
