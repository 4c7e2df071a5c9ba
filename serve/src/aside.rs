//! A thread for work that must go on when reconcilers have blocked every thread of their runtime.

use tokio::runtime::{Builder, Handle, Runtime};

use crate::error::Error;

/// A runtime of one thread. Its tasks end when it is dropped.
pub(crate) struct Aside {
    handle: Handle,
    runtime: Option<Runtime>,
}

impl Aside {
    pub(crate) fn start(name: &str) -> Result<Self, Error> {
        let runtime =
            Builder::new_multi_thread().worker_threads(1).thread_name(name).enable_all().build();
        let runtime = runtime.map_err(|error| Error(format!("cannot start {name}: {error}")))?;
        Ok(Self { handle: runtime.handle().clone(), runtime: Some(runtime) })
    }

    pub(crate) fn handle(&self) -> &Handle {
        &self.handle
    }
}

impl Drop for Aside {
    fn drop(&mut self) {
        // A plain drop would block, which a task may not.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
