/* The core of TFLite's C API, on tflconv's interpreter. Link with -ltflconv_c.
 *
 * Names, types and values are TFLite's, so include either this header or TFLite's c_api.h.
 *
 * A function that fails returns NULL or a status other than kTfLiteOk. Its message goes to the error reporter,
 * or else to standard error. A NULL object or a position out of range is such a failure, never a crash.
 *
 * Any number of threads may share a model. An interpreter serves one thread at a time, and so does a runner;
 * only the two Cancel functions may be called meanwhile. The runners of different signatures may be used from
 * different threads, and their invocations take turns. */

#ifndef TFLCONV_H
#define TFLCONV_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TfLiteStatus { kTfLiteOk = 0, kTfLiteError = 1, kTfLiteCancelled = 8 } TfLiteStatus;

typedef enum TfLiteType {
  kTfLiteNoType = 0,
  kTfLiteFloat32 = 1,
  kTfLiteInt32 = 2,
  kTfLiteUInt8 = 3,
  kTfLiteInt64 = 4,
  kTfLiteString = 5,
  kTfLiteBool = 6,
  kTfLiteInt16 = 7,
  kTfLiteComplex64 = 8,
  kTfLiteInt8 = 9,
  kTfLiteFloat16 = 10,
  kTfLiteFloat64 = 11,
  kTfLiteComplex128 = 12,
  kTfLiteUInt64 = 13,
  kTfLiteResource = 14,
  kTfLiteVariant = 15,
  kTfLiteUInt32 = 16,
  kTfLiteUInt16 = 17,
  kTfLiteInt4 = 18,
  kTfLiteBFloat16 = 19
} TfLiteType;

/* real = scale * (stored - zero_point). Both are 0 unless one pair quantizes the whole tensor. */
typedef struct TfLiteQuantizationParams {
  float scale;
  int32_t zero_point;
} TfLiteQuantizationParams;

typedef struct TfLiteModel TfLiteModel;
typedef struct TfLiteInterpreterOptions TfLiteInterpreterOptions;
typedef struct TfLiteInterpreter TfLiteInterpreter;
typedef struct TfLiteSignatureRunner TfLiteSignatureRunner;
typedef struct TfLiteTensor TfLiteTensor;

/* Gets each message as vprintf would. */
typedef void (*TflconvReporter)(void* user_data, const char* format, va_list args);

/* tflconv's version, such as "0.1.0+tflconv", and that of the file format. */
const char* TfLiteVersion(void);
int TfLiteSchemaVersion(void);

/* Models
 *
 * A model is checked in full when it is made, and its weights are used where they lie. The bytes or the file
 * must stay unchanged until the model and all its interpreters are deleted, in any order. */

TfLiteModel* TfLiteModelCreate(const void* data, size_t size);
TfLiteModel* TfLiteModelCreateFromFile(const char* path);
TfLiteModel* TfLiteModelCreateWithErrorReporter(const void* data, size_t size, TflconvReporter reporter,
                                                void* user_data);
TfLiteModel* TfLiteModelCreateFromFileWithErrorReporter(const char* path, TflconvReporter reporter,
                                                        void* user_data);
void TfLiteModelDelete(TfLiteModel* model);

/* Options
 *
 * An interpreter copies its options, so they may be deleted once it is made. */

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCreate(void);
TfLiteInterpreterOptions* TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions* options);
void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions* options);
/* With 1 or less, which is the default, all runs on the calling thread. */
void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions* options, int32_t threads);
void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions* options, TflconvReporter reporter,
                                              void* user_data);
TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions* options, bool enable);

/* Interpreters
 *
 * The steps are: resize inputs if need be, allocate, fill the inputs, invoke, read the outputs. An interpreter
 * can be used again after any failure. */

/* options may be NULL. */
TfLiteInterpreter* TfLiteInterpreterCreate(const TfLiteModel* model, const TfLiteInterpreterOptions* options);
void TfLiteInterpreterDelete(TfLiteInterpreter* interpreter);
int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter* interpreter);
int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter* interpreter);
TfLiteTensor* TfLiteInterpreterGetInputTensor(const TfLiteInterpreter* interpreter, int32_t position);
const TfLiteTensor* TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter* interpreter, int32_t position);
/* The numbers of those tensors in the graph, in an array that lives as long as the interpreter. */
const int* TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter* interpreter);
const int* TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter* interpreter);
/* An open size is 1 until it is set here. Fixed sizes and the rank may change too, if the operators accept that.
 * Allocate again afterwards. */
TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter* interpreter, int32_t position,
                                                const int* dims, int32_t rank);
/* Gives every input and output its memory, and each output its shape unless that depends on the data. */
TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter* interpreter);
TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter* interpreter);
/* Makes an invocation that is under way return kTfLiteCancelled. The options must have enabled this. */
TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter* interpreter);
/* Puts all state back to its start: variables, tables, recurrent state and seeded random numbers. */
TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter);

/* Signatures
 *
 * A runner takes the same steps by name. It lives no longer than its interpreter, and shares its variables.
 * A file that declares no signature gets "serving_default". */

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter* interpreter);
const char* TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter* interpreter, int32_t position);
/* With a NULL key, the runner of what TfLiteInterpreterInvoke runs. */
TfLiteSignatureRunner* TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter* interpreter, const char* key);
void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner* runner);
size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner* runner);
size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner* runner);
const char* TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner* runner, int32_t position);
const char* TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner* runner, int32_t position);
TfLiteTensor* TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner* runner, const char* name);
const TfLiteTensor* TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner* runner, const char* name);
/* Only open sizes may change. */
TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner* runner, const char* name,
                                                    const int* dims, int32_t rank);
TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner* runner);
TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner* runner);
TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner);

/* Tensors
 *
 * A tensor lives as long as its interpreter. Inputs keep their contents from one invocation to the next. */

TfLiteType TfLiteTensorType(const TfLiteTensor* tensor);
const char* TfLiteTensorName(const TfLiteTensor* tensor);
int32_t TfLiteTensorNumDims(const TfLiteTensor* tensor);
int32_t TfLiteTensorDim(const TfLiteTensor* tensor, int32_t axis);
size_t TfLiteTensorByteSize(const TfLiteTensor* tensor);
TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor* tensor);
/* NULL before allocation. The address is a multiple of 64, and changes only when the tensor grows. */
void* TfLiteTensorData(const TfLiteTensor* tensor);
/* size must be the tensor's. Only a tensor of strings takes any size: an int32 count n, n + 1 int32 offsets
 * from the start of the buffer, and then the characters. */
TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor* tensor, const void* data, size_t size);
TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor* tensor, void* data, size_t size);

#ifdef __cplusplus
}
#endif

#endif
