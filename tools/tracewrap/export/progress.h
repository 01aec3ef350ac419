/* Shows on a terminal how far work has come, once it has taken a second. Any thread may call. */
#ifndef TW_EXPORT_PROGRESS_H
#define TW_EXPORT_PROGRESS_H

/* The first call starts the clock. `doing` is short, and lasts. */
void tw_progress_stage(const char *doing);

/* From 0 to 1, of this stage. It costs one store. */
void tw_progress(double fraction);

/* Clears the line, for good. An exit does so too. */
void tw_progress_end(void);

#endif
