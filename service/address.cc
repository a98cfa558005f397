#include "service/address.h"

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace hangar {

Address::Address(string_view text) : host(text) {
  const size_t colon = text.rfind(':');
  if (colon == string_view::npos || text.back() == ']') return;
  host.resize(colon);
  if (uint32_t number = 0;
      absl::SimpleAtoi(text.substr(colon + 1), &number) && number <= UINT16_MAX)
    port = static_cast<uint16_t>(number);
}

std::string Address::bare_host() const {
  return std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
}

}  // namespace hangar
