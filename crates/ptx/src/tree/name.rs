//! Names and strings. Both are checked when they are made, so they always print as one token.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use isaforge_core::Location;
use isaforge_core::text::excerpt;
use smol_str::SmolStr;

use crate::parser::lexer::is_identifier;
use crate::{Error, ErrorKind};

/// The name of a register, variable, label or function, with its selector if it has one: `%r1`,
/// `%tid.x`. One of up to 23 bytes needs no allocation.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(SmolStr);

impl Name {
    /// `text` has been checked, or is one token of the lexer.
    #[inline]
    pub(crate) fn lexed(text: &str) -> Self {
        Self(SmolStr::new(text))
    }

    /// The whole name.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name without its selector: `%tid` of `%tid.x`.
    pub fn symbol(&self) -> &str {
        &self[..self.dot().unwrap_or(self.len())]
    }

    /// The vector component or the video instructions' byte selector: `x` of `%tid.x`.
    pub fn selector(&self) -> Option<&str> {
        self.dot().map(|dot| &self[dot + 1..])
    }

    /// Names are short, so a plain loop beats the library's searcher, which is built for long texts.
    #[inline]
    fn dot(&self) -> Option<usize> {
        self.bytes().position(|byte| byte == b'.')
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.splitn(2, '.').all(is_identifier) {
            return Ok(Self::lexed(text));
        }
        Err(ErrorKind::Syntax.at(Location::Whole, format!("`{}` is no PTX name", excerpt(text))))
    }
}

/// What a string holds. PTX has no escapes, so it has no `"` and no line break.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(pub(crate) Box<str>);

impl Text {
    /// The text between the quotes.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Text {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.contains(['"', '\n']) {
            let message = "a PTX string cannot hold a `\"` or a line break";
            return Err(ErrorKind::Syntax.at(Location::Whole, message));
        }
        Ok(Self(text.into()))
    }
}

macro_rules! acts_as_str {
    ($($name:ident),*) => {$(
        impl Deref for $name {
            type Target = str;

            #[inline]
            fn deref(&self) -> &str {
                self.as_str()
            }
        }

        impl PartialEq<str> for $name {
            fn eq(&self, other: &str) -> bool {
                self.as_str() == other
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, other: &&str) -> bool {
                self.as_str() == *other
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self.as_str(), f)
            }
        }
    )*};
}

acts_as_str!(Name, Text);
