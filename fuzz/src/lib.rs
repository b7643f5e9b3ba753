//! What the fuzz targets share. `docs/limits.md` tells how to run them.

#[path = "../../tests/damage/mutate/mod.rs"]
pub mod mutate;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use fastrand::Rng;
use tflconv::runtime::{ErrorKind, Model};

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

/// Writes a file in this process's own folder.
pub fn scratch_file(name: &str, content: &[u8]) -> PathBuf {
    let path = FOLDER.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

/// A model may be refused, but one that converts must give a valid file.
pub fn convert(path: &Path) {
    let Ok(conversion) = tflconv::convert(path, &Default::default()) else {
        return;
    };
    let mut file = std::io::Cursor::new(Box::<[u8]>::from(vec![0; 1 << 24]));
    let Ok(size) = conversion.write(&mut file) else {
        return;
    };
    if let Err(error) = Model::from_bytes(&file.get_ref()[..size as usize]) {
        assert_ne!(error.kind(), ErrorKind::InvalidModel, "{error}");
    }
}

/// Takes turns between a mutator that knows the format and libFuzzer's own.
pub fn mutate_with(
    mutator: mutate::Mutator,
    data: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let changed = if rng.u8(..5) == 0 {
        None
    } else {
        (0..8).find_map(|_| mutator(&data[..size], &mut rng))
    };
    let Some(changed) = changed.filter(|changed| changed.len() <= max_size) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    data[..changed.len()].copy_from_slice(&changed);
    changed.len()
}
