/* Runs the models that `armnn-py export` writes, with the bits of Python's Model.run on every CPU.
 *
 *   annx_open -> annx_new_context -> (annx_set_input... -> annx_run -> annx_get_output...)...
 *
 * A model never changes, and any number of threads may use it at once. A context holds the inputs, outputs, state and
 * working memory of runs, and serves one thread at a time. A function that fails returns a status other than ANNX_OK,
 * and annx_last_error says why. Files may be untrusted; the pointers that you pass must be valid or null.
 */
#ifndef ANNX_H
#define ANNX_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ANNX_API __attribute__((visibility("default")))
#define ANNX_MAX_RANK 12

typedef struct annx_model annx_model;
typedef struct annx_context annx_context;

typedef enum annx_status {
  ANNX_OK = 0,
  ANNX_INVALID = 1,     /* an argument is wrong, or the model cannot take these inputs */
  ANNX_UNREADABLE = 2,  /* the system cannot read the file */
  ANNX_DAMAGED = 3,     /* it is no exported file, or not a whole one */
  ANNX_UNSUPPORTED = 4, /* a newer release wrote it, or the model has a sequence or an optional as a port */
  ANNX_TOO_LARGE = 5,   /* more memory is needed than max_memory allows, or than the system gives */
  ANNX_TIMED_OUT = 6,
  ANNX_FAILED = 7 /* anything else */
} annx_status;

typedef enum annx_role { ANNX_INPUT = 0, ANNX_OUTPUT = 1, ANNX_STATE = 2 } annx_role;

/* A field that is 0 has its default, and so have all where the options are null. */
typedef struct annx_options {
  int threads;           /* for each run, up to 256; by default 1 */
  const char* isa;       /* "neon", or on x86 "avx512", "avx2" or "scalar"; by default the CPU's best */
  int64_t max_memory;    /* bytes, for the constants and one run; by default the machine's memory */
  int64_t time_limit_ms; /* a longer run is ended between two steps; by default there is no limit */
} annx_options;

/* Row-major, without gaps. */
typedef struct annx_tensor {
  const char* type; /* "float32", "int8", "int64", "bool" and so on, as Python's DataType prints */
  size_t rank;
  int64_t shape[ANNX_MAX_RANK];
  const void* data; /* aligned to the size of an element */
  size_t bytes;
} annx_tensor;

/* An input, output or state. Its texts last as long as its model. */
typedef struct annx_port {
  const char* name;
  const char* type;
  size_t element_bytes;
  size_t rank;
  int64_t shape[ANNX_MAX_RANK]; /* -1 for a size that each run sets */
  double scale;                 /* q stands for (q - zero_point) * scale; 0 unless it is quantised as a whole */
  int64_t zero_point;
} annx_port;

/* The release, such as "0.5.0". */
ANNX_API const char* annx_version(void);
/* Why this thread's latest call to fail did so. The text lasts until the next one fails. */
ANNX_API const char* annx_last_error(void);

/* Maps the file. While the model is open, the file may be replaced or deleted, but not written in place. */
ANNX_API annx_status annx_open(const char* path, const annx_options* options, annx_model** model);
/* The bytes must stay as they are until the model and its contexts are gone. They are used where they lie if that is a
 * multiple of 16, and copied if not. A multiple of 64 is fastest. */
ANNX_API annx_status annx_open_memory(const void* file, size_t bytes, const annx_options* options, annx_model** model);
/* Its contexts go on working. Null is allowed. */
ANNX_API void annx_close(annx_model* model);

ANNX_API size_t annx_count_ports(const annx_model* model, annx_role role);
ANNX_API annx_status annx_get_port(const annx_model* model, annx_role role, size_t index, annx_port* port);

/* It has no inputs yet, and the state that the model starts with. */
ANNX_API annx_status annx_new_context(const annx_model* model, annx_context** context);
/* Null is allowed. */
ANNX_API void annx_free_context(annx_context* context);

/* Sets an input and its sizes for all later runs. The data is not copied: each run reads what it holds then. */
ANNX_API annx_status annx_set_input(annx_context* context, size_t index, const annx_tensor* tensor);
/* Computes the outputs and carries the state on. If it fails, both stay as they were. */
ANNX_API annx_status annx_run(annx_context* context);
/* The data is the context's. It lasts until the next run has succeeded, and so may be an input of that one run. */
ANNX_API annx_status annx_get_output(const annx_context* context, size_t index, annx_tensor* tensor);

/* The data lasts until a run succeeds or the state is set. */
ANNX_API annx_status annx_get_state(const annx_context* context, size_t index, annx_tensor* tensor);
/* The data is copied. */
ANNX_API annx_status annx_set_state(annx_context* context, size_t index, const annx_tensor* tensor);
/* Goes back to the state that the model starts with. */
ANNX_API annx_status annx_reset_state(annx_context* context);

#ifdef __cplusplus
}
#endif

#endif
