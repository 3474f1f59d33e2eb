// Programs that hand their work to a daemon or another machine, where no hook follows.
#pragma once

#include <stdbool.h>

enum Client {
  kNoClient,
  kClientOfContainers,  // the recorder can follow it by other means
  kClientOfCompiles,    // its server starts the compiler with the client's environment
  kClientOfTheCi,       // it takes nothing of the project but the files that it names
  kOtherClient,
};

enum Client client_of(const char* path, char* const* argv);

// Records the files that such a client names, and that its server may read.
void note_clients_files(enum Client client, char* const* argv);

// With this, sccache has the compiler find a source's headers, and does not read them by itself.
#define WHITTLE_CLIENT_ENTRY "SCCACHE_DIRECT=false"
