//! The older `try` in its folded text form, which the `wast` crate reads only when it is flat.

use anyhow::Result;
use wast::lexer::{Lexer, Token, TokenKind};

/// Turns `(try (do A) (catch $e B))` into `try A catch $e B end`. Every line keeps its number.
pub(super) fn unfold_try(text: &str) -> Result<String> {
    let mut lexer = Lexer::new(text);
    lexer.allow_confusing_unicode(true);
    let tokens: Vec<Token> = lexer.iter(0).collect::<Result<_, _>>()?;
    // For each open parenthesis, its keyword and what its closing one becomes.
    let (mut open, mut unfolded) = (Vec::<(&str, &str)>::new(), String::new());
    for (at, token) in tokens.iter().enumerate() {
        let source = token.src(text);
        unfolded += match token.kind {
            TokenKind::LParen => {
                let keyword = tokens.get(at + 1).map_or("", |next| next.src(text));
                let closing = match (open.last_mut(), keyword) {
                    (_, "try") => " end ",
                    (Some(("try", _)), "do" | "catch" | "catch_all") => " ",
                    (Some(("try", end)), "delegate") => {
                        *end = " ";
                        " "
                    }
                    _ => ")",
                };
                open.push((keyword, closing));
                if closing == ")" { "(" } else { " " }
            }
            TokenKind::RParen => open.pop().map_or(")", |(_, closing)| closing),
            TokenKind::Keyword if source == "do" => "",
            _ => source,
        };
    }
    Ok(unfolded)
}
