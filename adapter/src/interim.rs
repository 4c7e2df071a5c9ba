//! Stands in for the core's `Sentinels` until the core is there.
#![allow(missing_docs)]

#[derive(Clone, Copy, Debug)]
pub struct SentinelNames(&'static [String]);

impl SentinelNames {
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(names.into_iter().map(|name| name.as_ref().to_owned()).collect::<Vec<_>>().leak())
    }
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Sentinels(std::collections::BTreeMap<String, String>);

impl Sentinels {
    pub fn new() -> Self {
        Self::default()
    }
    pub fn from_bits(names: SentinelNames, bits: u64) -> Self {
        names
            .0
            .iter()
            .enumerate()
            .map(|(i, name)| (name, (bits >> i & 1 == 1).to_string()))
            .collect()
    }
    pub fn insert(&mut self, name: impl Into<String>, text: impl Into<String>) {
        self.0.insert(name.into(), text.into());
    }
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.parse().ok()
    }
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, text)| (&**name, &**text))
    }
    pub fn len(&self) -> usize {
        self.0.len()
    }
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<N: Into<String>, T: Into<String>> FromIterator<(N, T)> for Sentinels {
    fn from_iter<I: IntoIterator<Item = (N, T)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, text)| (name.into(), text.into())).collect())
    }
}
