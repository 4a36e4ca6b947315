//! What an instruction does, in the same terms for every instruction set.

use std::fmt;

/// What an instruction does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// It is an input.
    Read,
    /// It is a result.
    Write,
    /// It is an input that the result replaces.
    ReadWrite,
    /// It is only named, as a label or the address of a prefetch is.
    Named,
}

impl Role {
    /// Whether the instruction uses the operand's value.
    #[inline]
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::ReadWrite)
    }

    /// Whether the instruction changes the operand.
    #[inline]
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::ReadWrite)
    }

    /// `read`, `write`, `read-write` or `named`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::ReadWrite => "read-write",
            Self::Named => "named",
        }
    }
}

/// What an opcode may do to memory and to the flow of control.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

macro_rules! flags {
    ($($bit:literal $(#[$doc:meta])* $name:ident $constant:ident,)*) => {
        impl Flags {
            /// The flags' names in a grammar, from the lowest bit up.
            #[doc(hidden)]
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            $(
                $(#[$doc])*
                pub const $constant: Self = Self(1 << $bit);

                $(#[$doc])*
                pub fn $name(self) -> bool {
                    self.0 >> $bit & 1 != 0
                }
            )*
        }
    };
}

flags! {
    0 /// It may read memory.
    may_load MAY_LOAD,
    1 /// It may write memory.
    may_store MAY_STORE,
    2 /// It may go on elsewhere than at the next instruction.
    branch BRANCH,
    3 /// It is a branch that may also fall through.
    conditional CONDITIONAL,
    4 /// It calls a function, which returns to the next instruction.
    call CALL,
    5 /// It ends the program.
    ends_program ENDS_PROGRAM,
    6 /// It has an effect that neither its operands nor the other flags show.
    side_effects SIDE_EFFECTS,
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl Flags {
    /// No flag: the instruction does nothing but compute what it writes.
    pub const NONE: Self = Self(0);

    #[doc(hidden)]
    pub const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    /// The flags that either has. Unlike `|`, it works in a constant.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The flag that a grammar calls `name`.
    #[doc(hidden)]
    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|&known| known == name).map(|bit| Self(1 << bit))
    }

    /// The flags whose names `is_set` holds for.
    #[doc(hidden)]
    pub fn from_fn(is_set: impl Fn(&str) -> bool) -> Self {
        Self(Self::NAMES.iter().rev().fold(0, |bits, name| bits << 1 | u16::from(is_set(name))))
    }

    /// The names of the flags that are set, such as `may_load`.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let set = Self::NAMES.iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 != 0);
        set.map(|(_, name)| *name)
    }
}

impl fmt::Debug for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
