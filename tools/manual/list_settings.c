/* Prints the table of settings for the manual, with tabs between the fields. Never installed. */
#include <stdio.h>

#include "common/settings.h"

int main(void)
{
    for (const struct tw_setting *setting = tw_setting_table; setting->name; setting++)
        printf("%s\t%s. Takes %s.\t%s\n", setting->name, setting->meaning, setting->accepted,
               setting->fallback);
    return fflush(stdout) != 0;
}
