#include "tcc-wrap/leave_out.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/filter.h"
#include "common/hash.h"
#include "common/notes.h"
#include "common/program.h"
#include "tcc-wrap/hooked.h"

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
        tw_words_add(&loaded.files, entry + (tw_starts_with(entry, "./") ? 2 : 0));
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

/* An entry names the files whose paths end with it, in whole components. */
static bool has_file(const struct tw_words *files, const char *source)
{
    const char *real = realpath(source, NULL), *path = tw_format("/%s", real ? real : source);
    for (size_t i = 0; i < files->count; i++) {
        const char *tail = tw_format("/%s", files->at[i] + (files->at[i][0] == '/'));
        if (strcmp(files->at[i], source) == 0 ||
            (strlen(tail) <= strlen(path) && strcmp(strchr(path, 0) - strlen(tail), tail) == 0))
            return true;
    }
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

void tw_add_filtered_files(struct tw_words *patterns, const struct tw_command *command,
                           const struct tw_options *options)
{
    const struct tw_words *files = &load(options)->files;
    struct tw_words candidates = {0}, kept = {0};
    for (size_t i = 0; i < command->sources.count; i++) {
        const char *source = command->sources.at[i];
        tw_words_add(has_file(files, source) ? &candidates : &kept, source);
    }
    tw_words_add_all(&candidates, files->at);
    const char *kept_paths = tw_words_join(&kept, '\n');
    for (size_t i = 0; i < candidates.count; i++)
        if (!strchr(candidates.at[i], ',') && !strstr(kept_paths, candidates.at[i]))
            tw_words_add(patterns, candidates.at[i]);
}

/* GCC spells template arguments and anonymous namespaces its own way, so only the rest is used. */
static const char *pattern_for(const char *stem)
{
    const char *pattern = stem, *symbol = strstr(stem, "operator");
    for (const char *c = stem; *c && (!symbol || c < symbol); c++)
        if (strchr(">)}]", *c))
            pattern = c + 1;
    return *pattern && !strpbrk(pattern, ", \\") ? pattern : NULL;
}

void tw_add_filtered_functions(struct tw_words *flags, const struct tw_command *command,
                               const struct tw_options *options)
{
    const struct tw_filter *filter = &load(options)->functions;
    if (!filter->count)
        return;
    struct tw_hooked hooked = tw_list_hooked(command, flags);
    struct tw_words unwanted = {0}, wanted = {0}, patterns = {0};
    for (size_t i = 0; i < hooked.symbols.count; i++) {
        const char *symbol = hooked.symbols.at[i], *name = hooked.names.at[i];
        struct tw_span stem = tw_name_stem(name);
        bool listed = tw_filter_has(filter, symbol, strcmp(symbol, name) ? name : NULL);
        tw_words_add(listed ? &unwanted : &wanted, tw_format("%.*s", (int)stem.length, stem.start));
    }
    /* GCC leaves out every function whose name contains a pattern. */
    const char *wanted_names = tw_words_join(&wanted, '\n');
    size_t bytes = 0;
    for (size_t i = 0; i < unwanted.count && bytes < MOST_PATTERN_BYTES; i++) {
        const char *pattern = pattern_for(unwanted.at[i]);
        if (pattern && !strstr(wanted_names, pattern) && !tw_words_have(&patterns, pattern)) {
            tw_words_add(&patterns, pattern);
            bytes += strlen(pattern) + 1;
        }
    }
    if (patterns.count)
        tw_words_add(flags, tw_format("-finstrument-functions-exclude-function-list=%s",
                                      tw_words_join(&patterns, ',')));
}

static bool write_note(FILE *out, const struct tw_filter *filter)
{
    fprintf(out,
            ".section .note.GNU-stack, \"\", %%progbits\n"
            ".section .note.tracewrap, \"a\", %%note\n"
            ".balign 4\n.long %zu, %zu, %d\n.asciz \"" TW_NOTE_OWNER "\"\n.balign 4\n",
            sizeof TW_NOTE_OWNER, filter->count * sizeof *filter->hashes, TW_NOTE_FILTER);
    for (size_t i = 0; i < filter->count; i++)
        fprintf(out, ".quad %#" PRIx64 "\n", filter->hashes[i]);
    return fclose(out) == 0;
}

/* The link may run long after this program has ended, as with trace.mk, so the file stays. It is
 * named after its contents, in a directory that only this user can write to. */
static const char *note_file(const struct tw_filter *filter)
{
    const char *temporary = getenv("TMPDIR");
    const char *directory =
        tw_format("%s/tcc-wrap-%u", temporary && *temporary ? temporary : "/tmp", geteuid());
    const char *path = tw_format(
        "%s/filter-%016" PRIx64 ".s", directory,
        tw_hash_bytes(TW_HASH_START, filter->hashes, filter->count * sizeof *filter->hashes));
    const char *draft = tw_format("%s.%d", path, getpid());
    struct stat status;
    mkdir(directory, 0700);
    if (lstat(directory, &status) == 0 && (status.st_uid != geteuid() || !S_ISDIR(status.st_mode)))
        tw_die("%s is not a directory of yours; set TMPDIR to another place", directory);
    FILE *out = fopen(draft, "we");
    if (!out || !write_note(out, filter) || rename(draft, path) != 0)
        tw_die("cannot write %s: %s; set TMPDIR to another place", path, strerror(errno));
    return path;
}

void tw_add_filter_note(struct tw_words *flags, const struct tw_command *command,
                        const struct tw_options *options)
{
    const struct tw_filter *filter = &load(options)->functions;
    if (!filter->count)
        return;
    tw_words_add(flags, note_file(filter));
    if (strstr(command->compiler.at[command->compiler.count - 1], "++") ||
        strstr(command->compiler.at[command->compiler.count - 1], "cxx"))
        tw_words_add(flags, "-Wl,-u,__cxa_demangle"); /* for the runtime, to read C++ symbols */
}
