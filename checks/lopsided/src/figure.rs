//! What a scene measures, and how much of it is too much.

/// The larger size is at least eight times the smaller, so a cost that follows the size is far past this.
const GROWTH: f64 = 1.5;

/// A measured value, which may not pass a fixed bound, or else may not grow with the scene's size.
pub struct Figure {
    pub name: String,
    pub value: f64,
    flat: bool,
    /// The bound. For a flat figure, what it may gain beyond [`GROWTH`].
    allowed: f64,
}

impl Figure {
    fn flat(name: String, value: f64, allowed: f64) -> Self {
        Self { name, value, flat: true, allowed }
    }

    /// The steps for each of `times` things.
    pub fn steps(what: &str, steps: u64, times: u64) -> Self {
        Self::flat(format!("steps {what}"), steps as f64 / times as f64, 10.0)
    }

    /// The steps of a single call, which may happen to be the one that does a bounded chore for all.
    pub fn steps_once(what: &str, steps: u64) -> Self {
        Self::flat(format!("steps {what}"), steps as f64, 100_000.0)
    }

    /// Memory is allocated in pages, so a few more of those are no growth.
    pub fn bytes(what: &str, bytes: i64) -> Self {
        Self::flat(format!("bytes {what}"), bytes as f64, 65_536.0)
    }

    /// A freed slot or a ready item wakes one sleeper. One that it is no use to passes that on.
    pub fn wake_ups(what: &str, wake_ups: u64, times: u64) -> Self {
        Self::at_most(&format!("wake-ups {what}"), wake_ups as f64 / times as f64, 4.0)
    }

    pub fn at_most(name: &str, value: f64, allowed: f64) -> Self {
        Self { name: name.to_owned(), value, flat: false, allowed }
    }

    /// What is wrong, given the same figure at the larger size.
    pub fn fault(&self, larger: &Self) -> Option<String> {
        let (name, before, after) = (&self.name, self.value, larger.value);
        if self.flat {
            let grew = after > GROWTH * before.max(0.0) + self.allowed;
            return grew.then(|| format!("{name} grew from {before:.1} to {after:.1}"));
        }
        let over = [larger, self].into_iter().find(|figure| figure.value > figure.allowed)?;
        Some(format!("{name}: {:.1}, and at most {} may be", over.value, over.allowed))
    }

    pub fn encode(&self) -> String {
        format!("{}\t{}\t{}\t{}", self.name, self.value, self.flat, self.allowed)
    }

    pub fn decode(line: &str) -> Result<Self, String> {
        let mut fields = line.split('\t');
        let mut parse = || {
            Some(Self {
                name: fields.next()?.to_owned(),
                value: fields.next()?.parse().ok()?,
                flat: fields.next()?.parse().ok()?,
                allowed: fields.next()?.parse().ok()?,
            })
        };
        parse().ok_or_else(|| format!("{line:?} is not a figure"))
    }
}
