//! `process_*`, as Prometheus' own clients name them, and the log's losses.

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;

use super::outlet::STANDARD_ERROR;

#[derive(Debug)]
pub(super) struct Process;

impl Collector for Process {
    fn encode(&self, mut page: DescriptorEncoder) -> fmt::Result {
        let now = metrics_process::collector::collect();
        if let Some(seconds) = now.cpu_seconds_total {
            sample(&mut page, "process_cpu_seconds", "CPU time used", ConstCounter::new(seconds))?;
        }
        for (name, help, value) in [
            ("process_resident_memory_bytes", "Resident memory", now.resident_memory_bytes),
            ("process_virtual_memory_bytes", "Virtual memory", now.virtual_memory_bytes),
            ("process_open_fds", "Open file descriptors", now.open_fds),
            ("process_max_fds", "The limit on them", now.max_fds),
            ("process_threads", "Threads", now.threads),
            ("process_start_time_seconds", "Start time, since 1970", now.start_time_seconds),
        ] {
            if let Some(value) = value {
                sample(&mut page, name, help, ConstGauge::new(value as f64))?;
            }
        }
        let lost = ConstCounter::new(STANDARD_ERROR.lost());
        sample(&mut page, "keyq_log_lines_lost", "Log lines that found no reader", lost)
    }
}

fn sample(
    page: &mut DescriptorEncoder,
    name: &str,
    help: &str,
    value: impl EncodeMetric,
) -> fmt::Result {
    value.encode(page.encode_descriptor(name, help, None, value.metric_type())?)
}
