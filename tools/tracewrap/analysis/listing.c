#include "analysis/listing.h"

#include <math.h>

#include "analysis/focus.h"
#include "common/trim.h"

enum {
    LINES_AFTER = 2,  /* the last that has samples */
    LARGEST_GAP = 500 /* lines from a function's start to its samples, which may be in a macro */
};

struct tw_found_source {
    char *key;
    struct tw_source_text text;
    char *problem;
};

/* ---- Finding files ---- */

/* Under a directory, the longest end of the path that exists wins. */
static struct tw_source_text read_moved(const char *move, const char *file, double built_s)
{
    struct tw_source_text text = {.state = TW_SOURCE_MISSING};
    char *copy = tw_format("%s", move), *equals = strchr(copy, '=');
    if (equals)
        *equals = '\0';
    const char *old = equals ? tw_trim(copy) : "", *new = tw_trim(equals ? equals + 1 : copy);
    size_t length = strlen(old);
    while (length > 0 && old[length - 1] == '/')
        length--;
    bool applies = strncmp(file, old, length) == 0 && (!length || file[length] == '/');
    for (const char *rest = file + (applies ? length : 0);
         applies && rest && text.state == TW_SOURCE_MISSING;
         rest = equals ? NULL : strchr(rest + 1, '/')) {
        char *path = tw_format("%s/%s", new, rest);
        text = tw_read_source(path, built_s);
        free(path);
    }
    free(copy);
    return text;
}

/* A copy is always newer than the program, so one that the user has pointed to is shown. */
static struct tw_found_source look_for(const struct tw_model *model,
                                       const struct tw_source_finder *finder, const char *file)
{
    struct tw_source_file *files = model->source_files;
    double built_s = files ? shget(files, file) : 0;
    struct tw_found_source found = {(char *)file, {.state = TW_SOURCE_MISSING}, NULL};
    TW_EACH (move, finder->moves)
        if (found.text.state == TW_SOURCE_MISSING)
            found.text = read_moved(*move, file, built_s);
    bool is_moved = found.text.state != TW_SOURCE_MISSING;
    found.text = is_moved ? found.text : tw_read_source(file, built_s);
    if (found.text.state == TW_SOURCE_MISSING) {
        found.problem = tw_format("The file is missing. If it has moved, give --source-path DIR.");
    } else if (found.text.state == TW_SOURCE_UNREADABLE) {
        found.problem = tw_format("The file cannot be read, is not text, or has over 16 MiB.");
    } else if (found.text.state == TW_SOURCE_NEWER && is_moved) {
        found.problem =
            tw_format("This copy is newer than the program. If it has changed since the "
                      "build, the times are beside the wrong lines.");
    } else if (found.text.state == TW_SOURCE_NEWER) {
        found.problem = tw_format("The file has changed since the build, so its text is not shown. "
                                  "To show it anyway, give its directory as --source-path.");
        tw_source_text_free(&found.text);
    }
    return found;
}

static struct tw_found_source source_of(const struct tw_model *model,
                                        struct tw_source_finder *finder, const char *file)
{
    if (finder->is_off)
        return (struct tw_found_source){0};
    if (shgeti(finder->found, file) < 0) {
        struct tw_found_source found = look_for(model, finder, file);
        shputs(finder->found, found);
    }
    return shgets(finder->found, file);
}

void tw_source_finder_free(struct tw_source_finder *finder)
{
    for (ptrdiff_t i = 0; i < shlen(finder->found); i++) {
        tw_source_text_free(&finder->found[i].text);
        free(finder->found[i].problem);
    }
    shfree(finder->found);
    arrfree(finder->moves);
}

/* ---- Listing ---- */

static int by_number_of_line(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_listed_line *)a)->number,
                    ((const struct tw_listed_line *)b)->number);
}

static int by_place_of_loop(const void *a, const void *b)
{
    const struct tw_loop *left = *(const struct tw_loop *const *)a;
    const struct tw_loop *right = *(const struct tw_loop *const *)b;
    int order = TW_ORDER(left->line, right->line);
    return order ? order : TW_ORDER(right->total_s, left->total_s);
}

/* A line may be in several functions. A template's instances add up, but a lambda's total is in
 * that of the call around it already. */
static struct tw_listed_line *sampled_lines(const struct tw_model *model, const char *file,
                                            const int *functions)
{
    struct tw_listed_line *parts = NULL, *lines = NULL;
    TW_EACH (line, model->lines)
        if ((!functions || tw_has_int(functions, line->function)) && line->line > 0 &&
            strcmp(line->file, file) == 0)
            arrput(parts, ((struct tw_listed_line){line->line, NULL, line->self_s, line->total_s}));
    TW_SORT(parts, by_number_of_line);
    TW_EACH (part, parts) {
        if (!lines || arrlast(lines).number != part->number)
            arrput(lines, ((struct tw_listed_line){.number = part->number}));
        arrlast(lines).self_s += part->self_s;
        arrlast(lines).total_s =
            fmax(fmax(arrlast(lines).total_s, part->total_s), arrlast(lines).self_s);
    }
    arrfree(parts);
    return lines;
}

static void add_text(struct tw_listing *listing, char **text, int first, int last)
{
    struct tw_listed_line *sampled = listing->lines, *next = sampled;
    listing->lines = NULL;
    for (int number = first; number <= last && number <= arrlen(text); number++) {
        bool has_samples = next && next < sampled + arrlen(sampled) && next->number == number;
        arrput(listing->lines, has_samples ? *next++ : (struct tw_listed_line){.number = number});
        arrlast(listing->lines).text = text[number - 1];
    }
    arrfree(sampled);
}

