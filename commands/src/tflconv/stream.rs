//! The flags that make a model run live.

use clap::Args;
use tflconv_converter::Options;

#[derive(Args)]
#[command(next_help_heading = "Streaming")]
pub struct StreamFlags {
    /// An input that comes a chunk at a time, and its time axis
    #[arg(long, value_name = "NAME=AXIS", value_parser = time_axis)]
    stream: Vec<(String, usize)>,

    /// The frames that each call brings [default: the fewest that fit the strides]
    #[arg(long, value_name = "N", requires = "stream")]
    chunk: Option<usize>,

    /// Make each variable an input NAME_in and an output NAME_out
    #[arg(long)]
    external_state: bool,
}

fn time_axis(text: &str) -> Result<(String, usize), String> {
    let (name, axis) = text
        .rsplit_once('=')
        .ok_or("expected NAME=AXIS, such as x=1")?;
    let axis = axis
        .parse()
        .map_err(|_| format!("{axis:?} is not an axis"))?;
    Ok((name.into(), axis))
}

impl StreamFlags {
    pub fn apply(&self, options: &mut Options) {
        options.stream = self.stream.clone();
        options.chunk = self.chunk;
        options.external_state = self.external_state;
    }
}
