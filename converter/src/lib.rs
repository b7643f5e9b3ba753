//! Converts TensorFlow models to `.tflite` files.
