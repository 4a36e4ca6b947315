//! Indices with a type each, so that a block's number cannot be taken for a register's.

use std::fmt;

/// An id that counts from 0 with few gaps, so that a [`BitSet`](super::BitSet) can hold it.
pub trait DenseId: Copy {
    /// The id with this index.
    fn from_index(index: usize) -> Self;

    /// The index of this id.
    fn to_index(self) -> usize;
}

impl DenseId for usize {
    fn from_index(index: usize) -> Self {
        index
    }

    fn to_index(self) -> usize {
        self
    }
}

macro_rules! dense_id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            /// Creates the id with this index.
            ///
            /// # Panics
            /// If the index does not fit in 32 bits.
            #[inline]
            pub const fn new(index: usize) -> Self {
                assert!(index <= u32::MAX as usize, "an id has 32 bits");
                Self(index as u32)
            }

            /// The index, for a vector that is kept beside the analysis.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl DenseId for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self::new(index)
            }

            #[inline]
            fn to_index(self) -> usize {
                self.index()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    };
}

dense_id! {
    /// A basic block of a [`Graph`](super::Graph). Blocks are numbered in the order of the code.
    BlockId, "b"
}

dense_id! {
    /// A register, or any other place that holds a value and overlaps no other. The instruction set
    /// chooses the numbers, and gives each part of a wide register its own.
    RegisterId, "r"
}

dense_id! {
    /// One of the [`Loops`](super::Loops) of a graph.
    LoopId, "loop"
}
