/* Tests of the C library. The arguments are the converted samples lstm, running_average and dead_value.
 * -DHEADER='"tflite/c/c_api_experimental.h"' builds the same program against TFLite's own header. */

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef HEADER
#define HEADER "tflconv.h"
#endif
#include HEADER

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\nlast message: %s\n", __LINE__, #condition, message), exit(1)))
#define OK(call) CHECK((call) == kTfLiteOk)
#define FAILS(call, words) (message[0] = 0, CHECK((call) == kTfLiteError && strstr(message, words)))

static char message[500];

static void record(void* buffer, const char* format, va_list args) {
  va_list copy;
  va_copy(copy, args);
  vsnprintf(buffer, sizeof message, format, copy);
  va_end(copy);
}

/* The model and the options go first, as the interpreter needs neither. */
static TfLiteInterpreter* load(const char* path) {
  TfLiteModel* model = TfLiteModelCreateFromFile(path);
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  TfLiteInterpreterOptionsSetErrorReporter(options, record, message);
  TfLiteInterpreterOptionsSetNumThreads(options, 2);
  OK(TfLiteInterpreterOptionsEnableCancellation(options, true));
  TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, options);
  CHECK(interpreter);
  TfLiteInterpreterOptionsDelete(options);
  TfLiteModelDelete(model);
  return interpreter;
}

static void outputs_have_their_shape_and_address_before_the_run(const char* lstm) {
  const float from_tensorflow[] = {0.3211764f, 0.3407165f, 0.3381071f, 0.2849731f, 0.3647608f, 0.3502660f};
  TfLiteInterpreter* interpreter = load(lstm);
  TfLiteTensor* input = TfLiteInterpreterGetInputTensor(interpreter, 0);
  const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
  CHECK(TfLiteInterpreterGetInputTensorCount(interpreter) == 1);
  CHECK(TfLiteInterpreterGetOutputTensorCount(interpreter) == 1);
  CHECK(TfLiteInterpreterInputTensorIndices(interpreter)[0] == 0 && TfLiteInterpreterOutputTensorIndices(interpreter)[0] > 0);
  CHECK(TfLiteTensorType(input) == kTfLiteFloat32 && !strcmp(TfLiteTensorName(input), "frames"));
  CHECK(TfLiteTensorNumDims(input) == 3 && TfLiteTensorQuantizationParams(input).scale == 0);
  OK(TfLiteInterpreterResizeInputTensor(interpreter, 0, (int[]){2, 5, 8}, 3));
  OK(TfLiteInterpreterAllocateTensors(interpreter));
  CHECK(TfLiteTensorDim(output, 0) == 2 && TfLiteTensorByteSize(output) == sizeof from_tensorflow);
  float *frames = TfLiteTensorData(input), *scores = TfLiteTensorData(output);
  CHECK((uintptr_t)frames % 64 == 0);
  for (int i = 0; i < 80; i++) frames[i] = (float)(i % 7 - 3) / 4;
  for (int run = 0; run < 2; run++) {
    OK(TfLiteInterpreterInvoke(interpreter));
    for (int i = 0; i < 6; i++) CHECK(fabsf(scores[i] - from_tensorflow[i]) < 1e-5f);
  }
  TfLiteInterpreterDelete(interpreter);
}

static void mistakes_are_reported_and_leave_the_interpreter_usable(const char* lstm) {
  CHECK(!TfLiteModelCreateFromFileWithErrorReporter("no %s file %n", record, message));
  CHECK(strstr(message, "no %s file %n"));
  CHECK(!TfLiteModelCreateWithErrorReporter("not a model", 11, record, message) && strstr(message, "TFL3"));
  CHECK(!TfLiteModelCreateWithErrorReporter(NULL, 0, record, message));
  CHECK(TfLiteInterpreterInvoke(NULL) == kTfLiteError && !TfLiteTensorData(NULL));
  TfLiteInterpreter* interpreter = load(lstm);
  TfLiteTensor* input = TfLiteInterpreterGetInputTensor(interpreter, 0);
  float frames[8] = {0};
  CHECK(!TfLiteInterpreterGetInputTensor(interpreter, 1) && !TfLiteInterpreterGetOutputTensor(interpreter, -1));
  CHECK(!TfLiteInterpreterGetSignatureRunner(interpreter, "predict"));
  FAILS(TfLiteInterpreterInvoke(interpreter), "AllocateTensors");
  FAILS(TfLiteTensorCopyFromBuffer(input, frames, sizeof frames), "AllocateTensors");
  FAILS(TfLiteInterpreterResizeInputTensor(interpreter, 0, (int[]){-1, 1, 8}, 3), "negative");
  FAILS(TfLiteInterpreterResizeInputTensor(interpreter, 0, (int[]){INT32_MAX, INT32_MAX, 8}, 3), "too large");
  OK(TfLiteInterpreterResizeInputTensor(interpreter, 0, (int[]){1, 1, 7}, 3));
  OK(TfLiteInterpreterAllocateTensors(interpreter));
  FAILS(TfLiteTensorCopyFromBuffer(input, frames, sizeof frames), "28 bytes");
  FAILS(TfLiteInterpreterInvoke(interpreter), "7");
  OK(TfLiteInterpreterResizeInputTensor(interpreter, 0, (int[]){1, 1, 8}, 3));
  OK(TfLiteInterpreterAllocateTensors(interpreter));
  OK(TfLiteTensorCopyFromBuffer(input, frames, sizeof frames));
  OK(TfLiteInterpreterInvoke(interpreter));
  TfLiteInterpreterDelete(interpreter);
}

