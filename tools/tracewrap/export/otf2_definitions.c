/* The definitions of an OTF2 archive. Each comes after those that it refers to. */
#include <fnmatch.h>

#include "export/otf2_definitions.h"
#include "export/viewer_ids.h"

void tw_otf2_check(const struct tw_otf2 *otf2, OTF2_ErrorCode result)
{
    if (result != OTF2_SUCCESS)
        tw_die("cannot write %s: %s", otf2->export->destination, OTF2_Error_GetDescription(result));
}

uint32_t tw_otf2_place(struct tw_otf2_name **names, const char *name)
{
    if (shgeti(*names, name) < 0)
        shputs(*names, (struct tw_otf2_name){(char *)name});
    return (uint32_t)shgeti(*names, name);
}

enum {
    LONGEST_STRING = 1 << 16, /* well within a chunk */
    MACHINE = 0,
    ALL_RANKS = 0 /* the group that the communicators' groups follow */
};

#define COLLECTIVE(role, operation)                                                                \
    {                                                                                              \
        OTF2_REGION_ROLE_##role, true, OTF2_COLLECTIVE_OP_##operation, true                        \
    }

/* Patterns of names less their MPI_, and less the I of a collective that does not block. */
static const struct {
    const char *pattern;
    struct tw_otf2_call call;
} mpi_calls[] = {
    {"Barrier", COLLECTIVE(BARRIER, BARRIER)},
    {"Bcast", COLLECTIVE(COLL_ONE2ALL, BCAST)},
    {"Scatter", COLLECTIVE(COLL_ONE2ALL, SCATTER)},
    {"Scatterv", COLLECTIVE(COLL_ONE2ALL, SCATTERV)},
    {"Gather", COLLECTIVE(COLL_ALL2ONE, GATHER)},
    {"Gatherv", COLLECTIVE(COLL_ALL2ONE, GATHERV)},
    {"Reduce", COLLECTIVE(COLL_ALL2ONE, REDUCE)},
    {"Allgather", COLLECTIVE(COLL_ALL2ALL, ALLGATHER)},
    {"Allgatherv", COLLECTIVE(COLL_ALL2ALL, ALLGATHERV)},
    {"Alltoall", COLLECTIVE(COLL_ALL2ALL, ALLTOALL)},
    {"Alltoallv", COLLECTIVE(COLL_ALL2ALL, ALLTOALLV)},
    {"Alltoallw", COLLECTIVE(COLL_ALL2ALL, ALLTOALLW)},
    {"Allreduce", COLLECTIVE(COLL_ALL2ALL, ALLREDUCE)},
    {"Reduce_scatter", COLLECTIVE(COLL_ALL2ALL, REDUCE_SCATTER)},
    {"Reduce_scatter_block", COLLECTIVE(COLL_ALL2ALL, REDUCE_SCATTER_BLOCK)},
    {"Scan", COLLECTIVE(COLL_OTHER, SCAN)},
    {"Exscan", COLLECTIVE(COLL_OTHER, EXSCAN)},
    {"@(Comm_@(dup*|split*|create)|Cart_@(create|sub)|*graph_create*)",
     COLLECTIVE(COLL_OTHER, CREATE_HANDLE)},
    {"*@(send|recv|probe)*", {.role = OTF2_REGION_ROLE_POINT2POINT}},
    {"Neighbor_*", {.role = OTF2_REGION_ROLE_COLL_OTHER}},
    {"File_*@(read|write)*", {.role = OTF2_REGION_ROLE_FILE_IO}},
    {"@(?(R)@(put|get|?(get_)accumulate)|Fetch_and_op|Compare_and_swap)",
     {.role = OTF2_REGION_ROLE_RMA}},
};

