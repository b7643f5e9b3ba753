//! Settings of the process's allocator, which a command may change and a library may not.

/// Each pass frees one copy of the graph, and the next makes another. By default glibc hands a large copy back to the
/// system in between, and a fifth of the time goes to faulting the same pages in again. Its fast bins
/// would put off merging the small blocks of that copy until they have left the cache.
#[allow(unsafe_code, reason = "glibc is set up through a C function alone")]
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, value) in [
        (libc::M_ARENA_MAX, 1),
        (libc::M_MMAP_MAX, 0),
        (libc::M_MXFAST, 0),
        (libc::M_TRIM_THRESHOLD, i32::MAX),
    ] {
        // SAFETY: it takes no pointer, and refuses a value that is out of range.
        unsafe { libc::mallopt(setting, value) };
    }
}
