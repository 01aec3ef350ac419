/* tcc-wrap: runs a compiler with tracewrap's flags added. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/version.h"
#include "tcc-wrap/compile.h"
#include "tcc-wrap/link.h"
#include "tcc-wrap/mpi_wrappers.h"
#include "tcc-wrap/nvcc.h"
#include "util/program.h"

const char tw_program_name[] = "tcc-wrap";

static struct tw_words flags_to_print(const struct tw_command *command,
                                      const struct tw_options *options)
{
    struct tw_words flags = {0};
    struct tw_link link;
    if (options->print == TW_PRINT_CFLAGS) {
        tw_add_hook_flags(&flags, command, options);
        tw_add_include_flags(&flags, command);
        return flags;
    }
    tw_link_plan(&link, command, options);
    if (options->print == TW_PRINT_LDLIBS)
        return link.after;
    tw_add_link_time_hook_flags(&link.before, command, options);
    return link.before;
}

static struct tw_words full_command(const struct tw_command *command,
                                    const struct tw_options *options)
{
    struct tw_words hooks = {0};
    struct tw_link link = {0};
    if (command->stage >= TW_STAGE_OBJECT && command->sources.count)
        tw_add_hook_flags(&hooks, command, options);
    else if (command->stage == TW_STAGE_LINK)
        tw_add_link_time_hook_flags(&hooks, command, options);
    struct tw_words words = tw_command_compiler_with(command, hooks.at);
    if (command->stage == TW_STAGE_LINK)
        tw_link_plan(&link, command, options);
    tw_words_add_all(&words, link.before.at);
    for (size_t i = 0; i < command->arguments.count; i++)
        tw_words_add(&words, tw_expand_wrap_list(command->arguments.at[i]));
    if (command->stage >= TW_STAGE_TEXT && command->sources.count)
        tw_add_include_flags(&words, command);
    tw_words_add_all(&words, link.after.at);
    return words;
}

static int print_version(void)
{
    struct tw_command command;
    tw_command_read(&command, "cc", (char *[]){NULL});
    struct tw_words ask = TW_COMPILER_WITH(&command, "--version");
    const char *answer = tw_words_capture(&ask);
    printf("%stcc-wrap (tracewrap) " TW_VERSION "\n", answer ? answer : "");
    return 0;
}

/* The compiler that the program's own name stands for, or NULL. */
static const char *compiler_by_name(const char *own_path)
{
    const char *name = basename(own_path);
    if (tw_starts_with(name, "tcc-wrap-"))
        return name + strlen("tcc-wrap-");
    return strcmp(name, "tcc-wrap") == 0 ? NULL : name;
}

int main(int argc, char **argv)
{
    bool nested = getenv(TW_NESTED);
    const char *named = compiler_by_name(argv[0]);
    if (!named && argc == 2 && strcmp(argv[1], "--version") == 0)
        return print_version();
    if (!named && argc == 2 && TW_IS_AMONG(argv[1], "--help", "-h")) {
        tw_options_print_help();
        return 0;
    }

    struct tw_options options;
    struct tw_command command;
    char **rest = tw_options_read(&options, argv + 1);
    if (options.build_mpi && (named || *rest))
        tw_die("--trace-build-mpi compiles nothing else; give it alone");
    if (options.build_mpi)
        return tw_build_mpi_wrappers(options.build_mpi);
    if (!named && !*rest && options.print == TW_PRINT_NOTHING)
        tw_die("nothing to compile; see `tcc-wrap --help`");
    tw_command_read(&command, named, rest);
    bool is_nvcc = tw_is_nvcc(&command);
    if (is_nvcc && options.print != TW_PRINT_NOTHING)
        tw_die("nvcc cannot be given tracewrap's flags; run it as `tcc-wrap nvcc`");
    setenv(TW_NESTED, "1", 1);
    struct tw_words words = options.print != TW_PRINT_NOTHING ? flags_to_print(&command, &options)
                            : nested ? tw_command_compiler_with(&command, command.arguments.at)
                            : is_nvcc
                                ? tw_nvcc_command(&command, argv + 1, (size_t)(rest - argv - 1))
                                : full_command(&command, &options);
    if (options.print != TW_PRINT_NOTHING || options.show) {
        puts(tw_words_line(&words));
        return 0;
    }
    execvp(words.at[0], (char **)words.at);
    int error = errno;
    tw_complain("cannot run the compiler %s: %s", words.at[0], strerror(error));
    return error == ENOENT ? 127 : 126;
}
