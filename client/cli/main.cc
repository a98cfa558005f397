#include <malloc.h>
#include <sys/sysinfo.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "client/cli/commands.h"
#include "service/logging.h"

int main(int argc, char** argv) {
  // Buffers that come and go, such as gRPC's, would otherwise be faulted in again and again.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
  // Each thread that has served a call would otherwise keep a heap of its own.
  mallopt(M_ARENA_MAX, get_nprocs() + 1);
  hangar::LogToStandardError();
  const int status = hangar::RunCommandLine(hangar::kCommands, argc, argv);
  const bool written = std::cout.flush() && std::fflush(stdout) == 0;
  if (!written) std::perror("hangar: cannot write the output");
  // Tearing down gRPC and the thread pool would take longer than most commands do.
  std::_Exit(written ? status : 1);
}
