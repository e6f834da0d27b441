use std::fmt::{self, Write};

/// A user's text in a message. What would break the line, steer a terminal or hide other text is escaped.
#[derive(Clone, Copy, Debug)]
pub struct Shown<T>(pub T);

impl<T: fmt::Display> fmt::Display for Shown<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Quotes and backslashes are harmless, and left alone so that showing twice changes nothing.
        self.0.to_string().split_inclusive(['\'', '"', '\\']).try_for_each(|piece| {
            let text = piece.trim_end_matches(['\'', '"', '\\']);
            write!(f, "{}", text.escape_debug())?;
            piece[text.len()..].chars().try_for_each(|plain| f.write_char(plain))
        })
    }
}
