/* Finds a run's directory and its processes' files. */
#ifndef TW_READ_RUN_FILES_H
#define TW_READ_RUN_FILES_H

#include <stddef.h>

struct tw_run_files {
    char *directory;
    char **paths; /* an array, by rank and then by start; never empty */
};

/* `path` is a run's directory, or a directory of runs, of which the newest is taken.
 * Returns NULL, or a message for the caller to free. */
char *tw_run_files_find(struct tw_run_files *run, const char *path);

void tw_run_files_free(struct tw_run_files *run);

/* Into how many sets so many files are divided, for processes to share. That follows from the run
 * alone, so that even rounding is the same however many processes there are. */
int tw_count_shards(size_t files);

/* The index of a shard's first file. It ends where the next one starts. */
static inline size_t tw_shard_start(size_t files, int shards, int shard)
{
    return files * (size_t)shard / (size_t)shards;
}

/* For an array of paths, all the runs that they are or hold, each once, for tw_free_texts(). A path
 * that has none is kept, so that loading it says why. */
char **tw_every_run(const char **paths);

/* The directories of the runs that MPI_Comm_spawn made inside that one, for tw_free_texts(). */
char **tw_spawned_runs(const char *directory);

#endif
