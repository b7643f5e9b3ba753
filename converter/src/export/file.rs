//! Writes a file all or nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Writes to a temporary file beside `path`, which replaces it only once `write` has succeeded.
pub(crate) fn write_atomically<T>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> io::Result<T> {
    // A link is followed, and a device or pipe is written to, where a rename would replace it.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    if fs::metadata(&path).is_ok_and(|metadata| !metadata.is_file()) {
        return buffered(&File::create(&path)?, write);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // `File::create_new` gives the usual permissions, where tempfile's own would hide the file from others.
    let temporary =
        tempfile::Builder::new().prefix(".tflconv").make_in(folder, |name| File::create_new(name))?;
    let result = buffered(temporary.as_file(), write)?;
    temporary.persist(&path)?;
    Ok(result)
}

fn buffered<T>(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    let result = write(&mut out)?;
    out.flush().map(|()| result)
}
