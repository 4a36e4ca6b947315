//! A set of small numbers whose copies share memory.
//!
//! Dataflow keeps a set for each block, and neighbouring sets differ in a few members. Flat bit
//! vectors would take blocks times registers in both time and memory. This set is a shallow tree of
//! bit vectors whose nodes are shared between copies: a copy costs nothing, a change copies one path,
//! and a union passes over what both sides share. The functions here recurse only over the tree's
//! height, which is 3 for two million members.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::DenseId;

const LEAF_WORDS: usize = 8;
const LEAF_BITS: usize = LEAF_WORDS * 64;
const FAN_OUT: usize = 16;

/// A set of ids. Cloning it and asking for its size take constant time, and combining two sets
/// that stem from one takes time by their difference.
///
/// ```
/// use isaforge_core::flow::BitSet;
///
/// let mut set = BitSet::from_iter([3_usize, 1_000_000]);
/// set.union_with(&BitSet::from_iter([3, 7]));
/// assert_eq!(Vec::from_iter(set.iter()), [3, 7, 1_000_000]);
/// assert_eq!(set.count_in(0..100), 2);
/// ```
#[derive(Clone)]
pub struct BitSet<T> {
    root: Tree,
    /// The number of levels above the leaves.
    height: u32,
    members: PhantomData<fn() -> T>,
}

/// A subtree with no members is `None`, so that equal sets have equal shapes.
type Tree = Option<Arc<Node>>;

#[derive(Clone, PartialEq, Eq)]
struct Node {
    count: usize,
    content: Content,
}

#[derive(Clone, PartialEq, Eq)]
enum Content {
    Leaf([u64; LEAF_WORDS]),
    Branch([Tree; FAN_OUT]),
}

/// How many numbers a subtree of this height spans.
#[inline]
fn span(height: u32) -> usize {
    1_usize.checked_shl(LEAF_BITS.ilog2() + FAN_OUT.ilog2() * height).unwrap_or(usize::MAX)
}

/// Which child of a branch of this height spans `index`.
#[inline]
fn child_slot(index: usize, height: u32) -> usize {
    (index >> (LEAF_BITS.ilog2() + FAN_OUT.ilog2() * (height - 1))) % FAN_OUT
}

fn count(tree: &Tree) -> usize {
    tree.as_ref().map_or(0, |node| node.count)
}

impl Node {
    fn new(content: Content) -> Self {
        let count = match &content {
            Content::Leaf(words) => words.iter().map(|word| word.count_ones() as usize).sum(),
            Content::Branch(children) => children.iter().map(count).sum(),
        };
        Self { count, content }
    }

    fn empty(height: u32) -> Self {
        let content = match height {
            0 => Content::Leaf([0; LEAF_WORDS]),
            _ => Content::Branch(Default::default()),
        };
        Self { count: 0, content }
    }
}

impl<T> Default for BitSet<T> {
    fn default() -> Self {
        Self { root: None, height: 0, members: PhantomData }
    }
}

impl<T: DenseId> BitSet<T> {
    /// Creates an empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of members.
    pub fn len(&self) -> usize {
        count(&self.root)
    }

    /// Whether the set has no members.
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    /// Whether `id` is a member.
    pub fn contains(&self, id: T) -> bool {
        let index = id.to_index();
        if index >= span(self.height) {
            return false;
        }
        let mut tree = &self.root;
        let mut height = self.height;
        while let Some(node) = tree {
            match &node.content {
                Content::Leaf(words) => {
                    return words[index / 64 % LEAF_WORDS] >> (index % 64) & 1 != 0;
                }
                Content::Branch(children) => tree = &children[child_slot(index, height)],
            }
            height -= 1;
        }
        false
    }

    /// Adds `id`, and returns whether it is new.
    pub fn insert(&mut self, id: T) -> bool {
        if self.contains(id) {
            return false;
        }
        while id.to_index() >= span(self.height) {
            self.grow();
        }
        toggle(&mut self.root, self.height, id.to_index(), true);
        true
    }

    /// Takes `id` out, and returns whether it was a member.
    pub fn remove(&mut self, id: T) -> bool {
        let is_member = self.contains(id);
        if is_member {
            toggle(&mut self.root, self.height, id.to_index(), false);
        }
        is_member
    }

    /// Adds every member of `other`.
    pub fn union_with(&mut self, other: &Self) {
        self.combine_with(other, Operation::Union);
    }

    /// Keeps only the members that `other` has too.
    pub fn intersect_with(&mut self, other: &Self) {
        self.combine_with(other, Operation::Intersection);
    }

    /// The number of members whose index lies in `indices`, without visiting them.
    pub fn count_in(&self, indices: Range<usize>) -> usize {
        let below = |limit| count_below(&self.root, self.height, limit);
        below(indices.end).saturating_sub(below(indices.start))
    }

