/* Runs the sample LSTM through TFLite's C API, and prints the scores of two sequences.
 *
 *   tflconv models/lstm -o lstm.tflite
 *   cargo build --release -p tflconv-c
 *   cc examples/run.c -Ibindings/c/include target/release/libtflconv_c.a -lm -o run
 *   ./run lstm.tflite */

#include <stdio.h>
#include <stdlib.h>

#include "tflconv.h"

enum { BATCH = 2, STEPS = 5, FEATURES = 8, CLASSES = 3 };

/* The library has printed the reason. */
static void require(bool succeeded) {
  if (!succeeded) exit(1);
}

int main(int argc, char** argv) {
  float frames[BATCH * STEPS * FEATURES], scores[BATCH][CLASSES];
  for (int i = 0; i < BATCH * STEPS * FEATURES; i++) frames[i] = (float)(i % 7 - 3) / 4;

  TfLiteModel* model = TfLiteModelCreateFromFile(argc > 1 ? argv[1] : "lstm.tflite");
  require(model);
  TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, NULL);
  require(interpreter);

  const int shape[] = {BATCH, STEPS, FEATURES};
  require(TfLiteInterpreterResizeInputTensor(interpreter, 0, shape, 3) == kTfLiteOk);
  require(TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk);
  TfLiteTensor* input = TfLiteInterpreterGetInputTensor(interpreter, 0);
  require(TfLiteTensorCopyFromBuffer(input, frames, sizeof frames) == kTfLiteOk);
  require(TfLiteInterpreterInvoke(interpreter) == kTfLiteOk);
  const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
  require(TfLiteTensorCopyToBuffer(output, scores, sizeof scores) == kTfLiteOk);

  for (int row = 0; row < BATCH; row++) printf("%.3f %.3f %.3f\n", scores[row][0], scores[row][1], scores[row][2]);
  TfLiteInterpreterDelete(interpreter);
  TfLiteModelDelete(model);
  return 0;
}
