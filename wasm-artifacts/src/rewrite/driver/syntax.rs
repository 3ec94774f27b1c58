//! Reading the text of `--setup` and `--invoke`.

use std::{iter::Peekable, str::Chars};

use anyhow::{Context, Result, bail, ensure};

const MOST_NESTING: usize = 32;
const PUNCTUATION: &str = "(),;=+";
const QUOTES: &str = "\"'";

/// Statements such as `p, n = @input.bin; hash(p, n)`, with the files that they name.
#[derive(Debug, Clone)]
pub struct Script {
    /// The label before the statements, or else their text.
    pub name: String,
    pub(super) text: String,
    pub(super) statements: Vec<Statement>,
}

#[derive(Debug, Clone)]
pub(super) struct Statement {
    /// The variables that take the first values.
    pub(super) names: Vec<String>,
    pub(super) value: Expression,
}

#[derive(Debug, Clone)]
pub(super) enum Expression {
    /// A number, `null` or a variable.
    Word(String),
    Data(Data),
    Call(String, Vec<Expression>),
    Sum(Vec<Expression>),
}

/// What is copied into the library's memory.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Data {
    Text(String),
    File(Vec<u8>),
}

#[derive(Debug, Clone, PartialEq)]
enum Token {
    Word(String),
    Data(Data),
    Mark(char),
}

impl Script {
    /// `read` gives the bytes of a file that `@` names.
    ///
    /// # Errors
    ///
    /// The text is malformed, or `read` fails.
    pub fn parse(text: &str, read: &mut dyn FnMut(&str) -> Result<Vec<u8>>) -> Result<Self> {
        let mut tokens = tokens(text, read)?;
        let label = match tokens.first() {
            Some(Token::Word(word)) => {
                word.strip_suffix(':').filter(|label| !label.is_empty()).map(str::to_owned)
            }
            _ => None,
        };
        tokens.drain(..usize::from(label.is_some()));
        let statements = tokens.split(|token| *token == Token::Mark(';')).filter(|tokens| !tokens.is_empty());
        let statements: Vec<_> = statements.map(statement).collect::<Result<_>>()?;
        ensure!(!statements.is_empty(), "there is no call; write one such as 'f(1, 2)'");
        let text = text.trim().to_owned();
        Ok(Self { name: label.unwrap_or_else(|| text.replace(char::is_control, " ")), text, statements })
    }

    /// Whether one of the statements is a call of `function` without arguments.
    pub(super) fn calls(&self, function: &str) -> bool {
        self.statements.iter().any(|statement| statement.is_call_of(function))
    }

    /// Removes the first statement if it is such a call, and says whether it was.
    pub(super) fn remove_opening_call(&mut self, function: &str) -> bool {
        let is_found = self.statements.first().is_some_and(|first| first.is_call_of(function));
        if is_found {
            self.statements.remove(0);
        }
        is_found
    }
}

impl Statement {
    fn is_call_of(&self, function: &str) -> bool {
        let Expression::Call(name, arguments) = &self.value else { return false };
        name == function && arguments.is_empty() && self.names.is_empty()
    }
}

fn tokens(text: &str, read: &mut dyn FnMut(&str) -> Result<Vec<u8>>) -> Result<Vec<Token>> {
    let (mut characters, mut tokens) = (text.chars().peekable(), Vec::new());
    while let Some(&next) = characters.peek() {
        let ends_word = |c: char| c.is_whitespace() || PUNCTUATION.contains(c) || QUOTES.contains(c);
        if next.is_whitespace() || PUNCTUATION.contains(next) {
            tokens.extend(characters.next().filter(|c| !c.is_whitespace()).map(Token::Mark));
        } else if let Some(text) = quoted(&mut characters)? {
            tokens.push(Token::Data(Data::Text(text)));
        } else if characters.next_if_eq(&'@').is_some() {
            let path = quoted(&mut characters)?;
            let path =
                path.unwrap_or_else(|| until(&mut characters, |c| ",);".contains(c)).trim().to_owned());
            tokens.push(Token::Data(Data::File(read(&path)?)));
        } else {
            tokens.push(Token::Word(until(&mut characters, ends_word)));
        }
    }
    Ok(tokens)
}

