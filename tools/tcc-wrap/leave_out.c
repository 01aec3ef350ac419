#include "tcc-wrap/leave_out.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/filter.h"
#include "common/notes.h"
#include "tcc-wrap/hooked.h"
#include "tcc-wrap/objects.h"
#include "util/program.h"

/* The kernel allows 128 KiB for one argument, and for the variable in which GCC repeats them all.
 */
enum {
    MOST_PATTERN_BYTES = 48 * 1024
};

static struct loaded {
    struct tw_filter functions;
    struct tw_words files;
} loaded;

static void add_entry(void *context, enum tw_filter_kind kind, const char *entry)
{
    uint64_t *hashes = context;
    if (kind == TW_FILTER_FILE)
        tw_words_add(&loaded.files, entry + (tw_starts_with(entry, "./") && entry[2] ? 2 : 0));
    else
        hashes[loaded.functions.count++] = tw_filter_hash((struct tw_span){entry, strlen(entry)});
}

static const struct loaded *load(const struct tw_options *options)
{
    struct stat status;
    size_t size = 0, line;
    if (!options->filter || loaded.functions.hashes)
        return &loaded;
    if (stat(options->filter, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > TW_FILTER_MAX_BYTES))
        tw_die("the filter %s is not a text file of at most 16 MiB", options->filter);
    char *text = tw_read_text(options->filter, &size);
    if (!text)
        tw_die("cannot read the filter %s: %s%s", options->filter, strerror(errno),
               options->filter[0] == '/' ? ""
                                         : ". If the build changes directory, give a full path");
    uint64_t *hashes = tw_zeroed(size / 2 + 1, sizeof *hashes);
    const char *problem = tw_filter_parse(text, size, &line, add_entry, hashes);
    if (problem)
        tw_die("filter %s, line %zu: %s", options->filter, line, problem);
    qsort(hashes, loaded.functions.count, sizeof *hashes, tw_filter_compare);
    loaded.functions.hashes = hashes;
    return &loaded;
}

/* An entry matches whole components: the last ones, or with a final slash, any directories. */
static bool path_matches(const char *path, const char *entry)
{
    const char *part = tw_format("/%s", entry + (entry[0] == '/'));
    size_t length = strlen(part);
    if (part[length - 1] == '/')
        return strstr(path, part);
    return length <= strlen(path) && strcmp(strchr(path, 0) - length, part) == 0;
}

static bool has_file(const struct tw_words *files, const char *source)
{
    const char *real = realpath(source, NULL), *given = tw_format("/%s", source);
    for (size_t i = 0; i < files->count; i++)
        if (path_matches(given, files->at[i]) || (real && path_matches(real, files->at[i])))
            return true;
    return false;
}

bool tw_filter_has_sources(const struct tw_command *command, const struct tw_options *options)
{
    const struct tw_words *files = &load(options)->files;
    for (size_t i = 0; i < command->sources.count; i++)
        if (!has_file(files, command->sources.at[i]))
            return false;
    return command->sources.count > 0;
}

/* The sources and what they include, spelled as the compiler sees them. */
static struct tw_words files_read(const struct tw_command *command)
{
    struct tw_words paths = {0};
    tw_words_add_all(&paths, command->sources.at);
    for (size_t i = 0; i < command->sources.count; i++) {
        const char *rule = TW_TRY_SOURCE(command, NULL, command->sources.at[i], "-MM");
        tw_words_split(&paths, rule ? rule : "");
    }
    return paths;
}

void tw_add_filtered_files(struct tw_words *patterns, const struct tw_command *command,
                           const struct tw_options *options)
{
    const struct tw_words *files = &load(options)->files;
    if (!files->count)
        return;
    struct tw_words paths = files_read(command), candidates = {0}, kept = {0};
    for (size_t i = 0; i < paths.count; i++)
        tw_words_add(has_file(files, paths.at[i]) ? &candidates : &kept, paths.at[i]);
    if (!paths.count)
        candidates = *files;
    const char *kept_paths = tw_words_join(&kept, '\n');
    for (size_t i = 0; i < candidates.count; i++)
        if (!strchr(candidates.at[i], ',') && !strstr(kept_paths, candidates.at[i]) &&
            !tw_words_have(patterns, candidates.at[i]))
            tw_words_add(patterns, candidates.at[i]);
}

/* A function's name as GCC matches it, as nearly as its symbol tells. */
static const char *source_name(const struct tw_command *command, const char *name)
{
    struct tw_span stem = tw_name_stem(name);
    const char *procedure = strstr(name, "_MOD_");
    if (!tw_is_fortran(command->sources.at[0]))
        return tw_format("%.*s", (int)stem.length, stem.start);
    if (procedure)
        return procedure + strlen("_MOD_");
    return tw_format("%.*s", (int)stem.length - (stem.start[stem.length - 1] == '_'), stem.start);
}

