#include "tcc-wrap/nvcc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tcc-wrap/objects.h"
#include "util/program.h"

bool tw_is_nvcc(const struct tw_command *command)
{
    return strcmp(tw_command_compiler_name(command), "nvcc") == 0;
}

/* The words without those that choose the host compiler. The last such choice goes to `host`. */
static struct tw_words without_host(const struct tw_words *words, const char **host)
{
    struct tw_words rest = {0};
    for (const char **word = words->at; word && *word; word++) {
        if (TW_IS_AMONG(*word, "-ccbin", "--compiler-bindir") && word[1])
            *host = *++word;
        else if (tw_starts_with(*word, "-ccbin=") || tw_starts_with(*word, "--compiler-bindir="))
            *host = strchr(*word, '=') + 1;
        else
            tw_words_add(&rest, *word);
    }
    return rest;
}

/* The same for a variable from which nvcc takes more options. */
static void take_host_from(const char *variable, const char **host)
{
    struct tw_words words = {0};
    tw_words_split(&words, getenv(variable) ? getenv(variable) : "");
    struct tw_words rest = without_host(&words, host);
    if (rest.count < words.count)
        setenv(variable, tw_words_line(&rest), true);
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

struct tw_words tw_nvcc_command(const struct tw_command *command, char *const *options,
                                size_t count)
{
    const char *host = getenv("NVCC_CCBIN");
    take_host_from("NVCC_PREPEND_FLAGS", &host);
    struct tw_words arguments = without_host(&command->arguments, &host), again = {0};
    take_host_from("NVCC_APPEND_FLAGS", &host);
    host = !host || !*host ? "g++" : is_directory(host) ? tw_format("%s/g++", host) : host;
    tw_words_add(&again, tw_installed("bin/tcc-wrap"));
    for (size_t i = 0; i < count; i++)
        tw_words_add(&again, options[i]);
    tw_words_add(&again, host);
    const char *script = tw_make_script(
        tw_format("#!/bin/sh\nunset " TW_NESTED "\nexec %s \"$@\"\n", tw_words_line(&again)));
    struct tw_words words = TW_COMPILER_WITH(command, "-ccbin", script);
    tw_words_add_all(&words, arguments.at);
    return words;
}
