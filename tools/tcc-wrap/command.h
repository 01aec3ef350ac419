/* What a compiler's command line asks for. */
#ifndef TW_TCC_WRAP_COMMAND_H
#define TW_TCC_WRAP_COMMAND_H

#include "tcc-wrap/words.h"

/* Set for the compiler, which may be a script that comes back here. */
#define TW_NESTED "TRACE_WRAP_NESTED"

/* The earliest that an option stops at. */
enum tw_stage {
    TW_STAGE_QUERY,  /* no input: --version, -print-* */
    TW_STAGE_TEXT,   /* -E, -M, -S, -fsyntax-only */
    TW_STAGE_OBJECT, /* -c, -r, a precompiled header */
    TW_STAGE_LINK,
};

struct tw_command {
    struct tw_words compiler;  /* with any launcher, such as ccache */
    struct tw_words arguments; /* as given */
    struct tw_words expanded;  /* with the contents of @files in their place */
    struct tw_words sources;   /* the inputs that get hooks */
    struct tw_words language;  /* the options that bear on compiling those, less any outputs */
    enum tw_stage stage;
    bool precompiles; /* a header */
};

/* `named` is the compiler that the wrapper's own name implies, or NULL. */
void tw_command_read(struct tw_command *command, const char *named, char **arguments);

/* The compiler, followed by the words up to NULL. */
struct tw_words tw_command_compiler_with(const struct tw_command *command, const char *const *more);
#define TW_COMPILER_WITH(command, ...)                                                             \
    tw_command_compiler_with(command, (const char *const[]){__VA_ARGS__, NULL})

/* Whether the compiler takes those flags, up to a NULL. */
bool tw_command_accepts(const struct tw_command *command, const char *const *flags);

/* Without any launcher or directory. */
const char *tw_command_compiler_name(const struct tw_command *command);

/* Compiles one source on trial, with `flags` (or NULL), the command's options, and `more`. Returns
 * the output, or NULL if that fails or the source cannot be read twice. */
char *tw_try_source(const struct tw_command *command, const struct tw_words *flags,
                    const char *source, const char *const *more);
#define TW_TRY_SOURCE(command, flags, source, ...)                                                 \
    tw_try_source(command, flags, source, (const char *const[]){__VA_ARGS__, NULL})

bool tw_asks_for_static(const struct tw_words *words);

/* The path of `file` in the first directory that has it among the words' -L options, or NULL. */
const char *tw_search_libraries(const struct tw_words *words, const char *file);

/* Puts trace.h and trace.mod on the include path, behind any of the program's own. */
void tw_add_include_flags(struct tw_words *flags, const struct tw_command *command);

#endif
