//! The leaves of the tree as text, which is checked when it is read.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::parser::lexer::Lexer;
use crate::{Float, Integer, Name, Operand, Target, Text, Version};

macro_rules! as_text {
    ($($ty:ident: $show:expr, $read:expr;)*) => {$(
        impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(&$show(self))
            }
        }

        impl<'de> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $read(&String::deserialize(deserializer)?).map_err(D::Error::custom)
            }
        }
    )*};
}

as_text! {
    // The name of a section starts with a dot.
    Name: std::convert::identity, |text: &str| text.strip_prefix('.').unwrap_or(text).parse::<Name>().map(|_| Name::lexed(text));
    Text: std::convert::identity, str::parse::<Text>;
    Version: std::convert::identity, str::parse::<Version>;
    Target: std::convert::identity, str::parse::<Target>;
    Integer: |integer: &Integer| Operand::from(*integer), |text: &str| match text.parse() {
        Ok(Operand::Integer(integer)) => Ok(integer),
        _ => Err("expected a PTX integer"),
    };
    Float: |float: &Float| Operand::from(*float), |text: &str| match text.parse() {
        Ok(Operand::Float(float)) => Ok(float),
        _ => Err("expected a PTX floating-point number"),
    };
}

/// A comment's text must not hold code.
pub(crate) fn comment<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<str>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let is_comment = Lexer::new(&text).next().kind.is_none();
    is_comment.then(|| text.into()).ok_or_else(|| D::Error::custom("expected a PTX comment"))
}
