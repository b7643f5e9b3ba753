//! How a long kernel shares its work among threads, and learns that it should stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Result, ensure};
use crate::platform::Instant;
#[cfg(feature = "threads")]
use crate::threads::Threads;

/// The multiplications below which waking a thread, or reading the clock, is not worth it.
pub(crate) const LARGE_WORK: usize = 1 << 19;

#[derive(Default)]
pub(crate) struct Workers {
    pub deadline: Option<Instant>,
    pub cancelled: Arc<AtomicBool>,
    #[cfg(feature = "threads")]
    threads: Option<Threads>,
}

impl Workers {
    /// Fails if the run should stop.
    pub fn poll(&self) -> Result {
        ensure!(
            !self.cancelled.load(Relaxed),
            Cancelled,
            "the run was cancelled"
        );
        let is_in_time = self
            .deadline
            .is_none_or(|deadline| Instant::now() < deadline);
        ensure!(is_in_time, TimedOut, "the run exceeded its time limit");
        Ok(())
    }

    /// Polls on a few of the rounds of a loop whose rounds are short.
    #[inline]
    pub fn poll_seldom(&self, round: usize) -> Result {
        if round % 256 == 255 {
            self.poll()
        } else {
            Ok(())
        }
    }

    /// Calls `work(first row, rows)` on parts of `out`, each of whole rows of `width` elements.
    ///
    /// A row takes about `cost` multiplications.
    #[inline]
    pub fn for_rows<T: Send>(
        &self,
        out: &mut [T],
        Rows { width, cost }: Rows,
        work: &(dyn Fn(usize, &mut [T]) + Sync),
    ) -> Result {
        if out.len().saturating_mul(cost) < LARGE_WORK.saturating_mul(width) {
            work(0, out);
            return Ok(());
        }

        // Several parts for each thread even out their speeds, and a bound on each keeps the
        // deadline.
        let most_rows = (out.len() / width).div_ceil(4 * self.count());
        let rows = most_rows.min((LARGE_WORK << 7).div_ceil(cost));
        self.for_parts(out, rows * width, &|part, out| work(part * rows, out))
    }

    /// Calls `work(index, part)` on each `length` elements of `out`, on all threads.
    pub fn for_parts<T: Send>(
        &self,
        out: &mut [T],
        length: usize,
        work: &(dyn Fn(usize, &mut [T]) + Sync),
    ) -> Result {
        self.try_parts(out, length, &|index, part| {
            work(index, part);
            Ok(())
        })
    }

    /// The same for work that can fail.
    pub fn try_parts<T: Send>(
        &self,
        out: &mut [T],
        length: usize,
        work: &(dyn Fn(usize, &mut [T]) -> Result + Sync),
    ) -> Result {
        let checked = |index, part: &mut [T]| {
            self.poll()?;
            work(index, part)
        };
        #[cfg(feature = "threads")]
        if let Some(threads) = &self.threads {
            return threads.share(out, length, &checked);
        }

        for (index, part) in out.chunks_mut(length).enumerate() {
            checked(index, part)?;
        }
        Ok(())
    }
}

/// How the result of a kernel divides into independent rows.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub width: usize,
    pub cost: usize,
}

impl Rows {
    /// Rows of `width` elements that take `depth` multiplications each.
    pub fn new(width: usize, depth: usize) -> Self {
        Self {
            width,
            cost: width.saturating_mul(depth),
        }
    }
}

#[cfg(feature = "threads")]
impl Workers {
    pub fn count(&self) -> usize {
        match &self.threads {
            Some(threads) => threads.count(),
            None => 1,
        }
    }

    pub fn set_count(&mut self, threads: usize) -> Result {
        self.threads = if threads > 1 {
            Some(Threads::new(threads)?)
        } else {
            None
        };
        Ok(())
    }

    /// Starts new threads if this process was forked since the last invocation.
    pub fn revive(&mut self) -> Result {
        match &self.threads {
            Some(threads) if threads.are_lost() => self.set_count(threads.count()),
            _ => Ok(()),
        }
    }

    /// Runs a whole invocation.
    pub fn enter(&self, run: &mut (dyn FnMut() -> Result + Send)) -> Result {
        match &self.threads {
            Some(threads) => threads.enter(run),
            None => run(),
        }
    }
}

#[cfg(not(feature = "threads"))]
impl Workers {
    pub fn count(&self) -> usize {
        1
    }

    pub fn set_count(&mut self, threads: usize) -> Result {
        ensure!(
            threads <= 1,
            Unsupported,
            "this build lacks the feature `threads`"
        );
        Ok(())
    }

    pub fn revive(&mut self) -> Result {
        Ok(())
    }

    pub fn enter(&self, run: &mut (dyn FnMut() -> Result + Send)) -> Result {
        run()
    }
}
