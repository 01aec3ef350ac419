#include "tcc-wrap/hooked.h"

#include <string.h>

#include "common/names.h"
#include "util/program.h"

enum {
    SYMBOLS_PER_COMMAND = 256
};

static void read_assembly(struct tw_words *symbols, char *text)
{
    static const char directive[] = "\t.type\t";
    const char *function = NULL;
    while (text) {
        char *line = strsep(&text, "\n");
        if (tw_starts_with(line, directive) && strstr(line, "function")) {
            line += strlen(directive);
            function = strsep(&line, ",");
        } else if (function && strstr(line, "__cyg_profile_func_enter")) {
            struct tw_span base = tw_symbol_base(function);
            tw_words_add(symbols, tw_format("%.*s", (int)base.length, base.start));
            function = NULL;
        }
    }
}

static void demangle(struct tw_hooked *hooked)
{
    for (size_t first = 0; first < hooked->symbols.count; first += SYMBOLS_PER_COMMAND) {
        struct tw_words ask = {0};
        TW_WORDS_ADD(&ask, "c++filt", "--no-verbose");
        for (size_t i = first; i < first + SYMBOLS_PER_COMMAND && i < hooked->symbols.count; i++)
            tw_words_add(&ask, hooked->symbols.at[i]);
        for (char *answer = tw_words_capture(&ask); answer && *answer;)
            tw_words_add(&hooked->names, strsep(&answer, "\n"));
    }
}

struct tw_hooked tw_list_hooked(const struct tw_command *command, const struct tw_words *hook_flags)
{
    struct tw_hooked hooked = {0}, nothing = {0};
    for (size_t i = 0; i < command->sources.count; i++) {
        /* Without optimisation, which is quick and inlines nothing. */
        char *assembly = TW_TRY_SOURCE(command, hook_flags, command->sources.at[i], "-O0", "-S");
        if (!assembly)
            return nothing;
        read_assembly(&hooked.symbols, assembly);
    }
    demangle(&hooked);
    return hooked.names.count == hooked.symbols.count ? hooked : nothing;
}
