/* Every caller takes the lock through one helper, whose name alone would not tell who held it. */
#include "support/must.h"

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

KEEP static void lock_table(void)
{
    MUST(pthread_mutex_lock(&table_lock) == 0);
}

KEEP static void *look_up(void *unused)
{
    lock_table();
    pthread_mutex_unlock(&table_lock);
    return unused;
}

KEEP static void rebuild(void)
{
    lock_table();
    pthread_t reader = start_thread(look_up, NULL);
    nap(0.3);
    pthread_mutex_unlock(&table_lock);
    join_thread(reader);
}

int main(void)
{
    rebuild();
    return 0;
}
