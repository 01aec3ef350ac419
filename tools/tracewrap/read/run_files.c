#include "read/run_files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "parallel/workers.h"
#include "read/reader.h"

/* Each shard names its addresses anew, which many files must make up for. */
enum {
    FEWEST_IN_SHARD = 32,
    MOST_SHARDS = 64
};

int tw_count_shards(size_t files)
{
    size_t count = files / FEWEST_IN_SHARD;
    return count < 1 ? 1 : count < MOST_SHARDS ? (int)count : MOST_SHARDS;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int is_process_file(const struct dirent *entry)
{
    return fnmatch("*" TW_FILE_SUFFIX, entry->d_name, FNM_PERIOD) == 0;
}

static int is_spawned_run(const struct dirent *entry)
{
    return fnmatch(TW_SPAWNED_PREFIX "*", entry->d_name, 0) == 0;
}

/* Sets errno if the directory cannot be read, and clears it otherwise. */
static char **list(const char *directory, int (*wanted)(const struct dirent *))
{
    struct dirent **entries = NULL;
    char **paths = NULL;
    int count = scandir(directory, &entries, wanted, versionsort), error = count < 0 ? errno : 0;
    for (int i = 0; i < count; i++) {
        arrput(paths, tw_format("%s/%s", directory, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    errno = error;
    return paths;
}

char **tw_spawned_runs(const char *directory)
{
    return list(directory, is_spawned_run);
}

void tw_run_files_free(struct tw_run_files *run)
{
    free(run->directory);
    tw_free_texts(run->paths);
    *run = (struct tw_run_files){0};
}

/* All zeros for a file that has none. */
static struct tw_header read_header(const char *path)
{
    struct tw_header header;
    FILE *file = tw_open_process_file(path);
    bool usable = file && !tw_read_header(file, &header);
    if (file)
        fclose(file);
    return usable ? header : (struct tw_header){0};
}

/* From the run's own record, since copying changes files' times. A run that has lost its record
 * must not be passed over for an older one, so there the file's time has to do. */
static uint64_t start_time(char **paths)
{
    uint64_t start = 0;
    struct stat status;
    for (size_t i = 0; i < arrlenu(paths) && !start; i++)
        start = read_header(paths[i]).start_unix_ns;
    return !start && paths && stat(paths[0], &status) == 0 ? tw_mtime_ns(&status) : start;
}

struct sortable {
    char *path;
    int32_t rank;
    uint64_t start;
};

static int by_rank_and_start(const void *a, const void *b)
{
    const struct sortable *left = a, *right = b;
    int order = TW_ORDER(left->rank, right->rank);
    return order ? order : TW_ORDER(left->start, right->start);
}

static struct sortable sortable_of(char *path)
{
    struct tw_header header = read_header(path);
    return (struct sortable){path, header.rank, header.start_unix_ns};
}

struct sorting {
    char **paths;
    struct sortable *files; /* an array: those whose headers have been read */
};

/* On a parallel file system, opening a file may take longer than loading it. */
static char **read_headers(void *context, const char *job, const int *shards)
{
    char **paths = NULL, **results = NULL;
    (void)context;
    tw_pack_texts(&(struct tw_packer){.in = job}, &paths);
    size_t count = arrlenu(paths);
    int all = tw_count_shards(count);
    TW_EACH (shard, shards) {
        struct sortable *files = NULL;
        struct tw_packer packer = {0};
        size_t end = tw_shard_start(count, all, *shard + 1);
        for (size_t i = tw_shard_start(count, all, *shard); i < end; i++)
            arrput(files, sortable_of(paths[i]));
        TW_PACK_ARRAY(&packer, files);
        arrput(results, packer.out);
        arrfree(files);
    }
    tw_free_texts(paths);
    return results;
}

/* A header that a worker has not seen is read here. */
static void take_headers(void *context, int shard, const char *bytes)
{
    struct sorting *sorting = context;
    size_t count = arrlenu(sorting->paths), first = arrlenu(sorting->files);
    size_t end = tw_shard_start(count, tw_count_shards(count), shard + 1);
    struct sortable *seen =
        bytes ? tw_unpack_elements(&(struct tw_packer){.in = bytes}, sizeof *seen) : NULL;
    for (size_t i = first; i < end; i++) {
        arrput(sorting->files,
               seen && seen[i - first].start ? seen[i - first] : sortable_of(sorting->paths[i]));
        arrlast(sorting->files).path = sorting->paths[i];
    }
    arrfree(seen);
}

static struct sortable *read_sortables(char **paths)
{
    struct sorting sorting = {.paths = paths};
    int shards = tw_count_shards(arrlenu(paths));
    if (shards == 1) {
        take_headers(&sorting, 0, NULL);
        return sorting.files;
    }
    struct tw_packer job = {0};
    int *owners = tw_deal_items(shards);
    tw_pack_texts(&job, &paths);
    tw_share_task(read_headers, job.out, owners, take_headers, &sorting);
    arrfree(job.out);
    arrfree(owners);
    return sorting.files;
}

static void sort_files(char **paths)
{
    struct sortable *files = read_sortables(paths);
    TW_SORT(files, by_rank_and_start);
    TW_EACH (file, files)
        paths[file - files] = file->path;
    arrfree(files);
}

static void find_newest(struct tw_run_files *newest, char **directories)
{
    uint64_t latest = 0;
    TW_EACH (directory, directories) {
        struct tw_run_files run = {tw_format("%s", *directory), list(*directory, is_process_file)};
        if (!run.paths) { /* perhaps only the processes that its job spawned were recorded */
            char **spawned = tw_spawned_runs(*directory);
            find_newest(&run, spawned);
            tw_free_texts(spawned);
        }
        uint64_t start = start_time(run.paths);
        if (run.paths && start >= latest) {
            tw_run_files_free(newest);
            *newest = run;
            latest = start;
        } else {
            tw_run_files_free(&run);
        }
    }
}

char *tw_run_files_find(struct tw_run_files *run, const char *path)
{
    *run = (struct tw_run_files){.paths = list(path, is_process_file)};
    if (errno == ENOENT)
        return tw_format("there is no %s. Run a program that was compiled and linked with tcc-wrap "
                         "here first, or name the directory that it wrote to",
                         path);
    if (errno)
        return tw_format("cannot read the run directory %s: %s", path, strerror(errno));
    if (run->paths) {
        run->directory = tw_format("%s", path);
        sort_files(run->paths);
        return NULL;
    }
    char **entries = list(path, is_visible);
    bool empty = !entries;
    find_newest(run, entries);
    tw_free_texts(entries);
    sort_files(run->paths);
    if (run->paths)
        return NULL;
    return tw_format(
        empty ? "%s is empty: no run has been recorded there"
              : "%s is not a tracewrap run or a directory of runs: it has no " TW_FILE_SUFFIX
                " files",
        path);
}

static bool is_run(const char *directory)
{
    char **files = list(directory, is_process_file);
    bool has_files = files;
    tw_free_texts(files);
    return has_files;
}

static void add_once(char ***runs, const char *directory)
{
    struct stat own, other;
    bool exists = stat(directory, &own) == 0;
    TW_EACH (run, *runs)
        if (exists && stat(*run, &other) == 0 && other.st_dev == own.st_dev &&
            other.st_ino == own.st_ino)
            return;
    arrput(*runs, tw_format("%s", directory));
}

/* Returns whether it found any. Each job may have had a directory of runs to itself. */
static bool add_runs_in(char ***runs, const char *path, int levels)
{
    if (is_run(path)) {
        add_once(runs, path);
        return true;
    }
    char **entries = levels > 0 ? list(path, is_visible) : NULL;
    bool found = false;
    TW_EACH (entry, entries)
        found |= add_runs_in(runs, *entry, levels - 1);
    tw_free_texts(entries);
    return found;
}

char **tw_every_run(const char **paths)
{
    char **runs = NULL;
    TW_EACH (path, paths)
        if (!add_runs_in(&runs, *path, 2))
            add_once(&runs, *path);
    return runs;
}
