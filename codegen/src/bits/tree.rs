//! The decision tree that leads from an instruction's bits to its forms.

use std::collections::HashMap;

use isaforge_core::bits::Bits;

use super::model::Model;
use super::targets::{Set, Targets};

/// The most bits that one node looks at.
const MAX_WIDTH: usize = 10;

/// See the engine's `Tree`.
#[derive(Debug, Default)]
pub(super) struct Tree {
    pub(super) roots: Vec<usize>,
    /// The first bit, the width and the first step.
    pub(super) nodes: Vec<(usize, usize, usize)>,
    pub(super) steps: Vec<usize>,
    pub(super) leaves: Vec<usize>,
}

struct Builder<'m> {
    model: &'m Model,
    keys: Vec<(Bits, Bits)>,
    tree: Tree,
    built: HashMap<Vec<usize>, usize>,
}

pub(super) fn build(targets: &Targets<'_>, model: &Model, contexts: usize) -> Tree {
    let keys = model.forms.iter().map(|form| model.key(form)).collect();
    let mut builder = Builder { model, keys, tree: Tree::default(), built: HashMap::new() };
    for generation in 0..targets.generations.len().max(1) {
        let set: Set = targets.generations.get(generation).map_or(Set::MAX, |it| targets.tags[it]);
        for context in 0..contexts {
            let forms = model.forms.iter().enumerate();
            let own =
                forms.filter(|(_, it)| it.set & set != 0 && model.context(it) == Some(context));
            let root = builder.step(own.map(|(index, _)| index).collect());
            builder.tree.roots.push(root);
        }
    }
    builder.tree
}

impl Builder<'_> {
    fn step(&mut self, forms: Vec<usize>) -> usize {
        if let Some(&step) = self.built.get(&forms) {
            return step;
        }
        let step = match self.window(&forms) {
            Some((at, width)) => self.node(&forms, at, width) * 2 + 1,
            None => {
                let leaf = self.tree.leaves.len();
                self.tree.leaves.push(forms.len());
                self.tree.leaves.extend(self.in_order(&forms));
                leaf * 2
            }
        };
        self.built.insert(forms, step);
        step
    }

    /// An opcode that fixes more bits comes before one whose bits it starts with.
    fn in_order(&self, forms: &[usize]) -> Vec<usize> {
        let fixed = |&form: &usize| self.keys[form].0.0.iter().map(|w| w.count_ones()).sum::<u32>();
        let opcode = |form: &usize| self.model.forms[*form].opcode;
        let mut groups: Vec<_> = forms.chunk_by(|a, b| opcode(a) == opcode(b)).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.iter().map(fixed).min()));
        groups.concat()
    }

    fn node(&mut self, forms: &[usize], at: usize, width: usize) -> usize {
        let mut buckets = vec![Vec::new(); 1 << width];
        let within = |bits: Bits| (bits.0[at / 64] >> (at % 64)) as usize & ((1 << width) - 1);
        for &form in forms {
            let (free, value) = (within(!self.keys[form].0), within(self.keys[form].1));
            // The form goes under every value of the bits that it leaves free.
            let subsets = std::iter::successors(Some(free), |set| Some(set.checked_sub(1)? & free));
            subsets.for_each(|subset| buckets[value | subset].push(form));
        }
        let steps: Vec<_> = buckets.into_iter().map(|bucket| self.step(bucket)).collect();
        self.tree.nodes.push((at, width, self.tree.steps.len()));
        self.tree.steps.extend(steps);
        self.tree.nodes.len() - 1
    }

    /// The run of bits that best tells `forms` apart, unless they are all one opcode's.
    fn window(&self, forms: &[usize]) -> Option<(usize, usize)> {
        let opcode = |form: &usize| self.model.forms[*form].opcode;
        let first = opcode(forms.first()?);
        forms.iter().find(|form| opcode(form) != first)?;
        let mut counts = [[0_usize; 2]; Bits::CAPACITY * 8];
        for (key, value) in forms.iter().map(|&form| self.keys[form]) {
            for (word, mut left) in key.0.into_iter().enumerate() {
                while left != 0 {
                    let bit = left.trailing_zeros() as usize;
                    counts[word * 64 + bit][(value.0[word] >> bit & 1) as usize] += 1;
                    left &= left - 1;
                }
            }
        }
        // A bit is worth looking at if it differs between the forms and nearly all of them fix it.
        let differs = |bit: &usize| counts[*bit].iter().all(|&count| count != 0);
        let worth = |bit: usize| match (counts[bit][0] + counts[bit][1]) * 100 / forms.len() {
            percent if differs(&bit) => (percent as i64).pow(4) / 1_000_000 - 30,
            _ => -5,
        };
        let widest = MAX_WIDTH.min(forms.len().ilog2() as usize + 4);
        let windows = (0..counts.len())
            .filter(differs)
            .flat_map(|at| (1..=widest.min(64 - at % 64)).map(move |width| (at, width)));
        windows.max_by_key(|&(at, width)| ((at..at + width).map(worth).sum::<i64>(), at))
    }
}
