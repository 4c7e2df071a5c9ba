//! Go's `printf`. Where Go would print `%!d(string=x)` into the result, this fails instead.

use std::sync::LazyLock;

use regex::Regex;

use crate::expr::value::{LONGEST_TEXT, Value, too_long};

const WIDEST: usize = 4096;

pub(super) fn printf(format: &str, arguments: &[Value]) -> Result<String, String> {
    let mut out = String::new();
    let mut arguments = arguments.iter();
    let mut rest = format;
    while let Some((text, tail)) = rest.split_once('%') {
        out.push_str(text);
        let (verb, tail) = Verb::read(tail)?;
        rest = tail;
        if verb.letter == '%' {
            out.push('%');
            continue;
        }
        let argument = arguments.next().ok_or_else(|| format!("no value for %{}", verb.letter))?;
        verb.write(argument, &mut out)?;
        if out.len() > LONGEST_TEXT {
            return Err(too_long());
        }
    }
    if arguments.next().is_some() {
        return Err("there are more values than % verbs".into());
    }
    Ok(out + rest)
}

/// Checks a format that is known at load against the number of values that it will get.
pub(super) fn check(format: &str, values: usize) -> Result<(), String> {
    printf(format, &vec![Value::Missing; values]).map(drop)
}

struct Verb<'f> {
    flags: &'f str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

impl<'f> Verb<'f> {
    fn read(text: &'f str) -> Result<(Self, &'f str), String> {
        let size = |text: &'f str| {
            let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
            match &text[..text.len() - rest.len()] {
                "" => Some(0),
                digits => digits.parse().ok().filter(|size| *size <= WIDEST),
            }
            .map(|size| (size, rest))
            .ok_or_else(|| format!("a width or precision is over {WIDEST}"))
        };
        let rest = text.trim_start_matches(['-', '+', '0', ' ']);
        let flags = &text[..text.len() - rest.len()];
        let (width, rest) = size(rest)?;
        let (precision, rest) = match rest.strip_prefix('.') {
            Some(rest) => size(rest).map(|(size, rest)| (Some(size), rest))?,
            None => (None, rest),
        };
        let letter = rest.chars().next().ok_or("the format ends in %")?;
        Ok((Self { flags, width, precision, letter }, &rest[letter.len_utf8()..]))
    }

    fn write(&self, value: &Value, out: &mut String) -> Result<(), String> {
        let (mut negative, mut zeros) = (None, self.flags.contains('0'));
        let body = match (self.letter, value) {
            ('x' | 'X', _) if let Some(text) = value.as_text() => {
                let bytes = text.bytes().take(self.precision.unwrap_or(usize::MAX));
                let between = if self.flags.contains(' ') { " " } else { "" };
                bytes.map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(between)
            }
            ('d' | 'x' | 'X' | 'o' | 'b', _) | ('v', Value::Int(_)) => {
                let number = value.whole()?;
                let (size, least) = (number.unsigned_abs(), self.precision.unwrap_or(1));
                negative = Some(number < 0).filter(|_| (size, least) != (0, 0));
                zeros &= self.precision.is_none();
                match self.letter {
                    _ if negative.is_none() => String::new(),
                    'd' | 'v' => format!("{size:0least$}"),
                    'o' => format!("{size:0least$o}"),
                    'b' => format!("{size:0least$b}"),
                    _ => format!("{size:0least$x}"),
                }
            }
            ('f' | 'e', _) | ('v', Value::Float(_)) => {
                let number = value.float()?;
                negative = Some(number.is_sign_negative());
                let (size, places) = (number.abs(), self.precision.unwrap_or(6));
                match (self.letter, self.precision) {
                    ('f', _) => format!("{size:.places$}"),
                    ('e', _) => with_exponent(size, places, false),
                    (_, None) => size.to_string(),
                    (_, Some(digits)) => with_exponent(size, digits.max(1) - 1, true),
                }
            }
            ('v', Value::Bool(_)) | ('t', _) => value.boolean()?.to_string(),
            ('s' | 'v' | 'q', _) => {
                let text = value.text();
                let text = text.chars().take(self.precision.unwrap_or(usize::MAX));
                if self.letter == 'q' {
                    quoted(text, self.flags.contains('+'))
                } else {
                    text.collect()
                }
            }
            (other, _) => {
                return Err(format!("%{other} is not one of %s %v %q %t %d %f %e %x %X %o %b"));
            }
        };
        let body = if self.letter == 'X' { body.to_uppercase() } else { body };
        let sign = match negative {
            Some(true) => "-",
            Some(false) if self.flags.contains('+') && self.letter != 'v' => "+",
            Some(false) if self.flags.contains(' ') => " ",
            _ => "",
        };
        let gap = self.width.saturating_sub(sign.len() + body.chars().count());
        out.push_str(&if self.flags.contains('-') {
            [sign, &body, &" ".repeat(gap)].concat()
        } else if zeros {
            [sign, &"0".repeat(gap), &body].concat()
        } else {
            [&" ".repeat(gap), sign, &body].concat()
        });
        Ok(())
    }
}

/// `1.50e+03`. If `compact`, it drops the last zeros, and the exponent where that is shorter.
fn with_exponent(size: f64, places: usize, compact: bool) -> String {
    let text = format!("{size:.places$e}");
    let (mut digits, power) = text.split_once('e').unwrap_or((&text, "0"));
    let power: i32 = power.parse().unwrap_or(0);
    if compact && (-4..=places as i32).contains(&power) {
        let plain = format!("{size:.*}", (places as i32 - power) as usize);
        return without_last_zeros(&plain).into();
    } else if compact {
        digits = without_last_zeros(digits);
    }
    format!("{digits}e{power:+03}")
}

fn without_last_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// As a string in Go's source.
fn quoted(text: impl Iterator<Item = char>, ascii_only: bool) -> String {
    static PRINTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\pL\pM\pN\pP\pS]").expect("it is valid"));
    let mut out = String::from('"');
    for character in text {
        let code = u32::from(character);
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\x07'..='\r' => out.extend(['\\', b"abtnvfr"[code as usize - 7].into()]),
            ' '..='~' => out.push(character),
            '\0'..='\x7f' => out += &format!("\\x{code:02x}"),
            _ if !ascii_only && PRINTS.is_match(character.encode_utf8(&mut [0; 4])) => {
                out.push(character)
            }
            '\0'..='\u{ffff}' => out += &format!("\\u{code:04x}"),
            _ => out += &format!("\\U{code:08x}"),
        }
    }
    out + "\""
}
