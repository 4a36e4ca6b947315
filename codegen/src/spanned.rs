//! A value of a grammar file with its place there.

use std::borrow::Borrow;
use std::ops::Deref;

use serde::Deserialize;

/// It wraps `toml`'s only so that it can have a JSON Schema.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(transparent)]
pub(crate) struct Spanned<T>(toml::Spanned<T>);

impl<T> Spanned<T> {
    /// Another value, which was made from this one and so has its place.
    pub(crate) fn with<U>(&self, value: U) -> Spanned<U> {
        Spanned(toml::Spanned::new(self.span(), value))
    }
}

impl<T> Deref for Spanned<T> {
    type Target = toml::Spanned<T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Borrow<str> for Spanned<String> {
    fn borrow(&self) -> &str {
        self.get_ref()
    }
}

#[cfg(feature = "schema")]
crate::json_schema::like!(Spanned<T> => T);
