/* The C ABI. C99; it needs no CUDA header. docs/reference-c.md is its manual.
 *
 * A call that fails returns a status, sets this thread's message and changes nothing.
 * Whatever a call is given may be changed or destroyed as soon as it returns.
 * A struct that starts with its size may grow; zero the fields that you do not use. Any other is
 * fixed for good. */
#ifndef CUVARARGS_H
#define CUVARARGS_H

#include <stddef.h>

#include <cuvarargs/format/format.h>
#include <cuvarargs/format/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* CUDA's handles, as cuda.h declares them. */
struct CUfunc_st;
struct CUkern_st;
struct CUstream_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUgraphNode_st;

/* ---- Errors ---- */

/* Why this thread's last failed call failed. Valid until the next one fails. */
const char* cuvarargs_last_message(void);
/* Waits for `stream`. If a kernel's read failed, returns that fault's status and message. */
cuvarargs_status cuvarargs_synchronize(struct CUstream_st* stream);
/* A kernel's fault on the current device (with no current context, on any), or CUVARARGS_OK. Never
 * waits. `fault` may be null. */
cuvarargs_status cuvarargs_last_fault(cuvarargs_fault* fault);

/* ---- Types ---- */

/* From a C spelling: "int", "const float*", "uint4", "__half". */
cuvarargs_status cuvarargs_parse_type(const char* spelling, cuvarargs_type* type);
/* A struct or enum, by its qualified C++ name: "geo::point". */
cuvarargs_status cuvarargs_struct_type(const char* name, size_t size, size_t alignment,
                                       cuvarargs_type* type);
cuvarargs_status cuvarargs_pointer_type(cuvarargs_type pointee, int to_const, cuvarargs_type* type);

/* ---- Building ---- */

typedef struct cuvarargs_list cuvarargs_list;

/* A serialized list: from cuvarargs_list_bytes, or accepted by cuvarargs_validate. */
typedef struct cuvarargs_bytes {
  const void* data;
  size_t size;
} cuvarargs_bytes;

typedef struct cuvarargs_view {
  size_t struct_size;
  cuvarargs_type element;
  const void* data;
  size_t rank;
  const long long* extents;
  const long long* byte_strides; /* null: contiguous, row-major */
  int read_only;
} cuvarargs_view;

typedef struct cuvarargs_row {
  const void* data;
  size_t length;
} cuvarargs_row;

cuvarargs_status cuvarargs_list_create(cuvarargs_list** list);
/* Accepts null. */
void cuvarargs_list_destroy(cuvarargs_list* list);
/* Empties the list and keeps its memory. */
cuvarargs_status cuvarargs_list_clear(cuvarargs_list* list);
/* Borrowed until the list changes. */
cuvarargs_status cuvarargs_list_bytes(const cuvarargs_list* list, cuvarargs_bytes* bytes);

/* Each push appends one argument. `name` may be null. */
cuvarargs_status cuvarargs_push_value(cuvarargs_list* list, const char* name, cuvarargs_type type,
                                      const void* value);
/* Device memory, which travels as its address. */
cuvarargs_status cuvarargs_push_view(cuvarargs_list* list, const char* name,
                                     const cuvarargs_view* view);
/* Host memory, which is copied into the list. */
cuvarargs_status cuvarargs_push_copy(cuvarargs_list* list, const char* name,
                                     const cuvarargs_view* view);
/* A DLTensor: a copy if it is kDLCPU; a view if it is in device, pinned or managed memory. */
cuvarargs_status cuvarargs_push_dltensor(cuvarargs_list* list, const char* name,
                                         const void* tensor);
/* A DLManagedTensorVersioned: the same, and it keeps its read-only flag. You still own it. */
cuvarargs_status cuvarargs_push_versioned_dltensor(cuvarargs_list* list, const char* name,
                                                   const void* managed);
/* Rows in host memory, which are copied. */
cuvarargs_status cuvarargs_push_jagged(cuvarargs_list* list, const char* name,
                                       cuvarargs_type element, const cuvarargs_row* rows,
                                       size_t count);
/* Rows in device memory. */
cuvarargs_status cuvarargs_push_jagged_view(cuvarargs_list* list, const char* name,
                                            cuvarargs_type element, int read_only,
                                            const cuvarargs_row* rows, size_t count);
