/* Makes regions of NVTX's pushed ranges, and marks of its marks. It needs neither CUPTI nor a GPU.
 */
#include "wrap/cuda/nvtx.h"

#include <string.h>
#include <wchar.h>

#include "common/limits.h"
#include "core/entries.h"
#include "core/thread.h"

enum {
    CALLBACK_TABLE = 1,
    CORE = 1, /* this and the next are groups of functions */
    DOMAINS = 5,
    NO_DEPTH = -2, /* what a push or a pop returns without a tool */
};

struct nvtx_callback_table {
    size_t size;
    int (*get_group)(int group, void ****places, unsigned *last);
};

struct nvtx_attributes {
    uint16_t version, size;
    uint32_t unread[5];
    uint64_t payload;
    enum {
        BYTES = 1,
        WIDE,
        REGISTERED
    } message_type;
    const void *message;
};

struct nvtx_name {
    char text[TW_MAX_NAME_BYTES + 1];
};

/* So that a pop too many closes no region of trace.h's. */
static __thread unsigned open_ranges;

/* In UTF-8, whatever the locale. */
static const char *narrow(const wchar_t *wide, struct nvtx_name *name)
{
    char *at = name->text;
    for (; wide && *wide && at + 4 < name->text + sizeof name->text; wide++) {
        uint32_t code = (uint32_t)*wide & 0x1fffff;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *at++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
        while (more--)
            *at++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *at = '\0';
    return name->text;
}

static const char *message_of(const struct nvtx_attributes *attributes, struct nvtx_name *name)
{
    bool has_message = attributes && attributes->size >= sizeof *attributes;
    if (has_message && attributes->message_type == WIDE)
        return narrow(attributes->message, name);
    return has_message &&
                   (attributes->message_type == BYTES || attributes->message_type == REGISTERED)
               ? attributes->message
               : NULL;
}

static const char *shown(const char *name)
{
    return name && *name ? name : "[unnamed]";
}

static int push(const char *name, uintptr_t sp)
{
    open_ranges++;
    TW_TELL(region_push, shown(name), sp);
    return NO_DEPTH;
}

static int push_bytes(const char *name)
{
    return push(name, TW_CALLER_SP());
}

static int push_wide(const wchar_t *wide)
{
    struct nvtx_name name;
    return push(narrow(wide, &name), TW_CALLER_SP());
}

static int push_attributes(const struct nvtx_attributes *attributes)
{
    struct nvtx_name name;
    return push(message_of(attributes, &name), TW_CALLER_SP());
}

static int push_in_domain(const void *domain, const struct nvtx_attributes *attributes)
{
    struct nvtx_name name;
    (void)domain;
    return push(message_of(attributes, &name), TW_CALLER_SP());
}

static int pop(void)
{
    if (open_ranges) {
        open_ranges--;
        TW_TELL(region_pop, NULL, TW_CALLER_SP());
    }
    return NO_DEPTH;
}

static void mark_bytes(const char *name)
{
    TW_TELL(value, TW_LABEL_MARK, shown(name), 0);
}

static void mark_wide(const wchar_t *wide)
{
    struct nvtx_name name;
    mark_bytes(narrow(wide, &name));
}

static void mark_attributes(const struct nvtx_attributes *attributes)
{
    struct nvtx_name name;
    mark_bytes(message_of(attributes, &name));
}

static void mark_in_domain(const void *domain, const struct nvtx_attributes *attributes)
{
    (void)domain;
    mark_attributes(attributes);
}

/* The handle of a string is a copy of it, which is never freed. */
static const void *register_bytes(const void *domain, const char *text)
{
    (void)domain;
    return strdup(shown(text));
}

static const void *register_wide(const void *domain, const wchar_t *wide)
{
    struct nvtx_name name;
    return register_bytes(domain, narrow(wide, &name));
}

int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id))
{
    static const struct nvtx_function {
        int group;
        unsigned place;
        void *function;
    } functions[] = {{CORE, 1, mark_attributes},
                     {CORE, 2, mark_bytes},
                     {CORE, 3, mark_wide},
                     {CORE, 8, push_attributes},
                     {CORE, 9, push_bytes},
                     {CORE, 10, push_wide},
                     {CORE, 11, pop},
                     {DOMAINS, 1, mark_in_domain},
                     {DOMAINS, 4, push_in_domain},
                     {DOMAINS, 5, pop},
                     {DOMAINS, 10, register_bytes},
                     {DOMAINS, 11, register_wide}};
    const struct nvtx_callback_table *table = get_table(CALLBACK_TABLE);
    if (!table || table->size < sizeof *table)
        return false;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void ***places;
        unsigned last;
        if (table->get_group(functions[i].group, &places, &last) && functions[i].place <= last &&
            places[functions[i].place])
            *places[functions[i].place] = functions[i].function;
    }
    return true;
}
