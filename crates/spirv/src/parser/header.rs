//! The header, from the comments at the start of a listing.

use isaforge_core::number::parse_integer;

use super::LOSSLESS_FORMAT;
use super::lexer::{self, Kind, Token};
use crate::{ByteOrder, Error, ErrorKind, Header, Version};

#[derive(Default)]
pub(super) struct Preamble {
    pub(super) header: Header,
    pub(super) is_lossless: bool,
    /// Whether the bound stays as it is, though ids reach it.
    pub(super) is_bound_exact: bool,
}

impl Preamble {
    pub(super) fn read(text: &[u8], errors: &mut Vec<Error>) -> Self {
        let comments =
            Vec::from_iter(lexer::scan(text).take_while(|token| token.kind == Kind::Comment));
        let field = |name: &str| {
            let value = |comment: Token<'_>| {
                let value = comment
                    .text
                    .strip_prefix(b"; ")?
                    .strip_prefix(name.as_bytes())?
                    .strip_prefix(b":")?;
                Some((String::from_utf8_lossy(value.trim_ascii()).into_owned(), comment.span()))
            };
            comments.iter().copied().find_map(value)
        };
        let number = |text: &str| parse_integer(text.split(' ').next()?.as_bytes()).ok();
        let word = |text: &str| u32::try_from(number(text)?).ok();

        let mut preamble = Self::default();
        let Some((format, span)) =
            field("Lossless").and_then(|(text, span)| Some((number(&text)?, span)))
        else {
            // In any other text, a comment that does not fit is only a comment.
            let version = field("Version").and_then(|(text, _)| parse_version(&text));
            let is_plausible = |version: &Version| version.major() == 1 && version.minor() < 10;
            preamble.header.version = version.filter(is_plausible).unwrap_or(Version::LATEST);
            return preamble;
        };
        if !(1..=LOSSLESS_FORMAT).contains(&format) {
            let message = format!(
                "this isaforge reads lossless listings of format {LOSSLESS_FORMAT}, not {format}"
            );
            errors.push(ErrorKind::TooLarge.at(span, message));
            return preamble;
        }

        let mut require = |name: &str, parse: &dyn Fn(&str) -> Option<u32>| {
            let found = field(name);
            found.as_ref().and_then(|(text, _)| parse(text)).unwrap_or_else(|| {
                let message = format!("a lossless listing needs a valid `; {name}:` line");
                errors.push(ErrorKind::Syntax.at(found.map_or(span, |(_, span)| span), message));
                0
            })
        };
        let is_big = require("Byte order", &|text| {
            ["little", "big"].iter().zip(0..).find(|(name, _)| **name == text).map(|(_, at)| at)
        });
        preamble.header = Header {
            byte_order: if is_big == 1 { ByteOrder::Big } else { ByteOrder::Little },
            version: Version(require("Version", &|text| {
                parse_version(text).map(|version| version.0).or(word(text))
            })),
            generator: require("Generator", &word),
            bound: require("Bound", &word),
            schema: require("Schema", &word),
        };
        preamble.is_lossless = true;
        preamble.is_bound_exact = field("Bound").is_some_and(|(text, _)| text.ends_with("(exact)"));
        preamble
    }
}

fn parse_version(text: &str) -> Option<Version> {
    let (major, rest) = text.split_once('.')?;
    let minor = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    Some(Version::new(major.parse().ok()?, minor.parse().ok()?))
}
