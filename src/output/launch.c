#include "output/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "output/sys.h"

enum {
    MOST_ANCESTORS = 16,
    MOST_USES_OF_A_PORT = 1000,
};

/* Continues `hash` with those of the variables that are set, up to a NULL. */
static uint64_t hash_variables(uint64_t hash, const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value)
            hash = tw_hash_byte(tw_hash_text(hash ^ TW_HASH_START, value), 0);
    }
    return hash;
}
#define HASH_VARIABLES(hash, ...) hash_variables(hash, (const char *const[]){__VA_ARGS__, NULL})

static long long number(const char *name, long long otherwise)
{
    const char *value = getenv(name);
    return value ? strtoll(value, NULL, 10) : otherwise;
}

/* ---- MPICH's Hydra puts no id in the environment, but its proxy on each host has one ---- */

/* Only one thread starts a process's recording. */
static char text[4096];

static size_t read_process_file(long pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", pid, name);
    return tw_read_file(path, text, sizeof text);
}

/* Counting from 1, as proc(5) does. The second is a name, which may have spaces. */
static long long stat_field(long pid, int field)
{
    const char *at = read_process_file(pid, "stat") ? strrchr(text, ')') : NULL;
    for (int i = 2; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

static const char *option(size_t length, const char *name)
{
    for (const char *word = text; word < text + length; word += strlen(word) + 1)
        if (strcmp(word, name) == 0 && word + strlen(word) + 1 < text + length)
            return word + strlen(word) + 1;
    return NULL;
}

/* The id is mpiexec's host and port, and ports are used again. Each proxy signs for its place in a
 * launch, and one that finds another's signature there belongs to a later launch. */
static uint64_t sign(const char *output, uint64_t id, long place, const char *signature)
{
    char link[PATH_MAX];
    for (int uses = 0; uses < MOST_USES_OF_A_PORT; uses++, id = tw_hash_byte(id, 1)) {
        char found[64] = "";
        snprintf(link, sizeof link, "%s/.launch-%016" PRIx64 "-%ld", output, id, place);
        if (TW_SYS(symlinkat, signature, AT_FDCWD, link) != -EEXIST)
            break;
        TW_SYS(readlinkat, AT_FDCWD, link, found, sizeof found - 1);
        if (strcmp(found, signature) == 0)
            break;
    }
    return id;
}

static uint64_t hydra_id(const char *output)
{
    enum {
        PARENT = 4,
        START_TIME = 22
    };
    long pid = TW_SYS(getppid);
    for (int i = 0; i < MOST_ANCESTORS && pid > 1; i++, pid = (long)stat_field(pid, PARENT)) {
        size_t length = read_process_file(pid, "cmdline");
        const char *port = option(length, "--control-port"), *proxy = option(length, "--proxy-id");
        if (!port || !proxy)
            continue;
        const char *group = option(length, "--pgid");
        uint64_t id = tw_hash_text(tw_hash_text(TW_HASH_START, port), group ? group : "");
        long place = strtol(proxy, NULL, 10);
        char signature[64];
        snprintf(signature, sizeof signature, "%ld-%lld", pid, stat_field(pid, START_TIME));
        return sign(output, HASH_VARIABLES(id, "PMI_SIZE"), place, signature);
    }
    return 0;
}

/* ---- Slurm ---- */

/* A batch script and an interactive shell are steps too, but each program in them is a run. */
static bool is_parallel_step(void)
{
    return number("SLURM_STEP_ID", INT_MAX) < INT_MAX && number("SLURM_STEP_NUM_TASKS", 1) > 1 &&
           !getenv("SLURM_PTY_PORT");
}

/* A requeued job keeps its number. With --export=NONE, only srun's port tells its tries apart. */
static uint64_t slurm_id(void)
{
    uint64_t id = HASH_VARIABLES(0, "SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID",
                                 "SLURM_RESTART_COUNT");
    return getenv("SLURM_HET_SIZE") ? id : HASH_VARIABLES(id, "SLURM_SRUN_COMM_PORT");
}

/* An mpirun inside an allocation comes first, since its ranks need not be in one step. Open MPI's
 * job number is short and soon repeats, but its transport key is random for each launch. */
uint64_t tw_launch_id(const char *output)
{
    if (!getenv("OMPI_COMM_WORLD_SIZE")) {
        uint64_t id = getenv("MPI_LOCALNRANKS") ? hydra_id(output) : 0;
        if (id)
            return id;
        if (getenv("SLURM_STEP_ID"))
            return is_parallel_step() ? slurm_id() : 0;
    }
    return HASH_VARIABLES(0, "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports");
}

void tw_launch_rank(int32_t *rank, int32_t *ranks)
{
    static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    size_t known = sizeof names / sizeof *names - !is_parallel_step(), i = 0;
    while (i < known && !getenv(names[i][0]))
        i++;
    *rank = i < known ? (int32_t)number(names[i][0], -1) : -1;
    *ranks = i < known ? (int32_t)number(names[i][1], 0) : 0;
}
