//! The examples in the manual.

/// The text of each fenced block of `language` in `page`, a path from the repository's root. There
/// must be one.
pub fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let text =
        std::fs::read_to_string(format!("{}/../{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    let found = fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    let found: Vec<_> = found.map(str::to_owned).collect();
    assert!(!found.is_empty(), "{page} has no {language} block");
    found
}
