#include "tcc-wrap/command.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/names.h"
#include "util/program.h"

enum {
    DEEPEST_RESPONSE_FILE = 16
};

static const char *extension(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot + 1 : "";
}

static bool is_source(const char *path)
{
    return tw_is_fortran(path) || TW_IS_AMONG(extension(path), "c", "i", "cc", "cp", "cpp", "cxx",
                                              "c++", "C", "CPP", "ii", "m", "mm");
}

static bool is_header(const char *path)
{
    return TW_IS_AMONG(extension(path), "h", "hh", "hp", "hpp", "hxx", "h++", "H", "HPP", "tcc");
}

static bool is_compiler_input(const char *word)
{
    return is_source(word) || is_header(word) || strstr(basename(word), ".so.") ||
           TW_IS_AMONG(extension(word), "cu", "o", "lo", "obj", "a", "so", "s", "S", "sx") ||
           (*extension(word) && tw_is_regular_file(word) && access(word, X_OK) != 0 &&
            !strchr(word, '/'));
}

static bool is_this_program(const char *path)
{
    struct stat self, other;
    return stat("/proc/self/exe", &self) == 0 && stat(path, &other) == 0 &&
           self.st_dev == other.st_dev && self.st_ino == other.st_ino;
}

/* A link to ccache looks for the compiler on PATH, and so may have led here. */
static bool would_come_back(const char *path)
{
    const char *real = getenv(TW_NESTED) ? realpath(path, NULL) : NULL;
    return real && strcmp(basename(real), "ccache") == 0 && strcmp(basename(path), "ccache") != 0;
}

/* Passes over links to tcc-wrap that bear the compiler's name. */
static const char *find_compiler(const char *name)
{
    const char *variable = getenv("PATH");
    char *directories = strchr(name, '/') || !variable ? NULL : tw_format("%s", variable);
    bool passed_over = false;
    while (directories) {
        const char *directory = strsep(&directories, ":");
        const char *path = tw_format("%s/%s", *directory ? directory : ".", name);
        if (is_this_program(path) || would_come_back(path))
            passed_over = true;
        else if (tw_is_regular_file(path) && access(path, X_OK) == 0)
            return passed_over ? path : name;
    }
    if (passed_over)
        tw_die("the only %s on PATH is tcc-wrap itself", name);
    return name;
}

static char **read_compiler(struct tw_command *command, const char *named, char **arguments)
{
    bool more = !named;
    while (more && *arguments && !strchr("-@", **arguments) && !is_compiler_input(*arguments)) {
        const char *word = *arguments++;
        bool is_wrapper = strcmp(basename(word), "tcc-wrap") == 0;
        more = is_wrapper || TW_IS_AMONG(basename(word), "ccache", "sccache", "distcc", "icecc");
        if (!is_wrapper)
            tw_words_add(&command->compiler,
                         tw_starts_with(word, "tcc-wrap-") ? word : find_compiler(word));
    }
    if (named || more)
        tw_words_add(&command->compiler, find_compiler(named ? named : "cc"));
    return arguments;
}

static void expand(struct tw_words *expanded, const struct tw_words *words, int depth)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->at[i];
        bool is_file =
            word[0] == '@' && depth < DEEPEST_RESPONSE_FILE && tw_is_regular_file(word + 1);
        const char *text = is_file ? tw_read_text(word + 1, NULL) : NULL;
        struct tw_words contents = {0};
        if (text)
            tw_words_split(&contents, text);
        else
            tw_words_add(expanded, word);
        expand(expanded, &contents, depth + 1);
    }
}

static bool takes_next_word(const char *option)
{
    return TW_IS_AMONG(option, "-o", "-x", "-I", "-D", "-U", "-L", "-l", "-B", "-J", "-T", "-u",
                       "-e", "-z", "-MF", "-MT", "-MQ", "-MJ", "-include", "-imacros", "-isystem",
                       "-iquote", "-idirafter", "-iprefix", "-iwithprefix", "-isysroot",
                       "--sysroot", "-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang",
                       "-mllvm", "-target", "--param", "-aux-info", "-dumpbase", "-dumpdir",
                       "-wrapper", "-include-pch", "-iwithprefixbefore", "-imultilib",
                       "-dumpbase-ext", "-rpath");
}

static bool names_an_output(const char *option)
{
    return tw_starts_with(option, "-o") || tw_starts_with(option, "-M") ||
           tw_starts_with(option, "-Wp,-M") || tw_starts_with(option, "-save-temps") ||
           TW_IS_AMONG(option, "-c", "--coverage", "-ftest-coverage", "-fstack-usage");
}

static enum tw_stage stage_of(const char *option)
{
    if (TW_IS_AMONG(option, "--version", "--help", "-dumpversion", "-dumpfullversion",
                    "-dumpmachine", "-dumpspecs", "-###", "-show", "-Wl,--version") ||
        tw_starts_with(option, "-print-") || tw_starts_with(option, "--print-") ||
        tw_starts_with(option, "--showme") || tw_starts_with(option, "-showme"))
        return TW_STAGE_QUERY;
    if (TW_IS_AMONG(option, "-E", "-M", "-MM", "-S", "-fsyntax-only"))
        return TW_STAGE_TEXT;
    if (TW_IS_AMONG(option, "-c", "-r", "-Wl,-r", "-Wl,--relocatable"))
        return TW_STAGE_OBJECT;
    return TW_STAGE_LINK;
}

