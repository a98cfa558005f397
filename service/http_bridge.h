// Turns POST /hangar.v1.Hangar/<Method> into a call of that RPC's handler.
//
// Requests and replies are JSON, or protobuf if that is the content type. An upload's body is the
// file, and its other fields are in the query. A download's or export's reply is the file.
#pragma once

#include <httplib.h>

#include "service/ingest.h"

namespace hangar {

// Failures throw. Once `stopping` is set, what streams is cut off.
void Bridge(Ingest& ingest, const google::protobuf::MethodDescriptor& method,
            const httplib::Request& request, const httplib::ContentReader& body,
            httplib::Response& response, const std::atomic<bool>& stopping);

}  // namespace hangar