cuvarargs_status cuvarargs_push_text(cuvarargs_list* list, const char* name, const char* text,
                                     size_t length);
cuvarargs_status cuvarargs_push_nested(cuvarargs_list* list, const char* name,
                                       const cuvarargs_list* inner);
/* A cuvarargs::record. `fields` has an argument for each field, with its name, in their order. */
cuvarargs_status cuvarargs_push_record(cuvarargs_list* list, const char* name,
                                       const cuvarargs_list* fields);
/* Pushes each argument of `other`, with its name. */
cuvarargs_status cuvarargs_list_append(cuvarargs_list* list, const cuvarargs_list* other);
/* Several at once: cuvarargs_push_format(list, "int, beta=float, double[]", 1, 0.5, table, size).
 * docs/reference-c.md gives the C argument that each type takes. */
cuvarargs_status cuvarargs_push_format(cuvarargs_list* list, const char* format, ...);

/* Which argument: {"rate"}, or {NULL, 3}. */
typedef struct cuvarargs_key {
  const char* name;
  size_t index;       /* if `name` is null */
  size_t name_length; /* 0 if `name` ends in a zero */
} cuvarargs_key;

/* Each gives an argument another value of its type. The first takes a list of that value alone. */
cuvarargs_status cuvarargs_list_set(cuvarargs_list* list, cuvarargs_key argument,
                                    cuvarargs_bytes value);
cuvarargs_status cuvarargs_list_set_value(cuvarargs_list* list, cuvarargs_key argument,
                                          cuvarargs_type type, const void* value);

/* ---- Reading ---- */

/* What it points to is borrowed until the list changes. */
typedef struct cuvarargs_argument {
  size_t struct_size;
  cuvarargs_type type;
  const void* data; /* the value, elements, characters or nested bytes; null for jagged rows */
  size_t length;    /* of a value or nested list, in bytes; else its elements, rows or characters */
  int in_list;      /* whether `data` points into the list */
  size_t rank;      /* of a view, as are the two arrays */
  long long extents[CUVARARGS_MAX_RANK];
  long long byte_strides[CUVARARGS_MAX_RANK];
} cuvarargs_argument;

cuvarargs_status cuvarargs_list_size(const cuvarargs_list* list, size_t* count);
cuvarargs_status cuvarargs_list_find(const cuvarargs_list* list, const char* name, size_t* index);
/* Copies a value out, checked as varargs_reader::at checks it. */
cuvarargs_status cuvarargs_read_value(const cuvarargs_list* list, size_t index, cuvarargs_type type,
                                      void* value);
cuvarargs_status cuvarargs_read_argument(const cuvarargs_list* list, size_t index,
                                         cuvarargs_argument* argument);
cuvarargs_status cuvarargs_read_row(const cuvarargs_list* list, size_t index, size_t row,
                                    cuvarargs_row* result);
/* As snprintf: writes at most `capacity` bytes, and sets `length` to that of the whole text. */
cuvarargs_status cuvarargs_to_string(cuvarargs_bytes list, char* text, size_t capacity,
                                     size_t* length);

/* For bytes from a file or another process. They need no alignment. */
cuvarargs_status cuvarargs_validate(cuvarargs_bytes bytes);
cuvarargs_status cuvarargs_list_from_bytes(cuvarargs_bytes bytes, cuvarargs_list** list);

/* ---- Keeping a list on the device ---- */

typedef struct cuvarargs_resident cuvarargs_resident;

typedef enum cuvarargs_placement {
  CUVARARGS_DEVICE_BUFFER = 0,
  CUVARARGS_CALLER_MEMORY = 1,
  CUVARARGS_CONSTANT_SLAB = 2
} cuvarargs_placement;

typedef struct cuvarargs_destination {
  size_t struct_size;
  cuvarargs_placement placement;
  void* address; /* of the caller's memory or of the slab, on the device */
  size_t capacity;
} cuvarargs_destination;

/* A null `destination` is a device buffer. */
cuvarargs_status cuvarargs_upload(cuvarargs_bytes list, const cuvarargs_destination* destination,
                                  struct CUstream_st* stream, cuvarargs_resident** resident);
/* Accepts null. Makes no CUDA call, so it is safe at exit and after a reset. */
void cuvarargs_resident_destroy(cuvarargs_resident* resident);
cuvarargs_status cuvarargs_resident_placement(const cuvarargs_resident* resident,
                                              cuvarargs_placement* placement);
