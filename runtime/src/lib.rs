//! An interpreter for `.tflite` files.
