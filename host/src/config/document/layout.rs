//! The bytes of a file that nobody sees in an editor.

use crate::text::without_bom;

/// What an editor hides: a byte-order mark, and CRLF on every line.
pub struct Layout {
    bom: String,
    line_end: &'static str,
}

impl Layout {
    /// The layout of `whole`, and its text without it.
    pub fn strip(whole: &str) -> (Self, String) {
        let text = without_bom(whole);
        let (lines, crlf) = (text.matches('\n').count(), text.matches("\r\n").count());
        let is_crlf = crlf > 0 && crlf == lines;
        let line_end = if is_crlf { "\r\n" } else { "\n" };
        let bom = whole.strip_suffix(text).unwrap_or_default().into();
        (Self { bom, line_end }, text.replace(line_end, "\n"))
    }

    pub fn restore(&self, text: &str) -> String {
        self.bom.clone() + &text.replace('\n', self.line_end)
    }
}