/* The bytes of a cuvarargs::list_ref, for work that is queued on `stream` after this call. */
cuvarargs_status cuvarargs_resident_ref(const cuvarargs_resident* resident,
                                        struct CUstream_st* stream, cuvarargs_envelope* ref);

/* ---- A list whose values change under a graph ---- */

typedef struct cuvarargs_live_list cuvarargs_live_list;

/* It has room for `capacity` bytes, or for `list` if that is more. */
cuvarargs_status cuvarargs_live_list_create(cuvarargs_bytes list, size_t capacity,
                                            struct CUstream_st* stream, cuvarargs_live_list** live);
/* As cuvarargs_resident_destroy. */
void cuvarargs_live_list_destroy(cuvarargs_live_list* live);
/* These three are ordered on `stream`, and can be captured. */
cuvarargs_status cuvarargs_live_list_assign(cuvarargs_live_list* live, cuvarargs_bytes list,
                                            struct CUstream_st* stream);
cuvarargs_status cuvarargs_live_list_set(cuvarargs_live_list* live, cuvarargs_key argument,
                                         cuvarargs_bytes value, struct CUstream_st* stream);
cuvarargs_status cuvarargs_live_list_set_value(cuvarargs_live_list* live, cuvarargs_key argument,
                                               cuvarargs_type type, const void* value,
                                               struct CUstream_st* stream);
cuvarargs_status cuvarargs_live_list_ref(const cuvarargs_live_list* live,
                                         struct CUstream_st* stream, cuvarargs_envelope* ref);

/* ---- Kernels compiled for their list ---- */

typedef struct cuvarargs_program cuvarargs_program;

typedef struct cuvarargs_named_source {
  const char* name;
  const char* source;
} cuvarargs_named_source;

#define CUVARARGS_NO_LAYOUTS ((size_t)-1)

typedef struct cuvarargs_program_options {
  size_t struct_size;
  const char* const* options; /* for NVRTC */
  size_t option_count;
  const char* const* folders; /* to include from */
  size_t folder_count;
  const cuvarargs_named_source* headers;
  size_t header_count;
  size_t max_layouts; /* 0 for the default, or CUVARARGS_NO_LAYOUTS */
  size_t no_disk_cache;
} cuvarargs_program_options;

/* It compiles nothing yet. `name` is the kernel's, as C++ writes it. `options` may be null. */
cuvarargs_status cuvarargs_program_create(const char* source, const char* name,
                                          const cuvarargs_program_options* options,
                                          cuvarargs_program** program);
/* As cuvarargs_resident_destroy. */
void cuvarargs_program_destroy(cuvarargs_program* program);
/* Compiles the generic kernel, and that for `list` unless its data is null, for a GPU that need not
 * be here: 90 for sm_90. It does not start CUDA. */
cuvarargs_status cuvarargs_program_compile(const cuvarargs_program* program, int architecture,
                                           cuvarargs_bytes list);
cuvarargs_status cuvarargs_program_specialisations(const cuvarargs_program* program, size_t* count);

/* ---- Launching ---- */

typedef struct cuvarargs_kernel {
  size_t struct_size;
  struct CUfunc_st* function;       /* set this */
  struct CUkern_st* kernel;         /* or this */
  const char* signature;            /* optional: the ordinary parameters' types, "float*, int" */
  const char* const* mangled_types; /* or each one's typeid name, and then a null */
  const cuvarargs_program* program; /* or set this alone */
} cuvarargs_kernel;

/* What it points to lasts as long as the kernel. */
typedef struct cuvarargs_parameters {
  size_t struct_size;
  size_t count;
  size_t ends_in_list;         /* 1 if the last is known to be a varargs */
  const cuvarargs_type* types; /* null if unknown. 0 for one that is a struct or points to one */
  const struct cuvarargs_accepted_type* declared; /* by the varargs */
  size_t declared_count;
  size_t once_count; /* so many of those come once, and any others repeat */
} cuvarargs_parameters;

cuvarargs_status cuvarargs_describe_kernel(const cuvarargs_kernel* kernel,
                                           cuvarargs_parameters* parameters);

typedef struct cuvarargs_config {
  size_t struct_size;
  unsigned grid[3];
  unsigned block[3];
  size_t shared_bytes;
  struct CUstream_st* stream; /* null is the legacy default stream */
  const void* attributes;     /* CUlaunchAttribute[] */
  size_t attribute_count;
} cuvarargs_config;

