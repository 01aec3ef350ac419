/* How many bytes OpenCL's commands move, and which way. Lock-free. */
#ifndef TW_WRAP_OPENCL_MEMORY_H
#define TW_WRAP_OPENCL_MEMORY_H

#include "output/format.h"
#include "wrap/opencl/api.h"

/* These trust their arguments, so they are for after a call has succeeded. */
uint64_t tw_cl_region_bytes(const size_t region[3]);
uint64_t tw_cl_image_bytes(void *image, const size_t region[3]);
uint64_t tw_cl_objects_bytes(uint32_t count, void *const *objects);
uint64_t tw_cl_shared_bytes(uint32_t count, const void *const *starts, const size_t *sizes);

/* An unmapping names only an address. Both return the size, or 0 if it is not known. */
uint64_t tw_cl_mapped(const void *start, uint64_t size);
uint64_t tw_cl_unmapped(const void *start);

/* Shared virtual memory counts as the device's. */
void tw_cl_allocated_shared(const void *start, uint64_t size);
void tw_cl_freed_shared(uint32_t count, void *const *starts);
enum tw_command_kind tw_cl_direction(const void *to, const void *from);

#endif