/* `functions` is sorted, or NULL for the whole file. `first` is the line to begin with. */
static struct tw_listing list(const struct tw_model *model, struct tw_source_finder *finder,
                              const char *file, const int *functions, int first)
{
    struct tw_found_source source = source_of(model, finder, file);
    struct tw_listing listing = {file, source.problem ? tw_format("%s", source.problem) : NULL,
                                 sampled_lines(model, file, functions), NULL};
    int least = listing.lines ? listing.lines->number : first;
    int last = listing.lines ? arrlast(listing.lines).number : first;
    TW_EACH (loop, model->loops) {
        if (!tw_is_same_file(loop->file, file) ||
            (functions && !tw_has_int(functions, loop->function)))
            continue;
        arrput(listing.loops, loop);
        least = loop->line < least ? loop->line : least;
        last = loop->end_line > last ? loop->end_line : last;
    }
    TW_SORT(listing.loops, by_place_of_loop);
    char **text = source.text.lines;
    if (text && last > arrlen(text)) {
        free(listing.problem);
        listing.problem =
            tw_format("The file has changed since the build: it has no line %d.", last);
    } else if (text && !functions) {
        add_text(&listing, text, 1, (int)arrlen(text));
    } else if (text && least > 0) {
        add_text(&listing, text,
                 first > 0 && first < least && least - first < LARGEST_GAP ? first : least,
                 last + LINES_AFTER);
    }
    return listing;
}

static void list_together(const struct tw_model *model, struct tw_source_finder *finder,
                          int *functions, struct tw_listing **listings)
{
    const struct tw_function *host = &model->functions[functions[0]];
    struct {
        char *key;
        bool value;
    } *files = NULL;
    TW_SORT(functions, tw_compare_ints);
    if (host->file)
        shput(files, host->file, true);
    TW_EACH (line, model->lines)
        if (tw_has_int(functions, line->function))
            shput(files, line->file, true);
    for (ptrdiff_t i = 0; i < shlen(files); i++)
        arrput(*listings, list(model, finder, files[i].key, functions,
                               tw_is_same_file(files[i].key, host->file) ? host->line : 0));
    shfree(files);
}

/* The one that begins last before it, in the same file. */
static int host_of_region(const struct tw_model *model, const int *functions, int region)
{
    const struct tw_function *all = model->functions;
    int host = region;
    TW_EACH (each, all[region].is_construct ? functions : NULL)
        if (!all[*each].is_construct && tw_is_same_file(all[*each].file, all[region].file) &&
            all[*each].line <= all[region].line &&
            (host == region || all[*each].line > all[host].line))
            host = *each;
    return host;
}

struct tw_listing *tw_list_functions(const struct tw_model *model, struct tw_source_finder *finder,
                                     const int *functions)
{
    struct tw_listing *listings = NULL;
    TW_EACH (host, functions) {
        int *together = NULL;
        if (host_of_region(model, functions, *host) != *host)
            continue;
        arrput(together, *host);
        TW_EACH (other, functions)
            if (other != host && host_of_region(model, functions, *other) == *host)
                arrput(together, *other);
        list_together(model, finder, together, &listings);
        arrfree(together);
    }
    return listings;
}

/* ---- By name ---- */

static bool is_called(const char *file, const char *typed, bool in_any_case)
{
    size_t length = strlen(file), wanted = strlen(typed);
    return wanted <= length && (wanted == length || file[length - wanted - 1] == '/') &&
           (in_any_case ? strcasecmp : strcmp)(file + length - wanted, typed) == 0;
}

static struct tw_listing *list_files(const struct tw_model *model, struct tw_source_finder *finder,
                                     const char *typed)
{
    struct tw_listing *listings = NULL;
    while (strncmp(typed, "./", 2) == 0 || strncmp(typed, "../", 3) == 0)
        typed = strchr(typed, '/') + 1;
    for (int in_any_case = 0; in_any_case <= 1 && !listings; in_any_case++)
        for (ptrdiff_t i = 0; i < shlen(model->source_files); i++)
            if (is_called(model->source_files[i].key, typed, in_any_case))
                arrput(listings, list(model, finder, model->source_files[i].key, NULL, 1));
    return listings;
}

struct tw_listing *tw_list_named(const struct tw_model *model, struct tw_source_finder *finder,
                                 const char *name, char **error)
{
    char *copy = tw_format("%s", name), *typed = tw_trim(copy);
    struct tw_listing *listings = list_files(model, finder, typed);
    *error = NULL;
    struct tw_focus *focus = listings ? NULL : tw_focus_on(model, typed, error);
    int *functions = NULL;
    TW_EACH (each, focus)
        arrput(functions, each->function);
    listings = functions ? tw_list_functions(model, finder, functions) : listings;
    if (functions && !listings) {
        *error =
            tw_format("%s has no source lines; build it with -g, or see its loops with --focus",
                      model->functions[*functions].name);
    } else if (*error && strchr(typed, '.')) {
        free(*error);
        *error =
            tw_format("the run has no samples or calls in a file or function called \"%s\"", typed);
    }
    arrfree(functions);
    tw_focus_free(focus);
    free(copy);
    return listings;
}

void tw_listings_free(struct tw_listing *listings)
{
    TW_EACH (listing, listings) {
        free(listing->problem);
        arrfree(listing->lines);
        arrfree(listing->loops);
    }
    arrfree(listings);
}