/* `language` is the latest -x. Returns the stage that this input alone would reach. */
static enum tw_stage read_input(struct tw_command *command, const char *path, const char *language)
{
    bool by_name = strcmp(language, "none") == 0;
    bool header = by_name ? is_header(path) : strstr(language, "-header") != NULL;
    if (header || (by_name ? is_source(path) : !tw_starts_with(language, "assembler")))
        tw_words_add(&command->sources, path);
    command->precompiles |= header;
    return header ? TW_STAGE_OBJECT : TW_STAGE_LINK;
}

/* A link may have no other inputs than these, with main() in a library. */
static bool names_a_linker_input(const char *option, const char *value)
{
    char *pieces = tw_starts_with(option, "-Wl,") ? tw_format("%s", option) : NULL;
    while (pieces)
        if (is_compiler_input(strsep(&pieces, ",")))
            return true;
    return tw_starts_with(option, "-l") ||
           (strcmp(option, "-Xlinker") == 0 && value && is_compiler_input(value));
}

static void classify(struct tw_command *command)
{
    enum tw_stage by_options = TW_STAGE_LINK, by_inputs = TW_STAGE_QUERY;
    const char *language = "none";
    for (const char **word = command->expanded.at; word && *word; word++) {
        if ((*word)[0] != '-' || !(*word)[1]) {
            enum tw_stage reach = read_input(command, *word, language);
            by_inputs = reach > by_inputs ? reach : by_inputs;
            continue;
        }
        const char *option = *word, *value = takes_next_word(option) && word[1] ? *++word : NULL;
        if (tw_starts_with(option, "-x"))
            language = value ? value : option + 2;
        if (names_a_linker_input(option, value))
            by_inputs = TW_STAGE_LINK;
        if (!names_an_output(option))
            TW_WORDS_ADD(&command->language, option, value);
        by_options = stage_of(option) < by_options ? stage_of(option) : by_options;
    }
    command->stage = by_options < by_inputs ? by_options : by_inputs;
}

void tw_command_read(struct tw_command *command, const char *named, char **arguments)
{
    *command = (struct tw_command){0};
    tw_words_add_all(&command->arguments,
                     (const char *const *)read_compiler(command, named, arguments));
    expand(&command->expanded, &command->arguments, 0);
    classify(command);
}

struct tw_words tw_command_compiler_with(const struct tw_command *command, const char *const *more)
{
    struct tw_words words = {0};
    tw_words_add_all(&words, command->compiler.at);
    tw_words_add_all(&words, more);
    return words;
}

bool tw_command_accepts(const struct tw_command *command, const char *const *flags)
{
    struct tw_words probe = tw_command_compiler_with(command, flags);
    TW_WORDS_ADD(&probe, "-E", "-x", "c", "/dev/null");
    return tw_words_capture(&probe) != NULL;
}

const char *tw_command_compiler_name(const struct tw_command *command)
{
    return basename(command->compiler.at[command->compiler.count - 1]);
}

char *tw_try_source(const struct tw_command *command, const struct tw_words *flags,
                    const char *source, const char *const *more)
{
    struct tw_words trial = tw_command_compiler_with(command, flags ? flags->at : NULL);
    tw_words_add_all(&trial, command->language.at);
    tw_add_include_flags(&trial, command);
    tw_words_add_all(&trial, more);
    TW_WORDS_ADD(&trial, "-g0", "-fno-lto", "-w", "-o", "-", source);
    return tw_is_regular_file(source) && !tw_starts_with(source, "/dev/") ? tw_words_capture(&trial)
                                                                          : NULL;
}

bool tw_asks_for_static(const struct tw_words *words)
{
    return tw_words_have(words, "-static") || tw_words_have(words, "--static") ||
           tw_words_have(words, "-static-pie");
}

const char *tw_search_libraries(const struct tw_words *words, const char *file)
{
    for (const char **word = words->at; word && *word; word++) {
        if (!tw_starts_with(*word, "-L"))
            continue;
        const char *path = tw_format("%s/%s", (*word)[2] || !word[1] ? *word + 2 : word[1], file);
        if (tw_is_regular_file(path))
            return path;
    }
    return NULL;
}

void tw_add_include_flags(struct tw_words *flags, const struct tw_command *command)
{
    /* The prefix's own include/ may have other packages' headers, which a build must not find. */
    const char *directory = tw_installed("include/tracewrap");
    /* Modules are looked for only under -I. */
    const char *compiler = tw_command_compiler_name(command);
    if (command->sources.count ? tw_is_fortran(command->sources.at[0])
                               : strstr(compiler, "fort") || strstr(compiler, "f90"))
        tw_words_add(flags, tw_format("-I%s", directory));
    TW_WORDS_ADD(flags, "-idirafter", directory);
}
