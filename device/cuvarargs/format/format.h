/* The wire format, for C, C++ and device code. docs/format.md specifies it.
 * It includes nothing, since NVRTC has no standard headers. */
#ifndef CUVARARGS_FORMAT_H
#define CUVARARGS_FORMAT_H

typedef unsigned char cuvarargs_u8;
typedef unsigned short cuvarargs_u16;
typedef unsigned int cuvarargs_u32;
typedef unsigned long long cuvarargs_u64;

#define CUVARARGS_MAGIC 0x5643U      /* "CV" */
#define CUVARARGS_LIVE_MAGIC 0x4C43U /* "CL": in an envelope, the header lies at its address */
#define CUVARARGS_FORMAT_VERSION 2U

/* Together these keep every offset within 32 bits. */
#define CUVARARGS_MAX_ARGUMENTS (1U << 25)
#define CUVARARGS_MAX_BULK_BYTES (1U << 31) /* payload, and values of over 16 bytes */
#define CUVARARGS_MAX_NAMES (1U << 20)
#define CUVARARGS_MAX_NAME_BYTES 255U
#define CUVARARGS_MAX_VALUE_BYTES 65535U
#define CUVARARGS_MAX_VIEW_BYTES ((1ULL << 62) - 1)
#define CUVARARGS_MAX_ALIGNMENT 128U
#define CUVARARGS_MAX_DEPTH 16U
#define CUVARARGS_MAX_FIELDS 256U
#define CUVARARGS_MAX_RANK 15U
#define CUVARARGS_MAX_PERIOD 32U
#define CUVARARGS_MAX_ODD_ARGUMENTS 8U
#define CUVARARGS_MAX_RUNS 128U

/* An argument's type. The low 10 bits give its form, the rest its element. */
typedef cuvarargs_u64 cuvarargs_type;

#define CUVARARGS_FORM_MASK 7ULL
#define CUVARARGS_FORM_VALUE 0ULL
#define CUVARARGS_FORM_VIEW 1ULL
#define CUVARARGS_FORM_JAGGED 2ULL
#define CUVARARGS_FORM_TEXT 3ULL
#define CUVARARGS_FORM_LIST 4ULL
#define CUVARARGS_READ_ONLY (1ULL << 3)
#define CUVARARGS_RANK_SHIFT 4
#define CUVARARGS_RANK_MASK (15ULL << CUVARARGS_RANK_SHIFT)
#define CUVARARGS_ROW_MAJOR (1ULL << 8) /* of jagged rows: they lie in the list */
#define CUVARARGS_COLUMN_MAJOR (1ULL << 9)
#define CUVARARGS_ELEMENT_MASK (~0ULL << 10)
/* Three pairs of bits, the outermost pointer first. */
#define CUVARARGS_POINTER (1ULL << 10)
#define CUVARARGS_POINTEE_CONST (1ULL << 11)
#define CUVARARGS_POINTERS_MASK (63ULL << 10)
#define CUVARARGS_SIZE_SHIFT 16
#define CUVARARGS_IDENTITY_SHIFT 32
#define CUVARARGS_STRUCT (1ULL << 63)

/* DLPack's type codes. */
enum cuvarargs_scalar_code {
  CUVARARGS_INT = 0,
  CUVARARGS_UINT = 1,
  CUVARARGS_FLOAT = 2,
  CUVARARGS_OPAQUE = 3,
  CUVARARGS_BFLOAT = 4,
  CUVARARGS_COMPLEX = 5,
  CUVARARGS_BOOL = 6,
  CUVARARGS_FLOAT8_E4M3 = 10,
  CUVARARGS_FLOAT8_E5M2 = 12
};

/* `lanes` numbers of `bits` bits: float4 is CUVARARGS_SCALAR(CUVARARGS_FLOAT, 32, 4). */
#define CUVARARGS_SCALAR(code, bits, lanes)                                                        \
  (((cuvarargs_type)(bits) / 8 * (lanes)) << CUVARARGS_SIZE_SHIFT | (cuvarargs_type)(code) << 32 | \
   (cuvarargs_type)(bits) << 40 | (cuvarargs_type)(lanes) << 48)
/* Bytes of no stated type. With size 0 it is void, for pointers. */
#define CUVARARGS_BYTES(size) \
  ((cuvarargs_type)(size) << CUVARARGS_SIZE_SHIFT | (cuvarargs_type)CUVARARGS_OPAQUE << 32)

/* Starts every list. All offsets count from its first byte. */
typedef struct cuvarargs_header {
  cuvarargs_u16 magic;
  cuvarargs_u16 version;
  cuvarargs_u32 count;
  cuvarargs_u32 bytes;
  cuvarargs_u32 entries_offset;
  cuvarargs_u32 entry_count; /* later arguments repeat the last `period` entries */
  cuvarargs_u8 period;
  cuvarargs_u8 device; /* that of its references, as they give it, or CUVARARGS_SEVERAL_DEVICES */
  cuvarargs_u8 odd_count;       /* of arguments whose type is not their entry's, but a run's */
  cuvarargs_u8 is_over_aligned; /* it is read at a multiple of CUVARARGS_MAX_ALIGNMENT, not of 16 */
  cuvarargs_u32 names_offset;   /* the runs lie between the entries and this */
  cuvarargs_u32 name_slots;     /* 0 or a power of two */
  /* These let a kernel check and find a repeated group with no load but the header's. */
  cuvarargs_u64 group_hash;  /* of the last `period` types, without their const */
  cuvarargs_u32 group_const; /* a bit for each of them that is const */
  cuvarargs_u32 lane_ends[5];
} cuvarargs_header;

