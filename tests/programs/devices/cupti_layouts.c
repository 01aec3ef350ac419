/* Compiles only if the back end's own declarations agree with NVIDIA's headers. */
#include <cupti.h>

#include "wrap/cuda/calls.h"

#define SAME_CONSTANT(name, value) _Static_assert(CUPTI_##name == (value), #name);
TW_EACH_CUPTI_CONSTANT(SAME_CONSTANT)

#define SAME(own, own_member, real, member)                                                        \
    _Static_assert(offsetof(struct own, own_member) == offsetof(real, member) &&                   \
                       sizeof(__typeof__(((struct own *)0)->own_member)) ==                        \
                           sizeof(__typeof__(((real *)0)->member)),                                \
                   #real "." #member);

#define SAME_COMMAND(own, real, where)                                                             \
    SAME(own, kind, real, kind)                                                                    \
    SAME(own, start, real, start)                                                                  \
    SAME(own, end, real, end)                                                                      \
    SAME(own, correlation, real, correlationId)                                                    \
    SAME(own, where(device), real, deviceId)                                                       \
    SAME(own, where(context), real, contextId)                                                     \
    SAME(own, where(stream), real, streamId)
#define IN_PLACE(member) place.member
#define DIRECT(member) member

#define SAME_KERNEL(real)                                                                          \
    SAME_COMMAND(tw_cupti_kernel, real, IN_PLACE) SAME(tw_cupti_kernel, name, real, name)
#define SAME_COPY(own, real) SAME_COMMAND(own, real, IN_PLACE) SAME(own, bytes, real, bytes)

/* The versions from CUDA 11.8 on. */
#if CUPTI_API_VERSION >= 130000
SAME_KERNEL(CUpti_ActivityKernel10)
#endif
SAME_KERNEL(CUpti_ActivityKernel8)
SAME_KERNEL(CUpti_ActivityKernel9)
SAME_COPY(tw_cupti_copy, CUpti_ActivityMemcpy5)
SAME_COPY(tw_cupti_copy, CUpti_ActivityMemcpy6)
SAME(tw_cupti_copy, direction, CUpti_ActivityMemcpy5, copyKind)
SAME(tw_cupti_copy, direction, CUpti_ActivityMemcpy6, copyKind)
SAME_COPY(tw_cupti_copy, CUpti_ActivityMemset4)
SAME_COPY(tw_cupti_peer_copy, CUpti_ActivityMemcpyPtoP4)
SAME_COMMAND(tw_cupti_graph, CUpti_ActivityGraphTrace, DIRECT)
SAME_COMMAND(tw_cupti_graph, CUpti_ActivityGraphTrace2, DIRECT)

SAME(tw_cupti_call, site, CUpti_CallbackData, callbackSite)
SAME(tw_cupti_call, parameters, CUpti_CallbackData, functionParams)
SAME(tw_cupti_call, result, CUpti_CallbackData, functionReturnValue)
SAME(tw_cupti_call, kernel, CUpti_CallbackData, symbolName)
SAME(tw_cupti_call, context, CUpti_CallbackData, context)
SAME(tw_cupti_call, correlation, CUpti_CallbackData, correlationId)

_Static_assert(offsetof(CUlaunchConfig, hStream) == TW_CUDA_CONFIGURED_STREAM, "CUlaunchConfig");

#define TW_CUDA(name, shape, kind) _Static_assert(CUPTI_DRIVER_TRACE_CBID_##name, #name);
#define TW_CUDA_ON(name, version, shape, kind, at)                                                 \
    _Static_assert(offsetof(name##version##_params, hStream) == (at), #name);
#include "wrap/cuda/cuda.def"
