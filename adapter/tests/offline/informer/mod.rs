mod cache;
mod faults;
mod log;
mod sharing;
pub mod stand_in;
