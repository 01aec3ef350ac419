/* Counts words with several threads and one shared table.
 *
 * The bug: count_word() searches the whole table while it holds the table's lock,
 * so the threads take turns. The report names the lock and the place that waits for it. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    THREADS = 4,
    WORDS_PER_THREAD = 6000,
    VOCABULARY = 5000,
    WORD_SIZE = 16
};

static struct {
    char word[WORD_SIZE];
    long count;
} table[VOCABULARY];
static int table_size;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static void next_word(uint32_t *seed, char *word)
{
    *seed = *seed * 1664525 + 1013904223;
    snprintf(word, WORD_SIZE, "word%u", (*seed >> 8) % VOCABULARY);
}

static int find_word(const char *word)
{
    int slot = 0;
    while (slot < table_size && strcmp(table[slot].word, word) != 0)
        slot++;
    return slot;
}

static void count_word(const char *word)
{
    pthread_mutex_lock(&table_lock);
    int slot = find_word(word);
    if (slot == table_size)
        snprintf(table[table_size++].word, WORD_SIZE, "%s", word);
    table[slot].count++;
    pthread_mutex_unlock(&table_lock);
}

static void *read_document(void *seed)
{
    char word[WORD_SIZE];
    for (int i = 0; i < WORDS_PER_THREAD; i++) {
        next_word(seed, word);
        count_word(word);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    uint32_t seeds[THREADS];
    for (int i = 0; i < THREADS; i++) {
        seeds[i] = (uint32_t)i;
        pthread_create(&threads[i], NULL, read_document, &seeds[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%d words, %d distinct\n", THREADS * WORDS_PER_THREAD, table_size);
    return 0;
}
