//! Prepares the lines of a block of metadata for a YAML parser.
//!
//! The block may have the assembler's comments in it, and LLVM's parser is laxer about indentation
//! than the standard. Each line stays one line, so that an error can point into the user's text.

/// The most blanks that are put before a line of a flow collection, to keep growth linear.
const MAX_INDENT: usize = 256;

/// Turns the lines of a block into YAML that a strict parser takes, one line for each.
#[derive(Default)]
pub(crate) struct Source {
    text: String,
    is_in_comment: bool,
    /// How many `[` and `{` are open, and the column of the outermost.
    flow_depth: usize,
    flow_column: usize,
}

/// The length of the quoted scalar that starts at `at`, if one does and ends on this line.
fn quoted_length(line: &[u8], at: usize) -> Option<usize> {
    let quote = line[at];
    let starts_token = at == 0 || b" \t[{,:".contains(&line[at - 1]);
    if quote != b'"' && quote != b'\'' || !starts_token {
        return None;
    }
    let mut end = at + 1;
    while end < line.len() && line[end] != quote {
        end += if quote == b'"' && line[end] == b'\\' { 2 } else { 1 };
    }
    Some((end + 1).min(line.len()) - at)
}

impl Source {
    /// Removes the assembler's comments from `line`.
    pub(crate) fn without_comments(&mut self, line: &str) -> String {
        let (bytes, mut kept, mut at) = (line.as_bytes(), Vec::with_capacity(line.len()), 0);
        while at < bytes.len() {
            let rest = &bytes[at..];
            let marker: &[u8] = if self.is_in_comment { b"*/" } else { b"/*" };
            if rest.starts_with(marker) {
                self.is_in_comment = !self.is_in_comment;
                at += marker.len();
            } else if self.is_in_comment {
                at += 1;
            } else if rest.starts_with(b";") || rest.starts_with(b"//") {
                break;
            } else {
                let length = quoted_length(bytes, at).unwrap_or(1);
                kept.extend_from_slice(&rest[..length]);
                at += length;
            }
        }
        String::from_utf8_lossy(&kept).into_owned()
    }

    /// Adds a line. LLVM ignores the indentation within `[ ]` and `{ }`, but YAML demands some.
    pub(crate) fn push_line(&mut self, line: &str) {
        if self.flow_depth > 0 {
            self.text.extend(std::iter::repeat_n(' ', (self.flow_column + 1).min(MAX_INDENT)));
        }
        self.text.extend([line, "\n"]);
        let (bytes, mut at) = (line.as_bytes(), 0);
        // A bracket opens a collection only where a value starts: first, or after `- ` or `: `.
        let mut may_start_value = true;
        while at < bytes.len() {
            let byte = bytes[at];
            let is_before_blank = bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace);
            match byte {
                b'#' if at == 0 || bytes[at - 1].is_ascii_whitespace() => break,
                b'[' | b'{' if self.flow_depth > 0 => self.flow_depth += 1,
                b'[' | b'{' if may_start_value => (self.flow_depth, self.flow_column) = (1, at),
                b']' | b'}' => self.flow_depth = self.flow_depth.saturating_sub(1),
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                may_start_value =
                    is_before_blank && (byte == b':' || byte == b'-' && may_start_value);
            }
            at += quoted_length(bytes, at).unwrap_or(1);
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }
}
