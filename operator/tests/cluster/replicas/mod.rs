//! Replicas in separate processes: Leases, shards, signals and chaos.

mod audit;
mod blocked;
mod chaos;
mod election;
mod logs;
mod replica;
mod resuming;
mod sharding;
mod shutdown;
mod upgrade;
