/* Locks that one helper makes for several callers, and locks in arrays. Each is taken a number of
 * times that tells which it is. */
#include "support/must.h"

static pthread_mutex_t row[6], stripes[64], grid[2][3];
static struct {
    long count;
    pthread_mutex_t lock;
} buckets[6], alone;
static struct {
    pthread_mutex_t head, tail;
} queue;

KEEP static pthread_mutex_t *new_lock(void)
{
    pthread_mutex_t *lock = malloc(sizeof(pthread_mutex_t));
    MUST(lock && pthread_mutex_init(lock, NULL) == 0);
    return lock;
}

KEEP static pthread_mutex_t *open_log(void)
{
    return new_lock();
}

KEEP static pthread_mutex_t *open_table(void)
{
    return new_lock();
}

KEEP static void use(pthread_mutex_t *lock, int times)
{
    for (int i = 0; i < times; i++) {
        pthread_mutex_lock(lock);
        pthread_mutex_unlock(lock);
    }
}

static void *use_once(void *lock)
{
    use(lock, 1);
    return NULL;
}

/* Holds the lock until another thread has had to wait for it. */
static void contend(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    pthread_t other = start_thread(use_once, lock);
    while (__atomic_load_n(&lock->__data.__lock, __ATOMIC_RELAXED) < 2)
        nap(0.001);
    pthread_mutex_unlock(lock);
    join_thread(other);
}

int main(void)
{
    pthread_mutex_t *log = open_log();
    pthread_mutex_t *users = open_table();
    pthread_mutex_t *orders = open_table();
    pthread_mutex_t *first_taken = calloc(2, sizeof(pthread_mutex_t));
    use(log, 1);
    use(users, 2);
    use(orders, 3);
    use(&first_taken[0], 4);
    use(&first_taken[1], 5);
    use(&row[0], 6);
    use(&row[3], 7);
    use(&grid[1][2], 8);
    use(&buckets[4].lock, 9);
    use(&alone.lock, 10);
    use(&queue.head, 11);
    use(&queue.tail, 12);
    for (int i = 0; i < 64; i++)
        use(&stripes[i], 11);
    contend(&stripes[40]);
    free(first_taken);
    return 0;
}
