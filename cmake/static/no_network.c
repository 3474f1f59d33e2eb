// Stands for the functions that libraries.cmake cuts out of libgit2. Only its start-up calls any.
int whittle_no_network(void) { return 0; }
