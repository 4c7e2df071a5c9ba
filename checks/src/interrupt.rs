//! Stops a thread between any two instructions, with a timer's signal.

use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::Once;
use std::time::Duration;

thread_local! {
    static ACTION: Cell<Option<*const dyn Fn()>> = const { Cell::new(None) };
}

extern "C" fn handle(_: libc::c_int) {
    // SAFETY: `errno` is this thread's, and the action is set only while `with` borrows it.
    unsafe {
        let errno = *libc::__errno_location();
        if let Some(action) = ACTION.get() {
            (*action)();
        }
        *libc::__errno_location() = errno;
    }
}

/// A timer that interrupts the thread which made it.
pub struct Interrupter(libc::timer_t);

impl Interrupter {
    /// Runs `body`, during which each expiry of the timer runs `action` in a signal handler.
    ///
    /// # Safety
    /// `action` is async-signal-safe: it neither allocates, locks nor panics.
    pub unsafe fn with<R>(action: &dyn Fn(), body: impl FnOnce(&Self) -> R) -> R {
        static INSTALL: Once = Once::new();
        // libFuzzer has its own uses for SIGALRM and the SIGUSRs.
        let signal = libc::SIGRTMIN() + 1;
        // SAFETY: zeroes are valid for these C structures, and `Drop` withdraws the action before its
        // borrow ends.
        let timer = unsafe {
            INSTALL.call_once(|| {
                let mut handler: libc::sigaction = std::mem::zeroed();
                handler.sa_sigaction = handle as extern "C" fn(libc::c_int) as usize;
                handler.sa_flags = libc::SA_RESTART;
                assert_eq!(libc::sigaction(signal, &handler, null_mut()), 0);
            });
            let mut event: libc::sigevent = std::mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = signal;
            event.sigev_notify_thread_id = libc::gettid();
            let mut timer = null_mut();
            let made = libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer);
            assert_eq!(made, 0, "no timer: {}", std::io::Error::last_os_error());
            ACTION.set(Some(std::mem::transmute::<&dyn Fn(), &'static dyn Fn()>(action)));
            Self(timer)
        };
        body(&timer)
    }

    /// Interrupts once, after `delay`. Zero calls that off.
    pub fn after(&self, delay: Duration) {
        // SAFETY: zeroes are a valid `itimerspec`, and the timer exists.
        unsafe {
            let mut when: libc::itimerspec = std::mem::zeroed();
            when.it_value.tv_sec = delay.as_secs() as _;
            when.it_value.tv_nsec = delay.subsec_nanos() as _;
            libc::timer_settime(self.0, 0, &when, null_mut());
        }
    }
}

impl Drop for Interrupter {
    fn drop(&mut self) {
        // SAFETY: the timer exists, and is deleted once.
        unsafe { libc::timer_delete(self.0) };
        ACTION.set(None);
    }
}
