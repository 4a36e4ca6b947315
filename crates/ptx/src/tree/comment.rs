//! Comments, which the tree keeps so that printing loses none.

/// A comment, or a line marker that the C preprocessor left.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Comment {
    /// As it is printed, delimiters included. No line ends in white space.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serial::comment"))]
    text: Box<str>,
    trailing: bool,
}

impl Comment {
    /// A `//` comment that stands above the next statement. Each line of `text` gets its own `//`.
    pub fn new(text: &str) -> Self {
        let lines: Vec<_> =
            text.split(['\n', '\r', '\0']).map(|line| format!("// {line}")).collect();
        Self::lexed(&lines.join("\n"), false)
    }

    pub(crate) fn lexed(text: &str, trailing: bool) -> Self {
        let text = if text.contains('\n') {
            text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n").into()
        } else {
            text.trim_end().into()
        };
        Self { text, trailing }
    }

    /// Moves the comment to the end of the line before it.
    #[must_use]
    pub fn trailing(self) -> Self {
        Self { trailing: true, ..self }
    }

    /// Whether the comment ends the line of the statement before it.
    pub fn is_trailing(&self) -> bool {
        self.trailing
    }

    /// The comment with its delimiters.
    pub fn as_str(&self) -> &str {
        &self.text
    }
}
