//! A pool whose threads stay awake through an invocation.
//!
//! Left to itself, a thread sleeps after some microseconds without work, and waking it takes as
//! long as a small layer.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};

use crate::error::{Result, error};

/// How long a thread without work stays awake.
const PATIENCE: Duration = Duration::from_micros(500);

pub(crate) struct Threads {
    /// Taken only when this is dropped.
    pool: Option<ThreadPool>,
    /// The process that has the pool's threads. A forked child inherits the pool, but none of them.
    process: u32,
    /// Whether any kernel of the last invocation was large enough for the pool.
    is_used: AtomicBool,
}

type Work<'a, T> = &'a (dyn Fn(usize, &mut [T]) -> Result + Sync);

impl Threads {
    pub fn new(count: usize) -> Result<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(count).build();
        let pool = pool.map_err(|error| error!(Io, "no threads: {error}"))?;
        Ok(Self {
            pool: Some(pool),
            process: std::process::id(),
            is_used: false.into(),
        })
    }

    fn pool(&self) -> &ThreadPool {
        self.pool.as_ref().expect("it is not being dropped")
    }

    /// Whether the threads were left behind by a fork, so that work given to them would wait
    /// forever.
    pub fn are_lost(&self) -> bool {
        self.process != std::process::id()
    }

    pub fn count(&self) -> usize {
        self.pool().current_num_threads()
    }

    /// Runs a whole invocation. Entering the pool takes microseconds, so a model with large kernels
    /// does it once rather than for each, and a model without never does.
    pub fn enter(&self, run: &mut (dyn FnMut() -> Result + Send)) -> Result {
        if !self.is_used.swap(false, Relaxed) {
            return run();
        }

        // Thread 0 runs the steps, and the others stand by for the work that it shares.
        let run = Mutex::new(run);
        let is_done = AtomicBool::new(false);
        let outcomes = self.pool().broadcast(|thread| {
            if thread.index() > 0 {
                help_until(&is_done);
                return Ok(());
            }
            let outcome = run.lock().unwrap_or_else(PoisonError::into_inner)();
            is_done.store(true, Relaxed);
            outcome
        });
        outcomes.into_iter().collect()
    }

    /// Calls `work(index, part)` on each `length` elements of `out`.
    pub fn share<T: Send>(&self, out: &mut [T], length: usize, work: Work<T>) -> Result {
        self.is_used.store(true, Relaxed);
        self.pool().install(|| halve(0, out, length, work))
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        // Ending a pool takes locks, which a lost thread may hold for good.
        if self.are_lost() {
            std::mem::forget(self.pool.take());
        }
    }
}

/// Splits with `join`, which unlike spawning allocates nothing.
fn halve<T: Send>(first: usize, out: &mut [T], length: usize, work: Work<T>) -> Result {
    let half = out.len().div_ceil(length) / 2;
    if half == 0 {
        return work(first, out);
    }

    let (left, right) = out.split_at_mut(half * length);
    let is_done = AtomicBool::new(false);
    let (left, right) = rayon_core::join(
        || halve(first, left, length, work).inspect(|()| help_until(&is_done)),
        || {
            let outcome = halve(first + half, right, length, work);
            is_done.store(true, Relaxed);
            outcome
        },
    );
    left.and(right)
}

/// Does other jobs meanwhile. It may give up early, and the pool then does the waiting.
fn help_until(is_done: &AtomicBool) {
    let mut idle_since = None;
    while !is_done.load(Relaxed) {
        if rayon_core::yield_now() == Some(Yield::Executed) {
            idle_since = None;
        } else if idle_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
            std::thread::yield_now();
        } else {
            return;
        }
    }
}
