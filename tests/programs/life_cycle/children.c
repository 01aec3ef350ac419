/* Starts a child in the way that its argument names. Those that load a program load this one. */
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>

#include "support/must.h"

static char *again[] = {"", "image", NULL};

LEAF(before)
LEAF(after)
LEAF(in_child)

/* Long enough for any timer that outlived an exec to fire. */
KEEP static void in_image(void)
{
    burn(0.02);
}

KEEP static void go_on_as_child(void)
{
    for (int i = 0; i < 5; i++)
        in_child();
    exit(6);
}

/* NOLINTBEGIN(clang-analyzer-*fork): programs do call functions there */
KEEP static int spawn(const char *way)
{
    pid_t child = -1;
    if (strcmp(way, "system") == 0)
        return system("exec \"$PROGRAM\" image");
    if (strcmp(way, "posix_spawn") == 0)
        MUST(posix_spawn(&child, again[0], NULL, NULL, again, environ) == 0);
    if (strcmp(way, "exec") == 0)
        execl(again[0], again[0], again[1], NULL);
    if (strcmp(way, "vfork") == 0 && (child = vfork()) == 0) {
        for (int i = 0; i < 5; i++)
            in_child();
        execv(again[0], again);
        _exit(1);
    }
    if (strcmp(way, "fork") == 0 || strcmp(way, "fork+exec") == 0)
        child = fork();
    if (strcmp(way, "clone") == 0)
        child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0 && strcmp(way, "fork+exec") == 0)
        execv(again[0], again);
    if (child == 0)
        go_on_as_child();
    return status_of(child);
}
/* NOLINTEND(clang-analyzer-*fork) */

int main(int argc, char **argv)
{
    MUST(argc == 2);
    if (strcmp(argv[1], "image") == 0) {
        in_image();
        return 6;
    }
    again[0] = argv[0];
    setenv("PROGRAM", argv[0], 1);
    for (int i = 0; i < 3; i++)
        before();
    MUST(spawn(argv[1]) == W_EXITCODE(6, 0));
    after();
    return 0;
}
