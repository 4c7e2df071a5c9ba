//! Replicas in separate processes: Leases, shards, signals and chaos.

mod chaos;
mod election;
mod logs;
mod proxy;
mod replica;
mod sharding;
mod shutdown;
