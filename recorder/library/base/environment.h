// The job's environment. The library has its own copy of libc, whose getenv() would not see it.
#pragma once

// The job's `environ`, once its libc is loaded.
extern char*** g_environment;

// The value of the job's variable that starts with `prefix`, as it is now; or null.
const char* job_variable(const char* prefix);