/* Matches the types that agree with `type` in the bits of `mask`. */
typedef struct cuvarargs_accepted_type {
  cuvarargs_type type;
  cuvarargs_u64 mask;
  const char* spelling; /* for messages; may be null */
} cuvarargs_accepted_type;

/* What a C++ compiler knows of a launch. The C++ headers fill it in. */
typedef struct cuvarargs_cpp_launch {
  size_t struct_size;
  const void* symbol;
  /* Asks the caller's CUDA runtime, and starts that too. */
  cuvarargs_status (*find_function)(const void* symbol, const char* architectures,
                                    struct CUfunc_st** function);
  const char* architectures; /* may be null */
  /* Null; or room for what the library learns of the kernel. It starts zeroed, belongs to one
   * thread, and lies in the caller's own program or library, so that it is gone when that one's
   * kernels are. */
  cuvarargs_u64* cache;
  size_t cache_size;
  const cuvarargs_bytes* parameters;
  size_t parameter_count;
  const cuvarargs_accepted_type* group;
  size_t group_size;
  size_t once_size;        /* so many of `group` come once, and any others repeat */
  size_t never_spills;     /* 1 for an inline_varargs */
  cuvarargs_u64 inspected; /* 0, or a hash of the extents and strides that were checked */
} cuvarargs_cpp_launch;

typedef struct cuvarargs_arguments {
  size_t struct_size;
  cuvarargs_bytes parameters;           /* a list of the ordinary parameters, if there are any */
  cuvarargs_bytes list;                 /* set this */
  const cuvarargs_resident* resident;   /* or this */
  const cuvarargs_cpp_launch* from_cpp; /* stands in for `parameters`, and for the kernel */
  const cuvarargs_live_list* live_list; /* or this, in place of `list` */
} cuvarargs_arguments;

/* Launches a kernel whose last parameter is a cuvarargs::varargs. */
cuvarargs_status cuvarargs_launch(const cuvarargs_kernel* kernel, const cuvarargs_config* config,
                                  const cuvarargs_arguments* arguments);
/* Compiles and loads now what a launch of that list would. It does not use `parameters`. */
cuvarargs_status cuvarargs_program_prepare(const cuvarargs_program* program,
                                           const cuvarargs_arguments* arguments);
/* Launches an ordinary kernel, with one argument for each parameter. */
cuvarargs_status cuvarargs_call(const cuvarargs_kernel* kernel, const cuvarargs_config* config,
                                cuvarargs_bytes list);
/* Writes the `size` bytes of a cuvarargs::varargs, for a launch on `stream` that you make yourself.
 * If the list spills, this sets `spill`: destroy that once the launch is queued. Else it is null.
 */
cuvarargs_status cuvarargs_fill_parameter(const cuvarargs_arguments* arguments,
                                          struct CUstream_st* stream, void* parameter, size_t size,
                                          cuvarargs_resident** spill);
/* Fails if an argument points to memory that the current context cannot reach. */
cuvarargs_status cuvarargs_check_pointers(cuvarargs_bytes list);

/* ---- Graphs ---- */

/* If CUDA refuses an attribute and then will not remove the node, this fails and still sets `node`.
 */
cuvarargs_status cuvarargs_add_kernel_node(struct CUgraph_st* graph,
                                           struct CUgraphNode_st* const* dependencies,
                                           size_t dependency_count, const cuvarargs_kernel* kernel,
                                           const cuvarargs_config* config,
                                           const cuvarargs_arguments* arguments,
                                           struct CUgraphNode_st** node);
/* Changes what later launches of `graph` give `node`. Refuses a list that is not inline. */
cuvarargs_status cuvarargs_update_kernel_node(struct CUgraphExec_st* graph,
                                              struct CUgraphNode_st* node,
                                              const cuvarargs_kernel* kernel,
                                              const cuvarargs_config* config,
                                              const cuvarargs_arguments* arguments);

/* ---- Many tensors ---- */

typedef struct cuvarargs_batch cuvarargs_batch;
typedef struct cuvarargs_functor cuvarargs_functor;

/* `columns` are those of a cuvarargs::batch, of numbers: "mixed<float, __half>, const float*,
 * float". */
