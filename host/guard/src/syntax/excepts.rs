//! Python 3.14's `except A, B:`, which the parser knows only as `except (A, B):`.

use rustpython_parser::Tok;
use rustpython_parser::lexer::Spanned;
use rustpython_parser::text_size::TextRange;

pub(super) fn with_parentheses(tokens: Vec<Spanned>) -> Vec<Spanned> {
    let mut list = Vec::with_capacity(tokens.len());
    // Where the exceptions of the clause being read begin.
    let mut start = None;
    let (mut depth, mut is_bare_tuple) = (0_usize, false);
    for (token, range) in tokens {
        match token {
            Tok::Except => (start, depth, is_bare_tuple) = (Some(list.len() + 1), 0, false),
            Tok::Star if start == Some(list.len()) => start = Some(list.len() + 1),
            Tok::Lpar | Tok::Lsqb | Tok::Lbrace => depth += 1,
            Tok::Rpar | Tok::Rsqb | Tok::Rbrace => depth = depth.saturating_sub(1),
            Tok::Comma if depth == 0 => is_bare_tuple = true,
            // With `as`, Python still asks for the parentheses.
            Tok::As | Tok::Newline => start = None,
            Tok::Colon if depth == 0 => {
                if let Some(start) = start.take().filter(|_| is_bare_tuple) {
                    let opening = list.get(start).map_or(range, |(_, first): &Spanned| *first);
                    list.insert(start, (Tok::Lpar, TextRange::empty(opening.start())));
                    list.push((Tok::Rpar, TextRange::empty(range.start())));
                }
            }
            _ => {}
        }
        list.push((token, range));
    }
    list
}
