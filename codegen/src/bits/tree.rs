//! The decision tree that leads from an instruction's bits to its forms.
//!
//! Each node looks at one run of neighbouring bits, and has a step for each of its values. The run is
//! chosen greedily. A leaf has the forms of one opcode, or forms that no bit tells apart.

use std::collections::HashMap;

use isaforge_core::bits::Bits;

use super::model::{Key, Model};
use super::targets::{Set, Targets};

/// The most bits that one node looks at.
const MAX_WIDTH: usize = 10;

/// Neighbouring bits of an instruction, all in one word of it.
#[derive(Clone, Copy)]
struct Window {
    at: usize,
    width: usize,
}

/// How many forms fix one bit to each value.
#[derive(Clone, Copy, Default)]
struct Tally {
    zeros: usize,
    ones: usize,
}

impl Tally {
    fn differs(self) -> bool {
        self.zeros != 0 && self.ones != 0
    }

    /// What it is worth to look at the bit. A form that leaves it free goes into both halves of the
    /// node, so the worth falls steeply from 70, where all fix it, and is negative below three quarters.
    fn worth(self, forms: usize) -> i64 {
        let percent = ((self.zeros + self.ones) * 100 / forms) as i64;
        if self.differs() { percent.pow(4) / 1_000_000 - 30 } else { -5 }
    }
}

/// See the engine's `Tree`.
#[derive(Debug, Default)]
pub(super) struct Tree {
    pub(super) roots: Vec<u32>,
    pub(super) nodes: Vec<Node>,
    pub(super) steps: Vec<u32>,
    pub(super) leaves: Vec<u16>,
}

/// Looks at `width` bits from bit `at`, and takes the step that lies so far after `first_step`.
#[derive(Debug)]
pub(super) struct Node {
    pub(super) at: u8,
    pub(super) width: u8,
    pub(super) first_step: u32,
}

struct Builder<'m> {
    model: &'m Model,
    keys: Vec<Key>,
    tree: Tree,
    /// The step for each list of forms so far, so that equal subtrees are shared.
    built: HashMap<Vec<usize>, u32>,
}

pub(super) fn build(targets: &Targets<'_>, model: &Model) -> Tree {
    let keys = model.forms.iter().map(|form| model.key(form)).collect();
    let mut builder = Builder { model, keys, tree: Tree::default(), built: HashMap::new() };
    for generation in 0..targets.generations.len().max(1) {
        let set = targets.generations.get(generation).map_or(Set::MAX, |name| targets.tags[name]);
        for context in 0..targets.source.contexts().len() {
            let is_here = |&index: &usize| {
                let form = &model.forms[index];
                form.set & set != 0 && model.context(form) == Some(context)
            };
            let root = builder.step((0..model.forms.len()).filter(is_here).collect());
            builder.tree.roots.push(root);
        }
    }
    builder.tree
}

impl Builder<'_> {
    /// The step that tells `forms` apart: odd for a node, and even for a leaf.
    fn step(&mut self, forms: Vec<usize>) -> u32 {
        if let Some(&step) = self.built.get(&forms) {
            return step;
        }
        let step = match self.window(&forms) {
            Some(window) => self.node(&forms, window) * 2 + 1,
            None => {
                let leaf = self.tree.leaves.len();
                self.tree.leaves.push(forms.len() as u16);
                self.tree.leaves.extend(self.in_order(&forms).into_iter().map(|form| form as u16));
                leaf * 2
            }
        };
        self.built.insert(forms, step as u32);
        step as u32
    }

    /// An opcode that fixes more bits comes before one whose bits it starts with.
    fn in_order(&self, forms: &[usize]) -> Vec<usize> {
        let fixed = |&form: &usize| {
            self.keys[form].mask.count() + self.model.repeated_bits(&self.model.forms[form])
        };
        let opcode = |form: &usize| self.model.forms[*form].opcode;
        let mut groups: Vec<_> = forms.chunk_by(|a, b| opcode(a) == opcode(b)).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.iter().map(fixed).min()));
        groups.concat()
    }

    fn node(&mut self, forms: &[usize], Window { at, width }: Window) -> usize {
        let mut buckets = vec![Vec::new(); 1 << width];
        let within =
            |bits: Bits| (bits.words()[at / 64] >> (at % 64)) as usize & ((1 << width) - 1);
        for &form in forms {
            let (free, value) = (within(!self.keys[form].mask), within(self.keys[form].value));
            // The form goes under every value of the bits that it leaves free.
            let subsets = std::iter::successors(Some(free), |set| Some(set.checked_sub(1)? & free));
            subsets.for_each(|subset| buckets[value | subset].push(form));
        }
        let steps: Vec<_> = buckets.into_iter().map(|bucket| self.step(bucket)).collect();
        self.tree.nodes.push(Node {
            at: at as u8,
            width: width as u8,
            first_step: self.tree.steps.len() as u32,
        });
        self.tree.steps.extend(steps);
        self.tree.nodes.len() - 1
    }

    /// The run of bits that best tells `forms` apart, unless they are all one opcode's.
    fn window(&self, forms: &[usize]) -> Option<Window> {
        let opcode = |form: usize| self.model.forms[form].opcode;
        if forms.iter().all(|&form| opcode(form) == opcode(forms[0])) {
            return None;
        }
        let tallies = self.tallies(forms);
        // A few forms would leave most steps of a wide node empty.
        let widest = MAX_WIDTH.min(forms.len().ilog2() as usize + 4);
        let starts = (0..tallies.len()).filter(|&at| tallies[at].differs());
        let windows = starts
            .flat_map(|at| (1..=widest.min(64 - at % 64)).map(move |width| Window { at, width }));
        windows.max_by_key(|&Window { at, width }| {
            let worth: i64 = tallies[at..at + width].iter().map(|bit| bit.worth(forms.len())).sum();
            (worth, at)
        })
    }

    fn tallies(&self, forms: &[usize]) -> [Tally; Bits::CAPACITY * 8] {
        let mut tallies = [Tally::default(); Bits::CAPACITY * 8];
        for Key { mask, value } in forms.iter().map(|&form| self.keys[form]) {
            for (word, mut left) in (0..).zip(mask.words()) {
                while left != 0 {
                    let bit = word * 64 + left.trailing_zeros();
                    let tally = &mut tallies[bit as usize];
                    tally.ones += usize::from(value.has(bit));
                    tally.zeros += usize::from(!value.has(bit));
                    left &= left - 1;
                }
            }
        }
        tallies
    }
}