cuvarargs_status cuvarargs_batch_create(const char* columns, cuvarargs_batch** batch);
/* As cuvarargs_resident_destroy. */
void cuvarargs_batch_destroy(cuvarargs_batch* batch);
cuvarargs_status cuvarargs_batch_clear(cuvarargs_batch* batch);
/* `item` is a list with an argument for each column but element_index: a view of device memory for
 * an array, or a null pointer if it is absent; and else the value or the pointer. */
cuvarargs_status cuvarargs_batch_add(cuvarargs_batch* batch, cuvarargs_bytes item);

typedef struct cuvarargs_typed_data {
  cuvarargs_type type; /* of an array's elements; else of the value or the pointer */
  const void* data;    /* the array on the device, or null if it is absent; else that on the host */
} cuvarargs_typed_data;

/* Faster, for arrays of `length` elements, end to end. `given` has one for each column but
 * element_index. */
cuvarargs_status cuvarargs_batch_add_dense(cuvarargs_batch* batch, size_t length,
                                           const cuvarargs_typed_data* given, size_t count);
/* Keeps it on the device, for launches in the current context, until it next changes. */
cuvarargs_status cuvarargs_batch_upload(cuvarargs_batch* batch, struct CUstream_st* stream);
/* Refuses device memory that an item writes: a functor that read it by a pointer of its own would
 * race. */
cuvarargs_status cuvarargs_batch_require_unwritten(const cuvarargs_batch* batch,
                                                   cuvarargs_bytes memory);

/* `name` is a struct that `source` defines. It is compiled for each kind of batch that it meets. */
cuvarargs_status cuvarargs_functor_create(const char* source, const char* name,
                                          const cuvarargs_program_options* options,
                                          cuvarargs_functor** functor);
/* As cuvarargs_resident_destroy. */
void cuvarargs_functor_destroy(cuvarargs_functor* functor);

typedef enum cuvarargs_operation {
  CUVARARGS_APPLY = 0,
  CUVARARGS_APPLY_ON_COPIES = 1,
  CUVARARGS_REDUCE = 2, /* the functor has combine(a, b) and initial() too */
  CUVARARGS_REDUCE_EACH = 3
} cuvarargs_operation;

typedef struct cuvarargs_batch_call {
  size_t struct_size;
  size_t operation;           /* a cuvarargs_operation */
  cuvarargs_bytes state;      /* the functor's own bytes, unless it has no members */
  cuvarargs_type result_type; /* of a reduction: a number */
  void* results;              /* in device memory: one, or one for each item */
  struct CUstream_st* stream;
} cuvarargs_batch_call;

cuvarargs_status cuvarargs_batch_run(const cuvarargs_functor* functor, const cuvarargs_batch* batch,
                                     const cuvarargs_batch_call* call);
/* Compiles what that would, for a GPU that need not be here. It does not start CUDA. */
cuvarargs_status cuvarargs_functor_compile(const cuvarargs_functor* functor,
                                           const cuvarargs_batch* batch,
                                           const cuvarargs_batch_call* call, int architecture);

/* ---- Memory, in the current context ---- */

typedef struct cuvarargs_memory {
  size_t struct_size;
  size_t device_in_use;
  size_t device_cached;
  size_t pinned_in_use;
  size_t pinned_cached;
} cuvarargs_memory;

/* A spill or an upload waits while its own stream's unfinished work holds this much, device and
 * pinned together. */
#define CUVARARGS_QUEUED_BYTES_CAP (1ULL << 28)

cuvarargs_status cuvarargs_memory_usage(cuvarargs_memory* usage);
/* Frees what is cached. Like cudaFree, it waits for the GPU. */
cuvarargs_status cuvarargs_trim(void);
/* Loads `kernel`, which may be null, and allocates for `launches` queued spills of `list_bytes`. */
cuvarargs_status cuvarargs_warm_up(const cuvarargs_kernel* kernel, size_t list_bytes,
                                   size_t launches);

/* ---- NVRTC ---- */

/* For nvrtcCreateProgram and nvrtcCompileProgram. */
typedef struct cuvarargs_nvrtc_inputs {
  size_t struct_size;
  int header_count;
  const char* const* header_sources;
  const char* const* header_names;
  int option_count;
  const char* const* options;
} cuvarargs_nvrtc_inputs;

/* `cuda_include` is the toolkit's include folder, or null if only reader_core.cuh is included.
 * The strings last as long as the process. */
