//! What this process has used.

use std::mem::MaybeUninit;

fn usage() -> libc::rusage {
    let mut usage = MaybeUninit::zeroed();
    // SAFETY: the pointer is to a whole `rusage`, for which all zeroes are a valid value too.
    unsafe {
        libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr());
        usage.assume_init()
    }
}

/// User and system time of all threads, in nanoseconds.
pub fn cpu_ns() -> f64 {
    let usage = usage();
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|time| time.tv_sec as f64 * 1e9 + time.tv_usec as f64 * 1e3)
        .sum()
}

/// The largest resident set so far. `getrusage` would count the parent's from before the `exec`.
pub fn peak_rss_bytes() -> Result<f64, String> {
    let status = std::fs::read_to_string("/proc/self/status")
        .map_err(|error| format!("peak RSS: {error}"))?;
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    kib.map(|kib: f64| kib * 1024.0).ok_or_else(|| "/proc/self/status has no VmHWM".into())
}

/// Live heap, with the allocator's headers and rounding, as Go's `HeapAlloc` has its size classes.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn heap_bytes() -> Result<f64, String> {
    // SAFETY: the call takes no arguments, and locks each arena as it reads it.
    let info = unsafe { libc::mallinfo2() };
    Ok((info.uordblks + info.hblkhd) as f64)
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn heap_bytes() -> Result<f64, String> {
    Err("measuring the heap needs glibc".into())
}
