#include "tcc-wrap/tokens.h"

#include <ctype.h>
#include <string.h>

static char *end_of_token(char *token)
{
    char *end = token + 1;
    if (*token == '"' || *token == '\'') {
        while (*end && *end != *token)
            end += *end == '\\' && end[1] ? 2 : 1;
        return end + (*end != '\0');
    }
    if (!isalnum((unsigned char)*token) && *token != '_')
        return end;
    while (isalnum((unsigned char)*end) || *end == '_' ||
           (*end == '\'' && isdigit((unsigned char)*token)))
        end++;
    return end;
}

void tw_read_tokens(char *line, void (*read)(void *context, const char *token), void *context)
{
    while (*(line += strspn(line, " \t"))) {
        char *end = end_of_token(line), next = *end;
        *end = '\0';
        read(context, line);
        *end = next;
        line = end;
    }
}
