//! A line on the terminal that tells what a long conversion is doing.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

/// Most conversions are over before the line would appear.
const DELAY: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

/// Takes the name of the present activity, from any thread.
#[derive(Clone)]
pub struct Status(Sender<Option<String>>);

impl Status {
    pub fn set(&self, activity: impl Into<String>) {
        _ = self.0.send(Some(activity.into()));
    }
}

/// Runs `work`, and leaves the terminal as it was. Nothing is shown unless standard error is a terminal.
pub fn with_status<T>(is_wanted: bool, work: impl FnOnce(&Status) -> T) -> T {
    let (sender, receiver) = mpsc::channel();
    if !is_wanted || !io::stderr().is_terminal() {
        drop(receiver);
        return work(&Status(sender));
    }

    // The work goes on without a status line if no thread can be had.
    let thread = thread::Builder::new().spawn(move || show(&receiver));
    let status = Status(sender);
    let outcome = work(&status);

    // Clones of the sender may outlive the work, so its end is announced.
    _ = status.0.send(None);
    if let Ok(thread) = thread {
        _ = thread.join();
    }
    outcome
}

/// Keeps the line up to date until `None` arrives, and then erases it.
fn show(activities: &Receiver<Option<String>>) {
    let start = Instant::now();
    let mut activity = String::new();
    let mut width = 0;
    let mut next = DELAY;

    loop {
        match activities.recv_timeout(next.saturating_sub(start.elapsed())) {
            Ok(Some(new)) => activity = new,
            Err(RecvTimeoutError::Timeout) => {}
            Ok(None) | Err(RecvTimeoutError::Disconnected) => break,
        }

        if start.elapsed() >= next {
            // Padding covers what is left of a longer line.
            let line = format!("{activity} ({:.1} s)", start.elapsed().as_secs_f32());
            width = line.len().max(width);
            _ = write!(io::stderr(), "\r{line:width$}");
            next = start.elapsed() + REFRESH;
        }
    }

    if width > 0 {
        _ = write!(io::stderr(), "\r{:width$}\r", "");
    }
}
