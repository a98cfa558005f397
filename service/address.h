// Network addresses, as users write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/trace/error.h"

namespace hangar {

struct Address {
  // Takes "host", "host:port" or "[host]:port" apart.
  explicit Address(string_view text);

  // Without the brackets of an IPv6 address.
  std::string bare_host() const;
  std::string WithPort(int other) const { return absl::StrCat(host, ":", other); }

  std::string host;
  // Absent if there is none, or it is no port's number.
  std::optional<uint16_t> port;
};

}  // namespace hangar