cuvarargs_status cuvarargs_nvrtc(const char* cuda_include, cuvarargs_nvrtc_inputs* inputs);

/* ---- For the C++ headers, which leave all wording to the library ---- */

/* Each sets this thread's message and returns the status. */
cuvarargs_status cuvarargs_explain_fault(const cuvarargs_fault* fault);
cuvarargs_status cuvarargs_explain_runtime_error(int error, const char* description,
                                                 const char* compiled_architectures);
/* Remembers typeid(T).name() for messages and for cuvarargs_call. */
cuvarargs_status cuvarargs_register_type(cuvarargs_type type, const char* mangled_name);

/* Likewise for a record's fields. A comma follows each name. */
cuvarargs_status cuvarargs_register_record(const char* spelled, const char* names,
                                           const cuvarargs_type* types, size_t count);

/* Writes a list of zeroed values of these types, and where each lies. `size` is the room in `list`,
 * and then its size. */
cuvarargs_status cuvarargs_lay_out_values(const cuvarargs_type* types, size_t count, void* list,
                                          size_t* size, cuvarargs_u32* offsets);
/* Whether the address lies in this program, or in one of its shared libraries. */
int cuvarargs_is_host_code(const void* address);

/* Marks a list as being read on the host. `*generation` changes at cuvarargs_unwatch, and can be
 * read for good. */
cuvarargs_status cuvarargs_watch(cuvarargs_bytes payload, const cuvarargs_u64** generation);
void cuvarargs_unwatch(const cuvarargs_u64* generation);
/* Whether the address lies in such a payload. */
int cuvarargs_is_watched(const void* address);
/* Where the number of such payloads is kept, for good. Load it atomically. */
const size_t* cuvarargs_watched_count(void);

typedef struct cuvarargs_column {
  cuvarargs_u32 kind;   /* a cuvarargs_column_kind */
  cuvarargs_u32 offset; /* within an item */
  cuvarargs_u32 size;   /* of what lies there */
  cuvarargs_u32 alignment;
  cuvarargs_u16 is_written;
  cuvarargs_u16 is_optional;
  cuvarargs_u32 type_count; /* of an array's elements */
  cuvarargs_u32 sizes[CUVARARGS_MAX_MIXED_TYPES];
  cuvarargs_type types[CUVARARGS_MAX_MIXED_TYPES];
} cuvarargs_column;

typedef struct cuvarargs_item_format {
  const cuvarargs_column* columns;
  size_t column_count;
  size_t item_size;
  size_t item_alignment;
  size_t ending_offset;
} cuvarargs_item_format;

/* What it points to is valid until this thread next makes one. */
typedef struct cuvarargs_item {
  const void* bytes; /* but for its ending */
  cuvarargs_u64 length;
  const cuvarargs_u64* shape;
  size_t shape_words; /* 0 if it is dense */
  size_t device;      /* as a reference gives it */
} cuvarargs_item;

/* Checks the views of item `index`, and merges their dimensions. */
cuvarargs_status cuvarargs_make_item(const cuvarargs_item_format* format, size_t index,
                                     cuvarargs_bytes views, cuvarargs_item* item);

typedef struct cuvarargs_items {
  size_t struct_size;
  const cuvarargs_item_format* format;
  const void* items;
  size_t item_count;
  const cuvarargs_long_item* long_items;
  size_t long_item_count;
  const cuvarargs_u64* shapes;
  size_t shape_words;
} cuvarargs_items;

/* Gives the number of the launch that each item must be in, or null if one serves; valid until this
 * thread's next call. Gives the size of all the arrays too. */
cuvarargs_status cuvarargs_order_items(const cuvarargs_items* batch, const cuvarargs_u32** launches,
                                       cuvarargs_u64* bytes);

/* Refuses memory that meets an item's array, or the byte that a per-item pointer points to, if
 * either is written. */
cuvarargs_status cuvarargs_require_apart(const cuvarargs_items* batch, cuvarargs_bytes memory,
                                         int is_written);

/* Gives what work(memory, state) does, which queues work on `stream` that has that device memory to
 * itself. */
cuvarargs_status cuvarargs_with_scratch(size_t bytes, struct CUstream_st* stream,
                                        cuvarargs_status (*work)(void* memory, void* state),
                                        void* state);

#ifdef __cplusplus
}
#endif

#endif
