//! A lock-free keyed work queue.
