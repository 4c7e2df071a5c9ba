//! Go's `printf`. Where Go would print `%!d(string=x)` into the result, this fails instead.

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
        let mut negative = None;
        let body = match (self.letter, value.as_text()) {
            ('x' | 'X', Some(text)) => text.bytes().map(|b| format!("{b:02x}")).collect(),
            ('d' | 'x' | 'X' | 'o' | 'b', _) => {
                let number = value.whole()?;
                negative = Some(number < 0);
                let (size, least) = (number.unsigned_abs(), self.precision.unwrap_or(0));
                match self.letter {
                    'd' => format!("{size:0least$}"),
                    'o' => format!("{size:0least$o}"),
                    'b' => format!("{size:0least$b}"),
                    _ => format!("{size:0least$x}"),
                }
            }
            ('f' | 'e', _) => {
                let number = value.float()?;
                negative = Some(number < 0.0);
                let (size, places) = (number.abs(), self.precision.unwrap_or(6));
                if self.letter == 'f' {
                    format!("{size:.places$}")
                } else {
                    let text = format!("{size:.places$e}");
                    let (digits, power) = text.split_once('e').unwrap_or((&text, "0"));
                    format!("{digits}e{:+03}", power.parse::<i32>().unwrap_or(0))
                }
            }
            ('s' | 'v', _) => {
                value.text().chars().take(self.precision.unwrap_or(usize::MAX)).collect()
            }
            ('q', _) => serde_json::Value::from(value.text()).to_string(),
            ('t', _) => value.boolean()?.to_string(),
            (other, _) => {
                return Err(format!("%{other} is not one of %s %v %q %t %d %f %e %x %X %o %b"));
            }
        };
        let body = if self.letter == 'X' { body.to_uppercase() } else { body };
        let sign = match negative {
            Some(true) => "-",
            Some(false) if self.flags.contains('+') => "+",
            Some(false) if self.flags.contains(' ') => " ",
            _ => "",
        };
        let gap = self.width.saturating_sub(sign.len() + body.chars().count());
        out.push_str(&if self.flags.contains('-') {
            [sign, &body, &" ".repeat(gap)].concat()
        } else if self.flags.contains('0') {
            [sign, &"0".repeat(gap), &body].concat()
        } else {
            [&" ".repeat(gap), sign, &body].concat()
        });
        Ok(())
    }
}
