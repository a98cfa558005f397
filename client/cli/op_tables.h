// Prints ops for people and for spreadsheets.
#pragma once

#include "hangar/v1/ops.pb.h"

namespace hangar {

void PrintOpTree(const v1::GetOpProfileResponse& response);
void PrintOpTable(const v1::GetOpStatsResponse& response);
void PrintOpCsv(const v1::GetOpStatsResponse& response);

}  // namespace hangar
