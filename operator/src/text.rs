//! Text on its way in from files, and on its way out to terminals.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
pub(crate) use keyq_serve::internal::Escaped;

/// Reads UTF-8 or UTF-16, with or without a byte-order mark, as UTF-8.
///
/// Input that is not UTF-16 passes through unchecked, so that the caller can name the line of a
/// bad byte.
pub(crate) fn utf8_reader(mut input: impl Read) -> io::Result<impl Read> {
    let mut head = Vec::new();
    input.by_ref().take(4).read_to_end(&mut head)?;
    let unreadable = |why| Err(io::Error::new(io::ErrorKind::InvalidData, why));
    let encoding = match head[..] {
        [0xFF, 0xFE, 0, 0] | [0, 0, 0xFE, 0xFF] | [1..=0xFF, 0, 0, 0] | [0, 0, 0, 1..=0xFF] => {
            return unreadable("it is UTF-32; save it as UTF-8");
        }
        [0x1F, 0x8B, ..] => return unreadable("it is compressed; unpack it with gunzip or zcat"),
        // YAML and JSON start with an ASCII character, which gives UTF-16 away.
        [1..=0xFF, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0, 1..=0xFF, ..] => Some(encoding_rs::UTF_16BE),
        _ => None,
    };
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(Cursor::new(head).chain(input)))
}

/// The start of `text`, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// "1 event", "2 events".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The candidate within a few keystrokes of `word`. Case, `_` and `-` count for nothing.
pub(crate) fn nearest<'c>(
    word: &str,
    candidates: impl Iterator<Item = &'c str>,
) -> Option<&'c str> {
    let fold = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let word = fold(word);
    let allowed = (word.len() / 3).clamp(1, 4);
    candidates
        .map(|candidate| (fold(candidate), candidate))
        .filter(|(folded, _)| folded.len().abs_diff(word.len()) <= allowed)
        .map(|(folded, candidate)| (strsim::osa_distance(&word, &folded), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
