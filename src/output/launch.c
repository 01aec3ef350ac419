#include "output/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "output/ancestors.h"
#include "output/sys.h"

/* Continues `hash` with those of the variables that are set, up to a NULL. */
static uint64_t hash_variables(uint64_t hash, const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value)
            hash = tw_hash_byte(tw_hash_text(tw_hash_text(hash ^ TW_HASH_START, *names), value), 0);
    }
    return hash;
}
#define HASH_VARIABLES(hash, ...) hash_variables(hash, (const char *const[]){__VA_ARGS__, NULL})

#define BATCH_JOB "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "LSB_JOBINDEX", "JOB_ID", "SGE_TASK_ID"

static long long number(const char *name, long long otherwise)
{
    const char *value = getenv(name);
    return value ? strtoll(value, NULL, 10) : otherwise;
}

static bool is_spawned(void)
{
    return getenv("OMPI_PARENT_PORT") || number("PMI_SPAWNED", 0);
}

/* ---- Ids that can repeat ----
 *
 * Each launch has places, such as its hosts, and one process in each, which signs for it with a
 * link. Whoever finds another's signature in their place is of a later launch, and tries the next
 * id. So nobody waits, and all come to the same one. */

enum {
    MOST_USES_OF_AN_ID = 100000
};

struct place {
    uint64_t name, signature;
};

static uint64_t next_id(uint64_t id)
{
    return tw_hash_byte(id, 1);
}

static const char *link_for(const char *directory, uint64_t id, uint64_t place)
{
    static char link[PATH_MAX];
    snprintf(link, sizeof link, "%s/.launch-%016" PRIx64 "-%" PRIx64, directory, id, place);
    return link;
}

/* 0 if there is none. */
static uint64_t read_link(const char *link)
{
    char text[32] = "";
    TW_SYS(readlinkat, AT_FDCWD, link, text, sizeof text - 1);
    return strtoull(text, NULL, 16);
}

/* False if the link exists with another value. */
static bool make_link(const char *link, uint64_t value)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRIx64, value);
    return TW_SYS(symlinkat, text, AT_FDCWD, link) != -EEXIST || read_link(link) == value;
}

static uint64_t sign(const char *directory, uint64_t id, const struct place *places, size_t count)
{
    for (int uses = 0; uses < MOST_USES_OF_AN_ID; uses++, id = next_id(id)) {
        size_t i = 0;
        while (i < count && make_link(link_for(directory, id, places[i].name), places[i].signature))
            i++;
        if (i == count)
            break;
    }
    return id;
}

static uint64_t host_place(void)
{
    char host[HOST_NAME_MAX + 2];
    return tw_hash_bytes(TW_HASH_START, host,
                         tw_read_file("/proc/sys/kernel/hostname", host, sizeof host));
}

/* ---- PMIx: Open MPI's mpirun, prun, and LSF's jsrun ---- */

/* Open MPI 4 has a random key. Other namespaces are a small number or a host and a pid, but the
 * address of each host's server has a port that the kernel chose. */
static uint64_t pmix_id(const char *output)
{
    uint64_t id = HASH_VARIABLES(0, "OMPI_MCA_orte_precondition_transports");
    const char *name = getenv("PMIX_NAMESPACE");
    if (id || !name)
        return id;
    /* After the @ comes the job's number. The jobs of one mpirun are the first and its spawns. */
    bool is_mpirun = strncmp(name, "prterun-", strlen("prterun-")) == 0;
    id = tw_hash_bytes(TW_HASH_START, name, is_mpirun ? strcspn(name, "@") : strlen(name));
    if (getenv("JSM_NAMESPACE_RANK"))
        id = HASH_VARIABLES(id, BATCH_JOB);
    uint64_t server = HASH_VARIABLES(0, "PMIX_SERVER_URI2", "PMIX_SERVER_URI4");
    uint64_t host = getenv("PMIX_HOSTNAME") ? HASH_VARIABLES(0, "PMIX_HOSTNAME") : host_place();
    return server ? sign(output, id, &(struct place){host, server}, 1) : id;
}

/* ---- PMI, which puts no id in the environment ---- */

/* The process that started this rank, or 0 if it is out of sight, and the rank's own first one. */
struct pmi_ancestors {
    long launcher, first;
};

/* Without one, the rank's own script may have set PMI_RANK, and so would pass for its launcher. */
static bool has_pmi_server(void)
{
    return getenv("PMI_RANK") && (getenv("PMI_FD") || getenv("PMI_PORT"));
}

static struct pmi_ancestors find_pmi_ancestors(void)
{
    struct pmi_ancestors found = {TW_SYS(getppid), TW_SYS(getpid)};
    for (int i = 0; i < TW_MOST_ANCESTORS && tw_shares_variable(found.launcher, "PMI_RANK") &&
                    tw_shares_variable(found.launcher, "PMI_SIZE") &&
                    (!getenv("PMI_FD") || tw_shares_variable(found.launcher, "PMI_FD"));
         i++)
        found = (struct pmi_ancestors){tw_parent_of(found.launcher), found.launcher};
    return found;
}

