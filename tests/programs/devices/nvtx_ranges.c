/* Pushes ranges and leaves marks in each way that NVTX has, and prints what it is answered. */
#include <nvtx3/nvToolsExt.h>

#include "support/must.h"
#include "trace.h"

LEAF(work)

static nvtxEventAttributes_t message(nvtxMessageType_t type, nvtxMessageValue_t value)
{
    return (nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = type,
                                   .message = value};
}

int main(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t text =
        message(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){"described"});
    nvtxEventAttributes_t registered = message(
        NVTX_MESSAGE_TYPE_REGISTERED,
        (nvtxMessageValue_t){.registered = nvtxDomainRegisterStringA(domain, "registered")});
    trace_push("own");
    printf("%d\n", nvtxRangePushA("plain"));
    nvtxRangePushW(L"wide \u00e9\u20ac\U0001f600");
    nvtxRangePushEx(&text);
    nvtxDomainRangePushEx(domain, &registered);
    nvtxMarkA("reached");
    nvtxDomainRangePop(domain);
    for (int i = 0; i < 4; i++) /* one too many */
        printf("%d\n", nvtxRangePop());
    work();
    trace_pop("own");
    return 0;
}
