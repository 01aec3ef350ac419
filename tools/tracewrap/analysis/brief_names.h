/* Names for people to read: without C++ parameters, which are long and seldom tell anything. */
#ifndef TW_ANALYSIS_BRIEF_NAMES_H
#define TW_ANALYSIS_BRIEF_NAMES_H

#include "profile/model.h"

/* ns::Vec<int>::at, for int &ns::Vec<int>::at(int) const. The caller frees it. */
char *tw_brief_name(const struct tw_function *function);

/* Gives the model's functions those names, but for any that would then share one. It is for text
 * that is about to be printed: names that users type must be looked up before. */
void tw_make_names_brief(struct tw_model *model);

#endif
