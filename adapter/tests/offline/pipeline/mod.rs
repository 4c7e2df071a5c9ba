//! Each rule of the pipeline, through the library.

mod batches;
mod behaviour;
mod cost;
mod deletion;
mod fairness;
mod freshness;
mod gates;
mod isolation;
mod names;
mod replicas;
mod rig;
mod secondary;
mod sentinels;
mod settings;
mod stress;
mod timers;
mod workers;