fn until(characters: &mut Peekable<Chars<'_>>, is_end: impl Fn(char) -> bool) -> String {
    std::iter::from_fn(|| characters.next_if(|&c| !is_end(c))).collect()
}

/// The text within quotes, if those come next.
fn quoted(characters: &mut Peekable<Chars<'_>>) -> Result<Option<String>> {
    let Some(quote) = characters.next_if(|&c| QUOTES.contains(c)) else { return Ok(None) };
    let mut text = String::new();
    loop {
        text.push(match characters.next().with_context(|| format!("a text lacks its closing {quote}"))? {
            end if end == quote => return Ok(Some(text)),
            '\\' => match characters.next() {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some('0') => '\0',
                Some(itself @ ('\\' | '"' | '\'')) => itself,
                _ => bail!(r#"the escapes in a text are \n, \r, \t, \0, \\, \" and \'"#),
            },
            other => other,
        });
    }
}

fn statement(tokens: &[Token]) -> Result<Statement> {
    let (mut names, mut rest) = (Vec::new(), tokens);
    if let Some(equals) = tokens.iter().position(|token| *token == Token::Mark('=')) {
        for name in tokens[..equals].split(|token| *token == Token::Mark(',')) {
            match name {
                [Token::Word(name)] if !is_number(name) && name != "null" => names.push(name.clone()),
                _ => bail!("only names go before `=`, as in 'p, n = @input.bin'"),
            }
        }
        rest = &tokens[equals + 1..];
    }
    let value = sum(&mut rest, 0)?;
    ensure!(rest.is_empty(), "{} is unexpected; write calls as in 'f(1, 2); g()'", shown(rest));
    Ok(Statement { names, value })
}

fn sum(tokens: &mut &[Token], depth: usize) -> Result<Expression> {
    ensure!(depth < MOST_NESTING, "the calls are nested too deeply; keep a result in a variable");
    let mut terms = vec![term(tokens, depth)?];
    while skip(tokens, '+') {
        terms.push(term(tokens, depth)?);
    }
    Ok(if terms.len() == 1 { terms.remove(0) } else { Expression::Sum(terms) })
}

fn term(tokens: &mut &[Token], depth: usize) -> Result<Expression> {
    let found = shown(tokens);
    let word = match tokens.split_off_first() {
        Some(Token::Word(word)) => word.clone(),
        Some(Token::Data(data)) => return Ok(Expression::Data(data.clone())),
        _ => bail!("a value is missing before {found}"),
    };
    if !skip(tokens, '(') {
        return Ok(Expression::Word(word));
    }
    let mut arguments = Vec::new();
    while !skip(tokens, ')') {
        let has_more = !tokens.is_empty() && (arguments.is_empty() || skip(tokens, ','));
        ensure!(has_more, "the call of {word} lacks a `,` or `)` before {}", shown(tokens));
        arguments.push(sum(tokens, depth + 1)?);
    }
    Ok(Expression::Call(word, arguments))
}

fn skip(tokens: &mut &[Token], mark: char) -> bool {
    tokens.first() == Some(&Token::Mark(mark)) && tokens.split_off_first().is_some()
}

fn shown(tokens: &[Token]) -> String {
    match tokens.first() {
        Some(Token::Word(word)) => format!("`{word}`"),
        Some(Token::Mark(mark)) => format!("`{mark}`"),
        Some(Token::Data(_)) => "a text or file".to_owned(),
        None => "the end".to_owned(),
    }
}

pub(super) fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c)) || ["inf", "nan"].contains(&word)
}

/// In decimal or hexadecimal.
pub(super) fn integer(word: &str) -> Option<i128> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    let digits = digits.replace('_', "").to_ascii_lowercase();
    let (radix, digits) = digits.strip_prefix("0x").map_or((10, &*digits), |digits| (16, digits));
    Some(sign * i128::from(u64::from_str_radix(digits, radix).ok()?))
}
