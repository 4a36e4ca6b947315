//! Turns a [`Diagnostic`] into text, with a snippet of its source or on one line.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Location, Severity, SourceMap, Span};

/// How many bytes a snippet shows on each side of a span's start. Generated code has lines of
/// megabytes, and each error would otherwise cost the whole line.
const CONTEXT: usize = 400;

impl SourceMap<'_> {
    /// Returns `diagnostic` with a snippet of its source, in ANSI colours if `color` is set.
    pub fn render(&self, diagnostic: &Diagnostic, color: bool) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let title = format!("{}{}", diagnostic.message, code_suffix(diagnostic));
        let mut group = Group::with_title(level.primary_title(title));
        group = match diagnostic.location {
            Location::Text(span) => {
                group.elements(self.snippet(span, AnnotationKind::Primary, None))
            }
            location => group.elements(self.place(location).map(Origin::path)),
        };
        for (span, label) in &diagnostic.related {
            group = group.elements(self.snippet(*span, AnnotationKind::Context, Some(label)));
        }
        group = group.elements(diagnostic.help.as_ref().map(|help| Level::HELP.message(help)));
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group])
    }

    /// Returns `diagnostic` as one line: `file:line:column: error: message`.
    pub fn render_short(&self, diagnostic: &Diagnostic) -> String {
        let place = self.place(diagnostic.location).map(|place| place + ": ").unwrap_or_default();
        let help = diagnostic.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        let (severity, code) = (diagnostic.severity.name(), code_suffix(diagnostic));
        let line = format!("{place}{severity}: {}{help}{code}", diagnostic.message);
        line.replace(char::is_control, " ")
    }

    fn place(&self, location: Location) -> Option<String> {
        Some(match location {
            Location::Text(span) => self.locate(span).map(|(name, at)| format!("{name}:{at}"))?,
            Location::Offset(offset) => format!("{}: byte {offset:#x}", self.file(0)?.name),
            Location::Whole => self.file(0)?.name.clone(),
        })
    }

    /// The first line of `span`, with the span marked.
    fn snippet<'s>(
        &'s self,
        span: Span,
        kind: AnnotationKind,
        label: Option<&'s str>,
    ) -> Option<Snippet<'s, Annotation<'s>>> {
        let file = self.file(span.start())?;
        let text: &str = &file.text;
        let start = boundary(text, span.start() - file.start);
        let position = file.position(start);
        // A byte-order mark is no part of the first line. Anywhere else it is a character.
        let first = crate::text::start(&text[..start]);
        let before = &text[boundary(text, start.saturating_sub(CONTEXT)).max(first)..start];
        let after = &text[start..boundary(text, start + CONTEXT)];
        // The part of the line that is shown.
        let from = start - before.rsplit('\n').next()?.len();
        let to = start + after.split(['\r', '\n']).next()?.len();
        let end = boundary(text, span.end() - file.start).min(to);
        let snippet = Snippet::source(&text[from..to])
            .line_start(position.line)
            .annotation(kind.span(start - from..end - from).label(label));
        // The renderer counts columns in the snippet, which is wrong once the line is clipped.
        Some(snippet.path(match position.column - text[from..start].chars().count() {
            1 => file.name.clone(),
            column => format!("{} (from column {column})", file.name),
        }))
    }
}

/// The code of a warning about a text, in brackets. A comment there can allow the warning by it.
fn code_suffix(diagnostic: &Diagnostic) -> String {
    match (diagnostic.severity, diagnostic.location, diagnostic.code) {
        (Severity::Warning, Location::Text(_), Some(code)) => format!(" [{code}]"),
        _ => String::new(),
    }
}

/// The start of the character that holds the byte `at`, or the end of `text` if that comes first.
fn boundary(text: &str, at: usize) -> usize {
    (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snippet_marks_its_span() {
        let map = SourceMap::of("k.s", "one\r\ntwo three\r\n");
        let error =
            Diagnostic::error(Span::new(9, 14), "bad word").with_nearest("three", ["threw"]);
        assert_eq!(map.render_short(&error), "k.s:2:5: error: bad word (did you mean `threw`?)");
        let shown = map.render(&error, false);
        assert!(
            shown.contains("k.s:2:5") && shown.contains("2 | two three\n  |     ^^^^^"),
            "{shown}"
        );
    }

    #[test]
    fn only_a_byte_order_mark_that_starts_the_text_is_left_out() {
        for (text, place) in [("\u{feff}a z", "k.s:1:3"), ("one two\na\u{feff} z", "k.s:2:4")] {
            let error = Diagnostic::error(Span::new(text.len() - 1, text.len()), "bad word");
            let shown = SourceMap::of("k.s", text).render(&error, false);
            assert!(shown.contains(place), "{shown}");
        }
    }

    #[test]
    fn a_snippet_of_a_long_line_says_where_it_starts() {
        let text = "\u{e9}".repeat(1000) + "z";
        let error = Diagnostic::error(Span::new(text.len() - 1, text.len()), "bad word");
        let shown = SourceMap::of("k.s", text).render(&error, false);
        assert!(shown.contains("k.s (from column 801)"), "{shown}");
    }

    #[test]
    fn an_offset_is_shown_with_its_file() {
        let error = Diagnostic::error(Location::Offset(20), "cut short");
        assert_eq!(
            SourceMap::of("a.bin", "").render_short(&error),
            "a.bin: byte 0x14: error: cut short"
        );
    }
}
