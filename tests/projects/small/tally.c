/* The library of the small project. */
#include "tally.h"

#include <pthread.h>

static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;
static int total;

__attribute__((noinline)) int tally_add(int amount)
{
    pthread_mutex_lock(&tally_lock);
    int result = total += amount;
    pthread_mutex_unlock(&tally_lock);
    return result;
}
