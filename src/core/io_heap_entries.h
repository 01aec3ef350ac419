/* What the `io` and `heap` wrappers tell the runtime. Part of entries.h. */
#ifndef TW_CORE_IO_HEAP_ENTRIES_H
#define TW_CORE_IO_HEAP_ENTRIES_H

enum tw_optional_family {
    TW_FAMILY_IO,
    TW_FAMILY_HEAP,
    TW_FAMILY_CUDA,
    TW_OPTIONAL_FAMILIES
};

/* A call of a wrapper, with what it takes to find its native callers. */
struct tw_origin {
    struct tw_site site;
    uintptr_t frame_pointer; /* the caller's */
};

#define TW_THIS_ORIGIN                                                                             \
    {                                                                                              \
        TW_THIS_SITE, *(uintptr_t *)__builtin_frame_address(0)                                     \
    }

enum tw_io_action {
    TW_IO_READ,
    TW_IO_WRITE,
    TW_IO_SYNC,
    TW_IO_OPEN, /* its descriptor is filled in before the end */
    TW_IO_CLOSE,
};

struct tw_io_call {
    struct tw_origin origin;
    enum tw_io_action action;
    int descriptor; /* or -1 */
    bool is_stream;
    bool framed; /* from here on, the runtime's own */
    uint32_t file;
    uint64_t began;
};

#endif
