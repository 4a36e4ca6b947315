//! Reads a module's header from the comments at the start of its listing.
//!
//! An ordinary listing gives only its version, as it does for `spirv-as`, and a comment that does not
//! fit is no error. A lossless listing must state every word of the header.

use isaforge_core::Span;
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

/// The value of a comment such as `; Bound: 57`.
struct Field {
    value: String,
    span: Span,
}

/// The comments before the first instruction.
struct Comments<'a>(Vec<Token<'a>>);

impl Comments<'_> {
    fn field(&self, name: &str) -> Option<Field> {
        let start = format!("; {name}:");
        self.0.iter().find_map(|comment| {
            let value = comment.text.strip_prefix(start.as_bytes())?.trim_ascii();
            Some(Field { value: String::from_utf8_lossy(value).into_owned(), span: comment.span() })
        })
    }

    /// The value of a field that the lossless listing with the mark at `mark` must have.
    fn required<T: Default>(
        &self,
        name: &str,
        parse: fn(&str) -> Option<T>,
        mark: Span,
        errors: &mut Vec<Error>,
    ) -> T {
        let field = self.field(name);
        if let Some(value) = field.as_ref().and_then(|field| parse(&field.value)) {
            return value;
        }
        let message = format!("a lossless listing needs a valid `; {name}:` line");
        errors.push(ErrorKind::Syntax.at(field.map_or(mark, |field| field.span), message));
        T::default()
    }
}

impl Preamble {
    pub(super) fn read(text: &[u8], errors: &mut Vec<Error>) -> Self {
        let comments =
            Comments(lexer::scan(text).take_while(|token| token.kind == Kind::Comment).collect());
        if let Some(mark) = comments.field("Lossless")
            && let Some(format) = parse_number(&mark.value)
        {
            if (1..=LOSSLESS_FORMAT).contains(&format) {
                return Self::lossless(&comments, mark.span, errors);
            }
            let message = format!(
                "this isaforge reads lossless listings of format {LOSSLESS_FORMAT}, not {format}"
            );
            errors.push(ErrorKind::TooLarge.at(mark.span, message));
        }
        let stated = comments.field("Version").and_then(|field| parse_version(&field.value));
        let is_plausible = |version: &Version| version.major() == 1 && version.minor() < 10;
        let version = stated.filter(is_plausible).unwrap_or(Version::LATEST);
        Self { header: Header { version, ..Header::default() }, ..Self::default() }
    }

    fn lossless(comments: &Comments<'_>, mark: Span, errors: &mut Vec<Error>) -> Self {
        let header = Header {
            byte_order: comments.required("Byte order", parse_byte_order, mark, errors),
            version: Version(comments.required("Version", parse_version_word, mark, errors)),
            generator: comments.required("Generator", parse_word, mark, errors),
            bound: comments.required("Bound", parse_word, mark, errors),
            schema: comments.required("Schema", parse_word, mark, errors),
        };
        let is_bound_exact =
            comments.field("Bound").is_some_and(|field| field.value.ends_with("(exact)"));
        Self { header, is_lossless: true, is_bound_exact }
    }
}

/// The number that `text` starts with. A remark may follow it after a space.
fn parse_number(text: &str) -> Option<u64> {
    parse_integer(text.split(' ').next()?.as_bytes()).ok()
}

fn parse_word(text: &str) -> Option<u32> {
    parse_number(text)?.try_into().ok()
}

fn parse_byte_order(text: &str) -> Option<ByteOrder> {
    match text {
        "little" => Some(ByteOrder::Little),
        "big" => Some(ByteOrder::Big),
        _ => None,
    }
}

/// A version word with stray bits is written as a number.
fn parse_version_word(text: &str) -> Option<u32> {
    parse_version(text).map(|version| version.0).or_else(|| parse_word(text))
}

fn parse_version(text: &str) -> Option<Version> {
    let (major, rest) = text.split_once('.')?;
    let minor = rest.split(|next: char| !next.is_ascii_digit()).next()?;
    Some(Version::new(major.parse().ok()?, minor.parse().ok()?))
}
