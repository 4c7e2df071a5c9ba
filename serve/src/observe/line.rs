//! Makes each log line safe to print: one line, of bounded length, and still JSON if it was.

use serde_json::Value;

use crate::text::Escaped;

/// Container runtimes split a longer line in two.
const LONGEST_LINE: usize = 16_000;
/// In a JSON line that is too long, each text is cut to this.
const LONGEST_VALUE: usize = 2_000;

/// Escapes control characters, so that text from an object cannot pose as a line of its own.
pub(super) fn text(line: &[u8]) -> Vec<u8> {
    let line = String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(line));
    let mut line = Escaped(&line).to_string();
    cut(&mut line, LONGEST_LINE);
    line.push('\n');
    line.into()
}

pub(super) fn json(line: &[u8]) -> Vec<u8> {
    if line.len() <= LONGEST_LINE {
        return line.into();
    }
    let Ok(value) = serde_json::from_slice::<Value>(line) else { return text(line) };
    // Many values, or many escapes, can make a line too long although each value is short.
    let mut longest = LONGEST_VALUE;
    loop {
        let mut shorter = value.clone();
        cut_values(&mut shorter, longest);
        let line = format!("{shorter}\n");
        if line.len() <= LONGEST_LINE || longest < 50 {
            return line.into();
        }
        longest /= 4;
    }
}

fn cut_values(value: &mut Value, longest: usize) {
    match value {
        Value::String(text) => cut(text, longest),
        Value::Object(fields) => fields.values_mut().for_each(|field| cut_values(field, longest)),
        _ => {}
    }
}

fn cut(text: &mut String, longest: usize) {
    if text.len() > longest {
        let kept = text.floor_char_boundary(longest);
        let note = format!("… ({} bytes cut)", text.len() - kept);
        text.replace_range(kept.., &note);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_line_of_text_is_cut_and_says_so() {
        let line =
            String::from_utf8(text(format!("x{}\n", "é".repeat(40_000)).as_bytes())).unwrap();
        assert!(line.len() < 16_100 && line.ends_with("é… (64002 bytes cut)\n"), "{}", line.len());
    }

    #[test]
    fn a_long_line_of_json_stays_json_and_keeps_its_short_values() {
        for filler in ["x", "\u{1}"] {
            let long = filler.repeat(80_000);
            let line =
                json!({"message": "failed", "error": long, "span": {"key": "a/b", "v": long}});
            let line = json(format!("{line}\n").as_bytes());
            let value: Value = serde_json::from_slice(&line).unwrap();
            assert!(line.len() <= LONGEST_LINE);
            assert_eq!(
                (&value["message"], &value["span"]["key"]),
                (&json!("failed"), &json!("a/b"))
            );
            assert!(value["error"].as_str().unwrap().ends_with(" bytes cut)"));
        }
    }
}
