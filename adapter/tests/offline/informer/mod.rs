mod cache;
mod downstream;
mod faults;
mod log;
mod memory;
mod sharing;
pub mod stand_in;
