// Fills in what an op is, from its HLO instruction or from names alone.
#pragma once

#include "analysis/hlo/program.h"
#include "analysis/trace/text.h"
#include "hangar/stored/summaries.pb.h"

namespace hangar {

// Bounds the instructions listed under one op, however they nest or repeat.
constexpr int kMaxChildDepth = 8;
constexpr int kMaxChildren = 10'000;
// How many children of an op or a category a tree shows, unless it is asked for more.
constexpr int kUsualChildren = 100;

// Everything but the name, the program, and the list of a fusion's instructions.
void DescribeInstruction(const hlo::Program& program, const hlo::Instruction& instruction,
                         stored::Op& op);

// Only how many instructions a fusion has, and where they are.
void DescribeFusion(const hlo::Program& program, const hlo::Instruction& instruction,
                    stored::Op& op);

// At most `most` of those instructions, by their FLOPs. `program` is the one at `op.unlisted()`.
void ListFusion(const hlo::Program& program, const stored::Op& op, size_t most,
                stored::OpList& list);

// The category of an instruction whose HLO is not in the capture, from its name.
std::string CategoryFromName(string_view instruction_name);

// Sets the category, and what follows from it.
void SetCategory(string_view category, stored::Op& op);

bool IsCollectiveKernel(string_view kernel_name);

// From a kernel's name and its `kernel_details` stat, in any producer's spelling.
void ParseKernelLaunch(string_view kernel_name, string_view details, v1::KernelLaunch& launch);

}  // namespace hangar
