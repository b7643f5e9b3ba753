//! The clock and the entropy, which WebAssembly without an operating system must be lent.

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) use native::*;

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use lent::*;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod native {
    use std::hash::{BuildHasher, RandomState};
    pub use std::time::Instant;

    pub fn has_clock() -> bool {
        true
    }

    /// The standard library's hasher is seeded by the system, and differs each time.
    pub fn entropy() -> u64 {
        RandomState::new().hash_one(0)
    }
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod lent {
    use std::hash::{BuildHasher, RandomState};
    use std::ops::Sub;
    use std::sync::OnceLock;
    use std::time::Duration;

    /// What the host of a WebAssembly module lends the interpreter.
    ///
    /// Without it, a timeout or a profile is refused, and random operators that have no seed give
    /// the same numbers in each instance of the module.
    #[derive(Clone, Copy, Debug)]
    pub struct Platform {
        /// The time since any fixed moment.
        pub clock: fn() -> Duration,
        /// Random bits.
        pub entropy: fn() -> u64,
    }

    static PLATFORM: OnceLock<Platform> = OnceLock::new();

    impl Platform {
        /// Only the first call counts.
        pub fn lend(self) {
            _ = PLATFORM.set(self);
        }
    }

    pub(crate) fn has_clock() -> bool {
        PLATFORM.get().is_some()
    }

    pub(crate) fn entropy() -> u64 {
        match PLATFORM.get() {
            Some(platform) => (platform.entropy)(),
            None => RandomState::new().hash_one(0),
        }
    }

    #[derive(Clone, Copy, PartialEq, PartialOrd)]
    pub(crate) struct Instant(Duration);

    impl Instant {
        pub fn now() -> Self {
            Self((PLATFORM
                .get()
                .expect("whoever needs a clock asked for one")
                .clock)())
        }

        pub fn checked_add(self, duration: Duration) -> Option<Self> {
            self.0.checked_add(duration).map(Self)
        }
    }

    impl Sub for Instant {
        type Output = Duration;

        fn sub(self, earlier: Self) -> Duration {
            self.0.saturating_sub(earlier.0)
        }
    }
}
