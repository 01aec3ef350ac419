#include "tcc-wrap/words.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/program.h"

void tw_words_add(struct tw_words *words, const char *word)
{
    words->at = tw_resize(words->at, (words->count + 2) * sizeof *words->at);
    words->at[words->count++] = word;
    words->at[words->count] = NULL;
}

void tw_words_add_all(struct tw_words *words, const char *const *more)
{
    for (; more && *more; more++)
        tw_words_add(words, *more);
}

void tw_words_split(struct tw_words *words, const char *text)
{
    char *out = tw_zeroed(strlen(text) + 1, 1);
    for (;;) {
        while (isspace((unsigned char)*text))
            text++;
        if (!*text)
            return;
        tw_words_add(words, out);
        for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == '\\' && text[1])
                *out++ = *++text;
            else if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '\'' || *text == '"'))
                quote = *text;
            else
                *out++ = *text;
        }
        out++;
    }
}

bool tw_is_among(const char *word, const char *const *list)
{
    for (; list && *list; list++)
        if (strcmp(word, *list) == 0)
            return true;
    return false;
}

bool tw_words_have(const struct tw_words *words, const char *word)
{
    return tw_is_among(word, words->at);
}

bool tw_starts_with(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) == 0;
}

char *tw_words_join(const struct tw_words *words, char separator)
{
    size_t size = 1;
    for (size_t i = 0; i < words->count; i++)
        size += strlen(words->at[i]) + 1;
    char *text = tw_zeroed(size, 1), *end = text;
    for (size_t i = 0; i < words->count; i++) {
        if (i > 0)
            *end++ = separator;
        end = stpcpy(end, words->at[i]);
    }
    return text;
}

static void print_quoted(FILE *out, const char *word)
{
    bool plain = *word;
    for (const char *c = word; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || strchr("+,-./:=@_", *c));
    if (plain) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++)
        fprintf(out, *word == '\'' ? "'\\%c'" : "%c", *word);
    fputc('\'', out);
}

char *tw_words_line(const struct tw_words *words)
{
    char *line = NULL;
    size_t size;
    FILE *out = open_memstream(&line, &size);
    if (!out)
        tw_die("out of memory");
    for (size_t i = 0; i < words->count; i++) {
        if (i > 0)
            fputc(' ', out);
        print_quoted(out, words->at[i]);
    }
    fclose(out);
    return line;
}

/* Closes the stream. */
static char *read_all(FILE *stream, size_t *size)
{
    if (!stream)
        return NULL;
    char *text = NULL;
    size_t length = 0, room = 0;
    do {
        room = 2 * room + BUFSIZ;
        text = tw_resize(text, room + 1);
        length += fread(text + length, 1, room - length, stream);
    } while (length == room);
    text[length] = '\0';
    if (size)
        *size = length;
    int error = ferror(stream) ? errno : 0;
    fclose(stream);
    if (error)
        free(text);
    errno = error;
    return error ? NULL : text;
}

bool tw_is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

char *tw_read_text(const char *path, size_t *size)
{
    return read_all(fopen(path, "re"), size);
}

char *tw_words_capture(const struct tw_words *command)
{
    int ends[2], status = -1;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child;
    int error = posix_spawnp(&child, command->at[0], &actions, NULL, (char **)command->at, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char *output = read_all(fdopen(ends[0], "r"), NULL);
    if (!error)
        waitpid(child, &status, 0);
    if (status != 0)
        free(output);
    return status == 0 ? output : NULL;
}
