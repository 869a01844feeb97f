/* What the harness of a function in C calls. The definitions are in c_inputs.cpp. */
#ifndef SLUICE_C_INPUTS_H
#define SLUICE_C_INPUTS_H

void sluice_begin_sample(unsigned long long seed, unsigned long long number);
void sluice_begin_input(const char* name);

/* The kind of number is 'i' or 'u' for a signed or an unsigned integer, 'b' for a boolean, or 'f' for a real. */
long double sluice_uniform(char kind, int bytes, long double low, long double high);
long double sluice_normal(char kind, int bytes, double mean, double deviation);
int sluice_choose(int count);
/* `room` is an array's size, or -1 for a pointer. */
void sluice_check_length(long long length, long long room);

/* These describe the input, for the report of a sample that fails. */
void sluice_say(const char* text);
void sluice_show(long double number);
void sluice_mute(int change);

void sluice_start_counting(void);
void sluice_stop_counting(void);

#endif