static struct place rank_place(struct pmi_ancestors ancestors)
{
    return (struct place){(uint64_t)number("PMI_RANK", 0), tw_process_signature(ancestors.first)};
}

static const char *option(const char *words, size_t length, const char *name)
{
    for (const char *word = words; word < words + length; word += strlen(word) + 1)
        if (strcmp(word, name) == 0 && word + strlen(word) + 1 < words + length)
            return word + strlen(word) + 1;
    return NULL;
}

/* MPICH's Hydra gives its proxy on each host the address of mpiexec, and ports are used again. */
static uint64_t hydra_id(const char *output)
{
    long pid = TW_SYS(getppid);
    for (int i = 0; i < TW_MOST_ANCESTORS && pid > 0; i++, pid = tw_parent_of(pid)) {
        size_t length;
        const char *words = tw_read_proc_file(pid, "cmdline", &length);
        const char *port = option(words, length, "--control-port");
        const char *proxy = option(words, length, "--proxy-id");
        if (!port || !proxy)
            continue;
        uint64_t id = tw_hash_text(TW_HASH_START, port), place = strtoull(proxy, NULL, 10);
        if (!is_spawned())
            return sign(output, id, &(struct place){place, tw_process_signature(pid)}, 1);
        /* A spawn may have proxies of its own. Only the latest launch still has the port. */
        while (read_link(link_for(output, next_id(id), 0)))
            id = next_id(id);
        return id;
    }
    return 0;
}

/* Any other launcher, such as MPICH's gforker. The hosts tell apart launches that overlap in time
 * and share a host, and the ranks tell apart those that follow each other. Process 1 may be the
 * first of a container that holds only this rank. */
static uint64_t unnamed_pmi_id(const char *output, const char *run_name)
{
    struct pmi_ancestors ancestors = find_pmi_ancestors();
    uint64_t launcher =
        has_pmi_server() && ancestors.launcher > 1 ? tw_process_signature(ancestors.launcher) : 0;
    uint64_t id = launcher ? read_link(link_for(output, launcher, 0)) : 0;
    if (id && is_spawned())
        return id;
    id = HASH_VARIABLES(tw_hash_text(TW_HASH_START, run_name), "PMI_SIZE", "PMI_KVSNAME",
                        "PMI_JOBID", BATCH_JOB);
    struct place places[] = {{host_place(), launcher}, rank_place(ancestors)};
    id = launcher ? sign(output, id, places, 2) : sign(output, id, places + 1, 1);
    if (launcher)
        make_link(link_for(output, launcher, 0), id);
    return id;
}

/* ---- Launchers that give an id ---- */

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

/* Whether the variable is this launch's, and not of a job inside which a PMI launcher was run. */
static bool is_own(const char *name)
{
    return getenv(name) &&
           !(has_pmi_server() && tw_shares_variable(find_pmi_ancestors().launcher, name));
}

/* From the inside out, since an mpirun may run inside Flux, and Flux inside a step of Slurm. */
uint64_t tw_launch_id(const char *output, const char *run_name)
{
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return pmix_id(output);
    if (is_own("I_MPI_HYDRA_UUID"))
        return HASH_VARIABLES(0, "I_MPI_HYDRA_UUID");
    uint64_t id = getenv("MPI_LOCALNRANKS") ? hydra_id(output) : 0;
    if (id)
        return id;
    if (is_own("FLUX_JOB_ID"))
        return number("FLUX_JOB_SIZE", 1) > 1
                   ? HASH_VARIABLES(0, "FLUX_JOB_ID", "FLUX_JOB_ID_PATH", BATCH_JOB)
                   : 0;
    if (is_own("SLURM_STEP_ID"))
        return is_parallel_step() ? slurm_id() : 0;
    if (is_own("PALS_APID"))
        return HASH_VARIABLES(0, "PALS_APID");
    if (is_own("PMIX_NAMESPACE"))
        return pmix_id(output);
    return getenv("PMI_RANK") ? unnamed_pmi_id(output, run_name) : 0;
}

uint64_t tw_spawn_id(const char *run)
{
    if (!is_spawned())
        return 0;
    if (!getenv("PMI_RANK"))
        return HASH_VARIABLES(0, "PMIX_NAMESPACE", "OMPI_PARENT_PORT");
    struct place place = rank_place(find_pmi_ancestors());
    return sign(run, HASH_VARIABLES(TW_HASH_START, "PMI_SIZE"), &place, 1);
}

void tw_launch_rank(int32_t *rank, int32_t *ranks)
{
    const struct {
        const char *rank, *size;
        bool counts;
    } names[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", true},
                 {"PMI_RANK", "PMI_SIZE", true},
                 {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", number("FLUX_JOB_SIZE", 1) > 1},
                 {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", is_parallel_step()},
                 {"PALS_RANKID", "PMI_SIZE", !getenv("SLURM_STEP_ID") && !getenv("FLUX_JOB_ID")},
                 {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", true}};
    size_t known = sizeof names / sizeof *names, i = 0;
    while (i < known && !(names[i].counts && getenv(names[i].rank)))
        i++;
    *rank = i < known ? (int32_t)number(names[i].rank, -1) : -1;
    *ranks = i < known ? (int32_t)number(names[i].size, 0) : 0;
}
