#include "wrap/redirect/withdraw.h"

#include <string.h>

#include "wrap/lookup.h"
#include "wrap/redirect/dynamic.h"

extern const char __start_tw_text[] __attribute__((visibility("hidden")));
extern const char __stop_tw_text[] __attribute__((visibility("hidden")));

static bool is_in_runtime(uintptr_t address)
{
    return address >= (uintptr_t)__start_tw_text && address < (uintptr_t)__stop_tw_text;
}

static bool may_be_lacking(const char *name)
{
    return strncmp(name, "mpi_", 4) == 0 || strncmp(name + (*name == 'P'), "MPI_", 4) == 0 ||
           (*name != '_' && strstr(name, "_clock"));
}

static int read_own(struct dl_phdr_info *image, size_t size, void *own)
{
    (void)size;
    if (!tw_image_holds(image, (uintptr_t)__start_tw_text))
        return 0;
    *(struct tw_dynamic *)own = tw_dynamic_read(image);
    return 1;
}

static uintptr_t null_if_withdrawn(const void *own, const struct tw_dynamic *module,
                                   const tw_elf_symbol *symbol, uintptr_t address)
{
    const tw_elf_symbol *wrapper =
        ELF64_ST_BIND(symbol->st_info) == STB_WEAK && is_in_runtime(address)
            ? tw_dynamic_find(own, tw_dynamic_name(module, symbol))
            : NULL;
    return wrapper && !wrapper->st_value ? 0 : address;
}

static int clear_weak_references(struct dl_phdr_info *image, size_t size, void *own)
{
    struct tw_dynamic module = tw_dynamic_read(image);
    (void)size;
    tw_dynamic_rebind(&module, null_if_withdrawn, own);
    return 0;
}

void tw_withdraw_idle_wrappers(void)
{
    int saved_errno = errno;
    struct tw_dynamic own = {0};
    bool any = false;
    dl_iterate_phdr(read_own, &own);
    TW_EACH_SYMBOL(symbol, &own)
    {
        const char *name = tw_dynamic_name(&own, symbol);
        if (is_in_runtime(tw_dynamic_function(&own, symbol)) && may_be_lacking(name) &&
            !tw_look_up(RTLD_NEXT, name, NULL)) {
            tw_dynamic_store(&own, &symbol->st_value, 0); /* the loader passes over such a symbol */
            any = true;
        }
    }
    tw_dynamic_protect(&own);
    if (any)
        dl_iterate_phdr(clear_weak_references, &own);
    errno = saved_errno;
}
