/* Two workers, of which the main thread waits for both. The run is as long as set_up, hold, update
 * and finish together: `side` and `tidy` are done while something longer is. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "support/work.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t taken;

#define STAGE(name, seconds)                                                                       \
    KEEP static void name(void)                                                                    \
    {                                                                                              \
        tell(#name, nap(seconds));                                                                 \
    }

STAGE(set_up, 0.1)
STAGE(hold, 0.2)
STAGE(side, 0.15)
STAGE(update, 0.3)
STAGE(finish, 0.2)
STAGE(tidy, 0.02)

static void *first(void *unused)
{
    pthread_mutex_lock(&lock);
    sem_post(&taken);
    hold();
    pthread_mutex_unlock(&lock);
    side();
    pthread_barrier_wait(&barrier);
    finish();
    return unused;
}

static void *second(void *unused)
{
    sem_wait(&taken);
    pthread_mutex_lock(&lock);
    update();
    pthread_mutex_unlock(&lock);
    pthread_barrier_wait(&barrier);
    tidy();
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&taken, 0, 0);
    set_up();
    if (pthread_create(&threads[0], NULL, first, NULL) != 0 ||
        pthread_create(&threads[1], NULL, second, NULL) != 0)
        abort();
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return 0;
}
