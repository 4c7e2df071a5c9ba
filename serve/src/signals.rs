//! SIGTERM, SIGINT and SIGHUP: the first asks for a stop, the second ends the process.

use std::io;

use tokio_util::sync::CancellationToken;

/// Cancelled by the first signal. They are awaited on a thread of their own, so that the second
/// works even when reconcilers have blocked every thread of the runtime.
pub fn stop_requested() -> io::Result<CancellationToken> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut next = {
        let _context = runtime.enter();
        listen()?
    };
    let stop = CancellationToken::new();
    let first = stop.clone();
    std::thread::Builder::new().name("keyq-signals".into()).spawn(move || {
        runtime.block_on(next());
        first.cancel();
        std::process::exit(128 + runtime.block_on(next()));
    })?;
    Ok(stop)
}

/// Each call of the result waits for one signal, and gives its number.
#[cfg(unix)]
fn listen() -> io::Result<impl AsyncFnMut() -> i32> {
    use tokio::signal::unix::{SignalKind, signal};
    let (term, int) = (SignalKind::terminate(), SignalKind::interrupt());
    let (mut terms, mut ints) = (signal(term)?, signal(int)?);
    let hup = SignalKind::hangup();
    let mut hups = (!is_ignored(hup.as_raw_value())).then(|| signal(hup)).transpose()?;
    Ok(async move || {
        // A terminal that closes sends it twice, so it never counts as the second signal.
        let hups = hups.take();
        let hung_up = async { hups?.recv().await };
        tokio::select! {
            Some(()) = hung_up => hup.as_raw_value(),
            _ = terms.recv() => term.as_raw_value(),
            _ = ints.recv() => int.as_raw_value(),
        }
    })
}

/// Whether the process was started deaf to a signal, as by `nohup`. Only Linux says.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

#[cfg(windows)]
fn listen() -> io::Result<impl AsyncFnMut() -> i32> {
    const SIGINT: i32 = 2;
    let mut presses = tokio::signal::windows::ctrl_c()?;
    Ok(async move || presses.recv().await.map_or(SIGINT, |()| SIGINT))
}