static struct tw_otf2_call mpi_call_named(const char *name)
{
    struct tw_otf2_call call = {.role = OTF2_REGION_ROLE_FUNCTION};
    for (size_t i = 0; i < sizeof mpi_calls / sizeof *mpi_calls; i++) {
        char *pattern = tw_format("MPI_?(I)%s?(_c)", mpi_calls[i].pattern);
        if (fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            call = mpi_calls[i].call;
        free(pattern);
    }
    call.blocks &= strncmp(name, "MPI_I", 5) != 0;
    return call;
}

struct tw_otf2_call tw_otf2_call_of(const struct tw_function *function)
{
    enum tw_function_kind kind = function->kind;
    if (kind == TW_KIND_MPI)
        return mpi_call_named(function->name);
    if (kind == TW_KIND_TRANSFER)
        return (struct tw_otf2_call){.role = OTF2_REGION_ROLE_DATA_TRANSFER};
    if (function->is_construct)
        return (struct tw_otf2_call){.role = strncmp(function->name, "omp task", 8) == 0
                                                 ? OTF2_REGION_ROLE_TASK
                                                 : OTF2_REGION_ROLE_PARALLEL};
    return (struct tw_otf2_call){.role = kind == TW_KIND_REGION    ? OTF2_REGION_ROLE_CODE
                                         : kind == TW_KIND_BARRIER ? OTF2_REGION_ROLE_BARRIER
                                         : kind == TW_KIND_FOLDED  ? OTF2_REGION_ROLE_ARTIFICIAL
                                         : tw_is_join(function)    ? OTF2_REGION_ROLE_THREAD_WAIT
                                         : tw_is_wrapped_call(function)
                                             ? OTF2_REGION_ROLE_WRAPPER
                                             : OTF2_REGION_ROLE_FUNCTION};
}

/* A function does not say which interface it belongs to, so that must be the run's only one. */
static OTF2_Paradigm paradigm_of_devices(const struct tw_device *devices)
{
    TW_EACH (device, devices)
        if (strcmp(device->api, devices->api) != 0)
            return OTF2_PARADIGM_UNKNOWN;
    const char *api = devices ? devices->api : "";
    return strcasecmp(api, "OpenCL") == 0 ? OTF2_PARADIGM_OPENCL
           : strcasecmp(api, "CUDA") == 0 ? OTF2_PARADIGM_CUDA
                                          : OTF2_PARADIGM_UNKNOWN;
}

static OTF2_Paradigm paradigm_of(const struct tw_model *model, const struct tw_function *function)
{
    if (tw_is_command(function) || function->kind == TW_KIND_DEVICE)
        return paradigm_of_devices(model->devices.list);
    if (function->kind == TW_KIND_MPI)
        return OTF2_PARADIGM_MPI;
    if (function->is_construct ||
        (tw_is_wrapped_call(function) && strncmp(function->name, "omp", 3) == 0))
        return OTF2_PARADIGM_OPENMP;
    if (tw_is_wrapped_call(function))
        return strncmp(function->name, "pthread_", 8) == 0 ? OTF2_PARADIGM_PTHREAD
                                                           : OTF2_PARADIGM_NONE;
    return function->kind == TW_KIND_REGION ? OTF2_PARADIGM_USER : OTF2_PARADIGM_COMPILER;
}

struct definitions {
    struct tw_otf2 *otf2;
    OTF2_GlobalDefWriter *writer;
    uint32_t strings; /* that have been written */
};

#define DEFINE(definitions, kind, ...)                                                             \
    tw_otf2_check((definitions)->otf2,                                                             \
                  OTF2_GlobalDefWriter_Write##kind((definitions)->writer, __VA_ARGS__))

static OTF2_StringRef string(struct definitions *definitions, const char *text)
{
    struct tw_otf2 *otf2 = definitions->otf2;
    uint32_t place = tw_otf2_place(&otf2->strings, text);
    for (; definitions->strings < shlenu(otf2->strings); definitions->strings++) {
        char *start = tw_valid_text(otf2->strings[definitions->strings].key, LONGEST_STRING);
        DEFINE(definitions, String, definitions->strings, start);
        free(start);
    }
    return place;
}

static void define_clock(struct definitions *definitions)
{
    const struct tw_otf2 *otf2 = definitions->otf2;
    int64_t first_ns = otf2->first_ns < otf2->last_ns ? otf2->first_ns : otf2->last_ns;
    DEFINE(definitions, ClockProperties, 1000000000, (uint64_t)first_ns,
           (uint64_t)(otf2->last_ns - first_ns),
           (uint64_t)tw_start_unix_ns(otf2->export->model) + (uint64_t)first_ns);
}

/* OTF2 asks that a rank's location group have the rank's number. So other processes come last.
 * Returns a hash map, in which the place of a process is its group. */
static struct tw_otf2_member *order_processes(const struct tw_otf2 *otf2)
{
    const struct tw_model *model = otf2->export->model;
    struct tw_otf2_member *groups = NULL;
    for (ptrdiff_t i = 0; i < hmlen(otf2->ranks); i++)
        hmputs(groups,
               (struct tw_otf2_member){(uint64_t)model->threads[otf2->ranks[i].thread].process});
    for (uint64_t process = 0; process < arrlenu(model->processes); process++)
        hmputs(groups, (struct tw_otf2_member){process});
    return groups;
}

static void define_locations(struct definitions *definitions)
{
    const struct tw_model *model = definitions->otf2->export->model;
    struct tw_viewer_ids ids = tw_viewer_ids_of(model);
    struct tw_otf2_name *hosts = NULL;
    struct tw_otf2_member *groups = order_processes(definitions->otf2);
    OTF2_StringRef machine = string(definitions, "machine"), node = string(definitions, "node");
    DEFINE(definitions, SystemTreeNode, MACHINE, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    TW_EACH (process, model->processes)
        if (shgeti(hosts, process->host) < 0)
            DEFINE(definitions, SystemTreeNode, tw_otf2_place(&hosts, process->host) + 1,
                   string(definitions, process->host), node, MACHINE);
    for (uint32_t i = 0; i < hmlenu(groups); i++)
        DEFINE(definitions, LocationGroup, i,
               string(definitions, ids.processes[groups[i].key].name),
               OTF2_LOCATION_GROUP_TYPE_PROCESS,
               tw_otf2_place(&hosts, model->processes[groups[i].key].host) + 1,
               OTF2_UNDEFINED_LOCATION_GROUP);
    ptrdiff_t first_device = hmlen(groups);
    TW_EACH (device, model->devices.list)
        DEFINE(definitions, LocationGroup,
               (OTF2_LocationGroupRef)(first_device + (device - model->devices.list)),
               string(definitions, device->name), OTF2_LOCATION_GROUP_TYPE_ACCELERATOR,
               tw_otf2_place(&hosts, model->processes[device->process].host) + 1,
               (OTF2_LocationGroupRef)hmgeti(groups, (uint64_t)device->process));
    for (uint32_t i = 0; i < arrlenu(ids.threads); i++) {
        const struct tw_profile_thread *thread = &model->threads[i];
        ptrdiff_t group = thread->is_queue ? first_device + thread->device
                                           : hmgeti(groups, (uint64_t)thread->process);
        DEFINE(definitions, Location, i, string(definitions, ids.threads[i].name),
               thread->is_queue ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                                : OTF2_LOCATION_TYPE_CPU_THREAD,
               definitions->otf2->event_counts[i], (OTF2_LocationGroupRef)group);
    }
    hmfree(groups);
    shfree(hosts);
    tw_viewer_ids_free(&ids);
}

static void define_regions(struct definitions *definitions)
{
    const struct tw_model *model = definitions->otf2->export->model;
    TW_EACH (function, model->functions) {
        OTF2_StringRef name = string(definitions, function->name), none = string(definitions, "");
        DEFINE(definitions, Region, (OTF2_RegionRef)(function - model->functions), name, name, none,
               tw_otf2_call_of(function).role, paradigm_of(model, function), OTF2_REGION_FLAG_NONE,
               function->file ? string(definitions, function->file) : OTF2_UNDEFINED_STRING,
               function->file ? (uint32_t)function->line : 0, 0);
    }
}

static void define_values(struct definitions *definitions)
{
    const struct tw_otf2_name *metrics = definitions->otf2->metrics;
    OTF2_StringRef none = string(definitions, "");
    DEFINE(definitions, Parameter, TW_OTF2_MARK_PARAMETER, string(definitions, "mark"),
           OTF2_PARAMETER_TYPE_STRING);
    if (definitions->otf2->export->model->devices.list) {
        DEFINE(definitions, Parameter, TW_OTF2_LAUNCH_PARAMETER, string(definitions, "launch"),
               OTF2_PARAMETER_TYPE_UINT64);
        DEFINE(definitions, Parameter, TW_OTF2_BYTES_PARAMETER, string(definitions, "bytes"),
               OTF2_PARAMETER_TYPE_UINT64);
    }
    for (uint32_t i = 0; i < shlenu(metrics); i++) {
        DEFINE(definitions, MetricMember, i, string(definitions, metrics[i].key), none,
               OTF2_METRIC_TYPE_USER, OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_DOUBLE,
               OTF2_BASE_DECIMAL, 0, none);
        DEFINE(definitions, MetricClass, i, 1, &i, OTF2_METRIC_ASYNCHRONOUS,
               OTF2_RECORDER_KIND_CPU);
    }
}

static int by_number(const void *a, const void *b)
{
    return TW_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Events name world ranks, whatever the communicator, and the flag tells readers so. */
static void define_communicators(struct definitions *definitions)
{
    const struct tw_otf2 *otf2 = definitions->otf2;
    OTF2_StringRef none = string(definitions, "");
    uint64_t *members = NULL;
    for (ptrdiff_t i = 0; i < hmlen(otf2->ranks); i++)
        arrput(members, (uint64_t)otf2->ranks[i].thread);
    if (members)
        DEFINE(definitions, Group, ALL_RANKS, none, OTF2_GROUP_TYPE_COMM_LOCATIONS,
               OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, (uint32_t)arrlen(members), members);
    for (uint32_t i = 0; i < hmlenu(otf2->communicators); i++) {
        const struct tw_otf2_communicator *communicator = &otf2->communicators[i];
        bool is_world = communicator->key == TW_WORLD;
        TW_SHORTEN(members, 0);
        for (ptrdiff_t j = 0; j < hmlen(communicator->members); j++)
            arrput(members, communicator->members[j].key);
        TW_SORT(members, by_number);
        DEFINE(definitions, Group, i + 1, none, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
               is_world ? OTF2_GROUP_FLAG_NONE : OTF2_GROUP_FLAG_GLOBAL_MEMBERS,
               (uint32_t)arrlen(members), members);
        char name[32];
        snprintf(name, sizeof name, "communicator %u", communicator->key);
        DEFINE(definitions, Comm, i, string(definitions, is_world ? "MPI_COMM_WORLD" : name), i + 1,
               OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    }
    arrfree(members);
}

void tw_otf2_define(struct tw_otf2 *otf2)
{
    struct definitions definitions = {otf2, OTF2_Archive_GetGlobalDefWriter(otf2->archive), 0};
    define_clock(&definitions);
    define_locations(&definitions);
    define_regions(&definitions);
    define_values(&definitions);
    define_communicators(&definitions);
}
