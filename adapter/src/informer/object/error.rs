use super::scan::Syntax;

/// Why some bytes are not an object, or an object is not of the type that was asked for.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Cause);

#[derive(Clone, Debug, thiserror::Error)]
enum Cause {
    #[error("the JSON is cut short after {offset} bytes")]
    Truncated { offset: usize },
    #[error("invalid JSON at byte {offset}: expected {expected}")]
    Syntax { offset: usize, expected: &'static str },
    #[error("cannot decode {}: {reason}", key.as_deref().unwrap_or("an object"))]
    Invalid { key: Option<String>, reason: String },
}

impl Error {
    pub(crate) fn invalid(key: Option<String>, reason: impl Into<String>) -> Self {
        Self(Cause::Invalid { key, reason: reason.into() })
    }

    /// For JSON that is malformed or cut short, the offset of the first byte that is wrong or missing.
    pub fn offset(&self) -> Option<usize> {
        match self.0 {
            Cause::Truncated { offset } | Cause::Syntax { offset, .. } => Some(offset),
            Cause::Invalid { .. } => None,
        }
    }

    /// The object's key, if that much could be read.
    pub fn key(&self) -> Option<&str> {
        match &self.0 {
            Cause::Invalid { key, .. } => key.as_deref(),
            _ => None,
        }
    }
}

impl From<Syntax> for Error {
    fn from(Syntax { offset, expected, truncated }: Syntax) -> Self {
        Self(if truncated {
            Cause::Truncated { offset }
        } else {
            Cause::Syntax { offset, expected }
        })
    }
}
