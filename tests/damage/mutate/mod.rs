//! Damages files in ways that get past the first checks of their readers. The fuzz targets use these too.

pub mod checkpoint;
pub mod protobuf;
pub mod stablehlo;
pub mod text;
pub mod tflite;

use fastrand::Rng;

/// A damaged copy, or `None` if the file is not of the right format or offers nothing to damage.
pub type Mutator = fn(&[u8], &mut Rng) -> Option<Vec<u8>>;

/// A name that a terminal would act on.
const CONTROL_CODES: &str = "a\x1b[2J\u{9b}b\r";

fn pick<'a, T>(items: &'a [T], rng: &mut Rng) -> Option<&'a T> {
    rng.choice(items)
}

fn pick_mut<'a, T>(items: &'a mut [T], rng: &mut Rng) -> Option<&'a mut T> {
    rng.choice(items)
}

/// A number near `old`, near zero, or near a limit of some type.
fn number(old: i64, rng: &mut Rng) -> i64 {
    match rng.u8(..8) {
        0 | 1 => old.wrapping_add(rng.i64(-2..=2)),
        2..=4 => rng.i64(-2..=9),
        5 => old.wrapping_neg(),
        _ => {
            let bits = *pick(&[7, 8, 12, 16, 20, 24, 28, 30, 31, 31, 32, 62, 63], rng).unwrap();
            (1i64 << bits)
                .wrapping_mul(if rng.u8(..4) == 0 { -1 } else { 1 })
                .wrapping_sub(rng.i64(0..=1))
        }
    }
}

/// Overwrites one aligned word, as an integer or as a float.
fn word(data: &mut [u8], rng: &mut Rng) -> Option<()> {
    let word = pick_mut(data.as_chunks_mut::<4>().0, rng)?;
    *word = match rng.u8(..5) {
        0 => pick(&[f32::NAN, f32::INFINITY, f32::MIN, 1e-40, -1.0], rng)?.to_le_bytes(),
        _ => (number(i32::from_le_bytes(*word).into(), rng) as i32).to_le_bytes(),
    };
    Some(())
}

/// Drops, repeats or moves one item.
fn rearrange<T: Clone>(items: &mut Vec<T>, rng: &mut Rng) -> Option<()> {
    let from = rng.choice(0..items.len())?;
    let to = rng.usize(..items.len());
    match rng.u8(..3) {
        0 => _ = items.remove(from),
        1 => items.insert(to, items[from].clone()),
        _ => items.swap(from, to),
    }
    Some(())
}

/// What a disk or a download does to any file.
pub fn bytes(file: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut file = file.to_vec();
    let start = rng.choice(0..file.len())?;
    let range = start..file.len().min(start + rng.usize(1..64));
    match rng.u8(..8) {
        0 => file.truncate(start),
        1 => _ = file.drain(range),
        2 => rng.fill(&mut file[range]),
        3 | 4 => word(&mut file, rng)?,
        _ => file[start] ^= 1 << rng.u8(..8),
    }
    Some(file)
}