typedef struct cuvarargs_entry {
  cuvarargs_type type;
  cuvarargs_u32 offset;
  cuvarargs_u32 stride; /* from this value to the one a period later */
} cuvarargs_entry;

/* Where one type stands in an irregular list, so that a kernel can check a group without a scan. */
typedef struct cuvarargs_run {
  cuvarargs_type type;
  cuvarargs_u32 last; /* the index of the last argument */
  cuvarargs_u32 step; /* others may lie any multiple of this before it; 0 for an odd argument */
} cuvarargs_run;

/* A slot of the name table. It repeats what the entry says, to spare a kernel one dependent load.
 */
typedef struct cuvarargs_name_slot {
  cuvarargs_u64 prefix; /* the name's first 8 bytes */
  cuvarargs_u32 length; /* 0 in a free slot */
  cuvarargs_u32 value_offset;
  cuvarargs_type type;
  cuvarargs_u32 index;
  cuvarargs_u32 name_offset;
} cuvarargs_name_slot;

/* The value of every form but CUVARARGS_FORM_VALUE, and a row of a jagged array. */
typedef struct cuvarargs_reference {
  cuvarargs_u64 data;
  cuvarargs_u64 length; /* with the fields below */
} cuvarargs_reference;

#define CUVARARGS_IN_LIST (1ULL << 63) /* `data` is an offset, not an address */
#define CUVARARGS_SHAPED (1ULL << 62)  /* `length` is the offset of extents and byte strides */
#define CUVARARGS_DEVICE_SHIFT 54      /* 8 bits: 1 + the GPU that a DLPack tensor names; else 0 */
#define CUVARARGS_LENGTH_MASK ((1ULL << CUVARARGS_DEVICE_SHIFT) - 1)
#define CUVARARGS_SEVERAL_DEVICES 255U

/* Starts a kernel's list parameter. No format version moves `mailbox`, or the version and count. */
typedef struct cuvarargs_envelope {
  cuvarargs_u64 mailbox;
  cuvarargs_u64 address; /* 0: the list continues after `header` */
  cuvarargs_header header;
} cuvarargs_envelope;

/* The last whole 16 bytes of a slab serve kernels that read it alone. */
typedef struct cuvarargs_slab_trailer {
  cuvarargs_u64 mailbox;
  cuvarargs_u64 holds_latest_upload; /* 0 if a device buffer stood in */
} cuvarargs_slab_trailer;
#define CUVARARGS_SLAB_TRAILER_OFFSET(slab_bytes) ((slab_bytes) / 16 * 16 - 16)

typedef enum cuvarargs_column_kind {
  CUVARARGS_VALUE_COLUMN = 0,
  CUVARARGS_ARRAY_COLUMN = 1,
  CUVARARGS_PER_ITEM_COLUMN = 2,
  CUVARARGS_INDEX_COLUMN = 3
} cuvarargs_column_kind;
#define CUVARARGS_MAX_MIXED_TYPES 8U

/* In a batch, block i takes the first chunk of item i, so small tensors need no search. The further
 * chunks of the items that have any are numbered on from there. */
typedef struct cuvarargs_long_item {
  cuvarargs_u64 length;
  cuvarargs_u32 item;
  cuvarargs_u32 first_further_chunk;
} cuvarargs_long_item;

/* Why a read or a push failed. The library words it; `expected` and `found` depend on `status`. */
typedef struct cuvarargs_fault {
  cuvarargs_u32 status;
  cuvarargs_u32 index;
  cuvarargs_u64 expected;
  cuvarargs_u64 found;
  char text[488];
} cuvarargs_fault;

/* In device memory, where atomics can elect the one thread that fills in the host's record. */
typedef struct cuvarargs_mailbox {
  cuvarargs_u64 record;
  cuvarargs_u32 claimed;
  cuvarargs_u32 written;
} cuvarargs_mailbox;

#ifdef __cplusplus
static_assert(sizeof(cuvarargs_header) == 64 && sizeof(cuvarargs_entry) == 16 &&
                  sizeof(cuvarargs_run) == 16 && sizeof(cuvarargs_name_slot) == 32 &&
                  sizeof(cuvarargs_reference) == 16 && sizeof(cuvarargs_envelope) == 80 &&
                  sizeof(cuvarargs_fault) == 512 && sizeof(cuvarargs_mailbox) == 16 &&
                  sizeof(void*) == 8,
              "the wire format has no hidden padding, and 64-bit pointers");
#endif

#endif
