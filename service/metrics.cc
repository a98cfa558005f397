#include "service/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <filesystem>

#include "service/retention.h"

namespace hangar {

struct Metrics::State {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& calls = prometheus::BuildCounter()
                                                       .Name("hangar_calls_total")
                                                       .Help("Finished calls.")
                                                       .Register(registry);
  prometheus::Family<prometheus::Histogram>& seconds = prometheus::BuildHistogram()
                                                           .Name("hangar_call_seconds")
                                                           .Help("How long calls took.")
                                                           .Register(registry);
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}
Metrics::~Metrics() = default;

void Metrics::CountCall(const std::string& method, Code code, double seconds) {
  static const prometheus::Histogram::BucketBoundaries bounds = {0.001, 0.003, 0.01, 0.03, 0.1, 0.3,
                                                                 1,     3,     10,   30,   100};
  state_->calls.Add({{"method", method}, {"code", absl::StatusCodeToString(code)}}).Increment();
  state_->seconds.Add({{"method", method}}, bounds).Observe(seconds);
}

std::string Metrics::Scrape(Ingest& ingest) {
  const auto gauge = [&](const char* name, const char* help, auto value) {
    prometheus::BuildGauge()
        .Name(name)
        .Help(help)
        .Register(state_->registry)
        .Add({})
        .Set(static_cast<double>(value));
  };
  // A replica's own cache, so that a scrape works while the bucket is away.
  const auto captures = ingest.store().Store::List();
  int64_t bytes = 0;
  for (const auto& capture : captures) bytes += StoredBytes(capture->entry);
  gauge("hangar_captures", "Captures in the store, or hosts in a replica's cache.",
        captures.size());
  gauge("hangar_stored_bytes", "The disk that they take.", bytes);
  gauge("hangar_free_disk_bytes", "The room left beside the data directory.",
        std::filesystem::space(ingest.store().directory().scratch()).available);
  gauge("hangar_uploads_in_flight", "Uploads that are being received or analysed.",
        ingest.upload_count());
  gauge("process_resident_memory_bytes", "Resident memory.", ProcessMemory::Now().resident_bytes);
  return prometheus::TextSerializer().Serialize(state_->registry.Collect());
}

}  // namespace hangar
