//! The bounded share of each check. `KEYQ_SCALE` multiplies it, and `KEYQ_SEED` picks other seeds.

mod client_go;
#[cfg(target_os = "linux")]
mod freeze;
mod histories;
#[cfg(target_os = "linux")]
mod lopsided;
mod model;
mod soak;

#[global_allocator]
static ALLOCATOR: keyq_checks::heap::Watched = keyq_checks::heap::Watched;
