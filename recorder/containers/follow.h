// Follows a job into the containers that its scripts start. The engine's daemon starts those, so
// they inherit nothing, and the library starts this in place of the client.
//
//   docker run -v $PWD:/src IMAGE pytest
//
// first asks a throw-away container whether the recorder starts in IMAGE, and the engine for the
// image's entry point. It then becomes
//
//   docker run -v $PWD:/src -v JOB:/.whittle-job -v RECORDER:/.whittle-tools/whittle-record ...
//       --entrypoint /.whittle-tools/whittle-record IMAGE --inside /.whittle-job/visit-1 ... pytest
//
// That recorder leaves its records in the job's folder, where the job's own takes them in, with
// /src turned back into $PWD. At any doubt the command runs as it was written, and the recording
// says why it is unusable.
#pragma once

namespace whittle::recorder {

// `argv` has the client's path, and then its own words.
[[noreturn]] void follow_client(char** argv);

}  // namespace whittle::recorder
