//! Cuts a template into plain text and the tokens of each `{{ action }}`.

use std::borrow::Cow;

use crate::expr::value::Value;

#[derive(Debug)]
pub(in crate::expr) enum Piece<'s> {
    Text(&'s str),
    /// Its tokens, and its source for messages.
    Action(Vec<Token<'s>>, &'s str),
}

#[derive(Clone, Debug)]
pub(in crate::expr) enum Token<'s> {
    /// `.` or `.a.b`: the keys, if any.
    Dot(Vec<&'s str>),
    /// `$`, `$x` or `$x.a.b`.
    Variable(&'s str, Vec<&'s str>),
    /// `name` or `name.a.b`.
    Word(&'s str, Vec<&'s str>),
    Literal(Value<'static>),
    Open,
    /// `)` or `).a.b`.
    Close(Vec<&'s str>),
    Pipe,
    Comma,
    Declare,
    Assign,
}

const NO_BREAK: &str = "it has a no-break space; use plain ones";

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n')
}

pub(in crate::expr) fn is_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

pub(in crate::expr) fn lex(source: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    let mut lexer = Lexer { rest: source };
    while let Some(at) = lexer.rest.find("{{") {
        let (mut text, action) = lexer.rest.split_at(at);
        lexer.rest = &action[2..];
        if lexer.rest.strip_prefix('-').is_some_and(|rest| rest.starts_with(is_space)) {
            lexer.rest = &lexer.rest[1..];
            text = text.trim_end_matches(is_space);
        }
        if !text.is_empty() {
            pieces.push(Piece::Text(text));
        }
        let (tokens, trim) = lexer.action().map_err(|why| {
            let shown = action.find("}}").map_or(action, |end| &action[..end + 2]);
            super::located(shown, &why)
        })?;
        if let Some(tokens) = tokens {
            pieces.push(Piece::Action(tokens, &action[..action.len() - lexer.rest.len()]));
        }
        if trim {
            lexer.rest = lexer.rest.trim_start_matches(is_space);
        }
    }
    if !lexer.rest.is_empty() {
        pieces.push(Piece::Text(lexer.rest));
    }
    Ok(pieces)
}

struct Lexer<'s> {
    rest: &'s str,
}

