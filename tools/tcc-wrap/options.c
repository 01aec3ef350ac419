#include "tcc-wrap/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/trim.h"
#include "tcc-wrap/words.h"
#include "util/program.h"

struct option {
    const char *name;
    const char *value; /* the words that it takes, between bars; or what it is; or NULL */
    const char *help;
    void (*apply)(struct tw_options *options, const struct option *option, char *value);
};

/* The place of `word` among the option's words. */
static int choose(const struct option *option, char *word)
{
    word = tw_trim(word);
    const char *choice = option->value;
    for (int index = 0; *choice; index++) {
        size_t length = strcspn(choice, "|,");
        if (length == strlen(word) && strncasecmp(choice, word, length) == 0)
            return index;
        choice += length + (choice[length] != '\0');
    }
    tw_die("%s does not take \"%s\": it takes %s", option->name, word, option->value);
}

static void set_hooks(struct tw_options *options, const struct option *option, char *value)
{
    options->hooks = (enum tw_hooks)choose(option, value);
}

static void set_print(struct tw_options *options, const struct option *option, char *value)
{
    options->print = (enum tw_print)choose(option, value);
}

static void set_families(struct tw_options *options, const struct option *option, char *value)
{
    options->families = TW_FAMILY_control;
    options->names_families = true;
    while (value) {
        char *item = tw_trim(strsep(&value, ","));
        if (*item) /* the option's words are in the families' order, and then comes `none` */
            options->families |= TW_FAMILY_locks << choose(option, item);
    }
}

static void set_filter(struct tw_options *options, const struct option *option, char *value)
{
    (void)option;
    options->filter = value;
}

static void set_build_mpi(struct tw_options *options, const struct option *option, char *value)
{
    (void)option;
    options->build_mpi = value;
}

static void set_headers(struct tw_options *options, const struct option *option, char *value)
{
    (void)option, (void)value;
    options->headers = true;
}

static void set_show(struct tw_options *options, const struct option *option, char *value)
{
    (void)option, (void)value;
    options->show = true;
}

static const struct option table[] = {
    {"--trace-hooks", "functions|calls|fentry|none",
     "hooks before inlining (the default), the same as ordinary calls, after inlining, or none",
     set_hooks},
    {"--trace-headers", NULL, "also hook functions defined in the program's own headers",
     set_headers},
    {"--trace-filter", "FILE", "leave out what FILE lists; `tracewrap filter` writes one",
     set_filter},
    {"--trace-wrap", "locks,mpi,openmp,io,heap,opencl,cuda|none",
     "which families of calls to wrap; the default is the first three, and opencl if it is linked",
     set_families},
    {"--trace-show", NULL, "print the command in place of running it", set_show},
    {"--trace-print", "cflags|ldflags|ldlibs",
     "print the flags for compiling, or for before or after a link's inputs", set_print},
    {"--trace-build-mpi", "LIBRARY",
     "only build the wrappers for that MPI, as a link would, for `tracewrap run`", set_build_mpi},
};
enum {
    OPTIONS = sizeof table / sizeof *table
};

static void apply(struct tw_options *options, const char *word, const char *origin)
{
    char *value = tw_format("%s", word);
    const char *name = strsep(&value, "=");
    for (const struct option *option = table; option < table + OPTIONS; option++) {
        if (strcasecmp(name, option->name) != 0)
            continue;
        if (option->value && (!value || !*value))
            tw_die("%s needs a value: %s=%s", name, name, option->value);
        if (!option->value && value)
            tw_die("%s takes no value", name);
        option->apply(options, option, value);
        return;
    }
    tw_die("there is no option %s%s; see `tcc-wrap --help`", name, origin);
}

char **tw_options_read(struct tw_options *options, char **arguments)
{
    *options =
        (struct tw_options){.families = ~(unsigned)(TW_FAMILY_io | TW_FAMILY_heap | TW_FAMILY_cuda),
                            .print = TW_PRINT_NOTHING};
    struct tw_words preset = {0};
    const char *flags = getenv("TRACE_WRAP_FLAGS");
    tw_words_split(&preset, flags ? flags : "");
    for (size_t i = 0; i < preset.count; i++)
        apply(options, preset.at[i], " in TRACE_WRAP_FLAGS");
    for (; *arguments && strncasecmp(*arguments, "--trace-", 8) == 0; arguments++)
        apply(options, *arguments, "");
    return arguments;
}

void tw_options_print_help(void)
{
    puts("Usage: tcc-wrap [OPTION...] [COMPILER] ARGUMENT...\n"
         "Runs the compiler (cc, if none is named) so that the program records where its time\n"
         "goes. Run the program, then `tracewrap report`.\n\n"
         "  tcc-wrap gcc -O2 app.c -o app\n"
         "  make CC=\"tcc-wrap mpicc\"\n\n"
         "Called as tcc-wrap-NAME, through a link, it runs the compiler NAME.\n\n"
         "Options, which may also stand in the environment variable TRACE_WRAP_FLAGS:");
    for (const struct option *option = table; option < table + OPTIONS; option++)
        printf("  %s%s%s\n        %s\n", option->name, option->value ? "=" : "",
               option->value ? option->value : "", option->help);
    puts("  --help\n        print this\n"
         "  --version\n        print cc's version, which build systems look for, then tcc-wrap's");
}
