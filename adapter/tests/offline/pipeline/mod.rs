//! Each rule of the pipeline, through the library.

mod behaviour;
mod cost;
mod deletion;
mod gates;
mod isolation;
mod replicas;
mod rig;
mod secondary;
mod sentinels;
mod settings;
mod stress;
mod timers;
mod workers;
