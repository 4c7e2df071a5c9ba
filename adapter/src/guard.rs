//! Keeps a panic in user code from reaching a watch or a worker.

use std::{
    any::Any,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, MutexGuard, PoisonError},
};

/// What user code said as it panicked.
#[derive(Debug, thiserror::Error)]
#[error("it panicked: {0}")]
pub(crate) struct Panic(String);

impl From<Box<dyn Any + Send>> for Panic {
    fn from(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").into();
        // The payload's `Drop` is user code too.
        std::mem::forget(catch_unwind(AssertUnwindSafe(move || drop(payload))));
        Self(text)
    }
}

#[inline]
pub(crate) fn guarded<T>(call: impl FnOnce() -> T) -> Result<T, Panic> {
    catch_unwind(AssertUnwindSafe(call)).map_err(Panic::from)
}

/// Writes what user code has to say, or that it panicked instead.
pub(crate) fn write_guarded(
    f: &mut fmt::Formatter<'_>,
    words: impl FnOnce() -> String,
) -> fmt::Result {
    match guarded(words) {
        Ok(words) => f.write_str(&words),
        Err(panic) => write!(f, "(it cannot be put into words: {panic})"),
    }
}

/// Every lock here guards data that is whole between any two statements, so poison means nothing.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
