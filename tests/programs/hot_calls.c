/* Eight threads call short functions for 0.1 s of CPU time each, while their hooks are rewritten
 * under them. Built with -DLIBRARY, this is a shared library of two more such functions.
 * With an argument, the process first forbids itself writable code, as hardened systems do. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "support/work.h"

#ifdef LIBRARY

long library_step(long value)
{
    return value + 2;
}

/* At -O2 the exit hook of a function with no result is a jump. */
void library_bump(long *value)
{
    ++*value;
}

#else

long library_step(long value);
void library_bump(long *value);

__attribute__((noinline)) static long step(long value)
{
    return value + 1;
}

__attribute__((noinline)) void bump(long *value)
{
    ++*value;
}

KEEP static void batch(void)
{
    long value = 0;
    for (int i = 0; i < 20000; i++) {
        value = library_step(step(value));
        bump(&value);
        library_bump(&value);
    }
    if (value != 5L * 20000)
        abort();
}

KEEP static void *worker(void *batches)
{
    FOR_CPU_TIME (0.1) {
        batch();
        ++*(long *)batches;
    }
    return NULL;
}

static int forbid_writable_code(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char **argv)
{
    enum {
        THREADS = 8
    };
    pthread_t threads[THREADS];
    long batches[THREADS] = {0};
    (void)argv;
    if (argc > 1 && forbid_writable_code() != 0)
        return 77;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, worker, &batches[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        tell("batches", (double)batches[i]);
    }
    return 0;
}

#endif