/* GCC spells template arguments and anonymous namespaces its own way, so only the last stretch of
 * the name outside any brackets is used. */
static const char *pattern_for(const char *name)
{
    const char *start = name, *end = name, *symbol = strstr(name, "operator"), *c = name;
    for (int depth = 0; *c && (c != symbol || depth > 0); c++) {
        bool opens = strchr("<({[", *c), closes = strchr(">)}]", *c);
        if (depth == 0 && !opens) {
            start = end == c ? start : c;
            end = c + 1;
        }
        depth += opens - closes;
    }
    if (*c) {
        start = end == c ? start : c;
        end = strchr(c, '\0');
    }
    const char *pattern = tw_format("%.*s", (int)(end - start), start);
    return *pattern && !strpbrk(pattern, ", \\") ? pattern : NULL;
}

bool tw_add_filtered_functions(struct tw_words *flags, const struct tw_command *command,
                               const struct tw_options *options)
{
    const struct tw_filter *filter = &load(options)->functions;
    if (!filter->count)
        return true;
    struct tw_hooked hooked = tw_list_hooked(command, flags);
    struct tw_words unwanted = {0}, wanted = {0}, patterns = {0};
    bool is_cxx = !hooked.symbols.count; /* for all that is known */
    for (size_t i = 0; i < hooked.symbols.count; i++) {
        const char *symbol = hooked.symbols.at[i], *name = hooked.names.at[i];
        bool listed = tw_filter_has(filter, symbol, strcmp(symbol, name) ? name : NULL);
        is_cxx |= strcmp(symbol, name) != 0;
        tw_words_add(listed ? &unwanted : &wanted, source_name(command, name));
    }
    /* GCC leaves out every function whose name contains a pattern. */
    const char *wanted_names = tw_words_join(&wanted, '\n');
    size_t bytes = 0;
    bool leaves_some = !hooked.symbols.count;
    for (size_t i = 0; i < unwanted.count; i++) {
        const char *pattern = bytes < MOST_PATTERN_BYTES ? pattern_for(unwanted.at[i]) : NULL;
        if (!pattern || strstr(wanted_names, pattern)) {
            leaves_some = true;
        } else if (!tw_words_have(&patterns, pattern)) {
            tw_words_add(&patterns, pattern);
            bytes += strlen(pattern) + 1;
        }
    }
    if (patterns.count)
        tw_words_add(flags, tw_format("-finstrument-functions-exclude-function-list=%s",
                                      tw_words_join(&patterns, ',')));
    return !(is_cxx && leaves_some);
}

/* A linker turns branch protection off for the whole program if one object does not vouch for it.
 * One that has no code can vouch for every kind. */
static void allow_branch_protection(struct tw_words *lines)
{
    const char *property = strcmp(TW_MACHINE, "x86_64") == 0    ? "0xc0000002, 4, 3"
                           : strcmp(TW_MACHINE, "aarch64") == 0 ? "0xc0000000, 4, 7"
                                                                : NULL;
    if (property)
        TW_WORDS_ADD(lines, ".section .note.gnu.property, \"a\"", ".balign 8", ".long 4, 16, 5",
                     ".asciz \"GNU\"", tw_format(".long %s, 0", property));
}

static const char *note_assembly(const struct tw_filter *filter)
{
    struct tw_words lines = {0};
    allow_branch_protection(&lines);
    TW_WORDS_ADD(&lines, ".section .note.tracewrap, \"a\", %note", ".balign 4",
                 tw_format(".long %zu, %zu, %d", sizeof TW_NOTE_OWNER,
                           filter->count * sizeof *filter->hashes, TW_NOTE_FILTER),
                 tw_format(".asciz \"%s\"", TW_NOTE_OWNER), ".balign 4");
    for (size_t i = 0; i < filter->count; i++)
        tw_words_add(&lines, tw_format(".quad %#" PRIx64, filter->hashes[i]));
    tw_words_add(&lines, "");
    return tw_words_join(&lines, '\n');
}

void tw_add_filter_note(struct tw_words *flags, const struct tw_command *command,
                        const struct tw_options *options)
{
    const struct tw_filter *filter = &load(options)->functions;
    const char *compiler = tw_command_compiler_name(command);
    if (!filter->count)
        return;
    tw_add_object(flags, command, note_assembly(filter));
    if (strstr(compiler, "++") || strstr(compiler, "cxx"))
        tw_words_add(flags, "-Wl,-u,__cxa_demangle"); /* for the runtime, to read C++ symbols */
}