impl<'s> Lexer<'s> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'s str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Reads through `}}`. Gives the tokens (none for a comment), and whether it ended in `-}}`.
    fn action(&mut self) -> Result<(Option<Vec<Token<'s>>>, bool), String> {
        self.take(is_space);
        let comment = self.eat("/*");
        if comment {
            self.rest = self.rest.split_once("*/").ok_or("the comment has no closing */")?.1;
        }
        let mut tokens = Vec::new();
        loop {
            let spaced = !self.take(is_space).is_empty();
            let trim = spaced && self.eat("-}}");
            if trim || self.eat("}}") {
                return Ok(((!comment).then_some(tokens), trim));
            }
            if comment {
                return Err("a comment must be followed by }}".into());
            }
            tokens.push(self.token()?);
        }
    }

    fn token(&mut self) -> Result<Token<'s>, String> {
        let first = self.rest.chars().next().ok_or("there is no closing }}")?;
        let marks = [
            ("(", Token::Open),
            ("|", Token::Pipe),
            (",", Token::Comma),
            (":=", Token::Declare),
            ("=", Token::Assign),
        ];
        if self.rest.starts_with("==") {
            return Err("there is no ==: write eq A B".into());
        }
        if let Some((_, token)) = marks.into_iter().find(|(mark, _)| self.eat(mark)) {
            return Ok(token);
        }
        let digit_next = self.rest[first.len_utf8()..].starts_with(|c: char| c.is_ascii_digit());
        let token = match first {
            '0'..='9' | '+' | '-' => Token::Literal(self.number()?),
            '.' if digit_next => Token::Literal(self.number()?),
            '"' => Token::Literal(Value::Text(Cow::Owned(self.quoted()?))),
            '`' => {
                let (text, rest) = self.rest[1..].split_once('`').ok_or("a ` is never closed")?;
                self.rest = rest;
                Token::Literal(Value::Text(Cow::Owned(text.replace('\r', ""))))
            }
            '\'' => return Err("text goes in double quotes or backticks".into()),
            '.' => {
                let keys = self.keys();
                if keys.is_empty() {
                    self.eat(".");
                }
                Token::Dot(keys)
            }
            _ if self.eat(")") => Token::Close(self.keys()),
            _ if self.eat("$") => Token::Variable(self.take(is_word), self.keys()),
            _ if is_word(first) => Token::Word(self.take(is_word), self.keys()),
            '\u{a0}' => return Err(NO_BREAK.into()),
            '}' => return Err("there is no closing }}".into()),
            _ => return Err(format!("unexpected {first:?}")),
        };
        match self.rest.chars().next() {
            Some(next @ ('-' | '/' | '[')) => Err(format!(
                "unexpected {next:?}: for such a key or a list's item write index .a \"key\", or index .a 0"
            )),
            Some('\u{a0}') => Err(NO_BREAK.into()),
            Some(next) if !is_space(next) && !"|,:=)}(".contains(next) => {
                Err(format!("unexpected {next:?}"))
            }
            _ => Ok(token),
        }
    }

    fn keys(&mut self) -> Vec<&'s str> {
        let mut keys = Vec::new();
        while self.rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_word)) {
            self.eat(".");
            keys.push(self.take(is_word));
        }
        keys
    }

    fn number(&mut self) -> Result<Value<'static>, String> {
        let text = self.take(|c| c.is_ascii_alphanumeric() || "+-._".contains(c));
        let plain = text.replace('_', "").to_ascii_lowercase();
        let (sign, digits) = plain.split_at(usize::from(plain.starts_with(['+', '-'])));
        let octal = digits.len() > 1 && digits.bytes().all(|b| b.is_ascii_digit());
        let based = [("0x", 16), ("0o", 8), ("0b", 2)]
            .into_iter()
            .chain(octal.then_some(("0", 8)))
            .find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)));
        match based {
            Some((digits, radix)) => {
                i64::from_str_radix(&format!("{sign}{digits}"), radix).ok().map(Value::Int)
            }
            None => Value::parse_number(&plain),
        }
        .ok_or_else(|| format!("{text:?} is not a number"))
    }

    fn quoted(&mut self) -> Result<String, String> {
        let unclosed = "a \" is never closed";
        let mut bytes = Vec::new();
        let mut chars = self.rest[1..].chars();
        loop {
            let character = match chars.next().ok_or(unclosed)? {
                '"' => break,
                '\\' => match chars.next().ok_or(unclosed)? {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    'a' => '\x07',
                    'b' => '\x08',
                    'f' => '\x0c',
                    'v' => '\x0b',
                    same @ ('\\' | '"') => same,
                    kind @ ('x' | 'u' | 'U' | '0'..='3') => {
                        let width = if kind == 'U' { 8 } else { 2 + 2 * usize::from(kind == 'u') };
                        let digits: String = chars.by_ref().take(width).collect();
                        let code = match kind {
                            '0'..='3' => u32::from_str_radix(&format!("{kind}{digits}"), 8),
                            _ => u32::from_str_radix(&digits, 16),
                        };
                        let character = (code.ok().and_then(char::from_u32))
                            .ok_or_else(|| format!("\\{kind}{digits} is not a character"))?;
                        if width == 2 {
                            bytes.push(character as u8);
                            continue;
                        }
                        character
                    }
                    other => return Err(format!("unknown escape \\{other}")),
                },
                other => other,
            };
            bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
        self.rest = chars.as_str();
        // Kubernetes stores only UTF-8, so a byte that is no part of a character is read as Latin-1.
        let mut text = String::new();
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().copied().map(char::from));
        }
        Ok(text)
    }
}