    /// The members, in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = T> {
        let member_from = |start| first_from(&self.root, self.height, start);
        std::iter::successors(member_from(0), move |index| member_from(index + 1))
            .map(T::from_index)
    }

    /// Adds a level above the root.
    fn grow(&mut self) {
        self.height += 1;
        if self.root.is_some() {
            let mut children: [Tree; FAN_OUT] = Default::default();
            children[0] = self.root.take();
            self.root = Some(Arc::new(Node::new(Content::Branch(children))));
        }
    }

    fn grown_to(&self, height: u32) -> Self {
        let mut grown = self.clone();
        while grown.height < height {
            grown.grow();
        }
        grown
    }

    fn combine_with(&mut self, other: &Self, operation: Operation) {
        let height = self.height.max(other.height);
        self.root = combine(&self.grown_to(height).root, &other.grown_to(height).root, operation);
        self.height = height;
    }
}

/// Adds `index`, which is absent, or takes it out, which is present.
fn toggle(tree: &mut Tree, height: u32, index: usize, is_added: bool) {
    if !is_added && count(tree) == 1 {
        *tree = None;
        return;
    }
    let node = Arc::make_mut(tree.get_or_insert_with(|| Arc::new(Node::empty(height))));
    node.count = if is_added { node.count + 1 } else { node.count - 1 };
    match &mut node.content {
        Content::Leaf(words) => words[index / 64 % LEAF_WORDS] ^= 1 << (index % 64),
        Content::Branch(children) => {
            toggle(&mut children[child_slot(index, height)], height - 1, index, is_added);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Union,
    Intersection,
}

/// Combines two trees of one height.
fn combine(left: &Tree, right: &Tree, operation: Operation) -> Tree {
    let (Some(left), Some(right)) = (left, right) else {
        return match operation {
            Operation::Union => left.as_ref().or(right.as_ref()).cloned(),
            Operation::Intersection => None,
        };
    };
    if Arc::ptr_eq(left, right) {
        return Some(left.clone());
    }
    let combined = Node::new(match (&left.content, &right.content) {
        (Content::Leaf(left), Content::Leaf(right)) => {
            Content::Leaf(std::array::from_fn(|word| match operation {
                Operation::Union => left[word] | right[word],
                Operation::Intersection => left[word] & right[word],
            }))
        }
        (Content::Branch(left), Content::Branch(right)) => {
            Content::Branch(std::array::from_fn(|slot| {
                combine(&left[slot], &right[slot], operation)
            }))
        }
        _ => unreachable!("both trees have one height"),
    });
    // The result holds an operand or is held by it, so if it is as large, it is that operand, and
    // using that keeps the node shared.
    if let Some(same) = [left, right].into_iter().find(|node| node.count == combined.count) {
        return Some(same.clone());
    }
    (combined.count > 0).then(|| Arc::new(combined))
}

/// The number of members below `limit`, which counts from the subtree's start.
fn count_below(tree: &Tree, height: u32, limit: usize) -> usize {
    let Some(node) = tree else { return 0 };
    if limit >= span(height) {
        return node.count;
    }
    match &node.content {
        Content::Leaf(words) => {
            let whole: u32 = words[..limit / 64].iter().map(|word| word.count_ones()).sum();
            let rest = words[limit / 64] & ((1 << (limit % 64)) - 1);
            (whole + rest.count_ones()) as usize
        }
        Content::Branch(children) => {
            let slot = child_slot(limit, height);
            let whole: usize = children[..slot].iter().map(count).sum();
            whole + count_below(&children[slot], height - 1, limit % span(height - 1))
        }
    }
}

/// The first member from `start` on. Both count from the subtree's start.
fn first_from(tree: &Tree, height: u32, start: usize) -> Option<usize> {
    match &tree.as_ref()?.content {
        Content::Leaf(words) => (start / 64..LEAF_WORDS).find_map(|slot| {
            let word = words[slot] & (u64::MAX << start.saturating_sub(slot * 64));
            (word != 0).then(|| slot * 64 + word.trailing_zeros() as usize)
        }),
        Content::Branch(children) => {
            let child_span = span(height - 1);
            (start / child_span..FAN_OUT).find_map(|slot| {
                let child_start = slot.checked_mul(child_span)?;
                let rest = start.saturating_sub(child_start);
                Some(child_start + first_from(&children[slot], height - 1, rest)?)
            })
        }
    }
}

impl<T: DenseId> PartialEq for BitSet<T> {
    fn eq(&self, other: &Self) -> bool {
        let height = self.height.max(other.height);
        self.len() == other.len() && self.grown_to(height).root == other.grown_to(height).root
    }
}

impl<T: DenseId> Eq for BitSet<T> {}

impl<T: DenseId> Extend<T> for BitSet<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, ids: I) {
        for id in ids {
            self.insert(id);
        }
    }
}

impl<T: DenseId> FromIterator<T> for BitSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(ids: I) -> Self {
        let mut set = Self::new();
        set.extend(ids);
        set
    }
}

impl<T: DenseId + fmt::Debug> fmt::Debug for BitSet<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
