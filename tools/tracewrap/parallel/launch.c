#include "parallel/launch.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "parallel/transport.h"
#include "parallel/workers.h"

enum {
    /* For the others to come: at least, and one more for so many of them. */
    TIMEOUT_S = 20,
    RANKS_PER_SECOND = 8
};

/* Set on starting again, when they have not. */
#define GAVE_UP "TRACEWRAP_ALONE"

static const struct launcher {
    const char *rank, *size; /* its variables */
    const char *mpis[2];
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"openmpi"}},
    {"PMI_RANK", "PMI_SIZE", {"mpich", "mpi"}},
};

static const struct tw_transport *transport;
static char **arguments_alone, **environment_alone;

/* ---- Who started this process ---- */

static long number_in(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static bool parent_has(const char *variable)
{
    char *path = tw_format("/proc/%d/environ", getppid()), *entry = NULL;
    char *wanted = tw_format("%s=%s", variable, getenv(variable));
    FILE *file = fopen(path, "re");
    bool found = false;
    for (size_t room = 0; file && !found && getdelim(&entry, &room, '\0', file) > 0;)
        found = strcmp(entry, wanted) == 0;
    if (file)
        fclose(file);
    free(entry);
    free(wanted);
    free(path);
    return found;
}

/* A script may end by becoming this program. Then Open MPI names another command, bash names this
 * one in $_, and the line to MPICH's launcher is dead if an earlier program has used it. */
static bool took_a_ranks_place(void)
{
    const char *command = getenv("OMPI_COMMAND"), *shells_command = getenv("_");
    struct pollfd line = {.fd = (int)number_in("PMI_FD", -1), .events = POLLIN};
    return (command && strcmp(basename(command), program_invocation_short_name) != 0) ||
           (shells_command &&
            strcmp(basename(shells_command), program_invocation_short_name) == 0) ||
           poll(&line, 1, 0) > 0;
}

/* A rank's children inherit its variables, but the other ranks will not be joining them. */
static const struct launcher *find_launcher(void)
{
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (getenv(launchers[i].rank) && getenv(launchers[i].size))
            return parent_has(launchers[i].rank) || took_a_ranks_place() ||
                           number_in("OMPI_NUM_APP_CTX", 1) > 1
                       ? NULL
                       : &launchers[i];
    return NULL;
}

/* ---- Joining ---- */

static const struct tw_transport *load_transport(const struct launcher *launcher)
{
    char *directory = tw_installed("lib/tracewrap");
    void *plugin = NULL;
    for (size_t i = 0; !plugin && i < 2 && launcher->mpis[i]; i++) {
        char *path = tw_format("%s/%s-transport.so", directory, launcher->mpis[i]);
        plugin = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
        free(path);
    }
    free(directory);
    return plugin ? dlsym(plugin, "tw_transport") : NULL;
}

/* There is no other way out of MPI_Init. */
static void start_again_alone(int signal)
{
    (void)signal;
    execve("/proc/self/exe", arguments_alone, environment_alone);
    _exit(TW_EXIT_ERROR);
}

static void open_transport(char **argv, long expected)
{
    arrput(arguments_alone, program_invocation_name);
    for (; *argv; argv++)
        arrput(arguments_alone, *argv);
    arrput(arguments_alone, NULL);
    for (char **entry = environ; *entry; entry++)
        arrput(environment_alone, *entry);
    arrput(environment_alone, GAVE_UP "=1");
    arrput(environment_alone, NULL);
    struct sigaction before;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = start_again_alone}, &before);
    alarm((unsigned)(TIMEOUT_S + expected / RANKS_PER_SECOND));
    tw_transport_open(transport);
    alarm(0);
    sigaction(SIGALRM, &before, NULL);
    arrfree(arguments_alone);
    arrfree(environment_alone);
}

/* A failure in mid-task leaves messages under way, and then it is for the launcher to clear up.
 */
static void stop_workers(void)
{
    fflush(stdout);
    if (tw_dismiss_workers())
        transport->close();
}

bool tw_join_launch(char **argv)
{
    const struct launcher *launcher = find_launcher();
    if (!launcher || getenv(GAVE_UP))
        return launcher || getenv(GAVE_UP);
    long rank = number_in(launcher->rank, 0), expected = number_in(launcher->size, 1);
    transport = expected > 1 ? load_transport(launcher) : NULL;
    if (transport)
        open_transport(argv, expected);
    if (transport && tw_transport_rank() > 0)
        tw_serve_tasks();
    if (tw_transport_size() > 1 ? tw_transport_rank() > 0 : rank > 0) {
        if (transport)
            transport->close();
        exit(0);
    }
    if (tw_transport_size() < expected)
        fprintf(stderr,
                "%s: the first of the %ld processes works alone, as this build has no plug-in that "
                "suits their launcher; build tracewrap with MPICC set to that MPI's compiler\n",
                tw_program_name, expected);
    if (transport)
        atexit(stop_workers);
    return true;
}
