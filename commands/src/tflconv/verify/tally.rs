//! Prints the verdict on each output, and counts the verdicts.

use super::compare::{self, Tolerance};
use super::judge::{Outcome, Tensors};
use crate::tflconv::convert::print_quietly;

#[derive(Default)]
pub struct Tally {
    pub agreeing: usize,
    pub differing: usize,
    /// Runs and outputs for which there was nothing to compare with.
    pub unchecked: usize,
}

impl Tally {
    pub fn add(
        &mut self,
        found: Outcome<Tensors>,
        expected: Outcome<Tensors>,
        tolerance: Tolerance,
    ) -> Outcome {
        let (found, expected) = match (found, expected) {
            (Ok(found), Ok(expected)) => (found, expected),
            (Err(error), Ok(_)) => {
                self.differing += 1;
                print_quietly(&format!("  DIFFERS: the file fails: {error}\n"));
                return Ok(());
            }
            (_, Err(error)) => {
                self.unchecked += 1;
                print_quietly(&format!("  not compared: the source fails: {error}\n"));
                return Ok(());
            }
        };

        for (name, found) in &found {
            let verdict = match expected.iter().find(|(key, _)| key == name) {
                Some((_, expected)) => {
                    let comparison = compare::compare(found.view(), expected.view(), tolerance)?;
                    if comparison.agrees() {
                        self.agreeing += 1;
                    } else {
                        self.differing += 1;
                    }
                    comparison.to_string()
                }
                None => {
                    self.unchecked += 1;
                    "not compared: no such output is expected".into()
                }
            };
            print_quietly(&format!("  {name:?}: {found:?}: {verdict}\n"));
        }

        for (name, _) in expected
            .iter()
            .filter(|(name, _)| found.iter().all(|(key, _)| key != name))
        {
            self.differing += 1;
            print_quietly(&format!(
                "  {name:?}: DIFFERS: the file has no such output\n"
            ));
        }
        Ok(())
    }
}
