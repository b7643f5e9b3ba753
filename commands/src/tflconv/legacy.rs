//! The flags of TensorFlow's `tflite_convert`, which are rewritten to ours before anything is parsed.

use std::ffi::OsString;

enum Meaning {
    /// Its value is the model.
    Model,
    Renamed(&'static str),
    /// Shapes with colons between them, in the order of the inputs.
    Shapes,
    /// A switch that changes nothing here.
    Idle,
    /// What to do instead.
    Refused(&'static str),
}

fn meaning(flag: &str) -> Option<Meaning> {
    use Meaning::*;
    Some(match flag {
        "--saved_model_dir" | "--graph_def_file" | "--keras_model_file" => Model,
        "--output_file" => Renamed("--output"),
        "--input_arrays" => Renamed("--inputs"),
        "--output_arrays" => Renamed("--outputs"),
        "--saved_model_tag_set" => Renamed("--tags"),
        "--saved_model_signature_key" => Renamed("--signature"),
        "--input_shapes" => Shapes,
        // `tflite_convert` needs this to read a GraphDef.
        "--enable_v1_converter" => Idle,
        "--post_training_quantize" | "--quantize_weights" => Refused("use --quantize dynamic"),
        "--quantize_to_float16" => Refused("use --quantize float16"),
        "--inference_type" => Refused(
            "use --quantize int8 with --input-type and --output-type, or leave it out for floats",
        ),
        "--inference_input_type" => Refused("use --input-type"),
        "--inference_output_type" => Refused("use --output-type"),
        "--mean_values" | "--std_dev_values" | "--default_ranges_min" | "--default_ranges_max" => {
            Refused("ranges come from --calibration, or from the graph's FakeQuant nodes")
        }
        "--output_format" | "--dump_graphviz_dir" | "--dump_graphviz_video" => {
            Refused("leave it out; `tflconv inspect MODEL --dot` draws the graph")
        }
        "--conversion_summary_dir" => Refused("use `tflconv inspect MODEL --json`"),
        "--target_ops"
        | "--allow_custom_ops"
        | "--custom_opdefs"
        | "--experimental_select_user_tf_ops" => Refused(
            "leave it out; a file has only builtin operators, and `tflconv ops` lists what converts to them",
        ),
        "--experimental_new_converter"
        | "--experimental_new_quantizer"
        | "--drop_control_dependency"
        | "--reorder_across_fake_quant"
        | "--change_concat_input_ranges" => Refused("leave it out; it is not needed"),
        _ => return None,
    })
}

/// Returns the arguments with our flags for theirs, or a message.
pub fn translate(arguments: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let mut ours = Vec::new();
    let mut inputs = Vec::new();
    let mut shapes = None;

    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        if argument == "--" {
            ours.push(argument);
            ours.extend(arguments);
            break;
        }

        let text = argument.to_str().unwrap_or_default();
        let (flag, attached) = match text.split_once('=') {
            Some((flag, value)) => (flag, Some(value)),
            None => (text, None),
        };
        let Some(meaning) = meaning(flag) else {
            ours.push(argument);
            continue;
        };

        let mut value = || {
            attached
                .map(OsString::from)
                .or_else(|| arguments.next())
                .ok_or(format!("{flag} needs a value"))
        };
        match meaning {
            Meaning::Model => ours.push(value()?),
            Meaning::Renamed(name) => {
                let value = value()?;
                if name == "--inputs" {
                    inputs.extend(value.to_string_lossy().split(',').map(str::to_owned));
                }
                ours.extend([name.into(), value]);
            }
            Meaning::Shapes => shapes = Some(value()?.to_string_lossy().into_owned()),
            Meaning::Idle => {}
            Meaning::Refused(advice) => {
                return Err(format!("{flag} is a flag of tflite_convert only: {advice}"));
            }
        }
    }

    // These go right after the program's name, as the line may end in `--`.
    if let Some(shapes) = shapes {
        ours.splice(1..1, shape_flags(&inputs, &shapes)?);
    }
    Ok(ours)
}

fn shape_flags(inputs: &[String], shapes: &str) -> Result<Vec<OsString>, String> {
    let shapes: Vec<&str> = shapes.split(':').collect();
    if shapes.len() != inputs.len() {
        return Err(
            "--input_shapes needs one shape for each of --input_arrays, with colons between them"
                .into(),
        );
    }

    let pairs = inputs.iter().zip(shapes);
    Ok(pairs
        .map(|(name, shape)| format!("--input-shape={name}={shape}").into())
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(line: &str) -> Result<String, String> {
        let words = translate(line.split(' ').map(OsString::from).collect())?;
        Ok(words.join(" ".as_ref()).into_string().unwrap())
    }

    #[test]
    fn shapes_go_to_the_inputs_in_order() {
        assert_eq!(
            translated(
                "tflconv --input_shapes=1,None: --graph_def_file m.pb --input_arrays=a:0,n -O0"
            )
            .unwrap(),
            "tflconv --input-shape=a:0=1,None --input-shape=n= m.pb --inputs a:0,n -O0"
        );
        assert!(
            translated("tflconv --input_arrays=a --input_shapes=1:2")
                .unwrap_err()
                .contains("one shape for each")
        );
    }

    #[test]
    fn what_follows_two_dashes_is_no_flag() {
        assert_eq!(
            translated("tflconv -- --output_file").unwrap(),
            "tflconv -- --output_file"
        );
        assert_eq!(
            translated("tflconv --output_file").unwrap_err(),
            "--output_file needs a value"
        );
    }
}
