#include "preload/launchers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "arch/floats.h"
#include "core/process.h"
#include "output/launch.h"
#include "output/run_dir.h"

/* mpirun.openmpi and mpiexec.hydra count by their first part, and a login shell has a dash. */
bool tw_is_launcher(void)
{
    static const char names[] =
        " mpirun mpiexec orterun orted prterun prted prte oshrun hydra_pmi_proxy srun ssh rsh"
        " sh bash dash ash ksh mksh zsh csh tcsh fish"
        " env time timeout nice nohup setsid stdbuf xargs taskset numactl chrt ionice setpriv"
        " unshare nsenter hwloc-bind tracewrap ";
    const char *name = program_invocation_short_name;
    char word[32];
    name += name[0] == '-';
    int length = (int)(strncmp(name, "mpi", 3) == 0 ? strcspn(name, ".") : strlen(name));
    return snprintf(word, sizeof word, " %.*s ", length, name) < (int)sizeof word &&
           strstr(names, word);
}

static void say_where(void)
{
    char message[400];
    snprintf(message, sizeof message, "recorded %.300s; read it with `tracewrap report`",
             tw_run_dir());
    if (TW_SYS(getpid) == tw_process.pid && tw_stderr_is_terminal())
        tw_say(message);
}

/* If the directory cannot be made, the children try for themselves, and say why they cannot. */
void tw_launcher_begin(void)
{
    struct tw_settings *settings = &tw_process.settings;
    bool inherited;
    TW_HOLD_FLOATS();
    tw_process.state = TW_FINISHED;
    tw_process.pid = (int)TW_SYS(getpid);
    tw_sys_init();
    tw_settings_read(settings, getenv, NULL);
    if (getauxval(AT_SECURE) || settings->mode == TW_MODE_OFF ||
        tw_run_dir_open(settings, program_invocation_short_name, &inherited) != 0 || inherited)
        return;
    int32_t rank, ranks;
    tw_launch_rank(&rank, &ranks);
    if (rank <= 0) {
        tw_settings_read(settings, getenv, tw_say);
        atexit(say_where);
    }
}
