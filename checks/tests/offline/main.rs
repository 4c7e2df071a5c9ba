//! The bounded share of each check. `KEYQ_SCALE` multiplies it, and `KEYQ_SEED` picks other seeds.

mod model;
