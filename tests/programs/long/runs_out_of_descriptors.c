/* Makes many calls while it can open no file, and many more when it can again. */
#include <sys/resource.h>

#include "support/work.h"

KEEP static void meanwhile(void)
{
    EFFECT();
}

KEEP static void afterwards(void)
{
    EFFECT();
}

int main(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    afterwards();
    meanwhile();
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    for (int i = 0; i < 100000; i++)
        meanwhile();
    setrlimit(RLIMIT_NOFILE, &limit);
    for (int i = 0; i < 500000; i++)
        afterwards();
    return 0;
}
