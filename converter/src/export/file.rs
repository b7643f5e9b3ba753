//! Writes a file all or nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Writes to a temporary file beside `path`, which replaces it only once `write` has succeeded.
pub fn write_atomically<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    // A link is followed, and a device or pipe is written to, where a rename would replace it.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let earlier = fs::metadata(&path).ok();
    match &earlier {
        Some(earlier) if !earlier.is_file() => return buffered(&File::create(&path)?, write),
        // A rename does not ask for leave to write to the file.
        Some(_) => drop(File::options().write(true).open(&path)?),
        None => {}
    }

    let folder = match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    };
    let mut names = tempfile::Builder::new();
    names.prefix(".tflconv");
    let (result, temporary) = match nameless::create(folder) {
        Some(file) => {
            let result = buffered(&file, write)?;
            (
                result,
                names
                    .make_in(folder, |name| nameless::link(&file, name))?
                    .into_temp_path(),
            )
        }
        None => {
            // `File::create_new` gives the usual permissions, where tempfile's own would hide the file from others.
            let file = names.make_in(folder, |name| File::create_new(name))?;
            (buffered(file.as_file(), write)?, file.into_temp_path())
        }
    };

    if let Some(earlier) = earlier {
        // Some file systems have no permissions.
        _ = fs::set_permissions(&temporary, earlier.permissions());
    }
    temporary.persist(&path).map_err(io::Error::from)?;
    Ok(result)
}

fn buffered<T, E: From<io::Error>>(
    file: &File,
    write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    let result = write(&mut out)?;
    out.flush()?;
    Ok(result)
}

/// A file that gets its name only when it is whole, so that a killed process leaves nothing.
#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    use super::*;

    const OPEN_FILES: &str = "/proc/self/fd";

    pub fn create(folder: &Path) -> Option<File> {
        let file = open(
            folder,
            OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC,
            Mode::from(0o666),
        )
        .ok()?;

        // Without that folder, the file could never be given a name.
        if Path::new(OPEN_FILES).is_dir() {
            Some(file.into())
        } else {
            None
        }
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(
            CWD,
            format!("{OPEN_FILES}/{}", file.as_raw_fd()),
            CWD,
            name,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::*;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_shows_until_all_is_written() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "earlier").unwrap();
        let write = |outcome: io::Result<()>| {
            write_atomically(&path, |out| {
                out.write_all(&[1; 1 << 17])?;
                assert_eq!(fs::read(&path)?, b"earlier");
                outcome
            })
        };
        assert!(write(Err(io::ErrorKind::StorageFull.into())).is_err());
        write(Ok(())).unwrap();
        assert_eq!(fs::read(&path).unwrap().len(), 1 << 17);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
