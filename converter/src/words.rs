//! Names, sizes and counts as a report writes them.

/// A name from a file, with its control characters made visible.
pub(crate) fn printable(name: &str) -> String {
    let mut text = String::new();
    for c in name.chars() {
        // XML cannot hold the last two.
        if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') {
            text.extend(c.escape_default());
        } else {
            text.push(c);
        }
    }
    text
}

/// A size such as `9.2 kB`.
pub(crate) fn size_text(bytes: u64) -> String {
    for (unit, name) in [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")] {
        // What would round to 1000.0 of the next unit is 1.0 of this one.
        if bytes as f64 >= unit * 0.99995 {
            return format!("{:.1} {name}", bytes as f64 / unit);
        }
    }
    format!("{bytes} B")
}

/// A number of things, such as `1 loop` or `2 loops`.
pub(crate) fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
