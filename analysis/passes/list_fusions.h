// Lists the instructions of the fusions that people are likely to open.
#pragma once

#include "analysis/passes/ops.h"

namespace hangar {

// Takes the costliest of each category first, and all of them unless the programs are large.
// The others are listed from the stored file, when a query reaches them.
void ListFusions(HostOps& ops, const Job& job);

}  // namespace hangar