/* The model starts from {1, -1}, and moves a quarter of the way to each sample. */
static void a_runner_keeps_variables_until_they_are_reset(const char* running_average) {
  TfLiteInterpreter* interpreter = load(running_average);
  CHECK(TfLiteInterpreterGetSignatureCount(interpreter) == 1);
  TfLiteSignatureRunner* runner =
      TfLiteInterpreterGetSignatureRunner(interpreter, TfLiteInterpreterGetSignatureKey(interpreter, 0));
  CHECK(TfLiteSignatureRunnerGetInputCount(runner) == 1 && TfLiteSignatureRunnerGetOutputCount(runner) == 1);
  CHECK(!strcmp(TfLiteSignatureRunnerGetInputName(runner, 0), "samples"));
  CHECK(!strcmp(TfLiteSignatureRunnerGetOutputName(runner, 0), "average"));
  FAILS(TfLiteSignatureRunnerResizeInputTensor(runner, "samples", (int[]){2, 3}, 2), "declared as [-1, 2]");
  FAILS(TfLiteSignatureRunnerResizeInputTensor(runner, "samples", (int[]){2}, 1), "declared as");
  OK(TfLiteSignatureRunnerResizeInputTensor(runner, "samples", (int[]){2, 2}, 2));
  OK(TfLiteSignatureRunnerAllocateTensors(runner));
  float samples[] = {5, 3, 2, 0}, average[2];
  OK(TfLiteTensorCopyFromBuffer(TfLiteSignatureRunnerGetInputTensor(runner, "samples"), samples, sizeof samples));
  const float expected[] = {2, 2.5625f, 2};
  for (int run = 0; run < 3; run++) {
    if (run == 2) OK(TfLiteInterpreterResetVariableTensors(interpreter));
    OK(TfLiteSignatureRunnerInvoke(runner));
    OK(TfLiteTensorCopyToBuffer(TfLiteSignatureRunnerGetOutputTensor(runner, "average"), average, sizeof average));
    CHECK(average[0] == expected[run]);
  }
  TfLiteSignatureRunnerDelete(runner);
  TfLiteInterpreterDelete(interpreter);
}

static void* keep_invoking(void* runner) {
  OK(TfLiteSignatureRunnerResizeInputTensor(runner, "frames", (int[]){1, 20, 8}, 3));
  OK(TfLiteSignatureRunnerAllocateTensors(runner));
  for (int run = 0; run < 50; run++) OK(TfLiteSignatureRunnerInvoke(runner));
  return NULL;
}

static void runners_of_two_signatures_serve_two_threads(const char* lstm) {
  TfLiteInterpreter* interpreter = load(lstm);
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, keep_invoking, TfLiteInterpreterGetSignatureRunner(interpreter, "serve")));
  keep_invoking(TfLiteInterpreterGetSignatureRunner(interpreter, "serving_default"));
  CHECK(!pthread_join(thread, NULL));
  TfLiteInterpreterDelete(interpreter);
}

static atomic_bool has_returned;

static void* keep_cancelling(void* interpreter) {
  while (!has_returned) TfLiteInterpreterCancel(interpreter);
  return NULL;
}

static void only_a_run_under_way_is_cancelled(const char* dead_value) {
  TfLiteInterpreter* interpreter = load(dead_value);
  OK(TfLiteInterpreterAllocateTensors(interpreter));
  TfLiteSignatureRunner* runner = TfLiteInterpreterGetSignatureRunner(interpreter, "serving_default");
  int32_t* trips = TfLiteTensorData(TfLiteSignatureRunnerGetInputTensor(runner, "n"));
  *trips = INT32_MAX;
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, keep_cancelling, interpreter));
  CHECK(TfLiteInterpreterInvoke(interpreter) == kTfLiteCancelled);
  has_returned = true;
  CHECK(!pthread_join(thread, NULL));
  *trips = 3;
  OK(TfLiteSignatureRunnerCancel(runner));
  OK(TfLiteInterpreterInvoke(interpreter));
  TfLiteSignatureRunnerDelete(runner);
  TfLiteInterpreterDelete(interpreter);
}

int main(int argc, char** argv) {
  CHECK(argc == 4 && TfLiteSchemaVersion() == 3 && strstr(TfLiteVersion(), "tflconv"));
  outputs_have_their_shape_and_address_before_the_run(argv[1]);
  mistakes_are_reported_and_leave_the_interpreter_usable(argv[1]);
  a_runner_keeps_variables_until_they_are_reset(argv[2]);
  runners_of_two_signatures_serve_two_threads(argv[1]);
  only_a_run_under_way_is_cancelled(argv[3]);
  return 0;
}
