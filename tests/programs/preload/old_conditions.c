/* Uses the condition variables of glibc 2.2.5, which are one pointer, beside today's. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

int old_init(void *condition, const void *attributes), old_signal(void *condition);
int old_timedwait(void *condition, pthread_mutex_t *mutex, const struct timespec *until);
__asm__(".symver old_init, pthread_cond_init@GLIBC_2.2.5\n"
        ".symver old_signal, pthread_cond_signal@GLIBC_2.2.5\n"
        ".symver old_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");

int main(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t modern = PTHREAD_COND_INITIALIZER;
    const struct timespec past = {1, 0};
    struct {
        void *condition;
        char neighbour[64];
    } old = {NULL, "a neighbour, which today's functions would overwrite"};
    old_init(&old.condition, NULL);
    old_signal(&old.condition);
    pthread_mutex_lock(&mutex);
    printf("%d\n", old_timedwait(&old.condition, &mutex, &past) == ETIMEDOUT);
    printf("%d\n", pthread_cond_timedwait(&modern, &mutex, &past) == ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
    puts(old.neighbour);
    return 0;
}
